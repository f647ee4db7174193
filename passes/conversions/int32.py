"""Converts int64 to int32, but for the arithmetic of sizes and the operands that ONNX wants in int64."""

from __future__ import annotations

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from ...dialects.onnx import functions
from ...dialects.onnx.attributes import decode
from ...dialects.onnx.node import is_absent
from ...dialects.onnx.operations import ConstantOp, OnnxOp
from ...dialects.onnx.opsets import state_opsets, stated_opsets
from ...dialects.onnx.types import fact_of
from ...ops.traits import Trait
from ...values.dtypes import I32, I64
from ...values.errors import UnsupportedError
from ...values.fact import MAX_ITEMS
from ...values.tensor import Tensor
from ..framework.graph import Graph
from ..framework.inspection import graphs_of, main_graph_of, visited
from ..framework.options import Options
from .refusal import refuse
from .retyping import Group, Retyping

_LEAST, _MOST = I32.limits
_LARGE_FACTOR, _LARGE_TERM = 1 << 16, 1 << 30
_OPSET_OF_CASTS = 9
_GROWING = ("Range", "Expand", "Tile", "ConstantOfShape")
_INT64_IN_RUNTIMES = ("CenterCropPad", "OneHot", "Unique")  # onnxruntime runs them in no other type

# By operator and operand: whether a number below int32, and one above it, mean what int32's limits mean.
_ABOVE, _BELOW, _BOTH = (False, True), (True, False), (True, True)
_CLAMPS = {
    **{("Slice", index): _BOTH for index in (1, 2, 4)},
    **{("Min", index): _ABOVE for index in (0, 1)},
    **{("Max", index): _BELOW for index in (0, 1)},
    ("Clip", 1): _BELOW,
    ("Clip", 2): _ABOVE,
    **{(kind, index): (not index, bool(index)) for kind in ("LessOrEqual", "Greater") for index in (0, 1)},
    **{(kind, index): (bool(index), not index) for kind in ("GreaterOrEqual", "Less") for index in (0, 1)},
}


def convert_to_int32(module: ModuleOp, options: Options) -> None:
    graph = main_graph_of(module, options)
    plan = _Plan(graph)
    plan.narrow_interface()
    for op in visited(graph):
        plan.visit(op)
    refuse(plan.refusals, "cannot work in int32")
    plan.retyping.apply()
    opsets = stated_opsets(module)
    if opsets is not None and "" not in opsets and plan.retyping.read:  # a classical model may lack it
        state_opsets(module, opsets | {"": _OPSET_OF_CASTS})
    graphs_of(module, options)


def _clamped(tensor: Tensor) -> Tensor:
    return Tensor.of(np.clip(tensor.array, _LEAST, _MOST).astype(np.int32))


def _extremes(tensor: Tensor) -> tuple[int, int]:
    return int(tensor.array.min(initial=0)), int(tensor.array.max(initial=0))


