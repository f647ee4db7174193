"""Operators that draw random numbers. A seed makes them repeat here, not match another runtime."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..values import dtypes
from ..values.dtypes import BOOL, DType
from ..values.errors import InvalidModelError
from ..values.fact import Fact, tensor
from ..values.tensor import Array
from .catalog import add_trait, kernel, shape_rule
from .checks import as_size, check_single, sizes_of
from .contents import index_bounds
from .precision import like, widened
from .traits import Trait

add_trait(Trait.RANDOM_IN_TRAINING, "Dropout")


def _generator(seed: float | None) -> np.random.Generator:
    return np.random.default_rng(None if seed is None else int(np.float64(seed).view(np.uint64)))


def _result_type(code: int | None, default: DType | None) -> DType | None:
    return default if code is None else dtypes.from_code(code)


def _typed(values: Array, code: int | None, x: Array) -> Array:
    return like(values, x) if code is None else np.asarray(values).astype(dtypes.from_code(code).numpy)


@shape_rule("Dropout", since=7)
def dropout_shape(
    x: Fact, ratio: Fact | None = None, training_mode: Fact | None = None, *, version: int = 13
) -> tuple[Fact, Fact]:
    check_single("ratio", ratio)
    check_single("training_mode", training_mode)
    return x.bare(), tensor(BOOL if version >= 10 else x.dtype, x.shape)


@kernel("Dropout", since=7)
def dropout(
    x: Array,
    ratio: Array | None = None,
    training_mode: Array | None = None,
    *,
    seed: int | None = None,
    version: int = 13,
) -> tuple[Array, Array]:
    share = 0.5 if ratio is None else float(ratio.item())
    if training_mode is None or not training_mode.item() or share == 0:
        return x, np.broadcast_to(np.ones((), bool if version >= 10 else x.dtype), x.shape)
    if not 0 < share < 1:
        raise InvalidModelError(f"ratio must be at least 0 and less than 1, but is {share:g}")
    mask = np.asarray(_generator(seed).random(x.shape) >= share)
    return like(widened(x) * mask / (1 - share), x), mask


@shape_rule("RandomNormal", "RandomUniform")
def random_shape(*, shape: Sequence[int], dtype: int = 1) -> Fact:
    return tensor(dtypes.from_code(dtype), map(as_size, shape))


@shape_rule("RandomNormalLike", "RandomUniformLike")
def random_like_shape(x: Fact, *, dtype: int | None = None) -> Fact:
    return tensor(_result_type(dtype, x.dtype), x.shape)


@kernel("RandomNormal", random=True)
def random_normal(
    *, shape: Sequence[int], dtype: int = 1, mean: float = 0.0, scale: float = 1.0, seed: float | None = None
) -> Array:
    values = _generator(seed).standard_normal(tuple(shape)) * scale + mean
    return np.asarray(values).astype(dtypes.from_code(dtype).numpy)


@kernel("RandomUniform", random=True)
def random_uniform(
    *, shape: Sequence[int], dtype: int = 1, low: float = 0.0, high: float = 1.0, seed: float | None = None
) -> Array:
    values = _generator(seed).random(tuple(shape)) * (high - low) + low
    return np.asarray(values).astype(dtypes.from_code(dtype).numpy)


@kernel("RandomNormalLike", random=True)
def random_normal_like(
    x: Array, *, dtype: int | None = None, mean: float = 0.0, scale: float = 1.0, seed: float | None = None
) -> Array:
    code = dtype or dtypes.from_numpy(x.dtype).code
    return random_normal(shape=x.shape, dtype=code, mean=mean, scale=scale, seed=seed)


@kernel("RandomUniformLike", random=True)
def random_uniform_like(
    x: Array, *, dtype: int | None = None, low: float = 0.0, high: float = 1.0, seed: float | None = None
) -> Array:
    code = dtype or dtypes.from_numpy(x.dtype).code
    return random_uniform(shape=x.shape, dtype=code, low=low, high=high, seed=seed)


@shape_rule("Bernoulli")
def bernoulli_shape(x: Fact, *, dtype: int | None = None) -> Fact:
    return tensor(_result_type(dtype, x.dtype), x.shape, (0, 1))


@kernel("Bernoulli", random=True)
def bernoulli(x: Array, *, dtype: int | None = None, seed: float | None = None) -> Array:
    return _typed(_generator(seed).random(x.shape) < widened(x), dtype, x)


@shape_rule("Multinomial")
def multinomial_shape(x: Fact, *, dtype: int = 6, sample_size: int = 1) -> Fact:
    batch, classes = sizes_of("the input", x, 2)
    return tensor(
        dtypes.from_code(dtype), (batch, as_size(sample_size, "sample_size")), index_bounds(classes)
    )


@kernel("Multinomial", random=True)
def multinomial(x: Array, *, dtype: int = 6, sample_size: int = 1, seed: float | None = None) -> Array:
    # The largest of the logits plus Gumbel noise is a draw from their softmax.
    noise = _generator(seed).gumbel(size=(len(x), sample_size, x.shape[1]))
    return _typed((widened(x)[:, None] + noise).argmax(-1), dtype, x)
