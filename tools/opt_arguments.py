"""The command line of xonnx-opt."""

from __future__ import annotations

import argparse
import re
import shlex
from collections.abc import Sequence
from typing import Any

from .. import __version__
from ..api.extensions import all_passes
from ..api.pipelines import parse_pass, parse_pipeline
from ..dialects.onnx.style import Style
from ..passes.framework.passes import OnnxPass
from ..values.errors import InputError
from .console import ArgumentParser
from .plug_ins import load_extensions

_DESCRIPTION = """\
Read a model, run passes on it in the order given, and write it. With no pass, only read, verify and write.

  xonnx-opt model.onnx -O -o small.onnx
  xonnx-opt test.mlir --shape-inference --canonicalize
  xonnx-opt test.mlir --onnx-hybrid-transform="decomposition=false recomposition=false"

Long flags may have one dash, as in onnx-mlir-opt."""

_UNITS = {"k": 1 << 10, "m": 1 << 20, "g": 1 << 30}


def _dashed(flag: str) -> str:
    return f"-{flag}" if len(flag) == 1 else f"--{flag}"


class _AddPass(argparse.Action):
    """`const` is the pass. Its options come as one word, which `_normalised` makes sure of."""

    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: str | None = None) -> None:
        try:
            namespace.passes = [*namespace.passes, parse_pass(self.const, values or "")]
        except InputError as error:
            parser.error(error.message)


class _AddPipeline(argparse.Action):
    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: str | None = None) -> None:
        namespace.passes = [*namespace.passes, *parse_pipeline(values, namespace.extensions)]


def count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number")
    return int(text)


def tolerance(text: str) -> float:
    if not 0 <= float(text) < float("inf"):
        raise ValueError
    return float(text)


def byte_count(text: str) -> int:
    digits = text.lower().removesuffix("b")
    return count(digits[:-1]) * _UNITS[digits[-1]] if digits[-1:] in _UNITS else count(digits)


def names(text: str) -> list[str]:
    return [name for name in text.split(",") if name]


def _size(text: str) -> int | str:
    text = text.strip()
    if not text or (text[0] in "+-.0123456789" and not text.isdecimal() and text != "-1"):
        raise argparse.ArgumentTypeError(f"{text!r} is no size: give a whole number, a name or ?")
    return int(text) if text.isdecimal() or text == "-1" else text


def input_shape(text: str) -> tuple[str, list[int | str]]:
    """A name may hold colons, as TensorFlow's do. Sizes may also be written 1x3x224x224."""
    name, _, sizes = text.rpartition(":")
    sizes = sizes.strip("[] ")
    words = sizes.split("x" if re.fullmatch(r"([\d?]+x)+[\d?]+", sizes) else ",") if sizes else []
    return name, [_size(word) for word in words]


def dim_bindings(text: str) -> list[tuple[str, int | str]]:
    pairs = [entry.rpartition("=") for entry in text.split(",")]
    if not all(name for name, _, _ in pairs):
        raise argparse.ArgumentTypeError(f"{text!r} is not of the form batch=1")
    return [(name, _size(size)) for name, _, size in pairs]


