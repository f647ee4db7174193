"""Batching, fusion and padding on real boxes: onnxruntime on the original is the reference."""

import random

import numpy as np
import onnx
import pytest
from detection_models import (
    DEPENDENT_LOOPS,
    FILTER_FIRST,
    LOOPS,
    STEPS,
    by_scan_output,
    one_image,
    whole_batch,
    with_steps,
    without_exp,
)
from detection_results import assert_same, operators, runner
from models_in_text import for_onnx, kinds, model, opt_process

import xonnx
from xonnx.api.files import module_from
from xonnx.driver.report import Report
from xonnx.formats.onnx.writer import write_model
from xonnx.passes.detection.extension import BatchLoopsPass, PadDetectionsPass
from xonnx.passes.framework.options import Options
from xonnx.passes.static_shapes.extension import VerifyStaticShapesPass
from xonnx.values.errors import InputError, InvalidModelError

# After no trips these fail in onnxruntime, or have sizes that it makes up.
NEEDS_AN_IMAGE = ("stacked list", "joined list", "scan", "longest, in a second loop")


def scene(batch, count=20):
    """Scores tie. The second image has no detection, and the third has one."""
    rng = np.random.default_rng(batch)
    low = rng.integers(0, 4, (batch, count, 2))
    boxes = np.concatenate([low, low + rng.integers(1, 4, (batch, count, 2))], 2).astype(np.float32)
    scores = rng.integers(0, 9, (batch, count)).astype(np.float32) / 8
    scores[1:2], scores[2:3, 1:], scores[2:3, :1] = 0, 0, 1
    return boxes, scores


def batched(original):
    """Even where -O would keep the loop, as it is faster."""
    BatchLoopsPass().run(module := module_from(original), Options())
    return xonnx.optimize(write_model(for_onnx(module)))


def test_a_loop_that_filters_many_boxes_stays_where_that_is_faster():
    original, report = LOOPS["filter first"], Report()
    assert "Loop" in kinds(xonnx.optimize(original, report=report))
    assert any("the loop is faster" in remark.message for remark in report.remarks)
    assert "for " in xonnx.compile(original).source
    assert "Loop" not in operators(xonnx.optimize(module_from(original)))
    assert "Loop" not in kinds(xonnx.optimize(by_scan_output(select=FILTER_FIRST, boxes=20)))


@pytest.mark.parametrize("name", LOOPS)
def test_loop_is_batched(name):
    original = LOOPS[name]
    small = batched(original) if name == "filter first" else xonnx.optimize(original)
    onnx.checker.check_model(small, full_check=True)
    assert not {"Loop", "Scan", "If"} & set(kinds(small))
    assert kinds(xonnx.optimize(small)) == kinds(small)
    scenes = [scene(1), scene(5), (scene(2)[0], np.zeros((2, 20), np.float32))]
    scenes += [scene(0)] * (name not in NEEDS_AN_IMAGE) + [scene(2, 0), scene(3, 2)] * ("fixed" not in name)
    reference, programs = runner(original), (runner(small), xonnx.compile(original))
    for arrays in scenes:
        for program in programs:
            assert_same(program(*arrays), reference(*arrays))


def test_the_usual_loop_becomes_one_operation():
    module = xonnx.optimize(module_from(LOOPS["scan output"]))
    # The scores may have more rows than the loop has trips.
    assert operators(module) == ["Shape", "Slice", "Unsqueeze", "detection.nms"]


@pytest.mark.parametrize("reason", DEPENDENT_LOOPS)
def test_dependent_loop_stays_and_says_why(reason):
    original, report = DEPENDENT_LOOPS[reason], Report()
    assert "Loop" in kinds(xonnx.optimize(original, report=report))
    (remark,) = (r for r in report.remarks if (r.kind, r.rule) == ("missed", "batch_detection_loop"))
    assert reason.removeprefix("a trip reads ") in remark.message
    assert_same(xonnx.compile(original)(*scene(4)), runner(original)(*scene(4)))
    with pytest.raises(InputError, match="missed batch_detection_loop"):
        xonnx.optimize(original, require_fusion=True)


def encoded(count):
    boxes, scores = scene(1, count)
    return np.random.default_rng(0).normal(size=(count, 4)).astype(np.float32), boxes[0], scores[0]


def test_decoding_in_the_manner_of_torchvision_is_fused():
    original = one_image()
    found = operators(xonnx.optimize(module_from(original), require_fusion=True))
    assert "detection.postprocess" in found and not {"Exp", "If", "Gather", "Pad"} & set(found)
    assert_same(xonnx.compile(original)(*encoded(60)), runner(original)(*encoded(60)))


def test_decoding_with_unknown_sizes_may_broadcast_one_anchor():
    original = one_image(count="?")
    assert "detection.postprocess" in operators(xonnx.optimize(module_from(original)))
    codes, anchors, scores = encoded(60)
    for arrays in (encoded(0), encoded(1), encoded(60), (codes, anchors[:1], scores)):
        assert_same(xonnx.compile(original)(*arrays), runner(original)(*arrays))


