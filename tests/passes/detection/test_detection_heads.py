"""Whole heads: fused, compiled with the threshold first, and padded. onnxruntime on the original is the reference."""

import os
import subprocess

import numpy as np
import onnx
import pytest
from detection_heads import HEADS, each_class, every_pair, regrouped, scenes
from detection_results import assert_same, operators, runner
from models_in_text import OPT, for_onnx, kinds, model

import xonnx
from xonnx.api.files import module_from
from xonnx.formats.onnx.writer import write_model
from xonnx.passes.detection.extension import PadDetectionsPass
from xonnx.passes.framework.options import Options
from xonnx.passes.framework.passes import OptimizePass
from xonnx.passes.static_shapes.extension import VerifyStaticShapesPass
from xonnx.values.errors import InputError, InvalidModelError

# Which of two nearly equal probabilities is greater depends on the runtime's exponential.
AS_ONNXRUNTIME = [name for name in HEADS if name not in ("each class", "every pair of a softmax")]


@pytest.mark.parametrize("name", HEADS)
def test_the_threshold_comes_first_and_no_bit_changes(name):
    head = HEADS[name]
    assert "NonMaxSuppression" not in operators(xonnx.optimize(module_from(head), require_fusion=True))
    program, plain = xonnx.compile(head), xonnx.compile(head, optimize=False)
    for boxes, raw in scenes(head):
        odd = raw.copy()
        odd.flat[::37], odd.flat[5::41], odd.flat[7::43], odd.flat[9::47] = np.nan, np.inf, -np.inf, 3e38
        edge = np.float32(np.log(0.3 / 0.7)) * (1 + np.arange(raw.size).reshape(raw.shape) % 9 * 6e-8 - 24e-8)
        for scores in (raw, odd, edge.astype(np.float32)):
            for ours, theirs in zip(program(boxes, scores), plain(boxes, scores), strict=True):
                np.testing.assert_array_equal(ours, theirs, strict=True)
        if name in AS_ONNXRUNTIME:
            assert_same(program(boxes, raw), runner(head)(boxes, raw))


@pytest.mark.parametrize("name", HEADS)
def test_padding_gives_static_shapes_before_or_after_optimising(name):
    head, steps, modules = HEADS[name], [OptimizePass(), PadDetectionsPass(outputs=True)], []
    for order in (steps, steps[::-1]):
        modules.append(module_from(head))
        for step in (*order, VerifyStaticShapesPass()):
            step.run(modules[-1], Options())
    programs = [xonnx.compile(module, optimize=False) for module in modules]
    programs += [runner(write_model(for_onnx(modules[0])))] * (name in AS_ONNXRUNTIME)
    for arrays in scenes(head):
        wanted, (first, *others) = (
            xonnx.compile(head, optimize=False)(*arrays),
            [p(*arrays) for p in programs],
        )
        for other in others:
            assert_same(other, first)
        assert [count.tolist() for count in first[len(wanted) :]] in ([], [[len(wanted[0])]])
        assert_same([ours[: len(theirs)] for ours, theirs in zip(first, wanted)], wanted)
        assert not any(ours[len(theirs) :].any() for ours, theirs in zip(first, wanted))


def test_classes_are_ranked_at_once_only_if_they_are_neighbours():
    assert xonnx.compile(each_class()).source.count("TopK(") == 2
    assert xonnx.compile(each_class("132")).source.count("TopK(") == 3


def test_scores_below_the_filler_of_the_table_are_not_regrouped():
    head = regrouped(threshold="")
    assert "ScatterND" in operators(xonnx.optimize(module_from(head)))
    assert "ScatterND" not in operators(xonnx.optimize(module_from(regrouped())))


def test_boxes_are_padded_through_roi_align():
    head = model(
        """(float[9,4] boxes, float[9] scores, float[1,2,8,8] map) => (float[?,3] y)
        <int64 i0 = {0}, int64 i2 = {2}, int64[1] v0 = {0}, int64[2] v01 = {0, 1}, int64[1] most = {6},
        float half = {0.5}, float[2,3] w = {1, 2, 3, 4, 5, 6}> {
            b3 = Unsqueeze(boxes, v0)  s3 = Unsqueeze(scores, v01)  rows = NonMaxSuppression(b3, s3, most, half, half)
            keep = Gather<axis = 1>(rows, i2)  images = Gather<axis = 1>(rows, i0)  kept = Gather(boxes, keep)
            pooled = RoiAlign(map, kept, images)  features = Flatten(pooled)  y = Gemm(features, w) }"""
    )
    PadDetectionsPass(outputs=True).run(module := module_from(head), Options())
    VerifyStaticShapesPass().run(module, Options())
    random = np.random.default_rng(0)
    arrays = [np.sort(8 * random.random((9, 4))), random.random(9), random.random((1, 2, 8, 8))]
    arrays = [array.astype(np.float32) for array in arrays]
    y, (count,) = runner(write_model(for_onnx(module)))(*arrays)
    assert y.shape == (6, 3) and 0 < count < 6
    assert_same([y[:count]], runner(head)(*arrays))


