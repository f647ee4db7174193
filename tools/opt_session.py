"""One run of xonnx-opt, from reading its input to writing its output."""

from __future__ import annotations

import os
import re
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING

from xdsl.dialects.builtin import ModuleOp

from ..dialects.onnx.opsets import unknown_opsets
from ..formats import files
from ..formats.io.atomic import replace_file
from ..formats.io.model_replacement import is_weights_name
from ..formats.io.weights_in import WeightSource
from ..passes.detection.runs import expand_and_simplify
from ..passes.edits.interface import InterfaceEdits
from ..passes.framework.catalog import built_in_rules
from ..passes.framework.options import DETECTION, PADDING, Options
from ..passes.framework.passes import AnnotateShapesPass, OnnxPass
from ..targets.onnx.export import exportable
from ..values.errors import InputError, InvalidModelError, XonnxError, placed
from .census import Census, comparison
from .console import say, show_error
from .destinations import check_destinations, is_same_file
from .observer import Observer
from .plug_ins import blaming_loaded_files, load_extensions

if TYPE_CHECKING:
    from xdsl.context import Context
    from xdsl.passes import ModulePass

    from ..verify.result.reference import Check

SEPARATOR = "// -----"

_OTHER_SUFFIXES = {".py": "python", ".dot": "dot", ".gv": "dot"}
_TEXT_FORMATS = ("mlir", "python", "dot")


def run_passes(
    module: ModuleOp, passes: Sequence[ModulePass], options: Options, observer: Observer | None = None
) -> None:
    for step in passes:
        with observer.stage(step.name, module) if observer else nullcontext():
            if isinstance(step, OnnxPass):
                step.run(module, options)
            else:
                _run_foreign_pass(step, module, options)
    raising = [step.families for step in passes if isinstance(step, OnnxPass) and DETECTION in step.families]
    if options.writes_onnx and raising:
        expand_and_simplify(module, replace(options, families=raising[-1] - {PADDING}))


def _run_foreign_pass(step: ModulePass, module: ModuleOp, options: Options) -> None:
    from xdsl.utils.exceptions import DiagnosticException

    try:
        step.apply(_context(options), module)
        module.verify()
    except DiagnosticException as error:
        raise InvalidModelError(f"the pass {step.name} failed: {error}") from None
    except (XonnxError, MemoryError):
        raise
    except Exception as error:  # another project's pass may raise anything at IR that it does not expect
        raise InputError(f"the pass {step.name} failed: {type(error).__name__}: {error}") from error


def _context(options: Options) -> Context:
    from ..formats.mlir.text import new_context

    context = new_context()
    for dialect in (dialect for extension in options.extensions for dialect in extension.dialects):
        context.load_dialect(dialect)
    return context


