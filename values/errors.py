"""The errors that a user's input can cause. Anything else that is raised is a bug."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class XonnxError(Exception):
    """Bad input. `place` is the file, line or node, and each note is a line of its own."""

    def __init__(self, message: str, *notes: str, place: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.notes = list(notes)
        self.place = place

    def __str__(self) -> str:
        head = f"{self.place}: {self.message}" if self.place else self.message
        return "\n  ".join([head, *self.notes])


class FormatError(XonnxError, ValueError):
    """A file that cannot be read or written."""


class InvalidModelError(XonnxError, ValueError):
    """An operation that can never run: a wrong rank, type or attribute, or sizes that contradict."""


class InputError(XonnxError, ValueError):
    """An argument, an option or an array given at run time that does not fit."""


class UnsupportedError(XonnxError, NotImplementedError):
    """A valid operator, type or option that has no implementation."""


@contextmanager
def placed(place: str) -> Iterator[None]:
    """An error that is raised inside and has no place gets this one."""
    try:
        yield
    except XonnxError as error:
        error.place = error.place or place
        raise


def nearest(name: str, known: Iterable[str]) -> list[str]:
    """A note that offers the known name which is most like `name`, if any is close."""
    from difflib import get_close_matches

    return [f"note: did you mean {close}?" for close in get_close_matches(name, list(known), 1)]
