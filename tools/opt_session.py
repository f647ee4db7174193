"""One run of xonnx-opt, from reading its input to writing its output."""

from __future__ import annotations

import os
import re
import sys
from argparse import Namespace
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from xdsl.dialects.builtin import ModuleOp

from ..api.extensions import reading_context
from ..api.job import CheckRequest, Job, run, write, write_text
from ..formats import files
from ..formats.io.model_replacement import is_weights_name
from ..formats.io.weights_in import WeightSource
from ..passes.conversions.request import Conversions
from ..passes.edits.interface import InterfaceEdits
from ..passes.framework.options import Options
from ..passes.framework.target import Output
from ..targets.catalog import all_rules, all_targets, destination
from ..values.errors import InputError, XonnxError, placed
from .census import Census, comparison
from .console import say, show_error
from .destinations import check_destinations, is_same_file
from .observer import Observer
from .plug_ins import blaming_loaded_files

if TYPE_CHECKING:
    from ..passes.edits.postprocess_options import Attachment

SEPARATOR = "// -----"


class Session:
    def __init__(self, arguments: Namespace) -> None:
        self.arguments = arguments
        self.name = "<stdin>" if arguments.input == "-" else arguments.input
        self._source: str | bytes | None = None  # for --check: the input's path, or a pipe's bytes
        self.observer = Observer(arguments, self.name)
        self.verifier = None
        if arguments.verify_rewrites:
            from ..verify.rewrites import RewriteVerifier

            self.verifier = RewriteVerifier()
        # An unknown suffix, as on a temporary file, means text for text input, and .onnx for a model.
        is_text = arguments.output in ("-", "/dev/stdout") or self._reads_text
        target, self.format = destination(
            arguments.output,
            target=arguments.target,
            format=arguments.emit,
            otherwise="mlir" if is_text else "onnx",
            extensions=arguments.extensions,
        )
        self.options = Options(
            skip=arguments.skip,
            exact=arguments.exact,
            fold_limit=arguments.fold_limit,
            max_rewrites=arguments.max_rewrites,
            target=target,
            extensions=arguments.extensions,
            verifier=self.verifier,
            report=self.observer.report,
        )

    @property
    def _reads_text(self) -> bool:
        return self.arguments.input == "-" or files.format_of_suffix(self.arguments.input) == "mlir"

    @cached_property
    def job(self) -> Job:
        arguments, feeds = self.arguments, []
        if arguments.check_inputs:
            from .arrays import read_arrays

            feeds = [read_arrays(path) for path in arguments.check_inputs]
        request = CheckRequest(feeds, arguments.check_tolerance, arguments.check_op_library)
        return Job(
            self.options,
            arguments.passes,
            InterfaceEdits(
                dict(arguments.input_shape),
                dict(arguments.dim),
                arguments.inputs,
                arguments.outputs,
                arguments.constant_initializers,
            ),
            Conversions(
                arguments.opset,
                arguments.ir_version,
                arguments.decompose,
                arguments.dynamic_batch,
                arguments.channels_last,
                arguments.channels_first,
                arguments.int32,
                arguments.float16,
            ),
            arguments.require_fusion,
            request if arguments.check or request.is_given else None,
            self.format,
            Output(arguments.external_data, arguments.style),
            self.observer,
            input_values=dict(arguments.input_value),
            signature=arguments.signature,
            attachment=self._attachment[0],
        )

    @cached_property
    def _attachment(self) -> tuple[Attachment | None, list[str]]:
        """With the files that it is read from."""
        if self.arguments.attach_postprocess is None and self.arguments.anchors is None:
            return None, []
        from ..api.attachments import attachment_from

        return attachment_from(self.arguments.attach_postprocess, self.arguments.anchors)

    def run(self) -> int:
        arguments = self.arguments
        if arguments.list_rules or arguments.list_targets:
            for rule in all_rules(arguments.extensions) if arguments.list_rules else ():
                print(f"{rule.name}  [{rule.family}{'' if rule.exact else ', rounds'}]  {rule.summary}")
            for target in all_targets(arguments.extensions) if arguments.list_targets else ():
                suffixes = " ".join(suffix for format in target.formats for suffix in format.suffixes)
                print(f"{target.name}  [{suffixes or '.mlir'}]  {target.summary}")
            return 0
        if arguments.input == "-" and sys.stdin.isatty():
            raise InputError("no input: name a file, or pipe one in", "note: xonnx-opt --help shows how")
        self._check_destinations()
        with placed(self.name), blaming_loaded_files(arguments.load):
            in_chunks = arguments.split_input_file or arguments.verify_diagnostics
            status = (
                self._run_chunks()
                if in_chunks
                else self._show_info()
                if arguments.info
                else self._run_whole()
            )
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
            "a file of --attach-postprocess": self._attachment[1],
        }
        if arguments.style.elides_above is not None:
            kept["the input, whose weights would be elided"] = [arguments.input] * (arguments.input != "-")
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
            run(self.job, module, self._source)
        finally:
            observer.show_new_remarks()
        # Someone who asks for the summary alone does not want the weights on their screen.
        if not (
            arguments.summary and arguments.wants_no_output and (sys.stdout.isatty() or not self._reads_text)
        ):
            with observer.stage("write"):
                self._write(module)
        if self.format.name == "onnx" and not arguments.quiet and self._only_copies:
            say(f"{self.name}: note: -O was not given, so the model was written without being optimised")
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

    def _show_info(self) -> int:
        """Of the model as it is, or as the passes and conversions leave it."""
        from ..api.info import info
        from .info_text import info_text

        path, extensions = self.arguments.input, self.options.extensions
        if self._changes_model or not os.path.isfile(path):
            module = self._read()
        else:
            module = files.read_structure(
                path, reading_context(extensions, self.arguments.allow_unregistered_dialect)
            )
        if self._changes_model:
            run(self.job, module, self._source)
        self._write_text("-", info_text(info(module, extensions=extensions), self.arguments.info == "json"))
        return 0

    @property
    def _changes_model(self) -> bool:
        asked = self.job
        edits = (*vars(asked.edits).values(), asked.input_values, asked.signature, asked.attachment)
        return bool(asked.passes) or any(asked.conversions) or any(edits)

    @property
    def _only_copies(self) -> bool:
        return not self._changes_model and self.job.output == Output()

    def _read(self) -> ModuleOp:
        context = reading_context(self.options.extensions, self.arguments.allow_unregistered_dialect)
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
        context = reading_context(self.options.extensions, self.arguments.allow_unregistered_dialect)
        return parse_with_weights(text, self.name, source, first_line, context)

    def _run_chunks(self) -> int:
        from .expectations import Diagnostic, unmet

        arguments, path = self.arguments, self.arguments.input
        data = sys.stdin.buffer.read() if path == "-" else files.read_file(path)
        if files.detect_format(data, self.name) != "mlir" or self.format.text is None:
            raise InputError("--split-input-file and --verify-diagnostics read .mlir and write text")
        outputs, failed, has_gaps = [], False, False
        for first_line, text in _chunks(files.decode_text(data, self.name), arguments.split_input_file):
            diagnostics: list[Diagnostic] = []
            try:
                with self.observer.stage("read"):
                    module = self._parse(text, first_line)
                run(self.job, module)
                outputs.append(self.format.text(module, self.options, self.job.output))
            except XonnxError as error:
                outputs.append("")
                has_gaps = True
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
        if (failed or has_gaps) and path != "-" and is_same_file(path, arguments.output):
            if not failed:
                raise InputError("-o would replace the input, whose rejected parts would be lost")
        else:
            self._write_text(arguments.output, f"{SEPARATOR}\n".join(outputs))
        return int(failed)

    def _write(self, module: ModuleOp) -> None:
        path, text = self.arguments.output, self.format.text
        if path == "-" and text is not None:
            return self._write_text(path, text(module, self.options, self.job.output))
        if path == "-" and sys.stdout.isatty():
            raise InputError(f"{self.format.suffixes[0]} files are binary: give -o, or pipe the output")
        write(self.job, module, "/dev/stdout" if path == "-" else path)

    def _write_report(self, before: Census, module: ModuleOp) -> None:
        from ..passes.static_shapes.unknown_sizes import unknown_sizes
        from .html_report import html_report

        sizes = unknown_sizes(module, self.options)
        page = html_report(
            os.path.basename(self.name), before, Census.of(module), self.observer.report, sizes
        )
        self._write_text(self.arguments.report, page)

    def _write_text(self, path: str, text: str) -> None:
        if path == "-":
            sys.stdout.buffer.write(text.encode("utf-8", "surrogateescape"))
        else:
            write_text(path, text)


def _file_size(path: str) -> int | None:
    return os.path.getsize(path) if os.path.isfile(path) else None


def _chunks(text: str, split: bool) -> Iterator[tuple[int, str]]:
    """Each part with the number of its first line."""
    line = 1
    for chunk in re.split(rf"(?m)^[ \t]*{SEPARATOR}[ \t]*$", text) if split else [text]:
        yield line, chunk
        line += chunk.count("\n")
