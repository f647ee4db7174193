"""NumPy-like functions on traced values. Each picks StableHLO's static operation, or else its dynamic twin."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

from ...values import dim
from ...values.dim import Dim
from ...values.dtypes import BF16, BOOL, F16, F32, I32, I64, DType
from ...values.fact import all_ints
from .builder import Builder, Type, Value, where
from .text import Region

Combine: TypeAlias = Callable[..., Sequence[Value]]
"""Takes an element of each operand, then another of each. It may use no constant."""

_FULL_PRECISION = "[#stablehlo<precision HIGHEST>, #stablehlo<precision HIGHEST>]"


def replaced(shape: Sequence[Dim], axis: int, *sizes: Dim) -> tuple[Dim, ...]:
    return (*shape[:axis], *sizes, *shape[axis + 1 :])


# Elements


def widened(x: Value) -> Value:
    return x.to(F32) if x.dtype in (F16, BF16) else x


def is_nan(x: Value) -> Value:
    return x.differs(x)


def rounded(x: Value) -> Value:
    """`x`, rounded now. XLA would fuse a product with the next sum, and gather the constants of a chain."""
    return where(is_nan(x), math.nan, x)


def quotient(a: Value, b: Any) -> Value:
    """A correctly rounded a / b. XLA would multiply by the reciprocal of a constant or of a broadcast."""
    return a / where(is_nan(a), a, b)


def modulo(a: Value, b: Any) -> Value:
    """With the sign of `b`."""
    a, b = a.builder.alike(a, b)
    rest = a.map("remainder", b)
    return where(rest.differs(0) & (rest < 0).differs(b < 0), rest + b, rest)


def extreme(dtype: DType, is_largest: bool) -> Any:
    return ((-math.inf, math.inf) if dtype.is_float else dtype.limits)[is_largest]


# Shapes


def full(builder: Builder, shape: Sequence[Dim], fill: Any, dtype: DType) -> Value:
    return builder.broadcast(builder.constant(fill, dtype), shape)


def iota(builder: Builder, shape: Sequence[Dim], axis: int = 0, dtype: DType = I64) -> Value:
    result = Type(dtype, tuple(shape))
    if all_ints(shape) is not None:
        return builder.emit("iota", (), result, iota_dimension=axis)
    return builder.emit("dynamic_iota", [builder.sizes(shape)], result, iota_dimension=axis)


def with_shape(x: Value, shape: Sequence[Dim]) -> Value:
    """`x` under other names for its sizes, which are asserted to be equal."""
    shape = tuple(shape)
    if shape == x.shape:
        return x
    for have, wanted in zip(x.shape, shape, strict=True):
        x.builder.require_equal(have, wanted)
    if all(isinstance(a, int) == isinstance(b, int) for a, b in zip(x.shape, shape)):
        return replace(x, shape=shape)
    return x.builder.emit("convert", [x], Type(x.dtype, shape))


def reshape(x: Value, shape: Sequence[Dim]) -> Value:
    result = Type(x.dtype, tuple(shape))
    if result.shape == x.shape:
        return x
    if all_ints((*x.shape, *shape)) is not None:
        return x.builder.emit("reshape", [x], result)
    return x.builder.emit("dynamic_reshape", [x, x.builder.sizes(shape)], result)


def unsqueeze(x: Value, axis: int) -> Value:
    axis %= x.rank + 1
    return reshape(x, (*x.shape[:axis], 1, *x.shape[axis:]))


def along(vector: Value, axis: int, rank: int) -> Value:
    """Ready to broadcast along that axis of a tensor of that rank."""
    return reshape(vector, (dim.product(vector.shape), *[1] * (rank - 1 - axis)))


def transpose(x: Value, order: Sequence[int]) -> Value:
    if list(order) == list(range(x.rank)):
        return x
    return x.builder.emit(
        "transpose", [x], Type(x.dtype, tuple(x.shape[i] for i in order)), permutation=order
    )


def move_axis(x: Value, source: int, destination: int) -> Value:
    order = list(range(x.rank))
    order.insert(destination % x.rank, order.pop(source))
    return transpose(x, order)


def reverse(x: Value, axes: Sequence[int]) -> Value:
    return x.builder.emit("reverse", [x], x.type, dimensions=axes) if axes else x


def concatenate(parts: Sequence[Value], axis: int) -> Value:
    if len(parts) == 1:
        return parts[0]
    axis %= parts[0].rank
    shape = [min(sizes, key=dim.complexity) for sizes in zip(*(part.shape for part in parts))]
    parts = [with_shape(part, replaced(shape, axis, part.shape[axis])) for part in parts]
    result = Type(parts[0].dtype, replaced(shape, axis, sum(part.shape[axis] for part in parts)))
    return parts[0].builder.emit("concatenate", parts, result, dimension=axis)


def stack(parts: Sequence[Value], axis: int) -> Value:
    return concatenate([unsqueeze(part, axis) for part in parts], axis)


def cut(x: Value, axis: int, start: Dim, size: Dim, step: int = 1) -> Value:
    """`size` elements from `start` on, which must all exist. `step` is positive."""
    builder, axis = x.builder, axis % x.rank
    if (start, size, step) == (0, x.shape[axis], 1):
        return x
    end = start + (size if step == 1 else dim.maximum((size - 1) * step + 1, 0))
    starts, ends = replaced([0] * x.rank, axis, start), replaced(x.shape, axis, end)
    steps, result = replaced([1] * x.rank, axis, step), Type(x.dtype, replaced(x.shape, axis, size))
    if all_ints((*starts, *ends, *x.shape)) is None:
        return builder.emit("real_dynamic_slice", [x, *map(builder.sizes, (starts, ends, steps))], result)
    static: Any = {"start_indices": starts, "limit_indices": ends, "strides": steps}
    return builder.emit("slice", [x], result, **static)


def pick(x: Value, axis: int, index: Dim) -> Value:
    """One element of an axis, without that axis."""
    return reshape(cut(x, axis, index, 1), replaced(x.shape, axis % x.rank))


def pad(x: Value, widths: Sequence[tuple[Dim, Dim]], fill: Any) -> Value:
    """`widths` are for the last axes. Negative ones crop."""
    builder, widths = x.builder, [*[(0, 0)] * (x.rank - len(widths)), *widths]
    if all(pair == (0, 0) for pair in widths):
        return x
    operands, (before, after), between = builder.alike(x, fill), zip(*widths), [0] * x.rank
    result = Type(x.dtype, tuple(size + a + b for size, (a, b) in zip(x.shape, widths)))
    if all_ints((*before, *after)) is None:
        return builder.emit("dynamic_pad", [*operands, *map(builder.sizes, (before, after, between))], result)
    return builder.emit(
        "pad", operands, result, edge_padding_low=before, edge_padding_high=after, interior_padding=between
    )


# Indexing


def _structure(name: str, **fields: int | Sequence[int]) -> str:
    given = (f"{key} = {value if isinstance(value, int) else list(value)}" for key, value in fields.items())
    return f"#stablehlo.{name}<{', '.join(text for text in given if not text.endswith('[]'))}>"


def _index_vectors(indices: Mapping[int, Value]) -> Value:
    values = list(indices.values())
    dtype = I32 if all(value.dtype is I32 for value in values) else I64
    return stack(values[0].builder.aligned(*(value.to(dtype) for value in values)), -1)


def gather(x: Value, indices: Mapping[int, Value]) -> Value:
    """NumPy's indexing of these axes, by indices that are not negative. Their shape replaces the first axis."""
    builder, vectors, first = x.builder, _index_vectors(indices), min(indices)
    kept = [size for axis, size in enumerate(x.shape) if axis not in indices]
    result = Type(x.dtype, (*kept[:first], *vectors.shape[:-1], *kept[first:]))
    if 0 in x.shape:
        return full(builder, result.shape, 0, x.dtype)
    numbers = _structure(
        "gather",
        offset_dims=[*range(first), *range(first + vectors.rank - 1, len(result.shape))],
        collapsed_slice_dims=sorted(indices),
        start_index_map=list(indices),
        index_vector_dim=vectors.rank - 1,
    )
    sizes = [dim.minimum(size, 1) if axis in indices else size for axis, size in enumerate(x.shape)]
    if (static := all_ints(sizes)) is not None:
        return builder.emit("gather", [x, vectors], result, dimension_numbers=numbers, slice_sizes=static)
    return builder.emit(
        "dynamic_gather", [x, vectors, builder.sizes(sizes)], result, dimension_numbers=numbers
    )


