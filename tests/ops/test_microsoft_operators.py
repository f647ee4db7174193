"""onnxruntime's own operators: every fact holds there, and the kernels give its results."""

import numpy as np
import onnxruntime
import pytest
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.capi.onnxruntime_pybind11_state import get_all_operator_schema
from operator_harness import Node, assert_same, assert_sound, static_fact

import xonnx
from xonnx.ops.catalog import OPERATORS
from xonnx.ops.microsoft.forms import FORMS, MICROSOFT
from xonnx.values import dtypes, fact

RNG = np.random.default_rng(5)
SCALE, ZERO = np.array(0.03, np.float32), np.array(120, np.uint8)
QUANTIZED = (SCALE, ZERO)


def floats(*sizes):
    return RNG.standard_normal(sizes).astype(np.float32)


def octets(*sizes):
    return RNG.integers(100, 140, sizes, np.uint8)


def int32(values):
    return np.array(values, np.int32)


def case(name, *inputs, outputs=1, **attributes):
    return pytest.param(name, inputs, outputs, attributes, id=name)


X, ROW, IDS = floats(2, 3, 8), floats(8), int32([[0, 1, 2], [2, 1, 0]])
PAST, LENGTHS = floats(2, 1, 4, 8), (int32([4, 4]), int32(5))
CASES = [
    case("Gelu", X),
    case("BiasGelu", X, ROW),
    case("FastGelu", X, ROW),
    case("QuickGelu", X, alpha=1.5),
    case("FusedMatMul", X, floats(5, 8), transB=1, alpha=0.5),
    case("FusedMatMul", X, floats(2, 3, 4), transA=1),
    case("FusedMatMul", X, floats(8, 3, 4), transBatchA=1, transBatchB=1),
    case("FusedMatMul", X, floats(5, 3, 2), transBatchA=1, transBatchB=1, transA=1, transB=1),
    case("FusedMatMul", ROW, floats(8, 4), transA=1),
    case("FusedGemm", floats(3, 4), floats(8, 4), ROW, transB=1, activation="Relu"),
    case("FusedConv", floats(1, 2, 7, 6), floats(4, 2, 3, 3), strides=[2, 1], activation="Relu"),
    case("SkipLayerNormalization", X, floats(3, 8), ROW, ROW, ROW, outputs=4),
    case("SkipSimplifiedLayerNormalization", X, X, ROW, ROW, outputs=4),
    case(".LayerNormalization", X, ROW, ROW, outputs=3),
    case(".SimplifiedLayerNormalization", X, ROW, outputs=2),
    case("EmbedLayerNormalization", IDS, None, floats(5, 8), floats(4, 8), None, ROW, ROW, IDS, outputs=3),
    case("RotaryEmbedding", X, IDS.astype(np.int64), floats(4, 2), floats(4, 2)),
    case("Attention", X, floats(8, 12), floats(12), num_heads=2),
    case("Attention", X, floats(8, 14), floats(14), num_heads=2, qkv_hidden_sizes=[4, 4, 6]),
    case("Attention", X, floats(8, 12), floats(12), None, floats(2, 2, 2, 5, 2), outputs=2, num_heads=2),
    case("MultiHeadAttention", X, floats(2, 5, 8), floats(2, 5, 6), num_heads=2),
    case("MultiHeadAttention", X, floats(2, 2, 5, 4), floats(2, 2, 5, 4), num_heads=2),
    case("MultiHeadAttention", X, X, X, None, None, None, *floats(2, 2, 2, 5, 4), outputs=3, num_heads=2),
    case(
        "GroupQueryAttention",
        floats(2, 1, 16),
        *floats(2, 2, 1, 8),
        PAST,
        PAST,
        *LENGTHS,
        outputs=3,
        num_heads=2,
        kv_num_heads=1,
    ),
    case(
        "GroupQueryAttention",
        floats(2, 1, 32),
        None,
        None,
        PAST,
        PAST,
        *LENGTHS,
        outputs=3,
        num_heads=2,
        kv_num_heads=1,
    ),
    case("MatMulNBits", floats(2, 3, 32), octets(5, 2, 8), floats(10), K=32, N=5, bits=4, block_size=16),
    case("MatMulBnb4", floats(3, 16), octets(16), floats(2), K=16, N=2, block_size=16, quant_type=1),
    case(
        "MatMulBnb4", floats(3, 16), octets(16), floats(2), K=2, N=16, block_size=16, quant_type=1, transB=0
    ),
    case("GatherBlockQuantized", octets(3, 8), IDS, floats(3, 1), block_size=16),
    case("GatherBlockQuantized", octets(3, 4), IDS[0], floats(3, 1), bits=2, block_size=16),
    case(
        "GatherBlockQuantized", octets(3, 2, 16), IDS, floats(3, 2, 1), bits=8, block_size=16, quantize_axis=2
    ),
    case("MatMulIntegerToFloat", octets(8), octets(8, 2), SCALE.reshape(1), abs(floats(1, 2))),
    case("MatMulIntegerToFloat", octets(2, 8), octets(8), SCALE.reshape(1), SCALE),
    case("MatMulIntegerToFloat", octets(8, 8), octets(8, 8), abs(ROW), SCALE),
    case("DynamicQuantizeMatMul", X, octets(8, 8), SCALE, ZERO, ROW),
    case("MatMulIntegerToFloat", octets(2, 3, 8), octets(8, 8), SCALE, abs(ROW), ZERO, octets(8), ROW),
    case("QuantizeLinear", X, *QUANTIZED),
    case("DequantizeLinear", octets(2, 3), *QUANTIZED),
    case("QLinearAdd", octets(2, 1), *QUANTIZED, octets(3), *QUANTIZED, *QUANTIZED),
    case("QLinearMul", octets(2, 1), *QUANTIZED, octets(3), *QUANTIZED, *QUANTIZED),
    case("QLinearSigmoid", octets(2, 3), *QUANTIZED, *QUANTIZED),
    case("QLinearLeakyRelu", octets(2, 3), *QUANTIZED, *QUANTIZED),
    case("QLinearConcat", *QUANTIZED, octets(2, 3), *QUANTIZED, octets(2, 1), *QUANTIZED, axis=-1),
    case("QLinearGlobalAveragePool", octets(1, 2, 3, 4), *QUANTIZED, *QUANTIZED),
    case("QLinearGlobalAveragePool", octets(1, 2, 3, 4), *QUANTIZED, *QUANTIZED, channels_last=1),
    case(
        "QLinearAveragePool", octets(1, 5, 6, 2), *QUANTIZED, *QUANTIZED, kernel_shape=[2, 3], channels_last=1
    ),
    case(
        "QLinearConv",
        octets(1, 5, 6, 2),
        *QUANTIZED,
        octets(3, 2, 2, 2),
        *QUANTIZED,
        *QUANTIZED,
        channels_last=1,
    ),
    case("QGemm", octets(3, 4), *QUANTIZED, octets(5, 4), *QUANTIZED, transB=1),
    case("QGemm", octets(3, 4), *QUANTIZED, octets(4, 5), *QUANTIZED, None, *QUANTIZED),
]


