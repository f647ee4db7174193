"""Runs a saved model with xonnx's own kernels, for operators that only an extension implements."""

from __future__ import annotations

import sys
import time
from collections.abc import Sequence
from typing import Any

from xdsl.dialects.builtin import ModuleOp

from ...dialects.onnx.operations import CustomOp
from ...formats.files import read_module
from ...passes.framework.extension import Extension
from ...passes.framework.options import INLINING, MARKED_FUNCTIONS, SHAPE_INFERENCE, Options
from ...passes.framework.transform import transform
from ...runtime.program import FILE_NAME, Program
from ...values.errors import XonnxError
from ..runners import Feed, Refused, Run


class Kernels:
    """A `Runner`."""

    name = "xonnx's kernels"
    careless_kinds: frozenset[str] = frozenset()

    def __init__(self, extensions: Sequence[Extension]) -> None:
        self._extensions = tuple(extensions)

    def are_needed_by(self, module: ModuleOp) -> bool:
        kinds = {op.kind for op in module.walk() if isinstance(op, CustomOp)}
        return any(own.operators.find_kernel(kind, sys.maxsize) for own in self._extensions for kind in kinds)

    def load(self, path: str) -> Run:

        try:
            module = read_module(path)
            families = frozenset({SHAPE_INFERENCE, INLINING, MARKED_FUNCTIONS})
            transform(module, Options(families, extensions=self._extensions))
            program = Program(module, self._extensions)
        except XonnxError as error:
            raise Refused(error.message) from None

        def run(feed: Feed, seconds: float) -> list[Any]:
            deadline, earlier = time.monotonic() + seconds, sys.gettrace()

            def watch(frame: Any, *event: object) -> None:
                """A loop may never end on made-up inputs. Only a call from the program itself is stopped."""
                if time.monotonic() > deadline and frame.f_back.f_code.co_filename == FILE_NAME:
                    raise Refused(f"it took over {seconds:.0f} s")

            sys.settrace(watch)
            try:
                return program.run(None, feed)
            except XonnxError as error:
                raise Refused(error.message) from None
            finally:
                sys.settrace(earlier)

        return run
