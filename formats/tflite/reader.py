"""Turns a .tflite file into a module of the onnx and detection dialects."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from importlib import import_module

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Block, Region

from ...dialects.onnx.annotations import IR_VERSION
from ...dialects.onnx.attributes import encode
from ...dialects.onnx.functions import MAIN, NAME, set_notes
from ...dialects.onnx.operations import ReturnOp
from ...dialects.onnx.opsets import least_ir_version, state_opsets
from ...values.errors import InvalidModelError, UnsupportedError
from ..onnx.names import Names
from .builder import OPSET
from .file import Subgraph, read_subgraphs
from .graphs import CALLED, Translator, declared_fact
from .step import TRANSLATIONS

__all__ = ["read_tflite"]

for _family in ("elementwise", "layers", "movement", "indexing", "reductions", "detection"):
    import_module(f".{_family}", __package__)


def read_tflite(data: memoryview) -> ModuleOp:
    subgraphs = read_subgraphs(data)
    _check_supported(_reachable(subgraphs))
    main, translator = subgraphs[0], Translator(subgraphs, len(data))
    if not main.outputs:
        raise InvalidModelError("the model has no outputs")
    builder = translator.builder
    arguments = [builder.argument(declared_fact(main.slots[index])) for index in main.inputs]
    results = translator.inline(0, arguments)
    block = builder.block
    block.add_op(ReturnOp.make(results, ()))
    _erase_unused(block)
    function = FuncOp(MAIN, (block.arg_types, [x.type for x in results]), Region(block))
    if main.name:
        function.attributes[NAME] = encode(main.name)
    names = Names()
    names.enter()
    set_notes(function, "arg_attrs", _notes(main, main.inputs, "input", names))
    set_notes(function, "res_attrs", _notes(main, main.outputs, "output", names))
    module = ModuleOp([function])
    module.attributes[IR_VERSION] = encode(least_ir_version({"": OPSET}))
    state_opsets(module, {"": OPSET})
    return module


def _notes(graph: Subgraph, tensors: Sequence[int], stem: str, names: Names) -> list[dict[str, Attribute]]:
    """TFLite's names may be empty or repeat, and ONNX's may not."""
    wishes = (graph.slots[tensor].name or f"{stem}_{index}" for index, tensor in enumerate(tensors))
    return [{NAME: encode(names.fresh(wish))} for wish in wishes]


def _reachable(subgraphs: Sequence[Subgraph]) -> list[Subgraph]:
    found, seen = [subgraphs[0]], {0}
    for graph in found:
        for index in (op.options[key] for op in graph.operators for key in CALLED if key in op.options):
            if index not in seen and 0 <= index < len(subgraphs):
                seen.add(index)
                found.append(subgraphs[index])
    return found


def _check_supported(graphs: Sequence[Subgraph]) -> None:
    missing: Counter[str] = Counter()
    for graph in graphs:
        missing.update(op.name for op in graph.operators if op.name not in TRANSLATIONS)
        used = {index for op in graph.operators for index in (*op.inputs, *op.outputs)}
        slots = [graph.slots[index] for index in {*used, *graph.inputs, *graph.outputs} - {-1}]
        missing.update(f"{slot.type_name} tensor" for slot in slots if slot.dtype is None)
    if missing:
        entries = [name if count == 1 else f"{name} ({count})" for name, count in sorted(missing.items())]
        raise UnsupportedError(f"these TFLite operators and types are not supported: {', '.join(entries)}")


def _erase_unused(block: Block) -> None:
    """Such as the constants that became attributes."""
    for op in reversed(list(block.ops)[:-1]):
        if all(result.first_use is None for result in op.results):
            block.erase_op(op)
            continue
        for region in op.regions:
            _erase_unused(region.block)
