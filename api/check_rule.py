"""Tests one rule alone, on examples."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import product
from typing import Any

from ..driver.greedy import FOLD, MERGE, RuleError
from ..driver.report import Report
from ..driver.rules import Rule, RuleSet
from ..passes.framework.extension import Extension
from ..passes.framework.options import SHAPE_INFERENCE, Options
from ..passes.framework.patterns.rules import Pattern
from ..passes.framework.transform import transform
from ..targets.catalog import all_rules
from ..values.dtypes import F32, DType
from ..values.errors import InputError, nearest
from ..verify.pattern_examples import examples_of
from ..verify.rewrites import RewriteVerifier
from .arguments import as_extensions, as_tuple, wrong
from .files import Source, module_from

_REWRITES_PER_TYPE_AND_OPSET = 12


def check_rule(
    rule: Callable[..., Any] | Rule | str,
    examples: Source | Iterable[Source] = (),
    *,
    dtypes: Iterable[DType] = (F32,),
    opsets: Iterable[int] = (13, 21),
    extensions: Iterable[Extension] = (),
) -> int:
    """Applies `rule` to each example, with no folding and no other rule, and verifies each rewrite.

    `rule` is a function under `rewrite`, a `Rule`, or the name of one. An example is a path, a ModelProto or a
    module, and is left as it is. Without any, a pattern rule gets models built from its pattern, for each of
    `dtypes` and `opsets`. Returns the number of rewrites. A `XonnxError` gives a counterexample, or says
    that the rule never applied or that a rewrite could not be run.
    """
    extensions = as_extensions(extensions)
    rules, verifier = _rules_meant(rule, extensions), RewriteVerifier()
    name = rules[0].name
    families = frozenset({SHAPE_INFERENCE, *(rule.family for rule in rules)})
    skip = frozenset({FOLD, MERGE})
    options = Options(families, skip, extensions=extensions, verifier=verifier, report=Report())
    is_one = isinstance(examples, str) or not isinstance(examples, Iterable)
    sources: list[Any] = [examples] if is_one else [*examples]  # pyright: ignore[reportGeneralTypeIssues]
    for source in sources:
        transform(module_from(source, extensions), options, RuleSet(rules))
    count = len(sources)
    if not sources and isinstance(pattern := rules[0].function, Pattern):
        types = as_tuple("dtypes", dtypes, DType, "a type of xonnx.values.dtypes")
        for dtype, opset in product(types, as_tuple("opsets", opsets, int, "a number")):
            enough = verifier.verified.total() + _REWRITES_PER_TYPE_AND_OPSET
            for module in examples_of(pattern, dtype, opset, options):
                transform(module, options, RuleSet(rules))
                count += 1
                if verifier.verified.total() >= enough:
                    break
    if verifier.unverified:
        raise RuleError(f"the rule {name} could not be verified", *verifier.gaps())
    if not verifier.verified:
        reasons = dict.fromkeys(f"note: {r}" for r in options.report.remarks if r.kind == "missed")
        raise RuleError(f"the rule {name} applies to none of the {count} examples", *reasons)
    return verifier.verified.total()


def _rules_meant(rule: object, extensions: Sequence[Extension]) -> list[Rule]:
    if isinstance(rule, Rule):
        return [rule]
    if not isinstance(rule, str):
        if not (registered := getattr(rule, "rules", None)):
            raise wrong("rule", "a function under `rewrite`, a Rule or a rule's name", rule)
        return list(registered)
    if named := [each for each in all_rules(extensions) if each.name == rule]:
        return named
    raise InputError(
        f"there is no rule named {rule!r}", *nearest(rule, (each.name for each in all_rules(extensions)))
    )
