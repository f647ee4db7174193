"""Weighs a type that a model declares against the fact that inference finds."""

from __future__ import annotations

from ....values.dim import Expr, equal
from ....values.fact import VARYING, Fact


def meet(found: Fact, declared: Fact) -> Fact | None:
    """`found` with the gaps that `declared` fills, or None if they contradict each other."""
    if declared.kind == "unknown":
        return found
    if found.kind == "unknown":
        return declared
    if found.kind != declared.kind or (found.dtype and declared.dtype and found.dtype is not declared.dtype):
        return None
    dtype = found.dtype or declared.dtype
    if found.kind != "tensor":
        if found.element is None or declared.element is None:
            return found._replace(dtype=dtype)
        element = meet(found.element, declared.element)
        return element and found._replace(dtype=dtype, element=element)
    if declared.shape is None or found.shape is None:
        return found._replace(dtype=dtype, shape=declared.shape if found.shape is None else found.shape)
    if len(found.shape) != len(declared.shape):
        return None
    shape = []
    for ours, theirs in zip(found.shape, declared.shape):
        if ours is not VARYING and not isinstance(theirs, Expr) and equal(ours, theirs) is False:
            return None
        shape.append(ours if isinstance(theirs, Expr) else theirs)
    return found._replace(dtype=dtype, shape=tuple(shape))


def with_declared_dtype(found: Fact, declared: Fact) -> Fact:
    """Declared shapes go stale when a model is edited; element types do not, or it would not load."""
    if found.kind == "unknown":
        return declared.without_shapes()
    return (
        found
        if found.dtype is not None or found.kind != declared.kind
        else found._replace(dtype=declared.dtype)
    )
