"""Checks the arguments of the public functions, so that a wrong one is named before any work starts."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, TypeVar

from ..values.errors import InputError

if TYPE_CHECKING:
    from ..passes.edits.interface import Size
    from ..passes.framework.extension import Extension

Member = TypeVar("Member")


def wrong(keyword: str, wanted: str, given: object) -> InputError:
    shown = repr(given) if isinstance(given, int | float | str | None) else f"a {type(given).__name__}"
    return InputError(f"{keyword} must be {wanted}, not {shown}")


def as_path(given: object) -> str:
    if not isinstance(given, str | bytes | os.PathLike) or "\0" in os.fsdecode(given):
        raise wrong("path", "the name of a file", given)
    return os.fsdecode(given)


def as_name(keyword: str, given: object) -> str | None:
    if not isinstance(given, str | None):
        raise wrong(keyword, "a string", given)
    return given


def as_extensions(given: object) -> tuple[Extension, ...]:
    from ..passes.framework.extension import Extension

    return as_tuple("extensions", given, Extension, "a xonnx.Extension")


def as_count(keyword: str, given: object) -> int | None:
    if given is None:
        return None
    if not isinstance(given, Integral) or isinstance(given, bool) or int(given) < 0:
        raise wrong(keyword, "a whole number of 0 or more", given)
    return int(given)


def as_tolerance(keyword: str, given: object) -> float | None:
    if given is None:
        return None
    if not isinstance(given, Real) or isinstance(given, bool) or not 0 <= float(given) < math.inf:
        raise wrong(keyword, "a number of 0 or more", given)
    return float(given)


def as_paths(given: object) -> tuple[str, ...]:
    is_several = isinstance(given, Iterable) and not isinstance(given, str | bytes)
    return tuple(map(as_path, given if is_several else [] if given is None else [given]))  # type: ignore[arg-type]


def as_tuple(keyword: str, given: object, kind: type[Member], wanted: str) -> tuple[Member, ...]:
    """A single member needs no list around it, and None is an empty list."""
    if given is None:
        return ()
    is_single = isinstance(given, (kind, str))
    members: tuple[Any, ...] = tuple(given) if isinstance(given, Iterable) and not is_single else (given,)
    for member in members:
        if not isinstance(member, kind):
            raise wrong(f"each of {keyword}", wanted, member)
    return members


def as_dims(given: object) -> dict[str, Any]:
    return {name: _size("dims", size) for name, size in _items("dims", given, '{"batch": 1}')}


def as_shapes(given: object) -> dict[str, list[Size]]:
    shapes = {}
    for name, shape in _items("input_shapes", given, '{"x": [1, 3, "h"]}'):
        if not isinstance(shape, Iterable) or isinstance(shape, str):
            raise wrong(f"input_shapes[{name!r}]", "a list of sizes", shape)
        shapes[name] = [_size("input_shapes", size) for size in shape]
    return shapes


def _items(keyword: str, given: object, example: str) -> Iterable[tuple[str, object]]:
    if given is None:
        return ()
    if not isinstance(given, Mapping) or not all(isinstance(name, str) for name in given):
        raise wrong(keyword, f"a dictionary by name, such as {example}", given)
    return given.items()


def _size(keyword: str, given: object) -> Size:
    if given is None or isinstance(given, str):
        return given
    if not isinstance(given, Integral) or isinstance(given, bool):
        raise wrong(f"each size in {keyword}", "a whole number, a name or None", given)
    return int(given)
