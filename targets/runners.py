"""What the check needs of a target: a way to save a model, and a runtime for the saved file."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol, TypeAlias

from xdsl.dialects.builtin import ModuleOp

from ..values.errors import XonnxError

Feed: TypeAlias = dict[str, Any]

Run: TypeAlias = Callable[[Feed, float], list[Any]]
"""Gives a model's outputs in their order. It raises `Refused` if it fails, or after the given seconds."""

Writer: TypeAlias = Callable[[ModuleOp, str], str]
"""Saves a module in an empty folder, leaves the module as it is, and returns the path of the file to run."""

MAX_SECONDS = 300.0


class Refused(Exception):
    """A runtime did not load a model, or did not run it on some inputs."""


class BeyondRuntime(Refused):
    """A runtime did not run a model on inputs that it takes for hardly any model, so they prove nothing."""


class CheckError(XonnxError):
    """The rewritten model gives other results than the original, or the two cannot be compared."""


class CannotCheck(CheckError):
    def __init__(self, cause: str, *notes: str) -> None:
        super().__init__(f"cannot check the result: {cause}", *notes)


class Runner(Protocol):
    """A runtime. Messages call it by its `name`.

    `careless_kinds` are the operators in which it treats NaN or -0.0 one way or another by chance.
    """

    name: str
    careless_kinds: frozenset[str]

    def load(self, path: str) -> Run:
        """Raises `Refused` for a model that it does not take. The file stays while the result is in use."""
        ...


class Route(NamedTuple):
    """How a module comes to run. `description` names the file that `write` gives.

    `adapt` makes a model with another interface take and give what the original does.
    """

    write: Writer
    runner: Runner
    description: str = "the result"
    adapt: Callable[[Run], Run] = lambda run: run
