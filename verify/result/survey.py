"""Reads from the original model which inputs are worth trying, and which outputs may differ by right.

All of it is a hint: the runtime alone decides which inputs are valid.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, SSAValue

from ...dialects.onnx import functions
from ...dialects.onnx.operations import CallOp, CustomOp
from ...driver.bookkeeping import operations_in
from ...driver.inference import FactTable
from ...ops.catalog import OPERATORS
from ...ops.traits import Trait
from ...passes.framework.extension import Extension
from ...passes.framework.graph import Graph
from ...passes.framework.options import INLINING, SHAPE_INFERENCE, Options
from ...passes.framework.transform import transform
from ...values.dim import Atom, Dim, Expr, product, substitute
from ...values.errors import InvalidModelError, XonnxError
from .sizes import Axis

_COMPARISONS = ("Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual")

# What a value depends on is a set of bits: these, and one for the elements of each input.
_RANDOM, _QUANTISED, _QUANTISED_FROM_INTEGERS, _FIRST_INPUT = 1, 2, 4, 8


class Threshold(NamedTuple):
    """A constant that something computed from `inputs` is compared with."""

    value: float
    inputs: tuple[str, ...]
    steers_branch: bool


@dataclass
class Survey:
    """gaps: what is 0 where the sizes fit together, in terms of `symbols`.
    size_thresholds: what is 0 where a size is at the edge between two branches.
    random, quantised: the outputs behind an operator that may be random, or behind a quantiser.
    coarse: the outputs behind a quantiser that no float input reaches.
    """

    symbols: dict[Axis, Atom] = field(default_factory=dict)
    gaps: list[Expr] = field(default_factory=list)
    size_thresholds: list[Expr] = field(default_factory=list)
    thresholds: list[Threshold] = field(default_factory=list)
    random: set[str] = field(default_factory=set)
    quantised: set[str] = field(default_factory=set)
    coarse: set[str] = field(default_factory=set)


def survey_of(original: ModuleOp, extensions: Sequence[Extension]) -> Survey:
    module, survey = original.clone(), Survey()
    main = functions.main_function(module)
    notes = functions.argument_notes(main)
    for entry in notes:
        functions.set_dim_names(entry, {})  # so that each axis gets a symbol of its own
    functions.set_notes(main, "arg_attrs", notes)

    def inspect(graph: Graph) -> None:
        if graph.root is main:
            _Surveyor(main, graph.table, survey).run()

    with suppress(XonnxError):  # a runtime may take a model that inference refuses
        families = frozenset({SHAPE_INFERENCE, INLINING})
        transform(module, Options(families, extensions=tuple(extensions), inspect=inspect))
    return survey


def _kind(op: Operation) -> str:
    return getattr(op, "kind", "")


class _Surveyor:
    def __init__(self, main: FuncOp, table: FactTable, survey: Survey) -> None:
        self.main, self.table, self.survey = main, table, survey
        self.names = functions.input_names(main)
        self.marks: dict[SSAValue, int] = {arg: _FIRST_INPUT << arg.index for arg in main.args}
        floats = (arg for arg in main.args if (dtype := table.get(arg).dtype) and dtype.is_float)
        self.float_inputs = sum(self.marks[arg] for arg in floats)
        self.meanings: dict[Atom, Dim] = {}  # of each symbol that follows from the inputs' sizes

    def run(self) -> None:
        survey, block = self.survey, self.main.body.block
        for name, argument in zip(self.names, self.main.args):
            for axis, size in enumerate(self.table.get(argument).shape or ()):
                if isinstance(size, Expr) and size.atom and not size.atom.args:
                    survey.symbols[name, axis], self.meanings[size.atom] = size.atom, size
        gaps = (self._resolved(a - b) for op in block.ops for a, b in self._equal_sizes(op))
        survey.gaps = list(dict.fromkeys(gap for gap in gaps if gap is not None))
        self._mark(block)
        assert block.last_op is not None
        for name, value in zip(functions.output_names(self.main), block.last_op.operands):
            sets = {
                _RANDOM: survey.random,
                _QUANTISED: survey.quantised,
                _QUANTISED_FROM_INTEGERS: survey.coarse,
            }
            for bit in (bit for bit in sets if self.marks.get(value, 0) & bit):
                sets[bit].add(name)
        self._find_thresholds()

    def _resolved(self, dim: Dim) -> Expr | None:
        """`dim` in terms of the inputs' sizes, unless it is a number or depends on more than those."""
        if not isinstance(dim, Expr) or not all(atom in self.meanings for atom in dim.symbols):
            return None
        with suppress(InvalidModelError, ZeroDivisionError):
            dim = substitute(dim, self.meanings)
            return dim if isinstance(dim, Expr) else None

    def _equal_sizes(self, op: Operation) -> Iterator[tuple[Dim, Dim]]:
        """Sizes that may broadcast count as equal too, which always runs."""
        kind, operands = _kind(op), [self.table.get(operand) for operand in op.operands]
        if op.regions or not op.results or not operands:
            return
        yield from self.table.step(op, self.table.dialects.meaning(op), operands).lessons
        shapes = [fact.shape for fact in operands if fact.shape is not None]
        result = self.table.get(op.results[0]).shape
        if kind in ("Expand", "Reshape") and len(operands) == 2 and shapes and operands[1].items is not None:
            if kind == "Reshape":
                yield from self._reshaped(operands[0].shape, operands[1].items, result)
                return
            shapes = [operands[0].shape or (), operands[1].items]
        elif kind == "MatMul":
            shapes = [shape[:-2] for shape in shapes]
        elif kind == "Concat" and result:
            axis = op.attrs.get("axis", 1) % len(result)  # type: ignore[attr-defined]
            shapes = [(*shape[:axis], *shape[axis + 1 :]) for shape in shapes]
        elif Trait.ELEMENTWISE not in OPERATORS.traits_of(kind) or kind == "Clip":
            return
        for axis in range(1, max(map(len, shapes), default=0) + 1):
            sizes = [shape[-axis] for shape in shapes if len(shape) >= axis]
            sizes = [size for size in sizes if size != 1 or kind == "Concat"]
            yield from pairwise(sizes)

    def _reshaped(
        self, before: Sequence[Dim] | None, target: Sequence[Dim], after: Sequence[Dim] | None
    ) -> Iterator[tuple[Dim, Dim]]:
        """Inference must allow for a size of 0 in the target. Here every size is positive."""
        if before is None:
            return
        sizes = [before[at] if size == 0 and at < len(before) else size for at, size in enumerate(target)]
        if 0 in sizes:
            return
        rest = product(size for size in sizes if size != -1)
        sizes = [product(before) // rest if size == -1 else size for size in sizes]
        for inferred, size in zip(after or (), sizes):
            meaning = size if isinstance(size, int) else self._resolved(size)
            if (
                isinstance(inferred, Expr)
                and inferred.atom
                and not inferred.atom.args
                and meaning is not None
            ):
                self.meanings.setdefault(inferred.atom, meaning)
        yield product(before), product(sizes)

    def _mark(self, block: Block) -> int:
        """Notes what each value depends on, and returns that for the block's results."""
        mark = 0
        for op in block.ops:
            kind, mark = _kind(op), 0
            for operand in op.operands:
                mark |= self.marks.get(operand, 0)
            for inner in (inner for region in op.regions for inner in region.blocks):
                self.marks |= dict.fromkeys(inner.args, mark)
                mark |= self._mark(inner)
            if kind in ("Shape", "Size"):
                mark &= _RANDOM
            elif ("Quantize" in kind or "QLinear" in kind) and mark:
                mark |= _QUANTISED if mark & self.float_inputs else _QUANTISED_FROM_INTEGERS
            if isinstance(op, CustomOp | CallOp) or (kind and OPERATORS.is_random(kind, len(op.operands))):
                mark |= _RANDOM
            self.marks |= dict.fromkeys(op.results, mark)
        return mark

    def _find_thresholds(self) -> None:
        steering: set[SSAValue] = set()
        for op in reversed(operations_in(self.main)):
            kind, parent = _kind(op), op.parent_op()
            is_yield = parent is not None and op.next_op is None and not steering.isdisjoint(parent.results)
            steers = kind == "If" or is_yield or not steering.isdisjoint(op.results)
            if steers and kind not in ("Shape", "Size"):
                steering.update(op.operands)
            if kind in _COMPARISONS:
                self._compared(op.operands[0], op.operands[1], steers)
                self._compared(op.operands[1], op.operands[0], steers)
        self.survey.thresholds = list(dict.fromkeys(reversed(self.survey.thresholds)))
        self.survey.size_thresholds = list(dict.fromkeys(reversed(self.survey.size_thresholds)))

    def _compared(self, value: SSAValue, other: SSAValue, steers: bool) -> None:
        item, limit = self.table.get(value).item, self.table.get(other)
        gap = None if item is None or limit.item is None else self._resolved(item - limit.item)
        if gap is not None:
            self.survey.size_thresholds += [gap] * steers
        elif limit.value is not None and limit.value.size <= 4 and limit.value.dtype.kind in "fiu":
            mark = self.marks.get(value, 0)
            inputs = tuple(name for at, name in enumerate(self.names) if mark & _FIRST_INPUT << at)
            for number in limit.value.array.astype(np.float64).flat:
                if inputs and np.isfinite(number):
                    self.survey.thresholds.append(Threshold(float(number), inputs, steers))
