"""Compiles the methods of dataclasses when they are first used, which saves a fifth of a tool's start-up.

xDSL defines some 250 dataclasses, and a run calls few of their methods. Only a tool that owns its process does this,
and only while it imports itself. This is the one place that touches private names of `dataclasses`.
"""

from __future__ import annotations

import dataclasses
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from types import SimpleNamespace
from typing import Any

_COMPILER = "_create_fn"  # Python 3.13 has none: it compiles all methods of a class at once


class _Method:
    """Stands in a class until it is looked up, and then puts the compiled method in its place."""

    def __init__(self, compile_method: Callable[..., Any], name: str, *parts: Any, **options: Any) -> None:
        self.__name__, self._compile = name, partial(compile_method, name, *parts, **options)
        self._function: Any = None

    def _compiled(self) -> Any:
        self._function = self._function or self._compile()
        return self._function

    def __get__(self, instance: object, owner: type) -> Any:
        function = self._compiled()
        for cls in owner.__mro__:
            if vars(cls).get(self.__name__) is self:
                function.__qualname__ = f"{cls.__qualname__}.{self.__name__}"
                setattr(cls, self.__name__, function)
        return function.__get__(instance, owner)

    def __call__(self, *arguments: Any) -> Any:
        """`__repr__` is called through a wrapper, and never looked up."""
        return self._compiled()(*arguments)


@contextmanager
def lazy_dataclasses() -> Iterator[None]:
    compile_method = getattr(dataclasses, _COMPILER, None)
    if compile_method is None:
        yield
        return
    stand_ins = {
        _COMPILER: partial(_Method, compile_method),
        # A class without a docstring gets its signature as one, for which `__init__` would be compiled.
        "inspect": SimpleNamespace(**vars(inspect) | {"signature": lambda cls: ""}),
    }
    dataclasses.__dict__.update(stand_ins)
    try:
        yield
    finally:
        dataclasses.__dict__.update({_COMPILER: compile_method, "inspect": inspect})
