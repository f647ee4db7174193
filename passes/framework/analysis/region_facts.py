"""The facts of If, Loop, Scan and SequenceMap, in terms of the driver's join-and-iterate."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from xdsl.ir import Block

from ....dialects.onnx.operations import OnnxOp
from ....dialects.onnx.types import fact_of
from ....driver.regions import Regions
from ....driver.semantics import ABSENT, Facts
from ....values import dim, fact
from ....values.dim import MAX_SIZE, Dim, Expr
from ....values.dtypes import BOOL, I64
from ....values.errors import InvalidModelError
from ....values.fact import UNKNOWN, VARYING, Fact
from ....values.tensor import Tensor
from .declared import with_declared_dtype

Solver = Callable[[OnnxOp, Facts, Regions], Facts]


def truth(condition: Fact) -> bool | None:
    """The value of a condition, if it is known. An omitted one holds."""
    if condition is ABSENT:
        return True
    item = condition.item
    return bool(item) if isinstance(item, int) else None


def _run(regions: Regions, block: Block, arguments: Facts = ()) -> Facts:
    return regions.run(block, _typed(block, arguments))


def _typed(block: Block, arguments: Facts) -> Facts:
    return [
        f
        if f.dtype is not None
        else with_declared_dtype(UNKNOWN if f is ABSENT else f, fact_of(parameter.type))
        for parameter, f in zip(block.args, arguments, strict=True)
    ]


def solve_if(op: OnnxOp, operands: Facts, regions: Regions) -> Facts:
    _check_scalar(operands[0], "the condition", BOOL)
    yes, no = (_run(regions, region.block) for region in op.regions)
    for index, (a, b) in enumerate(zip(yes, no)):
        if a.dtype and b.dtype and (a.dtype is not b.dtype or a.kind != b.kind):
            raise InvalidModelError(f"the branches give different types for result {index}: {a} and {b}")
    taken = truth(operands[0])
    if taken is None:
        return [
            f._replace(dtype=f.dtype or a.dtype or b.dtype) if f.kind == "tensor" else f
            for f, a, b in zip(regions.join(yes, no), yes, no)
        ]
    return yes if taken else no


def _check_scalar(value: Fact, role: str, dtype: object) -> None:
    if (value.dtype is not None and value.dtype is not dtype) or (
        value.shape is not None and dim.equal(value.size, 1) is False
    ):
        raise InvalidModelError(f"{role} must be one {dtype}, not {value}")


def solve_loop(op: OnnxOp, operands: Facts, regions: Regions) -> Facts:
    body = op.regions[0].block
    limit, condition, *given = [*operands, ABSENT, ABSENT][: max(len(operands), 2)]
    _check_scalar(limit, "the trip count", I64)
    _check_scalar(condition, "the condition", BOOL)
    count = len(given)
    initial = _typed(body, [limit, condition, *given])[2:]
    most = _most_trips(limit)
    last_index = max(dim.bounds(most)[1] - 1, 0) if most is not None else I64.limits[1]
    counter = dim.fresh(0, last_index, is_size=last_index <= MAX_SIZE, at_most=_below(most))
    index = fact.from_items(I64, _scalar_shape(body, 0), [counter])

    def enter(state: Facts) -> Facts:
        shape = state[0].static_shape
        going = (
            fact.tensor(BOOL) if shape is None or 0 in shape else fact.constant(Tensor.splat(np.True_, shape))
        )
        return [index, going, *state[1:]]

    first = fact.tensor(BOOL, _scalar_shape(body, 1) if condition is ABSENT else condition.shape)
    yielded = regions.iterate(
        body,
        [first, *initial],
        enter,
        lambda values: [fact.tensor(BOOL, values[0].shape), *values[1 : count + 1]],
    )
    trips = count_trips(limit, condition, yielded[0])
    carried = _after(initial, yielded[1 : count + 1], trips, regions)
    entering = [regions.scratch.get(argument, UNKNOWN) for argument in body.args[2:]]
    carried = [_grown(*facts, trips) for facts in zip(carried, initial, entering, yielded[1:])]
    return [*carried, *(_stacked(row, trips, 0) for row in yielded[count + 1 :])]


def _grown(final: Fact, initial: Fact, entering: Fact, leaving: Fact, trips: Dim) -> Fact:
    """An axis that each trip lengthens by a fixed number has a size that follows from the trip count."""
    shapes = [
        known.shape if known.kind == "tensor" else None for known in (final, initial, entering, leaving)
    ]
    if not all(shapes) or len({len(shape or ()) for shape in shapes}) > 1:
        return final
    sizes = [
        first + trips * step
        if isinstance(step := after - before, int) and step > 0 and isinstance(size, Expr)
        else size
        for size, first, before, after in zip(final.dims, initial.dims, entering.dims, leaving.dims)
    ]
    return final._replace(shape=tuple(sizes))


def _below(most: Dim | None) -> Dim | None:
    return dim.maximum(most - 1, 0) if isinstance(most, Expr) else None


def _scalar_shape(body: Block, index: int) -> tuple[int, ...]:
    """onnxruntime gives the counter and the condition the rank that the body declares."""
    declared = fact_of(body.args[index].type).shape
    return (1,) if declared is not None and len(declared) == 1 else ()


def _most_trips(limit: Fact) -> Dim | None:
    if limit is ABSENT:
        return None
    return dim.fresh() if limit.item is None else dim.maximum(limit.item, 0)


def is_disputed(limit: Fact, condition: Fact) -> bool:
    """With a trip count and no condition input, the standard ignores the body's condition and onnxruntime obeys it."""
    return condition is ABSENT and limit is not ABSENT


