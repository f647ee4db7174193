"""Random convolutions, pools, resizes and the like: kernels match onnxruntime, and every fact holds."""

import numpy as np
import pytest
from operator_harness import (
    Node,
    assert_agrees_with_onnxruntime,
    pick,
    static_fact,
)

from xonnx.ops.convolution import conv_geometry
from xonnx.ops.interpolation import COORDINATE_MODES, ROUNDINGS
from xonnx.values import dim, dtypes, fact
from xonnx.values.dtypes import F32
from xonnx.values.errors import InvalidModelError, UnsupportedError

TRIALS = 60
GENERATORS = {}
SAME = ("SAME_UPPER", "SAME_LOWER")


def generator(function):
    GENERATORS[function.__name__] = function
    return function


def some(rng, count, lo, hi):
    return rng.integers(lo, hi + 1, count).tolist()


def floats(rng, *sizes):
    return np.asarray(rng.standard_normal(sizes), np.float32)


def maybe(rng, value):
    return value if rng.random() < 0.6 else None


def batch(rng):
    return pick(rng, 0, 1, 1, 2, 2, 3)


def window(rng, rank):
    kernel = some(rng, rank, 1, 3)
    attributes = {"kernel_shape": kernel, "strides": some(rng, rank, 1, 3)}
    if rng.random() < 0.3:
        return attributes | {"auto_pad": pick(rng, "VALID", *SAME)}
    pads = [int(rng.integers(size)) for size in kernel * 2]
    return attributes | {"pads": pads, "dilations": some(rng, rank, 1, 2)}


def conv_operands(rng):
    rank, group, inputs, outputs = pick(rng, 1, 2, 2, 3), *some(rng, 3, 1, 3)
    attributes = window(rng, rank) | {"group": group}
    x = floats(rng, batch(rng), group * inputs, *some(rng, rank, 1, 8))
    return attributes, x, floats(rng, group * outputs, inputs, *attributes["kernel_shape"])


@generator
def conv(rng):
    attributes, x, w = conv_operands(rng)
    return Node("Conv", pick(rng, 7, 11, 22), **attributes), x, w, maybe(rng, floats(rng, len(w)))


@generator
def conv_transpose(rng):
    attributes, x, w = conv_operands(rng)
    w = floats(rng, x.shape[1], 2, *w.shape[2:])
    if rng.random() < 0.5:
        attributes["output_padding"] = [int(rng.integers(stride)) for stride in attributes["strides"]]
    if rng.random() < 0.3:
        attributes["output_shape"] = [
            n * s - pick(rng, 0, s - 1) for n, s in zip(x.shape[2:], attributes["strides"])
        ]
    return Node("ConvTranspose", **attributes), x, w, maybe(rng, floats(rng, 2 * attributes["group"]))


@generator
def quantized_conv(rng):
    attributes, x, w = conv_operands(rng)
    x, w = (rng.integers(0, 30, part.shape, np.uint8) for part in (x, w))
    zero, scale = np.array(9, np.uint8), np.array(0.25, np.float32)
    if rng.random() < 0.5:
        return Node("ConvInteger", **attributes), x, w, zero, maybe(rng, zero)
    scales, bias = rng.choice(np.float32([0.125, 0.25]), len(w)), rng.integers(-50, 50, len(w), np.int32)
    return Node("QLinearConv", **attributes), x, scale, zero, w, scales, zero, scale, zero, maybe(rng, bias)


