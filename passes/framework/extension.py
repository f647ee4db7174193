"""A user's own rules, operators and dialects, kept apart from the built-in ones and from other users'."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

from ...driver.rules import Rule, RuleSet
from ...driver.semantics import Semantics
from ...ops.catalog import OPERATORS
from ...ops.registry import Registry
from ...values.errors import InputError
from .options import CANONICALIZATION, LEGALIZATION, SHAPE_INFERENCE
from .target import Legality, Target

if TYPE_CHECKING:
    from xdsl.ir import Dialect
    from xdsl.pattern_rewriter import RewritePattern

    from .graph import Graph
    from .passes import OnnxPass
    from .patterns.terms import Rewrite

Plain = TypeVar("Plain", bound="Callable[[Any, Graph], Any]")
Generating = TypeVar("Generating", bound="Callable[..., Rewrite]")


class PassRules:
    """Collects rules of one family: those of an extension, or of one of its passes."""

    def __init__(self, rules: RuleSet, family: str) -> None:
        self.rules, self._family = rules, family

    def rewrite(
        self,
        *kinds: str,
        family: str | None = None,
        exact: bool = True,
        unless: str | None = None,
        late: bool = False,
        after: Iterable[str] = (),
        guarded: bool = True,
    ) -> Callable[[Plain], Plain]:
        """Adds the function below as a rule for these operators or traits. `Rule` explains the keywords."""
        if not kinds or not all(isinstance(kind, str) for kind in kinds) or isinstance(after, str):
            raise InputError(
                'rewrite takes the names of operators, as in @extension.rewrite("Relu", after=["Exp"])'
            )
        return self.rules.rewrite(
            *kinds,
            family=family or self._family,
            exact=exact,
            unless=unless,
            late=late,
            after=after,
            guarded=guarded,
        )

    def rule(
        self, *, family: str | None = None, exact: bool = True, late: bool = False, guarded: bool = True
    ) -> Callable[[Generating], Generating]:
        """Adds the generator below as a pattern rule; see `xonnx.patterns`."""
        from .patterns.rules import pattern_decorator

        return pattern_decorator(self.rules)(
            family=family or self._family, exact=exact, late=late, guarded=guarded
        )


class Extension(PassRules):
    """Has an effect only on the calls that it is given to. Its definitions come before the built-in ones.

    `rewrite`, `shape_rule` and `kernel` are decorators that take operator kinds, such as "Relu" or
    "com.example.Swish".
    """

    def __init__(self) -> None:
        super().__init__(RuleSet(), CANONICALIZATION)
        self.operators = Registry()
        self.dialects: list[Dialect] = []
        self.semantics: list[Callable[[], Semantics]] = []
        self.passes: list[type[OnnxPass]] = []
        self.targets: list[Target] = []
        self.shape_rule = self.operators.shape_rule
        self.kernel = self.operators.kernel
        self.add_trait = self.operators.add_trait

    def add_pattern(self, pattern: RewritePattern, *kinds: str) -> None:
        """Runs one of xDSL's own patterns in the driver, on every operation or on those of `kinds`."""
        from ...driver.patterns import pattern_rule

        self.rules.add(pattern_rule(pattern, *kinds))

    def add_dialect(self, dialect: Dialect, semantics: Callable[[], Semantics] | None = None) -> None:
        """Lets the tools read a dialect. With `semantics`, the driver infers, folds and solves it too."""
        self.dialects.append(dialect)
        if semantics is not None:
            self.semantics.append(semantics)

    def add_pass(
        self,
        name: str,
        summary: str = "",
        *,
        options: Mapping[str, bool | int | float | str] = {},
        families: Iterable[str] = (),
        legal: Legality | None = None,
    ) -> PassRules:
        """A pass with the flag `--NAME`. It infers shapes, and runs its own rules and those of `families`.

        `options` has each option's default; a rule reads one with `graph.option(name)`. With `legal` it is a
        target too: its rules and the decompositions run only on illegal operations, and any that is left is an error.
        """
        from .user_passes import pass_class

        if not re.fullmatch(r"[a-z][a-z0-9-]+", name):
            raise InputError(f"{name!r} is no name for a pass: use small letters, digits and hyphens")
        rules, target = self.rules, None
        if legal is not None:
            rules = RuleSet()
            target = Target(name, summary, legal, rules, families=frozenset(families))
            self.targets.append(target)
        self.passes.append(pass_class(name, summary, {SHAPE_INFERENCE, name, *families}, options, target))
        return PassRules(rules, name if legal is None else LEGALIZATION)

    def all_rules(self) -> list[Rule]:
        """Its own, and those of its targets."""
        return [*self.rules, *(rule for target in self.targets for rule in target.rules)]

    def add_target(self, target: Target) -> None:
        """Offers `target` to `--target` and `target=`, and its formats to their suffixes."""
        self.targets.append(target)


def registry_with(extensions: Iterable[Extension]) -> Registry:
    own = [extension.operators for extension in extensions]
    return Registry(*own, OPERATORS) if own else OPERATORS