def element_indices(indices: Value, axis: int) -> dict[int, Value]:
    """`indices` on one axis, and each element's own position on the others."""
    return {
        other: indices if other == axis else iota(indices.builder, indices.shape, other, indices.dtype)
        for other in range(indices.rank)
    }


def scatter(x: Value, indices: Mapping[int, Value], updates: Value, combine: str | None = None) -> Value:
    """x[indices] = updates, where `indices` are for the leading axes. `combine` names an operation on both."""
    vectors = _index_vectors(indices)
    updates = with_shape(updates, (*vectors.shape[:-1], *x.shape[len(indices) :]))
    numbers = _structure(
        "scatter",
        update_window_dims=range(vectors.rank - 1, updates.rank),
        inserted_window_dims=range(len(indices)),
        scatter_dims_to_operand_dims=list(indices),
        index_vector_dim=vectors.rank - 1,
    )
    body = combiner([x], lambda old, new: [old.map(combine, new) if combine else new])
    operands = [x, vectors, updates]
    return x.builder.emit_all("scatter", operands, [x.type], [body], scatter_dimension_numbers=numbers)[0]


# Reductions and products


def combiner(operands: Sequence[Value], combine: Combine) -> Region:
    return operands[0].builder.region([Type(x.dtype, ()) for x in operands] * 2, combine)