def count_trips(limit: Fact, condition: Fact, next_condition: Fact) -> Dim:
    most, starts, goes_on = _most_trips(limit), truth(condition), truth(next_condition)
    if starts is False or most == 0:
        return 0
    if is_disputed(limit, condition) and not goes_on:
        goes_on = None
    if goes_on is False:
        most = 1 if most is None else dim.minimum(most, 1)
    if starts and goes_on is not None and most is not None:
        return most
    least = int(bool(starts) and (most is None or dim.bounds(most)[0] >= 1))
    return dim.fresh(least, at_most=most)


def _after(initial: Facts, final: Facts, trips: Dim, regions: Regions) -> Facts:
    if trips == 0:
        return initial
    return final if dim.bounds(trips)[0] >= 1 else regions.join(initial, final)


def _stacked(row: Fact, trips: Dim, axis: int) -> Fact:
    """With no trip there is no row to take sizes from: runtimes make those that are not static 0."""
    if row.shape is None:
        return fact.tensor(row.dtype)
    if dim.bounds(trips)[0] >= 1:
        return _with_axis(row, row.shape, axis, trips)
    either = {size: dim.fresh(0, size.hi) for size in row.shape if isinstance(size, Expr)}
    return _with_axis(
        row, [either[size] if isinstance(size, Expr) else size for size in row.shape], axis, trips
    )


def _with_axis(row: Fact, shape: Sequence[Dim], axis: int, size: Dim) -> Fact:
    at = _axis(axis, len(shape) + 1)
    return row.rearranged([*shape[:at], size, *shape[at:]])


def _axis(axis: int, rank: int) -> int:
    if not -rank <= axis < rank:
        raise InvalidModelError(f"the scan axis {axis} is out of range for rank {rank}")
    return axis % rank


class ScanLayout(NamedTuple):
    """Scan's attributes, with an entry for each scanned input and each scan output."""

    states: int
    input_axes: Sequence[int]
    input_directions: Sequence[int]
    output_axes: Sequence[int]
    output_directions: Sequence[int]

    @staticmethod
    def of(op: OnnxOp) -> ScanLayout:
        attrs = op.attrs
        inputs = attrs["num_scan_inputs"]
        states = len(op.operands) - inputs
        lists = []
        for side, count in (("input", inputs), ("output", len(op.results) - states)):
            for name in (f"scan_{side}_axes", f"scan_{side}_directions"):
                lists.append(attrs.get(name) or (0,) * count)
                if len(lists[-1]) != count:
                    raise InvalidModelError(f"{name} has {len(lists[-1])} entries for {count} scan {side}s")
        return ScanLayout(states, *lists)


def solve_scan(op: OnnxOp, operands: Facts, regions: Regions) -> Facts:
    body, layout = op.regions[0].block, ScanLayout.of(op)
    count = layout.states
    trips: Dim | None = None
    rows = []
    for scanned, axis in zip(operands[count:], layout.input_axes):
        if scanned.shape is None:
            rows.append(fact.tensor(scanned.dtype))
            continue
        at = _axis(axis, scanned.rank)
        rows.append(scanned.rearranged(scanned.shape[:at] + scanned.shape[at + 1 :]))
        if trips is not None and dim.equal(trips, scanned.shape[at]) is False:
            raise InvalidModelError(
                f"the scanned inputs have different lengths: {trips} and {scanned.shape[at]}"
            )
        trips = scanned.shape[at] if trips is None else min(trips, scanned.shape[at], key=dim.complexity)
    arguments = _typed(body, [*operands[:count], *rows])
    initial, rows = arguments[:count], arguments[count:]
    yielded = regions.iterate(
        body, initial, lambda state: [*state, *rows], lambda values: values[:count], slots=body.args[:count]
    )
    trips = dim.fresh() if trips is None else trips
    # onnxruntime refuses a Scan of no trips, so its rows keep their sizes, unlike a Loop's.
    stacked = [
        fact.tensor(row.dtype) if row.shape is None else _with_axis(row, row.shape, axis, trips)
        for row, axis in zip(yielded[count:], layout.output_axes)
    ]
    return [*_after(initial, yielded[:count], trips, regions), *stacked]


def solve_sequence_map(op: OnnxOp, operands: Facts, regions: Regions) -> Facts:
    members = [
        (f.element or fact.tensor(f.dtype)).instance() if f.kind == "sequence" else f for f in operands
    ]
    length = operands[0].length if operands[0].kind == "sequence" else None
    length = dim.fresh() if length is None or length is VARYING else length
    return [
        fact.sequence(f.dtype, f.bare() if f.kind == "tensor" else None, length)
        for f in _run(regions, op.regions[0].block, members)
    ]


SOLVERS: dict[str, Solver] = {
    "If": solve_if,
    "Loop": solve_loop,
    "Scan": solve_scan,
    "SequenceMap": solve_sequence_map,
}