@generator
def deform_conv(rng):
    attributes = {"strides": some(rng, 2, 1, 2), "pads": some(rng, 4, 0, 1), "group": pick(rng, 1, 2)}
    x, w, parts = floats(rng, 2, 4, 5, 4), floats(rng, 2, 4 // attributes["group"], 2, 3), pick(rng, 1, 2)
    counts = conv_geometry(x.shape, w.shape, attributes)[1]
    offset, mask = floats(rng, 2, parts * 12, *counts), floats(rng, 2, parts * 6, *counts)
    return (
        Node("DeformConv", offset_group=parts, **attributes),
        x,
        w,
        offset,
        floats(rng, 2),
        maybe(rng, mask),
    )


@generator
def col2im(rng):
    attributes = {"strides": some(rng, 2, 1, 2), "pads": some(rng, 4, 0, 1), "dilations": some(rng, 2, 1, 2)}
    image, block = some(rng, 2, 3, 6), some(rng, 2, 1, 2)
    counts = conv_geometry((1, 1, *image), (1, 1, *block), attributes)[1]
    return (
        Node("Col2Im", **attributes),
        floats(rng, 2, 2 * np.prod(block), np.prod(counts)),
        np.array(image),
        np.array(block),
    )


def pool_operands(rng):
    rank = pick(rng, 1, 2, 2, 3)
    attributes = window(rng, rank) | {"ceil_mode": pick(rng, 0, 1)}
    return attributes, floats(rng, batch(rng), 2, *some(rng, rank, 1, 8))


@generator
def max_pool(rng):
    attributes, x = pool_operands(rng)
    outputs = pick(rng, 1, 2) if min(x.shape[2:]) > 1 else 1  # a window of padding alone has no index
    return Node("MaxPool", outputs=outputs, storage_order=pick(rng, 0, 1), **attributes), x


@generator
def average_pool(rng):
    attributes, x = pool_operands(rng)
    if rng.random() < 0.3:
        return Node("LpPool", p=pick(rng, 1, 2, 3), **attributes), x
    counts_pads = pick(rng, 0, 1)
    if counts_pads:
        attributes.pop("dilations", None)
    return Node(
        "AveragePool",
        21 if "dilations" in attributes else pick(rng, 11, 21),
        count_include_pad=counts_pads,
        **attributes,
    ), x


@generator
def global_pool(rng):
    return Node(pick(rng, "GlobalAveragePool", "GlobalMaxPool", "GlobalLpPool")), pool_operands(rng)[1]


@generator
def max_unpool(rng):
    x = floats(rng, 1, 2, *some(rng, 2, 1, 3))
    indices = rng.permutation(4 * x.size)[: x.size].reshape(x.shape)
    shape = np.array([1, 2, 2 * x.shape[2] + 1, 2 * x.shape[3]])
    return Node("MaxUnpool", kernel_shape=[2, 2], strides=[2, 2]), x, indices, *([shape] * pick(rng, 0, 1))


@generator
def normalization(rng):
    x = floats(rng, batch(rng), 4, *some(rng, 2, 2, 3))
    scale, bias, mean, axis = *floats(rng, 3, 4), pick(rng, -1, 1, 2)
    trailing = floats(rng, *x.shape[axis:])
    return pick(
        rng,
        (Node("BatchNormalization", pick(rng, 7, 9, 15)), x, scale, bias, mean, abs(mean)),
        (
            Node("BatchNormalization", outputs=3, training_mode=1),
            floats(rng, 2, 4, 3),
            scale,
            bias,
            mean,
            abs(mean),
        ),
        (Node("BatchNormalization", 7, spatial=0), x, *abs(floats(rng, 4, *x.shape[1:]))),
        (Node("InstanceNormalization"), x, scale, bias),
        (Node("GroupNormalization", num_groups=2), x, scale, bias),
        (Node("LayerNormalization", outputs=3, axis=axis, epsilon=0.1), x, trailing, maybe(rng, trailing)),
        (Node("RMSNormalization", 23, axis=axis), x, trailing),
        (Node("LpNormalization", axis=axis, p=pick(rng, 1, 2)), x),
        (Node("MeanVarianceNormalization"), x),
        (Node("LRN", size=3, alpha=0.5), x),
    )


def resize_operands(rng, x):
    """roi, scales and sizes."""
    roi = np.float32([0, 0, *rng.uniform(-0.2, 0.4, 2), 1, 1, *rng.uniform(0.6, 1.2, 2)])
    if rng.random() < 0.5:
        return roi, None, np.array([*x.shape[:2], *some(rng, 2, 1, 9)])
    return roi, np.float32([1, 1, *rng.choice([0.5, 0.6, 0.7, 1, 1.5, 2, 3], 2)])


@generator
def resize(rng):
    x, mode = floats(rng, 1, 2, *some(rng, 2, 2, 10)), pick(rng, "nearest", "linear", "cubic")
    attributes = {"mode": mode, "coordinate_transformation_mode": pick(rng, *COORDINATE_MODES)}
    if mode == "nearest":
        attributes["nearest_mode"] = pick(rng, *ROUNDINGS)
    elif mode == "cubic":
        attributes |= {"exclude_outside": pick(rng, 0, 1), "cubic_coeff_a": pick(rng, -0.5, -0.75)}
    roi, *target = resize_operands(rng, x)
    # onnxruntime ignores the region on an axis whose size stays; the standard does not.
    stays = target[1] == x.shape if target[0] is None else (target[0] == 1)
    roi = np.where(np.tile(stays, 2), np.float32([0] * 4 + [1] * 4), roi)
    return Node("Resize", extrapolation_value=7.0, **attributes), x, roi, *target


@generator
def resize_antialiased(rng):
    x, policy = floats(rng, 1, 2, *some(rng, 2, 4, 12)), pick(rng, "stretch", "not_larger", "not_smaller")
    node = Node(
        "Resize", mode=pick(rng, "linear", "cubic"), antialias=1, axes=[2, 3], keep_aspect_ratio_policy=policy
    )
    return node, x, None, None, np.array(some(rng, 2, 2, 9))


@generator
def old_resize(rng):
    x, mode = floats(rng, batch(rng), 2, *some(rng, 2, 2, 6)), pick(rng, "nearest", "linear")
    scales = [1.0, 1.0, *rng.choice([1, 1.5, 2, 3], 2).tolist()]
    return pick(
        rng,
        (Node("Upsample", 7, mode=mode, scales=scales), x),
        (Node("Upsample", 9, mode=mode), x, np.float32(scales)),
        (Node("Resize", 10, mode=mode), x, np.float32([1, 1, 0.6, scales[3]])),
    )


@generator
def grid_sample(rng):
    rank = pick(rng, 2, 2, 3)
    node = Node(
        "GridSample",
        align_corners=pick(rng, 0, 1),
        mode=pick(rng, "nearest", "linear", "cubic"),
        padding_mode=pick(rng, "zeros", "border", "reflection"),
    )
    return node, floats(rng, 2, 2, *some(rng, rank, 2, 5)), floats(rng, 2, *some(rng, rank, 0, 4), rank)


@generator
def affine_grid(rng):
    rank = pick(rng, 2, 3)
    return (
        Node("AffineGrid", align_corners=pick(rng, 0, 1)),
        floats(rng, 2, rank, rank + 1),
        np.array([2, 1, *some(rng, rank, 2, 4)]),
    )


@generator
def regions(rng):
    x, count = floats(rng, 2, 3, 7, 9), batch(rng)
    starts, images = rng.uniform(-3, 12, (count, 2)), rng.integers(0, 2, count)
    rois = np.hstack([starts, starts + rng.uniform(0, 9, (count, 2))]).astype(np.float32)
    if rng.random() < 0.3:
        return (
            Node("MaxRoiPool", pooled_shape=some(rng, 2, 1, 3), spatial_scale=0.5),
            x,
            np.float32(np.c_[images, rois]),
        )
    node = Node(
        "RoiAlign",
        pick(rng, 10, 16),
        mode=pick(rng, "avg", "max"),
        output_height=2,
        output_width=3,
        sampling_ratio=pick(rng, 0, 1, 2),
        spatial_scale=pick(rng, 0.5, 1.0),
    )
    return node, x, rois, images


@generator
def recurrent(rng):
    kind, gates, functions = pick(rng, ("RNN", 1, 1), ("GRU", 3, 2), ("LSTM", 4, 3))
    direction, (steps, count, width, hidden) = (
        pick(rng, "forward", "reverse", "bidirectional"),
        some(rng, 4, 1, 4),
    )
    ways, attributes = 1 + (direction == "bidirectional"), {"direction": direction, "hidden_size": hidden}
    if rng.random() < 0.3:
        attributes["clip"] = 0.7
    if rng.random() < 0.3:
        attributes["activations"] = [
            pick(rng, "Sigmoid", "Tanh", "Softsign") for _ in range(functions * ways)
        ]
    if kind != "RNN":
        attributes["linear_before_reset" if kind == "GRU" else "input_forget"] = pick(rng, 0, 1)
    state = floats(rng, ways, count, hidden)
    optional = [floats(rng, ways, 2 * gates * hidden), rng.integers(0, steps + 1, count, np.int32), state]
    optional += [-state, floats(rng, ways, 3 * hidden)] * (kind == "LSTM")
    weights = (floats(rng, ways, gates * hidden, size) for size in (width, hidden))
    node = Node(kind, pick(rng, 7, 14), outputs=2 + (kind == "LSTM"), **attributes)
    return node, floats(rng, steps, count, width), *weights, *(maybe(rng, part) for part in optional)


@generator
def attention(rng):
    count, shared, sharing, queries, keys, past, width = some(rng, 7, 1, 3)
    q, (k, v) = (
        floats(rng, count, shared * sharing, queries, width),
        floats(rng, 2, count, shared, keys, width),
    )
    attributes = {"softcap": pick(rng, 0.0, 1.5)}
    if queries > 1 or keys == 1:  # onnxruntime lets a lone query see every key
        attributes["is_causal"] = pick(rng, 0, 1)
    if rng.random() < 0.5:
        attributes |= {"q_num_heads": shared * sharing, "kv_num_heads": shared}
        q, k, v = (x.transpose(0, 2, 1, 3).reshape(count, x.shape[2], -1) for x in (q, k, v))
    mask = maybe(rng, floats(rng, queries, keys + past))
    return (
        Node("Attention", 23, outputs=3, **attributes),
        q,
        k,
        v,
        mask,
        *floats(rng, 2, count, shared, past, width),
    )


@generator
def rotary_embedding(rng):
    x = pick(rng, floats(rng, 2, 3, 5, 4), floats(rng, 2, 5, 12))
    half = pick(rng, 1, 2)
    node = Node(
        "RotaryEmbedding", 23, num_heads=3, interleaved=pick(rng, 0, 1), rotary_embedding_dim=2 * half
    )
    return node, x, *floats(rng, 2, 7, half), rng.integers(0, 7, (2, 5))


@generator
def spectra(rng):
    x, size = floats(rng, 2, pick(rng, 8, 9), pick(rng, 1, 2)), np.array(pick(rng, 4, 5, 8))
    onesided = pick(rng, 0, 1) * (x.shape[2] == 1)
    edges = np.array(8000), np.array(20, np.float32), np.array(3900, np.float32)
    return pick(
        rng,
        (Node("DFT", pick(rng, 17, 20), onesided=onesided), x, maybe(rng, size)),
        (Node("DFT", inverse=1), x),
        (Node("STFT", onesided=onesided), x[..., :1], np.array(2), maybe(rng, floats(rng, size)), size),
        (Node(pick(rng, "HannWindow", "HammingWindow", "BlackmanWindow"), periodic=pick(rng, 0, 1)), size),
        (Node("MelWeightMatrix"), size, np.array(size * 8), *edges),
    )


@generator
def losses(rng):
    x = floats(rng, 3, 4, *some(rng, pick(rng, 0, 1, 2), 1, 3))
    kind = pick(rng, "NegativeLogLikelihoodLoss", "SoftmaxCrossEntropyLoss")
    node = Node(kind, 13, reduction=pick(rng, "none", "sum", "mean"), ignore_index=1)
    return node, x, rng.integers(0, 4, x[:, 0].shape), *([abs(floats(rng, 4))] * pick(rng, 0, 1))


@pytest.mark.parametrize("name", GENERATORS)
def test_against_onnxruntime(name):
    assert_agrees_with_onnxruntime(GENERATORS[name], seed=11, trials=TRIALS, tries=6, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("name", GENERATORS)
@pytest.mark.parametrize("dtype", [dtypes.F16, dtypes.BF16, dtypes.F64], ids=str)
def test_other_float_types(name, dtype):
    """The result has the type that the rule claims, and the values of float32 up to that type's rounding."""
    rng, compared = np.random.default_rng(3), 0
    for _ in range(8):
        node, *given = GENERATORS[name](rng)
        inputs = [
            x.astype(dtype.numpy) if x is not None and x.ndim > 1 and x.dtype.kind == "f" else x
            for x in given
        ]
        try:
            claim = node.infer(*map(static_fact, inputs))[0]
        except InvalidModelError:  # a window larger than its input
            continue
        rounded = [x if x is None else x.astype(first.dtype) for x, first in zip(inputs, given)]
        result, expected = node.run(*inputs)[0], node.run(*rounded)[0]
        assert result.dtype == claim.dtype.numpy
        # The maximum of a window of padding alone is the type's lowest value.
        np.testing.assert_allclose(result.astype(expected.dtype).clip(-1e4), expected.clip(-1e4), 1e-2, 1e-3)
        compared += 1
    assert compared


@pytest.mark.parametrize(
    ("node", "shapes"),
    [
        (Node("LSTM", outputs=3, hidden_size=2), [(3, 0, 4), (1, 8, 4), (1, 8, 2)]),
        (Node("GRU", outputs=2, hidden_size=2), [(0, 2, 4), (1, 6, 4), (1, 6, 2)]),
        (Node("Attention", 23, outputs=4, q_num_heads=2, kv_num_heads=1), [(0, 3, 4), (0, 5, 2), (0, 5, 2)]),
        (Node("DeformConv"), [(0, 2, 3, 3), (4, 2, 2, 2), (0, 8, 2, 2)]),
        (Node("CausalConvWithState", 27, outputs=2), [(0, 2, 5), (2, 1, 3)]),
        (Node("GridSample"), [(0, 2, 3, 3), (0, 4, 4, 2)]),
        (Node("GroupNormalization", num_groups=2), [(0, 4, 3), (4,), (4,)]),
        (Node("DFT"), [(0, 4, 2)]),
    ],
)
def test_empty_batches(node, shapes):
    inputs = [np.ones(shape, np.float32) for shape in shapes]
    claims = node.infer(*map(static_fact, inputs))
    assert [result.shape for result in node.run(*inputs)] == [claim.shape for claim in claims]


H = dim.symbol("h", 1)
IMAGE = fact.tensor(F32, (1, 4, H))


@pytest.mark.parametrize(
    ("node", "others", "size"),
    [
        (Node("Conv", strides=[2], pads=[1, 1]), [np.ones((2, 4, 3), np.float32)], (H + 1) // 2),
        (Node("Conv", strides=[2], auto_pad="SAME_UPPER"), [np.ones((2, 4, 5), np.float32)], (H + 1) // 2),
        (Node("ConvTranspose", strides=[2]), [np.ones((4, 1, 2), np.float32)], 2 * H),
        (Node("MaxPool", kernel_shape=[3], strides=[2], pads=[1, 1]), [], (H + 1) // 2),
        (Node("MaxPool", kernel_shape=[2], strides=[2]), [], dim.maximum(H // 2, 1)),
        (Node("AveragePool", kernel_shape=[2], strides=[2], ceil_mode=1), [], (H + 1) // 2),
        (Node("Resize"), [None, np.float32([1, 1, 1.5])], 3 * H // 2),
    ],
)
def test_sizes_are_expressions(node, others, size):
    assert node.infer(IMAGE, *map(static_fact, others))[0].shape[2] == size


def test_a_size_that_depends_on_rounding_is_unknown():
    (claim,) = Node("Resize").infer(fact.tensor(F32, (10,)), None, static_fact(np.float32([0.7])))
    assert dim.bounds(claim.shape[0]) == (6, 7)


@pytest.mark.parametrize(
    ("node", "shapes", "cause"),
    [
        (Node("Conv"), [(1, 3, 5), (2, 4, 3)], "channels of the input and the weights differ: 3 and 4"),
        (Node("Conv"), [(1, 3, 5), (2, 3, 9)], "larger than the padded input"),
        (Node("Conv", strides=[1, 1]), [(1, 3, 5), (2, 3, 3)], "strides must have 1 entries"),
        (Node("MaxPool", kernel_shape=[2]), [(1, 3, 5, 5)], "1 entries for 2 spatial axes"),
        (Node("InstanceNormalization"), [(1, 3, 5), (2,), (3,)], "differ: 3 and 2"),
        (Node("Resize"), [(1, 3)], "exactly one of scales and sizes"),
        (Node("GRU", hidden_size=2), [(5, 1, 3), (1, 8, 3), (1, 6, 2)], "differ: 8 and 6"),
    ],
)
def test_contradictions_are_errors(node, shapes, cause):
    with pytest.raises(InvalidModelError, match=cause):
        node.infer(*(fact.tensor(F32, shape) for shape in shapes))


def test_an_average_that_onnx_and_onnxruntime_disagree_on_is_declined():
    node = Node("AveragePool", kernel_shape=[2], strides=[2], dilations=[2], ceil_mode=1, count_include_pad=1)
    assert node.run(np.ones((1, 1, 5), np.float32))[0].tolist() == [[[1, 1]]]
    with pytest.raises(UnsupportedError, match="disagree"):
        node.run(np.ones((1, 1, 4), np.float32))
