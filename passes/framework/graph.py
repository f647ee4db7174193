"""What a rule for ONNX operators works with: reading arguments and emitting nodes, whatever the opset."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias, cast

import numpy as np
from xdsl.ir import Attribute, Operation, Region, SSAValue
from xdsl.irdl import IRDLOperation

from ...dialects.onnx.attributes import decode, encode
from ...dialects.onnx.node import is_absent
from ...dialects.onnx.operations import ConstantOp, CustomOp, NoValueOp, OnnxOp, class_of_kind
from ...dialects.onnx.opsets import Opsets
from ...dialects.onnx.types import NONE, UNKNOWN_TYPE
from ...driver.inference import FactTable
from ...driver.report import Report
from ...driver.rewriter import Rewriter
from ...driver.semantics import Semantics
from ...ir.internals import is_result, is_value, operands_of, ops_under, set_type
from ...ops import schemas
from ...ops.registry import RENAMED_ATTRIBUTES, attribute_fact
from ...ops.schemas import Schema
from ...values.dtypes import F32, I64, DType
from ...values.errors import InvalidModelError
from ...values.fact import Fact
from ...values.tensor import Array, Tensor
from .analysis.semantics import KEPT_FOR_BACK_ENDS, OnnxSemantics
from .analysis.sensitivity import Sensitivity
from .options import EXPORT, OPTIMIZE

if TYPE_CHECKING:
    from .options import Options

Op: TypeAlias = OnnxOp
Value: TypeAlias = SSAValue
Objection: TypeAlias = Callable[[Sensitivity, Sequence[SSAValue]], str | None]

_NUMPY = np.ndarray | np.generic
_MAX_UNFOLDED = 1024
_MAX_EXPANDS = 8  # that are looked through
_MAX_WEIGHT_READERS = 16
_PREPARING_WEIGHTS = frozenset("Cast Flatten Identity Reshape Squeeze Transpose Unsqueeze".split())
_FORMER_NAMES = {(kind, new): old for (kind, old), new in reversed(RENAMED_ATTRIBUTES.items())}


class Graph(Rewriter):
    """An argument goes by its name in the newest version of the operator, be it an input or an attribute.

    Emitting a node that the opset or the element types do not allow makes the rule decline.
    """

    def __init__(
        self, root: Operation, table: FactTable, report: Report, fold_limit: int, options: Options
    ) -> None:
        super().__init__(root, table, report, fold_limit)
        self.options = options
        self.is_lowering = EXPORT in options.families  # then what is emitted need not suit the target yet
        self.is_optimizing = options.families >= OPTIMIZE  # other passes do as they are told
        self.memos: dict[str, Any] = {}  # what rules keep between visits, by module
        self.onnx = cast(OnnxSemantics, table.dialects.semantics[0])
        self.onnx.may_round = self._may_fold
        self.original_kinds = {getattr(op, "kind", op.name) for op in self.worklist.positions}
        self._is_quantized = not self.original_kinds.isdisjoint(KEPT_FOR_BACK_ENDS)
        self._sensitivity: Sensitivity | None = None
        self._refusals: dict[tuple[Operation, Objection, Operation], None] = {}

    # Reading

    @property
    def opsets(self) -> Opsets:
        return self.onnx.opsets(self.cursor)

    def producer(self, value: Value | None, *kinds: str) -> Op | None:
        op = getattr(value, "op", None)
        kind = getattr(op, "kind", None)
        if kind is None or (kinds and kind not in kinds):  # the common answer, so it is found quickly
            return None
        if not isinstance(op, OnnxOp) or op in self.doomed:
            return None
        if kinds and self.dialects.meaning(op).kind not in kinds:
            return None
        self._watchers[op][self.current] = None
        return op

    def reader(self, user: Operation, *kinds: str) -> Op | None:
        """One of a value's `users`, if it is a node of one of these kinds. It is watched like a producer."""
        return self.producer(user.results[0], *kinds) if user.results else None

    def sole_producer(self, value: Value | None, *kinds: str) -> Op | None:
        """The producer, if it has no other reader and stands in this block, so that it can be absorbed."""
        op = self.producer(value, *kinds)
        if op is None or value is None or op.parent is not self.current.parent:
            return None
        return op if self.single_use(value) else None

    def version(self, op: Op) -> int:
        schema = self.opsets.schema_of(op)
        return schema.version if schema else 0

    def supports(self, kind: str, since: int = 1) -> bool:
        """Whether the opset has this operator, in version `since` or a later one."""
        schema = self.opsets.schema(kind)
        return schema is not None and not schema.deprecated and schema.version >= since

    def operand(self, op: Op, index: int) -> Value | None:
        """None for an omitted input."""
        operands = operands_of(op)
        return operands[index] if index < len(operands) and not is_absent(operands[index]) else None

    def attr(self, op: Op, name: str) -> Any:
        """An attribute, or its default, or None."""
        if (given := op.properties.get(name)) is not None:
            return decode(given)
        schema = self.opsets.schema_of(op)
        default = schema.attributes[name].default if schema and name in schema.attributes else None
        return tuple(default) if isinstance(default, list) else default

    def argument(self, op: Op, name: str) -> Fact | None:
        """The fact of an input, or of the attribute that stands for it in this version. None if omitted."""
        schema = self.opsets.schema_of(op)
        for index, port in enumerate(schema.inputs if schema else ()):
            if port.name == name:
                operand = self.operand(op, index)
                return operand and self.fact(operand)
        if schema is not None and name not in schema.attributes:
            name = _FORMER_NAMES.get((op.kind, name), name)
        value = self.attr(op, name)
        if value is None or schema is None or name not in schema.attributes:
            return None
        return attribute_fact(value, schema.attributes[name].type)

    def ints(self, op: Op, name: str, omitted: Sequence[int] | None = None) -> tuple[int, ...] | None:
        """A constant integer argument. None if it is not constant; `omitted` if there is none."""
        argument = self.argument(op, name)
        if argument is None:
            return None if omitted is None else tuple(omitted)
        return argument.ints

    def array(self, value: Value | None) -> Array | None:
        """The elements of a constant. One that was too large to fold counts only if it is a splat."""
        tensor = value and self.fact(value).value
        if tensor is None:
            return None
        is_stored = is_result(value) and isinstance(value.op, ConstantOp)
        return tensor.array if is_stored or tensor.size <= _MAX_UNFOLDED or tensor.is_splat else None

    def scalar(self, value: Value | None) -> Any:
        """The number that every element equals, or None. The tensor may have any shape, even a dynamic one."""
        source, budget = self.producer(value, "Expand", "ConstantOfShape"), _MAX_EXPANDS
        while source is not None and source.kind == "Expand" and budget:
            value, budget = source.operands[0], budget - 1
            source = self.producer(value, "Expand", "ConstantOfShape")
        if value is None:
            return None
        known = self.fact(value)
        if known.value is not None:
            return known.value.common_number
        if known.limits is not None and known.limits[0] == known.limits[1]:
            return known.limits[0]
        if source is not None and source.kind == "ConstantOfShape":
            element = self.attr(source, "value")
            return 0.0 if element is None else element.array.item()
        return None

    def option(self, name: str, default: Any = None) -> Any:
        """An option of the pass that is running."""
        return self.options.of_pass.get(name, default)

    def is_kept(self, op: Op) -> bool:
        """Whether the target wants `op` spelt as it is. If so, it declines with the reason."""
        keeps = self.options.target.keeps
        if reason := keeps and self.is_optimizing and keeps(op, self):
            self.decline(reason)
        return bool(reason)

    def is_returned(self, value: Value) -> bool:
        return self.find_user(value, lambda user: self.dialects.meaning(user).is_terminator) is not None

    def stays_apart(self, constant: Value) -> bool:
        """Back ends fuse a quantised weight with one reader, so equal ones are stored twice on purpose."""
        if not self._may_be_quantized_weight(self.table.get(constant).value):
            return False
        pending, budget = [constant], _MAX_WEIGHT_READERS
        while pending and (budget := budget - 1):
            value = pending.pop()
            for user in self.few_users(value, _MAX_WEIGHT_READERS) or ():
                kind = getattr(user, "kind", "") if operands_of(user)[0] is value else ""
                if kind in KEPT_FOR_BACK_ENDS:
                    return True
                pending += user.results if kind in _PREPARING_WEIGHTS else ()
        return False

    def _may_be_quantized_weight(self, tensor: Tensor | None) -> bool:
        return self._is_quantized and tensor is not None and bool(tensor.shape) and tensor.dtype is not I64

    def materialize(self, value: Tensor, semantics: Semantics | None = None) -> Value | None:
        if self._may_be_quantized_weight(value) and semantics in (None, self.onnx):
            return self.insert(ConstantOp.of(value)).results[0]  # its readers decide whether it is merged
        return super().materialize(value, semantics)

    # Rounding

    def may_round(self, op: Operation) -> bool:
        return not self._is_refused(op, Sensitivity.against_rounding)

    def may_flip_zero(self, op: Operation) -> bool:
        """As `may_round`, for a rule that changes no more than the sign of a zero."""
        return not self._is_refused(op, Sensitivity.against_flipping_zero)

    def may_reorder_sums(self, op: Operation) -> bool:
        """As `may_round`, for a rule that changes only bits that runtimes do not agree on."""
        return not self._is_refused(op, Sensitivity.against_reordering_sums)

    def _may_fold(self, op: Operation, has_zero: bool) -> bool:
        """An operation of a callee has readers that this function's analysis does not see."""
        objection = Sensitivity.against_folding_zeros if has_zero else Sensitivity.against_folding
        return op in self.worklist.positions and not self._is_refused(op, objection)

    def _is_refused(self, op: Operation, objection: Objection) -> bool:
        if self._sensitivity is None:
            self._sensitivity = Sensitivity(self.root, self.table, self.onnx.functions)
        if self._sensitivity.are_unmarked(op.results):
            return False
        reason = objection(self._sensitivity, op.results)
        if reason is not None:
            self.decline(reason)
            self._refusals[op, objection, self.current] = None
        return reason is not None

    def changed(self, op: Operation) -> None:
        super().changed(op)
        if self._sensitivity is not None:
            self._sensitivity.changed[op] = None

    def adopt(self, op: Operation, before: Operation | None) -> None:
        super().adopt(op, before)
        if self._sensitivity is not None:
            for inner in (op, *ops_under(op)) if op.regions else (op,):
                self._sensitivity.changed[inner] = None

    def wake_postponed(self) -> bool:
        return super().wake_postponed() or self._retry_refusals()

    def _retry_refusals(self) -> bool:
        """The cause of a refusal may have gone since, which only a new analysis shows."""
        refusals, self._refusals, positions = self._refusals, {}, self.worklist.positions
        self._sensitivity, is_freed = None, False
        for op, objection, asker in refusals:
            if op in positions and asker in positions:
                self.current = asker
                if not self._is_refused(op, objection):
                    self.changed(op)
                    self.changed(asker)
                    is_freed = True
        return is_freed

    # Emitting

    def constant(self, values: Any, dtype: DType | None = None) -> Value:
        """Without `dtype`, an array keeps its type, ints are int64 and floats float32."""
        if not isinstance(values, Tensor):
            if dtype is None and not isinstance(values, _NUMPY):
                guess = np.asarray(values)
                dtype = {"i": I64, "f": F32}.get(guess.dtype.kind if guess.size else "i")
            values = Tensor.of(values, dtype)
        made = self.materialize(values)
        assert made is not None
        return made

    def absent(self) -> Value:
        return self.insert(NoValueOp.new()).results[0]

    def emit(self, kind: str | type[Operation], *operands: Any, **arguments: Any) -> Value:
        """A node with one result. Operands may be values, None, arrays, or numbers that take on the right type.

        An argument given as None is left out. `kind` may be the class of an operation of another dialect.
        """
        if not isinstance(kind, str):
            return self._emit_foreign(kind, operands, arguments)
        return self.emit_all(kind, operands, arguments, 1)[0]

    def _emit_foreign(
        self, cls: type[Operation], operands: Sequence[Any], arguments: Mapping[str, Any]
    ) -> Value:
        """Its `Semantics` gives the result's type. Without one, it is that of the result that the rule replaces."""
        given = {
            name: v if isinstance(v, Attribute) else encode(v)
            for name, v in arguments.items()
            if v is not None
        }
        declared = cls.get_irdl_definition().properties if issubclass(cls, IRDLOperation) else {}
        like = self.current.results[0]
        op = cls.create(
            operands=[x if isinstance(x, SSAValue) else self.constant(x) for x in operands if x is not None],
            result_types=[self.onnx.type_of(self.fact(like), like.type)],
            properties={name: value for name, value in given.items() if name in declared},
            attributes={name: value for name, value in given.items() if name not in declared},
            location=self.current.location,
        )
        (result,) = self.insert(op).results
        if (owner := self.dialects.owner(op)) is not None:
            set_type(result, owner.type_of(self.fact(result), result.type))
        return result

    def emit_all(
        self,
        kind: str,
        operands: Sequence[Any],
        arguments: Mapping[str, Any],
        results: int | Sequence[Attribute],
        regions: Sequence[Region] = (),
    ) -> Sequence[Value]:
        """`results` is their number, or their types where inference cannot find them."""
        schema = self.opsets.schema(kind)
        if "." not in kind and (schema is None or schema.deprecated):
            raise InvalidModelError(f"the model's opset has no {kind}")
        cls, notes = class_of_kind(kind), {}
        if cls is CustomOp:
            domain, _, name = kind.rpartition(".")
            notes = {"domain_name": encode(domain), "function_name": encode(name)}
        types = [UNKNOWN_TYPE] * results if isinstance(results, int) else results
        values, properties = self._arranged(kind, schema, operands, arguments)
        return self._inserted(cls.make(values, types, properties, notes, regions, self.current.location))

    def rebuild(self, op: Op, *operands: Any, **changes: Any) -> Sequence[Value]:
        """A node like `op` on other operands, with some arguments changed, or dropped by None."""
        values, properties = self._arranged(op.kind, self.opsets.schema_of(op), operands, changes)
        dropped = {_FORMER_NAMES.get((op.kind, name), name) for name in changes} | set(changes)
        kept = {name: value for name, value in op.properties.items() if name not in dropped}
        notes = {key: value for key, value in op.attributes.items() if key in op.own_annotations}
        types = [NONE if is_absent(result) else UNKNOWN_TYPE for result in op.results]
        return self._inserted(type(op).make(values, types, kept | properties, notes, (), op.location))

    def _inserted(self, op: Op) -> Sequence[Value]:
        self.insert(op)
        target = self.options.target
        if not self.is_lowering:
            reason = target.objection(op, self) if self.options.keeps_legal else None
            if reason := reason or (target.avoids and target.avoids(op, self)):
                raise InvalidModelError(reason.partition("\n")[0])
        return op.results

    def _arranged(
        self, kind: str, schema: Schema | None, operands: Sequence[Any], arguments: Mapping[str, Any]
    ) -> tuple[list[Value], dict[str, Attribute]]:
        inputs, named = list(operands), dict(arguments)
        if schema is not None and inputs and schemas.port_at(schema.inputs, len(inputs) - 1) is None:
            newest = (schemas.history(kind) or (schema,))[-1].inputs
            for index in range(len(schema.inputs), len(inputs)):
                if index >= len(newest):
                    raise InvalidModelError(f"{kind} has no input {index}")
                named.setdefault(newest[index].name, inputs[index])
            del inputs[len(schema.inputs) :]
        properties: dict[str, Attribute] = {}
        for name, value in named.items():
            position = (
                next((i for i, port in enumerate(schema.inputs) if port.name == name), None)
                if schema
                else None
            )
            if position is not None:
                inputs += [None] * (position + 1 - len(inputs))
                inputs[position] = value
            elif value is not None:
                properties |= self._attribute(kind, schema, name, value)
        while inputs and (inputs[-1] is None or (is_value(inputs[-1]) and is_absent(inputs[-1]))):
            inputs.pop()
        return [
            x if is_value(x) else self._operand(schema, inputs, at) for at, x in enumerate(inputs)
        ], properties

    def _attribute(self, kind: str, schema: Schema | None, name: str, value: Any) -> dict[str, Attribute]:
        if is_value(value):
            if is_absent(value):
                return {}
            value = self.array(value)
            if value is None:
                raise InvalidModelError(f"in the model's opset, {name} of {kind} must be a constant")
        if schema is None:
            return {name: encode(value)}
        name = name if name in schema.attributes else _FORMER_NAMES.get((kind, name), name)
        if name not in schema.attributes:
            raise InvalidModelError(f"in the model's opset, {kind} has no {name}")
        type_name = schema.attributes[name].type
        if isinstance(value, np.ndarray) and type_name in ("ints", "floats"):
            value = value.ravel()
        return {name: encode(value.code if isinstance(value, DType) else value, type_name)}

    def _operand(self, schema: Schema | None, inputs: Sequence[Any], index: int) -> Value:
        given = inputs[index]
        if given is None:
            return self.absent()
        port = schema and schemas.port_at(schema.inputs, index)
        if port and schema and port.arity != "mixed" and not isinstance(given, (Tensor, _NUMPY)):
            for position, other in enumerate(inputs):
                sibling = schemas.port_at(schema.inputs, position)
                if is_value(other) and not is_absent(other) and sibling and sibling.type == port.type:
                    dtype = self.fact(other).dtype
                    if dtype is None:
                        raise InvalidModelError("the element type is unknown")
                    return self.constant(given, dtype)
        return self.constant(given)
