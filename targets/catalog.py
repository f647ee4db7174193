"""Finds a target by its name or by a file's suffix, and imports no other."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from importlib import import_module

from ..driver.rules import Rule
from ..passes.framework.catalog import built_in_rules
from ..passes.framework.extension import Extension
from ..passes.framework.target import Format, Target
from ..values.errors import InputError, nearest

# Each target's module, which has a `TARGET`, and the suffixes and formats that imply it.
BUILT_IN = {
    "onnx": ("onnx.target", ".onnx", ".onnxtxt", ".onnxtext", "onnx", "onnxtxt"),
    "onnxruntime": ("onnxruntime.target",),
    "stablehlo": ("stablehlo.target", "stablehlo"),
    "tflite": ("tflite.target", ".tflite", "tflite"),
    "python": ("python.target", ".py", "python"),
    "mlir": ("mlir", ".mlir", ".dot", ".gv", "mlir", "dot"),
}


def target_named(name: str, extensions: Iterable[Extension] = ()) -> Target:
    own = {target.name: target for extension in extensions for target in extension.targets}
    if name in own:
        return own[name]
    if name not in BUILT_IN:
        raise InputError(
            f"there is no target named {name!r}",
            *nearest(name, [*BUILT_IN, *own]),
            "note: --list-targets shows them all",
        )
    return import_module(f".{BUILT_IN[name][0]}", __package__).TARGET


def all_targets(extensions: Sequence[Extension] = ()) -> list[Target]:
    return [
        *map(target_named, BUILT_IN),
        *(target for extension in extensions for target in extension.targets),
    ]


def all_rules(extensions: Sequence[Extension] = ()) -> Iterator[Rule]:
    """Each rule once: the extensions', the shared ones, and those of every target."""
    of_targets = (rule for target in all_targets(extensions) for rule in target.rules)
    own = (rule for extension in extensions for rule in extension.rules)
    return iter(dict.fromkeys((*own, *built_in_rules(), *of_targets)))


def destination(
    path: str, *, target: str | None, format: str | None, otherwise: str, extensions: Sequence[Extension] = ()
) -> tuple[Target, Format]:
    """`format`, or else the suffix of `path`, implies the target unless one is named.

    Where neither says anything, `otherwise` is the format: "mlir" means any text that the target has.
    """
    key = format or os.path.splitext(path)[1].lower()
    own = [target for extension in extensions for target in extension.targets]
    implied = [name for name, (_, *keys) in BUILT_IN.items() if key in keys]
    implied += [target.name for target in own if _format_for(key, target.formats)]
    chosen = target_named(target or (implied[0] if implied else otherwise), extensions)
    formats = (*chosen.formats, *target_named("mlir").formats)
    if found := _format_for(key, formats):
        return chosen, found
    if implied or format:
        known = ", ".join(dict.fromkeys(suffix for each in formats for suffix in each.suffixes))
        raise InputError(f"the target {chosen.name} cannot be written as {key}", f"note: it writes {known}")
    is_binary = formats[0].text is None
    return chosen, target_named("mlir").formats[0] if otherwise == "mlir" and is_binary else formats[0]


def _format_for(key: str, formats: Iterable[Format]) -> Format | None:
    return next((format for format in formats if key == format.name or key in format.suffixes), None)
