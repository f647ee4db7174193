"""The built-in rules."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from importlib import import_module

from ..driver.greedy import FOLD, MERGE
from ..driver.rules import Rule, RuleSet
from ..values.errors import InputError
from .options import DECOMPOSITION, EAGER, EXPORT, OPTIMIZE, Options

# Each module has a `RULES`. Rules for one operator are tried in this order, then as they are defined.
MODULES = (
    "no_ops",
    "casts",
    "reshapes",
    "transposes",
    "slices",
    "expands",
    "algebra",
    "concats",
    "splits",
    "rotations",
    "gathers",
    "repeats",
    "conditions",
    "clamps",
    "constant_chains",
    "pads",
    "reductions",
    "layout_regions",
    "regrouping",
    "lanes",
    "scatters",
    "branches",
    "known_operands",
    "unrolling",
    "loops",
    "counters",
    "region_twins",
    "guarded_failures",
    "calls",
    "sequences",
    "shape_arithmetic",
    "activation_patterns",
    "normalization_patterns",
    "reduction_patterns",
    "products",
    "convolutions",
    "recurrent",
    "scales",
    "detection",
)  # fmt: skip

# Modules with no rule in a family of -O, by the family that needs them. -O does not import them.
MODULES_ON_DEMAND: dict[str, tuple[str, ...]] = {
    EXPORT: ("versions", "export_forms", "detection_export"),
    EAGER: ("eager",),
    DECOMPOSITION: ("composites", "layers", "einsum", "attention", "versions"),
}


@cache
def _rules_in(modules: tuple[str, ...]) -> RuleSet:
    return RuleSet(rule for name in modules for rule in import_module(f".{name}", __package__).RULES)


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
