"""The batcher, with all its rules loaded."""

from . import batch_arithmetic, batch_gathers, batch_layout, batch_selections
from .batcher import Batched, Batcher, Refusal

__all__ = ["Batched", "Batcher", "Refusal"]

_MODULES = (batch_selections, batch_arithmetic, batch_gathers, batch_layout)
