"""Reads elementwise arithmetic as algebra, so that a pattern matches however an exporter spelt it."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ..framework.graph import Graph, Value

_MAX_DEPTH = 6
_MAX_DEGREE = 3
_TOLERANCE = 1e-5  # exporters round constants such as sqrt(2) to float32, or to 7 digits


def number(value: Value | None, graph: Graph) -> float | None:
    """A finite constant of one element."""
    tensor = value and graph.fact(value).value
    found = float(tensor.array.item()) if tensor and tensor.size == 1 and tensor.dtype.kind in "fiu" else None
    return found if found is not None and math.isfinite(found) else None


def close(got: Sequence[float] | None, want: Sequence[float]) -> bool:
    return (
        got is not None
        and len(got) == len(want)
        and all(math.isclose(a, b, rel_tol=_TOLERANCE) for a, b in zip(got, want))
    )


def factors(value: Value, graph: Graph, depth: int = 0) -> tuple[float, list[Value]]:
    """A product as its constant and its other factors. It looks only into nodes that would die with it."""
    if (constant := number(value, graph)) is not None:
        return constant, []
    op = (
        (graph.sole_producer if depth else graph.producer)(value, "Mul", "Div")
        if depth < _MAX_DEPTH
        else None
    )
    if op is None:
        return 1.0, [value]
    if op.kind == "Div":
        divisor = number(op.operands[1], graph)
        if not divisor:
            return 1.0, [value]
        constant, rest = factors(op.operands[0], graph, depth + 1)
        return constant / divisor, rest
    (a, left), (b, right) = (factors(operand, graph, depth + 1) for operand in op.operands)
    return a * b, left + right


def polynomial(value: Value, x: Value, graph: Graph, depth: int = 0) -> list[float] | None:
    """The coefficients of `value` as a polynomial in `x`, lowest first."""
    if value is x:
        return [0.0, 1.0]
    if (constant := number(value, graph)) is not None:
        return [constant]
    op = graph.producer(value, "Add", "Sub", "Mul", "Div", "Pow") if depth < _MAX_DEPTH else None
    a = op and polynomial(op.operands[0], x, graph, depth + 1)
    b = op and a and polynomial(op.operands[1], x, graph, depth + 1)
    if op is None or not a or not b:
        return None
    if op.kind in ("Add", "Sub"):
        length, sign = max(len(a), len(b)), 1 if op.kind == "Add" else -1
        return [p + sign * q for p, q in zip(a + [0.0] * (length - len(a)), b + [0.0] * (length - len(b)))]
    if op.kind == "Div":
        return [p / b[0] for p in a] if len(b) == 1 and b[0] else None
    if op.kind == "Pow":
        return [*[0.0] * int(b[0]), 1.0] if a == [0, 1] and b in ([2], [3]) else None
    terms = range(len(a) + len(b) - 1)
    product = [sum(p * b[k - i] for i, p in enumerate(a) if 0 <= k - i < len(b)) for k in terms]
    return product if len(product) <= _MAX_DEGREE + 1 else None


def linear(value: Value, graph: Graph) -> tuple[Value, float, float]:
    """x, a and b with value == a * x + b, looking only into nodes that nothing else reads."""
    a, b = 1.0, 0.0
    for _ in range(_MAX_DEPTH):
        op = graph.sole_producer(value, "Add", "Sub", "Mul", "Div")
        others = [operand for operand in op.operands if number(operand, graph) is None] if op else []
        terms = polynomial(value, others[0], graph) if len(others) == 1 else None
        if terms is None or len(terms) != 2:
            break
        value, a, b = others[0], a * terms[1], b + a * terms[0]
    return value, a, b


def square_root_of(value: Value, graph: Graph) -> Value | None:
    """x, where `value` is x * x or pow(x, 2)."""
    op = graph.producer(value, "Mul", "Pow")
    if op is None or graph.fact(op.operands[0]).shape != graph.fact(value).shape:
        return None
    is_square = op.operands[0] is op.operands[1] if op.kind == "Mul" else number(op.operands[1], graph) == 2
    return op.operands[0] if is_square else None


def same_shape(a: Value, b: Value, graph: Graph) -> bool:
    """False also where a constant of one element has raised the rank."""
    return graph.fact(a).dims == graph.fact(b).dims
