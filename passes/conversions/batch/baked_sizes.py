"""Finds the nodes that still state a size which `--input-shape` frees."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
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

_STATING_SIZES = ("Concat", "Reshape", "Resize", "Squeeze")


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
    if len({freed[place] for place in batch}) != 1 or len(dict(batch)) < len(batch):
        refuse(baked, "would fail at another size", "note: only a batch can be freed in such a model")
        return edits, None
    axes = {}
    for name, axis in batch:
        label, shapes[name][axis] = shapes[name][axis], freed[name, axis]
        axes[name] = BatchAxis(axis, label if isinstance(label, str) and label != "?" else "batch")
    rest = replace(edits, input_shapes=shapes)
    if len(batch) < len(freed):
        batch_to_free(module, rest, options, False)  # it refuses any other size that is baked in
    return rest, axes


def prepare_other_batch(module: ModuleOp, edits: InterfaceEdits, options: Options) -> None:
    """Frees a batch that is baked in, where `edits` are about to fix it at another number."""
    main = functions.main_function(module)
    declared = dict(zip(functions.input_names(main), map(_shape, main.args)))
    shapes = {name or next(iter(declared), ""): list(shape) for name, shape in edits.input_shapes.items()}
    changed = [
        shape
        for name, shape in shapes.items()
        if shape and declared.get(name) and declared[name][0] not in (None, shape[0])
    ]
    if not changed or edits.inputs or edits.outputs:
        return
    for shape in changed:
        shape[0] = "batch"
    rest, axes = batch_to_free(module, InterfaceEdits(shapes), options, False)
    if axes:
        from .freeing import free_batch

        rest.apply(module, options)
        free_batch(module, axes, options)


def _shape(argument: SSAValue) -> tuple[int | None, ...]:
    return (tensor_parts(argument.type) or (None, None))[1] or ()


def _baked_in(op: Operation, graph: Graph, freed: Mapping[Dim, int]) -> str | None:
    """`freed` has the former value of each size that is free now."""
    if not isinstance(op, OnnxOp) or op.kind not in _STATING_SIZES or op in graph.doomed:
        return None
    symbols = {symbol for size in freed if isinstance(size, Expr) for symbol in size.symbols}

    def has_freed(sizes: Sequence[Dim]) -> bool:
        return any(isinstance(size, Expr) and not symbols.isdisjoint(size.symbols) for size in sizes)

    shape = graph.table.get(op.operands[0]).shape
    if not shape:
        return None
    if op.kind == "Concat":
        across = list(zip(*(graph.table.get(x).shape or shape for x in op.operands)))
        del across[graph.attr(op, "axis")]
        is_fixed = any(has_freed(sizes) and any(isinstance(size, int) for size in sizes) for sizes in across)
        return "one of its inputs has the former size" if is_fixed else None
    batch = freed.get(shape[0])
    if op.kind == "Squeeze":
        return (
            "it drops the axis of the batch"
            if batch == 1 and 0 in (graph.ints(op, "axes", [0]) or ())
            else None
        )
    given = graph.operand(op, 1 if op.kind == "Reshape" else 3)
    target = given and graph.table.get(given).items
    if not target or not has_freed(shape):
        return None
    is_fixed = op.kind == "Reshape" and all(isinstance(size, int) and size > 0 for size in target)
    has_batch = target[0] == batch and (
        len(target) > 1 if op.kind == "Reshape" else len(target) == len(shape)
    )
    return "the shape of its result has the former size" if is_fixed or has_batch else None