def kind_of(name):
    return name if name.startswith(".") else f"com.microsoft.{name}"


def model_of(name, inputs, outputs, attributes):
    feeds = {f"x{index}": array for index, array in enumerate(inputs) if array is not None}
    names = ["" if array is None else f"x{index}" for index, array in enumerate(inputs)]
    results, domain = [f"y{index}" for index in range(outputs)], kind_of(name).rpartition(".")[0]
    graph = helper.make_graph(
        [helper.make_node(name.lstrip("."), names, results, domain=domain, **attributes)],
        "node",
        [
            helper.make_tensor_value_info(n, dtypes.from_numpy(a.dtype).code, a.shape)
            for n, a in feeds.items()
        ],
        [helper.make_empty_tensor_value_info(result) for result in results],
    )
    opsets = [helper.make_opsetid("", 13), helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(graph, ir_version=10, opset_imports=opsets), feeds


@pytest.mark.parametrize(("name", "inputs", "outputs", "attributes"), CASES)
def test_against_onnxruntime(name, inputs, outputs, attributes):
    model, feeds = model_of(name, inputs, outputs, attributes)
    expected = onnxruntime.InferenceSession(model.SerializeToString()).run(None, feeds)
    node = Node(kind_of(name), 1, outputs, **attributes)
    assert_sound(node, inputs, expected, np.random.default_rng(0), tries=20)
    written = xonnx.optimize(model).graph.output[0].type.tensor_type
    assert written.elem_type != TensorProto.UNDEFINED
    assert tuple(size.dim_value for size in written.shape.dim) == expected[0].shape
    if node.kernel is not None:
        for ours, theirs in zip(xonnx.compile(model).run(None, feeds), expected, strict=True):
            assert_same(ours, theirs, 1e-4, 1e-4)


@pytest.mark.parametrize(
    ("name", "inputs", "attributes", "shape"),
    [
        ("BiasAdd", [X, ROW, X], {}, X.shape),
        ("BiasSplitGelu", [X, ROW], {}, (2, 3, 4)),
        ("GroupNorm", [floats(1, 2, 3, 8), ROW, ROW], {"groups": 2, "activation": 0}, (1, 2, 3, 8)),
        ("NhwcConv", [floats(1, 7, 6, 2), floats(4, 3, 3, 2)], {"strides": (2, 1)}, (1, 3, 4, 4)),
    ],
)
def test_operators_that_onnxruntime_runs_only_on_a_gpu(name, inputs, attributes, shape):
    assert Node(kind_of(name), 1, **attributes).infer(*map(static_fact, inputs)) == (
        fact.tensor(dtypes.F32, shape),
    )


def test_forms_name_only_what_onnxruntime_has():
    schemas = {f"{schema.domain}.{schema.name}": schema for schema in get_all_operator_schema()}
    assert {kind for kind in OPERATORS.kinds() if kind.startswith((".", MICROSOFT))} == set(FORMS)
    for kind, form in FORMS.items():
        assert form.attributes.keys() <= schemas[kind].attributes.keys(), kind
        assert form.outputs <= schemas[kind].max_output and len(form.inputs) <= schemas[kind].max_input, kind


def with_constants(name, inputs, attributes):
    """The node on constants, and the Shape of its result."""
    model, feeds = model_of(name, inputs, 1, attributes)
    graph = model.graph
    graph.ClearField("input")
    graph.initializer.extend(numpy_helper.from_array(array, name) for name, array in feeds.items())
    graph.node.append(helper.make_node("Shape", ["y0"], ["shape"]))
    graph.output.append(helper.make_empty_tensor_value_info("shape"))
    return model


@pytest.mark.parametrize(
    ("name", "inputs", "attributes"),
    [
        ("QuickGelu", [X], {"pooled": 1}),
        ("QuickGelu", [X], {"alpha": "large"}),
        ("QuickGelu", [X, ROW], {}),
        ("BiasGelu", [None, ROW], {}),
        ("MatMulNBits", [X, octets(8), ROW], {"N": 2}),
        ("BiasSplitGelu", [floats(3, 8), ROW], {}),
    ],
    ids=["new attribute", "type", "new input", "omitted input", "omitted attribute", "rank"],
)
def test_a_form_that_is_not_understood_is_left_alone(name, inputs, attributes):
    assert not xonnx.optimize(with_constants("QuickGelu", [X], {})).graph.node
    left = xonnx.optimize(with_constants(name, inputs, attributes)).graph.node
    assert [node.op_type for node in left] == [name, "Shape"]


@pytest.mark.parametrize(
    ("name", "inputs", "attributes"),
    [
        ("FusedMatMul", [floats(8, 8), ROW], {"transA": 1}),
        ("SkipLayerNormalization", [X[:1], X, ROW], {}),
        ("MatMulIntegerToFloat", [octets(8, 8), octets(8, 8), abs(ROW), abs(ROW)], {}),
        ("MatMulIntegerToFloat", [octets(8, 8), octets(8, 8), SCALE.reshape(1, 1), abs(ROW)], {}),
        ("DynamicQuantizeMatMul", [floats(8, 8), octets(8, 8), abs(ROW)[:, None]], {}),
        ("DynamicQuantizeMatMul", [floats(8, 8), octets(8, 8), SCALE, ZERO, floats(1, 1, 8)], {}),
    ],
)
def test_operands_that_onnxruntime_does_not_broadcast_are_not_folded(name, inputs, attributes):
    assert [node.op_type for node in xonnx.optimize(with_constants(name, inputs, attributes)).graph.node] == [
        name
    ]
