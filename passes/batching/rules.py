"""The batcher, with the rules for ONNX's own operators loaded."""

from . import arithmetic, filters, gathers, layout, randomness
from .batcher import Batched, Batcher, Refusal

__all__ = ["Batched", "Batcher", "Refusal"]

_MODULES = (arithmetic, filters, gathers, layout, randomness)
