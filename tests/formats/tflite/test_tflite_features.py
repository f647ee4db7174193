"""State, signatures, ranks, newer kinds of weights, and fields that the reader does not understand."""

import numpy as np
import pytest
from litert_peer import Written, array_for, edited, in_litert, invoked, loaded, schema, signed
from tflite_cases import CASES, STATEFUL, In, X, fed, single
from tflite_models import Typed, serialized, weights

import xonnx
from xonnx.dialects.onnx.functions import input_names, main_function
from xonnx.formats.files import read_bytes


def stream(name, calls=3):
    graphs, random = CASES[name](), np.random.default_rng(1)
    feeds = [[array_for(given, (), random) for given in graphs[0].feeds] for _ in range(calls)]
    interpreter = loaded(data := serialized(*graphs))
    return data, feeds, [invoked(interpreter, arrays) for arrays in feeds]


@pytest.mark.parametrize("name", ["lstm_projected", "svdf", "running_total", "total_in_a_loop"])
def test_the_state_continues_a_stream(name):
    (data, feeds, expected), state = stream(name), []
    module = read_bytes(data, "model.tflite")
    program, names = xonnx.compile(module), input_names(main_function(module))
    for arrays, wanted in zip(feeds, expected):
        results = program.run(None, dict(zip(names, [*arrays, *state])))
        state = results[len(wanted) :]
        np.testing.assert_allclose(results[: len(wanted)], wanted, rtol=1e-4, atol=1e-5)
    assert not np.allclose(expected[-1], in_litert(data, feeds[-1]))


@pytest.mark.parametrize("target", ["tflite", "mlir"])
@pytest.mark.parametrize("name", STATEFUL)
def test_a_written_file_has_variables_again(name, target, tmp_path):
    data, feeds, expected = stream(name)
    xonnx.save(xonnx.optimize(read_bytes(data, "model.tflite"), target=target), tmp_path / "m.tflite")
    interpreter = loaded((tmp_path / "m.tflite").read_bytes(), "AUTO")
    for arrays, wanted in zip(feeds, expected):
        np.testing.assert_allclose(invoked(interpreter, arrays), wanted, rtol=1e-4, atol=1e-5)


def two_signatures(second="ABS"):
    graphs = [*single("NEG", In((2,))), *single(second, In((2,)))]
    return read_bytes(edited(serialized(*graphs), lambda model: signed(model, "first", "second")), "m.tflite")


def test_leaving_a_signature_out_is_said():
    with pytest.warns(UserWarning, match="only the signature 'first' is taken, and not 'second'"):
        assert xonnx.compile(two_signatures())(np.float32([1, -2]))[0].tolist() == [-1, 2]


def test_a_signature_is_picked_by_its_key():
    picked = xonnx.optimize(two_signatures(), signature="second")
    assert xonnx.compile(picked)(np.float32([1, -2]))[0].tolist() == [1, 2]
    with pytest.raises(xonnx.XonnxError, match=r"no signature named 'third'\n.*it has 'first', 'second'"):
        xonnx.optimize(two_signatures(), signature="third")


def test_every_signature_is_written_with_its_names(tmp_path):
    xonnx.save(xonnx.optimize(two_signatures(), target="tflite"), tmp_path / "m.tflite")
    interpreter, x = loaded((tmp_path / "m.tflite").read_bytes()), np.float32([1, -2])
    results = [interpreter.get_signature_runner(key)(in0=x)["out0"].tolist() for key in ("first", "second")]
    assert results == [[-1, 2], [1, 2]]


def test_an_unreadable_signature_matters_only_if_it_is_wanted(tmp_path):
    xonnx.optimize(two_signatures("RFFT2D"), signature="first")
    with pytest.raises(xonnx.XonnxError, match=r"the signature 'second' cannot be read: .*RFFT2D"):
        xonnx.save(two_signatures("RFFT2D"), tmp_path / "m.tflite")


def test_an_input_without_a_rank_takes_any(tmp_path):
    data = edited(serialized(*single("NEG", In(()))), lambda model: signed(model, "serving_default"))
    assert xonnx.compile(read_bytes(data, "m"))(np.float32([[1, 2]]))[0].tolist() == [[-1, -2]]
    with pytest.raises(xonnx.XonnxError, match="the input 't0' has no rank"):
        xonnx.save(read_bytes(data, "m"), tmp_path / "m.onnx")
    xonnx.save(xonnx.optimize(read_bytes(data, "m"), input_shapes={"t0": [None, 2]}), tmp_path / "m.onnx")


