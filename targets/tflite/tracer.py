"""Lowers the nodes of a block one by one, or tries one node alone to see whether it is legal."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from xdsl.ir import Block, SSAValue

from ...dialects.onnx.attributes import decode
from ...dialects.onnx.node import RESULT_NAMES, is_absent
from ...dialects.onnx.operations import ConstantOp, OnnxOp
from ...passes.framework.graph import Graph
from ...values.dtypes import F16, F32
from ...values.errors import UnsupportedError
from ...values.fact import MAX_ITEMS, Fact, RankUnknown
from . import lowerings as lowerings  # it fills the table
from .emitter import Array, Emitter
from .kernels import Illegal
from .node import LOWERINGS, Laid, Node, dtype_of, shape_of

__all__ = ["Tracer", "attempt", "objection"]

_STRUCTURAL = frozenset({"Constant", "NoValue", "Return", "Yield", "EntryPoint"})
_TAKING_EMPTY = frozenset(
    {"Concat", "If", "Loop", "Reshape", "Resize", "Expand", "Shape", "Size", "tflite.builtin"}
)
_UNKNOWN_RANK = "the rank of a tensor is unknown\nnote: --input-shape gives an input's rank"


def attempt(work: Callable[[], object]) -> str | None:
    """Why it cannot be done, or None."""
    try:
        work()
    except Illegal as error:
        return str(error)
    except RankUnknown:
        return _UNKNOWN_RANK
    return None


def objection(op: OnnxOp, graph: Graph) -> str | None:
    return None if op.kind in _STRUCTURAL else attempt(lambda: Tracer(graph, is_trial=True).lower(op))


class Tracer:
    """In a trial, operands are made up from their facts, and regions are not entered."""

    def __init__(self, graph: Graph, *, is_trial: bool = False) -> None:
        self.graph, self.emitter, self.is_trial = graph, Emitter(), is_trial
        self.values: dict[SSAValue, Laid] = {}

    def placeholder(self, known: Fact) -> Array:
        return self.emitter.array(dtype_of(known), shape_of(known))

    def laid(self, value: SSAValue) -> Laid:
        if value not in self.values:
            known, is_stored = self.graph.fact(value), isinstance(value.owner, ConstantOp)
            data = known.value if is_stored or (known.value and known.value.size <= MAX_ITEMS) else None
            assert data is not None or self.is_trial, value
            self.values[value] = Laid.plain(
                self.placeholder(known) if data is None else self.emitter.constant(data)
            )
        return self.values[value]

    def exact(self, value: SSAValue) -> Array:
        """With its own type and order of axes."""
        return self.laid(value).in_order().to(dtype_of(self.graph.fact(value)))

    def bind(self, value: SSAValue, x: Laid) -> None:
        self.values[value] = x
        x.array.is_shared |= not value.has_one_use()

    def block(self, block: Block, arguments: Sequence[Array]) -> list[Array]:
        """What the block yields."""
        graph, (*body, last) = self.graph, block.ops
        outer = graph.current
        for value, x in zip(block.args, arguments):
            self.bind(value, Laid.plain(x))
        for op in () if self.is_trial else body:
            if isinstance(op, OnnxOp) and op.kind not in _STRUCTURAL:
                graph.current = graph.cursor = op
                # The order of axes that its operands have here can still meet a limit of a kernel.
                if why := attempt(partial(self.lower, op)):
                    name, place = graph.dialects.describe(op)
                    raise UnsupportedError(
                        f"{name} cannot be written for the target tflite: {why}", place=place
                    )
        results = [self.exact(value) for value in last.operands]
        graph.current = graph.cursor = outer
        return results

    def lower(self, op: OnnxOp) -> None:
        graph = self.graph
        results = {value: graph.fact(value) for value in op.results if not is_absent(value)}
        if all(known.value is not None and known.value.size <= MAX_ITEMS for known in results.values()):
            return
        if op.kind not in LOWERINGS or op.pinned_version is not None:
            raise Illegal(
                "LiteRT has no sequences" if "Sequence" in op.kind else "LiteRT has no such operator"
            )
        if all(known.static_shape is not None and known.size == 0 for known in results.values()):
            for value, known in results.items():
                empty = np.zeros(known.static_shape or (), dtype_of(known).numpy)
                self.bind(value, Laid.plain(self.emitter.constant(empty)))
            return
        if op.kind not in _TAKING_EMPTY and any(0 in (graph.fact(x).shape or ()) for x in op.operands[:1]):
            raise Illegal("its input is always empty, which LiteRT's kernels do not expect")
        made = LOWERINGS[op.kind](Node(op, self))
        names = decode(op.attributes[RESULT_NAMES]) if RESULT_NAMES in op.attributes else ()
        for value, x in zip(op.results, made if isinstance(made, list) else [made]):
            if x is not None and value in results:
                x = self._described(x if isinstance(x, Laid) else Laid.plain(x), results[value])
                if x.array.source is not None and value.index < len(names):
                    x.array.name = x.array.name or names[value.index]
                self.bind(value, x)

    def _described(self, x: Laid, known: Fact) -> Laid:
        """float16 stays float32 from one operator to the next, as in onnxruntime on a CPU."""
        array, dtype, shape = x.array, dtype_of(known), shape_of(known)
        sizes = [(size, shape[axis]) for axis, size in zip(x.order, array.shape) if array.rank == len(shape)]
        if array.rank != len(shape) or any(None not in pair and pair[0] != pair[1] for pair in sizes):
            raise Illegal(f"LiteRT's operators would give the shape {list(array.shape)}, not {list(shape)}")
        if array.source in self.emitter.operators:
            array.shape = tuple(
                shape[axis] if size is None else size for axis, size in zip(x.order, array.shape)
            )
        return x if dtype is F16 and array.dtype is F32 else x.like(array.to(dtype))
