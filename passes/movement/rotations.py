"""Shortens the rotary position embedding: a swap of two halves, one negated, times a sine."""

from __future__ import annotations

from collections.abc import Sequence

from ...driver.rules import RuleSet
from ...values.fact import all_ints
from ..framework.elementwise import either_way
from ..framework.graph import Graph, Op, Value
from .concats import axis_of

RULES = RuleSet()
rewrite = RULES.rewrite


def _negated_parts(value: Value, graph: Graph) -> tuple[Op, list[Op | None]] | None:
    """A Concat that only one operator reads, and for each operand the Neg that only it reads."""
    concat = graph.sole_producer(value, "Concat")
    negations = [graph.sole_producer(x, "Neg") for x in concat.operands] if concat else []
    return (concat, negations) if concat and any(negations) else None


@rewrite("Mul", late=True, exact=False, guarded=False, after=("Concat",))
def move_signs_to_shared_factor(op: Op, graph: Graph) -> Sequence[Value] | None:
    """concat(-a, b) * s -> concat(a, b) * (s * [-1, 1]), where s is constant or serves several such products

    The sign of a NaN may change.
    """
    for value, factor in either_way(op):
        signs = _signs(value, factor, graph)
        if signs is None:
            continue
        if graph.is_kept(op):
            return None
        products: list[tuple[Op, Value]] = []
        for user in graph.users(factor):
            mul = graph.reader(user, "Mul")
            for x, other in either_way(mul) if mul and mul.parent is op.parent else ():
                if other is factor and mul and _signs(x, factor, graph) == signs:
                    products.append((mul, x))
        is_foldable = graph.array(factor) is not None and len(products) == len(graph.users(factor))
        if len(products) < 2 and not is_foldable:
            return None
        with graph.before(products[0][0]):
            signed = graph.emit("Mul", factor, signs)
        for mul, x in products:
            found = _negated_parts(x, graph)
            assert found is not None
            concat, negations = found
            with graph.before(mul):
                parts = [neg.operands[0] if neg else part for neg, part in zip(negations, concat.operands)]
                graph.replace(mul.results[0], graph.emit("Mul", graph.rebuild(concat, *parts)[0], signed))
            if mul is not op:
                graph.erase(mul)
        return op.results
    return None


def _signs(value: Value, factor: Value, graph: Graph) -> list[int] | None:
    """1 or -1 for each place on the last axis of `value`, which `factor` has too."""
    found = _negated_parts(value, graph)
    if found is None or value is factor:
        return None
    concat, negations = found
    shape = graph.fact(value).dims
    sizes = all_ints(graph.fact(x).dims[-1] for x in concat.operands)
    if (
        sizes is None
        or axis_of(concat, graph) != len(shape) - 1
        or graph.fact(factor).dims[-1:] != shape[-1:]
    ):
        return None
    return [-1 if negation else 1 for negation, size in zip(negations, sizes) for _ in range(size)]
