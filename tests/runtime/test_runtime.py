"""Compiled programs: control flow, errors, and what a caller may rely on."""

import itertools
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest
from host_peers import parse_model, run_in_onnxruntime
from onnx import helper, numpy_helper
from operator_harness import assert_same

import xonnx
from xonnx.values.errors import InputError

either_way = pytest.mark.parametrize("optimize", [True, False])


def parsed(text, weights=()):
    model = parse_model('<ir_version: 10, opset_import: ["" : 21, "acme" : 1]>' + text)
    model.graph.initializer.extend(
        numpy_helper.from_array(array, name) for name, array in dict(weights).items()
    )
    return model


def counting(*shape):
    return np.arange(np.prod(shape), dtype=np.float32).reshape(shape)


def assert_matches_onnxruntime(model, optimize=True, **feed):
    expected = run_in_onnxruntime(model, feed)
    for ours, theirs in zip(xonnx.compile(model, optimize=optimize).run(None, feed), expected, strict=True):
        assert_same(ours, theirs, 1e-4, 1e-4)


LOOP = """
main (int64 n, bool go, float[2] a, float[2] b) => (float[2] x, float[2] y, float[?, 2] trace) {
  x, y, trace = Loop (n, go, a, b) <body = body (int64 i, bool c, float[2] p, float[2] q)
      => (bool more, float[2] q2, float[2] sum, float[2] row) {
    q2 = Identity (q)
    sum = Add (p, q)
    row = Mul (p, b)
    top = ReduceMax <keepdims = 0> (sum)
    limit = Constant <value_float = 20.0> ()
    more = Less (top, limit)
  }>
}"""


@either_way
@pytest.mark.parametrize(("trips", "go"), [(3, True), (100, True), (0, True), (-1, True), (3, False)])
def test_loop(trips, go, optimize):
    feed = {"n": np.array(trips), "go": np.array(go), "a": counting(2), "b": counting(2) + 1}
    assert_matches_onnxruntime(parsed(LOOP), optimize, **feed)


@either_way
@pytest.mark.parametrize("condition", [True, False])
def test_if(condition, optimize):
    model = parsed("""
    main (bool c, float[n] x) => (float[?] y) {
      doubled = Add (x, x)
      y = If (c) <then_branch = yes () => (float[?] a) { a = Concat <axis = 0> (x, doubled) },
                  else_branch = no () => (float[?] b) { b = Neg (doubled) }>
    }""")
    assert_matches_onnxruntime(model, optimize, c=np.array(condition), x=counting(3))


def scan(input_axis, input_direction, output_axis, output_direction):
    return parsed(f"""
    main (float[?, ?] start, float[?, ?, ?] x) => (float[?, ?] total, float[?, ?, ?] sums) {{
      total, sums = Scan <num_scan_inputs = 1,
        scan_input_axes = [{input_axis}], scan_input_directions = [{input_direction}],
        scan_output_axes = [{output_axis}], scan_output_directions = [{output_direction}],
        body = body (float[?, ?] sum, float[?, ?] row) => (float[?, ?] next, float[?, ?] out) {{
          next = Add (sum, row)
          out = Identity (next)
        }}> (start, x)
    }}""")


def test_scan_on_every_axis_in_both_directions():
    x = counting(2, 3, 4)
    for layout in itertools.product((0, 1, 2, -1), (0, 1), repeat=2):
        assert_matches_onnxruntime(scan(*layout), start=x.sum(layout[0]), x=x)


@pytest.mark.parametrize("direction", [0, 1])
def test_scan_of_opset_8_with_sequence_lengths(direction):
    model = parsed(f"""
    main (int64[2] lengths, float[2, 3] start, float[2, 4, 3] x, float[3] step)
        => (float[2, 3] total, float[2, 4, 3] sums) {{
      back = Neg (step)
      total, sums = Scan <num_scan_inputs = 1, directions = [{direction}],
        body = body (float[3] sum, float[3] row) => (float[3] next, float[3] out) {{
          next = Add (sum, row)
          out = Add (next, back)
        }}> (lengths, start, x)
    }}""")
    model.opset_import[0].version = 8
    assert_matches_onnxruntime(
        model, lengths=np.array([4, 2]), start=counting(2, 3), x=counting(2, 4, 3), step=counting(3)
    )


