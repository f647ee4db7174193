"""Classification losses."""

from __future__ import annotations

import numpy as np

from ..values.errors import InvalidModelError
from ..values.fact import Fact, tensor
from ..values.tensor import Array
from .catalog import kernel, shape_rule
from .checks import check_choice, check_rank, same_shape, same_size
from .precision import like, widened
from .softmax import log_softmax

__all__: list[str] = []


@shape_rule("NegativeLogLikelihoodLoss", "SoftmaxCrossEntropyLoss")
def loss_shape(
    x: Fact, labels: Fact, weights: Fact | None = None, *, reduction: str = "mean"
) -> tuple[Fact, Fact]:
    check_choice("reduction", reduction, ("none", "sum", "mean"))
    each = labels.shape
    if x.shape is not None:
        if x.rank < 2:
            raise InvalidModelError(f"the scores must have rank 2 or more, not {x.rank}")
        samples = (x.shape[0], *x.shape[2:])
        each = samples if each is None else same_shape(samples, each, "the samples and the labels")
        if weights is not None and weights.shape is not None:
            check_rank("the weights", weights, 1)
            same_size(x.shape[1], weights.shape[0], "the numbers of classes and weights")
    return tensor(x.dtype, each if reduction == "none" else ()), x.bare()


@kernel("NegativeLogLikelihoodLoss")
def likelihood_loss(
    x: Array,
    labels: Array,
    weights: Array | None = None,
    *,
    ignore_index: int | None = None,
    reduction: str = "mean",
) -> Array:
    wide = widened(x)
    counted = np.ones(labels.shape, bool) if ignore_index is None else labels != ignore_index
    classes = np.where(counted, labels, 0)
    factors = like(counted if weights is None else counted * widened(weights)[classes], wide)
    losses = np.where(counted, -np.take_along_axis(wide, classes[:, None], 1)[:, 0] * factors, 0)
    if reduction == "none":
        return like(losses, x)
    return like(losses.sum() / factors.sum() if reduction == "mean" else losses.sum(), x)


@kernel("SoftmaxCrossEntropyLoss")
def cross_entropy_loss(
    x: Array,
    labels: Array,
    weights: Array | None = None,
    *,
    ignore_index: int | None = None,
    reduction: str = "mean",
) -> tuple[Array, Array]:
    logs = log_softmax(widened(x), 1)
    loss = likelihood_loss(logs, labels, weights, ignore_index=ignore_index, reduction=reduction)
    return like(loss, x), like(logs, x)
