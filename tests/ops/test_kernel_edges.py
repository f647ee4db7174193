"""Kernels follow the standard on infinite, empty and mismatched operands."""

import numpy as np
import pytest
from operator_harness import Node

import xonnx


def test_an_einsum_without_terms_is_zero():
    (total,) = Node("Einsum", equation="i,j->").run(np.array([np.inf]), np.zeros(0))
    assert total == 0


def test_attention_adds_its_causal_mask_to_the_given_one():
    x, mask = np.ones((1, 1, 2, 2), np.float32), np.array([[0, np.inf], [0, 0]], np.float32)
    (result,) = Node("Attention", 23, is_causal=1).run(x, x, x, mask)
    assert np.isnan(result[0, 0, 0]).all() and (result[0, 0, 1] == 1).all()


def test_attention_does_not_broadcast_a_batch():
    x = np.ones((1, 1, 2, 2), np.float32)
    with pytest.raises(xonnx.XonnxError, match="one batch size"):
        Node("Attention", 23).run(x, x, np.concatenate([x, x]))
