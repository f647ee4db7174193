"""Hands the meaning of ONNX operators to the driver."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

import numpy as np
from xdsl.dialects import func
from xdsl.dialects.builtin import NoneAttr, NoneType, TensorType
from xdsl.ir import Attribute, Operation, SSAValue

from ....dialects.detection.marks import mark_of
from ....dialects.onnx import diagnostics
from ....dialects.onnx.annotations import PINNED
from ....dialects.onnx.attributes import ReferenceAttr, decode
from ....dialects.onnx.node import is_absent
from ....dialects.onnx.operations import CallOp, ConstantOp, OnnxOp
from ....dialects.onnx.opsets import Opsets
from ....dialects.onnx.types import fact_of, type_of
from ....driver.regions import Regions
from ....driver.semantics import ABSENT, Facts, Meaning, Semantics
from ....ir.internals import is_result, operands_of
from ....ops.registry import Definition, Registry
from ....ops.schemas import Schema
from ....ops.traits import Trait
from ....values import fact as facts
from ....values.dtypes import F32, F64
from ....values.errors import InvalidModelError, XonnxError
from ....values.fact import UNKNOWN, Fact
from ....values.tensor import Tensor
from . import names
from .declared import meet, with_declared_dtype
from .node_rule import NodeRule
from .region_facts import SOLVERS, Solver

Tensors = Sequence[Tensor | None]
Evaluate = Callable[[Operation, Tensors], Tensors | None]

OPAQUE = "(opaque)"
"""The kind of a standard operator whose meaning here is unknown, so that no rule takes it for another."""

KEPT_FOR_BACK_ENDS = ("QuantizeLinear", "DequantizeLinear")
"""Runtimes choose integer kernels by these, so they are neither evaluated on constants nor merged with twins."""

# On floats, the last bit of any other operator that computes depends on the library that computes it.
_CORRECTLY_ROUNDED = frozenset(
    """Abs Add Cast CastLike Ceil Clip Div Equal Floor Greater GreaterOrEqual IsInf IsNaN Less LessOrEqual Max Min
    Mul Neg NonZero Relu Round Sign Sub""".split()
)

# Where these put a NaN depends on the runtime, and on its place among the elements.
_ORDERING = frozenset("ArgMax ArgMin GlobalMaxPool Hardmax MaxPool ReduceMax ReduceMin TopK Unique".split())


class OnnxSemantics(Semantics):
    """One instance serves one module.

    Types written in onnx-mlir's text are facts. Those of a model, which states its opsets, come from
    `value_info`: their shapes may be stale, so nothing is derived from them.
    """

    def __init__(
        self, registry: Registry, functions: Mapping[str, func.FuncOp], *, checks_types: bool, exact: bool
    ) -> None:
        self.registry, self.functions = registry, functions
        self.checks_types, self.exact = checks_types, exact
        self.may_round: Callable[[Operation, bool], bool] = lambda *_: True  # each function's graph sets it
        self._opsets: dict[object, Opsets] = {}
        self._by_versions: dict[object, Opsets] = {}
        self._meanings: dict[Hashable, Meaning] = {}
        self._identities: dict[Hashable, object] = {}  # stand-ins that are quick to hash
        self._fixed = {
            "Constant": Meaning("Constant", _constant_facts, pure=True, is_constant=True),
            "NoValue": Meaning("NoValue", lambda op, _: [ABSENT], pure=True, identity="NoValue"),
            "Return": Meaning("Return", is_terminator=True),
            "Yield": Meaning("Yield", is_terminator=True),
            "EntryPoint": Meaning("EntryPoint"),
        }

    def opsets(self, op: Operation) -> Opsets:
        found = self._opsets.get(op.parent)
        if found is None:
            found = Opsets.around(op.parent_op(), self.registry)
            key = found.versions and tuple(found.versions.items())
            found = self._opsets[op.parent] = self._by_versions.setdefault(key, found)
        return found

    def forget_opsets(self) -> None:
        self._opsets.clear()

    def meaning(self, op: Operation) -> Meaning | None:
        if not isinstance(op, OnnxOp):
            return self._fixed["Return"] if isinstance(op, func.ReturnOp) else None
        if PINNED in op.attributes:
            return self._pinned_meaning(op)
        return self._fixed.get(op.kind) or self._own_meaning(op)

    def _pinned_meaning(self, op: OnnxOp) -> Meaning:
        """It stays as it is, and only its shapes are known: training may change an initializer."""
        own = self._fixed.get(op.kind) or self._own_meaning(op)
        infer, solve = own.infer, own.solve
        return Meaning(
            OPAQUE,
            infer and (lambda *given: [fact.bare() for fact in infer(*given)]),
            solve and (lambda *given: [fact.bare() for fact in solve(*given)]),
        )

    def _own_meaning(self, op: OnnxOp) -> Meaning:
        kind = op.kind
        if type(op) is CallOp:
            return self._call_meaning(op)
        opsets, operands, properties = self.opsets(op), operands_of(op), op.properties
        key = (
            opsets,
            kind,
            op.pinned_version,
            tuple(map(is_absent, op.results)),
            tuple(map(is_absent, operands)) if "." in kind else len(operands),
            *properties,
            *map(_key_of, properties.values()),
        )
        found = self._meanings.get(key)
        if found is None:
            found = self._meanings[key] = self._new_meaning(op, opsets)
        return found

    def _new_meaning(self, op: OnnxOp, opsets: Opsets) -> Meaning:
        kind, schema = op.kind, opsets.schema_of(op)
        is_standard = "." not in kind
        if (is_standard and schema is None) or ReferenceAttr in map(type, op.properties.values()):
            return Meaning(OPAQUE, pure=schema is not None)
        version = schema.version if schema else 1
        if kind in SOLVERS:
            if kind == "Scan" and version < 9:  # it had a batch axis
                return Meaning(OPAQUE, pure=True)
            return Meaning(kind, solve=self._solver(SOLVERS[kind], opsets), pure=True)
        rule = self.registry.find_shape_rule(kind, version)
        if rule is None:
            return Meaning(OPAQUE if is_standard else kind, pure=is_standard)
        attributes, present = op.attrs, [not is_absent(operand) for operand in op.operands]
        if rule.form is not None and not rule.form.fits(attributes, present, len(op.results)):
            return Meaning(OPAQUE)
        stated = {"by_the_standard": opsets.versions is None} if "by_the_standard" in rule.keywords else {}
        infer = self._inference(
            NodeRule(rule, kind, schema, attributes | stated, len(op.results)), op, opsets
        )
        if is_standard and schema and "broadcast" in schema.attributes:
            return Meaning(OPAQUE, infer, pure=True)  # before opset 7; rules assume today's broadcasting
        is_random = self.registry.is_random(kind, len(op.operands))
        traits = self.registry.traits_of(kind)
        kernel = None if is_random or kind in KEPT_FOR_BACK_ENDS else self.registry.find_kernel(kind, version)
        specs = schema.attributes if schema else {}
        keys = {name: _key_of(value) for name, value in op.properties.items()}
        given = frozenset(
            (name, key)
            for name, key in keys.items()
            if name not in specs or key != _exact(specs[name].default)
        )
        has_twins = not (is_random or op.regions or kind in KEPT_FOR_BACK_ENDS)
        identity = (kind, version, given, tuple(map(is_absent, op.results)))
        return Meaning(
            kind,
            infer=infer,
            evaluate=kernel and self._within_rounding(kind, evaluator(kernel, kind, schema, attributes)),
            pure=True,
            traits=traits,
            mask={"NonZero": 0, "Compress": 1}.get(kind),
            identity=self._identities.setdefault(identity, object()) if has_twins else None,
        )

    def _within_rounding(self, kind: str, evaluate: Evaluate) -> Evaluate:
        """NumPy may round otherwise than the runtime. Where that matters, only results that need no rounding fold."""

        def guarded(op: Operation, operands: Tensors) -> Tensors | None:
            if not any(map(_is_float, operands)):
                return evaluate(op, operands)
            results = None if self.exact else evaluate(op, operands)
            floats = [x for x in results or () if x and _is_float(x)]
            if results is None or not floats or self.may_round(op, not all(x.array.all() for x in floats)):
                return results
            wide = evaluate(op, [Tensor.of(x.array, F64) if x and _is_float(x) else x for x in operands])
            return results if wide is not None and all(map(_is_unrounded, results, wide)) else None

        is_exact = kind in _CORRECTLY_ROUNDED or Trait.MOVES_DATA in self.registry.traits_of(kind)
        return evaluate if is_exact else guarded

    def _inference(self, rule: NodeRule, like: OnnxOp, opsets: Opsets) -> Callable[[Operation, Facts], Facts]:
        is_plain = opsets.versions is not None and len(like.results) == 1 and not is_absent(like.results[0])

        def infer(op: Operation, operands: Facts) -> Facts:
            results = rule.results(operands)
            if is_plain and len(results) == 1 and results[0].dtype is not None:
                return results  # a declared type could add nothing
            return self._against_declared(op, results, opsets)

        return infer

    def _solver(self, solver: Solver, opsets: Opsets) -> Callable[[Operation, Facts, Regions], Facts]:
        def solve(op: Operation, operands: Facts, regions: Regions) -> Facts:
            assert isinstance(op, OnnxOp)
            return self._against_declared(op, solver(op, operands, regions), opsets)

        return solve

    def _call_meaning(self, op: CallOp) -> Meaning:
        callee = self.functions.get(op.callee)
        if mark_of(callee) is not None:
            return Meaning("Call", _marked_facts)
        if callee is None or len(callee.body.blocks) != 1 or op.regions:
            return Meaning("Call")
        body = callee.body.block

        def solve(op: Operation, operands: Facts, regions: Regions) -> Facts:
            omitted = [ABSENT] * (len(body.args) - len(operands))
            results = regions.call(body, [*operands, *omitted]) or [UNKNOWN] * len(op.results)
            return self._against_declared(
                op, [UNKNOWN if f is ABSENT else f for f in results], self.opsets(op)
            )

        pure = all(
            isinstance(o, OnnxOp | func.ReturnOp) and "." not in getattr(o, "kind", "") for o in body.walk()
        )
        return Meaning("Call", solve=solve, pure=pure and not any(isinstance(o, CallOp) for o in body.walk()))

    def _against_declared(self, op: Operation, results: Facts, opsets: Opsets) -> Facts:
        trusted = opsets.versions is None and not _may_repeat(op)
        merged: list[Fact] = []
        for index, (value, found) in enumerate(zip(op.results, results)):
            if type(value.type) is NoneType:
                found = ABSENT
            elif trusted:
                both = meet(found, fact_of(value.type))
                if both is None and self.checks_types:
                    raise InvalidModelError(f"result {index} is declared as {value.type}, but it is {found}")
                found = both or found
            elif found.dtype is None:
                found = with_declared_dtype(found, fact_of(value.type))
            merged.append(found)
        return merged

    def fact_of(self, type_: Attribute) -> Fact | None:
        if type(type_) is NoneType:
            return ABSENT
        found = fact_of(type_)
        return None if found is UNKNOWN else found

    def type_of(self, fact: Fact, old: Attribute) -> Attribute:
        if fact.kind == "unknown" or (fact.dtype is None and fact.shape is None):
            return old
        if fact.kind == "sequence" and fact.element is None and fact_of(old).kind == "sequence":
            return old
        new = type_of(fact)
        if type(old) is TensorType and type(old.encoding) is not NoneAttr and isinstance(new, TensorType):
            return TensorType(new.element_type, new.shape, old.encoding)
        return new

    def constant(self, value: Tensor) -> Operation:
        return ConstantOp.of(value)

    def inherit(self, old: SSAValue, new: SSAValue) -> None:
        if is_result(old) and is_result(new):
            names.inherit(old, new)

    def succeed(self, op: Operation, erased: names.Erased, created: Sequence[Operation]) -> None:
        names.name_weights(erased, created)
        names.name_nodes(op, erased, created)

    def trusts_types(self, op: Operation) -> bool:
        return self.opsets(op).versions is None

    def describe(self, op: Operation) -> tuple[str, str | None]:
        return diagnostics.describe(op), diagnostics.place_of(op)


def _is_float(tensor: Tensor | None) -> bool:
    return tensor is not None and tensor.dtype.is_float


def _is_unrounded(result: Tensor | None, wide: Tensor | None) -> bool:
    """Whether float64 gives the same, with bits to spare."""
    if result is None or wide is None or not result.dtype.is_float:
        return True
    with np.errstate(all="ignore"):
        return np.array_equal(result.array.astype(np.float32), wide.array.astype(np.float64), equal_nan=True)


def evaluator(
    kernel: Definition, kind: str, schema: Schema | None, attributes: Mapping[str, Any]
) -> Evaluate:
    def evaluate(op: Operation, operands: Tensors) -> Tensors | None:
        if kind in _ORDERING and (x := operands[0]) and x.dtype.is_float and np.isnan(x.array).any():
            return None
        try:
            run = kernel.bind(kind, schema, attributes, len(op.results))
            with np.errstate(all="ignore"):
                results = run([None if tensor is None else tensor.array for tensor in operands])
        except (XonnxError, ValueError, IndexError, ArithmeticError):
            return None  # it fails on this data, which is for the run to report, if it gets here
        if len(results) < len(op.results):
            return None
        return [Tensor.of(array) if isinstance(array, np.ndarray | np.generic) else None for array in results]

    return evaluate


def _constant_facts(op: Operation, operands: Facts) -> Facts:
    assert isinstance(op, ConstantOp)
    value = op.tensor
    return [fact_of(op.results[0].type) if value is None else facts.constant(value)]


def _marked_facts(op: Operation, operands: Facts) -> Facts:
    """Neither the body nor the declared types of a dummy say anything of the real results."""
    return [facts.tensor(F32)] * len(op.results)


def _key_of(attribute: Attribute) -> Hashable:
    notes: Any = attribute.__dict__  # attributes are immutable and shared
    if "_onnx_key" not in notes:
        notes["_onnx_key"] = _exact(decode(attribute))
    return notes["_onnx_key"]


def _exact(value: Any) -> Hashable:
    """A key that tells 0.0 from -0.0, and finds NaN equal to itself."""
    if type(value) is float:
        return (value.hex(),)
    return (
        tuple(map(_exact, value)) if type(value) is tuple and value and type(value[0]) is not int else value
    )


def _may_repeat(op: Operation | None) -> bool:
    """Types in and after a loop may have been written from its first trip alone."""
    while op is not None and not isinstance(op, func.FuncOp):
        if op.regions and getattr(op, "kind", "If") != "If":
            return True
        op = op.parent_op()
    return False