def identity_of(name: str, dtype: DType) -> Any:
    """The number that the operation of that name leaves others unchanged by."""
    return (
        extreme(dtype, name == "minimum") if name in ("minimum", "maximum") else name in ("multiply", "and")
    )


def reduce_all(
    operands: Sequence[Value], initial: Sequence[Any], axes: Sequence[int], combine: Combine
) -> list[Value]:
    builder = operands[0].builder
    shape = tuple(size for axis, size in enumerate(operands[0].shape) if axis not in axes)
    starts = [builder.constant(number, x.dtype) for number, x in zip(initial, operands)]
    types, body = [Type(x.dtype, shape) for x in operands], combiner(operands, combine)
    return builder.emit_all("reduce", [*operands, *starts], types, [body], dimensions=sorted(axes))


def reduce(x: Value, name: str, axes: Sequence[int]) -> Value:
    return reduce_all([x], [identity_of(name, x.dtype)], axes, lambda a, b: [a.map(name, b)])[0]


def any_of(x: Value) -> Value:
    return reduce(x.to(BOOL), "or", range(x.rank))


def better_pair(is_largest: bool, is_last: bool = False) -> Combine:
    """Chooses between two elements with their positions. NaN wins, and a tie goes to the first or the last."""

    def choose(a: Value, i: Value, b: Value, j: Value) -> list[Value]:
        wins, ties = a > b if is_largest else a < b, a.equals(b)
        if a.dtype.is_float:
            wins, ties = wins | (is_nan(a) & ~is_nan(b)), ties | (is_nan(a) & is_nan(b))
        wins = wins | (ties & (i > j if is_last else i < j))
        return [where(wins, a, b), where(wins, i, j)]

    return choose


def sort_by(keys: Value, others: Sequence[Value], is_descending: bool) -> list[Value]:
    """`others` in the stable order of integer `keys`, along the last axis."""
    operands = [keys, *others]
    types = [Type(x.dtype, ()) for x in operands for _ in range(2)]
    order = keys.builder.region(types, lambda a, b, *_: [a > b if is_descending else a < b])
    results = (x.type for x in operands)
    return keys.builder.emit_all("sort", operands, results, [order], dimension=keys.rank - 1, is_stable=True)[
        1:
    ]


def ordinal(x: Value) -> Value:
    """Integers in the order of these floats. Both zeros are 0, and NaN is just above the least integer."""
    x = widened(x)
    dtype = I32 if x.dtype is F32 else I64
    bits = x.builder.map("bitcast_convert", x, dtype=dtype)
    signed = where(bits < 0, -(bits & dtype.limits[1]), bits)
    return where(is_nan(x), dtype.limits[0] + 1, signed)


def dot(a: Value, b: Value, a_axis: int, b_axis: int, batch: int = 0) -> Value:
    """Sums over one axis of each. The first `batch` axes are shared."""
    b = with_shape(b, replaced(b.shape, b_axis, a.shape[a_axis]))
    numbers = _structure(
        "dot",
        lhs_batching_dimensions=range(batch),
        rhs_batching_dimensions=range(batch),
        lhs_contracting_dimensions=[a_axis],
        rhs_contracting_dimensions=[b_axis],
    )
    result = Type(a.dtype, (*replaced(a.shape, a_axis), *replaced(b.shape, b_axis)[batch:]))
    return product("dot_general", a, b, result, dot_dimension_numbers=numbers)


def product(name: str, a: Value, b: Value, result: Type, **attributes: Any) -> Value:
    """Accelerators would otherwise round float32 factors to fewer bits."""
    return a.builder.emit(name, [a, b], result, precision_config=_FULL_PRECISION, **attributes)
