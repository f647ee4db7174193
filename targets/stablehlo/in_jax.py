"""Calls StableHLO text from jax: a primitive whose lowering is the module, specialised to the arguments."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import jax
import jax.numpy as jnp
from jax.core import ShapedArray
from jax.extend.core import Primitive
from jax.extend.mlir import ir
from jax.interpreters import mlir

from .signature import signature_of
from .specialization import specialized

Shapes = tuple[tuple[int, ...], ...]


def as_function(text: str) -> Callable[..., tuple[Any, ...]]:
    signature, primitive = signature_of(text), Primitive("xonnx_model")
    primitive.multiple_results = True

    @lru_cache(maxsize=1)  # it holds the weights, and jax asks twice for each size
    def code_for(shapes: Shapes) -> bytes:
        return specialized(text, shapes)

    def module_for(arguments: Sequence[Any]) -> tuple[Any, Any]:
        module = ir.Module.parse(code_for(tuple(tuple(x.shape) for x in arguments)))
        return module, ir.SymbolTable(module.operation)["main"]

    @primitive.def_abstract_eval
    def results(*arguments: Any) -> list[Any]:
        with mlir.make_ir_context():
            _module, main = module_for(arguments)
            return [
                ShapedArray(tuple(type_.shape), jax.dtypes.canonicalize_dtype(port.dtype.numpy))
                for type_, port in zip(main.type.results, signature.outputs)
            ]

    def lower(context: Any, *operands: Any) -> list[Any]:
        module, main = module_for(context.avals_in)
        type_, outer = main.type, context.module_context
        callee = mlir.merge_mlir_modules(outer.module, "xonnx_model", module, outer.symbol_table)
        operands = tuple(map(_converted, operands, type_.inputs))
        call = ir.Operation.create(
            "func.call", type_.results, operands, {"callee": ir.FlatSymbolRefAttr.get(callee)}
        )
        pairs = zip(call.results, context.avals_out)
        return [
            _converted(x, ir.RankedTensorType.get(y.shape, mlir.dtype_to_ir_type(y.dtype))) for x, y in pairs
        ]

    mlir.register_lowering(primitive, lower)
    compiled = jax.jit(primitive.bind)

    def call(*positional: Any, **named: Any) -> tuple[Any, ...]:
        arguments = []
        for port, given in zip(signature.inputs, signature.arranged(positional, named)):
            x = jnp.asarray(given)
            port.check(x.shape, x.dtype)
            arguments.append(x.astype(jax.dtypes.canonicalize_dtype(port.dtype.numpy)))
        return tuple(compiled(*arguments))

    return call


def _converted(value: Any, type_: Any) -> Any:
    """Unless 64-bit types are enabled, jax holds them in 32 bits. Inside the model they stay whole."""
    return value if value.type == type_ else ir.Operation.create("stablehlo.convert", [type_], [value]).result
