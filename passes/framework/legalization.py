"""Rewrites what a target does not take until it does, on the one driver, or lists what is left."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from ...driver.bookkeeping import operations_in
from ...driver.report import Report
from ...driver.rules import Rule, RuleSet
from ...values.errors import UnsupportedError
from .catalog import built_in_rules, selected_rules
from .graph import Graph
from .options import DECOMPOSITION, LEGALIZATION, SHAPE_INFERENCE, Options
from .transform import transform

_MAX_LISTED = 50
_LOWERING = (LEGALIZATION, DECOMPOSITION)


def legalize(module: ModuleOp, options: Options, simplifying: frozenset[str] = frozenset()) -> None:
    """Makes `module` legal for `options.target`. If that changes it, the families `simplifying` tidy up."""
    target = options.target
    if target.before_legalizing is not None:
        target.before_legalizing(module, options)
    # No limit of the user's may leave a node illegal.
    lowering = replace(
        options.unlimited(SHAPE_INFERENCE, *target.families), keeps_legal=True, report=Report()
    )
    if target.families or not target.takes_as_it_is(module, options):
        with _refusing_illegal(lowering) as checked:
            transform(module, checked, _lowerings(checked) + selected_rules(checked))
    if simplifying and lowering.report.rewrites:
        with _refusing_illegal(replace(options, families=simplifying, keeps_legal=True)) as checked:
            transform(module, checked)


def _lowerings(options: Options) -> RuleSet:
    own = [rule for extension in options.extensions for rule in extension.rules]
    rules = (*own, *options.target.rules, *built_in_rules(_LOWERING))
    return RuleSet(
        _if_illegal(rule)
        for family in _LOWERING
        for rule in rules
        if rule.family == family and rule.name not in options.target.skip
    )


def _if_illegal(rule: Rule) -> Rule:
    def function(op: Operation, graph: Graph) -> Any:
        if graph.options.target.objection(op, graph) is None:
            return None
        graph.is_lowering = True
        try:
            return rule.function(op, graph)
        finally:
            graph.is_lowering = False

    function.__wrapped__ = rule.function  # pyright: ignore[reportFunctionMemberAccess]
    return replace(rule, function=function, guarded=False)


@contextmanager
def _refusing_illegal(options: Options) -> Iterator[Options]:
    """Gives options for a run, after which every illegal operation is listed in one error."""
    found: list[tuple[str, str | None, str]] = []

    def inspect(graph: Graph) -> None:
        for op in operations_in(graph.root):
            graph.current = graph.cursor = op
            if (why := options.target.objection(op, graph)) is not None:
                found.append((*graph.dialects.describe(op), why))
        if options.target.obstacles is not None:
            found.extend(options.target.obstacles(graph))

    earlier = len(options.report.remarks)
    yield replace(options, inspect=inspect)
    if not found:
        return
    declined: dict[tuple[str, str | None], list[str]] = {}
    for remark in options.report.remarks[earlier:]:
        if remark.kind == "missed":
            declined.setdefault((remark.node, remark.place), []).append(f"  {remark.rule}: {remark.message}")
    lines, advice = [], {}
    for node, place, why in found[:_MAX_LISTED]:
        reason, *notes = why.split("\n")
        lines += [f"{place + ': ' if place else ''}{node}: {reason}", *declined.get((node, place), ())]
        advice |= dict.fromkeys(notes)
    lines += [f"and {len(found) - _MAX_LISTED} more"] * (len(found) > _MAX_LISTED)
    count = f"{len(found)} node{'s' * (len(found) > 1)}"
    raise UnsupportedError(f"{count} cannot be written for the target {options.target.name}", *lines, *advice)
