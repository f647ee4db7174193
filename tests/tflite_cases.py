"""The .tflite models that are compared with LiteRT, and that the fuzzer starts from."""

import itertools
from functools import partial
from typing import NamedTuple

import numpy as np
from flatbuffers import flexbuffers
from tflite_models import Graph, Typed, weights

N = None
CASES = {}
"""By name, a function that returns a model's subgraphs."""


class In(NamedTuple):
    """An input of the model. With `values` it is fed those, so that they are no constant."""

    shape: tuple
    dtype: str = "float32"
    quantization: tuple | None = None
    values: object = None


def fed(values, dtype="int32"):
    return In(np.shape(values), dtype, values=np.array(values, dtype))


def add_input(graph, given):
    graph.feeds.append(given)
    return graph.input(*given[:3])


def single(name, *operands, **arguments):
    graph = Graph()
    made = graph.op(name, *(add_input(graph, x) if isinstance(x, In) else x for x in operands), **arguments)
    return [graph.returning(*(made if isinstance(made, list) else [made]))]


def case(name, *operands, **arguments):
    key = next(key for number in itertools.count() if (key := f"{name}-{number}") not in CASES)
    CASES[key] = partial(single, name, *operands, **arguments)


def model(build):
    CASES[build.__name__] = build
    return build


X, ROWS, IMAGE = In((N, 3, N)), In((N, 4)), In((N, N, N, 4))
INTS, FLAGS = In((N, 3, N), "int32"), In((N, 3, N), "bool")
POSITIVE = In((N, 3), values="positive")
i32, f32 = np.int32, np.float32

for name in """ABS CEIL COS ELU EXP FLOOR NEG RELU ROUND SIGN SIN TANH HARD_SWISH LOGISTIC RELU6 RELU_N1_TO_1
RELU_0_TO_1 SQUARE ZEROS_LIKE LOG_SOFTMAX L2_NORMALIZATION GELU""".split():
    case(name, X)
for name in ("LOG", "SQRT", "RSQRT"):
    case(name, POSITIVE)
for name in "ADD SUB MUL DIV MAXIMUM MINIMUM FLOOR_DIV FLOOR_MOD SQUARED_DIFFERENCE".split():
    case(name, X, f32([[2], [-0.75], [1.5]]))
    case(name, INTS, [[2], [-3], [5]], out="int32")
for name in "EQUAL NOT_EQUAL LESS LESS_EQUAL GREATER GREATER_EQUAL".split():
    case(name, INTS, [[0], [1], [2]], out="bool")
for name in ("LOGICAL_AND", "LOGICAL_OR"):
    case(name, FLAGS, FLAGS, out="bool")
for activation in (1, 2, 3):
    case("MUL", X, X, Mul={"FusedActivationFunction": activation})
case("ADD", In((N,), "int64"), np.int64([-1]), out="int64", Add={"FusedActivationFunction": 1})
case("MAXIMUM", In((N,), "int16"), np.int16([1]), out="int16")
case("LOGICAL_NOT", FLAGS, out="bool")
case("BITWISE_XOR", INTS, INTS, out="int32")
case("POW", POSITIVE, f32([2, 0.5, -1]))
case("ADD_N", X, X, X)
case("GELU", X, Gelu={"Approximate": True})
case("LEAKY_RELU", X, LeakyRelu={"Alpha": 0.3})
case("PRELU", IMAGE, weights(1, 1, 4))
case("SELECT", In((N,), "bool"), ROWS, ROWS)
case("SELECT_V2", FLAGS, X, f32(7))
case("SELECT_V2", FLAGS, FLAGS, FLAGS, out="bool")
case("CAST", X, out="int32")
case("CAST", In((N, 2), "uint8"))
case("FAKE_QUANT", X, FakeQuant={"Min": -1.1, "Max": 2.0, "NumBits": 8})
case("SOFTMAX", X, Softmax={"Beta": 0.7})


def window(padding, stride, **more):
    return {"Padding": padding, "StrideH": stride, "StrideW": max(stride - 1, 1), **more}


