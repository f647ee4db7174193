"""A constructor for each standard operator, made on first use. `operators.pyi` gives an editor their signatures."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ....ops import schemas
from ....values.errors import InputError, nearest
from .terms import Node, Term


def __getattr__(kind: str) -> Callable[..., Term]:
    if kind.startswith("__"):  # each import asks for `__path__`, and looking for similar names is slow
        raise AttributeError(kind)
    history = schemas.history(kind)
    if not history:
        raise AttributeError(
            " ".join([f"there is no operator named {kind!r}", *nearest(kind, schemas.standard_names())])
        )
    newest = history[-1]
    names = {*newest.attributes, *(port.name for port in newest.inputs)}

    def construct(*operands: Any, **arguments: Any) -> Term:
        for name in arguments.keys() - names:
            raise InputError(f"{kind} has no input or attribute named {name!r}", *nearest(name, names))
        if operands and schemas.port_at(newest.inputs, len(operands) - 1) is None:
            raise InputError(f"{kind} takes at most {len(newest.inputs)} inputs, not {len(operands)}")
        return Node(kind, operands, arguments)

    globals()[kind] = construct
    return construct


def __dir__() -> list[str]:
    return list(schemas.standard_names())