@pytest.mark.parametrize(
    ("name", "mean", "deviation"), [("UNIFORM", 0.5, 12**-0.5), ("STANDARD_NORMAL", 0, 1)]
)
def test_random_numbers_have_their_distribution(name, mean, deviation, tmp_path):
    module = read_bytes(serialized(*single(f"RANDOM_{name}", fed([1, 1]), Random={"Seed": 3})), "m")
    xonnx.save(module, tmp_path / "m.tflite")
    sizes = np.int32([100, 200])
    for (x,) in (xonnx.compile(module)(sizes), in_litert((tmp_path / "m.tflite").read_bytes(), [sizes])):
        assert x.shape == (100, 200)
        np.testing.assert_allclose([x.mean(), x.std()], [mean, deviation], atol=0.03)


def blockwise(model):
    graph = model.subgraphs[0]
    table, scales = graph.tensors[1], np.float16([[0.5, 2], [0.25, 4]])
    model.buffers.append(schema.BufferT(scales.view(np.uint8).ravel()))
    graph.tensors.append(schema.TensorT([2, 2], schema.TensorType.FLOAT16, len(model.buffers) - 1, "scales"))
    details = schema.BlockwiseQuantizationT(len(graph.tensors) - 1, -1, 32)
    table.shape, table.quantization = [2, 64], schema.QuantizationParametersT(detailsType=2, details=details)


def test_blocks_of_int4_have_their_scales_and_keep_them(tmp_path):
    packed = Typed(np.arange(64, dtype=np.uint8) * 4, "int4")
    data, rows = (
        edited(serialized(*single("EMBEDDING_LOOKUP", fed([1, 0]), packed)), blockwise),
        np.int32([1, 0]),
    )
    (expected,) = in_litert(data, [rows])
    np.testing.assert_array_equal(xonnx.compile(read_bytes(data, "m"))(rows)[0], expected)
    xonnx.save(read_bytes(data, "m"), tmp_path / "m.tflite")
    assert Written(tmp_path / "m.tflite").types_read_by("EMBEDDING_LOOKUP") == [["INT32", "INT4"]]
    np.testing.assert_array_equal(in_litert((tmp_path / "m.tflite").read_bytes(), [rows])[0], expected)


def with_weights_in(location, packing=None):
    def change(model):
        model.subgraphs[0].tensors[1].buffer, model.subgraphs[0].tensors[1].externalBuffer = 0, 7
        model.externalBufferGroups = [schema.ExternalBufferGroupT(location)]
        model.externalBuffers = [schema.ExternalBufferT(7, 0, 4, 8, packing)]

    return edited(serialized(*single("ADD", In((2,)), weights(2))), change)


def test_external_weights_are_read_from_beside_the_model_only(tmp_path):
    (folder := tmp_path / "model").mkdir()
    for place in (folder, tmp_path):
        (place / "w.bin").write_bytes(np.array([9, 1, 2], "<f4").tobytes())
    (folder / "m.tflite").write_bytes(with_weights_in("w.bin"))
    assert xonnx.compile(folder / "m.tflite")(np.float32([10, 20]))[0].tolist() == [11, 22]
    for data, message in [
        (with_weights_in("../w.bin"), "outside the model's folder"),
        (with_weights_in("w.bin", "tiled"), "packed as 'tiled'"),
    ]:
        (folder / "m.tflite").write_bytes(data)
        with pytest.raises(xonnx.XonnxError, match=message):
            xonnx.load(folder / "m.tflite")


def _newer_option(model):
    model.subgraphs[0].operators[0].builtinOptions.quantSpec = [1]


def _other_details(model):
    details = schema.MultiAxisQuantizationT()
    model.subgraphs[0].tensors[1].quantization = schema.QuantizationParametersT(
        detailsType=3, details=details
    )


DENSE = single("FULLY_CONNECTED", In((1, 4)), weights(2, 4), None, FullyConnected={})
NOT_UNDERSTOOD = {
    "options of FULLY_CONNECTED has a field that is not understood": lambda: edited(
        serialized(*DENSE), _newer_option
    ),
    "quantisation of 't1' is of a kind that is not understood": lambda: edited(
        serialized(*DENSE), _other_details
    ),
    "ADD has the options of another, MulOptions": lambda: serialized(
        *single("ADD", X, X, Mul={"FusedActivationFunction": 1})
    ),
    "its option KernelType = 1 is not supported": lambda: serialized(
        *CASES["lstm"].func(*CASES["lstm"].args, LSTM={"KernelType": 1})
    ),
}


@pytest.mark.parametrize("message", NOT_UNDERSTOOD)
def test_what_is_not_understood_is_an_error(message):
    with pytest.raises(xonnx.XonnxError, match=message):
        read_bytes(NOT_UNDERSTOOD[message](), "m.tflite")
