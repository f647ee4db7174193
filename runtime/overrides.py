"""The tuned kernels, which take the place of those in `ops/` when a model runs."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

from ..ops.schemas import kind_of

# Each has `TUNED`: by (domain, name), kernels with the signatures of those that they replace.
MODULES = ("detection_kernels",)


@cache
def tuned_kernels() -> dict[str, Callable[..., Any]]:
    tables = [import_module(f".{name}", __package__).TUNED for name in MODULES]
    return {kind_of(*key): kernel for table in tables for key, kernel in table.items()}
