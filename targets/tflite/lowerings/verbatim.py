"""Writes an operator that was kept from a .tflite file."""

from __future__ import annotations

from ....formats.tflite.plan import PlannedOperator
from ....formats.tflite.verbatim import KIND, Stored, parsed
from ..emitter import Array
from ..integers import labelled
from ..kernels import Illegal
from ..node import Node, Result, dtype_of, lowers, shape_of


def _as_stored(x: Array, how: Stored) -> Array:
    if how.type_name != "INT4":
        return labelled(x, how.quantization)
    if x.data is None:
        raise Illegal("its int4 weights are no longer constant")
    return Array(x.dtype, x.shape, x.data, how.quantization, type_name=how.type_name, emitter=x.emitter)


@lowers(KIND)
def builtin(node: Node) -> list[Result]:
    kept, emitter, operands = parsed(node.attr("operator")), node.emitter, iter(node.op.operands)
    inputs = [how and _as_stored(node.tracer.exact(next(operands)), how) for how in kept.inputs]
    known = [node.result(index) for index in range(len(kept.outputs))]
    results = [
        emitter.array(dtype_of(x), shape_of(x), how.quantization) for x, how in zip(known, kept.outputs)
    ]
    emitter.add(PlannedOperator(kept.name, inputs, results, kept.options, version=kept.version))
    return [*results, *(x for x, how in zip(inputs, kept.inputs) if how and how.is_variable)]