for padding, stride, size, dilation in [
    (0, 1, 3, 2),
    (0, 2, 3, 1),
    (0, 3, 3, 2),
    (0, 4, 2, 1),
    (0, 3, 1, 1),
    (1, 2, 2, 1),
]:
    options = window(padding, stride, DilationHFactor=dilation, FusedActivationFunction=3)
    for image in (IMAGE, In((N, 6, 7, 4))):
        case("CONV_2D", image, weights(5, size, size, 4), weights(5), Conv2D=options)
    depthwise = {**options, "DepthMultiplier": 2}
    case("DEPTHWISE_CONV_2D", IMAGE, weights(1, size, size, 8), weights(8), DepthwiseConv2D=depthwise)
    for name in ("MAX_POOL_2D", "AVERAGE_POOL_2D", "L2_POOL_2D") if dilation == 1 else ():
        case(name, IMAGE, Pool2D=window(padding, stride, FilterHeight=size, FilterWidth=size))
case("CONV_2D", IMAGE, weights(6, 3, 3, 2), weights(6), Conv2D=window(0, 1))
case("AVERAGE_POOL_2D", In((N, 6, 7, 4)), Pool2D=window(0, 2, FilterHeight=3, FilterWidth=4))
for padding, size, target in [
    (0, 3, [1, 8, 5, 2]),
    (0, 4, [1, 7, 5, 2]),
    (0, 1, [1, 8, 5, 2]),
    (1, 3, [1, 10, 7, 2]),
]:
    for shape in (target, fed(target)):
        operands = shape, weights(2, size, size, 4), In((1, 4, 5, 4)), weights(2)
        case("TRANSPOSE_CONV", *operands, TransposeConv=window(padding, 2, FusedActivationFunction=1))
for flags in ({}, {"AlignCorners": True}, {"HalfPixelCenters": True}):
    case("RESIZE_BILINEAR", IMAGE, [7, 3], ResizeBilinear=flags)
    case("RESIZE_NEAREST_NEIGHBOR", IMAGE, fed([7, 3]), ResizeNearestNeighbor=flags)
case("DEPTH_TO_SPACE", In((N, N, N, 8)), DepthToSpace={"BlockSize": 2})
case("SPACE_TO_DEPTH", In((N, 4, 6, 3)), SpaceToDepth={"BlockSize": 2})
case(
    "LOCAL_RESPONSE_NORMALIZATION",
    IMAGE,
    LocalResponseNormalization={"Radius": 1, "Bias": 2, "Alpha": 0.3, "Beta": 0.6},
)
for x, keeps in itertools.product((ROWS, In((N, N, 4))), (False, True)):
    options = {"KeepNumDims": keeps, "FusedActivationFunction": 1}
    case("FULLY_CONNECTED", x, weights(3, 4), weights(3) if keeps else None, FullyConnected=options)
case("BATCH_MATMUL", In((N, N, 4)), weights(4, 2))
case("BATCH_MATMUL", X, In((N, 2, 3)), BatchMatMul={"AdjX": True, "AdjY": True})

case("RESHAPE", X, [3, -1])
case("RESHAPE", X, fed([-1, 1, 3]))
case("RESHAPE", X, Reshape={"NewShape": [-1, 3]})
case("SQUEEZE", In((N, 1, 2, 1)), Squeeze={"SqueezeDims": [-1]})
case("SQUEEZE", In((3, 1, 2, 1)), Squeeze={})
case("EXPAND_DIMS", X, i32(-1))
case("TRANSPOSE", X, [2, 0, 1])
case("TILE", X, [2, 1, 2])
case("BROADCAST_TO", In((3, 1)), fed([2, 3, 4]))
case("BROADCAST_ARGS", fed([2, 1, 3]), fed([5, 1]), out="int32")
case("CONCATENATION", X, In((N, 2, N)), Concatenation={"Axis": -2})
case("PACK", X, X, Pack={"Axis": -1, "ValuesCount": 2})
case("UNPACK", X, out=["float32"] * 3, Unpack={"Axis": 1, "Num": 3})
case("SPLIT", i32(-1), ROWS, out=["float32"] * 2, Split={"NumSplits": 2})
case("SPLIT_V", X, [1, -1], i32(2), out=["float32"] * 2, SplitV={"NumSplits": 2})
case("PAD", X, [[0, 1], [2, 0], [1, 3]])
case("PAD", INTS, fed([[0, 1], [2, 0], [1, 3]]), out="int32")
case("PADV2", X, [[0, 1], [2, 0], [1, 3]], f32(5))
for mode in (0, 1):
    case("MIRROR_PAD", X, [[0, 0], [2, 1], [1, 2]], MirrorPad={"Mode": mode})
