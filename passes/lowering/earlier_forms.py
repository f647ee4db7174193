"""How one node is written in an earlier opset, or why it cannot be.

A step is keyed by the operator and the version that it undoes.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from xdsl.ir import Attribute

from ...dialects.onnx.attributes import ReferenceAttr, encode
from ...dialects.onnx.node import is_absent
from ...dialects.onnx.operations import ConstantOp
from ...ops import schemas
from ...ops.schemas import Port, Schema
from ...values.dim import equal, less
from ...values.fact import RankUnknown
from ...values.tensor import Tensor
from ..framework.analysis.signatures import type_string
from ..framework.graph import Graph, Op, Value
from .version_steps import SAME_MEANING
from .versions import is_explained, moved_attributes, version_steps


class TooNew(Exception):
    """What a node has that the earlier opset lacks."""


@dataclass
class Form:
    """A node on its way from `op` to an earlier version. A tensor among `inputs` stands for a constant."""

    op: Op
    graph: Graph
    inputs: list[Value | Tensor | None]
    attributes: dict[str, Attribute]
    results: int

    def get(self, name: str) -> Any:
        return self.graph.attr(self.op, name)

    def drop(self, *names: str) -> None:
        for name in names:
            self.attributes.pop(name, None)

    def need(self, condition: object, lacking: str) -> None:
        if not condition:
            raise TooNew(lacking)


Step = Callable[[Form], None]
STEPS: dict[tuple[str, int], Step] = {}


def earlier_form(op: Op, graph: Graph, opset: int) -> Form | None:
    """None for a node that stays as it is. Raises `TooNew`."""
    if isinstance(op, ConstantOp):
        return _constant_form(op, graph, opset)
    new = graph.opsets.schema_of(op)
    if new is None or new.domain or new.version <= opset or not schemas.history(op.kind):
        return None
    old = schemas.standard_schema(op.kind, opset)
    if old is None or old.deprecated:
        first = next(schema for schema in schemas.history(op.kind) if not schema.deprecated)
        raise TooNew(f"the operator came with opset {first.version}")
    if any(isinstance(value, ReferenceAttr) for value in op.properties.values()):
        raise TooNew("one of its attributes is a parameter of a function that cannot be inlined")
    inputs: list[Value | Tensor | None] = [None if is_absent(x) else x for x in op.operands]
    form = Form(op, graph, inputs, dict(op.properties), len(op.results))
    for before, after in reversed(list(version_steps(old, new))):
        try:
            _undo(form, before, after)
        except RankUnknown:
            raise TooNew(f"its form before opset {after.version} needs a rank that is unknown") from None
        except TooNew as lacking:
            raise TooNew(f"{lacking} came with opset {after.version}") from None
    for port, value in lacking_types(op, graph, old):
        raise TooNew(f"in opset {opset}, its {port.name} cannot be {type_string(graph.fact(value))}")
    if op.kind == "Pow" and old.version < 12 and len({graph.fact(x).dtype for x in op.operands}) > 1:
        raise TooNew("an exponent of another type came with opset 12")
    return form


def lacking_types(op: Op, graph: Graph, old: Schema) -> list[tuple[Port, Value]]:
    """The operands and results whose types the version `old` does not allow."""
    return [
        (port, value)
        for ports, values in ((old.inputs, op.operands), (old.outputs, op.results))
        for index, value in enumerate(values)
        if not is_absent(value)
        and (port := schemas.port_at(ports, index))
        and (text := type_string(graph.fact(value)))
        and text not in old.types.get(port.type, (port.type,))
    ]


def _constant_form(op: ConstantOp, graph: Graph, opset: int) -> Form | None:
    tensor, schema = op.tensor, schemas.standard_schema("Constant", opset)
    if tensor is None or schema is None:
        return None
    if lacking_types(op, graph, schema):
        raise TooNew(f"opset {opset} has no {tensor.dtype.onnx_name}")
    is_known = op.properties.keys() <= schema.attributes.keys()
    return None if is_known else Form(op, graph, [], dict(ConstantOp.of(tensor).properties), 1)


def _undo(form: Form, old: Schema, new: Schema) -> None:
    if step := STEPS.get((old.name, new.version)):
        step(form)
    elif not is_explained(old, new):
        raise TooNew("a meaning that is unknown here")
    for name, position in moved_attributes(old, new).items():
        _move_to_attribute(form, name, old, position)
    for name in [name for name in form.attributes if name not in old.attributes]:
        spec, value = new.attributes.get(name), form.get(name)
        is_neutral = name == "dilations" and set(value) == {1}
        form.need(is_neutral or (spec and value == spec.default), f"{name} = {value!r}")
        form.drop(name)
    while form.inputs and form.inputs[-1] is None:
        form.inputs.pop()
    if form.inputs and schemas.port_at(old.inputs, len(form.inputs) - 1) is None:
        raise TooNew(f"the input {new.inputs[len(form.inputs) - 1].name}")
    while schemas.port_at(old.outputs, form.results - 1) is None:
        form.results -= 1
        is_used = form.graph.is_used(form.op.results[form.results])
        form.need(not is_used, f"the output {new.outputs[form.results].name}")


def _move_to_attribute(form: Form, name: str, old: Schema, position: int) -> None:
    given = form.inputs[position] if position < len(form.inputs) else None
    if given is None:
        return
    tensor = given if isinstance(given, Tensor) else form.graph.fact(given).value
    if tensor is None:
        raise TooNew(f"computing {name} at run time")
    form.inputs[position], kind = None, old.attributes[name].type
    if tensor.size:
        values = tensor.array.ravel().tolist()
        form.attributes[name] = encode(values if kind.endswith("s") else values[0], kind)
    else:
        form.need(old.name not in ("Squeeze", "Unsqueeze"), "an empty list of axes")


def step(*kinds: str, of: int) -> Callable[[Step], Step]:
    """The function runs first. Then inputs become attributes, and new attributes must have their defaults."""

    def register(function: Step) -> Step:
        STEPS.update({(kind, of): function for kind in kinds})
        return function

    return register


@step("Softmax", "LogSoftmax", "Hardmax", of=13)
def _normalize_last_axes(form: Form) -> None:
    axis = form.get("axis")
    if axis != -1:
        later = form.graph.fact(form.op.operands[0]).dims[axis:][1:]
        form.need(all(size == 1 for size in later), "working on one inner axis")
    form.attributes["axis"] = encode(axis)


@step("Reshape", of=14)
def _copy_zeros(form: Form) -> None:
    """Where a 0 in the target can only meet a 0 in the input, copying it changes nothing."""
    if form.get("allowzero"):
        x, target = map(form.graph.fact, form.op.operands)
        have, entries = x.shape or (), target.items
        is_same = entries is not None and (
            -1 in entries
            or all(
                less(0, size) or (axis < len(have) and equal(size, have[axis]))
                for axis, size in enumerate(entries)
            )
        )
        form.need(is_same, "allowzero = 1")
    form.drop("allowzero")


@step(*(kind for kind, versions in SAME_MEANING.items() if "Reduce" in kind and 18 in versions), of=18)
@step("ReduceSum", of=13)
def _reduce_named_axes(form: Form) -> None:
    if form.graph.ints(form.op, "axes", ()) != ():
        form.drop("noop_with_empty_axes")


@step("Split", of=18)
def _split_evenly(form: Form) -> None:
    if parts := form.get("num_outputs"):
        size = form.graph.fact(form.op.operands[0]).dims[form.get("axis")]
        form.need(size % parts == 0, "a last part that is smaller")
        form.drop("num_outputs")


@step("Dropout", of=12)
def _drop_nothing(form: Form) -> None:
    training = form.graph.operand(form.op, 2)
    form.need(training is None or form.graph.scalar(training) == 0, "training_mode")
    form.need(not any(map(form.graph.is_used, form.op.results[1:])), "a mask with a defined value")
    del form.inputs[1:]
    form.drop("seed")


@step("BatchNormalization", of=14)
def _use_stored_statistics(form: Form) -> None:
    form.need(not form.get("training_mode"), "training_mode = 1")
    form.results = 1


@step("BatchNormalization", of=15)
def _share_one_type(form: Form) -> None:
    form.need(len({form.graph.fact(x).dtype for x in form.op.operands}) == 1, "a mix of element types")


@step("Cast", "CastLike", "QuantizeLinear", of=19)
@step("Cast", "CastLike", of=24)
def _ignore_eight_bit_floats(form: Form) -> None:
    """These attributes concern only types that the earlier version lacks."""
    dtype = form.graph.fact(form.op.results[0]).dtype
    form.drop(*(("saturate", "round_mode") if dtype and dtype.is_native else ("round_mode",)))


@step("QuantizeLinear", "DequantizeLinear", of=13)
def _scale_whole_tensor(form: Form) -> None:
    form.need(form.graph.fact(form.op.operands[1]).size == 1, "a scale for each channel")
    form.drop("axis")


@step("QuantizeLinear", of=21)
def _type_by_zero_point(form: Form) -> None:
    scale, dtype = form.graph.fact(form.op.operands[1]), form.graph.fact(form.op.results[0]).dtype
    if form.get("output_dtype") and form.graph.operand(form.op, 2) is None:
        form.need(scale.static_shape is not None, "output_dtype")
        form.inputs[2:] = [Tensor.of(np.zeros(scale.static_shape or ()), dtype)]
    form.drop("output_dtype")


@step("QuantizeLinear", "DequantizeLinear", of=23)
def _compute_in_type_of_scale(form: Form) -> None:
    op, fact = form.op, form.graph.fact
    real = op.operands[0] if op.kind == "QuantizeLinear" else op.results[0]
    form.need(fact(real).dtype is fact(op.operands[1]).dtype, "a scale of another type")
    if op.kind == "DequantizeLinear":
        form.drop("output_dtype")


@step("Range", of=27)
def _stash_nothing(form: Form) -> None:
    """It concerns only 16-bit floats, which the earlier version lacks."""
    form.drop("stash_type")


@step("Resize", of=13)
def _state_empty_inputs(form: Form) -> None:
    form.inputs += [None] * (3 - len(form.inputs))
    for index in (1, 2):
        if form.inputs[index] is None:
            form.inputs[index] = Tensor.of(np.zeros(0, np.float32))


@step("Resize", of=18)
def _ignore_policy_of_scales(form: Form) -> None:
    if form.graph.operand(form.op, 3) is None:
        form.drop("keep_aspect_ratio_policy")


@step("RoiAlign", of=16)
def _keep_boxes_unshifted(form: Form) -> None:
    form.need(form.get("coordinate_transformation_mode") == "output_half_pixel", "half_pixel")
    form.drop("coordinate_transformation_mode")


@step("GridSample", of=20)
def _name_planar_modes(form: Form) -> None:
    form.need(form.graph.fact(form.op.operands[0]).rank == 4, "a rank other than 4")
    form.attributes["mode"] = encode(
        {"linear": "bilinear", "cubic": "bicubic"}.get(form.get("mode"), "nearest")
    )


@step("DFT", of=20)
def _state_axis(form: Form) -> None:
    (axis,) = form.graph.ints(form.op, "axis", (-2,)) or (None,)
    if axis is None:
        raise TooNew("computing axis at run time")
    form.inputs[2:] = [Tensor.of(np.int64(axis % form.graph.fact(form.op.operands[0]).rank))]


@step("HammingWindow", of=29)
def _have_former_coefficients(form: Form) -> None:
    form.need(np.allclose([form.get("alpha"), form.get("beta")], [25 / 46, 21 / 46], 1e-7, 0), "its alpha")
    form.drop("alpha", "beta")


@step("MeanVarianceNormalization", of=29)
def _state_axes(form: Form) -> None:
    """onnx's checker expands the earlier version, and fails there on omitted axes."""
    form.attributes["axes"] = encode(list(form.get("axes")), "ints")