@either_way
def test_scan_of_nothing_keeps_its_state(optimize):
    total, sums = xonnx.compile(scan(0, 0, 1, 0), optimize=optimize)(counting(2, 3), counting(0, 2, 3))
    assert_same(total, counting(2, 3))
    assert (sums.ndim, sums.shape[1]) == (3, 0)


@either_way
@pytest.mark.parametrize("lengths", [(), (1, 3)])
def test_sequence_map(lengths, optimize):
    model = parsed("""
    main (seq(float[?]) xs, float[1] step) => (seq(float[?]) ys) {
      ys = SequenceMap <body = body (float[?] x, float[1] s) => (float[?] y) { y = Add (x, s) }> (xs, step)
    }""")
    (results,) = xonnx.compile(model, optimize=optimize)([counting(n) for n in lengths], np.float32([5]))
    assert_same(results, [counting(n) + 5 for n in lengths])


@either_way
def test_loops_nest_deeper_than_python_allows(optimize):
    depth = 25
    text = f"y{depth} = Add (x{depth}, x0)"
    for level in reversed(range(depth)):
        inner = level + 1
        text = f"""y{level} = Loop (n, , x{level})
            <body = body (int64 i{inner}, bool c{inner}, float x{inner})
            => (bool d{inner}, float y{inner}) {{ d{inner} = Identity (c{inner}) {text} }}>"""
    program = xonnx.compile(parsed(f"main (int64 n, float x0) => (float y0) {{ {text} }}"), optimize=optimize)
    assert [program(trips, 3.0)[0].item() for trips in (0, 1)] == [3, 6]


ADD = "main (float[n, 2] a, float[n, 2] b) => (float[n, 2] c) { c = Add (a, b) }"


@pytest.mark.parametrize(
    ("feed", "message"),
    [
        ({"a": counting(1, 2)}, r"input 'b' \(f32\[n, 2\]\) is missing"),
        ({"a": counting(1, 2), "z": counting(1, 2)}, "no input 'z'"),
        ({"a": counting(1, 3), "b": counting(1, 2)}, r"'a' is f32\[1, 3\], but the model takes f32\[n, 2\]"),
        ({"a": np.ones((1, 2)), "b": counting(1, 2)}, r"'a' is f64\[1, 2\]"),
        ({"a": [[1, 2], [3]], "b": counting(1, 2)}, "'a' cannot be read as f32"),
    ],
)
def test_bad_inputs(feed, message):
    with pytest.raises(InputError, match=message):
        xonnx.compile(parsed(ADD)).run(None, feed)


def test_wrong_number_of_inputs_and_unknown_output():
    program = xonnx.compile(parsed(ADD))
    with pytest.raises(InputError, match="takes 2 inputs"):
        program(counting(1, 2))
    with pytest.raises(InputError, match="no output 'z'"):
        program.run(["z"], {"a": counting(1, 2), "b": counting(1, 2)})


def test_a_mismatch_at_run_time_names_the_node_and_both_shapes():
    model = parsed(
        "main (float[1, 3] a, float[1, k] b) => (float[2, 3] c) { [joint] c = Concat <axis = 0> (a, b) }"
    )
    with pytest.raises(InputError) as caught:
        xonnx.compile(model)(counting(1, 3), counting(1, 5))
    assert all(part in str(caught.value) for part in ("'joint'", "Concat", "f32[1, 3]", "f32[1, 5]"))


def test_a_mismatch_with_constant_weights_names_both_shapes():
    model = parsed(
        "main (float[2, k] a) => (float[2, 256] c) { c = MatMul (a, w) }", {"w": counting(256, 256)}
    )
    assert_matches_onnxruntime(model, a=counting(2, 256))
    with pytest.raises(InputError, match=r"f32\[2, 5\]\s+input 1: f32\[256, 256\]"):
        xonnx.compile(model)(counting(2, 5))