case("SPACE_TO_BATCH_ND", In((N, 5, 6, 2)), [2, 3], [[1, 0], [1, 2]])
case("BATCH_TO_SPACE_ND", In((12, N, N, 2)), [2, 3], [[1, 0], [1, 2]])
case("SHAPE", X, out="int32", Shape={"OutType": 2})
case("RANK", X, out="int32")
case("FILL", fed([2, 3]), In(()))
case("RANGE", i32(9), fed(1), i32(-3), out="int32")
case("RANGE", f32(1), fed(3.1, "float32"), f32(0.5))
case("ONE_HOT", INTS, i32(3), f32(5), f32(-1), OneHot={"Axis": 1})

case("SLICE", X, [1, 0, 1], [-1, 2, 2])
case("SLICE", X, fed([1, 0, 1]), fed([-1, 2, 2]))
for begin, end, strides, masks in [
    ([1, -1, 0], [9, 0, -1], [1, -1, 2], {}),
    ([1, 1, 1], [2, 2, 2], [1, -1, -2], {"BeginMask": 0b011, "EndMask": 0b110}),
    ([-1, 0, 1], [0, 2, 2], [1, 1, 1], {"ShrinkAxisMask": 0b101}),
    ([0, 1], [0, 3], [1, 1], {"EllipsisMask": 0b01}),
    (
        [0, 0, 0, 1],
        [0, 0, 0, 2],
        [1, 1, 1, 1],
        {"NewAxisMask": 0b0101, "EllipsisMask": 0b10, "ShrinkAxisMask": 0b1000},
    ),
    ([1, 1, 0], [2, 1, 2], [1, 1, 1], {"Offset": True}),
]:
    case("STRIDED_SLICE", X, begin, end, strides, StridedSlice=masks)
    case("STRIDED_SLICE", X, fed(begin), fed(end), fed(strides), StridedSlice=masks)
case("REVERSE_V2", X, [1, 2])
case("GATHER", X, fed([[2, 0], [1, 1]]), Gather={"Axis": 1})
case("GATHER", In((2, N, 3, 2)), fed([[[2, 0]], [[1, 1]]]), Gather={"Axis": 2, "BatchDims": 1})
case("GATHER_ND", X, fed([[0, 2], [1, 1]]))
case("EMBEDDING_LOOKUP", fed([2, 0, 2]), weights(3, 4))
case("SCATTER_ND", fed([[1], [3], [1]]), In((3, 2)), [4, 2])
case("DYNAMIC_UPDATE_SLICE", X, In((2, 2, 1)), fed([1, 2, 0]))
case("WHERE", FLAGS, out="int64")

for name in ("MEAN", "SUM", "REDUCE_MAX", "REDUCE_MIN", "REDUCE_PROD"):
    case(name, X, [-1, 1, 2], Reducer={"KeepDims": name < "REDUCE_MIN"})
case("SUM", INTS, fed([1]), out="int32", Reducer={"KeepDims": True})
for name in ("REDUCE_ANY", "REDUCE_ALL"):
    case(name, FLAGS, [1], out="bool", Reducer={})
case("ARG_MAX", X, i32(1), out="int32", ArgMax={"OutputType": 2})
case("ARG_MIN", X, [-1], out="int64", ArgMin={"OutputType": 4})
case("TOPK_V2", X, i32(2), out=["float32", "int32"])
case("CUMSUM", X, i32(-1), Cumsum={"Exclusive": True, "Reverse": True})

BOXES = In((N, 4), values="boxes")
for limit in (i32(3), fed(3)):
    operands = BOXES, In((N,), values="positive"), limit, f32(0.3), f32(0.2)
    case("NON_MAX_SUPPRESSION_V4", *operands, out=["int32", "int32"])
    case("NON_MAX_SUPPRESSION_V5", *operands, f32(0), out=["int32", "float32", "int32"])