@step("OptionalHasElement", of=18)
def _have_an_input(form: Form) -> None:
    form.need(any(form.inputs), "omitting the input")


@step("Gemm", of=29)
def _multiply_matrices(form: Form) -> None:
    form.need(form.graph.fact(form.op.operands[0]).rank == 2, "a rank other than 2")
    if form.get("beta") == 0:
        del form.inputs[2:]


@step("ScatterND", of=29)
def _index_some_axis(form: Form) -> None:
    form.need(form.graph.fact(form.op.operands[1]).dims[-1] != 0, "an empty index")


@step("Mod", of=28)
def _floor_integers_only(form: Form) -> None:
    dtype = form.graph.fact(form.op.results[0]).dtype
    form.need(form.get("fmod") or (dtype and dtype.is_integer), "fmod = 0 on floats")


@step("BitShift", of=28)
def _shift_within_the_type(form: Form) -> None:
    amount = form.graph.fact(form.op.operands[1])
    form.need(amount.dtype and amount.value_range[1] < amount.dtype.bits, "shifting all bits out")


@step("AveragePool", "MaxPool", of=22)
def _start_windows_inside(form: Form) -> None:
    """Earlier versions count a last window that starts in the padding."""
    if form.get("ceil_mode") and form.get("auto_pad") == "NOTSET":
        form.need(not any(starts_in_padding(form.op, form.graph)), "leaving out a window in the padding")


