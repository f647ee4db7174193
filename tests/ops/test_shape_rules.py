"""How precise shape rules are with symbolic sizes, and which nodes they refuse."""

import math

import numpy as np
import pytest
from operator_harness import Node

from xonnx.values import dim, fact
from xonnx.values.dtypes import F32, I64
from xonnx.values.errors import InvalidModelError

B, S, P = dim.symbol("b"), dim.symbol("s"), dim.symbol("p")
LENGTH = dim.symbol("length", 1)
END = 2**63 - 1


def floats(*sizes):
    return fact.tensor(F32, sizes)


def vector(*items):
    return fact.from_items(I64, (len(items),), items)


def scalar(item):
    return fact.from_items(I64, (), (item,))


@pytest.mark.parametrize(
    ("node", "operands", "expected"),
    [
        (Node("Concat", axis=1), [floats(1, 4, 3, 1), floats(1, 4, S, 1)], (1, 8, 3, 1)),
        (Node("Concat", axis=1), [floats(B, 4, 3, 1), floats(P, 4, S, 1)], (B, 8, 3, 1)),
        (Node("Concat", axis=0), [floats(0, 7), floats(2, 3)], (2, 3)),
        (Node("Reshape"), [floats(B * LENGTH, 384), vector(B, LENGTH, 384)], (B, LENGTH, 384)),
        (Node("Reshape"), [floats(B, S, 384), vector(B * S, 384)], (B * S, 384)),
        (Node("Reshape"), [floats(B, S, 384), vector(B, S, -1, 32)], (B, S, 12, 32)),
        (
            Node("Reshape"),
            [floats(B, 2, 4, P + LENGTH, 8), vector(B, 8, P + LENGTH, 8)],
            (B, 8, P + LENGTH, 8),
        ),
        (Node("Slice"), [floats(S), vector(0), vector(END)], (S,)),
        (Node("Slice"), [floats(P + S), vector(P), vector(P + S)], (S,)),
        (Node("Slice"), [floats(S), vector(-1), vector(-END), vector(0), vector(-1)], (S,)),
        (Node("Slice"), [floats(S + 1), vector(-1), vector(END)], (1,)),
        (Node("Slice"), [floats(2 * S), vector(1), vector(END), vector(0), vector(2)], (S,)),
        (Node("Range"), [scalar(P), scalar(P + S), scalar(1)], (S,)),
        (Node("Pad"), [floats(S), vector(1, P)], (S + P + 1,)),
        (Node("MatMul"), [floats(B, 1, S, 4), floats(3, 4, P)], (B, 3, S, P)),
    ],
)
def test_symbolic_shape(node, operands, expected):
    assert node.infer(*operands)[0].shape == expected


def test_relative_positions_return_to_a_square():
    (flat,) = Node("Pad").infer(floats(B, 2 * LENGTH * LENGTH), vector(0, 0, 0, LENGTH - 1))
    (skewed,) = Node("Reshape").infer(flat, vector(B, LENGTH + 1, 2 * LENGTH - 1))
    (square,) = Node("Slice").infer(skewed, vector(0, LENGTH - 1), vector(LENGTH, END), vector(1, 2))
    assert square.shape == (B, LENGTH, LENGTH)


def test_an_entry_that_may_copy_is_not_the_size():
    # With s = 0, the result is [b, 384, 0].
    (result,) = Node("Reshape").infer(floats(B * S, 384), vector(B, S, -1))
    assert result.shape[1] is not S


def test_sizes_and_indices_are_not_negative():
    assert Node("Equal").infer(vector(B, S), scalar(-1))[0].ints == (0, 0)
    (indices,) = Node("NonZero").infer(floats(B, S))
    assert Node("Less").infer(indices, scalar(0))[0].value_range == (0, 0)


@pytest.mark.parametrize(
    ("node", "operands", "cause"),
    [
        (Node("Concat", axis=1), [floats(B, 4, 3), floats(B, 4, 5)], "axis 2 differ"),
        (Node("Add"), [floats(2, 3), floats(4)], "do not broadcast"),
        (Node("Reshape"), [floats(2, 3), vector(4, -1)], "do not fit"),
        (Node("MatMul"), [floats(B, 3), floats(4, S)], "inner sizes"),
        (Node("Gather"), [floats(3), scalar(3)], "out of range"),
        (Node("Transpose", perm=(0, 0)), [floats(2, 2)], "permutation"),
    ],
)
def test_refusal(node, operands, cause):
    with pytest.raises(InvalidModelError, match=cause):
        node.infer(*operands)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_erf_is_accurate_to_rounding(dtype):
    x = np.concatenate([np.linspace(-7, 7, 20001), np.logspace(-30, 0, 500), [np.inf, np.nan]]).astype(dtype)
    exact = [math.erf(value) for value in x.tolist()]
    np.testing.assert_allclose(Node("Erf").run(x)[0], exact, rtol=3 * np.finfo(dtype).eps)
