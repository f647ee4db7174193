"""One run of xonnx-opt, from reading its input to writing its output."""

from __future__ import annotations

import os
import re
import sys
from argparse import Namespace
from collections.abc import Iterator

from xdsl.dialects.builtin import ModuleOp

from ..driver.report import Remark, Report
from ..formats import files
from ..formats.atomic import replace_file
from ..passes.catalog import built_in_rules
from ..passes.options import Options
from ..passes.pipeline import OnnxPass
from ..values.errors import InputError, InvalidModelError, XonnxError
from .console import say, show_error

SEPARATOR = "// -----"


class Session:
    def __init__(self, arguments: Namespace) -> None:
        self.arguments = arguments
        self.name = "<stdin>" if arguments.input == "-" else arguments.input
        self.format = arguments.emit or _format_of(arguments.output)
        self.report = Report(
            keep_remarks=arguments.remarks or arguments.verify_diagnostics,
            on_round=say if arguments.trace_joins else None,
        )
        self.options = Options(
            skip=arguments.skip,
            exact=arguments.exact,
            fold_limit=arguments.fold_limit,
            max_rewrites=arguments.max_rewrites,
            report=self.report,
        )

    def run(self) -> int:
        arguments = self.arguments
        if arguments.list_rules:
            return self._list_rules()
        if arguments.input == "-" and sys.stdin.isatty():
            raise InputError("no input: name a file, or pipe one in", "note: xonnx-opt --help shows how")
        try:
            status = (
                self._run_chunks()
                if arguments.split_input_file or arguments.verify_diagnostics
                else self._run_whole()
            )
        except XonnxError as error:
            error.place = error.place or self.name
            raise
        if arguments.stats:
            say(self.report.statistics())
        return status

    def _list_rules(self) -> int:
        for rule in built_in_rules():
            print(f"{rule.name}  [{rule.family}{'' if rule.exact else ', rounds'}]  {rule.summary}")
        return 0

    def _run_whole(self) -> int:
        path = self.arguments.input
        module = (
            files.read_bytes(sys.stdin.buffer.read(), self.name) if path == "-" else files.read_module(path)
        )
        self._transform(module)
        self._show_remarks()
        self._write(module)
        return 0

    def _run_chunks(self) -> int:
        from ..formats.mlir import parse_module
        from .expectations import Diagnostic, unmet

        arguments, path = self.arguments, self.arguments.input
        data = sys.stdin.buffer.read() if path == "-" else files.read_file(path)
        if files.detect_format(data, self.name) != "mlir" or self.format not in ("mlir", "python"):
            raise InputError("--split-input-file and --verify-diagnostics read and write text: .mlir")
        outputs, failed = [], False
        for first_line, text in _chunks(files.decode_text(data, self.name), arguments.split_input_file):
            diagnostics: list[Diagnostic] = []
            try:
                folder = None if path == "-" else os.path.dirname(path) or "."
                module = parse_module(text, self.name, first_line=first_line, folder=folder)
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
            diagnostics += [
                Diagnostic("remark", remark.place, str(remark)) for remark in self._show_remarks()
            ]
            if arguments.verify_diagnostics:
                for problem in unmet(text, self.name, first_line, diagnostics):
                    say(problem)
                    failed = True
        # A file, which may be the input, is never replaced by output with gaps in it.
        if not failed or arguments.output == "-":
            self._write_bytes(f"{SEPARATOR}\n".join(outputs).encode("utf-8", "surrogateescape"))
        return int(failed)

    def _transform(self, module: ModuleOp) -> None:
        for step in self.arguments.passes:
            if isinstance(step, OnnxPass):
                step.run(module, self.options)
                continue
            from xdsl.utils.exceptions import DiagnosticException

            from ..formats.mlir import new_context

            try:
                step.apply(new_context(), module)
                module.verify()
            except DiagnosticException as error:
                raise InvalidModelError(f"the pass {step.name} failed: {error}") from None

    def _show_remarks(self) -> list[Remark]:
        remarks, self.report.remarks = self.report.remarks, []
        for remark in remarks if self.arguments.remarks else ():
            say(f"{remark.place or self.name}: remark: {remark}")
        return remarks

    def _text(self, module: ModuleOp) -> str:
        if self.format == "python":
            from ..runtime.program import Program

            return Program(module, self.options.extensions).source
        from ..formats.mlir import print_module

        return print_module(module, generic=self.arguments.print_op_generic).rstrip("\n") + "\n"

    def _write(self, module: ModuleOp) -> None:
        arguments = self.arguments
        if self.format == "python" or (self.format == "mlir" and arguments.output == "-"):
            return self._write_bytes(self._text(module).encode("utf-8", "surrogateescape"))
        if arguments.output == "-" and self.format == "onnx" and sys.stdout.isatty():
            raise InputError("an .onnx file is binary: give -o, or pipe it")
        files.write_module(
            module,
            "/dev/stdout" if arguments.output == "-" else arguments.output,
            format=self.format,
            generic=arguments.print_op_generic,
            external_data=arguments.external_data,
        )

    def _write_bytes(self, data: bytes) -> None:
        if self.arguments.output == "-":
            sys.stdout.buffer.write(data)
            return
        with replace_file(self.arguments.output) as file:
            file.write(data)


def _format_of(output: str) -> str:
    if output.lower().endswith(".py"):
        return "python"
    is_text = output == "-" or output.startswith("/dev/") or output.lower().endswith((".txt", ".tmp"))
    return files.format_of_suffix(output) or ("mlir" if is_text else "onnx")


def _chunks(text: str, split: bool) -> Iterator[tuple[int, str]]:
    """Each part with the number of its first line."""
    line = 1
    for chunk in re.split(rf"(?m)^[ \t]*{SEPARATOR}[ \t]*$", text) if split else [text]:
        yield line, chunk
        line += chunk.count("\n")
