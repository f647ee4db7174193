"""Gives StableHLO text the sizes of particular inputs, and compiles it, with jaxlib."""

from __future__ import annotations

import io
from collections.abc import Mapping, Sequence
from typing import Any

import jax
import numpy as np
from jax.errors import JaxRuntimeError
from jax.extend.backend import get_backend, get_compile_options
from jax.extend.mlir import ir, refine_polymorphic_shapes
from jax.interpreters.mlir import make_ir_context

from ...values.errors import InputError
from .signature import signature_of


def specialized(text: str, shapes: Sequence[Sequence[int]]) -> bytes:
    """MLIR bytecode in which every size is static."""
    try:
        return _refined(text, shapes, has_results=True)
    except JaxRuntimeError as error:
        cause = error
    try:  # An operation may object before the assertions are checked, and they say more.
        _refined(text, shapes, has_results=False)
    except JaxRuntimeError as error:
        cause = error
    sizes = ", ".join(str(list(shape)) for shape in shapes)
    reason = str(cause).partition("error: ")[2] or str(cause)
    raise InputError(f"the model does not take inputs of the shapes {sizes}", reason.splitlines()[0])


def _refined(text: str, shapes: Sequence[Sequence[int]], *, has_results: bool) -> bytes:
    with make_ir_context(), ir.Location.unknown():
        module = ir.Module.parse(text)
        main: Any = ir.SymbolTable(module.operation)["main"]
        types = [
            ir.RankedTensorType.get(shape, x.type.element_type) for shape, x in zip(shapes, main.arguments)
        ]
        with ir.InsertionPoint.at_block_begin(main.entry_block):
            for argument, static in zip(main.arguments, types):
                if argument.type != static:
                    # Its readers keep their types until refinement reaches them.
                    loosened = ir.Operation.create("stablehlo.convert", [argument.type], [argument])
                    argument.replace_all_uses_except(loosened.result, loosened)
                    argument.set_type(static)
        if not has_results:
            list(main.entry_block)[-1].erase()
            ir.Operation.create("func.return", ip=ir.InsertionPoint(main.entry_block))
            del main.attributes["res_attrs"]
        results = main.type.results if has_results else []
        main.attributes["function_type"] = ir.TypeAttr.get(ir.FunctionType.get(types, results))
        module.operation.write_bytecode(code := io.BytesIO())
    return refine_polymorphic_shapes(
        code.getvalue(), enable_shape_assertions=True, validate_static_shapes=True
    )


class Program:
    """Runs the text on the CPU, with no tracing by jax. jax must have 64-bit types enabled."""

    def __init__(self, text: str) -> None:
        self._text, self._inputs = text, signature_of(text).inputs
        self._executables: dict[tuple[tuple[int, ...], ...], Any] = {}

    def run(self, feed: Mapping[str, Any]) -> list[Any]:
        arrays = [np.asarray(feed[port.name]) for port in self._inputs]
        shapes, backend = tuple(array.shape for array in arrays), get_backend("cpu")
        devices: Any = backend.devices()[:1]
        if shapes not in self._executables:
            code = specialized(self._text, shapes)
            self._executables[shapes] = backend.compile_and_load(code, devices, get_compile_options(1, 1))
        results = self._executables[shapes].execute([jax.device_put(array, devices[0]) for array in arrays])
        return [np.asarray(result) for result in results]
