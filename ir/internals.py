"""The one place that touches the private fields of xDSL's IR. A test pins them to the versions that we allow.

xDSL has no public way to retype a value in place, and its public views of operands are several times slower.
"""

from __future__ import annotations

from abc import ABCMeta
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Self

from xdsl.dialects.builtin import LocationAttr, UnknownLoc
from xdsl.ir import Attribute, Block, Operation, OpResult, Region, SSAValue, SSAValues, Use

if TYPE_CHECKING:
    from typing_extensions import TypeIs
    from xdsl.parser import AttrParser

operands_of: Callable[[Operation], Sequence[SSAValue]] = attrgetter("_operands")
"""The operands as they are now, as a tuple that can be a key."""

_NOWHERE = UnknownLoc()

if TYPE_CHECKING:

    def is_result(value: object) -> TypeIs[OpResult]: ...

    def is_value(value: object) -> TypeIs[SSAValue]: ...

else:
    # `isinstance` without the slow search for virtual subclasses.
    is_result = partial(type.__instancecheck__, OpResult)
    is_value = partial(type.__instancecheck__, SSAValue)


def ops_of(block: Block) -> list[Operation]:
    """`list(block.ops)`"""
    found, op = [], block._first_op
    while op is not None:
        found.append(op)
        op = op._next_op
    return found


def ops_under(root: Operation, enters: Callable[[Operation], bool] | None = None) -> list[Operation]:
    """`root.walk()` without `root`. It skips the regions of an operation for which `enters` is false."""
    found: list[Operation] = []
    for region in root.regions:
        for block in region.blocks:
            op = block._first_op
            while op is not None:
                found.append(op)
                if op.regions and (enters is None or enters(op)):
                    found += ops_under(op, enters)
                op = op._next_op
    return found


def readers_of(value: SSAValue, limit: int = -1) -> list[Operation]:
    """The operation of each use, in the order of `value.uses`; with a `limit`, of no more than that many."""
    readers, use = [], value.first_use
    while use is not None and limit:
        readers.append(use._operation)
        use, limit = use._next_use, limit - 1
    return readers


def each_reader(value: SSAValue) -> Iterator[Operation]:
    """As `readers_of`, for a caller that may stop early."""
    use = value.first_use
    while use is not None:
        yield use._operation
        use = use._next_use


def has_one_reader(value: SSAValue) -> bool:
    """Or none. A reader may use it several times."""
    first = use = value.first_use
    while use is not None and first is not None:
        if use._operation is not first._operation:
            return False
        use = use._next_use
    return True


def replace_uses(old: SSAValue, new: SSAValue) -> list[Operation]:
    """Returns what `readers_of(old)` was."""
    readers = []
    while (use := old.first_use) is not None:
        readers.append(use._operation)
        use._operation.operands[use._index] = new
    return readers


def set_type(value: SSAValue, type_: Attribute) -> None:
    value._type = type_


def copy_name_hint(old: SSAValue, new: SSAValue) -> None:
    """Unlike the public setter, this does not check the name again."""
    new._name = old._name


class _QuickMeta(ABCMeta):
    """Our classes have no virtual subclasses, so `isinstance` need not search for any."""

    __instancecheck__ = type.__instancecheck__  # pyright: ignore[reportAssignmentType]


class QuickResult(OpResult):
    """A result that is hashed, compared and read without a call into Python."""

    __hash__ = object.__hash__  # pyright: ignore[reportAssignmentType]
    __eq__ = object.__eq__  # pyright: ignore[reportAssignmentType]

    if not TYPE_CHECKING:
        type = property(attrgetter("_type"))
        owner = property(attrgetter("op"))


class QuickBlock(Block):
    """A block that is hashed, compared and read without a call into Python."""

    __hash__ = object.__hash__  # pyright: ignore[reportAssignmentType]
    __eq__ = object.__eq__  # pyright: ignore[reportAssignmentType]

    if not TYPE_CHECKING:
        first_op = property(attrgetter("_first_op"))
        last_op = property(attrgetter("_last_op"))
        args = property(attrgetter("_args"))


class _Results(SSAValues[Any]):
    __getitem__ = tuple.__getitem__  # pyright: ignore[reportAssignmentType]


