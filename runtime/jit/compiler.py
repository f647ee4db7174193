"""How the kernels of this folder are compiled and cached."""

import hashlib
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba import types
from numba.core.caching import FunctionCache, NullCache

__all__ = ["allocating", "entry_point", "given", "inlined", "result", "step"]

njit: Any = numba.njit  # its stubs lack the options used here
Decorator = Callable[[Callable[..., Any]], Any]

# Fast-math stays off: results must round as the NumPy kernels do.
_INTERNAL: dict[str, Any] = {"error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}

allocating: Decorator = njit(**_INTERNAL)
# Without Numba's runtime a function cannot allocate, and pays for no reference counts.
step: Decorator = njit(_nrt=False, **_INTERNAL)
inlined: Decorator = njit(_nrt=False, forceinline=True, **_INTERNAL)


def given(element: Any, rank: int) -> Any:
    """The type of an array argument. Writable arrays convert to it, so one compilation serves both."""
    return types.Array(element, rank, "C", readonly=True)


def result(element: Any, rank: int) -> Any:
    """The type of an array argument that the kernel fills."""
    return types.Array(element, rank, "C")


@cache
def _sources_digest() -> str:
    sources = sorted(Path(__file__).parent.glob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()


class _DiskCache(FunctionCache):
    """Numba's cache, made to notice edits to a kernel's callees and to survive a damaged or full disk."""

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        return super()._index_key(sig, codegen), _sources_digest()

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            loaded = super().load_overload(sig, target_context)
        except Exception:  # Unpickling a damaged file can raise anything; compiling again replaces it.
            loaded = None
            with suppress(OSError):
                self.flush()
        if loaded is None:
            _announce(self._py_func, "later runs load it from disk")
        return loaded

    def save_overload(self, sig: Any, data: Any) -> None:
        try:
            super().save_overload(sig, data)
        except OSError as error:
            print(f"xonnx: the compiled kernel could not be cached: {error}", file=sys.stderr)


def _announce(function: Callable[..., Any], remark: str) -> None:
    print(f"xonnx: compiling the {function.__name__} kernel; {remark}", file=sys.stderr, flush=True)


def entry_point(*argument_types: Any) -> Decorator:
    """Compile a kernel now, or load it from disk. It runs without the GIL and is never compiled again."""

    def build(function: Callable[..., Any]) -> Any:
        dispatcher: Any = njit(error_model="numpy", nogil=True, no_cfunc_wrapper=True)(function)
        try:
            dispatcher._cache = _DiskCache(function)
        except RuntimeError:  # Numba found no folder that it may write to.
            dispatcher._cache = NullCache()
            _announce(function, "set NUMBA_CACHE_DIR to a writable folder to keep it")
        dispatcher.compile(argument_types)
        dispatcher.disable_compile()
        return dispatcher

    return build
