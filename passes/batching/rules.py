"""The batcher, with the rules for ONNX's own operators loaded."""

from . import arithmetic, gathers, layout
from .batcher import Batched, Batcher, Refusal

__all__ = ["Batched", "Batcher", "Refusal"]

_MODULES = (arithmetic, gathers, layout)