class Session:
    def __init__(self, arguments: Namespace) -> None:
        self.arguments = arguments
        self.name = "<stdin>" if arguments.input == "-" else arguments.input
        self.format = arguments.emit or _format_of(arguments.output, arguments.input)
        self._source: str | bytes | None = (
            None  # for --check: the input's path, or its bytes if it was a pipe
        )
        self.observer = Observer(arguments, self.name)
        self.verifier = None
        if arguments.verify_rewrites:
            from ..verify.rewrites import RewriteVerifier

            self.verifier = RewriteVerifier()
        self.options = Options(
            skip=arguments.skip,
            exact=arguments.exact,
            fold_limit=arguments.fold_limit,
            max_rewrites=arguments.max_rewrites,
            extensions=load_extensions(arguments.load),
            writes_onnx=self.format in ("onnx", "onnxtxt"),
            require_fusion=arguments.require_fusion,
            verifier=self.verifier,
            report=self.observer.report,
        )
        self.edits = InterfaceEdits(
            dict(arguments.input_shape),
            dict(arguments.dim),
            arguments.inputs,
            arguments.outputs,
            arguments.constant_initializers,
        )

    def run(self) -> int:
        arguments = self.arguments
        if arguments.list_rules:
            for rule in (
                *(rule for extension in self.options.extensions for rule in extension.rules),
                *built_in_rules(),
            ):
                print(f"{rule.name}  [{rule.family}{'' if rule.exact else ', rounds'}]  {rule.summary}")
            return 0
        if arguments.input == "-" and sys.stdin.isatty():
            raise InputError("no input: name a file, or pipe one in", "note: xonnx-opt --help shows how")
        self._check_destinations()
        with placed(self.name), blaming_loaded_files(arguments.load):
            in_chunks = arguments.split_input_file or arguments.verify_diagnostics
            status = self._run_chunks() if in_chunks else self._run_whole()
        if self.verifier is not None:
            say("\n  ".join([f"{self.name}: {self.verifier.summary()}", *self.verifier.gaps()]))
        self.observer.finish()
        return status

    def _check_destinations(self) -> None:
        arguments = self.arguments
        kept = {
            "a file of --load": arguments.load,
            "a file of --check-inputs": arguments.check_inputs,
            "a file of --check-op-library": arguments.check_op_library,
        }
        check_destinations({"-o": arguments.output}, kept)
        by_products = {"--report": arguments.report, "--remarks-json": arguments.remarks_json}
        kept |= {
            "the input": ["/dev/stdin" if arguments.input == "-" else arguments.input],
            "the output": [arguments.output],
            "the output's weights": [
                p for p in by_products.values() if p and is_weights_name(p, arguments.output)
            ],
        }
        check_destinations(by_products, kept)

    def _run_whole(self) -> int:
        arguments, observer = self.arguments, self.observer
        with observer.stage("read"):
            module = self._read()
        self._check_destinations()
        shows_table = arguments.summary or (
            observer.on_terminal and arguments.passes and arguments.output != "-"
        )
        before = Census.of(module) if shows_table or arguments.report else None
        input_size = _file_size(arguments.input)
        try:
            self._transform(module)
        finally:
            observer.show_new_remarks()
        with observer.stage("write"):
            self._write(module)
        if before is not None and shows_table:
            output_size = _file_size(arguments.output)
            say(
                comparison(
                    before,
                    Census.of(module),
                    (input_size, output_size) if input_size and output_size else None,
                )
            )
        if before is not None and arguments.report:
            self._write_report(before, module)
        return 0

    def _read(self) -> ModuleOp:
        has_dialects = any(extension.dialects for extension in self.options.extensions)
        context = _context(self.options) if has_dialects else None
        path = self.arguments.input
        if path != "-" and (os.path.isfile(path) or not os.path.exists(path)):
            self._source = path
            return files.read_module(path, context)
        data = self._source = sys.stdin.buffer.read() if path == "-" else bytes(files.read_file(path))
        return files.read_bytes(data, self.name, context)

    def _parse(self, text: str, first_line: int) -> ModuleOp:
        from ..formats.mlir.text import parse_with_weights

        path = self.arguments.input
        source = WeightSource() if path == "-" else WeightSource.beside(path)
        return parse_with_weights(text, self.name, source, first_line, _context(self.options))

    def _run_chunks(self) -> int:
        from .expectations import Diagnostic, unmet

        arguments, path = self.arguments, self.arguments.input
        data = sys.stdin.buffer.read() if path == "-" else files.read_file(path)
        if files.detect_format(data, self.name) != "mlir" or self.format not in (*_TEXT_FORMATS, "onnxtxt"):
            raise InputError("--split-input-file and --verify-diagnostics read .mlir and write text")
        outputs, failed = [], False
        for first_line, text in _chunks(files.decode_text(data, self.name), arguments.split_input_file):
            diagnostics: list[Diagnostic] = []
            try:
                with self.observer.stage("read"):
                    module = self._parse(text, first_line)
                self._transform(module)
                outputs.append(self._text(module))
            except XonnxError as error:
                outputs.append("")
                diagnostics.append(
                    Diagnostic("error", error.place, "\n  ".join([error.message, *error.notes]))
                )
                diagnostics += [Diagnostic("note", error.place, note) for note in error.notes]
                if not arguments.verify_diagnostics:
                    show_error(error, self.name)
                    failed = True
            diagnostics += [Diagnostic("remark", r.place, str(r)) for r in self.observer.show_new_remarks()]
            for problem in (
                unmet(text, self.name, first_line, diagnostics) if arguments.verify_diagnostics else ()
            ):
                say(problem)
                failed = True
        self._check_destinations()
        # The input is never replaced by output with gaps in it.
        if not failed or path == "-" or not is_same_file(path, arguments.output):
            self._write_text(arguments.output, f"{SEPARATOR}\n".join(outputs))
        return int(failed)

    def _transform(self, module: ModuleOp) -> None:
        arguments = self.arguments
        for warning in unknown_opsets(module) if arguments.passes else ():
            say(f"{self.name}: warning: {warning}")
        self.edits.apply(module, self.options)

        def pipeline(subject: ModuleOp, options: Options) -> None:
            if arguments.opset is not None:
                from ..passes.lowering.upgrade import upgrade_opset

                upgrade_opset(subject, arguments.opset, options)
            run_passes(subject, arguments.passes, options, self.observer if subject is module else None)

        given = arguments.check_inputs or arguments.check_op_library or arguments.check_tolerance is not None
        if not arguments.check and not given:
            return pipeline(module, self.options)
        from ..verify.result.bisection import run_checked

        say(f"{self.name}: check: {run_checked(module, pipeline, self.options, self._check())}")

    def _check(self) -> Check:
        from ..api.check import onnx_check
        from .arrays import read_arrays

        arguments = self.arguments
        return onnx_check(
            self.options,
            self._source,
            self.edits,
            format=self.format,
            external_data=arguments.external_data,
            feeds=[read_arrays(path) for path in arguments.check_inputs],
            tolerance=arguments.check_tolerance,
            op_libraries=arguments.check_op_library,
        )

    def _text(self, module: ModuleOp) -> str:
        if self.format == "python":
            from ..runtime.program import Program

            return Program(module, self.options.extensions).source
        if self.format == "dot":
            from ..formats.dot import print_dot

            AnnotateShapesPass().run(module, Options(extensions=self.options.extensions))
            return print_dot(module)
        if self.format == "onnxtxt":
            from ..formats.onnx.files import print_onnx_text

            return print_onnx_text(exportable(module, self.options))
        from ..formats.mlir.text import print_module

        return print_module(module, generic=self.arguments.print_op_generic)

    def _write(self, module: ModuleOp) -> None:
        arguments = self.arguments
        if self.format != "onnx" and (self.format != "mlir" or arguments.output == "-"):
            return self._write_text(arguments.output, self._text(module))
        if arguments.output == "-" and sys.stdout.isatty():
            raise InputError("an .onnx file is binary: give -o, or pipe it")
        files.write_module(
            exportable(module, self.options) if self.format == "onnx" else module,
            "/dev/stdout" if arguments.output == "-" else arguments.output,
            format=self.format,
            generic=arguments.print_op_generic,
            external_data=arguments.external_data,
        )

    def _write_report(self, before: Census, module: ModuleOp) -> None:
        from ..passes.static_shapes.unknown_sizes import unknown_sizes
        from .html_report import html_report

        sizes = unknown_sizes(module, self.options)
        page = html_report(
            os.path.basename(self.name), before, Census.of(module), self.observer.report, sizes
        )
        self._write_text(self.arguments.report, page)

    def _write_text(self, path: str, text: str) -> None:
        data = text.encode("utf-8", "surrogateescape")
        if path == "-":
            sys.stdout.buffer.write(data)
            return
        with replace_file(path) as file:
            file.write(data)


def _format_of(output: str, source: str) -> str:
    """An unknown suffix, as on a temporary file, means .mlir for text input and .onnx for a model."""
    known = files.format_of_suffix(output) or _OTHER_SUFFIXES.get(os.path.splitext(output)[1].lower())
    if known == "tflite":
        raise InputError(".tflite is read, but cannot be written", "note: write .onnx or .mlir", place=output)
    is_text = "-" in (output, source) or output == "/dev/stdout" or files.format_of_suffix(source) == "mlir"
    return known or ("mlir" if is_text else "onnx")


def _file_size(path: str) -> int | None:
    return os.path.getsize(path) if os.path.isfile(path) else None


def _chunks(text: str, split: bool) -> Iterator[tuple[int, str]]:
    """Each part with the number of its first line."""
    line = 1
    for chunk in re.split(rf"(?m)^[ \t]*{SEPARATOR}[ \t]*$", text) if split else [text]:
        yield line, chunk
        line += chunk.count("\n")
