"""Transformers as a plug-in."""

from ..framework.catalog import topic
from ..framework.extension import Extension

EXTENSION = Extension()
EXTENSION.rules += topic("transformers.attention: Attention MatMul")
EXTENSION.rules += topic("transformers.rotary")
EXTENSION.rules += topic("transformers.half_precision: Cast")

MAKING_BLOCKS = frozenset(
    {"recompose_attention", "recompose_rotary_embedding", "recompose_rotation_of_pairs"}
)
"""For a target that would only spell these operators out again."""
