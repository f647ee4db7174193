"""The built-in rules."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from importlib import import_module

from ...driver.greedy import FOLD, MERGE
from ...driver.rules import Rule, RuleSet
from ...values.errors import InputError
from .options import DECOMPOSITION, EAGER, EXPORT, OPTIMIZE, Options

# Each module has a `RULES`. Rules for one operator are tried in this order, then as they are defined.
MODULES = (
    "arithmetic.no_ops",
    "arithmetic.casts",
    "movement.reshapes",
    "movement.transposes",
    "movement.slices",
    "movement.expands",
    "arithmetic.algebra",
    "movement.concats",
    "movement.splits",
    "movement.rotations",
    "movement.gathers",
    "movement.repeats",
    "arithmetic.conditions",
    "arithmetic.clamps",
    "arithmetic.constant_chains",
    "movement.pads",
    "arithmetic.reductions",
    "movement.layout_regions",
    "movement.regrouping",
    "movement.lanes",
    "movement.scatters",
    "control.branches",
    "control.known_operands",
    "control.unrolling",
    "control.loops",
    "control.counters",
    "control.region_twins",
    ".targets.onnx.guarded_failures",
    "control.calls",
    "control.sequences",
    "arithmetic.shape_arithmetic",
    "networks.activation_patterns",
    "networks.normalization_patterns",
    "networks.reduction_patterns",
    "networks.products",
    "networks.convolutions",
    "networks.recurrent",
    "networks.scales",
    "detection.raising",
)

# Modules with no rule in a family of -O, by the family that needs them. -O does not import them.
MODULES_ON_DEMAND: dict[str, tuple[str, ...]] = {
    EXPORT: ("lowering.versions", "lowering.export_forms", "detection.expansion"),
    EAGER: ("networks.eager",),
    DECOMPOSITION: (
        "lowering.composites",
        "lowering.layers",
        "lowering.einsum",
        "lowering.attention",
        "lowering.versions",
    ),
}


@cache
def _rules_in(modules: tuple[str, ...]) -> RuleSet:
    return RuleSet(rule for name in modules for rule in import_module(f"..{name}", __package__).RULES)


def built_in_rules(families: Iterable[str] | None = None) -> RuleSet:
    """At least those of `families`; without them, all."""
    wanted = MODULES_ON_DEMAND.keys() if families is None else set(families) - OPTIMIZE
    extra = [name for family, names in MODULES_ON_DEMAND.items() if family in wanted for name in names]
    return _rules_in(tuple(dict.fromkeys((*MODULES, *extra))))


def selected_rules(options: Options) -> RuleSet:
    own = [rule for extension in options.extensions for rule in extension.rules]
    if options.skip:
        _check_names(options.skip, [*own, *built_in_rules()])
    return RuleSet(
        rule
        for rule in (*own, *built_in_rules(options.families))
        if rule.family in options.families
        and rule.unless not in options.families
        and rule.name not in options.skip
        and (rule.exact or not options.exact)
    )


def _check_names(names: Iterable[str], rules: Iterable[Rule]) -> None:
    known = {FOLD, MERGE, *(rule.name for rule in rules)}
    for name in sorted(set(names) - known):
        from difflib import get_close_matches

        hints = [f"note: did you mean {close}?" for close in get_close_matches(name, known, 1)]
        raise InputError(f"there is no rule named {name!r}", *hints, "note: --list-rules shows them all")
