"""Finding the compiled kernels, and sharing their work between threads."""

import os
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any, TypeVar

__all__ = ["available_threads", "compiled", "in_parts"]

T = TypeVar("T")

# Reading this many scores takes a few times as long as starting a thread.
_SCORES_PER_THREAD = 3_000_000


@cache
def compiled(name: str) -> Any:
    """The kernel `name` of the module `jit.<name>`, or None where Numba is missing or switched off."""
    try:
        numba = import_module("numba")
    except (ImportError, OSError):  # llvmlite raises OSError when its library does not load
        return None
    if numba.config.DISABLE_JIT:
        return None
    return getattr(import_module(f".jit.{name}", __package__), name)


def available_threads() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_parts(run: Callable[[int, int], T], units: int, scores: int, threads: int) -> list[T]:
    """Call `run(start, stop)` over ranges that cover `units`, on as many threads as `scores` pay for."""
    if threads == 1 or (parts := min(threads, units, scores // _SCORES_PER_THREAD)) <= 1:
        return [run(0, units)]
    from concurrent.futures import ThreadPoolExecutor

    bounds = [units * part // parts for part in range(parts + 1)]
    # A pool that outlived the call would hang in a forked child.
    with ThreadPoolExecutor(parts - 1) as pool:
        others = pool.map(run, bounds[1:-1], bounds[2:])
        return [run(0, bounds[1]), *others]
