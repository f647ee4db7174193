"""Lets the check compare across conversions: it transposes, casts and batches inputs, and undoes that on outputs."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialects.onnx.functions import main_function, output_names
from ...dialects.onnx.operations import ConstantOp, OnnxOp, class_of_kind
from ...dialects.onnx.types import fact_of, tensor_parts
from ...passes.conversions.passes import DynamicBatchPass, Float16Pass, Int32Pass, LayoutPass, OpsetPass
from ...passes.conversions.request import BatchAxis, Conversions
from ...passes.framework.inspection import graphs_of, visited
from ...passes.framework.options import Options
from ...targets.runners import CannotCheck, Feed, Refused, Run, Writer
from ...values.dtypes import F16, I64
from .feeds import EMPTY, ORDINARY, arrays_in
from .reference import Check

if TYPE_CHECKING:
    from xdsl.passes import ModulePass

FLOAT16_TOLERANCE = 2e-2
_COPIES = 3
_ALLOWZERO_SINCE = 14


def adding(values: Feed) -> Callable[[Run], Run]:
    """For the untouched model, which still has the inputs that were fixed."""
    return lambda run: lambda feed, seconds: run(feed | values, seconds)


def across_conversions(
    check: Check, original: ModuleOp, conversions: Conversions, passes: Sequence[ModulePass]
) -> Check:
    main, kinds, axes = main_function(original), set(map(type, passes)), conversions.batch_axes
    adapters: list[Callable[[Run], Run]] = []  # in the order of the conversions
    if DynamicBatchPass in kinds and not axes:
        from ...passes.conversions.batch.freeing import batch_axes

        axes = batch_axes(original)
    if axes:
        adapters.append(partial(_batched, axes))
    for step in (*conversions.layouts(), *passes):
        if isinstance(step, LayoutPass):
            adapters.append(partial(_transposed, step, output_names(main)))
    opsets = [conversions.opset, *(step.version for step in passes if isinstance(step, OpsetPass))]
    if any(opset is not None and opset < _ALLOWZERO_SINCE for opset in opsets) and _infers_beside_zero(
        original
    ):
        check = _admitting(check, lambda kind, feed: kind != EMPTY)
    if conversions.int32 or Int32Pass in kinds:
        adapters.append(
            partial(_narrowed, [fact_of(type_).dtype is I64 for type_ in main.function_type.outputs])
        )
        check = _admitting(check, lambda kind, feed: all(map(_fits_int32, feed.values())))
    if conversions.float16 or Float16Pass in kinds:
        if check.result.runner.name == "onnxruntime":
            check = replace(check, result=check.result._replace(write=partial(_rounding, check.result.write)))
        tolerance = FLOAT16_TOLERANCE if check.tolerance is None else check.tolerance
        check = _admitting(
            replace(check, tolerance=tolerance, margin=tolerance), lambda kind, _: kind == ORDINARY
        )

    def adapt(run: Run) -> Run:
        for adapter in reversed(adapters):
            run = adapter(run)
        return run

    return replace(check, result=check.result._replace(adapt=adapt))


def _admitting(check: Check, test: Callable[[str, Feed], bool]) -> Check:
    return replace(check, admits=lambda kind, feed: check.admits(kind, feed) and test(kind, feed))


def _infers_beside_zero(original: ModuleOp) -> bool:
    """The standard forbids a 0 beside a -1 in a Reshape's target. onnxruntime takes it, but only with allowzero."""
    return any(
        isinstance(op, OnnxOp)
        and op.attrs.get("allowzero")
        and -1 in (graph.fact(op.operands[1]).items or ())
        for graph in graphs_of(original.clone(), Options())
        for op in visited(graph)
    )


def _rounding(write: Writer, module: ModuleOp, folder: str) -> str:
    """On a CPU, onnxruntime keeps float32 between float16 nodes, and so hides the overflows that a GPU has.

    It does have an Identity in float16, so two of them after each node make it round.
    """
    strict = module.clone()
    for op in [op for op in strict.walk() if not isinstance(op, ConstantOp)]:
        for result in (result for result in op.results if (tensor_parts(result.type) or [None])[0] is F16):
            first = class_of_kind("Identity").make([result], [result.type])
            second = class_of_kind("Identity").make(first.results, [result.type])
            result.replace_uses_with_if(
                second.results[0], lambda use, first=first: use.operation is not first
            )
            Rewriter.insert_op([first, second], InsertPoint.after(op))
    return write(strict, folder)


def _batched(axes: Mapping[str, BatchAxis], run: Run) -> Run:
    """Runs the feed between two others, which show if rows mix. A run alone tells where outputs have the batch."""

    def among_others(feed: Feed, seconds: float) -> list[Any]:
        stacked = {
            name: np.concatenate([_another(feed[name], 1), feed[name], _another(feed[name], 2)], where.axis)
            for name, where in axes.items()
        }
        return list(map(_middle, run(feed | stacked, seconds), run(feed, seconds)))

    return among_others


def _another(array: Any, shift: int) -> Any:
    """Integers may be indices or lengths, so only floats change."""
    return np.roll(array, shift) * array.dtype.type(1 - shift / 8) if array.dtype.kind == "f" else array


def _middle(whole: Any, alone: Any) -> Any:
    if not isinstance(whole, np.ndarray) or whole.shape == alone.shape:
        return whole
    for axis, size in enumerate(alone.shape):
        if whole.shape == (*alone.shape[:axis], _COPIES * size, *alone.shape[axis + 1 :]):
            return np.split(whole, _COPIES, axis)[1]
    raise Refused(
        f"an output has the shape {list(whole.shape)} for {_COPIES} times the batch of {list(alone.shape)}"
    )


def _transposed(step: LayoutPass, outputs: Sequence[str], run: Run) -> Run:
    def in_former_layout(feed: Feed, seconds: float) -> list[Any]:
        moved = {
            name: x.transpose(step.order).copy() if name == step.tensor else x for name, x in feed.items()
        }
        back = np.argsort(step.order)
        return [
            y.transpose(back) if name == step.tensor else y for name, y in zip(outputs, run(moved, seconds))
        ]

    return in_former_layout


def _fits_int32(value: Any) -> bool:
    return all(np.array_equal(x, x.astype(np.int32)) for x in arrays_in(value) if x.dtype == np.int64)


def _narrowed(are_wide: Sequence[bool], run: Run) -> Run:
    def in_int64(feed: Feed, seconds: float) -> list[Any]:
        for name in (name for name, value in feed.items() if not _fits_int32(value)):
            raise CannotCheck(f"the given input {name!r} does not fit in int32")
        narrow = {
            n: x.astype(np.int32) if getattr(x, "dtype", None) == np.int64 else x for n, x in feed.items()
        }
        return [y.astype(np.int64) if is_wide else y for y, is_wide in zip(run(narrow, seconds), are_wide)]

    return in_int64
