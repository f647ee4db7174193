"""Upgrading keeps what a model computes in onnxruntime, and every version step is accounted for."""

import itertools

import numpy as np
import onnx
import onnx.parser
import pytest
from models_in_text import onnx_check

import xonnx
from xonnx.formats.onnx.reader import read_model
from xonnx.formats.onnx.writer import write_model
from xonnx.ops import schemas
from xonnx.passes.lowering import versions
from xonnx.passes.lowering.upgrade import upgrade_opset
from xonnx.passes.lowering.version_steps import SAME_MEANING, STEPS
from xonnx.values.errors import InputError, UnsupportedError
from xonnx.verify.result.reference import Reference

NEWEST = schemas.newest_opsets()[""]
ALL_STEPS = [pair for name in schemas.standard_names() for pair in itertools.pairwise(schemas.history(name))]

SCAN_BODY = """body = b (float[2] s, float[2] e) => (float[2] t, float[2] u) { t = Add(s, e) u = Neg(t) }"""
STATISTICS = "float[2] s = {1, 2}, float[2] b = {3, 4}, float[2] m = {0, 1}, float[2] v = {2, 3}"

CASES = {
    "attributes_become_inputs": (7, """(float[N,1,6] x) => (float[N,2] y, int64[N,2] i, float[1,N,1] z) {
        a = Squeeze<axes=[1]>(x) b = Slice<starts=[1], ends=[5], axes=[1]>(a)
        c = Pad<pads=[0,1,0,0], value=0.5>(b) d = Clip<min=-0.5>(c) y, i = TopK<k=2>(d)
        e = ReduceSum<axes=[1]>(d) f = ReduceMax<axes=[1]>(e) z = Unsqueeze<axes=[0]>(f) }"""),
    "reductions_without_axes": (7, "(float[N,3] x) => (float y) { y = ReduceL2<keepdims=0>(x) }"),
    "clip_of_halves": (7, "(float16[N] x) => (float16[N] y) { y = Clip<max=0.25>(x) }"),
    "pad_of_doubles": (7, "(double[3] x) => (double[5] y) { y = Pad<pads=[1,1], value=2.5>(x) }"),
    "softmax_of_several_axes": (11, "(float[N,3,M] x) => (float[N,3,M] y) { y = Softmax(x) }"),
    "softmax_of_one_wide_axis": (11, "(float[N,3,1] x) => (float[N,3,1] y) { y = LogSoftmax(x) }"),
    "hardmax": (7, "(float[2,3,4] x) => (float[2,3,4] y) { y = Hardmax<axis=0>(x) }"),
    "equal_split": (7, "(float[N,6] x) => (float[N,3] a, float[N,3] b) { a, b = Split<axis=1>(x) }"),
    "listed_split": (11, "(float[6] x) => (float[2] a, float[4] b) { a, b = Split<split=[2,4]>(x) }"),
    "dropout": (7, "(float[N] x) => (float[N] y) { y, mask = Dropout<ratio=0.3>(x) }"),
    "batch_norm": (7, f"""(float[N,2,3] x) => (float[N,2,3] y) <{STATISTICS}> {{
        y = BatchNormalization<spatial=1>(x, s, b, m, v) }}"""),
    "batch_norm_per_element": (7, f"""(float[N,2,1] x) => (float[N,2,1] y)
        <{STATISTICS.replace("[2]", "[2,1]")}> {{ y = BatchNormalization<spatial=0>(x, s, b, m, v) }}"""),
    "batch_norm_in_training": (9, f"""(float[4,2,3] x) => (float[4,2,3] y) <{STATISTICS}> {{
        y, p, q, r, t = BatchNormalization(x, s, b, m, v) }}"""),
    "upsample_by_attribute": (7, """(float[1,1,3,4] x) => (float[1,1,4,10] y) {
        y = Upsample<scales=[1.0,1.0,1.5,2.5]>(x) }"""),
    "linear_upsample": (9, """(float[1,1,3,4] x) => (float[1,1,6,8] y) <float[4] s = {1,1,2,2}> {
        y = Upsample<mode="linear">(x, s) }"""),
    "resize_down": (10, "(float[5,7] x) => (float[3,4] y) <float[2] s = {0.7,0.6}> { y = Resize(x, s) }"),
    "resize_both_ways": (10, """(float[5,7] x) => (float[7,4] y) <float[2] s = {1.5,0.6}> {
        y = Resize(x, s) }"""),
    "resize_by_computed_scales": (10, """(float[5,7] x, float[2] n) => (float[A,B] y)
        <float[2] k = {1.5,0.6}> { z = Sub(n, n) s = Add(z, k) y = Resize(x, s) }"""),
    "resize_to_sizes": (11, """(float[5,7] x) => (float[3,9] y) <float[0] e = {}, int64[2] s = {3,9}> {
        y = Resize<coordinate_transformation_mode="tf_half_pixel_for_nn", nearest_mode="floor">
        (x, e, e, s) }"""),
    "scatter": (9, "(float[4] x, float[2] u) => (float[4] y) <int64[2] i = {3,1}> { y = Scatter(x, i, u) }"),
    "roi_align": (10, """(float[1,1,6,6] x) => (float[1,1,2,2] y)
        <float[1,4] r = {1,1,4,5}, int64[1] b = {0}> {
        y = RoiAlign<output_height=2, output_width=2>(x, r, b) }"""),
    "grid_sample": (16, """(float[1,1,4,4] x, float[1,2,2,2] g) => (float[1,1,2,2] y, float[1,1,2,2] z) {
        y = GridSample(x, g) z = GridSample<mode="bicubic">(x, g) }"""),
    "dft": (17, "(float[1,4,3,1] x) => (float[1,4,3,2] y) { y = DFT(x) }"),
    "batched_scan": (8, f"""(float[3,2] s0, float[3,4,2] x) => (float[3,2] y, float[3,4,2] z) {{
        y, z = Scan<num_scan_inputs=1, directions=[1], {SCAN_BODY}>("", s0, x) }}"""),
    "subgraphs": (11, """(bool c, float[2,3,4] x) => (float[2,3,4] y) { y = If(c) <
        then_branch = t () => (float[2,3,4] a) { a = Softmax(x) },
        else_branch = e () => (float[2,3,4] b) { m = ReduceMean<axes=[1]>(x) b = Sub(x, m) }> }"""),
}  # fmt: skip


