"""Einsum, determinants and grouped matrix products."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from ..values import dim
from ..values.dim import Dim
from ..values.errors import InvalidModelError
from ..values.fact import Fact, tensor
from ..values.tensor import Array
from .catalog import add_trait, kernel, shape_rule
from .checks import broadcast_shapes, check_rank, same_shape, same_size
from .contents import common_dtype
from .precision import like, widened
from .traits import Trait

__all__ = ["einsum_terms"]

_TERM = re.compile(r"[a-zA-Z]*\.?[a-zA-Z]*")

add_trait(Trait.WEIGHTED_SUM, "Einsum")


def einsum_terms(equation: str, count: int) -> tuple[list[str], str]:
    """The labels of each operand and of the result, with one dot for an ellipsis."""
    left, arrow, result = equation.replace(" ", "").replace("...", ".").partition("->")
    terms = left.split(",")
    if not arrow:
        result = "." * ("." in left) + "".join(sorted(c for c in left if c.isalpha() and left.count(c) == 1))
    if len(terms) != count:
        raise InvalidModelError(f"the equation {equation!r} has {len(terms)} terms for {count} inputs")
    labels_fit = len(set(result)) == len(result) and set(result) <= {*left, "."}
    if not labels_fit or not all(map(_TERM.fullmatch, (*terms, result))):
        raise InvalidModelError(f"the equation {equation!r} is malformed")
    return terms, result


@shape_rule("Einsum")
def einsum_shape(*operands: Fact, equation: str) -> Fact:
    terms, result = einsum_terms(equation, len(operands))
    sizes: dict[str, Sequence[Dim]] = {".": ()}
    for term, x in zip(terms, operands):
        if x.shape is None and "." not in term:
            x = tensor(x.dtype, [dim.fresh() for _ in term])
        spare, axis = x.rank - len(term.replace(".", "")), 0
        if spare < 0 or (spare and "." not in term):
            raise InvalidModelError(f"the term {term.replace('.', '...')!r} does not fit rank {x.rank}")
        for label in term:
            end = axis + (spare if label == "." else 1)
            sizes[label], axis = broadcast_shapes(x.dims[axis:end], sizes.get(label, ())), end
    return tensor(common_dtype(operands), [size for label in result for size in sizes[label]])


@kernel("Einsum")
def einsum(*operands: Array, equation: str) -> Array:
    terms, result = einsum_terms(equation, len(operands))
    explicit = f"{','.join(terms)}->{result}".replace(".", "...")
    # Taken in pairs, a sum without terms would be multiplied by the rest, and 0 times infinity is NaN.
    in_pairs = bool(operands[1:]) and all(operand.size for operand in operands)
    return like(np.einsum(explicit, *map(widened, operands), optimize=in_pairs), operands[0])


@shape_rule("Det")
def det_shape(x: Fact) -> Fact:
    if x.rank < 2:
        raise InvalidModelError("the input must have rank 2 or more")
    same_size(x.dims[-2], x.dims[-1], "the numbers of rows and columns")
    return tensor(x.dtype, x.dims[:-2])


@kernel("Det")
def det(x: Array) -> Array:
    return like(np.linalg.det(widened(x)), x)


@shape_rule("GroupedMatMul")
def grouped_matmul_shape(
    x: Fact, weights: Fact, groups: Fact, bias: Fact | None = None, *, transB: int = 0
) -> Fact:
    check_rank("the input", x, 2)
    check_rank("the weights", weights, 3)
    check_rank("group_indices", groups, 2)
    count, inner, width = weights.dims
    if transB:
        inner, width = width, inner
    same_size(x.dims[1], inner, "the inner sizes")
    if bias is not None and bias.shape is not None:
        count, width = same_shape((count, width), bias.shape, "the weights and the bias")
    return tensor(
        x.dtype, (same_size(x.dims[0], groups.dims[0], "the numbers of rows"), groups.dims[1], width)
    )


@kernel("GroupedMatMul")
def grouped_matmul(
    x: Array, weights: Array, groups: Array, bias: Array | None = None, *, transB: int = 0
) -> Array:
    if (groups < 0).any():
        raise InvalidModelError("a group index is negative")
    tokens, matrices = widened(x), weights.swapaxes(1, 2) if transB else weights
    result = np.empty((*groups.shape, matrices.shape[2]), tokens.dtype)
    for group in np.unique(groups):
        rows, slots = np.nonzero(groups == group)
        result[rows, slots] = tokens[rows] @ widened(matrices[group])
    return like(result if bias is None else result + widened(bias)[groups], x)
