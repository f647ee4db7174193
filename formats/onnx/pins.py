"""Marks the nodes and initializers that `training_info` or `quantization_annotation` name, so that they stay."""

from __future__ import annotations

from collections.abc import Iterator

from xdsl.dialects.builtin import ModuleOp, UnitAttr

from ...dialects.onnx.annotations import DOMAIN, GRAPHS, OPAQUE, PINNED, Notes, notes_for_each
from ...dialects.onnx.attributes import decode
from ...dialects.onnx.node import RESULT_NAMES
from ...ir.internals import ops_under
from .notes import write_notes
from .protos import pb


def pin_named_values(module: ModuleOp) -> None:
    """Both fields are kept as bytes, which is where the names are read from."""
    model, graph = pb.ModelProto(), pb.GraphProto()
    if OPAQUE in module.attributes:
        write_notes(model, {OPAQUE: module.attributes[OPAQUE]})
    graphs: list[Notes] = [op.attributes for op in module.body.ops if DOMAIN not in op.attributes]
    for op in ops_under(module):
        if op.regions:
            graphs += notes_for_each(op.attributes, GRAPHS, len(op.regions))
    for notes in graphs:
        if OPAQUE in notes:
            write_notes(graph, {OPAQUE: notes[OPAQUE]})
    names = {*_named_for_training(model), *_named_for_quantization(graph)} - {""}
    for op in module.walk() if names else ():
        if RESULT_NAMES in op.attributes and not names.isdisjoint(decode(op.attributes[RESULT_NAMES])):
            op.attributes[PINNED] = UnitAttr()


def _named_for_training(model: pb.ModelProto) -> Iterator[str]:
    for info in model.training_info:
        for binding in (*info.initialization_binding, *info.update_binding):
            yield from (binding.key, binding.value)
        graphs = [info.algorithm]
        while graphs:
            graph = graphs.pop()
            yield from (output.name for output in graph.output)
            for node in graph.node:
                yield from node.input
                for attribute in node.attribute:
                    if attribute.type == attribute.STRING or attribute.strings:  # as Gradient's `y` and `xs`
                        yield from (
                            text.decode(errors="replace") for text in (attribute.s, *attribute.strings)
                        )
                    graphs += [attribute.g] if attribute.HasField("g") else attribute.graphs


def _named_for_quantization(graph: pb.GraphProto) -> Iterator[str]:
    for annotation in graph.quantization_annotation:
        yield annotation.tensor_name
        yield from (entry.value for entry in annotation.quant_parameter_tensor_names)
