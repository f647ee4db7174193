"""Operators that change a shape and keep the elements in their order."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import combinations

from ..values import dim
from ..values.dim import Dim, Expr
from ..values.errors import InvalidModelError
from ..values.fact import Fact, all_ints
from ..values.tensor import Array
from .catalog import add_trait, kernel, shape_rule
from .checks import as_size, check_rank, integers, known_ints, normalize_axes, normalize_axis, vector_items
from .contents import either, reshaped
from .traits import Trait

__all__ = ["reshaped_sizes"]

_MAX_ZERO_FACTORS = 8

add_trait(Trait.MOVES_DATA, "Flatten", "Reshape", "Squeeze", "Unsqueeze")


def reshaped_sizes(source: Sequence[Dim] | None, target: Sequence[Dim], allowzero: bool) -> tuple[Dim, ...]:
    """The shape that a Reshape to `target` gives, where it succeeds."""
    if target.count(-1) > 1 or any(dim.bounds(entry)[1] < -1 for entry in target):
        raise InvalidModelError(f"the target {list(target)} may have one -1, and no other negative entry")
    target = [-1 if dim.bounds(entry)[1] < 0 else entry for entry in target]
    sizes = [_entry_size(source, target, axis, allowzero) for axis in range(len(target))]
    if -1 in target and not allowzero:  # the rest cannot be told from a product of 0
        for size in sizes:
            if isinstance(size, Expr):
                dim.assume_positive(size)
    open_axes = [axis for axis, size in enumerate(sizes) if size is None]
    if source is not None and len(open_axes) <= 1:
        known = [size for size in sizes if size is not None]
        if open_axes:
            sizes[open_axes[0]] = _remaining_size(source, target, open_axes[0], known, allowzero)
        else:
            total, rest = dim.product(source), dim.product(known)
            if total != rest and dim.assume_equal(*_without_common_factor(total, rest)) is None:
                raise InvalidModelError(f"{total} elements do not fit the target {list(target)}")
    return tuple(dim.fresh() if size is None else size for size in sizes)


def _without_common_factor(a: Dim, b: Dim) -> tuple[Dim, Dim]:
    factor = math.gcd(*(_content(size) for size in (a, b))) or 1
    return a // factor, b // factor


def _content(size: Dim) -> int:
    return math.gcd(size.constant, *(c for _, c in size.terms)) if isinstance(size, Expr) else size


def _entry_size(
    source: Sequence[Dim] | None, target: Sequence[Dim], axis: int, allowzero: bool
) -> Dim | None:
    """The size on one axis, or None if only the number of elements could tell."""
    entry = target[axis]
    if not isinstance(entry, Expr):
        if entry != 0 or allowzero:
            return None if entry < 0 else entry
        if source is not None and axis >= len(source):
            raise InvalidModelError(f"the 0 at entry {axis} of the target has no size to copy")
        return None if source is None else source[axis]
    if entry.lo > 0 or (source is not None and axis < len(source) and entry == source[axis]):
        return entry
    if -1 not in target and dim.equal(entry, -1) is not False:
        return None
    if allowzero or dim.equal(entry, 0) is False:
        return as_size(entry)
    if source is None:
        return None
    if axis >= len(source):
        return as_size(entry)
    return as_size(entry) if _copies_only_zeros(source, target, axis) else None


def _copies_only_zeros(source: Sequence[Dim], target: Sequence[Dim], axis: int) -> bool:
    """Whether, in every case in which the entry at `axis` is 0, it copies a 0 or the Reshape fails."""
    opaque = [entry for entry in target if isinstance(entry, Expr) and not _only_grows(entry)]
    have, want = ([_terms(size, opaque) for size in sizes] for sizes in (source, target))
    factors = list({factor: None for terms in (*have, *want) for term in terms for factor in term})
    if len(factors) > _MAX_ZERO_FACTORS:
        return False
    has_rest = -1 in target
    for count in range(1, len(factors) + 1):
        for zeros in map(set, combinations(factors, count)):
            had, wanted = ([not any(map(zeros.isdisjoint, terms)) for terms in side] for side in (have, want))
            if not wanted[axis] or had[axis] or any(wanted[len(had) :]):
                continue
            if any(a and b for a, b in zip(had, wanted)):  # the result is empty
                if not has_rest and any(had):
                    return False
            elif not any(had) or any(dim.bounds(entry)[0] < 0 for entry in target):
                return False
    return True


def _only_grows(size: Expr) -> bool:
    return size.constant >= 0 and all(c > 0 and all(atom.lo >= 0 for atom in m) for m, c in size.terms)


def _terms(size: Dim, opaque: Sequence[Expr]) -> list[list[Expr]]:
    """Lists of factors, such that `size` is 0 just if each list has a factor that is 0."""
    if not isinstance(size, Expr):
        return [[]] if size else []
    if size.lo > 0:
        return [[]]
    if _only_grows(size):
        return [[atom.expr for atom in monomial if atom.lo == 0] for monomial, _ in size.terms]
    for index, factor in enumerate(opaque):
        if (rest := dim.exact_div(size, factor)) is not None:
            return [[factor, *term] for term in _terms(rest, opaque[index + 1 :])]
    return [[size]]


def _remaining_size(
    source: Sequence[Dim], target: Sequence[Dim], axis: int, others: Sequence[Dim], allowzero: bool
) -> Dim | None:
    """The one size that is still open, given the `others`."""
    total, rest, entry = dim.product(source), dim.product(others), target[axis]
    if entry == -1 and (rest == 0 or (isinstance(rest, int) and dim.equal(total % rest, 0) is False)):
        if total != 0 and dim.equal(total, 0) is False:
            raise InvalidModelError(f"{total} elements do not fit the target {list(target)}")
        return None
    if rest == 0:
        return None
    quotient = dim.simplified(dim.floor_div(total, rest))
    if isinstance(entry, Expr) and dim.bounds(rest)[0] <= 0:
        # With another size 0, any entry would fit. One that has no size to copy is not 0.
        copying = dim.product(e for index, e in enumerate(target[: len(source)]) if index != axis)
        if allowzero or dim.equal(copying, 0) is not False:
            return None
    return as_size(quotient)


@shape_rule("Reshape", since=5)
def reshape_shape(x: Fact, shape: Fact, *, allowzero: int = 0) -> Fact:
    check_rank("the target", shape, 1)
    return reshaped(x, reshaped_sizes(x.shape, vector_items(shape), bool(allowzero)))


@kernel("Reshape", since=5)
def reshape(x: Array, shape: Array, *, allowzero: int = 0) -> Array:
    sizes = integers(shape)
    if min(sizes, default=0) < -1:
        raise InvalidModelError(f"the target {sizes} has an entry below -1")
    if not allowzero and 0 in sizes:
        sizes = [size or x.shape[axis] for axis, size in enumerate(sizes)]
    elif x.size == 0 and 0 in sizes and -1 in sizes:  # the standard forbids it; onnxruntime skips the zeros
        sizes[sizes.index(-1)] = math.prod(filter(None, x.shape)) // -math.prod(filter(None, sizes))
    return x.reshape(sizes)


def _flattening_axis(axis: int, rank: int) -> int:
    return axis if axis == rank else normalize_axis(axis, rank)


@shape_rule("Flatten")
def flatten_shape(x: Fact, *, axis: int = 1) -> Fact:
    if x.shape is None:
        return x.rearranged((1 if axis == 0 else dim.fresh(), dim.fresh()))
    axis = _flattening_axis(axis, x.rank)
    return reshaped(x, (dim.product(x.shape[:axis]), dim.product(x.shape[axis:])))


@kernel("Flatten")
def flatten(x: Array, *, axis: int = 1) -> Array:
    axis = _flattening_axis(axis, x.ndim)
    return x.reshape(math.prod(x.shape[:axis]), math.prod(x.shape[axis:]))


@shape_rule("Squeeze")
def squeeze_shape(x: Fact, axes: Fact | None = None) -> Fact:
    sizes = x.dims
    chosen = () if axes is None else known_ints(axes)
    if chosen is None:
        assert axes is not None
        count = len(vector_items(axes))
        if count > len(sizes):
            raise InvalidModelError(f"{count} axes cannot be removed from rank {len(sizes)}")
        kept = tuple(size for size in sizes if dim.equal(size, 1) is False)
        return reshaped(x, kept if len(kept) == len(sizes) - count else _unknown(len(sizes) - count))
    if not chosen:
        if any(dim.equal(size, 1) is None for size in sizes):
            return x.rearranged(None)
        return reshaped(x, (size for size in sizes if size != 1))
    removed = {normalize_axis(axis, len(sizes)) for axis in chosen}
    for axis in removed:
        if dim.assume_equal(sizes[axis], 1) is None:
            raise InvalidModelError(f"axis {axis} has size {sizes[axis]}, so it cannot be squeezed")
    return reshaped(x, (size for axis, size in enumerate(sizes) if axis not in removed))


def _unknown(rank: int) -> list[Dim]:
    return [dim.fresh() for _ in range(rank)]


@kernel("Squeeze")
def squeeze(x: Array, axes: Array | None = None) -> Array:
    if axes is None or axes.size == 0:
        return x.squeeze()
    return x.squeeze(tuple({normalize_axis(axis, x.ndim) for axis in integers(axes)}))


def _with_ones(sizes: Sequence[Dim], axes: Sequence[int]) -> list[Dim]:
    result = list(sizes)
    for axis in sorted(normalize_axes(axes, len(sizes) + len(axes))):
        result.insert(axis, 1)
    return result


@shape_rule("Unsqueeze")
def unsqueeze_shape(x: Fact, axes: Fact) -> Fact:
    items = vector_items(axes)
    if (chosen := all_ints(items)) is not None:
        return reshaped(x, _with_ones(x.dims, chosen))
    # Each size is 1, or comes from at most as many places to the left as there are new axes.
    sizes: list[Dim] = [1] * (x.rank + len(items))
    for axis, size in enumerate(x.dims):
        for place in range(axis, axis + len(items) + 1):
            sizes[place] = either(sizes[place], size)
    return reshaped(x, sizes)


@kernel("Unsqueeze")
def unsqueeze(x: Array, axes: Array) -> Array:
    return x.reshape(all_ints(_with_ones(x.shape, integers(axes))))
