"""Random nodes, with sizes 0 and 1 among them: kernels match onnxruntime, and every fact holds."""

import numpy as np
import pytest
from operator_harness import Node, assert_agrees_with_onnxruntime, pick

from xonnx.values import dtypes

TRIALS = 120
GENERATORS = {}


def generator(function):
    GENERATORS[function.__name__] = function
    return function


def shape(rng, rank=None, least=0):
    rank = rng.integers(1, 4) if rank is None else rank
    return [max(pick(rng, 0, 1, 1, 2, 2, 3, 3, 4, 5), least) for _ in range(rank)]


def data(rng, sizes, dtype=None):
    return np.asarray(rng.integers(-6, 7, sizes)).astype(dtype or pick(rng, np.float32, np.int64))


def ints(*values):
    return np.array(values, np.int64)


def axis_of(rng, x):
    return int(rng.integers(-x.ndim, x.ndim))


@generator
def slices(rng):
    x = data(rng, shape(rng))
    start, end = (pick(rng, *range(-6, 7), 0, 2**31 - 1, 2**63 - 1, -(2**63) + 1) for _ in range(2))
    return (
        Node("Slice"),
        x,
        ints(start),
        ints(end),
        ints(axis_of(rng, x)),
        ints(pick(rng, 1, 1, 2, 3, -1, -2)),
    )


@generator
def reshapes(rng):
    x = data(rng, shape(rng, least=1))
    target = [int(size) for size in rng.permutation([*x.shape, 1][: x.ndim + rng.integers(2)])]
    if len(target) > 1 and rng.random() < 0.5:
        target[:2] = [target[0] * target[1]]
    for special in (-1, 0):
        if rng.random() < 0.4:
            target[rng.integers(len(target))] = special
    return Node("Reshape", allowzero=pick(rng, 0, 0, 1)), x, ints(*target)


@generator
def reshapes_of_nothing(rng):
    sizes = shape(rng, least=1)
    sizes[rng.integers(len(sizes))] = 0
    target = [pick(rng, 0, -1, 1, 2, *sizes) for _ in range(rng.integers(1, 4))]
    allowzero = 0 if {0, -1} <= set(target) else pick(rng, 0, 1)  # the standard forbids it with both
    return Node("Reshape", allowzero=allowzero), data(rng, sizes, np.float32), ints(*target)


@generator
def pads(rng):
    mode = pick(rng, "constant", "constant", "edge", "reflect", "wrap")
    x = data(rng, shape(rng, least=0 if mode == "constant" else 3))
    amounts = rng.integers(-1 if mode in ("constant", "edge") else 0, 3, 2 * x.ndim)
    return Node("Pad", mode=mode), x, amounts, data(rng, (), x.dtype)


@generator
def concats(rng):
    first = data(rng, shape(rng))
    axis = axis_of(rng, first)
    sizes = list(first.shape)
    sizes[axis] = pick(rng, 0, 1, 2)
    return Node("Concat", axis=axis), first, data(rng, sizes, first.dtype), first


@generator
def arithmetic(rng):
    kind = pick(
        rng, "Add", "Sub", "Mul", "Div", "Div", "Mod", "Mod", "Min", "Max", "Less", "Equal", "GreaterOrEqual"
    )
    sizes, dtype = shape(rng, 2), pick(rng, np.int64, np.int32, np.uint8)
    a, b = (data(rng, [pick(rng, size, 1) for size in sizes][rng.integers(3) :], dtype) for _ in range(2))
    attributes = {"fmod": pick(rng, 0, 1)} if kind == "Mod" else {}
    return Node(kind, **attributes), a, np.where(b == 0, dtype(3), b)


@generator
def integer_functions(rng):
    x = data(rng, shape(rng), np.int64)
    return pick(
        rng,
        (Node(pick(rng, "Neg", "Abs", "Sign", "NonZero", "Size", "Trilu")), x),
        (Node("Clip"), x, data(rng, (), np.int64), data(rng, (), np.int64)),
        (Node("Pow"), x, np.array(pick(rng, 0, 1, 2, 3))),
        (Node("Where"), x > 0, x, -x),
        (Node("CumSum", exclusive=pick(rng, 0, 1), reverse=pick(rng, 0, 1)), x, np.array(axis_of(rng, x))),
        (Node("Expand"), x, ints(2, *[pick(rng, 1, size) for size in x.shape])),
        (Node("Tile"), x, ints(*shape(rng, x.ndim))),
        (Node("Gather"), x, rng.integers(-1, 1, shape(rng, 1))),
        (Node("Split", outputs=2, num_outputs=2), x),
    )


@generator
def casts(rng):
    types = (dtypes.F32, dtypes.F16, dtypes.I64, dtypes.I32, dtypes.U8, dtypes.I8, dtypes.BOOL)
    x = np.asarray(rng.normal(size=shape(rng)) * pick(rng, 2, 300)).astype(
        np.int64 if rng.random() < 0.6 else np.float32
    )
    return Node("Cast", to=pick(rng, *types, dtypes.STRING).code), x.astype(
        pick(rng, x.dtype, *(t.numpy for t in types[2:]))
    )


@generator
def ranges(rng):
    start, limit, delta = (*rng.integers(-40, 40, 2), pick(rng, 1, 1, -1, 3, -7))
    scale = pick(rng, np.int64(1), np.float32(0.1))
    return Node("Range"), *(np.asarray(value * scale, scale.dtype) for value in (start, limit, delta))


@generator
def top_k(rng):
    x = data(rng, pick(rng, shape(rng, least=1), [2, 600]))
    axis = axis_of(rng, x)
    k = rng.integers(min(x.shape[axis], 100) + 1)
    return Node("TopK", outputs=2, axis=axis, largest=pick(rng, 0, 1)), x, ints(k)


@generator
def reductions(rng):
    x = data(rng, shape(rng))
    kind = "Reduce" + pick(rng, "Sum", "Max", "Min", "Mean", "L1", "SumSquare")
    axes = pick(rng, ints(), ints(axis_of(rng, x) % x.ndim))
    return Node(kind, keepdims=pick(rng, 0, 1)), x, axes


@generator
def old_softmax(rng):
    x = data(rng, shape(rng), np.float32)
    return Node(pick(rng, "Softmax", "LogSoftmax", "Hardmax"), pick(rng, 11, 13), axis=axis_of(rng, x)), x


@generator
def features(rng):
    x, ml = data(rng, [3, 2], np.float32), {"opset": 1, "domain": "ai.onnx.ml"}
    labels = {"cats_int64s": [1, -2], "cats_strings": ["a", "b"]}
    return pick(
        rng,
        (Node("Scaler", **ml, offset=[1.0, 2.0], scale=[0.5, 3.0]), x),
        (Node("Normalizer", **ml, norm=pick(rng, "MAX", "L1", "L2")), x),
        (Node("Imputer", **ml, imputed_value_floats=[7.0, 8.0], replaced_value_float=1.0), x),
        (Node("OneHotEncoder", **ml, cats_int64s=[1, -2, 3]), x),
        (Node("CategoryMapper", **ml, **labels), x.astype(np.int64)),
        (Node("LinearRegressor", **ml, coefficients=[1.0, 2.0], intercepts=[0.5]), x),
    )


@pytest.mark.parametrize("name", GENERATORS)
def test_against_onnxruntime(name):
    assert_agrees_with_onnxruntime(GENERATORS[name], seed=7, trials=TRIALS, tries=8)
