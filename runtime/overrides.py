"""The tuned kernels, which take the place of those in `ops/` when a model runs."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..ops.schemas import kind_of
from . import network_kernels, quantized_kernels, score_kernels

__all__ = ["PREPARED", "tuned_kernel"]

WRAPPERS = network_kernels.WRAPPERS | quantized_kernels.WRAPPERS | score_kernels.WRAPPERS
PREPARED = network_kernels.PREPARED | quantized_kernels.PREPARED


def tuned_kernel(kind: str, plain: Callable[..., Any]) -> Callable[..., Any]:
    """What runs in place of the newest built-in kernel of an operator. It takes the same arguments."""
    if kind in WRAPPERS:
        return WRAPPERS[kind](plain)
    if kind == "NonMaxSuppression" or kind.startswith("detection."):
        from .detection_kernels import TUNED

        return {kind_of(*key): kernel for key, kernel in TUNED.items()}.get(kind, plain)
    return plain
