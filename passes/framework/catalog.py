"""Finds the built-in rules and passes. Topics are named here, and imported only when they are needed."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache, lru_cache
from importlib import import_module
from typing import TYPE_CHECKING

from ...driver.rules import Rule, RuleSet, Topic
from .options import DECOMPOSITION, EAGER, EXPORT, LEGALIZATION, OPTIMIZE, Options

if TYPE_CHECKING:
    from .extension import Extension

# Each module has a `RULES`. Rules for one operator are tried in this order, then as they are defined.
# A module that names the operators of its rules is imported only for a model that has one of them.
MODULES = (
    "arithmetic.no_ops",
    "arithmetic.other_dialects: (foldable)",
    "arithmetic.casts: Cast CastLike",
    "movement.reshapes",
    "movement.transposes",
    "movement.slices: Gather Slice Split",
    "movement.expands",
    "arithmetic.algebra",
    "movement.concats",
    "movement.splits",
    "movement.rotations",
    "movement.gathers",
    "movement.repeats",
    "arithmetic.conditions",
    "arithmetic.clamps: Clip Max Min Relu",
    "arithmetic.constant_chains",
    "movement.pads: Pad Slice",
    "arithmetic.reductions",
    "movement.layout_regions",
    "movement.regrouping",
    "movement.lanes: Concat",
    "movement.scatters: ScatterND",
    "control.branches: If",
    "control.known_operands: DepthToSpace Equal Greater GreaterOrEqual If Less LessOrEqual MatMul MatMulInteger"
    " SpaceToDepth Where",
    "control.unrolling: Loop Scan",
    "control.loops: Loop Scan",
    "control.counters: Loop",
    "control.region_twins: If Loop Scan",
    "control.calls: Call",
    "control.sequences: ConcatFromSequence OptionalGetElement SequenceAt SequenceErase SequenceInsert SequenceMap"
    " SplitToSequence",
    "arithmetic.shape_arithmetic",
    "networks.activation_patterns",
    "networks.normalization_patterns",
    "networks.reduction_patterns",
    "networks.products",
    "networks.convolutions",
    "networks.recurrent: GRU LSTM RNN",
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


def topic(entry: str) -> RuleSet:
    """The rules of a module, which is written as in `MODULES`."""
    name, _, kinds = entry.partition(":")

    def load() -> RuleSet:
        return import_module(f"..{name}", __package__).RULES

    return RuleSet([Topic(tuple(kinds.split()), load)]) if kinds else load()


@cache
def _rules_in(modules: tuple[str, ...]) -> RuleSet:
    return sum(map(topic, modules), RuleSet())


def built_in_rules(families: Iterable[str] | None = None) -> RuleSet:
    """At least those of `families`; without them, all. Targets have further ones."""
    wanted = MODULES_ON_DEMAND.keys() if families is None else set(families) - OPTIMIZE
    extra = [name for family, names in MODULES_ON_DEMAND.items() if family in wanted for name in names]
    plugged = sum((extension.rules for extension in plug_ins()), RuleSet())
    return _rules_in(MODULES) + plugged + _rules_in(tuple(dict.fromkeys(extra)))


def selected_rules(options: Options) -> RuleSet:
    own = [rule for extension in options.extensions for rule in extension.rules]
    select = _selected if own else _remembered_selection
    return select(
        (*own, *options.target.rules), options.families, options.skip | options.target.skip, options.exact
    )


def _selected(
    first: tuple[Rule, ...], families: frozenset[str], skipped: frozenset[str], exact: bool
) -> RuleSet:
    return (RuleSet(first) + built_in_rules(families)).where(
        lambda rule: (
            rule.family in families
            and rule.unless not in families
            and rule.name not in skipped
            and (rule.exact or not exact)
        )
    )


# A selection has its index, and building that is much of a small model's time.
_remembered_selection = lru_cache(maxsize=16)(_selected)
