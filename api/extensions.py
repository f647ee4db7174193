"""What a set of extensions adds to a run: passes, and dialects to read."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from ..passes.conversions.passes import CONVERSION_PASSES
from ..passes.framework.catalog import plug_ins
from ..passes.framework.extension import Extension
from ..passes.framework.passes import CORE_PASSES, OnnxPass
from ..values.errors import InputError

if TYPE_CHECKING:
    from xdsl.context import Context


def all_passes(extensions: Iterable[Extension] = ()) -> list[type[OnnxPass]]:
    passes = [
        *CORE_PASSES,
        *CONVERSION_PASSES,
        *(cls for extension in (*plug_ins(), *extensions) for cls in extension.passes),
    ]
    owners: dict[str, type[OnnxPass]] = {}
    for cls in passes:
        if any(owners.setdefault(name, cls) is not cls for name in (cls.name, cls.flag)):
            raise InputError(f"two passes are named {cls.flag!r}")
    return passes


def context_with(extensions: Iterable[Extension], allow_unregistered: bool = False) -> Context:
    from ..formats.mlir.text import new_context

    context = new_context()
    context.allow_unregistered = allow_unregistered
    for dialect in (dialect for extension in extensions for dialect in extension.dialects):
        context.load_dialect(dialect)
    return context


def reading_context(extensions: Iterable[Extension], allow_unregistered: bool = False) -> Context | None:
    """None where no dialect is added, so that reading a binary file imports no parser."""
    adds = allow_unregistered or any(extension.dialects for extension in extensions)
    return context_with(extensions, allow_unregistered) if adds else None


def installed_extensions() -> Iterator[Extension]:
    from importlib.metadata import entry_points

    for entry in sorted(entry_points(group="xonnx.extensions"), key=lambda entry: entry.name):
        try:
            extension = entry.load()
        except Exception as error:  # another package's code may raise anything
            raise InputError(
                f"cannot load the extension {entry.name!r}: {type(error).__name__}: {error}"
            ) from error
        if not isinstance(extension, Extension):
            raise InputError(f"the entry point {entry.name!r} is no xonnx.Extension")
        yield extension
