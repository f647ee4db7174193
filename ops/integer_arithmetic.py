"""ONNX's integer arithmetic on single items, and on the bounds of whole tensors."""

from __future__ import annotations

from ..values import dim
from ..values.dim import Dim
from ..values.polynomial import interval_product
from .contents import Interval, hull


def absolute(a: Dim) -> Dim:
    return dim.maximum(a, -a) if dim.bounds(a)[0] < 0 else a


def sign(a: Dim) -> Dim:
    return dim.minimum(dim.maximum(a, -1), 1)


def _unknown(lo: dim.Bound, hi: dim.Bound) -> Dim:
    return dim.fresh(lo, hi, is_size=False)


def truncated_quotient(a: Dim, b: Dim) -> Dim:
    if b != 0:
        if (exact := dim.exact_div(a, b)) is not None:
            return exact
        if dim.at_most(0, b):
            return dim.floor_div(dim.maximum(a, 0), b) - dim.floor_div(dim.maximum(-a, 0), b)
        if dim.at_most(b, 0):
            return -truncated_quotient(a, -b)
    return _unknown(*quotient_bounds(dim.bounds(a), dim.bounds(b)))


def floored_remainder(a: Dim, b: Dim) -> Dim:
    return _unknown(*dim.bounds(a)) if b == 0 else dim.mod(a, b)


def truncated_remainder(a: Dim, b: Dim) -> Dim:
    if b != 0:
        if dim.at_most(0, a):
            return dim.mod(a, absolute(b))
        if dim.at_most(a, 0):
            return -dim.mod(-a, absolute(b))
    return _unknown(*truncated_remainder_bounds(dim.bounds(a), dim.bounds(b)))


def sum_bounds(a: Interval, b: Interval) -> Interval:
    return a[0] + b[0], a[1] + b[1]


def negation_bounds(a: Interval) -> Interval:
    return -a[1], -a[0]


def difference_bounds(a: Interval, b: Interval) -> Interval:
    return a[0] - b[1], a[1] - b[0]


def product_bounds(a: Interval, b: Interval) -> Interval:
    return interval_product(*a, *b)


def quotient_bounds(a: Interval, b: Interval) -> Interval:
    if b[0] >= 0 or b[1] <= 0:
        least = max(b[0], -b[1], 1)
        lo, hi = (min(end, 0) if side < 0 else max(end, 0) for end, side in zip(a, (-1, 1)))
        lo, hi = -_shrunk(-lo, least), _shrunk(hi, least)
        return (lo, hi) if b[0] >= 0 else (-hi, -lo)
    return hull((a, negation_bounds(a)))


def _shrunk(bound: dim.Bound, divisor: dim.Bound) -> dim.Bound:
    return bound // divisor if isinstance(bound, int) else bound


def floored_remainder_bounds(a: Interval, b: Interval) -> Interval:
    lo, hi = min(b[0] + 1, 0), max(b[1] - 1, 0)
    return lo, min(hi, a[1]) if a[0] >= 0 else hi


def truncated_remainder_bounds(a: Interval, b: Interval) -> Interval:
    reach = max(-b[0], b[1], 1) - 1
    return max(min(a[0], 0), -reach), min(max(a[1], 0), reach)


def absolute_bounds(a: Interval) -> Interval:
    return max(a[0], -a[1], 0), max(-a[0], a[1])


def sign_bounds(a: Interval) -> Interval:
    return min(max(a[0], -1), 1), min(max(a[1], -1), 1)


def minimum_bounds(*operands: Interval) -> Interval:
    los, his = zip(*operands)
    return min(los), min(his)


def maximum_bounds(*operands: Interval) -> Interval:
    los, his = zip(*operands)
    return max(los), max(his)
