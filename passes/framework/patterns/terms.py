"""The expressions that patterns are written in. The same ones say what to find and what to emit."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from xdsl.ir import Operation, OpResult, SSAValue

if TYPE_CHECKING:
    from ....values.dim import Dim
    from ....values.dtypes import DType
    from ....values.fact import Fact
    from ....values.tensor import Array
    from ..graph import Graph, Op

Ints: TypeAlias = tuple[int, ...]
"""Captures an attribute or a constant input, whichever the opset has. Defaults are filled in, and axes count from 0."""

Operand: TypeAlias = "Term | SSAValue | Array | float | Sequence[float]"
Rewrite: TypeAlias = "Generator[Term, Graph, Operand | None]"
"""What a pattern rule is declared to return: it yields what to find, is sent the graph, and returns the replacement."""


class Unmet(Exception):
    """A `require` failed, so the next way of matching is tried."""


def require(condition: object, reason: str) -> None:
    """Gives this match up unless `condition` holds. `reason` becomes the `missed` remark."""
    if not condition:
        raise Unmet(reason)


class Term:
    """A tensor. As a rule's parameter it matches any value, and the same one wherever it is used.

    After the `yield`, each term of the pattern that took part in the match has its `value`.
    """

    _matched: tuple[SSAValue, Graph] | None = None

    @property
    def value(self) -> SSAValue:
        return self._match()[0]

    @property
    def op(self) -> Op:
        """The node that makes it."""
        value = self.value
        assert isinstance(value, OpResult), "an input of the graph has no node"
        return value.op  # pyright: ignore[reportReturnType]

    @property
    def fact(self) -> Fact:
        value, graph = self._match()
        return graph.fact(value)

    @property
    def dtype(self) -> DType | None:
        return self.fact.dtype

    @property
    def dims(self) -> tuple[Dim, ...]:
        """Where the rank is unknown, this makes the rule give up."""
        return self.fact.dims

    @property
    def rank(self) -> int:
        return len(self.dims)

    @property
    def is_matched(self) -> bool:
        """False for a term in an alternative that was not taken."""
        return self._matched is not None

    def _match(self) -> tuple[SSAValue, Graph]:
        if self._matched is None:
            raise LookupError(
                "this term has matched nothing: it is used before the yield, or is not in the pattern"
            )
        return self._matched

    def children(self) -> Sequence[object]:
        return ()

    def __add__(self, other: Operand) -> Term:
        return Node("Add", (self, other))

    def __radd__(self, other: float) -> Term:
        return Node("Add", (other, self))

    def __sub__(self, other: Operand) -> Term:
        return Node("Sub", (self, other))

    def __rsub__(self, other: float) -> Term:
        return Node("Sub", (other, self))

    def __mul__(self, other: Operand) -> Term:
        return Node("Mul", (self, other))

    def __rmul__(self, other: float) -> Term:
        return Node("Mul", (other, self))

    def __truediv__(self, other: Operand) -> Term:
        return Node("Div", (self, other))

    def __rtruediv__(self, other: float) -> Term:
        return Node("Div", (other, self))

    def __pow__(self, other: Operand) -> Term:
        return Node("Pow", (self, other))

    def __matmul__(self, other: Operand) -> Term:
        return Node("MatMul", (self, other))

    def __neg__(self) -> Term:
        return Node("Neg", (self,))

    def __or__(self, other: Term) -> Term:
        """Either pattern; the left one is tried first."""
        return Either(self, other)


class Const(Term):
    """As a rule's parameter, it matches any constant."""

    @property
    def array(self) -> Array:
        value, graph = self._match()
        array = graph.array(value)
        assert array is not None
        return array


class Variable(Term):
    """Stands for a parameter while the pattern is read. `sort` is the name of its annotation."""

    def __init__(self, name: str, sort: str, is_optional: bool) -> None:
        self.name, self.sort, self.is_optional = name, sort, is_optional


class Node(Term):
    """An operator on operands. Inputs and attributes that it does not mention must be absent or at their default."""

    is_loose = False
    wanted: dict[str | int, Any] | None = None  # kept by the matcher

    def __init__(
        self, kind: str | type[Operation], operands: Sequence[Any], arguments: Mapping[str, Any] = {}
    ) -> None:
        self.kind, self.operands, self.arguments = kind, operands, arguments

    def children(self) -> Sequence[object]:
        return (*self.operands, *self.arguments.values())


class Either(Term):
    def __init__(self, first: Term, second: Term) -> None:
        self.first, self.second = first, second

    def children(self) -> Sequence[object]:
        return self.first, self.second


class Sole(Term):
    def __init__(self, inner: Term) -> None:
        self.inner = inner

    def children(self) -> Sequence[object]:
        return (self.inner,)


def sole(term: Term) -> Term:
    """Matches only a value that nothing else reads, so that its node dies with the rewrite."""
    return Sole(term)


def loose(term: Term) -> Term:
    """Matches a node whatever the inputs and attributes that the pattern leaves out. The rule must see to them."""
    if not isinstance(term, Node):
        raise TypeError("loose takes an operator with its operands, such as Conv(x, w)")
    term.is_loose = True
    return term


def operator(kind: str | type[Operation]) -> Callable[..., Term]:
    """The constructor of an operator such as "com.example.Swish", or, for a replacement, of an xDSL class."""
    return lambda *operands, **arguments: Node(kind, operands, arguments)


def walk(term: object) -> Iterator[Term]:
    """`term` and those within it, each once, outermost first."""
    seen: set[Term] = set()
    pending = [term]
    while pending:
        if isinstance(top := pending.pop(), Term) and top not in seen:
            seen.add(top)
            yield top
            pending += reversed(top.children())


def emitted(term: Any, graph: Graph, made: dict[Term, SSAValue]) -> Any:
    """The value of a term, for which nodes are emitted unless it was matched. Anything else stays as it is."""
    if not isinstance(term, Term):
        return term
    if term.is_matched or not isinstance(term, Node):
        return term.value
    if term not in made:
        operands = [emitted(operand, graph, made) for operand in term.operands]
        arguments = {name: emitted(value, graph, made) for name, value in term.arguments.items()}
        made[term] = graph.emit(term.kind, *operands, **arguments)
    return made[term]
