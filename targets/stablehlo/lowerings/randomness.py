"""Lowers random operators to XLA's own generator, which has a state of its own and takes no seed."""

from __future__ import annotations

from collections.abc import Sequence

from ....values.dim import Dim
from ....values.dtypes import BOOL, F32, F64, I32, DType
from .. import arrays
from ..builder import Type, Value, where
from ..table import Node, lowering


def _drawn(node: Node, distribution: str, shape: Sequence[Dim], like: DType = F32) -> Value:
    """Uniform in [0, 1), or standard normal."""
    builder, dtype = node.builder, F64 if like is F64 else F32
    operands = [builder.constant(0, dtype), builder.constant(1, dtype), builder.sizes(shape)]
    spelled = f"#stablehlo<rng_distribution {distribution}>"
    return builder.emit("rng", operands, Type(dtype, tuple(shape)), rng_distribution=spelled)


@lowering("RandomUniform", "RandomUniformLike")
def uniform(node: Node, like: Value | None = None) -> Value:
    low, high = node.attr("low"), node.attr("high")
    return (_drawn(node, "UNIFORM", node.shape, node.dtype) * (high - low) + low).to(node.dtype)


@lowering("RandomNormal", "RandomNormalLike")
def normal(node: Node, like: Value | None = None) -> Value:
    draws = _drawn(node, "NORMAL", node.shape, node.dtype)
    return (draws * node.attr("scale") + node.attr("mean")).to(node.dtype)


@lowering("Bernoulli")
def bernoulli(node: Node, chances: Value) -> Value:
    return (_drawn(node, "UNIFORM", chances.shape, chances.dtype) < arrays.widened(chances)).to(node.dtype)


@lowering("Multinomial")
def multinomial(node: Node, logits: Value) -> Value:
    """The largest of the logits plus Gumbel noise is a draw from their softmax."""
    shape = (*node.shape, logits.shape[1])
    noise = (-_drawn(node, "UNIFORM", shape, logits.dtype).map("log")).map("log")
    keys = arrays.unsqueeze(arrays.widened(logits), 1) - noise
    operands, initial = [keys, arrays.iota(node.builder, shape, 2, I32)], [arrays.extreme(F32, False), 0]
    return arrays.reduce_all(operands, initial, [2], arrays.better_pair(is_largest=True))[1].to(node.dtype)


@lowering("Dropout")
def dropout(
    node: Node, x: Value, ratio: Value | None = None, is_training: Value | None = None
) -> Sequence[Value]:
    if is_training is None or is_training.items == (0,):
        return x, arrays.full(node.builder, x.shape, True, BOOL)
    wide = x.to(F64 if x.dtype is F64 else F32)
    share = arrays.reshape(ratio, ()).to(wide.dtype) if ratio else node.builder.constant(0.5, wide.dtype)
    share = where(arrays.reshape(is_training, ()), share, 0)
    mask = _drawn(node, "UNIFORM", x.shape, x.dtype) >= share
    return (wide * mask.to(wide.dtype) / (1 - share)).to(x.dtype), mask
