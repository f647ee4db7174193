"""Finds the readers that turn a change in a value's last bit, or in the sign of its zero, into a large one."""

from __future__ import annotations

from collections.abc import Iterator

from ...values.dtypes import BF16, F16, F32, F64
from ..graph import Graph, Op, Value
from ..movement.shaping import RESHAPES

_MAX_DEPTH = 3
_MOVING = (*RESHAPES, "Cast", "Concat", "Identity", "Neg", "Transpose")
_ARITHMETIC = (*_MOVING, "Add", "Clip", "Div", "Max", "Min", "Mul", "Sub")
_FLOAT_CODES = frozenset(dtype.code for dtype in (BF16, F16, F32, F64))


def _readers(value: Value, through: tuple[str, ...], graph: Graph) -> Iterator[tuple[Op, Value]]:
    """The nodes that read `value`, or what a few of the kinds `through` make of it; and what each reads."""
    level = [value]
    for _ in range(_MAX_DEPTH):
        found = [(user, x) for x in level for user in graph.users(x) if isinstance(user, Op)]
        yield from found
        level = list(dict.fromkeys(user.results[0] for user, _ in found if user.kind in through))


def is_made_whole(value: Value, graph: Graph) -> bool:
    """Whether `value` is rounded to integers, where 2.9999998 for 3 is off by one."""
    return any(
        user.kind in ("Ceil", "Equal", "Floor", "Mod", "Round")
        or (user.kind == "Cast" and user.attrs.get("to") not in _FLOAT_CODES)
        for user, _ in _readers(value, _ARITHMETIC, graph)
    )


def is_divisor(value: Value, graph: Graph) -> bool:
    """Whether the sign of a zero in `value` becomes that of an infinity."""
    return any(
        user.kind == "Reciprocal" or (user.kind == "Div" and user.operands[1] is x)
        for user, x in _readers(value, _MOVING, graph)
    )
