"""Finds where each size that is not static comes from."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from ...dialects.onnx import functions
from ...dialects.onnx.diagnostics import describe, place_of
from ...dialects.onnx.node import is_absent
from ...driver.bookkeeping import operations_in
from ...driver.report import Report
from ...ops.traits import Trait
from ...values.dim import Atom, Expr
from ...values.fact import Fact
from ..framework.graph import Graph
from ..framework.options import SHAPE_INFERENCE, Options
from ..framework.transform import transform

_CAUSES = {
    "If": "its branches give different sizes",
    "Loop": "it depends on the number of trips",
    "Scan": "it changes from trip to trip",
    "Call": "the function's result has such a size",
}

_SIZED_BY_LATER_OPERANDS = frozenset("Expand Pad Reshape Resize Slice Split Tile TopK Upsample".split())
_SIZED_BY_SHAPES = frozenset("AveragePool Concat Flatten Gather MaxPool".split())


class UnknownSize(NamedTuple):
    """`op` is None for a size of an input, which callers choose. Any other depends on data."""

    op: Operation | None
    subject: str
    place: str | None
    what: str  # such as "axis 1 of result 0"
    cause: str


def unknown_sizes(module: ModuleOp, options: Options) -> list[UnknownSize]:
    """Each at the first place where it appears. The operations are those of a copy of `module`."""
    found: list[UnknownSize] = []
    inference = replace(
        options,
        families=frozenset({SHAPE_INFERENCE}),
        report=Report(keep_remarks=False),
        inspect=lambda graph: found.extend(_origins(graph)),
    )
    transform(module.clone(), inference)
    return found


def _origins(graph: Graph) -> Iterator[UnknownSize]:
    seen: set[Atom] = set()
    root, table = graph.root, graph.table
    if isinstance(root, FuncOp):
        for name, argument in zip(functions.input_names(root), root.args):
            known = table.get(argument)
            for what, size in _new_sizes(known, seen):
                label = size is not None and size.symbols[0].name
                flag = f"--dim {label}=N" if label else f"--input-shape {name}:..."
                if not functions.is_private(root):
                    yield UnknownSize(
                        None, f"input {name!r}", None, what, f"callers choose it; {flag} fixes it"
                    )
    from_sizes: set[SSAValue] = set()
    of_inputs = set(seen)
    for op in operations_in(root):
        meaning = graph.dialects.meaning(op)
        if _follows_input_sizes(op, graph, from_sizes, of_inputs):
            sizes = (size for result in op.results for size in table.get(result).shape or ())
            of_inputs.update(symbol for size in sizes if isinstance(size, Expr) for symbol in size.symbols)
            seen |= of_inputs
        inherits_rank = any(_is_unranked(table.get(operand)) for operand in op.operands)
        for argument in (arg for region in op.regions for block in region.blocks for arg in block.args):
            for what, size in _new_sizes(table.get(argument), seen):
                if size is not None or not inherits_rank:
                    subject = f"{what} of body argument {argument.index}"
                    yield UnknownSize(op, describe(op), place_of(op), subject, "it changes from trip to trip")
        cause = _CAUSES.get(meaning.kind, "it depends on the values of its inputs")
        if meaning.infer is None and meaning.solve is None:
            cause = "its operator has no shape rule"
        for result in op.results:
            for what, size in _new_sizes(table.get(result), seen):
                if not inherits_rank or (size is not None and meaning.infer is None):
                    yield UnknownSize(
                        op, describe(op), place_of(op), f"{what} of result {result.index}", cause
                    )


def _follows_input_sizes(
    op: Operation, graph: Graph, from_sizes: set[SSAValue], of_inputs: set[Atom]
) -> bool:
    """Whether the sizes of the inputs alone decide those of its results, as when an image is scaled to fit.

    `from_sizes` gains the values whose elements they decide. `of_inputs` has the symbols that they decide.
    """
    meaning, table = graph.dialects.meaning(op), graph.table
    if op.regions or meaning.infer is None or meaning.identity is None:
        from_sizes.update(result for result in op.results if table.get(result).value is not None)
        return False
    operands = [value for value in op.operands if not is_absent(value)]
    for known in map(table.get, operands):
        if known.shape is None or any(
            isinstance(s, Expr) and not of_inputs.issuperset(s.symbols) for s in known.shape
        ):
            return False
    is_decided = [value in from_sizes or table.get(value).value is not None for value in operands]
    if all(is_decided) or meaning.kind in ("Shape", "Size"):
        from_sizes.update(op.results)
        return True
    if graph.has(op, Trait.SIZE_DEPENDS_ON_DATA):
        return False
    if meaning.kind in _SIZED_BY_LATER_OPERANDS:
        return all(is_decided[1:])
    return (
        meaning.kind in _SIZED_BY_SHAPES
        or graph.has(op, Trait.ELEMENTWISE)
        or graph.has(op, Trait.WEIGHTED_SUM)
    )


def _is_unranked(known: Fact) -> bool:
    return known.shape is None and known.length is None


def _new_sizes(known: Fact, seen: set[Atom]) -> Iterator[tuple[str, Expr | None]]:
    if _is_unranked(known):
        yield "the rank", None
    for axis, size in enumerate(known.shape or ()):
        if isinstance(size, Expr) and not seen.issuperset(size.symbols):
            seen.update(size.symbols)
            yield f"axis {axis}", size
