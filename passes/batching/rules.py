"""The batcher, with all its rules loaded."""

from ..detection import batch_selections
from . import arithmetic as batch_arithmetic
from . import gathers as batch_gathers
from . import layout as batch_layout
from .batcher import Batched, Batcher, Refusal

__all__ = ["Batched", "Batcher", "Refusal"]

_MODULES = (batch_selections, batch_arithmetic, batch_gathers, batch_layout)