def starts_in_padding(op: Op, graph: Graph) -> list[bool]:
    """For each axis of a pool with ceil_mode, whether rounding up may give a window that has no element."""
    kernel, found = graph.attr(op, "kernel_shape"), []
    strides, dilations = (graph.attr(op, name) or [1] * len(kernel) for name in ("strides", "dilations"))
    pads, sizes = graph.attr(op, "pads") or [0] * 2 * len(kernel), graph.fact(op.operands[0]).dims[2:]
    for size, width, stride, gap, before, after in zip(
        sizes, kernel, strides, dilations, pads, pads[len(kernel) :]
    ):
        reach = (width - 1) * gap + 1
        if isinstance(size, int):
            found.append(-(-(size + before + after - reach) // stride) * stride >= size + before)
        else:
            found.append(stride + after > reach)
    return found


def _refuse_values(kind: str, version: int, name: str, *values: str) -> None:
    """For a version whose only news is further values of an attribute."""
    STEPS[kind, version] = lambda form: form.need(
        form.get(name) not in values, f"{name} = {form.get(name)!r}"
    )


_refuse_values("Pad", 19, "mode", "wrap")
_refuse_values("Resize", 19, "coordinate_transformation_mode", "half_pixel_symmetric")
_refuse_values("ScatterElements", 18, "reduction", "max", "min")
_refuse_values("ScatterND", 18, "reduction", "max", "min")
