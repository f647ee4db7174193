"""Emits ONNX nodes into a block and infers their facts as it goes, since a .tflite's own sizes may be stale."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from xdsl.ir import Block, Region, SSAValue

from ...dialects.onnx.attributes import encode
from ...dialects.onnx.operations import ConstantOp, CustomOp, NoValueOp, OnnxOp, class_of_kind
from ...dialects.onnx.types import type_of
from ...dialects.onnx.verifier import check_signature
from ...driver.semantics import ABSENT
from ...ir.internals import set_type
from ...ops import schemas
from ...ops.catalog import OPERATORS
from ...ops.schemas import Schema
from ...passes.framework.analysis.node_rule import NodeRule
from ...values import fact as facts
from ...values.dtypes import I64, DType
from ...values.errors import InvalidModelError, UnsupportedError
from ...values.fact import MAX_ITEMS, Fact
from ...values.tensor import Array, Tensor

__all__ = ["OPSET", "Builder", "UnknownRank", "Value"]

OPSET = 20  # from 21 on, onnxruntime's own rewrites break int8 models

Value: TypeAlias = SSAValue


class UnknownRank(UnsupportedError):
    pass


class Builder:
    def __init__(self) -> None:
        self.block = Block()
        self.facts: dict[Value, Fact] = {}

    def dtype(self, x: Value) -> DType:
        dtype = self.facts[x].dtype
        assert dtype is not None
        return dtype

    def dims(self, x: Value) -> tuple[int | None, ...]:
        """None for each size that is unknown."""
        shape = self.facts[x].shape
        if shape is None:
            raise UnknownRank("the rank of an input is unknown")
        return tuple(size if isinstance(size, int) else None for size in shape)

    def rank(self, x: Value) -> int:
        return len(self.dims(x))

    def known(self, x: Value) -> tuple[int, ...] | None:
        """The elements of a small constant of integers."""
        value = self.facts[x].value
        return self.facts[x].ints if value is not None and value.size <= MAX_ITEMS else None

    def argument(self, known: Fact, block: Block | None = None) -> Value:
        block = block or self.block
        value = block.insert_arg(type_of(known), len(block.args))
        self.facts[value] = known
        return value

    def constant(self, values: Any, dtype: DType | None = None) -> Value:
        """Without `dtype`, an array keeps its type and Python's numbers are int64."""
        if not isinstance(values, Tensor):
            values = Tensor.of(
                values, dtype or (None if isinstance(values, np.ndarray | np.generic) else I64)
            )
        return self._added(ConstantOp.of(values), [facts.constant(values)])[0]

    def emit(self, kind: str, *operands: Any, **attributes: Any) -> Value:
        """An operand may be a value, None, an array, or numbers that take on the right type."""
        return self.emit_all(kind, operands, attributes, 1)[0]

    def emit_all(
        self, kind: str, operands: Sequence[Any], attributes: Mapping[str, Any], count: int
    ) -> Sequence[Value]:
        schema = OPERATORS.schema(kind, OPSET)
        rule = schema and OPERATORS.find_shape_rule(kind, schema.version)
        assert schema is not None and rule is not None, kind
        operands = list(operands)
        while operands and operands[-1] is None:
            operands.pop()
        values = [self._operand(schema, operands, index) for index in range(len(operands))]
        properties = {name: encode(value, schema.attributes[name].type) for name, value in attributes.items()}
        cls, (domain, _, name) = class_of_kind(kind), kind.rpartition(".")
        notes = {"domain_name": encode(domain), "function_name": encode(name)} if cls is CustomOp else {}
        op = cls.make(values, [type_of(facts.UNKNOWN)] * count, properties, notes)
        check_signature(op, schema)
        results = NodeRule(rule, kind, schema, op.attrs, count).results([self.facts[x] for x in values])
        if count == 1 and results[0].value is not None and results[0].items is not None:
            op.drop_all_references()
            return [self.constant(results[0].value)]
        return self._added(op, results)

    def emit_with_bodies(
        self,
        kind: str,
        operands: Sequence[Value | None],
        bodies: Sequence[Block],
        results: Sequence[Fact],
        **attributes: Any,
    ) -> Sequence[Value]:
        values = [self._absent() if x is None else x for x in operands]
        regions = [Region(body) for body in bodies]
        properties = {name: encode(value) for name, value in attributes.items()}
        return self._added(
            class_of_kind(kind).make(values, list(map(type_of, results)), properties, {}, regions), results
        )

    def _added(self, op: OnnxOp, results: Sequence[Fact]) -> Sequence[Value]:
        self.block.add_op(op)
        for value, known in zip(op.results, results):
            self.describe(value, known)
        return op.results

    def describe(self, value: Value, known: Fact) -> None:
        self.facts[value] = known
        set_type(value, type_of(known))

    def _absent(self) -> Value:
        op = NoValueOp.new()
        self.block.add_op(op)
        self.facts[op.results[0]] = ABSENT
        return op.results[0]

    def _operand(self, schema: Schema, operands: Sequence[Any], index: int) -> Value:
        given = operands[index]
        if given is None or isinstance(given, SSAValue):
            return given or self._absent()
        port = schemas.port_at(schema.inputs, index)
        if port and not isinstance(given, np.ndarray | np.generic):
            for position, other in enumerate(operands):
                sibling = schemas.port_at(schema.inputs, position)
                if isinstance(other, SSAValue) and sibling and sibling.type == port.type:
                    if isinstance(given, float) and not self.dtype(other).is_float:
                        raise InvalidModelError(f"it takes floats, not {self.dtype(other)}")
                    return self.constant(given, self.dtype(other))
        return self.constant(given)

    def cast(self, x: Value, dtype: DType) -> Value:
        return x if self.dtype(x) is dtype else self.emit("Cast", x, to=dtype.code)

    def vector(self, *parts: Value | Sequence[int] | Array) -> Value:
        """The numbers in `parts`, each a scalar or a vector, as one int64 vector."""
        values = [self.cast(x, I64) if isinstance(x, SSAValue) else self.constant(x, I64) for x in parts]
        values = [x if self.rank(x) == 1 else self.emit("Reshape", x, [-1]) for x in values]
        return values[0] if len(values) == 1 else self.emit("Concat", *values, axis=0)

    def scalar(self, x: Value) -> Value:
        return x if self.facts[x].shape == () else self.emit("Reshape", x, self.constant([]))

    def sizes(self, x: Value, start: int, end: int) -> Value:
        return self.emit("Shape", x, start=start, end=end)

    def transposed(self, x: Value, perm: Sequence[int]) -> Value:
        return x if list(perm) == sorted(perm) else self.emit("Transpose", x, perm=list(perm))

    def reshaped(self, x: Value, target: Value) -> Value:
        """As in TFLite, a size of 0 is just that."""
        known = self.known(target)
        return self.emit("Reshape", x, target, **({"allowzero": 1} if known is None or 0 in known else {}))
