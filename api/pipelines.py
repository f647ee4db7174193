"""Reads passes and their options from text, in xDSL's syntax: `name{option=value},other`."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from ..passes.framework.extension import Extension
from ..passes.framework.passes import OnnxPass
from ..values.errors import InputError
from .extensions import all_passes

if TYPE_CHECKING:
    from xdsl.passes import ModulePass
    from xdsl.utils.arg_spec import ArgSpec

_ANCHORS = ("builtin.module", "func.func", "any")
_PIECE = re.compile(r'[\s\w.]*\(|[),]|(?:\{(?:"[^"]*"|[^}])*\}|[^(),])+')
_TRUTH = {(): True, (1,): True, ("on",): True, (0,): False, ("off",): False}  # as mlir-opt allows


def parse_pipeline(text: str, extensions: Iterable[Extension] = ()) -> list[ModulePass]:
    """Our passes go by their names or their flags, and hide others, which `xdsl-` before the name reaches."""
    ours = {name: cls for cls in all_passes(extensions) for name in (cls.name, cls.flag)}
    return [
        _configured(ours.get(spec.name) or _foreign(spec.name), spec) for spec in _specs(_flattened(text))
    ]


def _flattened(text: str) -> str:
    """Each of our passes visits every function, so `builtin.module(func.func(a),b)` means `a,b`."""
    depth, pieces = 0, []
    for piece in _PIECE.findall(text):
        if piece.endswith("("):
            if (anchor := piece[:-1].strip()) not in _ANCHORS:
                raise InputError(f"a pipeline nests under {' or '.join(_ANCHORS)}, not under {anchor!r}")
            depth += 1
        elif piece == ")":
            depth -= 1
        elif piece != "," and piece.strip():
            pieces.append(piece.strip())
        if depth < 0:
            break
    if depth:
        raise InputError(f"cannot read the pipeline {text!r}: its parentheses do not match")
    return ",".join(pieces)


def parse_pass(cls: type[OnnxPass], options: str) -> ModulePass:
    options = options.strip("{} ")
    return _configured(cls, *_specs(f"pass{{{options}}}")) if options else cls()


def _specs(text: str) -> list[ArgSpec]:
    from xdsl.utils.arg_spec import parse_pipeline
    from xdsl.utils.exceptions import ArgSpecParseError

    try:
        return list(parse_pipeline(text))
    except ArgSpecParseError as error:
        raise InputError(
            f"cannot read the pipeline {text!r}: {str(error).strip().splitlines()[-1].strip()}"
        ) from None


def _foreign(name: str) -> type[ModulePass]:
    from xdsl.universe import Universe

    if (load := Universe.get_multiverse().all_passes.get(name.removeprefix("xdsl-"))) is None:
        raise InputError(f"there is no pass named {name!r}", "note: xonnx-opt --help lists ours")
    return load()


def _configured(cls: type[ModulePass], spec: ArgSpec) -> ModulePass:
    given = dict(spec.normalize_parameter_names().parameters)
    if issubclass(cls, OnnxPass):
        for name in sorted(given.keys() - set(cls.option_names())):
            known = ", ".join(option.replace("_", "-") for option in cls.option_names()) or "none"
            raise InputError(f"{cls.flag} has no option {name.replace('_', '-')!r}; it has: {known}")
        for name, values in given.items():
            kind = type(getattr(cls, name))
            if kind is bool:
                given[name] = values = (_TRUTH[values],) if values in _TRUTH else values
            elif kind is float:
                given[name] = values = tuple(float(v) if type(v) is int else v for v in values)
            if [type(value) for value in values] != [kind]:
                wanted = {bool: "true or false", int: "a whole number", float: "a number"}.get(kind, "a word")
                raise InputError(f"{name} of {cls.flag} must be {wanted}, not {','.join(map(str, values))!r}")
    try:
        return cls.from_spec(type(spec)(cls.name, given))
    except ValueError as error:
        raise InputError(f"the options of {cls.name} do not fit: {error}") from None
