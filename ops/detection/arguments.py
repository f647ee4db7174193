"""Checking and converting the arrays and numbers given to the detection kernels."""

from collections.abc import Callable, Collection
from functools import lru_cache, wraps
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from ...values.errors import InputError

__all__ = [
    "Floats",
    "Integers",
    "as_array",
    "as_floats",
    "as_integer",
    "as_iou_threshold",
    "as_real",
    "one_of",
    "remembered",
]

Floats = NDArray[np.float32]
Integers = NDArray[np.int64]

Check = TypeVar("Check", bound=Callable[..., Any])

_FLOAT32 = np.dtype(np.float32)


def as_array(name: str, value: Any) -> NDArray[Any]:
    try:
        array = np.asarray(value)
    except (ValueError, TypeError) as error:
        raise InputError(f"{name} is not an array of numbers: {error}") from None
    if array.dtype.kind not in "fiu" and array.dtype.name != "bfloat16":
        raise InputError(f"{name} must hold real numbers, not {array.dtype}")
    return array


def as_floats(name: str, value: Any) -> Floats:
    """A contiguous float32 array in this machine's byte order, copied only if it must be."""
    if type(value) is np.ndarray and value.dtype is _FLOAT32:
        return np.ascontiguousarray(value)
    with np.errstate(over="ignore"):
        return np.ascontiguousarray(as_array(name, value), _FLOAT32)


def _only_element(name: str, value: Any) -> Any:
    array = as_array(name, value)
    if array.size != 1:
        raise InputError(f"{name} must be one number, but has shape {list(array.shape)}")
    return array.item()


def as_integer(name: str, value: Any, least: int | None = None) -> int:
    number = value if type(value) is int else _only_element(name, value)
    if not isinstance(number, int):
        raise InputError(f"{name} must be an integer, not {number!r}")
    if least is not None and number < least:
        raise InputError(f"{name} must be at least {least}, not {number}")
    return number


def as_real(name: str, value: Any) -> float:
    return value if type(value) is float else float(_only_element(name, value))


def as_iou_threshold(value: Any) -> float:
    threshold = as_real("iou_threshold", value)
    if not 0 <= threshold <= 1:
        raise InputError(f"iou_threshold must be between 0 and 1, not {threshold}")
    return threshold


def one_of(name: str, value: Any, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return value


def remembered(check: Check) -> Check:
    """Caches a check of options, which can take as long as a small model's whole post-process."""
    cached = lru_cache(maxsize=64, typed=True)(check)

    @wraps(check)
    def call(*options: Any) -> Any:
        try:
            return cached(*options)
        except TypeError:  # lists and arrays cannot be keys
            return check(*options)

    return cast("Check", call)
