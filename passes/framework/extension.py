"""A user's own rules, operators and dialects, kept apart from the built-in ones and from other users'."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from ...driver.rules import RuleSet
from ...driver.semantics import Semantics
from ...ops.catalog import OPERATORS
from ...ops.registry import Registry

if TYPE_CHECKING:
    from xdsl.ir import Dialect
    from xdsl.pattern_rewriter import RewritePattern


class Extension:
    """Has an effect only on the calls that it is given to. Its definitions come before the built-in ones.

    `rewrite`, `shape_rule` and `kernel` are decorators that take operator kinds, such as "Relu" or
    "com.example.Swish".
    """

    def __init__(self) -> None:
        self.rules = RuleSet()
        self.operators = Registry()
        self.dialects: list[Dialect] = []
        self.semantics: list[Callable[[], Semantics]] = []
        self.rewrite = self.rules.rewrite
        self.shape_rule = self.operators.shape_rule
        self.kernel = self.operators.kernel

    def add_pattern(self, pattern: RewritePattern, *kinds: str) -> None:
        """Runs one of xDSL's own patterns in the driver, on every operation or on those of `kinds`."""
        from ...driver.patterns import pattern_rule

        self.rules.add(pattern_rule(pattern, *kinds))

    def add_dialect(self, dialect: Dialect, semantics: Callable[[], Semantics] | None = None) -> None:
        """Lets the tools read a dialect. With `semantics`, the driver infers, folds and solves it too."""
        self.dialects.append(dialect)
        if semantics is not None:
            self.semantics.append(semantics)


def registry_with(extensions: Iterable[Extension]) -> Registry:
    own = [extension.operators for extension in extensions]
    return Registry(*own, OPERATORS) if own else OPERATORS
