"""What changed from one version of an operator to the next, where the schemas alone do not tell.

A step is keyed by the operator and the version that it leads to.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from xdsl.ir import Attribute, Block, Region

from ...dialects.onnx.attributes import decode, encode
from ...dialects.onnx.node import is_absent
from ...dialects.onnx.operations import YieldOp, class_of_kind
from ...dialects.onnx.types import UNKNOWN_TYPE
from ...ops.schemas import Schema
from ...values.dim import Dim, less
from ...values.dtypes import F16, F32, F64, DType
from ...values.errors import UnsupportedError
from ..framework.graph import Graph, Op, Value
from ..framework.size_reads import reshaped_like


@dataclass
class Node:
    """A node on its way from `op` to a later version. `finish` maps its results to those of `op`."""

    op: Op
    graph: Graph
    schema: Schema
    inputs: list[Value | None]
    attributes: dict[str, Attribute]
    outputs: list[Attribute]
    regions: list[Region]
    finish: list[Callable[[Sequence[Value]], Sequence[Value]]] = field(default_factory=list)

    def get(self, name: str) -> Any:
        return (
            decode(self.attributes[name]) if name in self.attributes else self.schema.attributes[name].default
        )

    def set(self, **attributes: Any) -> None:
        self.attributes |= {name: encode(value) for name, value in attributes.items()}

    def input(self, index: int) -> Value:
        value = self.inputs[index]
        assert value is not None
        return value

    def set_input(self, index: int, value: Value | None) -> None:
        self.inputs += [None] * (index + 1 - len(self.inputs))
        self.inputs[index] = value

    @property
    def dtype(self) -> DType | None:
        return self.graph.fact(self.input(0)).dtype

    def like_data(self, values: Any) -> Value:
        """A constant of the first input's element type."""
        if self.dtype is not None:
            with np.errstate(over="ignore"):
                return self.graph.constant(np.asarray(values).astype(self.dtype.numpy))
        if not self.graph.supports("CastLike"):
            raise UnsupportedError("the element type of its input is unknown")
        return self.graph.emit("CastLike", self.graph.constant(values, F32), self.input(0))

    def then(self, change: Callable[[Value], Value], index: int = 0) -> None:
        self.finish.append(lambda results: [change(v) if i == index else v for i, v in enumerate(results)])


Step = Callable[[Node], None]
STEPS: dict[tuple[str, int], Step] = {}

SUCCESSORS = {"Upsample": "Resize", "Scatter": "ScatterElements"}
"""Deprecated operators, and those that took their place with the same inputs and attributes."""

_REDUCTIONS = "L1 L2 LogSum LogSumExp Max Mean Min Prod SumSquare".split()

SAME_MEANING = {
    "ArgMax": (12,),
    "ArgMin": (12,),
    "Attention": (24, 25),
    "AveragePool": (7, 10, 19),
    "Cast": (19, 24),
    "CastLike": (19, 24),
    "CausalConvWithState": (29,),
    "Constant": (11, 12),
    "DepthToSpace": (11,),
    "DequantizeLinear": (13, 21, 23),
    "Dropout": (12,),
    "GRU": (14,),
    "GatherND": (12,),
    "Gemm": (11,),
    "LSTM": (14,),
    "LabelEncoder": (4,),
    "LinearAttention": (29,),
    "LpPool": (18,),
    "MaxPool": (8, 10),
    "MeanVarianceNormalization": (29,),
    "OptionalHasElement": (18,),
    "Pad": (11, 18),
    "QuantizeLinear": (13, 19, 21, 23),
    "RNN": (14,),
    "Range": (27,),
    "ReduceSum": (13,),
    "Reshape": (14,),
    "Resize": (18,),
    "Scatter": (11,),
    "ScatterElements": (16,),
    "ScatterND": (16,),
    "Shape": (15,),
    "Slice": (10,),
    "SpaceToDepth": (28,),
    "TopK": (11,),
    "TreeEnsembleClassifier": (3,),
    "TreeEnsembleRegressor": (3,),
    "Upsample": (10,),
    **{f"Reduce{name}": (18,) for name in _REDUCTIONS},
}
"""Versions in which leaving out what is new gives the former meaning."""


def step(*kinds: str, to: int) -> Callable[[Step], Step]:
    """The function runs first, on the former version; then attributes that became inputs move."""

    def register(function: Step) -> Step:
        STEPS.update({(kind, to): function for kind in kinds})
        return function

    return register


@step("Softmax", "LogSoftmax", "Hardmax", to=13)
def _normalize_one_axis(node: Node) -> None:
    """They took all axes from `axis` on as one."""
    graph, x, axis = node.graph, node.input(0), node.get("axis")
    shape = graph.fact(x).shape
    if shape:
        wide = [index for index in range(axis % len(shape), len(shape)) if shape[index] != 1]
        if len(wide) <= 1:
            return node.set(axis=wide[0] if wide else -1)
    node.set(axis=-1)
    if axis != -1:
        node.inputs[0] = graph.emit("Flatten", x, axis=axis)
        node.then(lambda y: _unflattened(y, x, axis, graph))