POSTPROCESS = {
    "max_detections": 3,
    "max_classes_per_detection": 1,
    "num_classes": 2,
    "nms_iou_threshold": 0.6,
}
POSTPROCESS |= {"nms_score_threshold": -9.0, "y_scale": 10.0, "x_scale": 9.0, "h_scale": 5.0, "w_scale": 4.0}
ANCHORS = np.abs(weights(20, 4)) + f32(0.1)
for regular, scores in ((False, In((1, 20, 3))), (True, In((1, 20, 2), "uint8", (0.01, 3)))):
    options = {**POSTPROCESS, "use_regular_nms": regular}
    case("TFLite_Detection_PostProcess", In((1, 20, 4)), scores, ANCHORS, out=["float32"] * 4, custom=options)


def stored_as(dtype, scale, zero_point=0):
    return Typed((), dtype, (scale, zero_point))


for dtype, zero in (("int8", -3), ("uint8", 125)):
    x, y = In((N, 3, N), dtype, (0.05, zero)), stored_as(dtype, 0.08, zero + 4)
    case("QUANTIZE", X, out=y)
    case("QUANTIZE", x, out=y)
    case("DEQUANTIZE", x)
    case("ADD", x, x, out=y, Add={"FusedActivationFunction": 1})
    case("MUL", x, Typed(weights(3, 1, dtype=dtype), quantization=(0.01, zero)), out=y)
    case("MEAN", x, [1], out=y, Reducer={})
    case("PAD", x, [[0, 1], [1, 0], [0, 0]], out=stored_as(dtype, 0.05, zero))
    case("LOGISTIC", x, out=stored_as(dtype, 1 / 256, -128 if zero < 0 else 0))
    w, bias = (
        Typed(weights(2, 4, dtype=dtype), quantization=(0.004, 0 if zero < 0 else 50)),
        weights(2, dtype="int32"),
    )
    rows = In((N, 4), dtype, (0.05, zero))
    case("FULLY_CONNECTED", rows, w, Typed(bias, quantization=(0.0002, 0)), out=y, FullyConnected={})
case("QUANTIZE", X, out=stored_as("int16", 0.0001))
case("DEQUANTIZE", In((N, 3), "int16", (0.01, 0)))
case("DEQUANTIZE", Typed(np.uint8([0x21, 0xF8]), "int4", (0.5, 0)), out=Typed((4,)))
PER_AXIS = f32([0.002, 0.004, 0.003, 0.001])


@model
def hybrid():
    w = Typed(weights(4, 3, 3, 4, dtype="int8"), quantization=(PER_AXIS, 0, 0))
    (graph,) = single("CONV_2D", IMAGE, w, weights(4), Conv2D=window(0, 1))
    w = Typed(weights(3, 4, dtype="int8"), quantization=(0.004, 0))
    return [graph.returning(graph.op("FULLY_CONNECTED", *graph.outputs, w, None, FullyConnected={}))]


@model
def sparse_weights():
    graph = Graph()
    layout = ((4, 4), [0, 1, 2], [1], [4, ([0, 1, 1, 3, 4], [1, 0, 1, 0]), 2])
    w = graph.op("DENSIFY", Typed(weights(8), sparsity=layout), out=Typed((4, 4)))
    return [graph.returning(graph.op("FULLY_CONNECTED", add_input(graph, ROWS), w, None, FullyConnected={}))]


def network(storage, channels=4):
    """Convolutions with a residual, a pool, padding, a resize and a join. `storage` is the weights' type."""
    graph, is_quantized = Graph(), storage == "int8"
    out = stored_as("int8", 0.05, -9) if is_quantized else "float32"

    def constant(*shape, axis=0, scale=PER_AXIS):
        if is_quantized:
            return Typed(
                weights(*shape, dtype="int8" if shape[1:] else "int32"), quantization=(scale, 0, axis)
            )
        array = weights(*shape, dtype=storage)
        return array if storage == "float32" else graph.op("DEQUANTIZE", array, out=Typed(shape))

    def layer(name, x, w, **options):
        return graph.op(name, x, w, constant(channels, scale=PER_AXIS * f32(0.05)), out=out, **options)

    x = add_input(graph, In((N, N, N, 3)))
    x = graph.op("QUANTIZE", x, out=out) if is_quantized else x
    x = layer("CONV_2D", x, constant(channels, 3, 3, 3), Conv2D=window(0, 2, FusedActivationFunction=3))
    y = graph.op("PAD", x, [[0, 0], [1, 1], [1, 1], [0, 0]], out=out)
    y = layer(
        "DEPTHWISE_CONV_2D",
        y,
        constant(1, 3, 3, channels, axis=3),
        DepthwiseConv2D=window(1, 1, DepthMultiplier=1),
    )
    y = graph.op("ADD", x, y, out=out, Add={})
    y = graph.op("MUL", y, constant(1, 1, channels, scale=0.01), out=out, Mul={})
    z = graph.op("MAX_POOL_2D", x, out=out, Pool2D=window(0, 1, FilterHeight=2, FilterWidth=2))
    y = graph.op("CONCATENATION", y, z, out=out, Concatenation={"Axis": 3})
    y = graph.op("RESIZE_NEAREST_NEIGHBOR", y, [4, 4], out=out, ResizeNearestNeighbor={})
    y = layer("CONV_2D", y, constant(channels, 3, 3, 2 * channels), Conv2D=window(0, 1))
    return [graph.returning(y)]


