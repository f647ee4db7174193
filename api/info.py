"""Describes a model without reading its weights."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute

from ..dialects.onnx import functions
from ..dialects.onnx.annotations import IR_VERSION
from ..dialects.onnx.attributes import decode
from ..dialects.onnx.diagnostics import describe
from ..dialects.onnx.operations import ConstantOp, OnnxOp
from ..dialects.onnx.opsets import stated_opsets
from ..dialects.onnx.types import fact_of
from ..formats import files
from ..passes.framework.extension import Extension
from ..passes.framework.inspection import main_graph_of
from ..passes.framework.options import DETECTION, OPTIMIZE, Options
from ..passes.framework.transform import transform
from ..passes.lowering.upgrade import upgrade_opset
from ..passes.static_shapes.multiply_adds import multiply_adds
from ..passes.static_shapes.unknown_sizes import unknown_sizes
from ..targets.catalog import all_targets, target_named
from ..values.dim import Dim, Expr, substitute, symbol
from ..values.errors import XonnxError
from ..values.fact import MAX_ITEMS
from ..values.tensor import Tensor
from .arguments import as_extensions, wrong
from .extensions import reading_context
from .files import Path, is_model_proto, module_from
from .job import legalized

if TYPE_CHECKING:
    from onnx import ModelProto

_NO_NODES = ("Constant", "NoValue", "Return", "Yield", "EntryPoint")
_FUSING_OPSETS = (
    17,
    20,
    23,
)  # with LayerNormalization; Gelu; Attention, RMSNormalization and RotaryEmbedding
_NOTABLE_SHARE, _NOTABLE_COUNT = 0.1, 4


def info(model: Path | ModelProto | ModuleOp, *, extensions: Iterable[Extension] = ()) -> dict[str, Any]:
    """What `xonnx-opt --info=json` prints. The model is left as it is."""
    options = Options(extensions=as_extensions(extensions), annotate=True)
    if isinstance(model, str | os.PathLike):
        module = files.read_structure(os.fspath(model), reading_context(options.extensions))
    elif isinstance(model, ModuleOp):
        module = model.clone()
    elif is_model_proto(model):
        module = module_from(model)
    else:
        raise wrong("model", "a path, a ModelProto or a module", model)
    tensors = [op.tensor for op in module.walk() if isinstance(op, ConstantOp) and op.tensor is not None]
    notes = functions.argument_notes(functions.main_function(module))
    defaults = (decode(entry[functions.DEFAULT]) for entry in notes if functions.DEFAULT in entry)
    tensors += [tensor for tensor in defaults if isinstance(tensor, Tensor)]
    operators = _operators(module)
    _replace_weights(module)
    graph = main_graph_of(inferred := module.clone(), options)
    main, cost = functions.main_function(inferred), multiply_adds(graph)
    types = main.function_type
    return {
        "ir_version": decode(module.attributes[IR_VERSION]) if IR_VERSION in module.attributes else None,
        "opsets": {domain or "ai.onnx": version for domain, version in (stated_opsets(module) or {}).items()},
        "inputs": list(map(_port, functions.input_names(main), types.inputs, functions.argument_notes(main))),
        "outputs": list(
            map(_port, functions.output_names(main), types.outputs, functions.result_notes(main))
        ),
        "nodes": operators.total(),
        "operators": dict(sorted(operators.items(), key=lambda entry: (-entry[1], entry[0]))),
        "parameters": sum(tensor.size for tensor in tensors if _is_parameter(tensor)),
        "bytes": sum(tensor.nbytes for tensor in tensors),
        "multiply_adds": _formula(cost.total),
        "uncounted_products": list(map(describe, cost.uncounted)),
        "data_dependent_sizes": [
            {"node": size.subject, "size": size.what, "cause": size.cause}
            for size in unknown_sizes(inferred, options)
            if size.op is not None
        ],
        "targets": _targets(module, options),
        "hints": _hints(module, options),
    }


def _operators(module: ModuleOp) -> Counter[str]:
    kinds = (op.kind for op in module.walk() if isinstance(op, OnnxOp))
    return Counter(kind.lstrip(".") for kind in kinds if kind not in _NO_NODES)


def _is_parameter(tensor: Tensor) -> bool:
    """Scalars, and integers of 32 bits or more, are a node's arguments."""
    return bool(tensor.shape) and (
        tensor.dtype.is_float or (tensor.dtype.is_integer and tensor.dtype.bits < 32)
    )


def _replace_weights(module: ModuleOp) -> None:
    """Each gets one value of its own, so that no rule reads it or takes it for another."""
    for number, op in enumerate(module.walk()):
        tensor = op.tensor if isinstance(op, ConstantOp) else None
        if tensor is not None and tensor.size > MAX_ITEMS and _is_parameter(tensor):
            element = np.array(1 + (number + 1) / 1024).astype(tensor.dtype.numpy)
            op.properties = dict(ConstantOp.of(Tensor.splat(element, tensor.shape)).properties)


def _port(name: str, type_: Attribute, notes: Mapping[str, Attribute]) -> dict[str, Any]:
    known, labels = fact_of(type_), functions.dim_names(notes)
    element = known.dtype.numpy_name.replace("object", "string") if known.dtype else None
    sizes = [
        size if isinstance(size, int) else labels.get(axis) for axis, size in enumerate(known.shape or ())
    ]
    return {
        "name": name,
        "type": element if known.kind in ("tensor", "unknown") else f"{known.kind} of {element}",
        "shape": None if known.shape is None else sizes,
        "optional": functions.DEFAULT in notes,
    }


def _formula(count: Dim) -> int | str:
    """Sizes of one name are taken to be equal, which is what a reader means by that name."""
    if not isinstance(count, Expr):
        return count
    shared = {atom.name: symbol(atom.name or "?") for atom in count.symbols}
    merged = substitute(count, {atom: shared[atom.name] for atom in count.symbols if atom.name})
    return merged if isinstance(merged, int) else str(merged)


def _targets(module: ModuleOp, options: Options) -> dict[str, dict[str, Any]]:
    verdicts = {}
    for target in all_targets(options.extensions):
        try:
            legalized(module, replace(options, target=target))
            verdicts[target.name] = {"takes_it": True, "obstacles": []}
        except XonnxError as error:
            verdicts[target.name] = {"takes_it": False, "obstacles": [error.message, *error.notes]}
    return verdicts


def _hints(module: ModuleOp, options: Options) -> list[str]:
    present = (stated_opsets(module) or {}).get("")
    later = [version for version in _FUSING_OPSETS if present is not None and version > present]
    options = replace(options, families=OPTIMIZE - {DETECTION}, target=target_named("onnx"), fold_limit=0)
    counts: dict[int | None, Counter[str]] = {}
    for version in (None, *later) if later else ():
        copy = module.clone()
        try:
            if version is not None:
                upgrade_opset(copy, version, options)
            transform(copy, options)
        except XonnxError:
            break  # then the upgrade is no advice
        counts[version] = _operators(copy)
    if len(counts) < 2:
        return []
    best = min(counts, key=lambda version: counts[version].total())
    before, saved = counts[None].total(), counts[None].total() - counts[best].total()
    if saved < max(_NOTABLE_COUNT, _NOTABLE_SHARE * before):
        return []
    gained = sorted(kind for kind in counts[best].keys() - counts[None].keys())
    through = f", with {', '.join(gained)}" if gained else ""
    return [f"-O --opset {best} would leave about {before - saved} nodes instead of {before}{through}"]
