"""Finds the float32 nodes that float16 cannot hold, from the ranges of their values.

Inputs and the results of weighted sums have no useful bound, so they are taken to fit. A value leaves that
ordinary range by a constant, a square, a sum or a cast, and comes back by a ratio or a bounded function.
"""

from __future__ import annotations

import math
from enum import Enum, auto

import numpy as np
from xdsl.ir import Operation, SSAValue

from ...dialects.onnx.node import is_absent
from ...dialects.onnx.operations import OnnxOp
from ...ops.traits import Trait
from ...values.dtypes import F16, F32
from ...values.tensor import Tensor
from ..framework.graph import Graph
from ..framework.inspection import visited

LARGEST = 2.0**15  # half of the range, so that a sum of two is finite
SMALLEST = 2.0**-14  # the smallest normal number
_LARGEST_FACTOR = 2.0**8
_LARGEST_WHOLE = 2**11


class Extent(Enum):
    """How a value leaves the ordinary range."""

    LARGE = auto()
    TINY = auto()
    INVERSE = auto()  # one over something, which a product brings back
    WHOLE = auto()  # from integers, so that it needs all its digits


_BOUNDED = frozenset("Cos Erf HardSigmoid Hardmax Sigmoid Sign Sin Softmax Tanh".split())
_RESCALING = _BOUNDED | frozenset(
    """Atan Attention BatchNormalization GroupNormalization InstanceNormalization LayerNormalization Log
    LpNormalization RMSNormalization""".split()
)
_GROWING = frozenset("Cosh CumProd CumSum Det ReduceL1 ReduceProd ReduceSum ReduceSumSquare Sinh".split())
_SQUARING_INSIDE = frozenset(
    """DFT GlobalLpPool LpNormalization LpPool LRN MeanVarianceNormalization ReduceL2 ReduceLogSum
    ReduceLogSumExp STFT""".split()
)
_READING_TYPE_ONLY = frozenset("Shape Size EyeLike".split())

# The operands in which a small error becomes a large one: coordinates, phases, scales and what is rounded.
_PRECISE_OPERANDS = {
    **dict.fromkeys(("Ceil", "Cos", "Floor", "Round", "Sin", "Tan"), (0,)),
    **dict.fromkeys(("Mod", "OneHot"), (0, 1)),
    **dict.fromkeys(
        ("DequantizeLinear", "GridSample", "MaxRoiPool", "QuantizeLinear", "RoiAlign", "Upsample"), (1,)
    ),
    "NonMaxSuppression": (0,),
    "Range": (0, 1, 2),
    "Resize": (1, 2),
    "detection.decode_boxes": (0, 1),
    "detection.nms": (0,),
    "detection.postprocess": (0, 2),
}


def peak_of(tensor: Tensor) -> float:
    """The largest finite magnitude."""
    array = (tensor.uniform() or tensor).array
    peak = max(-float(array.min(initial=0)), float(array.max(initial=0)))
    return peak if math.isfinite(peak) else float(np.abs(array[np.isfinite(array)]).max(initial=0))