class _Operands(_Results):
    """Reads as a plain tuple, several times faster than xDSL's view, and takes assignments as that does."""

    op: Operation

    def __setitem__(self, index: int, value: SSAValue) -> None:
        op = self.op
        values, use = list(op._operands), op._operand_uses[index]
        values[index].remove_use(use)
        value.add_use(use)
        values[index] = value
        op._operands = changed = _Operands(values)
        changed.op = op


_NO_OPERANDS = _Operands()


class QuickOperation(Operation, metaclass=_QuickMeta):
    """An operation that is quick to make, to hash and to read the operands of."""

    @classmethod
    def make(
        cls,
        operands: Sequence[SSAValue],
        result_types: Sequence[Attribute],
        properties: Mapping[str, Attribute] = {},
        attributes: Mapping[str, Attribute] = {},
        regions: Sequence[Region] = (),
        location: LocationAttr | None = None,
    ) -> Self:
        """Like `create`, but moves no entry between `properties` and `attributes`."""
        # What Operation.__init__ does, at half its cost, which is much of the time to read a model.
        op = object.__new__(cls)
        if operands:
            op._operands = values = _Operands(operands)
            values.op, uses = op, []
            for operand in values:
                use = object.__new__(Use)
                use._operation, use._index, use._prev_use = op, len(uses), None
                use._next_use = first = operand.first_use
                if first is not None:
                    first._prev_use = use
                operand.first_use = use
                uses.append(use)
            op._operand_uses = tuple(uses)
        else:
            op._operands, op._operand_uses = _NO_OPERANDS, ()
        results: list[OpResult] = []
        for type_ in result_types:
            result = object.__new__(QuickResult)
            result._type, result.op, result.index = type_, op, len(results)
            result.first_use = result._name = None
            results.append(result)
        op.results = _Results(results)
        op.properties, op.attributes = {**properties}, {**attributes}
        op.location = location or _NOWHERE
        op.parent = op._next_op = op._prev_op = None
        for region in regions:
            op.add_region(region)
        op.__post_init__()
        return op

    def __post_init__(self) -> None:
        pass

    def walk(self, *, reverse: bool = False, region_first: bool = False) -> Iterator[Operation]:
        return super().walk(reverse=reverse, region_first=region_first) if self.regions else iter((self,))

    # Identity, as for any operation, but without a call into Python.
    __hash__ = object.__hash__
    __eq__ = object.__eq__  # pyright: ignore[reportAssignmentType]

    def drop_all_references(self) -> None:
        if self.regions or self._successors:
            return super().drop_all_references()
        # Setting the fields that it has never had would double its size.
        self.parent = None
        if uses := self._operand_uses:
            for operand, use in zip(self._operands, uses):
                operand.remove_use(use)
            self._operand_uses = ()
        return None

    def detach(self) -> None:
        previous, following = self._prev_op, self._next_op
        if previous is None or following is None:
            return super().detach()
        previous._next_op, following._prev_op = following, previous
        self.parent = self._prev_op = self._next_op = None
        return None

    def parent_op(self) -> Operation | None:
        block = self.parent
        return block.parent.parent if block is not None and block.parent is not None else None

    def _set_operands(self, new: Sequence[SSAValue]) -> None:
        Operation.operands.fset(self, new)  # pyright: ignore[reportOptionalCall, reportAttributeAccessIssue]
        self._operands = values = _Operands(self._operands)
        values.op = self

    if not TYPE_CHECKING:
        operands = property(attrgetter("_operands"), _set_operands)
        next_op = property(attrgetter("_next_op"))
        prev_op = property(attrgetter("_prev_op"))


def append_new(block: Block, op: Operation) -> None:
    """`block.add_op(op)` for an operation that was just made, and so needs no checks."""
    last = block._last_op
    op.parent, op._prev_op, block._last_op = block, last, op
    if last is None:
        block._first_op = op
    else:
        last._next_op = op


def insert_new(op: Operation, before: Operation) -> None:
    """`insert_op_before`, which needs no checks for a new operation without regions."""
    block, previous = before.parent, before._prev_op
    assert block is not None
    if op.parent is not None or op.regions:
        return block.insert_op_before(op, before)
    op.parent, op._prev_op, op._next_op, before._prev_op = block, previous, before, op
    if previous is None:
        block._first_op = op
    else:
        previous._next_op = op
    return None


def resume_from(parser: AttrParser, position: int) -> None:
    parser._resume_from(position)
