"""Makes StableHLO text a function of jax or of TensorFlow. Each is imported only by its own function."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..formats import files
from ..values.errors import placed
from .arguments import as_path
from .files import Path


def jax_function(path: Path) -> Callable[..., tuple[Any, ...]]:
    """The model in a file of `--target stablehlo`, as a function that also works under `jax.jit`.

    It takes the inputs by position or by name, and returns a tuple of the outputs.
    """
    from ..targets.stablehlo.in_jax import as_function

    return _read(path, as_function)


def tensorflow_function(path: Path) -> Callable[..., tuple[Any, ...]]:
    """As `jax_function`, for `tf.function(jit_compile=True)`. Sizes in its signature may be None."""
    from ..targets.stablehlo.in_tensorflow import as_function

    return _read(path, as_function)


def _read(path: Path, as_function: Callable[[str], Callable[..., Any]]) -> Callable[..., Any]:
    name = as_path(path)
    with placed(name):
        return as_function(files.decode_text(files.read_file(name), name))
