"""Finding the compiled kernels, and sharing their work between threads."""

import os
from collections.abc import Callable
from functools import cache
from importlib import import_module
from time import perf_counter
from typing import Any, TypeVar

__all__ = ["Deferred", "available_threads", "begin_run", "compiled", "in_parts", "warm_up"]

T = TypeVar("T")

# Reading this many scores takes a few times as long as starting a thread.
_SCORES_PER_THREAD = 3_000_000

_RUNS_BEFORE_COMPILING = 16
_SECONDS_BEFORE_COMPILING = 1.0  # about what importing Numba and loading a cached kernel take
_DEFERRED = ("nms", "detect", "decode", "soften", "row_maxima")

_runs = 0
_wanted: set[str] = set()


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


def begin_run() -> None:
    """Marks a call of a model or of a public kernel. However often it uses a kernel, that counts as one use."""
    global _runs
    _runs += 1


class Deferred:
    """A compiled kernel for which NumPy stands in, with the same results, until a process uses it much."""

    def __init__(self, name: str) -> None:
        assert name in _DEFERRED
        self._name, self._last_run, self._uses, self._seconds = name, -1, 0, 0.0

    def kernel(self) -> Any:
        """The compiled kernel, or None if NumPy is to do the work."""
        if self._name not in _wanted:
            self._uses += self._last_run != _runs
            self._last_run = _runs
            if self._uses < _RUNS_BEFORE_COMPILING and self._seconds < _SECONDS_BEFORE_COMPILING:
                return None
            _wanted.add(self._name)
        return compiled(self._name)

    def timed(self, plain: Callable[..., T], *arguments: Any) -> T:
        """Calls the stand-in."""
        start = perf_counter()
        result = plain(*arguments)
        self._seconds += perf_counter() - start
        return result


def warm_up(*, wait: bool = True) -> None:
    """Makes the detection kernels compiled ones from now on, so that no later call of a server pauses for that.

    They are compiled, or loaded from disk, before this returns. With `wait=False`, each is at its next call.
    """
    _wanted.update(_DEFERRED)
    for name in _DEFERRED if wait else ():
        compiled(name)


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
