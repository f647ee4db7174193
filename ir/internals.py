"""The one place that touches the private fields of xDSL's IR. A test pins them to the versions that we allow.

xDSL has no public way to retype a value in place, and its public views of operands are several times slower.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Self

from xdsl.dialects.builtin import LocationAttr, UnknownLoc
from xdsl.ir import Attribute, Operation, OpResult, Region, SSAValue, SSAValues, Use

if TYPE_CHECKING:
    from xdsl.parser import AttrParser

operands_of: Callable[[Operation], Sequence[SSAValue]] = attrgetter("_operands")
"""The operands as they are now, as a tuple that can be a key."""

next_use: Callable[[Use], Use | None] = attrgetter("_next_use")

_NOWHERE = UnknownLoc()


def set_type(value: SSAValue, type_: Attribute) -> None:
    value._type = type_


def copy_name_hint(old: SSAValue, new: SSAValue) -> None:
    """Unlike the public setter, this does not check the name again."""
    new._name = old._name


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


class QuickOperation(Operation):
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
        """Like `create`, but takes the two dictionaries as they are."""
        # What Operation.__init__ does, at half its cost, which is much of the time to read a model.
        op = object.__new__(cls)
        op._operands = values = _Operands(operands)
        values.op = op
        op._operand_uses = uses = tuple([Use(op, index) for index in range(len(operands))])
        for operand, use in zip(operands, uses):
            operand.add_use(use)
        op.results = _Results([OpResult(type_, op, index) for index, type_ in enumerate(result_types)])
        op.properties, op.attributes = dict(properties), dict(attributes)
        op.location = location or _NOWHERE
        op.parent = op._next_op = op._prev_op = None
        for region in regions:
            op.add_region(region)
        op.__post_init__()
        return op

    def __post_init__(self) -> None:
        pass

    # Identity, as for any operation, but without a call into Python.
    __hash__ = object.__hash__
    __eq__ = object.__eq__  # pyright: ignore[reportAssignmentType]

    def _set_operands(self, new: Sequence[SSAValue]) -> None:
        Operation.operands.fset(self, new)  # pyright: ignore[reportOptionalCall, reportAttributeAccessIssue]
        self._operands = values = _Operands(self._operands)
        values.op = self

    if not TYPE_CHECKING:
        operands = property(attrgetter("_operands"), _set_operands)


def resume_from(parser: AttrParser, position: int) -> None:
    parser._resume_from(position)
