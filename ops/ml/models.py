"""The classifiers and regressors of ai.onnx.ml."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...values import dim
from ...values.dim import Dim
from ...values.dtypes import F32, I64, STRING
from ...values.errors import InvalidModelError, UnsupportedError
from ...values.fact import Fact, tensor
from ...values.tensor import Array, Tensor
from ..activations import sigmoid
from ..catalog import kernel, shape_rule
from ..checks import check_choice, check_rank
from ..precision import like, widened
from ..softmax import softmax

_TRANSFORMS = ("NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT")
_COMPARISONS = (np.less_equal, np.less, np.greater_equal, np.greater, np.equal, np.not_equal)
_MEMBERSHIP = len(_COMPARISONS)
_AVERAGE, _SUM, _MIN, _MAX = range(4)


def _batch(x: Fact) -> Dim:
    return dim.fresh() if x.shape is None else x.shape[0] if x.rank > 1 else 1


def _transformed(scores: Array, transform: str) -> Array:
    if transform not in _TRANSFORMS[:3]:
        raise UnsupportedError(f"the post_transform {transform} is not supported")
    return (
        scores if transform == "NONE" else softmax(scores, -1) if transform == "SOFTMAX" else sigmoid(scores)
    )


@shape_rule("LinearClassifier", "SVMClassifier", "TreeEnsembleClassifier")
def classifier_shape(x: Fact, **attributes: Any) -> tuple[Fact, Fact]:
    names = attributes.get("classlabels_strings")
    labels = names or attributes.get("classlabels_ints") or attributes.get("classlabels_int64s") or ()
    # Two classes may share one score, and an SVM may give one for each pair of classes.
    one_each = len(labels) > 2 and ("vectors_per_class" not in attributes or "prob_a" in attributes)
    batch = _batch(x)
    return tensor(STRING if names else I64, (batch,)), tensor(
        F32, (batch, len(labels) if one_each else dim.fresh())
    )


@shape_rule("LinearRegressor", "SVMRegressor", "TreeEnsembleRegressor")
def regressor_shape(x: Fact, *, targets: int = 1, n_targets: int | None = None) -> Fact:
    return tensor(F32, (_batch(x), n_targets or targets))


@kernel("LinearRegressor")
def linear_regressor(
    x: Array,
    *,
    coefficients: Sequence[float] = (),
    intercepts: Sequence[float] = (0.0,),
    post_transform: str = "NONE",
    targets: int = 1,
) -> Array:
    weights = np.array(coefficients, np.float32).reshape(targets, -1)
    scores = np.atleast_2d(x).astype(np.float32) @ weights.T + np.array(intercepts, np.float32)
    return _transformed(scores, post_transform)


@shape_rule("TreeEnsemble")
def tree_ensemble_shape(
    x: Fact, *, n_targets: int | None = None, aggregate_function: int = _SUM, post_transform: int = 0
) -> Fact:
    check_rank("the input", x, 2)
    check_choice("aggregate_function", aggregate_function, (_AVERAGE, _SUM, _MIN, _MAX))
    check_choice("post_transform", post_transform, range(len(_TRANSFORMS)))
    return tensor(x.dtype, (_batch(x), n_targets or dim.fresh()))


def _member_sets(modes: Array, values: Tensor | None) -> dict[int, Array]:
    listed = np.empty(0) if values is None else widened(values.array)
    return dict(
        zip(np.flatnonzero(modes == _MEMBERSHIP).tolist(), np.split(listed, np.flatnonzero(np.isnan(listed))))
    )


def _leaves(x: Array, trees: dict[str, Any]) -> Array:
    """For each row and tree, the leaf that it reaches. All rows and trees descend together."""
    modes, splits = trees["nodes_modes"].array, widened(trees["nodes_splits"].array)
    features = np.array(trees["nodes_featureids"])
    children = np.array([trees["nodes_falsenodeids"], trees["nodes_truenodeids"]])
    is_leaf = np.array([trees["nodes_falseleafs"], trees["nodes_trueleafs"]], bool)
    missing_is_true = np.array(trees.get("nodes_missing_value_tracks_true") or [0] * len(modes), bool)
    members = _member_sets(modes, trees.get("membership_values"))
    count = len(trees["tree_roots"])
    places = np.tile(np.array(trees["tree_roots"], np.int64), len(x))
    walking = np.arange(len(places))
    for _ in modes:
        nodes = places[walking]
        values = x[walking // count, features[nodes]]
        taken = np.isnan(values) & missing_is_true[nodes]
        for mode, compare in enumerate(_COMPARISONS):
            taken |= (modes[nodes] == mode) & compare(values, splits[nodes])
        for node in members.keys() & set(np.unique(nodes).tolist()):
            taken |= (nodes == node) & np.isin(values, members[node])
        branch = taken.astype(np.intp)
        places[walking] = children[branch, nodes]
        walking = walking[~is_leaf[branch, nodes]]
        if not walking.size:
            return places.reshape(len(x), count)
    raise InvalidModelError("a tree has a cycle")


@kernel("TreeEnsemble")
def tree_ensemble(
    x: Array, *, aggregate_function: int = _SUM, post_transform: int = 0, **trees: Any
) -> Array:
    leaves, targets = _leaves(widened(x), trees), np.array(trees["leaf_targetids"])
    index = (np.arange(len(x))[:, None], targets[leaves])
    weights = widened(trees["leaf_weights"].array)[leaves]
    scores = np.zeros((len(x), trees.get("n_targets") or targets.max() + 1), weights.dtype)
    if aggregate_function in (_MIN, _MAX):
        scores[index] = weights
    {_MIN: np.minimum, _MAX: np.maximum}.get(aggregate_function, np.add).at(scores, index, weights)
    if aggregate_function == _AVERAGE:
        scores /= leaves.shape[1]
    return like(_transformed(scores, _TRANSFORMS[post_transform]), x)