for storage in ("float32", "float16", "int8"):
    CASES[f"network-{storage}"] = partial(network, storage)


def _body(*inputs):
    graph = Graph()
    return graph, *(graph.input(*given[:2]) for given in inputs)


@model
def growing_loop():
    state = In((), "int32"), ROWS
    (main,) = single(
        "WHILE",
        fed(1),
        ROWS,
        out=["int32", "float32"],
        While={"CondSubgraphIndex": 1, "BodySubgraphIndex": 2},
    )
    test, count, _ = _body(*state)
    test.returning(test.op("LESS", count, i32(3), out="bool"))
    body, count, rows = _body(*state)
    longer = body.op("CONCATENATION", rows, body.op("TANH", rows), Concatenation={})
    return [main, test, body.returning(body.op("ADD", count, i32(1), out="int32"), longer)]


@model
def loop_that_passes_weights_along():
    state, called = (
        (In((), "int32"), In((4, 3, 3, 4)), IMAGE),
        {"CondSubgraphIndex": 1, "BodySubgraphIndex": 2},
    )
    (main,) = single(
        "WHILE", fed(1), weights(4, 3, 3, 4), IMAGE, out=["int32", "float32", "float32"], While=called
    )
    test, count, _, _ = _body(*state)
    test.returning(test.op("LESS", count, i32(3), out="bool"))
    body, count, w, image = _body(*state)
    image = body.op("CONV_2D", image, w, weights(4), Conv2D=window(0, 2))
    return [main, test, body.returning(body.op("ADD", count, i32(1), out="int32"), w, image)]


def branches(condition):
    (main,) = single(
        "IF", fed([condition], "bool"), ROWS, If={"ThenSubgraphIndex": 1, "ElseSubgraphIndex": 2}
    )
    (then, x), (otherwise, y) = _body(ROWS), _body(ROWS)
    return [main, then.returning(then.op("TILE", x, [2, 1])), otherwise.returning(otherwise.op("NEG", y))]


CASES["then"], CASES["else"] = partial(branches, True), partial(branches, False)


@model
def composite():
    options = {
        "Name": "twice",
        "DecompositionSubgraphIndex": 1,
        "CompositeAttributes": list(flexbuffers.Dumps({})),
    }
    (main,), (body, x) = (
        single("STABLEHLO_COMPOSITE", In((2, 4)), StableHLOComposite=options),
        _body(In((2, 4))),
    )
    return [main, body.returning(body.op("ADD", x, x))]


# Where LiteRT computes otherwise than the ONNX operator of the same name.
_earlier = set(CASES)
case("FLOOR_DIV", fed([1, 0.7, -1], "float32"), f32([0.1, 0.1, 0.1]))
case("FLOOR_DIV", fed([-(2**31), 2**31 - 1, -7]), [3, -3, 2], out="int32")
for dtype in ("int32", "uint8", "int64"):
    case("CAST", fed([-1e30, -3.7, 255.9, 300, 3e9, 1e30], "float32"), out=dtype)
case("RANGE", f32(0), fed(0.3, "float32"), f32(0.1))
case("RANGE", f32(0.1), fed(0.4, "float32"), f32(0.1))
case("ARG_MAX", FLAGS, i32(1), out="int32", ArgMax={"OutputType": 2})
for flags, size in (
    ({}, [4, 12]),
    ({"AlignCorners": True}, [23, 47]),
    ({"HalfPixelCenters": True}, [23, 37]),
):
    case("RESIZE_NEAREST_NEIGHBOR", In((1, 14, 20, 1)), size, ResizeNearestNeighbor=flags)