def test_other_decoding_is_not_fused():
    original, report = without_exp(), Report()
    assert "detection.nms" in operators(xonnx.optimize(module_from(original), report=report))
    assert {r.rule for r in report.remarks if r.kind == "missed"} == {"fuse_postprocess", "rounding"}
    assert_same(xonnx.compile(original)(*encoded(60)), runner(original)(*encoded(60)))


def test_an_onnx_file_gets_no_fusion_that_would_grow_it():
    small = xonnx.optimize(one_image(), require_fusion=False)
    assert kinds(small) == kinds(xonnx.optimize(one_image(), skip=["fuse_nms", "drop_nms_guard"]))
    assert_same(runner(small)(*encoded(60)), runner(one_image())(*encoded(60)))


def test_padding_changes_outputs_only_when_asked():
    original, module = whole_batch(), module_from(whole_batch())
    PadDetectionsPass().run(module, Options())
    assert_same(xonnx.compile(module)(*scene(4)), runner(original)(*scene(4)))
    with pytest.raises(InvalidModelError, match="depend on data at 1 operation") as caught:
        VerifyStaticShapesPass().run(module, Options())
    assert "NonMaxSuppression" in caught.value.notes[0] and "--pad-detections" in caught.value.notes[1]

    PadDetectionsPass(outputs=True).run(module, Options())
    VerifyStaticShapesPass().run(module, Options())
    written = write_model(for_onnx(module))
    assert [output.name for output in written.graph.output] == ["y", "best", "y_count"]
    for program in (xonnx.compile(module), runner(written)):
        for batch in (0, 1, 4):
            rows, best, (count,) = program(*scene(batch))
            assert len(rows) == len(best) == 6 * batch and not rows[count:].any() and not best[count:].any()
            assert_same([rows[:count], best[:count]], runner(original)(*scene(batch)))


def test_only_a_detection_pass_reports_unasked(tmp_path):
    onnx.save(DEPENDENT_LOOPS["CumSum"], path := tmp_path / "model.onnx")
    assert opt_process(path, "-O").stderr == b""
    assert (
        b"missed batch_detection_loop: the node that makes 'out'" in opt_process(path, "--batch-loops").stderr
    )
    strict = opt_process(path, "-O", "--require-fusion", "-o", tmp_path / "out.onnx")
    assert strict.returncode == 1 and b"CumSum" in strict.stderr and not (tmp_path / "out.onnx").exists()


def check_steps(steps):
    """Whether the loop was batched. Batched or not, the results must be the same."""
    original = with_steps(steps)
    small = batched(original)
    reference, programs = runner(original), (runner(small), xonnx.compile(original))
    for arrays in (scene(5), scene(1), scene(0), scene(3, 2)):
        for program in programs:
            assert_same(program(*arrays), reference(*arrays))
    return "Loop" not in kinds(small)


@pytest.mark.parametrize("step", STEPS)
def test_each_step_on_ragged_rows(step):
    assert check_steps([step]) == ("Slice(old, v1" not in step)


def test_random_steps_on_ragged_rows():
    chooser = random.Random(0)
    assert sum(check_steps(chooser.choices(STEPS, k=3)) for _ in range(10)) >= 5


def marked_model(metadata):
    original = model(
        """(float[B,N,4] codes, float[B,N,2] scores, float[N,4] anchors) => (float a, float b, float c, float d) {
            a, b, c, d = local.post(codes, scores, anchors) }
        <domain: "local", opset_import: ["" : 18]>
        post (x, y, z) => (a, b, c, d) {
            a = Constant<value_float = 0.0>()  b = Identity(a)  c = Identity(a)  d = Identity(a) }""",
        domains=', "local" : 1',
    )
    original.ir_version = 10
    for key, value in metadata.items():
        original.functions[0].metadata_props.add(key=key, value=str(value))
    return original


def test_a_local_function_with_metadata_is_replaced():
    options = {"max_detections": 5, "max_classes_per_detection": 1, "num_classes": 2, "use_regular_nms": True}
    options |= {"nms_score_threshold": 0.5, "nms_iou_threshold": 0.4}
    options |= {"y_scale": 10, "x_scale": 9, "h_scale": 5, "w_scale": 4}
    original = marked_model({"implements": "TFLite_Detection_PostProcess", **options})
    codes, anchors, scores = encoded(20)
    arrays = codes[None], np.stack([scores, scores[::-1]], 1)[None], anchors
    settings = {"num_classes": 2, "use_regular_nms": True, "scales": (10, 9, 5, 4)}
    wanted = xonnx.postprocess(*arrays, 5, 0.4, 0.5, **settings)[:4]
    small = xonnx.optimize(original)
    onnx.checker.check_model(small, full_check=True)
    assert not small.functions
    for program in (runner(small), xonnx.compile(original), xonnx.compile(original, optimize=False)):
        assert_same(program(*arrays), wanted)
    with pytest.raises(InputError, match="lacks the options max_detections"):
        xonnx.compile(marked_model({"implements": "TFLite_Detection_PostProcess"}))
