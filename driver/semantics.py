"""How a dialect tells the driver what its operations mean."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from xdsl.dialects.builtin import DYNAMIC_INDEX, TensorType, UnregisteredOp
from xdsl.ir import Attribute, Block, Operation, SSAValue
from xdsl.traits import HasFolder, IsTerminator

from ..ir.internals import copy_name_hint, ops_under
from ..values.errors import XonnxError
from ..values.fact import UNKNOWN, Fact
from ..values.tensor import Tensor

if TYPE_CHECKING:
    from .regions import Regions

Facts = Sequence[Fact]

FOLDABLE = "(foldable)"
"""The trait of an operation that has no `Semantics`, but a folder of xDSL's."""

ABSENT = Fact("unknown", length=0)
"""The fact of a placeholder for an omitted operand. Compare with `is`."""


@dataclass(eq=False, slots=True)
class Meaning:
    """What the driver may know of an operation. One instance may serve many operations.

    kind: the name under which rules are indexed.
    infer: the facts of the results, from those of the operands. It must be pure.
    solve: takes the place of `infer` for an operation that runs regions; see `Regions`.
    evaluate: the results for constant operands (None for an `ABSENT` one), or None to decline.
    pure: whether it may be erased when unused, provided that all inside its regions may be.
    traits: further names under which rules are indexed, for properties that many kinds share.
    mask: the operand, a vector, whose true elements give the one unknown size of the result.
    identity: operations with equal identities and operands give equal results. None: never.
    """

    kind: str
    infer: Callable[[Operation, Facts], Facts] | None = None
    solve: Callable[[Operation, Facts, Regions], Facts] | None = None
    evaluate: Callable[[Operation, Sequence[Tensor | None]], Sequence[Tensor | None] | None] | None = None
    pure: bool = False
    identity: Hashable | None = None
    is_constant: bool = False
    is_terminator: bool = False
    traits: frozenset[str] = frozenset()
    mask: int | None = None


class Semantics:
    """Subclass this for a dialect. Only `meaning` is required."""

    def meaning(self, op: Operation) -> Meaning | None:
        """None for an operation of another dialect."""
        raise NotImplementedError

    def fact_of(self, type_: Attribute) -> Fact | None:
        """What a type states, or None for a type of another dialect."""
        return None

    def type_of(self, fact: Fact, old: Attribute) -> Attribute:
        """The type to write for a value of this dialect that had the type `old`. By default, a tensor's shape."""
        if not isinstance(old, TensorType) or fact.shape is None:
            return old
        sizes = [size if isinstance(size, int) else DYNAMIC_INDEX for size in fact.shape]
        return TensorType(old.element_type, sizes, old.encoding)

    def constant(self, value: Tensor) -> Operation | None:
        """An operation that gives `value`. Without one, nothing is folded."""
        return None

    def inherit(self, old: SSAValue, new: SSAValue) -> None:
        """Carries names over to a value that a rule made to replace `old`."""
        if new.name_hint is None:
            copy_name_hint(old, new)

    def succeed(
        self,
        op: Operation,
        erased: Sequence[tuple[Operation, Sequence[SSAValue]]],
        created: Sequence[Operation],
    ) -> None:
        """Carries names over to what a rewrite of `op` created. `erased` has each operation with its operands."""

    def trusts_types(self, op: Operation) -> bool:
        """Whether the shapes that an operation without `infer` declares are true."""
        return True

    def describe(self, op: Operation) -> tuple[str, str | None]:
        """The operation's name for messages, and its place in a file."""
        return op.name, None


class _Meanings(dict[Operation, Meaning]):
    """Asks for what it lacks."""

    def __init__(self, ask: Callable[[Operation], Meaning]) -> None:
        self._ask = ask

    def __missing__(self, op: Operation) -> Meaning:
        found = self[op] = self._ask(op)
        return found


class Dialects:
    """Finds the semantics of each operation. Of one that no dialect claims, only xDSL's traits are known."""

    def __init__(self, semantics: Sequence[Semantics]) -> None:
        self.semantics = semantics
        self.meanings: dict[Operation, Meaning] = _Meanings(self._ask)
        self.meaning = self.meanings.__getitem__  # the driver's most frequent question
        self._claimed_by_others: dict[Operation, Semantics | None] = {}

    def _ask(self, op: Operation) -> Meaning:
        for index, semantics in enumerate(self.semantics):
            if (found := semantics.meaning(op)) is not None:
                if index:
                    self._claimed_by_others[op] = semantics
                return found
        self._claimed_by_others[op] = None
        from xdsl.transforms.dead_code_elimination import would_be_trivially_dead

        ends_block = op.has_trait(IsTerminator, value_if_unregistered=False)
        traits = frozenset({FOLDABLE} if op.has_trait(HasFolder, value_if_unregistered=False) else ())
        return Meaning(op.name, pure=would_be_trivially_dead(op), is_terminator=ends_block, traits=traits)

    def owner(self, op: Operation) -> Semantics | None:
        self.meaning(op)
        return self._claimed_by_others.get(op, self.semantics[0])

    def declared(self, value: SSAValue) -> Fact:
        for semantics in self.semantics:
            if (fact := semantics.fact_of(value.type)) is not None:
                return fact
        return UNKNOWN

    def is_pure(self, op: Operation) -> bool:
        if not op.regions:
            return self.meaning(op).pure
        return self.meaning(op).pure and all(
            m.pure or m.is_terminator for m in map(self.meaning, ops_under(op))
        )

    def describe(self, op: Operation) -> tuple[str, str | None]:
        owner = self.owner(op)
        name = op.op_name.data if isinstance(op, UnregisteredOp) else op.name
        return owner.describe(op) if owner else (name, None)

    def blame(self, op: Operation, error: XonnxError) -> XonnxError:
        name, place = self.describe(op)
        error.message, error.place = f"{name}: {error.message}", error.place or place
        return error


def defining_op(value: SSAValue) -> Operation | None:
    """The operation that makes `value`, or whose region has it as an argument."""
    owner = value.owner
    return owner.parent_op() if isinstance(owner, Block) else owner
