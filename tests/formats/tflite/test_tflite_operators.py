"""Every TFLite operator against LiteRT, compiled and as an optimised .onnx in onnxruntime."""

import numpy as np
import onnx
import pytest
from tflite_cases import CASES, In, network, single
from tflite_models import Typed, serialized, weights

import xonnx
from xonnx.formats.tflite.reader import TRANSLATIONS

onnxruntime = pytest.importorskip("onnxruntime")
litert = pytest.importorskip("ai_edge_litert.interpreter")

SIZES = [(3, 4, 5, 6), (6, 9, 8, 3)]  # by axis, for the unknown sizes


def array_for(given, sizes, random):
    if isinstance(given.values, np.ndarray):
        return given.values
    shape = [sizes[axis] if size is None else size for axis, size in enumerate(given.shape)]
    if given.values == "boxes":
        low = random.random((shape[0], 2), np.float32)
        return np.hstack([low, low + 1])
    if given.quantization or given.dtype == "uint8":
        return random.integers(0, 256, shape).astype(given.dtype)
    numbers = np.asarray(random.standard_normal(shape) * 2)
    numbers = np.abs(numbers) + 0.1 if given.values == "positive" else numbers
    return np.asarray(numbers > 0 if given.dtype == "bool" else numbers, given.dtype)


def in_litert(data, arrays, resolver="BUILTIN_WITHOUT_DEFAULT_DELEGATES"):
    interpreter = litert.Interpreter(
        model_content=data, experimental_op_resolver_type=litert.OpResolverType[resolver]
    )
    places = [entry["index"] for entry in interpreter.get_input_details()]
    for place, array in zip(places, arrays):
        interpreter.resize_tensor_input(place, array.shape)
    interpreter.allocate_tensors()
    for place, array in zip(places, arrays):
        interpreter.set_tensor(place, array)
    interpreter.invoke()
    return [interpreter.get_tensor(entry["index"]) for entry in interpreter.get_output_details()]


def converted(data, folder):
    (folder / "model.tflite").write_bytes(data)
    xonnx.save(xonnx.optimize(xonnx.load(folder / "model.tflite")), folder / "model.onnx")
    return onnx.load(folder / "model.onnx")


def compare(graphs, folder, tolerance=None, resolver="BUILTIN_WITHOUT_DEFAULT_DELEGATES"):
    data, main = serialized(*graphs), graphs[0]
    model = converted(data, folder)
    onnx.checker.check_model(model, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    program, random = xonnx.compile(folder / "model.tflite"), np.random.default_rng(0)
    for sizes in SIZES:
        arrays = [array_for(given, sizes, random) for given in main.feeds]
        expected = in_litert(data, arrays, resolver)
        feed = {f"t{index}": array for index, array in zip(main.inputs, arrays)}
        for results in (program(*arrays), session.run(None, feed)):
            for index, got, want in zip(main.outputs, results, expected, strict=True):
                assert (got.dtype, got.shape) == (want.dtype, want.shape)
                # Integer kernels may round the other way.
                allowed = tolerance or (1 if main.tensors[index][1].quantization else 2e-5)
                np.testing.assert_allclose(got.astype(float), want.astype(float), rtol=1e-4, atol=allowed)


# LiteRT quantises a hybrid operator's input as it runs, and in a network the roundings add up.
LOOSE = {"hybrid": 0.05, "network-int8": 3}


@pytest.mark.parametrize("name", CASES)
def test_agrees_with_litert(name, tmp_path):
    compare(CASES[name](), tmp_path, LOOSE.get(name))


MEDIAPIPE = "Convolution2DTransposeBias"


@pytest.mark.parametrize(("padding", "size"), [(1, 2), (1, 4), (2, 3)])
def test_mediapipe_s_transposed_convolution(padding, size, tmp_path):
    options = np.array([padding, 2, 2], "<i4").tobytes()
    side = [2 * extent + (size - 2) * (padding == 2) for extent in (4, 5)]
    operands = In((1, 4, 5, 3)), weights(2, size, size, 3), weights(2)
    graphs = single(MEDIAPIPE, *operands, custom=options, out=Typed((1, *side, 2)))
    compare(graphs, tmp_path, resolver="AUTO")  # only the default delegate has it


def test_every_operator_has_a_case():
    tested = {operator[0] for build in CASES.values() for graph in build() for operator in graph.operators}
    assert {name.removeprefix("custom ") for name in TRANSLATIONS} == tested | {MEDIAPIPE}


@pytest.mark.parametrize("storage", ["float32", "float16", "int8"])
def test_transposes_remain_only_at_the_borders(storage, tmp_path):
    kinds = [node.op_type for node in converted(serialized(*network(storage)), tmp_path).graph.node]
    assert kinds.count("Transpose") == 2


def test_float16_weights_stay_small(tmp_path):
    model = converted(serialized(*network("float16", channels=32)), tmp_path)
    large = [weight for weight in model.graph.initializer if np.prod(weight.dims) > 512]
    assert [weight.data_type for weight in large] == [onnx.TensorProto.FLOAT16] * 2
