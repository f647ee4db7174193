"""What a written file holds: its interface, versions, weights and metadata; and refusals and `--check`."""

import io
import zipfile

import numpy as np
import pytest
from litert_peer import Written, edited, in_litert, loaded, schema
from models_in_text import saved
from tflite_cases import CASES
from tflite_models import serialized

import xonnx
from xonnx.tools.opt import run as opt

onnxruntime = pytest.importorskip("onnxruntime")

DENSE = """(float[n,2] x, float[2,2] w) => (float[n,2] y, float[n,2] x2, float[n,2] y2) <float[2,2] w = {1, 2, 3, 4}> {
    y = MatMul(x, w) x2 = Identity(x) y2 = Identity(y) }"""


def converted(text, folder, *flags):
    assert opt([saved(folder, text), "-O", "-o", str(folder / "m.tflite"), *flags]) == 0
    return folder / "m.tflite"


@pytest.mark.parametrize("flags", [[], ["--external-data"]])
def test_the_signature_has_the_model_s_names_and_unknown_sizes(flags, tmp_path):
    path = converted(DENSE, tmp_path, *flags)
    runner = loaded(path.read_bytes()).get_signature_runner("serving_default")
    results = {name: x.tolist() for name, x in runner(x=np.float32([[1, 0], [1, 1]])).items()}
    assert results == {"y": [[1, 2], [4, 6]], "x2": [[1, 0], [1, 1]], "y2": [[1, 2], [4, 6]]}
    written = Written(path)
    assert [written.main.tensors[index].name for index in written.main.outputs] == [b"y", b"x2", b"y2"]
    assert list(written.main.tensors[written.main.inputs[0]].shapeSignature) == [-1, 2]
    assert any(buffer.offset for buffer in written.model.buffers) == bool(flags)


def test_the_library_writes_the_bytes_that_the_tool_does(tmp_path):
    path = converted(DENSE, tmp_path)
    xonnx.save(xonnx.optimize(xonnx.load(tmp_path / "model.onnx"), target="tflite"), tmp_path / "same.tflite")
    assert (tmp_path / "same.tflite").read_bytes() == path.read_bytes()


def test_operators_have_the_lowest_versions_that_serve(tmp_path):
    text = "(float[2] a, int64[2] b) => (float[2] x, int64[2] y) { x = Add(a, a) y = Mul(b, b) }"
    assert Written(converted(text, tmp_path)).versions() == {"ADD": 1, "MUL": 5}


def test_dequantized_weights_can_be_an_output(tmp_path):
    text = "() => (float[2] y) <int8[2] q = {2, -4}, float s = {0.5}> { y = DequantizeLinear(q, s) }"
    xonnx.save(xonnx.load(saved(tmp_path, text)), tmp_path / "m.tflite")
    assert in_litert((tmp_path / "m.tflite").read_bytes(), [], "AUTO")[0].tolist() == [1, -2]


def test_an_output_that_is_always_empty_can_be_fetched(tmp_path):
    path = converted("() => (int32[0] y) <int32[0] none = {}> { y = Identity(none) }", tmp_path)
    interpreter = loaded(path.read_bytes(), "AUTO")
    interpreter.allocate_tensors()
    interpreter.invoke()
    assert interpreter.get_tensor(interpreter.get_output_details()[0]["index"]).shape == (0,)


def test_float16_weights_stay_float16(tmp_path):
    (path := tmp_path / "m.tflite").write_bytes(serialized(*CASES["network-float16"]()))
    xonnx.save(xonnx.load(path), path)
    sizes = [
        np.prod(x.shape)
        for x in Written(path).main.tensors
        if x.buffer and x.type == schema.TensorType.FLOAT16
    ]
    assert sorted(sizes)[-2:] == [4 * 3 * 3 * 3, 4 * 3 * 3 * 8]


