"""Transformers as a plug-in."""

from ..framework.extension import Extension
from . import attention, half_precision, rotary

EXTENSION = Extension()
for rule in (*attention.RULES, *rotary.RULES, *half_precision.RULES):
    EXTENSION.rules.add(rule)

MAKING_BLOCKS = frozenset(
    {"recompose_attention", "recompose_rotary_embedding", "recompose_rotation_of_pairs"}
)
"""For a target that would only spell these operators out again."""
