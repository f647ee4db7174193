"""Finds the built-in rules and passes. Topics are named here, and imported only when they are needed."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from ...driver.rules import RuleSet
from .options import DECOMPOSITION, EAGER, EXPORT, LEGALIZATION, OPTIMIZE, Options

if TYPE_CHECKING:
    from .extension import Extension

# Each module has a `RULES`. Rules for one operator are tried in this order, then as they are defined.
MODULES = (
    "arithmetic.no_ops",
    "arithmetic.other_dialects",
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
)

# Modules with no rule in a family of -O, by the family that needs them. -O does not import them.
MODULES_ON_DEMAND: dict[str, tuple[str, ...]] = {
    EXPORT: ("lowering.versions", "lowering.export_forms"),
    LEGALIZATION: (
        "detection.expansion",
        "lowering.activations",
        "lowering.loops",
        "lowering.normalizations",
        "lowering.positions",
        "lowering.products",
        "lowering.transcendentals",
    ),
    "threshold-first": ("detection.survivors.rules",),
    "earlier-opset": ("lowering.newer_arguments", "lowering.newer_operators"),
    EAGER: ("networks.eager",),
    DECOMPOSITION: (
        "lowering.composites",
        "lowering.layers",
        "lowering.einsum",
        "lowering.attention",
        "lowering.versions",
    ),
}

# Each module has an `EXTENSION`, as a user would write it. Their rules are tried after those above.
PLUG_INS = ("transformers.extension", "detection.extension", "static_shapes.extension")


@cache
def plug_ins() -> tuple[Extension, ...]:
    return tuple(import_module(f"..{name}", __package__).EXTENSION for name in PLUG_INS)


@cache
def _rules_in(modules: tuple[str, ...]) -> RuleSet:
    return RuleSet(rule for name in modules for rule in import_module(f"..{name}", __package__).RULES)


def built_in_rules(families: Iterable[str] | None = None) -> RuleSet:
    """At least those of `families`; without them, all. Targets have further ones."""
    wanted = MODULES_ON_DEMAND.keys() if families is None else set(families) - OPTIMIZE
    extra = [name for family, names in MODULES_ON_DEMAND.items() if family in wanted for name in names]
    plugged = (rule for extension in plug_ins() for rule in extension.rules)
    return _rules_in(MODULES) + plugged + _rules_in(tuple(dict.fromkeys(extra)))


def selected_rules(options: Options) -> RuleSet:
    own = [rule for extension in options.extensions for rule in extension.rules]
    skipped = options.skip | options.target.skip
    return RuleSet(
        rule
        for rule in (*own, *options.target.rules, *built_in_rules(options.families))
        if rule.family in options.families
        and rule.unless not in options.families
        and rule.name not in skipped
        and (rule.exact or not options.exact)
    )