@pytest.mark.parametrize(
    ("activations", "zero", "weight_zero", "stored"),
    [("int8", -5, 0, "INT8"), ("uint8", 120, 0, "INT8"), ("uint8", 120, 9, "UINT8")],
)
def test_quantize_and_dequantize_become_integer_operators(activations, zero, weight_zero, stored, tmp_path):
    text = f"""(float[n,2,w] x) => (float[n,2,m] y) <float s = {{0.02}}, float t = {{0.05}}, float u = {{0.01}},
        {activations} z = {{{zero}}}, int8 v = {{{weight_zero}}}, int8[2,2,2] k = {{90, -20, 3, 50, -70, 11, 25, 60}},
        float[2] b = {{0.3, -0.1}}> {{
        q = QuantizeLinear(x, s, z) a = DequantizeLinear(q, s, z) f = DequantizeLinear(k, u, v)
        c = Conv<pads = [1, 1]>(a, f, b) r = Relu(c) p = QuantizeLinear(r, t, z) y = DequantizeLinear(p, t, z) }}"""
    path, x = converted(text, tmp_path), np.random.default_rng(0).normal(size=(2, 2, 9)).astype(np.float32)
    assert Written(path).types_read_by("CONV_2D") == [[stored, stored, "INT32"]]
    (expected,) = xonnx.compile(tmp_path / "model.onnx")(x)
    np.testing.assert_allclose(in_litert(path.read_bytes(), [x], "AUTO")[0], expected, atol=0.051)


def test_metadata_and_packed_files_are_kept(tmp_path):
    def describe(model):
        model.buffers.append(schema.BufferT(list(b"about")))
        model.metadata = [
            schema.MetadataT(name, len(model.buffers) - 1)
            for name in ("TFLITE_METADATA", "OfflineMemoryAllocation")
        ]

    file = io.BytesIO(edited(serialized(*CASES["NEG-0"]()), describe))
    with zipfile.ZipFile(file, "a") as archive:
        archive.writestr("labels.txt", "cat\ndog\n")
    (path := tmp_path / "m.tflite").write_bytes(file.getvalue())
    assert opt([str(path), "-O", "-o", str(path)]) == 0
    model = Written(path).model
    assert {entry.name: bytes(model.buffers[entry.buffer].data) for entry in model.metadata} == {
        b"TFLITE_METADATA": b"about"
    }
    assert zipfile.ZipFile(path).read("labels.txt") == b"cat\ndog\n"


def test_what_litert_lacks_is_one_error_and_no_file(tmp_path, capsys):
    text = "(double[2] a, float[2,2] b, string[1] s) => (double[2] x, float y) { x = Exp(a) y = Det(b) }"
    assert opt([saved(tmp_path, text), "-O", "-o", str(tmp_path / "m.tflite")]) == 1
    message = capsys.readouterr().err
    assert (
        "EXP does not take f64" in message
        and "(Det): LiteRT has no such" in message
        and "input 's'" in message
    )
    assert not (tmp_path / "m.tflite").exists()


def test_the_check_does_not_blame_the_file_for_litert_s_nan_and_empty_images(tmp_path):
    text = "(float[n,1,h,w] x) => (float[n,1,h,w] y) <float[1,1,1,1] k = {2}> { c = Conv(x, k) y = Relu(c) }"
    assert Written(converted(text, tmp_path, "--check")).kinds["CONV_2D"] == 1


def test_the_check_allows_for_onnxruntime_s_sigmoid(tmp_path):
    text = "(float[n] x) => (float[n] y) <float k = {-30}> { s = Add(x, k) y = Sigmoid(s) }"
    assert Written(converted(text, tmp_path, "--check")).kinds["LOGISTIC"] == 1


def test_the_check_runs_litert_and_catches_a_wrong_rule(tmp_path, capsys):
    text, extension = "(float[n] x) => (float[n] y) { y = Neg(x) }", xonnx.Extension()
    converted(text, tmp_path, "--check")
    assert "LiteRT" in capsys.readouterr().err

    @extension.rewrite("Neg")
    def wrong(op, graph):
        return graph.emit("Abs", op.operands[0])

    with pytest.raises(xonnx.XonnxError, match="the results differ"):
        xonnx.optimize(
            xonnx.load(tmp_path / "model.onnx"), target="tflite", check=True, extensions=[extension]
        )