case("STRIDED_SLICE", In((4, 8)), [-3, 5], [2, 3], [1, 1], StridedSlice={"Offset": True, "BeginMask": 2})
case("SPACE_TO_DEPTH", In((N, 2, 4, 2), "int32"), out="int32", SpaceToDepth={"BlockSize": 2})
case("DEPTH_TO_SPACE", In((N, 2, N, 8), "int64"), out="int64", DepthToSpace={"BlockSize": 2})
case("NON_MAX_SUPPRESSION_V4", BOXES, In((N,), values="positive"), fed(3), f32(0), f32(0), out=["int32"] * 2)
for dtype in ("uint8", "int8"):
    x, y = In((N, 4, 6, 2), dtype, (0.8, 14)), stored_as(dtype, 0.3, 6)
    case("AVERAGE_POOL_2D", x, out=y, Pool2D=window(0, 2, FilterHeight=2, FilterWidth=2))
    case("RESHAPE", x, [-1, 6], out=y)
    case("MAXIMUM", x, In((1, 1, 1, 2), dtype, (0.5, 3)), out=y)
for name in ("AVERAGE_POOL_2D", "MAX_POOL_2D"):
    case(name, In((N, 4, 6, 2), "uint8"), out="uint8", Pool2D=window(1, 2, FilterHeight=2, FilterWidth=2))