def _unflattened(y: Value, x: Value, axis: int, graph: Graph) -> Value:
    """Before opset 14 a 0 in Reshape's target copies a size, so `y` first gets a 0 wherever `x` has one."""
    shape = graph.fact(x).shape
    at_risk = shape and shape[1 if axis % len(shape) else 0 :]
    if not graph.supports("Reshape", 14) and (at_risk is None or not all(map(_is_positive, at_risk))):
        y = graph.emit("Expand", graph.emit("Reshape", y, [-1]), graph.emit("Min", graph.emit("Shape", x), 1))
    return reshaped_like(y, x, graph)


def _is_positive(size: Dim) -> bool:
    return bool(less(0, size))


@step("Add", "Sub", "Mul", "Div", "Pow", "And", "Or", "Xor", "Equal", "Greater", "Less", to=7)
def _align_second_input(node: Node) -> None:
    """With broadcast = 1, the second input started at `axis` of the first."""
    graph, axis = node.graph, node.get("axis") if node.get("broadcast") else None
    node.attributes.clear()
    if axis is not None:
        whole, part = (graph.fact(node.input(index)).shape for index in (0, 1))
        if whole is None or part is None:
            raise UnsupportedError("it broadcasts from an axis, and the rank of an input is unknown")
        if axes := list(range(len(part), len(whole) - axis % max(len(whole), 1))):
            node.inputs[1] = graph.emit("Unsqueeze", node.input(1), axes=axes)


@step("Gemm", "GRU", "LSTM", "RNN", to=7)
def _drop_permissions(node: Node) -> None:
    """These attributes allowed what is always allowed since."""
    node.attributes.pop("broadcast", None)
    node.attributes.pop("output_sequence", None)


@step("BatchNormalization", "Dropout", to=7)
def _drop_test_mode(node: Node) -> None:
    """Since then, BatchNormalization trains if it has further outputs, and Dropout never does."""
    has_statistics = node.op.kind != "Dropout" and not all(map(is_absent, node.op.results[1:]))
    if bool(node.get("is_test")) == has_statistics:
        raise UnsupportedError(
            f"later versions cannot say is_test = {node.get('is_test')} with these outputs"
        )
    node.attributes.pop("is_test", None)


@step("PRelu", to=7)
def _align_slope(node: Node) -> None:
    """A vector of slopes had one for each channel."""
    x, slope = (node.graph.fact(node.input(index)).shape for index in (0, 1))
    if x is None or slope is None:
        raise UnsupportedError("the rank of an input is unknown")
    if len(slope) == 1 and slope != (1,) and len(x) > 2:
        node.inputs[1] = node.graph.emit("Unsqueeze", node.input(1), axes=list(range(1, len(x) - 1)))


@step("Upsample", to=7)
def _list_scales(node: Node) -> None:
    scales, mode = [1.0, 1.0, node.get("height_scale"), node.get("width_scale")], node.get("mode")
    node.attributes.clear()
    node.set(scales=scales, mode=mode.removeprefix("bi"))


@step("Clip", to=11)
def _keep_float_limits(node: Node) -> None:
    """An omitted bound was that of float32, whatever the element type."""
    if node.dtype in (F16, F64):
        node.set(min=node.get("min"), max=node.get("max"))


@step("Split", to=18)
def _count_parts(node: Node) -> None:
    if len(node.inputs) < 2 or node.inputs[1] is None:
        node.set(num_outputs=len(node.outputs))


@step("Dropout", to=10)
def _mask_of_bools(node: Node) -> None:
    if len(node.outputs) > 1 and node.graph.is_used(node.op.results[1]):
        dtype, x, emit = node.dtype, node.input(0), node.graph.emit
        node.then(lambda mask: emit("Cast", mask, to=dtype) if dtype else emit("CastLike", mask, x), 1)


@step("BatchNormalization", to=9)
def _statistics_per_channel(node: Node) -> None:
    """With spatial = 0, every element of a sample was a channel."""
    graph, spatial, old = node.graph, node.get("spatial"), node.op.operands
    node.attributes.pop("spatial", None)
    if not spatial:
        node.inputs = [
            graph.emit("Flatten", old[0], axis=1),
            *(graph.emit("Reshape", v, [-1]) for v in old[1:]),
        ]
        node.then(lambda y: reshaped_like(y, old[0], graph))
        for index in range(1, len(node.outputs)):
            if graph.is_used(node.op.results[index]):
                node.then(lambda statistic: reshaped_like(statistic, old[3], graph), index)


@step("BatchNormalization", to=14)
def _state_training(node: Node) -> None:
    """Having more than one output meant training."""
    if any(map(node.graph.is_used, node.op.results[3:])):
        raise UnsupportedError("its outputs saved_mean and saved_var are used, and later versions lack them")
    if not all(map(is_absent, node.op.results[1:])):
        node.set(training_mode=1)
        node.outputs = [UNKNOWN_TYPE] * 3


