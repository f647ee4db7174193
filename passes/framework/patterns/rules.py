"""Makes an ordinary rule of a generator that yields a pattern and returns its replacement."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any, TypeVar

from ....driver.rules import Rule, RuleSet
from ....ir.internals import is_value
from ....values.errors import InputError
from ....values.fact import RankUnknown
from ..graph import Graph, Op, Value
from .arguments import has_newest_meaning
from .matcher import TENSORS, Bindings, Matcher
from .terms import Const, Either, Node, Rewrite, Sole, Term, Unmet, Variable, emitted, walk

Function = TypeVar("Function", bound=Callable[..., Rewrite])

_SORTS = {*TENSORS, "Ints", "float", "int", "str"}


class Pattern:
    """The function of a pattern rule. The generator runs once on variables, and again on each match."""

    def __init__(self, generator: Callable[..., Rewrite]) -> None:
        self.generator, self.__doc__, name = generator, generator.__doc__, generator.__name__
        code = generator.__code__
        self.variables = [
            _variable(generator, parameter) for parameter in code.co_varnames[: code.co_argcount]
        ]
        started: Any = generator(*self.variables)
        self.root: Any = next(started, None) if hasattr(started, "send") else None
        self.roots = _alternatives(self.root)
        if not self.roots or not all(
            isinstance(root, Node) and isinstance(root.kind, str) for root in self.roots
        ):
            raise InputError(
                f"the rule {name} must first yield an operator with its operands, such as Relu(x)"
            )
        self.terms = list(walk(self.root))
        for variable in (variable for variable in self.variables if variable not in self.terms):
            raise InputError(f"the parameter {variable.name} of the rule {name} is not in its pattern")
        self.size = _most_nodes(self.root)

    @property
    def kinds(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(root.kind for root in self.roots))

    @property
    def after(self) -> frozenset[str]:
        """Kinds of which one must make an operand, so that most nodes are rejected before anything is built."""
        kinds: set[str] = set()
        for root in self.roots:
            choices = (_alternatives(operand) for operand in root.operands)
            nodes = next((each for each in choices if all(isinstance(term, Node) for term in each)), None)
            if nodes is None:
                return frozenset()
            kinds.update(node.kind for node in nodes)
        return frozenset(kinds)

    def __call__(self, op: Op, graph: Graph) -> Value | None:
        matcher, unmet = Matcher(graph), None
        # Only the full match can say how near it came.
        if not graph.report.keep_remarks and not matcher.may_match(self.root, op.results[0]):
            return None
        for bound in matcher.matches(self.root, op.results[0], {}):
            try:
                if (replacement := self._replacement(bound, graph)) is not None:
                    return replacement
            except Unmet as failure:
                unmet = unmet or str(failure)
            except RankUnknown:
                continue
        if (
            unmet is None
            and graph.reason is None
            and matcher.explain
            and matcher.furthest > 1
            and 2 * matcher.furthest >= self.size
        ):
            unmet = matcher.explain()
        return graph.decline(unmet) if unmet else None

    def _replacement(self, bound: Bindings, graph: Graph) -> Value | None:
        run = self.generator(*(_argument(variable, bound, graph) for variable in self.variables))
        _attach(self.root, next(run), bound, graph)
        try:
            run.send(graph)
        except StopIteration as end:
            result = end.value
        else:
            raise InputError(f"the rule {self.generator.__name__} yields twice")
        if result is None or is_value(result):
            return result
        if not isinstance(result, Term):
            return graph.constant(result, graph.fact(bound[self.root]).dtype)
        made: dict[Term, Value] = {}
        value = emitted(result, graph, made)
        for new in made.values():
            if (op := graph.producer(new)) and not has_newest_meaning(op, graph):
                raise Unmet(f"in the model's opset, {op.kind} has another meaning")
        return value


def pattern_decorator(
    rules: RuleSet, family: str = "canonicalization"
) -> Callable[..., Callable[[Function], Function]]:
    """Gives `rule`, which adds the generator below it to `rules`. Its keywords are those of `rewrite`."""

    def rule(*, family: str = family, **settings: Any) -> Callable[[Function], Function]:
        def register(generator: Function) -> Function:
            pattern = Pattern(generator)
            made = Rule(generator.__name__, pattern.kinds, pattern, family, after=pattern.after, **settings)
            rules.add(made)
            vars(generator).setdefault("rules", []).append(made)  # so that `check_rule` takes the function
            return generator

        return register

    return rule


def _variable(generator: Callable[..., Any], name: str) -> Variable:
    annotation = generator.__annotations__.get(name, "Term")
    words = set(re.findall(r"\w+", str(annotation)))
    sorts = {"Ints"} if "tuple" in words else words & _SORTS
    if len(sorts) != 1:
        raise InputError(
            f"the parameter {name} of the rule {generator.__name__} is a {annotation}",
            "note: a pattern's parameter is a Term, Const, Ints, float, int or str, or one of those or None",
        )
    return Variable(name, sorts.pop(), not words.isdisjoint(("None", "Optional")))


def _alternatives(term: Any) -> list[Any]:
    if isinstance(term, Either):
        return [*_alternatives(term.first), *_alternatives(term.second)]
    return _alternatives(term.inner) if isinstance(term, Sole) else [term]


def _most_nodes(root: Term) -> int:
    """A rough count of the nodes in one match: of two alternatives, only the first counts."""
    unchosen = {term.second for term in walk(root) if isinstance(term, Either)}
    return sum(isinstance(term, Node) and term not in unchosen for term in walk(root))


def _argument(variable: Variable, bound: Bindings, graph: Graph) -> Any:
    found = bound.get(variable)
    if variable.sort not in TENSORS or (found is None and variable.is_optional):
        return found
    term = Const() if variable.sort == "Const" else Term()
    term._matched = found and (found, graph)
    return term


def _attach(pattern: Any, rebuilt: Any, bound: Bindings, graph: Graph) -> None:
    """The second run builds the pattern again. This gives its terms the values that their twins matched."""
    if (
        isinstance(rebuilt, Term)
        and not isinstance(pattern, Variable)
        and not rebuilt.is_matched
        and pattern in bound
    ):
        rebuilt._matched = bound[pattern], graph
        for pair in zip(pattern.children(), rebuilt.children(), strict=True):
            _attach(*pair, bound, graph)
