"""Finds the values in which a changed last bit, or the sign of a zero, can become a large error.

Hazards spread backwards from the operators that cause them, through the whole function and its regions.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from enum import Enum
from functools import cache, cached_property
from itertools import filterfalse

from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, SSAValue

from ....dialects.onnx.attributes import decode
from ....dialects.onnx.functions import is_private
from ....dialects.onnx.operations import ConstantOp, OnnxOp
from ....driver.bookkeeping import operations_in
from ....driver.inference import FactTable
from ....ir.internals import is_result, operands_of
from ....ops import schemas
from ....ops.traits import Trait
from ....values.dtypes import BF16, F16, F32, F64
from ....values.tensor import Array

Combine = Callable[[Iterable[bool]], bool]


class Hazard(Enum):
    STEP = "its last bit can reach"  # a jump, as in Floor. It stops at a weighted sum and at what follows one
    CHAOS = "its last bit can move every result of"  # a quantisation's computed scale. Nothing stops it
    PHASE = "its last bit can shift the phase of"  # a sine of a large number. Nothing stops it
    ZERO = "the sign of its zero can reach"  # a divisor. It stops where the sign is lost

    __hash__ = object.__hash__


_MAX_TESTED = 4096
_ALL = slice(None)
_STEPS: dict[str, slice] = {
    **dict.fromkeys(
        """ArgMax ArgMin Bernoulli BitCast Ceil Equal Floor Greater GreaterOrEqual Hardmax Less LessOrEqual Mod
        Multinomial NonMaxSuppression NonZero Range Round Shrink Sign ThresholdedRelu TopK Unique""".split(),
        _ALL,
    ),
    **dict.fromkeys(("GridSample", "MaxRoiPool", "Resize", "RoiAlign", "Upsample"), slice(1, None)),
    "OneHot": slice(2),
}
_PERIODIC = ("Cos", "Sin", "Tan")
_BOUNDED = (
    "Acos",
    "Asin",
    "Atan",
    "Cos",
    "Erf",
    "HardSigmoid",
    "Sigmoid",
    "Sin",
    "Softmax",
    "Softsign",
    "Tanh",
)
_DIVISORS = {"BitCast": _ALL, "Div": slice(1, 2), "Pow": slice(1), "Reciprocal": _ALL}
_CAUSES = {
    *_STEPS,
    *_PERIODIC,
    *_DIVISORS,
    *"Cast CastLike DynamicQuantizeLinear MaxPool QuantizeLinear".split(),
}

_BLIND_TO_ELEMENTS = frozenset("Dim EyeLike RandomNormalLike RandomUniformLike Shape Size".split())
_LOSING_ZEROS_SIGN = frozenset(
    """Abs Acos Cos Cosh Exp HardSigmoid IsInf IsNaN Log LogSoftmax QuantizeLinear ReduceL1 ReduceL2
    ReduceLogSum ReduceLogSumExp ReduceSumSquare Sigmoid Softmax Softplus""".split()
)
# Each element of the result comes from one of these operands.
_CHOOSING = {"Concat": _ALL, "Where": slice(1, 3)} | dict.fromkeys(
    ("Scatter", "ScatterElements", "ScatterND"), slice(0, 3, 2)
)
_SIZED_BY_LATER_OPERANDS = frozenset(
    "CastLike Compress Expand Gather GatherElements GatherND Reshape Resize Slice Split Tile TopK".split()
)
_FLOATS = (BF16, F16, F32, F64)
_FLOAT_CODES = frozenset(dtype.code for dtype in _FLOATS)


class Sensitivity:
    """Marks only ever spread, so after rewrites some may be out of date, on the safe side.

    Operations that are new or have new operands go into `changed`, and are looked at before the next answer.
    """

    def __init__(self, root: Operation, table: FactTable, functions: Mapping[str, FuncOp]) -> None:
        self._root, self._table, self._functions = root, table, functions
        self._causes: dict[Hazard, dict[SSAValue, Operation]] = {hazard: {} for hazard in Hazard}
        self._marked: set[SSAValue] = set()  # with any hazard
        self._reasons: dict[tuple[Hazard, Operation], str] = {}
        self._follows_sum: dict[SSAValue, bool] = {}
        self.changed = dict.fromkeys(operations_in(root))

    def against_rounding(self, values: Sequence[SSAValue]) -> str | None:
        """Why `values` must keep every bit, or None if they need not."""
        return self.against_folding_zeros(values) or self._first((Hazard.PHASE,), values)

    def against_folding(self, values: Sequence[SSAValue]) -> str | None:
        """No two libraries round Exp alike, so a table of phases that NumPy computes is as good as any."""
        return self._unless_summed((Hazard.STEP,), values) or self._first((Hazard.CHAOS,), values)

    def against_folding_zeros(self, values: Sequence[SSAValue]) -> str | None:
        """For constants among which there is a zero, whose sign may differ too."""
        return self.against_folding(values) or self._unless_summed((Hazard.ZERO,), values)

    def _unless_summed(self, hazards: Sequence[Hazard], values: Sequence[SSAValue]) -> str | None:
        for value in values:
            found = self._first(hazards, (value,))
            if found and not self._follows_weighted_sum(value):
                return found
        return None

    def against_flipping_zero(self, values: Sequence[SSAValue]) -> str | None:
        return self._first((Hazard.ZERO,), values)

    def against_reordering_sums(self, values: Sequence[SSAValue]) -> str | None:
        return self._first((Hazard.CHAOS, Hazard.PHASE), values)

    def are_unmarked(self, values: Sequence[SSAValue]) -> bool:
        if self.changed:
            self._catch_up()
        return self._marked.isdisjoint(values)

    def _first(self, hazards: Sequence[Hazard], values: Sequence[SSAValue]) -> str | None:
        if self.are_unmarked(values):
            return None
        for hazard in hazards:
            for value in values:
                cause = self._causes[hazard].get(value)
                if cause is not None and ((dtype := self._table.get(value).dtype) is None or dtype.is_float):
                    if (hazard, cause) not in self._reasons:
                        self._reasons[hazard, cause] = (
                            f"{hazard.value} {self._table.dialects.describe(cause)[0]}"
                        )
                    return self._reasons[hazard, cause]
        return None

    def _catch_up(self) -> None:
        changed, self.changed = self.changed, {}
        for op in changed:
            if not (operands_of(op) or op.regions) or (block := op.parent) is None:
                continue
            is_last = op is block.last_op
            if is_last or not _is_harmless(type(op)):
                for hazard, values in self._caused_by(op):
                    self._spread(hazard, values, op)
            parent = op.parent_op() if is_last else None
            owner = op if parent is None or parent is self._root else parent
            outputs = (*owner.results, *_arguments(owner)) if owner.regions else owner.results
            if self._marked.isdisjoint(outputs):
                continue
            for hazard, causes in self._causes.items():
                for value in outputs:
                    if value in causes:
                        self._spread(hazard, self._sources(value, hazard), causes[value])

    def _spread(self, hazard: Hazard, values: Iterable[SSAValue], cause: Operation) -> None:
        causes, pending = self._causes[hazard], list(values)
        while pending:
            value = pending.pop()
            if value not in causes:
                causes[value] = cause
                self._marked.add(value)
                pending += self._sources(value, hazard)

    def _caused_by(self, op: Operation) -> Iterator[tuple[Hazard, Sequence[SSAValue]]]:
        """It is asked only about the standard operators that are in `_CAUSES`, and about all others."""
        operands = operands_of(op)
        kind = op.kind if isinstance(op, OnnxOp) else op.name
        if kind in _STEPS:
            yield Hazard.STEP, operands[_STEPS[kind]]
        elif kind in ("Cast", "CastLike"):
            if not self._casts_to_float(op):
                yield Hazard.STEP, operands[:1]
        elif kind == "MaxPool":
            yield Hazard.STEP, operands if len(op.results) > 1 else ()
        elif kind in _PERIODIC:
            yield Hazard.PHASE, () if _kind_of_producer(operands[0]) in _BOUNDED else operands
        elif kind == "QuantizeLinear":  # a scale that is computed moves every element
            yield Hazard.CHAOS, operands[1:2]
        elif "DynamicQuantize" in kind:
            yield Hazard.CHAOS, operands
        elif self._hides_its_use(op, kind):
            yield from ((hazard, operands) for hazard in self._hazards_elsewhere)
        if kind in _DIVISORS and not (kind == "Pow" and _is_constant_with(operands[1], lambda x: x >= 0)):
            yield Hazard.ZERO, operands[_DIVISORS[kind]]

    def _casts_to_float(self, op: Operation) -> bool:
        assert isinstance(op, OnnxOp)
        if op.kind == "Cast":
            to = decode(op.properties["to"]) if "to" in op.properties else None
            return to in _FLOAT_CODES if isinstance(to, int) else self._dtype(op.results[0]) in _FLOATS
        return self._dtype(op.operands[1]) in _FLOATS

    def _dtype(self, value: SSAValue) -> object:
        return self._table.get(value).dtype

    def _hides_its_use(self, op: Operation, kind: str) -> bool:
        """Whether code that is not analysed here reads the operands."""
        if op.parent is not None and op is op.parent.last_op:
            return isinstance(self._root, FuncOp) and op.parent_op() is self._root and is_private(self._root)
        return not (isinstance(op, OnnxOp) and _is_standard(kind))

    @cached_property
    def _hazards_elsewhere(self) -> list[Hazard]:
        others = (function for function in self._functions.values() if function is not self._root)
        kinds = {op.kind for function in others for op in function.walk() if isinstance(op, OnnxOp)}
        hazards = [Hazard.STEP, Hazard.ZERO]
        hazards += [Hazard.CHAOS] * any("DynamicQuantize" in kind for kind in kinds)
        return hazards + [Hazard.PHASE] * (not kinds.isdisjoint(_PERIODIC))

    def _sources(self, value: SSAValue, hazard: Hazard) -> Sequence[SSAValue]:
        """The values from which a small change reaches `value`."""
        if not is_result(value):
            owner = value.owner.parent_op() if isinstance(value.owner, Block) else None
            return () if owner is None or owner is self._root else _passed_to(value, owner)
        op = value.op
        if op.regions:
            return _passed_to(value, op)
        if not operands_of(op):
            return ()
        kind = getattr(op, "kind", "")
        if kind in _BLIND_TO_ELEMENTS or (hazard is Hazard.STEP and self._follows_weighted_sum(value)):
            return ()
        if hazard is Hazard.ZERO and (self._is_weighted_sum(op) or self._loses_zeros_sign(op, kind)):
            return ()
        return operands_of(op)[:1] if kind == "CastLike" else operands_of(op)

    def _is_weighted_sum(self, op: Operation) -> bool:
        """An Einsum of one operand has no weights."""
        return len(operands_of(op)) > 1 and Trait.WEIGHTED_SUM in self._table.dialects.meaning(op).traits

    def _loses_zeros_sign(self, op: Operation, kind: str) -> bool:
        operands = operands_of(op)
        if kind in ("Add", "Sub"):
            return any(_is_constant_with(x, lambda array: array != 0) for x in operands)
        if kind == "Mul":
            return operands[0] is operands[1]
        if kind == "Pow":
            return _is_constant_with(operands[1], lambda array: array % 2 == 0)
        if kind == "Cast":
            return not self._casts_to_float(op)
        return kind in _LOSING_ZEROS_SIGN or kind.startswith(("Arg", "Equal", "Greater", "Less"))

    def _follows_weighted_sum(self, value: SSAValue) -> bool:
        """Whether every element is computed from a weighted sum, with no step between that defines it again."""
        known, pending = self._follows_sum, [value]
        while pending:
            top = pending[-1]
            if top in known:
                pending.pop()
                continue
            combine, sources = self._summed_from(top)
            if waiting := list(filterfalse(known.__contains__, sources)):
                pending += waiting
            else:
                known[pending.pop()] = combine(map(known.__getitem__, sources))
        return known[value]

    def _summed_from(self, value: SSAValue) -> tuple[Combine, Sequence[SSAValue]]:
        op = value.op if is_result(value) else None
        if type(op) is ConstantOp or not isinstance(op, OnnxOp):
            return any, ()
        if (dtype := self._table.get(value).dtype) is not None and not dtype.is_float:
            return any, ()
        kind = op.kind
        if self._is_weighted_sum(op):
            return all, ()
        if kind == "If":
            return all, _passed_to(value, op)
        if kind in _CHOOSING:
            return all, operands_of(op)[_CHOOSING[kind]]
        if kind == "QuantizeLinear" or (kind in ("Cast", "CastLike") and not self._casts_to_float(op)):
            return any, ()
        if kind in _SIZED_BY_LATER_OPERANDS:
            return any, operands_of(op)[:1]
        is_redefined = _STEPS.get(kind) == _ALL or kind in _BLIND_TO_ELEMENTS or op.regions
        return any, () if is_redefined else operands_of(op)


def _is_standard(kind: str) -> bool:
    history = schemas.history(kind)
    return kind == "Dim" or bool(history and history[0].domain == "")


@cache
def _is_harmless(cls: type[Operation]) -> bool:
    """Whether no operation of this class causes a hazard, which holds for most."""
    kind = getattr(cls, "kind", "") if issubclass(cls, OnnxOp) else ""
    return _is_standard(kind) and kind not in _CAUSES


def _arguments(op: Operation) -> list[SSAValue]:
    return [argument for region in op.regions for block in region.blocks for argument in block.args]


def _passed_to(value: SSAValue, op: Operation) -> Sequence[SSAValue]:
    """What a result of `op`, or an argument of its region, may be."""
    ends = [block.last_op for region in op.regions for block in region.blocks if block.last_op is not None]
    kind, index, operands = getattr(op, "kind", ""), getattr(value, "index", 0), operands_of(op)
    is_output = is_result(value)
    if kind == "If":
        return [operands_of(end)[index] for end in ends]
    if kind == "Loop" and ends:
        slot = index + 2 * is_output
        return [*operands[slot : slot + 1], *operands_of(ends[0])[max(slot - 1, 0) : slot]]
    if kind == "Scan" and ends:
        return [*operands[index : index + 1], *operands_of(ends[0])[index : index + 1]]
    return [*operands, *(operand for end in ends for operand in operands_of(end))]


def _kind_of_producer(value: SSAValue) -> str:
    return getattr(value.owner, "kind", "")


def _is_constant_with(value: SSAValue, test: Callable[[Array], Array]) -> bool:
    tensor = value.owner.tensor if isinstance(value.owner, ConstantOp) else None
    return tensor is not None and tensor.size <= _MAX_TESTED and bool(test(tensor.array).all())