def input_value(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise argparse.ArgumentTypeError(f"{text!r} is not of the form sr=16000")
    return name, value


def _parser(passes: Sequence[type[OnnxPass]]) -> ArgumentParser:
    parser = ArgumentParser(
        "xonnx-opt",
        usage="%(prog)s [INPUT] [PASS ...] [-o OUTPUT] [OPTION ...]",
        description=_DESCRIPTION,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.set_defaults(passes=[])
    parser.add_argument("--version", action="version", version=f"xonnx-opt {__version__}")
    _add_files(parser.add_argument_group("input and output"))
    of_passes = parser.add_argument_group("passes, run in the order given")
    _add_model_edits(parser.add_argument_group("changing the model first"))
    _add_conversions(parser.add_argument_group("converting for deployment"))
    _add_checking(parser.add_argument_group("checking the result"))
    _add_rules(parser.add_argument_group("choosing rules"))
    _add_insight(parser.add_argument_group("seeing what happened, on stderr"))
    _add_testing(parser.add_argument_group("lit tests"))
    try:
        _add_passes(of_passes, passes)
    except argparse.ArgumentError as error:
        raise InputError(f"a pass has the name of an option: {error}") from None
    return parser


def _add_files(group: Any) -> None:
    add = group.add_argument
    add(
        "input", nargs="?", default="-", metavar="INPUT", help=".onnx, .onnxtxt, .mlir or .tflite; - is stdin"
    )
    add("-o", "--output", help="the suffix gives the format and the target; by default, .mlir on stdout")
    add("--target", help="where the model will run: onnx, onnxruntime, python, ...; see --list-targets")
    add(
        "--info",
        choices=("text", "json"),
        metavar="[=json]",
        help="describe the model instead of writing it: sizes, operators, cost and targets",
    )
    add("--list-targets", action="store_true", help="list the targets and exit")
    add("--emit", metavar="FORMAT", help="onnx, onnxtxt, mlir, python, dot, ..., whatever the suffix")
    add(
        "--external-data",
        action=argparse.BooleanOptionalAction,
        help="put weights in a file of their own (default: if they came from one, or pass 2 GB)",
    )


def _add_passes(group: Any, passes: Sequence[type[OnnxPass]]) -> None:
    for cls in passes:
        options = [name.replace("_", "-") for name in cls.option_names()]
        summary = " ".join((cls.__doc__ or "").split())
        group.add_argument(
            _dashed(cls.flag),
            action=_AddPass,
            const=cls,
            nargs=None if options else 0,
            metavar='[="OPTION=VALUE ..."]' if options else None,
            dest=argparse.SUPPRESS,
            help=summary.replace("%", "%%") + (f" Options: {', '.join(options)}." if options else ""),
        )
    group.add_argument(
        "-p",
        "--pass-pipeline",
        action=_AddPipeline,
        metavar="PIPELINE",
        help="our passes and those of any xDSL plug-in, as in xdsl-opt or mlir-opt",
    )


def _add_rules(group: Any) -> None:
    add = group.add_argument
    add("--list-rules", action="store_true", help="list the rules and exit")
    add(
        "--skip",
        action="extend",
        default=[],
        type=names,
        metavar="RULE",
        help="turn rules off; repeat it or use commas",
    )
    add(
        "--load",
        action="append",
        default=[],
        metavar="FILE.py",
        help="run this file and use the xonnx.Extension that it defines",
    )
    add("--exact", action="store_true", help="only rewrites that keep every bit")
    add(
        "--fold-limit",
        type=byte_count,
        metavar="BYTES",
        help="how much one fold may grow the constants, such as 64k (default: 8k, or up to 0.4%% of the weights)",
    )
    add(
        "--require-fusion",
        action="store_true",
        help="fail if -O or a detection pass leaves an NMS, or a loop around one, as it is",
    )
    add("--max-rewrites", type=count, metavar="N", help="stop rewriting after N rewrites")


def _add_model_edits(group: Any) -> None:
    add = group.add_argument
    add(
        "--input-shape",
        action="append",
        default=[],
        type=input_shape,
        metavar="NAME:1,3,h,w",
        help="fix or name an input's sizes; ? is unknown",
    )
    add(
        "--dim",
        action="extend",
        default=[],
        type=dim_bindings,
        metavar="NAME=SIZE",
        help="fix or rename a named size in every input",
    )
    add(
        "--inputs",
        action="extend",
        default=[],
        type=names,
        metavar="A,B",
        help="cut the model: these values become inputs",
    )
    add(
        "--outputs",
        action="extend",
        default=[],
        type=names,
        metavar="A,B",
        help="cut the model: these values become its outputs",
    )
    add(
        "--constant-initializers",
        action="store_true",
        help="treat initializers that are also inputs as constants",
    )
    add("--signature", metavar="KEY", help="take only this signature of a .tflite file")
    add(
        "--attach-postprocess",
        metavar="OPTIONS.json",
        help="add a detection post-process: the outputs become boxes, classes, scores and count",
    )
    add("--anchors", metavar="FILE.npy", help="its anchors, as rows of y, x, height and width")
    add(
        "--input-value",
        action="append",
        default=[],
        type=input_value,
        metavar="NAME=VALUE",
        help="make an input a constant: a number, true, false or a list; its branches fold",
    )


def _add_conversions(group: Any) -> None:
    add = group.add_argument
    add("--opset", type=count, metavar="N", help="move to this opset: up from 6, or down as far as 11")
    add("--ir-version", type=count, metavar="N", help="write this IR version")
    add(
        "--decompose",
        action="extend",
        default=[],
        type=names,
        metavar="A,B",
        help="spell these operators out, for a back end that lacks them",
    )
    add(
        "--dynamic-batch",
        action="store_true",
        help="free the batch of a model that was exported at a fixed one",
    )
    for place, layouts in (("last", "NCHW to NHWC"), ("first", "NHWC to NCHW")):
        add(
            f"--channels-{place}",
            action="append",
            default=[],
            metavar="NAME",
            help=f"change an input or output from {layouts}; may be repeated",
        )
    add("--int32", action="store_true", help="int32 for int64: in inputs, outputs and wherever ONNX allows")
    add("--float16", action="store_true", help="weights and most nodes in float16; inputs and outputs stay")


def _add_checking(group: Any) -> None:
    add = group.add_argument
    add(
        "--verify-rewrites",
        action="store_true",
        help="run what each rewrite removed and what it made on edge values; name the rule and a counterexample",
    )
    add(
        "--check",
        action="store_true",
        help="compare with the original in onnxruntime; on a difference, write nothing and name the rule",
    )
    add(
        "--check-inputs",
        action="append",
        default=[],
        metavar="FILE.npz",
        help="check on these inputs, not on made-up ones; may be repeated",
    )
    add(
        "--check-tolerance",
        type=tolerance,
        metavar="SHARE",
        help="check, and let a float be off by this share of its size (default 1e-3; 0 under --exact)",
    )
    add(
        "--check-op-library",
        action="append",
        default=[],
        metavar="FILE.so",
        help="check, with this library of custom operators in onnxruntime; may be repeated",
    )


def _add_insight(group: Any) -> None:
    add = group.add_argument
    add(
        "--summary",
        action="store_true",
        help="operators and bytes before and after (the default on a terminal)",
    )
    add("-q", "--quiet", action="store_true", help="no summary and no progress on a terminal")
    add("--stats", action="store_true", help="visits, and counts and time per rule")
    add(
        "--timing",
        "--mlir-timing",
        action="store_true",
        help="the time of reading, of each pass and of writing",
    )
    add(
        "--remarks",
        type=names,
        metavar="[=FILTER]",
        help="what applied, and why the rest did not; FILTER lists applied, missed, and rules, with * as a wildcard",
    )
    add("--remarks-json", metavar="FILE", help="write the remarks as JSON instead; - is stderr")
    add("--report", metavar="FILE.html", help="a page with operators, rules, remarks and unknown sizes")
    add("--trace-joins", action="store_true", help="each round of each loop's join")
    add(
        "--print-ir-before-all",
        "--mlir-print-ir-before-all",
        action="store_true",
        help="the IR before each pass",
    )
    add(
        "--print-ir-after-all",
        "--mlir-print-ir-after-all",
        action="store_true",
        help="the IR after each pass",
    )
    add(
        "--print-ir-after-change",
        "--mlir-print-ir-after-change",
        action="store_true",
        help="the IR after each pass that changed it",
    )
    add("--print-ir-after-rewrite", action="store_true", help="the IR after each single rewrite")


def _add_testing(group: Any) -> None:
    add = group.add_argument
    add("--split-input-file", action="store_true", help="treat each part between // ----- lines on its own")
    add("--verify-diagnostics", action="store_true", help="succeed if the expected-error comments come true")
    add("--print-op-generic", "--mlir-print-op-generic", action="store_true", help="print the generic form")
    add("--print-debuginfo", "--mlir-print-debuginfo", action="store_true", help="print locations")
    add(
        "--elide-elementsattrs-if-larger",
        "--mlir-elide-elementsattrs-if-larger",
        type=count,
        metavar="N",
        help="leave tensors of more than N elements out of the text",
    )
    add(
        "--allow-unregistered-dialect",
        action="store_true",
        help="read unknown operations, and leave them alone",
    )


def _normalised(words: Sequence[str], flags: set[str], with_options: set[str]) -> list[str]:
    """Gives long flags two dashes, and one whose value is optional an `=`, so that it never takes the next word."""
    result = []
    for index, word in enumerate(words):
        if word == "--":
            return [*result, *words[index:]]
        if "-" + word.partition("=")[0] in flags:
            word = "-" + word
        bare = word.removesuffix("=")
        if bare in with_options or bare == "--remarks":
            word = bare + ("=," if bare == "--remarks" else "={}")
        result.append("--info=text" if bare == "--info" else word)
    return result


def parse_arguments(given: Sequence[str]) -> argparse.Namespace:
    # Extensions add passes, so they are loaded before the other words can be read.
    loader = ArgumentParser("xonnx-opt", add_help=False, allow_abbrev=False)
    loader.add_argument("--load", action="append", default=[])
    loads = loader.parse_known_args(_normalised(given, {"--load"}, set()))[0].load
    extensions = load_extensions(loads)
    passes = all_passes(extensions)
    parser = _parser(passes)
    flags = {flag for action in parser._actions for flag in action.option_strings if flag.startswith("--")}
    words = _normalised(given, flags, {_dashed(cls.flag) for cls in passes if cls.option_names()})
    arguments, rest = parser.parse_known_args(words, argparse.Namespace(extensions=extensions))
    if len(rest) == 1 and not rest[0].startswith("-") and arguments.output is None:
        command = shlex.join(
            ["xonnx-opt", *(w for w in given if w != rest[0]), *["-O"] * (not arguments.passes)]
        )
        parser.error(f"the output needs -o: {command} -o {shlex.quote(rest[0])}")
    if rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    if arguments.info and (arguments.output or arguments.split_input_file or arguments.verify_diagnostics):
        parser.error(
            "--info writes no model, so it cannot go with -o, --split-input-file or --verify-diagnostics"
        )
    arguments.wants_no_output, arguments.output = arguments.output is None, arguments.output or "-"
    if (arguments.report or arguments.summary) and (
        arguments.split_input_file or arguments.verify_diagnostics
    ):
        parser.error("--report and --summary cannot go with --split-input-file or --verify-diagnostics")
    arguments.style = Style(
        arguments.print_op_generic, arguments.print_debuginfo, arguments.elide_elementsattrs_if_larger
    )
    arguments.skip = frozenset(arguments.skip)
    return arguments