def parsed(opset, graph, functions="", ir_version=None):
    imports = f'"" : {opset}' + ', "local" : 1' * bool(functions)
    ir_version = ir_version or (8 if functions or opset > 14 else 6)
    return onnx.parser.parse_model(
        f"<ir_version: {ir_version}, opset_import: [{imports}]> g {graph} {functions}"
    )


def upgraded(model, opset):
    module = read_model(model)
    upgrade_opset(module, opset)
    result = write_model(module)
    onnx.checker.check_model(result, full_check=True)
    assert [entry.version for entry in result.opset_import if not entry.domain] == [opset]
    return result


def test_every_version_step_is_explained():
    recent = [(old, new) for old, new in ALL_STEPS if new.domain or new.version > versions.OLDEST_OPSET]
    assert [(new.name, new.version) for old, new in recent if not versions.is_explained(old, new)] == []


def test_every_entry_names_a_step():
    listed = {(name, version) for name, each in SAME_MEANING.items() for version in each}
    assert (listed | STEPS.keys()) <= {(new.name, new.version) for _, new in ALL_STEPS}
    assert not listed & STEPS.keys()


def test_a_changed_default_needs_an_entry():
    old = schemas.history("LeakyRelu")[-1]
    new = old._replace(version=99, attributes={"alpha": schemas.AttributeSpec("float", default=0.5)})
    assert versions.is_explained(old, old._replace(version=99))
    assert not versions.is_explained(old, new)


@pytest.mark.parametrize("name", CASES)
def test_results_are_kept(name):
    opset, graph = CASES[name]
    model = parsed(opset, graph)
    reference = Reference(read_model(model), onnx_check(model))
    for target in range(opset, NEWEST + 1):
        result = upgraded(model, target)
        if target in (opset + 1, 11, 13, 18, 21):
            assert reference.difference(read_model(result)) is None, target


@pytest.mark.parametrize(
    ("opset", "graph", "inputs"),
    [
        (17, "(int64 n) => (float[N] y) { y = HammingWindow(n) }", [np.array(7)]),
        (9, "(int32[3] x) => (int32[3] y) { y = Erf(x) }", [np.array([-9, 0, 1], np.int32)]),
        (18, "(int64[3] x) => (int64[1] y) { y = ReduceLogSum(x) }", [np.array([5, 9, 30])]),
        (7, "(float[2] x) => (float[2] y, float[2] m) { y, m = Dropout(x) }", [np.ones(2, np.float32)]),
        (7, "(double[2] x) => (double[2] y) { y = Clip<min=0.0>(x) }", [np.array([-1, 1e300])]),
    ],
)
def test_results_are_kept_where_onnxruntime_cannot_tell(opset, graph, inputs):
    model = parsed(opset, graph)
    for want, got in zip(xonnx.compile(model)(*inputs), xonnx.compile(upgraded(model, NEWEST))(*inputs)):
        assert got.dtype == want.dtype
        np.testing.assert_allclose(got, want, atol=1e-6)


