"""Finds the nodes that still state a size which `--input-shape` frees."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue

from ....dialects.onnx import functions
from ....dialects.onnx.operations import OnnxOp
from ....dialects.onnx.types import tensor_parts
from ....values.dim import Dim, Expr
from ...edits.interface import InterfaceEdits
from ...framework.graph import Graph
from ...framework.inspection import main_graph_of, visited
from ...framework.options import Options
from ..refusal import refuse
from ..request import BatchAxis


def batch_to_free(
    module: ModuleOp, edits: InterfaceEdits, options: Options, is_asked: bool
) -> tuple[InterfaceEdits, Mapping[str, BatchAxis] | None]:
    """If the freed size is a batch that is baked in, gives the edits without it, and the axes to convert."""
    main, copy = functions.main_function(module), module.clone()
    edits.apply(copy, options)
    declared = dict(zip(functions.input_names(main), main.args))
    edited = functions.main_function(copy)
    freed = {
        (name, axis): size
        for name, argument in zip(functions.input_names(edited), edited.args)
        if name in declared
        for axis, (size, now) in enumerate(zip(_shape(declared[name]), _shape(argument)))
        if size is not None and now is None
    }
    if not freed:
        return edits, None
    graph = main_graph_of(copy, options)
    arguments = dict(zip(functions.input_names(edited), edited.args))
    sizes = {graph.table.get(arguments[name]).dims[axis]: size for (name, axis), size in freed.items()}
    baked = {op: why for op in visited(graph) if (why := _baked_in(op, graph, sizes))}
    if not baked and not is_asked:
        return edits, None
    shapes = {name or next(iter(freed))[0]: list(shape) for name, shape in edits.input_shapes.items()}
    labels = {shapes[name][axis] for name, axis in freed if axis == 0 and name in shapes}
    batch = [(name, axis) for name, axis in freed if name in shapes and shapes[name][axis] in labels]
    batch = [(name, axis) for name, axis in batch if axis == 0 or (name, 0) not in batch]
    if len(batch) < len(freed) or len(set(freed.values())) > 1 or len(dict(batch)) < len(batch):
        refuse(baked, "would fail at another size", "note: only a batch can be freed in such a model")
        return edits, None
    axes = {}
    for name, axis in batch:
        label, shapes[name][axis] = shapes[name][axis], freed[name, axis]
        axes[name] = BatchAxis(axis, label if isinstance(label, str) and label != "?" else "batch")
    return replace(edits, input_shapes=shapes), axes


def _shape(argument: SSAValue) -> tuple[int | None, ...]:
    return (tensor_parts(argument.type) or (None, None))[1] or ()


def _baked_in(op: Operation, graph: Graph, freed: Mapping[Dim, int]) -> str | None:
    """`freed` has the former value of each size that is free now."""
    if not isinstance(op, OnnxOp) or not op.operands or op in graph.doomed:
        return None
    shapes = [
        graph.table.get(x).shape or () for x in op.operands if graph.operand(op, 0) and x.type.name != "none"
    ]

    def is_freed(size: Dim) -> bool:
        return isinstance(size, Expr) and any(
            set(size.symbols) & set(s.symbols) for s in freed if isinstance(s, Expr)
        )

    if op.kind == "Concat" and all(shapes):
        across = [
            sizes for n, sizes in enumerate(zip(*shapes)) if n != graph.attr(op, "axis") % len(shapes[0])
        ]
        if any(any(map(is_freed, sizes)) and any(isinstance(s, int) for s in sizes) for sizes in across):
            return "one of its inputs has the former size"
    if not shapes or not any(map(is_freed, shapes[0])):
        return None
    if op.kind == "Reshape" and (target := graph.table.get(op.operands[1]).items):
        has_batch = shapes[0][0] in freed and target[0] == freed[shapes[0][0]] and len(target) > 1
        is_fixed = all(isinstance(size, int) and size > 0 for size in target)
        return "its shape has the former size" if has_batch or is_fixed else None
    if op.kind == "Resize" and (sizes := graph.operand(op, 3)) and (target := graph.table.get(sizes).items):
        has_batch = len(target) == len(shapes[0]) and target[0] == freed.get(shapes[0][0])
        return "its sizes have the former batch" if has_batch else None
    if op.kind == "Squeeze" and 0 in (graph.ints(op, "axes", (0,)) or ()) and freed.get(shapes[0][0]) == 1:
        return "it drops the axis of the batch"
    return None