def test_a_filtered_value_times_a_whole_one_is_batched():
    loop = model(
        """(float[B,3] x) => (float[?,3] y) <int64 i0 = {0}, float zero = {0}, bool yes = {1},
        float[1,1,4] box = {0, 0, 1, 1}, float[1,1,1] score = {1}, int64[1] one = {1}> {
            shape = Shape(x)  n = Gather(shape, i0)
            y = Loop(n, yes) <body = each (int64 i, bool go) => (bool on, float[3] out) {
                on = Identity(go)  row = Gather(x, i)  good = Greater(row, zero)  some = Compress(row, good)
                product = Mul(some, row)  top = ReduceMax(row)  s = Mul(score, top)
                rows = NonMaxSuppression(box, s, one)  size = Size(rows)  more = Cast<to = 1>(size)
                out = Add(product, more) }> }"""
    )
    module, x = xonnx.optimize(module_from(loop)), np.float32([[1, 2, 3], [-1, 4, -2]])
    assert "Loop" not in operators(module)
    assert_same(runner(write_model(for_onnx(module)))(x), runner(loop)(x))


def test_sizes_that_follow_from_those_of_inputs_are_static():
    text = """(float[1,1,H,W] x) => (float[1,1,?,?] y) <float half = {0.5}> {
        read = %s  real = Cast<to = 1>(read)  less = Mul(real, half)  up = Ceil(less)
        sizes = Cast<to = 7>(up)  y = Resize(x, , , sizes) }"""
    VerifyStaticShapesPass().run(module_from(model(text % "Shape(x)")), Options())
    from_data = text % "Shape(x)  peak = ReduceMax<keepdims = 0>(x)"
    with pytest.raises(InvalidModelError, match="depend on data"):
        VerifyStaticShapesPass().run(
            module_from(model(from_data.replace("real, half", "real, peak"))), Options()
        )


def test_filters_by_one_mask_share_their_size():
    text = """(float[N] x, float[N] z, float t) => (bool[1] same) {
        mask = Greater(x, t)  other = Less(x, t)  y = Mul(x, x)  a = Compress(x, mask)  b = Compress(y, %s)
        m = Shape(a)  n = Shape(b)  same = Equal(m, n) }"""
    assert "Compress" not in kinds(xonnx.optimize(model(text % "mask")))
    assert "Compress" in kinds(xonnx.optimize(model(text % "other")))


@pytest.mark.parametrize(
    ("step", "length"), [("Concat<axis = 0>(all, x)", 602), ("Concat<axis = 0>(all, all)", None)]
)
def test_what_grows_by_a_fixed_step_has_a_size_from_the_trip_count(step, length):
    loop = model(f"""(float[2] x) => (float[?] y) <int64 n = {{300}}, bool yes = {{1}}> {{
        y = Loop(n, yes, x) <body = each (int64 i, bool go, float[?] all) => (bool on, float[?] more) {{
            on = Identity(go)  more = {step} }}> }}""")
    (size,) = xonnx.optimize(loop).graph.output[0].type.tensor_type.shape.dim
    assert (size.dim_value or None) == length


def test_require_fusion_needs_an_nms_and_no_work_on_all_boxes():
    with pytest.raises(InputError, match="no NMS"):
        xonnx.optimize(model("(float[2] x) => (float[2] y) { y = Relu(x) }"), require_fusion=True)
    with pytest.raises(InputError, match=r"Tanh\)? is left outside"):
        xonnx.optimize(every_pair("p = Tanh(raw)"), require_fusion=True)


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="needs a terminal")
def test_a_terminal_gets_a_line_for_each_nms(tmp_path):
    onnx.save(regrouped(), path := tmp_path / "head.onnx")
    screen, terminal = os.openpty()
    subprocess.run([*OPT, path, "-O", "-o", tmp_path / "out.mlir"], stderr=terminal, check=True, timeout=120)
    os.close(terminal)
    shown = os.read(screen, 1 << 16).decode()
    os.close(screen)
    assert shown.count("fused with the choice of its rows, which are padded") == 1