class _Plan:
    def __init__(self, graph: Graph) -> None:
        self.graph, self.retyping = graph, Retyping(graph, I64, I32, _clamped)
        self.refusals: dict[Operation, str] = {}
        self._sizes: set[SSAValue] = set()  # constants, and short vectors computed from them and from sizes
        self._oversized: dict[SSAValue, tuple[int, int]] = {}  # what constants take out of int32, and how far

    def narrow_interface(self) -> None:
        main = self.graph.root
        assert isinstance(main, FuncOp)
        names = (*functions.input_names(main), *functions.output_names(main))
        for name, type_ in zip(names, (*main.function_type.inputs, *main.function_type.outputs)):
            if (known := fact_of(type_)).dtype is I64 and known.kind != "tensor":
                raise UnsupportedError(f"{name!r} is a {known.kind} of int64, and only tensors are converted")
        for name, argument, notes in zip(names, main.args, functions.argument_notes(main)):
            if self.retyping.is_wide(argument):
                lo, hi = _extremes(decode(notes[functions.DEFAULT])) if functions.DEFAULT in notes else (0, 0)
                if lo < _LEAST or hi > _MOST:
                    raise UnsupportedError(f"the default of input {name!r} does not fit in int32")
                self.retyping.made.add(argument)

    def visit(self, op: Operation) -> None:
        graph, retyping = self.graph, self.retyping
        if op.parent_op() is graph.root and op.next_op is None:
            outputs = [index for index, value in enumerate(op.operands) if retyping.is_wide(value)]
            return self._narrow(op, Group(outputs))
        if not isinstance(op, OnnxOp):
            return None
        if op.kind == "BitCast" and any(map(retyping.is_wide, (*op.operands, *op.results))):
            self.refusals[op] = "it needs all 64 bits"
        self._follow_constants(op)
        if self._is_size_arithmetic(op):
            return self._sizes.update(op.results)
        for group in retyping.groups(op):
            if group.may_narrow and not self._must_stay(op, group):
                self._narrow(op, group)
        return None

    def _is_size_arithmetic(self, op: OnnxOp) -> bool:
        if op.kind in ("Shape", "Size") or isinstance(op, ConstantOp):
            return True
        if op.kind in _GROWING or not all(is_absent(x) or x in self._sizes for x in op.operands):
            return False
        shapes = [self.graph.fact(result).static_shape for result in op.results]
        return all(shape is not None and np.prod(shape) <= MAX_ITEMS for shape in shapes)

    def _follow_constants(self, op: OnnxOp) -> None:
        """A constant beyond int32 may reach a reader through nodes that stay in int64."""
        sources = op.operands[:1] if op.kind == "Slice" else () if op.kind == "Shape" else op.operands
        reach = next((self._oversized[x] for x in sources if x in self._oversized), None)
        if op.regions or op.kind == "Yield":
            holder = op if op.regions else op.parent_op()
            assert holder is not None
            arguments = (x for region in holder.regions for block in region.blocks for x in block.args)
            for value in filter(self.retyping.is_wide, (*arguments, *holder.results)) if reach else ():
                self._note_range(value, *map(int, self.graph.table.get(value).value_range))
            return
        for result in filter(self.retyping.is_wide, op.results):
            known = self.graph.fact(result)
            if known.value is not None:
                self._note_range(result, *_extremes(known.value))
            elif op.kind == "ConstantOfShape":
                self._note_range(result, *_extremes(op.attrs["value"]))
            elif reach is not None:
                self._note_range(result, *map(int, known.value_range))

    def _note_range(self, value: SSAValue, lo: int, hi: int) -> None:
        if lo < _LEAST or hi > _MOST:
            self._oversized[value] = lo, hi

    def _must_stay(self, op: OnnxOp, group: Group) -> bool:
        if op.kind == "Cast":  # to another type, it can read what does not fit
            return not self.retyping.is_wide(op.results[0]) and op.operands[0] in self._oversized
        if op.kind == "Pad":  # onnx infers its shape only from axes in int64
            return not group.results
        if op.kind == "Slice" and 2 in group.operands and min(self.graph.ints(op, "steps", [1]) or [-1]) < 0:
            # Going backwards, onnxruntime reads the largest integer, and no other, as the start of the axis.
            return any(_MOST < end < I64.limits[1] for end in self.graph.ints(op, "ends") or ())
        return op.kind in _INT64_IN_RUNTIMES

    def _narrow(self, op: Operation, group: Group) -> None:
        kind = getattr(op, "kind", "")
        for index in group.operands:
            value = op.operands[index]
            if value not in self._oversized:
                continue
            (lo, hi), (below, above) = self._oversized[value], _CLAMPS.get((kind, index), (False, False))
            if (lo < _LEAST and not below) or (hi > _MOST and not above):
                if value not in self.retyping.made:
                    self.refusals[op] = f"its input {index} can be {hi if hi > _MOST else lo}"
            elif not isinstance(value.owner, ConstantOp):
                return  # a Cast would wrap it around, so this node stays in int64
        if kind == "ConstantOfShape" and op.results[0] in self._oversized:
            self.refusals[op] = "its value does not fit"
        elif kind in ("Min", "Max", "Clip") and op not in self.refusals:
            self._oversized.pop(op.results[0], None)
        if group.results and isinstance(op, OnnxOp) and (reason := self._overflow(op)):
            self.refusals.setdefault(op, reason)
        self.retyping.choose(op, group)

    def _overflow(self, op: OnnxOp) -> str | None:
        """Indices and counts are taken to fit. Arithmetic with large constants, as in a hash, is not."""
        lo, hi = self.graph.fact(op.results[0]).value_range
        if lo >= _LEAST and hi <= _MOST:
            return None
        if op.kind == "Cast" and (source := self.graph.fact(op.operands[0]).dtype):
            is_longer = source.kind == "u" and source.bits >= 32
            return f"a {source.onnx_name} may not fit" if is_longer else None
        if self.graph.has(op, Trait.MOVES_DATA):
            return None
        limit = {"Mul": _LARGE_FACTOR, "MatMul": _LARGE_FACTOR, "Add": _LARGE_TERM, "Sub": _LARGE_TERM}.get(
            op.kind
        )
        for value in op.operands if limit else ():
            tensor = self.graph.fact(value).value
            if limit and tensor is not None and (peak := max(map(abs, _extremes(tensor)))) >= limit:
                return f"with the constant {peak}, its result may overflow"
        return None
