"""The command line of xonnx-opt."""

from __future__ import annotations

import argparse
import dataclasses
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from .. import __version__
from ..passes.pipeline import PASSES, OnnxPass
from ..values.errors import InputError
from .console import ArgumentParser

if TYPE_CHECKING:
    from xdsl.passes import ModulePass

_DESCRIPTION = """\
Read a model, run passes on it in the order given, and write it. With no pass, only read, verify and write.

  xonnx-opt model.onnx -O -o small.onnx
  xonnx-opt test.mlir --shape-inference --canonicalize
  xonnx-opt test.mlir --onnx-hybrid-transform="decomposition=false recomposition=false"

Long flags may have one dash, as in onnx-mlir-opt."""

_TRUTH = {"true": True, "1": True, "on": True, "": True, "false": False, "0": False, "off": False}
_UNITS = {"k": 1 << 10, "m": 1 << 20, "g": 1 << 30}


def _dashed(flag: str) -> str:
    return f"-{flag}" if len(flag) == 1 else f"--{flag}"


def _pass_options(cls: type[OnnxPass]) -> dict[str, dataclasses.Field[Any]]:
    return {
        field.name.replace("_", "-"): field
        for field in dataclasses.fields(cls)
        if field.init and field.name != "name"
    }


class _AddPass(argparse.Action):
    """`const` is the pass. Its options come as one word, which `_normalised` makes sure of."""

    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: str | None = None) -> None:
        known, chosen = _pass_options(self.const), {}
        for word in (values or "").strip("{} ").split():
            name, _, text = word.partition("=")
            field = known.get(name.replace("_", "-"))
            if field is None:
                parser.error(f"{option_string} has no option {name!r}; it has: {', '.join(known) or 'none'}")
            assert field is not None
            if text.lower() not in _TRUTH:
                parser.error(f"{name} of {option_string} must be true or false, not {text!r}")
            chosen[field.name] = _TRUTH[text.lower()]
        namespace.passes = [*namespace.passes, self.const(**chosen)]


class _AddPipeline(argparse.Action):
    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: str | None = None) -> None:
        namespace.passes = [*namespace.passes, *_parse_pipeline(values)]


def _parse_pipeline(text: str) -> Sequence[ModulePass]:
    from xdsl.passes import PassPipeline
    from xdsl.universe import Universe
    from xdsl.utils.exceptions import ArgSpecParseError

    try:
        return PassPipeline.parse_spec(Universe.get_multiverse().all_passes, text).passes
    except (ValueError, ArgSpecParseError) as error:
        raise InputError(f"cannot read the pipeline {text!r}: {error}") from None


def count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number")
    return int(text)


def byte_count(text: str) -> int:
    digits = text.lower().removesuffix("b")
    return count(digits[:-1]) * _UNITS[digits[-1]] if digits[-1:] in _UNITS else count(digits)


def _parser() -> ArgumentParser:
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
    _add_passes(parser.add_argument_group("passes, run in the order given"))
    _add_rules(parser.add_argument_group("choosing rules"))
    _add_insight(parser.add_argument_group("seeing what happened, on stderr"))
    _add_testing(parser.add_argument_group("lit tests"))
    return parser


def _add_files(group: Any) -> None:
    add = group.add_argument
    add(
        "input", nargs="?", default="-", metavar="INPUT", help=".onnx, .onnxtxt, .mlir or .tflite; - is stdin"
    )
    add("-o", "--output", default="-", help="the suffix gives the format; by default, .mlir on stdout")
    add("--emit", choices=("mlir", "onnx", "onnxtxt", "python"), help="the format, whatever the suffix")
    add(
        "--external-data",
        action=argparse.BooleanOptionalAction,
        help="put weights in a file of their own (default: if they came from one, or pass 2 GB)",
    )


def _add_passes(group: Any) -> None:
    for cls in PASSES:
        options = _pass_options(cls)
        summary = " ".join((cls.__doc__ or "").split())
        group.add_argument(
            _dashed(cls.flag),
            action=_AddPass,
            const=cls,
            nargs=None if options else 0,
            metavar='[="OPTION=BOOL ..."]' if options else None,
            dest=argparse.SUPPRESS,
            help=summary + (f" Options: {', '.join(options)}." if options else ""),
        )
    group.add_argument(
        "-p",
        "--pass-pipeline",
        action=_AddPipeline,
        metavar="PIPELINE",
        help="passes of any xDSL plug-in, as in xdsl-opt",
    )


def _add_rules(group: Any) -> None:
    add = group.add_argument
    add("--list-rules", action="store_true", help="list the rules and exit")
    add("--skip", action="append", default=[], metavar="RULE", help="turn rules off; repeat it or use commas")
    add("--exact", action="store_true", help="only rewrites that keep every bit")
    add(
        "--fold-limit",
        type=byte_count,
        metavar="BYTES",
        help="how much one fold may grow the constants, such as 64k (default: 8k, or up to 0.4%% of the weights)",
    )
    add("--max-rewrites", type=count, metavar="N", help="stop rewriting after N rewrites")


def _add_insight(group: Any) -> None:
    add = group.add_argument
    add("--stats", action="store_true", help="visits, and counts and time per rule")
    add("--remarks", action="store_true", help="each rule that applied, and why others did not")
    add("--trace-joins", action="store_true", help="each round of each loop's join")


def _add_testing(group: Any) -> None:
    add = group.add_argument
    add("--split-input-file", action="store_true", help="treat each part between // ----- lines on its own")
    add("--verify-diagnostics", action="store_true", help="succeed if the expected-error comments come true")
    add("--print-op-generic", "--mlir-print-op-generic", action="store_true", help="print the generic form")


def _normalised(words: Sequence[str], flags: set[str]) -> list[str]:
    """Gives long flags two dashes, and a pass with options an `=`, so that it never takes the next word."""
    with_options = {_dashed(cls.flag) for cls in PASSES if _pass_options(cls)}
    result = []
    for index, word in enumerate(words):
        if word == "--":
            return [*result, *words[index:]]
        if "-" + word.partition("=")[0] in flags:
            word = "-" + word
        bare = word.removesuffix("=")
        result.append(bare + "={}" if bare in with_options else word)
    return result


def parse_arguments(words: Sequence[str]) -> argparse.Namespace:
    parser = _parser()
    flags = {flag for action in parser._actions for flag in action.option_strings if flag.startswith("--")}
    arguments = parser.parse_args(_normalised(words, flags))
    arguments.skip = frozenset(name for entry in arguments.skip for name in entry.split(",") if name)
    return arguments
