"""Spells out the operators that a back end lacks, by legalising for a target that takes all others."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from ...ops import schemas
from ...values.errors import InputError, nearest
from ..framework.graph import Graph, Op
from ..framework.legalization import legalize
from ..framework.options import INLINING, Options
from ..framework.target import Target
from ..lowering import newer_operators


def decompose(module: ModuleOp, kinds: Sequence[str], options: Options) -> None:
    for kind in kinds:
        if "." not in kind and not schemas.history(kind):
            raise InputError(f"there is no operator named {kind!r}", *nearest(kind, schemas.standard_names()))
    if not any(getattr(op, "kind", None) in kinds for op in module.walk()):
        return

    def legal(op: Operation, graph: Graph) -> bool | str:
        return getattr(op, "kind", None) not in kinds or "no rule spells it out with other operators"

    name = f"without {', '.join(kinds)}"
    target = Target(name, "", legal, newer_operators.RULES, families=frozenset({INLINING}))
    legalize(module, replace(options, target=target))


def avoiding(kinds: Sequence[str], options: Options) -> Options:
    """Options under which no rule makes one of these operators again."""
    own = options.target.avoids

    def avoids(op: Op, graph: Graph) -> str | None:
        return f"--decompose names {op.kind}" if op.kind in kinds else own and own(op, graph)

    return replace(options, target=replace(options.target, avoids=avoids))
