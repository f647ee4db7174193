"""Every TFLite operator against LiteRT, compiled and as an optimised .onnx in onnxruntime."""

import numpy as np
import onnx
import pytest
from litert_peer import SIZES, array_for, in_litert
from tflite_cases import CASES, EXACT, In, network, single
from tflite_models import Typed, serialized, weights

import xonnx
from xonnx.formats.tflite.reader import TRANSLATIONS

onnxruntime = pytest.importorskip("onnxruntime")


def converted(data, folder):
    (folder / "model.tflite").write_bytes(data)
    xonnx.save(xonnx.optimize(xonnx.load(folder / "model.tflite")), folder / "model.onnx")
    return onnx.load(folder / "model.onnx")


def compare(graphs, folder, tolerance=None, exact=False, resolver="BUILTIN_WITHOUT_DEFAULT_DELEGATES"):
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
            for index, got, want in zip(main.outputs, results[: len(expected)], expected, strict=True):
                assert (got.dtype, got.shape) == (want.dtype, want.shape)
                # Integer kernels may round the other way.
                allowed = tolerance or (1 if main.tensors[index][1].quantization and not exact else 2e-5)
                np.testing.assert_allclose(got.astype(float), want.astype(float), rtol=1e-4, atol=allowed)


# LiteRT quantises a hybrid operator's input as it runs, and in a network the roundings add up.
LOOSE = {"hybrid": 0.05, "network-int8": 3}


@pytest.mark.parametrize("name", CASES)
def test_agrees_with_litert(name, tmp_path):
    compare(CASES[name](), tmp_path, LOOSE.get(name), exact=name in EXACT)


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
    assert {name.removeprefix("custom ") for name in TRANSLATIONS} == tested | {
        MEDIAPIPE,
        "RANDOM_UNIFORM",
        "RANDOM_STANDARD_NORMAL",
    }


@pytest.mark.parametrize("storage", ["float32", "float16", "int8"])
def test_transposes_remain_only_at_the_borders(storage, tmp_path):
    kinds = [node.op_type for node in converted(serialized(*network(storage)), tmp_path).graph.node]
    assert kinds.count("Transpose") == 2


def test_float16_weights_stay_small(tmp_path):
    model = converted(serialized(*network("float16", channels=32)), tmp_path)
    large = [weight for weight in model.graph.initializer if np.prod(weight.dims) > 512]
    assert [weight.data_type for weight in large] == [onnx.TensorProto.FLOAT16] * 2