@step("GroupNormalization", to=21)
def _parameters_per_channel(node: Node) -> None:
    """The scale and the bias had an element for each group."""
    graph, x, groups = node.graph, node.input(0), node.get("num_groups")
    shape = graph.fact(x).shape
    channels = shape[1] if shape else None
    for index in (1, 2):
        given = node.input(index)
        known = graph.array(given)
        if isinstance(channels, int) and known is not None and known.shape == (groups,):
            node.inputs[index] = graph.constant(np.repeat(known, channels // groups))
        elif channels != groups:
            width = graph.emit("Div", graph.emit("Shape", x, start=1, end=2), [groups])
            rows = graph.emit("Expand", graph.emit("Unsqueeze", given, axes=[1]), width)
            node.inputs[index] = graph.emit("Reshape", rows, [-1])
    if node.dtype is F64:
        node.set(stash_type=F64.code)


@step("Resize", to=11)
def _state_sampling(node: Node) -> None:
    """Coordinates were asymmetric, and were rounded down, but up on an axis that shrinks."""
    graph, (x, scales) = node.graph, node.inputs
    roi, factors = graph.constant(np.zeros(0, np.float32)), graph.array(scales)
    node.inputs = [x, roi, scales]
    node.set(coordinate_transformation_mode="asymmetric")
    if node.get("mode") != "nearest":
        return node.set(mode="linear")
    node.set(nearest_mode="floor")
    if node.op.kind == "Upsample" or (factors is not None and (factors >= 1).all()):
        return None
    if factors is not None and (factors <= 1).all():
        return node.set(nearest_mode="ceil")
    if factors is None:
        down, up = graph.emit("Min", scales, 1.0), graph.emit("Max", scales, 1.0)
    else:
        down, up = graph.constant(np.minimum(factors, 1)), graph.constant(np.maximum(factors, 1))
    shrunk = graph.emit(
        "Resize", x, roi, down, coordinate_transformation_mode="asymmetric", nearest_mode="ceil"
    )
    node.inputs = [shrunk, roi, up]
    return None


@step("Resize", to=13)
def _omit_empty_inputs(node: Node) -> None:
    """Unused inputs were empty tensors, and there was one more coordinate mode."""
    coordinates = node.get("coordinate_transformation_mode")
    if coordinates == "tf_half_pixel_for_nn":
        if (node.get("mode"), node.get("nearest_mode")) != ("nearest", "floor"):
            raise UnsupportedError("later versions have tf_half_pixel_for_nn only as nearest with floor")
        node.set(coordinate_transformation_mode="half_pixel", nearest_mode="round_prefer_ceil")
    if coordinates != "tf_crop_and_resize":
        node.inputs[1] = None
    for index, value in enumerate(node.inputs[2:], 2):
        if value is not None and node.graph.fact(value).shape == (0,):
            node.inputs[index] = None


@step("RoiAlign", to=16)
def _keep_unshifted_boxes(node: Node) -> None:
    node.set(coordinate_transformation_mode="output_half_pixel")


@step("GridSample", to=20)
def _rename_modes(node: Node) -> None:
    node.set(mode=node.get("mode").removeprefix("bi"))


@step("DFT", to=20)
def _state_axis(node: Node) -> None:
    """The default was axis 1, and is the last axis of the signal."""
    node.set_input(2, node.graph.constant(node.get("axis")))
    node.attributes.pop("axis", None)


@step("HammingWindow", to=29)
def _keep_coefficients(node: Node) -> None:
    node.set(alpha=25 / 46, beta=21 / 46)


@step("Erf", to=13)
@step("ReduceLogSum", "ReduceLogSumExp", to=28)
def _compute_integers_as_floats(node: Node) -> None:
    dtype, emit = node.dtype, node.graph.emit
    if dtype is not None and dtype.is_integer:
        node.inputs[0] = emit("Cast", node.input(0), to=F32 if node.op.kind == "Erf" else F64)
        node.then(lambda y: emit("Cast", y, to=dtype))


@step("Scan", to=9)
def _scan_each_sample(node: Node) -> None:
    """Every input and output had a batch axis, which an outer Scan now walks."""
    lengths, *inputs = node.inputs
    if lengths is not None:
        raise UnsupportedError("it has the input sequence_lens, which later versions lack")
    attributes = {"num_scan_inputs": node.attributes["num_scan_inputs"]}
    if "directions" in node.attributes:
        attributes["scan_input_directions"] = node.attributes["directions"]
    body = Block(arg_types=[UNKNOWN_TYPE] * len(inputs))
    inner = class_of_kind("Scan").make(body.args, node.outputs, attributes, {}, node.regions)
    body.add_ops([inner, YieldOp.make(inner.results, ())])
    node.inputs, node.attributes, node.regions = inputs, {}, [Region(body)]
    node.set(num_scan_inputs=len(inputs))


@step("LabelEncoder", to=2)
@step("TreeEnsembleClassifier", "TreeEnsembleRegressor", to=5)
def _refuse_models(node: Node) -> None:
    raise UnsupportedError("later versions describe the model in another way")
