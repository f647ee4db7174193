"""`optimize` leaves large weights in the caller's ModelProto until it needs them."""

import tracemalloc

import numpy as np
import onnx
import pytest
from models_in_text import kinds, model
from onnx import numpy_helper

import xonnx

SIZE = 256
CHAIN = f"""(float[n, {SIZE}] x) => (float[n, {SIZE}] y) <float half = {{0.5}}> {{
    a = MatMul(x, kept) b = Relu(a) c = MatMul(b, twin) d = Tanh(c) e = MatMul(d, scaled) y = Mul(e, half)
}}"""


def weight(seed, size=SIZE):
    return np.random.default_rng(seed).standard_normal((size, size), np.float32)


def with_weights(text, **arrays):
    made = model(text)
    made.graph.initializer.extend(numpy_helper.from_array(array, name) for name, array in arrays.items())
    return made


def chain():
    return with_weights(CHAIN, kept=weight(0), twin=weight(0), scaled=weight(1))


def through_a_file(original, folder, **options):
    onnx.save(original, folder / "model.onnx")
    xonnx.save(
        xonnx.optimize(xonnx.load(folder / "model.onnx"), target="onnx", **options), folder / "out.onnx"
    )
    return onnx.load(folder / "out.onnx")


def test_weights_are_kept_merged_and_folded_as_those_of_a_file(tmp_path):
    result = xonnx.optimize(chain())
    assert result == through_a_file(chain(), tmp_path)
    assert "Mul" not in kinds(result)
    arrays = {tensor.name: numpy_helper.to_array(tensor) for tensor in result.graph.initializer}
    assert arrays.keys() == {"kept", "scaled"}
    assert np.array_equal(arrays["kept"], weight(0)) and np.array_equal(arrays["scaled"], weight(1) / 2)


def test_weights_that_start_alike_are_not_merged():
    original, other = chain(), weight(0)
    other[-1, -1] += 1
    original.graph.initializer[2].raw_data = other.astype("<f4").tobytes()
    assert len(xonnx.optimize(original).graph.initializer) == 3


@pytest.mark.parametrize("name", ["", "inner"])
@pytest.mark.parametrize("doc_string", ["", "a note"])
def test_a_constant_node_keeps_what_its_tensor_says(tmp_path, name, doc_string):
    original = model(f"(float[n, {SIZE}] x) => (float[n, {SIZE}] y) {{ y = MatMul(x, w) }}")
    tensor = numpy_helper.from_array(weight(0), name)
    if doc_string:
        tensor.doc_string = doc_string
    original.graph.node.insert(0, onnx.helper.make_node("Constant", [], ["w"], value=tensor))
    result = xonnx.optimize(original, passes="onnx-shape-inference")
    assert result == through_a_file(original, tmp_path, passes="onnx-shape-inference")
    written = result.graph.node[0].attribute[0].t
    assert (written.name, written.doc_string, written.raw_data) == (name, doc_string, tensor.raw_data)


def test_the_result_does_not_follow_later_changes_of_the_input():
    original = chain()
    result = xonnx.optimize(original)
    before = result.SerializeToString()
    for tensor in original.graph.initializer:
        tensor.raw_data = bytes(len(tensor.raw_data))
    del original
    assert result.SerializeToString() == before


def test_a_weight_of_the_wrong_length_is_an_error_though_nothing_reads_it():
    original = chain()
    original.graph.initializer[1].raw_data = original.graph.initializer[1].raw_data[:-4]
    with pytest.raises(xonnx.XonnxError, match=r"initializer 'kept'.*262140 are stored"):
        xonnx.optimize(original)


def test_python_holds_no_copy_of_all_the_weights():
    count, size = 16, 512
    layers = " ".join(f"p{n} = MatMul(x{n}, w{n}) x{n + 1} = Tanh(p{n})" for n in range(count))
    text = f"(float[n, {size}] x0) => (float[n, {size}] x{count}) {{ {layers} }}"
    original = with_weights(text, **{f"w{n}": weight(n, size) for n in range(count)})
    xonnx.optimize(original)  # for its imports
    tracemalloc.start()
    try:
        xonnx.optimize(original)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < original.ByteSize() / 4


def test_a_weight_that_a_users_rule_keeps_does_not_follow_later_changes():
    extension, kept = xonnx.Extension(), []

    @extension.rewrite("MatMul")
    def keep_weight(op, graph):
        kept.append(graph.fact(op.operands[1]).value)

    original = with_weights(
        f"(float[n, {SIZE}] x) => (float[n, {SIZE}] y) {{ y = MatMul(x, w) }}", w=weight(0)
    )
    xonnx.optimize(original, extensions=[extension])
    original.graph.initializer[0].raw_data = bytes(4 * SIZE * SIZE)
    assert np.array_equal(kept[0].array, weight(0))
