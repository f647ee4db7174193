"""Counts a model's operators and bytes, to compare it before and after."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from xdsl.dialects.builtin import ModuleOp

from ..dialects.onnx.operations import ConstantOp, OnnxOp

_NO_NODES = ("NoValue", "Return", "Yield", "EntryPoint")


class Census(NamedTuple):
    operators: Counter[str]
    constant_bytes: int

    @staticmethod
    def of(module: ModuleOp) -> Census:
        operators, size = Counter[str](), 0
        for op in module.walk():
            if isinstance(op, ConstantOp):
                size += tensor.nbytes if (tensor := op.tensor) else 0
            elif isinstance(op, OnnxOp) and op.kind not in _NO_NODES:
                operators[op.kind.lstrip(".")] += 1
        return Census(operators, size)


def operator_rows(before: Census, after: Census) -> Iterator[tuple[str, int, int]]:
    """The most frequent first."""
    for kind in sorted(before.operators | after.operators, key=lambda k: (-before.operators[k], k)):
        yield kind, before.operators[kind], after.operators[kind]


def readable_bytes(size: int) -> str:
    for unit, scale in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if size >= scale:
            return f"{size / scale:.1f} {unit}"
    return f"{size} B"


def comparison(before: Census, after: Census, file_sizes: tuple[int, int] | None = None) -> str:
    rows = [(kind, str(old), str(new)) for kind, old, new in operator_rows(before, after)]
    totals = [
        ("nodes", str(before.operators.total()), str(after.operators.total())),
        ("constants", readable_bytes(before.constant_bytes), readable_bytes(after.constant_bytes)),
        *([("file", readable_bytes(file_sizes[0]), readable_bytes(file_sizes[1]))] if file_sizes else []),
    ]
    width = max(len(row[0]) for row in (*rows, *totals))
    lines = [
        f"{name:{width}} {old:>10} {new:>10}" for name, old, new in [("", "before", "after"), *rows, *totals]
    ]
    lines.insert(len(rows) + 1, "-" * (width + 22))
    return "\n".join(lines)