@either_way
def test_names_never_reach_the_source(optimize):
    hostile = "payload\n'\"); raise SystemExit #"
    x, middle, y = (hostile + suffix for suffix in "xmy")
    nodes = [
        helper.make_node("StringNormalizer", [x], [middle], hostile, stopwords=[hostile]),
        helper.make_node("StringConcat", [middle, hostile], [y], hostile + "2"),
    ]
    ports = [[helper.make_tensor_value_info(name, onnx.TensorProto.STRING, [name])] for name in (x, y)]
    weight = numpy_helper.from_array(np.array([hostile], object), hostile)
    model = helper.make_model(
        helper.make_graph(nodes, hostile, *ports, [weight]), opset_imports=[helper.make_opsetid("", 21)]
    )
    program = xonnx.compile(model, optimize=optimize)
    assert "payload" not in program.source
    assert program.run([y], {x: np.array(["a", hostile], object)})[0].tolist() == ["a" + hostile]


def test_attribute_names_never_reach_the_source():
    model = parsed("main (float[2] x) => (float[2] y) { y = com.microsoft.Gelu (x) }")
    model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    model.graph.node[0].attribute.append(helper.make_attribute("payload=exit()", 1))
    with pytest.raises(NotImplementedError, match="attribute"):
        xonnx.compile(model)


@either_way
def test_outputs_alias_nothing(optimize):
    text = """main (float[2] x) => (float[2] a, float[2] b, float[2] c, float[2] d) {
      a = Identity (x)  b = Neg (x)  c = Identity (b)  d = Identity (w)
    }"""
    program, x = xonnx.compile(parsed(text, {"w": counting(2)}), optimize=optimize), counting(2)
    results = program(x)
    assert not any(np.shares_memory(*pair) for pair in itertools.combinations([x, *results], 2))
    for result in results:
        result += 100
    assert [result.tolist() for result in program(x)] == [[0, 1], [0, -1], [0, -1], [0, 1]]


def test_a_loop_does_not_hand_out_its_own_condition():
    text = """main (int64 n, bool x) => (bool y) {
      y = Loop (n, "", x) <body = step (int64 i, bool go, bool v) => (bool on, bool w) {
        on = Identity (go)  w = Identity (go)
      }>
    }"""
    program = xonnx.compile(parsed(text), optimize=False)
    program(np.array(2), np.array(False))[0][...] = False
    assert program(np.array(2), np.array(False))[0].tolist() is True


def test_threads_share_a_program():
    program = xonnx.compile(parsed(LOOP))
    feeds = [(trips % 7, True, counting(2) * trips / 50, counting(2)) for trips in range(200)]
    with ThreadPoolExecutor(4) as pool:
        for results, feed in zip(pool.map(lambda feed: program(*feed), feeds), feeds):
            assert_same(results, program(*feed))


def test_a_missing_kernel_is_reported_by_compile():
    with pytest.raises(NotImplementedError, match=r"no kernel for acme\.Frobnicate"):
        xonnx.compile(parsed("main (float[2] x) => (float[2] y) { y = acme.Frobnicate (x) }"))


@pytest.mark.parametrize(
    ("size", "before", "after"),
    [(128, "sys.modules['numba'] = None", ""), (8, "", "assert 'numba' not in sys.modules")],
    ids=["numba is missing", "a small model does not import numba"],
)
def test_without_numba(size, before, after, tmp_path):
    text = "main (float[1, 2, h, w] x) => (float[1, 2, ?, ?] y) { c = Conv <group = 2> (x, k)  y = Erf (c) }"
    model, x = parsed(text, {"k": counting(2, 1, 3, 3) / 100}), np.sin(counting(1, 2, size, size))
    onnx.save(model, tmp_path / "model.onnx")
    np.save(tmp_path / "x.npy", x)
    run = "numpy.save('y.npy', xonnx.compile('model.onnx')(numpy.load('x.npy'))[0])"
    script = "\n".join(["import sys, numpy", before, "import xonnx", run, after])
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    (expected,) = run_in_onnxruntime(model, {"x": x})
    assert_same(np.load(tmp_path / "y.npy"), expected)