case("ADD", In((N,), "int32", (0.3, 0)), In((1,), "int32", (0.5, 0)), out=stored_as("int32", 0.9), Add={})
case("EMBEDDING_LOOKUP", fed([2, 0]), Typed(np.uint8([[1, 200], [3, 4], [255, 128]]), quantization=(0.5, 0)))
EXACT = set(CASES) - _earlier
case(
    "CONV_2D",
    In((1, 2, 2, 4), "int8", (0.5, 1)),
    Typed(weights(3, 1, 1, 4, dtype="int8") // 30, quantization=(0.25, 0)),
    i32([400, -300, 50]),
    out=stored_as("int8", 2, -2),
    Conv2D=window(1, 1),
)


def _varied(number, *shape):
    return weights(number + 1, *shape)[-1]


def _lstm_weights(start, *, coupled=False, peepholes=False, projected=False):
    """For 3 inputs and 4 units, which a projection makes 2."""
    gates = [None if coupled and gate == 0 else start + gate for gate in range(4)]
    return [
        *(gate if gate is None else _varied(gate, 4, 3) for gate in gates),
        *(gate if gate is None else _varied(gate + 4, 4, 2 if projected else 4) for gate in gates),
        *(
            _varied(gates[gate] + 8, 4) if peepholes and gates[gate] is not None else None
            for gate in (0, 1, 3)
        ),
        *(gate if gate is None else _varied(gate, 4) for gate in gates),
        *((_varied(start, 2, 4), _varied(start, 2)) if projected else (None, None)),
    ]


def recurrent(name, shape, operands, calls=1, results=1, **options):
    """`operands` gives those after the input. Several calls share their state."""
    graph = Graph()
    shared = [graph.operand(x) for x in operands(graph)]
    shared = [None if index == -1 else index for index in shared]
    made = [
        graph.op(name, add_input(graph, In(shape)), *shared, out=["float32"] * results, **options)
        for _ in range(calls)
    ]
    return [graph.returning(*itertools.chain(*made))]


def _lstm(normalized=False, **form):
    def operands(graph):
        norms = [_varied(20 + gate, 4) if normalized else None for gate in range(4)]
        states = graph.variable(2, 2 if form.get("projected") else 4), graph.variable(2, 4)
        return [*_lstm_weights(0, **form), *states, *norms]

    return operands


def _rnn(graph, start=0):
    return [_varied(start, 4, 3), _varied(start, 4, 4), _varied(start, 4), graph.variable(2, 4)]


def _two_lstms(graph):
    return [*_lstm_weights(0), *_lstm_weights(12), *(graph.variable(2, 4) for _ in range(4)), *[None] * 9]


TANH, SEQUENCE = {"FusedActivationFunction": 4}, (2, 5, 3)
CLIPPED = {**TANH, "CellClip": 0.6, "ProjClip": 0.5, "TimeMajor": True}
RECURRENT = {
    "rnn": partial(recurrent, "RNN", (2, 3), _rnn, calls=2, RNN={"FusedActivationFunction": 1}),
    "rnn_sequence": partial(recurrent, "UNIDIRECTIONAL_SEQUENCE_RNN", SEQUENCE, _rnn, SequenceRNN=TANH),
    "rnn_both_ways": partial(
        recurrent,
        "BIDIRECTIONAL_SEQUENCE_RNN",
        SEQUENCE,
        lambda graph: [*_rnn(graph), *_rnn(graph, 1), None, None, None],
        results=2,
        BidirectionalSequenceRNN=TANH,
    ),
    "lstm": partial(recurrent, "LSTM", (2, 3), _lstm(normalized=True), calls=2, LSTM=TANH),
    "lstm_coupled": partial(
        recurrent,
        "UNIDIRECTIONAL_SEQUENCE_LSTM",
        SEQUENCE,
        _lstm(coupled=True),
        UnidirectionalSequenceLSTM=TANH,
    ),
    "lstm_projected": partial(
        recurrent,
        "UNIDIRECTIONAL_SEQUENCE_LSTM",
        (5, 2, 3),
        _lstm(peepholes=True, projected=True),
        UnidirectionalSequenceLSTM=CLIPPED,
    ),
    "lstm_both_ways": partial(
        recurrent,
        "BIDIRECTIONAL_SEQUENCE_LSTM",
        (5, 2, 3),
        _two_lstms,
        BidirectionalSequenceLSTM={**TANH, "MergeOutputs": True},
    ),
    "svdf": partial(
        recurrent,
        "SVDF",
        (2, 3),
        lambda graph: [weights(8, 3), weights(8, 3)[::-1], weights(4), graph.variable(2, 24)],
        calls=2,
        SVDF={"Rank": 2, "FusedActivationFunction": 1},
    ),
}
CASES |= RECURRENT


def _handle(graph):
    return graph.op("VAR_HANDLE", out="resource", VarHandle={"SharedName": "total"})


def _add_to_total(graph, x):
    handle = _handle(graph)
    total = graph.op("ADD", graph.op("READ_VARIABLE", handle, out=Typed((2,))), x, out=Typed((2,)))
    graph.op("ASSIGN_VARIABLE", handle, total, out=[])
    return total


def _initializing():
    graph = Graph()
    graph.op("ASSIGN_VARIABLE", _handle(graph), f32([1, -2]), out=[])
    return graph


def _initialized():
    graph = Graph()
    graph.op("CALL_ONCE", out=[], CallOnce={"InitSubgraphIndex": 1})
    return graph, add_input(graph, In((2,)))


@model
def running_total():
    main, x = _initialized()
    return [main.returning(main.op("NEG", _add_to_total(main, x))), _initializing()]


@model
def total_in_a_loop():
    (main, x), state = _initialized(), (In((), "int32"), In((2,)))
    main.op(
        "WHILE", i32(0), x, out=["int32", "float32"], While={"CondSubgraphIndex": 2, "BodySubgraphIndex": 3}
    )
    (test, count, _), (body, step, y) = _body(*state), _body(*state)
    _add_to_total(body, y)
    return [
        main.returning(main.op("READ_VARIABLE", _handle(main), out=Typed((2,)))),
        _initializing(),
        test.returning(test.op("LESS", count, i32(3), out="bool")),
        body.returning(body.op("ADD", step, i32(1), out="int32"), y),
    ]


@model
def total_in_a_branch():
    (main, x), (then, a), (otherwise, b) = _initialized(), _body(In((2,))), _body(In((2,)))
    y = main.op(
        "IF", add_input(main, fed([True], "bool")), x, If={"ThenSubgraphIndex": 2, "ElseSubgraphIndex": 3}
    )
    return [
        main.returning(y, main.op("READ_VARIABLE", _handle(main), out=Typed((2,)))),
        _initializing(),
        then.returning(then.op("NEG", _add_to_total(then, a))),
        otherwise.returning(otherwise.op("ABS", b)),
    ]


STATEFUL = [*RECURRENT, "running_total", "total_in_a_loop", "total_in_a_branch"]
