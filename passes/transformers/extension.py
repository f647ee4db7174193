"""Transformers as a plug-in."""

from ..framework.extension import Extension
from . import attention, half_precision, rotary

EXTENSION = Extension()
for rule in (*attention.RULES, *rotary.RULES, *half_precision.RULES):
    EXTENSION.rules.add(rule)