@pytest.mark.parametrize(
    "parameters",
    [
        ", float[2] s, float[2] b) => (float[1,C,2] y)",
        ") => (float[1,4,2] y) <float[2] s = {2,3}, float[2] b = {2,3}>",
    ],
)
def test_group_parameters_go_to_each_channel(parameters):
    is_constant = "{" in parameters
    graph = f"""(float[1,{4 if is_constant else "C"},2] x{parameters} {{
        y = GroupNormalization<num_groups=2>(x, s, b) }}"""
    x, factors = np.arange(8, dtype=np.float32).reshape(1, 4, 2) ** 2, np.array([2, 3], np.float32)
    groups = x.reshape(2, 4)
    standard = (groups - groups.mean(1, keepdims=True)) / np.sqrt(groups.var(1, keepdims=True) + 1e-5)
    (got,) = xonnx.compile(upgraded(parsed(18, graph), 21))(x, *[factors] * (0 if is_constant else 2))
    np.testing.assert_allclose(got, ((standard + 1) * factors[:, None]).reshape(x.shape), atol=1e-5)


@pytest.mark.parametrize(("axes", "kept"), [("axes = [1]", 1), ("axes : ints = @over", 0)])
def test_local_functions(axes, kept):
    function = f"""<domain: "local", opset_import: ["" : 11]>
        F <over> (a) => (b) {{ c = Clip(a) d = Softmax(c) b = ReduceSum<{axes}>(d) }}"""
    model = parsed(11, "(float[2,3,4] x) => (float[2,1,4] y) { y = local.F<over=[1]>(x) }", function)
    result = upgraded(model, 18)
    assert [function.opset_import[0].version for function in result.functions] == [18] * kept
    assert Reference(read_model(model), onnx_check(model)).difference(read_model(result)) is None


def test_a_branch_that_cannot_run_is_upgraded_too():
    graph = """(bool c, float[2,3] x) => (float[2,3] y) { y = If(c) <
        then_branch = t () => (float[] a) { a = Squeeze<axes=[1]>(x) },
        else_branch = e () => (float[2,3] b) { b = Neg(x) }> }"""
    module = read_model(parsed(11, graph))
    upgrade_opset(module, 13)
    branch = next(a.g for a in write_model(module).graph.node[0].attribute if a.name == "then_branch")
    assert [(len(node.input), len(node.attribute)) for node in branch.node] == [(2, 0)]


def test_initializers_of_ir_version_3_stay_constants():
    graph = "(float[2] x, float[2] w) => (float[2] y) <float[2] w = {1, 2}> { y = Add(x, w) }"
    result = upgraded(parsed(7, graph, ir_version=3), 21)
    assert (result.ir_version, [info.name for info in result.graph.input]) == (10, ["x"])


def test_names_are_kept():
    model = parsed(11, "(float[2,1] x) => (float[2] y) { [first] a = Squeeze<axes=[1]>(x) y = Neg(a) }")
    node = upgraded(model, 13).graph.node[0]
    assert (node.name, list(node.output)) == ("first", ["a"])


@pytest.mark.parametrize(
    ("opset", "target", "error", "message"),
    [
        (13, 10, UnsupportedError, "has opset 13, and cannot be lowered to 10"),
        (13, NEWEST + 1, InputError, f"opset {NEWEST + 1} is unknown"),
        (5, 13, UnsupportedError, "upgrades start at 6"),
    ],
)
def test_impossible_targets(opset, target, error, message):
    with pytest.raises(error, match=message):
        xonnx.optimize(parsed(opset, "(float[2] x) => (float[2] y) { y = Neg(x) }"), opset=target)


def test_a_node_without_a_later_form_is_named():
    graph = f"""(float[4,2] x) => (float[2] r) <{STATISTICS}> {{
        [bn] y, p, q, r, t = BatchNormalization(x, s, b, m, v) }}"""
    with pytest.raises(UnsupportedError, match=r"node 'bn' .*cannot upgrade it from version 9: .*saved_mean"):
        xonnx.optimize(parsed(9, graph), opset=14)