class Magnitudes:
    """`wide` has the nodes that stay in float32, and `precise` the values that need every bit."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.extents: dict[SSAValue, Extent] = {}
        self.wide: set[Operation] = set()
        self.precise: set[SSAValue] = set()
        self._peaks: dict[SSAValue, float] = {}  # where one is known
        operations = list(visited(graph))
        for op in visited(graph):
            if isinstance(op, OnnxOp):
                self._forward(op)
        for op in reversed(operations):
            if isinstance(op, OnnxOp):
                self._backward(op)

    def _is_float(self, value: SSAValue) -> bool:
        return (
            not is_absent(value)
            and value in self.graph.table.facts
            and self.graph.table.get(value).dtype is F32
        )

    def _constant(self, value: SSAValue) -> Tensor | None:
        return self.graph.table.get(value).value if self._is_float(value) else None

    def _forward(self, op: OnnxOp) -> None:
        if op.kind in _READING_TYPE_ONLY:
            return
        if op.kind == "Yield" and (parent := op.parent_op()) is not None:
            for value, result in zip(reversed(op.operands), reversed(parent.results)):
                if value in self.extents:
                    self.extents[result] = self.extents[value]
            return
        if op.kind in _SQUARING_INSIDE or any(self._is_unfit(op, index) for index in range(len(op.operands))):
            self.wide.add(op)
        if op.kind == "Attention" and any(map(self.graph.is_used, op.results[3:])):
            self.extents[op.results[3]] = Extent.LARGE  # masked scores
            self.wide.add(op)
        for result in filter(self._is_float, op.results):
            tensor = op.attrs.get("value") if op.kind == "ConstantOfShape" else self._constant(result)
            peak = peak_of(tensor) if tensor is not None else self._proved_peak(op)
            if peak is not None:
                self._peaks[result] = peak
            if tensor is not None and peak is not None:
                extent = Extent.LARGE if peak > LARGEST else Extent.TINY if 0 < peak < SMALLEST else None
            else:
                extent = self._extent(op) if peak is None or peak > LARGEST else None
            if extent is not None:
                self.extents[result] = extent
                self.wide.add(op)
        if op.regions and any(x in self.extents for x in op.operands):
            arguments = (x for region in op.regions for block in region.blocks for x in block.args)
            self.extents |= dict.fromkeys(filter(self._is_float, arguments), Extent.LARGE)

    def _is_unfit(self, op: OnnxOp, index: int) -> bool:
        extent, tensor = self.extents.get(op.operands[index]), self._constant(op.operands[index])
        if tensor is None:
            return extent is not None
        is_bias = op.kind in ("Add", "Sub") or (index > 1 and self.graph.has(op, Trait.WEIGHTED_SUM))
        if extent is Extent.TINY and is_bias and tensor.size > 1 and not tensor.is_splat:
            return False
        if extent is None and (op.kind, index) in (("Div", 1), ("BatchNormalization", 4)):
            return bool(((tensor.array != 0) & (np.abs(tensor.array) < SMALLEST)).any())
        return extent is not None

    def _proved_peak(self, op: OnnxOp) -> float | None:
        if op.kind in _BOUNDED:
            return 1.0
        if (
            op.kind == "Cast"
            and (source := self.graph.fact(op.operands[0])).dtype
            and source.dtype.kind in "iub"
        ):
            peak = max(map(abs, source.value_range))
            return peak if peak <= _LARGEST_WHOLE else None
        floats = [x for x in op.operands if self._is_float(x)]
        peaks = [self._peaks[x] for x in floats if x in self._peaks]
        if op.kind == "Clip" and len(floats) == 3 and all(x in self._peaks for x in floats[1:]):
            bounds = [self.graph.scalar(x) for x in floats[1:]]
            is_plain = all(b is not None and (b == 0 or SMALLEST <= abs(b) <= LARGEST) for b in bounds)
            return max(map(abs, bounds)) if is_plain else None
        if not floats or len(peaks) < len(floats) or any(x in self.extents for x in floats):
            return None
        if self.graph.has(op, Trait.MOVES_DATA) or op.kind in ("Abs", "Neg", "Relu", "Max", "Min"):
            return max(peaks)
        return sum(peaks) if op.kind in ("Add", "Sub") else math.prod(peaks) if op.kind == "Mul" else None

    def _extent(self, op: OnnxOp) -> Extent | None:
        kind, graph = op.kind, self.graph
        if kind == "Cast":
            source = graph.fact(op.operands[0]).dtype
            if source is not None and source.is_integer:
                return Extent.WHOLE
            if source is not F32:
                return None if source is F16 else Extent.LARGE
        if kind in _RESCALING or graph.has(op, Trait.WEIGHTED_SUM):
            return None
        if kind in _GROWING or (
            kind == "Exp" and self._peaks.get(op.operands[0], math.inf) > math.log(LARGEST)
        ):
            return Extent.LARGE
        extents = [self.extents.get(x) if self._is_unfit(op, n) else None for n, x in enumerate(op.operands)]
        computed = [
            extent for x, extent in zip(op.operands, extents) if self._is_float(x) and not self._constant(x)
        ]
        if computed and all(extent is Extent.WHOLE for extent in computed) and Extent.LARGE not in extents:
            return Extent.WHOLE
        if kind == "Reciprocal":
            return Extent.INVERSE
        if kind == "Pow":
            exponent = graph.scalar(op.operands[1])
            if exponent is None or not 0 <= exponent <= 1:
                return Extent.INVERSE if exponent is not None and exponent < 0 else Extent.LARGE
        if kind == "Div" and self._constant(op.operands[1]) is None:
            if self._constant(op.operands[0]) is not None:
                return Extent.INVERSE
            if extents[1] is not None:
                return None
        if kind in ("Mul", "Div") and self._enlarges(op):
            return Extent.LARGE
        if (
            kind == "Mul"
            and Extent.INVERSE in extents
            and len(computed) == 2
            and extents[0] is not extents[1]
        ):
            return None
        if kind in ("Add", "Sub") and Extent.TINY in computed and None in computed:
            return None
        return next((each for each in (Extent.LARGE, Extent.INVERSE, Extent.TINY) if each in extents), None)

    def _enlarges(self, op: OnnxOp) -> bool:
        a, b = op.operands
        if op.kind == "Mul":
            return a is b or max(self._peaks.get(x, 0) for x in (a, b)) > _LARGEST_FACTOR
        divisor = self._constant(b)
        return divisor is not None and bool((np.abs(divisor.array) < 1 / _LARGEST_FACTOR).any())

    def _backward(self, op: OnnxOp) -> None:
        """A weighted sum has no last bits to keep, so the search ends there, unless it works on whole numbers."""
        places = _PRECISE_OPERANDS.get(op.kind, ())
        if op.kind == "Cast" and (dtype := self.graph.table.get(op.results[0]).dtype) and dtype.is_integer:
            places = (0,)
        parent = op.parent_op()
        if op.kind == "Yield" and parent is not None and not self.precise.isdisjoint(parent.results):
            places = range(len(op.operands))
        is_sum = self.graph.has(op, Trait.WEIGHTED_SUM) and op not in self.wide
        if not self.precise.isdisjoint(op.results) and not self._is_plain_sum(op):
            places = range(len(op.operands))
        needed = [op.operands[n] for n in places if n < len(op.operands) and self._is_float(op.operands[n])]
        self.precise.update(needed)
        if needed or (not is_sum and not self.precise.isdisjoint(op.results)):
            self.wide.add(op)

    def _is_plain_sum(self, op: OnnxOp) -> bool:
        """Whether `op` is a weighted sum of anything but whole numbers."""
        is_whole = any(self.extents.get(x) is Extent.WHOLE for x in op.operands)
        return self.graph.has(op, Trait.WEIGHTED_SUM) and not is_whole
