"""The default pipeline, as a function."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar, cast

from xdsl.dialects.builtin import ModuleOp

from ..dialects.opsets import unknown_opsets
from ..driver.collector import collector_paused
from ..driver.report import Report
from ..passes.detection.runs import expand_and_simplify
from ..passes.export import exportable
from ..passes.extension import Extension
from ..passes.interface import InterfaceEdits, Size
from ..passes.options import Options
from ..passes.pipeline import OptimizePass
from ..values.errors import InputError
from .files import is_model_proto, module_from

if TYPE_CHECKING:
    from onnx import ModelProto

Model = TypeVar("Model", "ModelProto", ModuleOp)


def optimize(
    model: Model,
    *,
    input_shapes: Mapping[str, Sequence[Size]] | None = None,
    dims: Mapping[str, int | str] | None = None,
    inputs: Sequence[str] = (),
    outputs: Sequence[str] = (),
    constant_initializers: bool = False,
    opset: int | None = None,
    skip: Iterable[str] = (),
    exact: bool = False,
    fold_limit: int | None = None,
    max_rewrites: int | None = None,
    require_fusion: bool = False,
    check: bool = False,
    check_inputs: Mapping[str, Any] | Sequence[Mapping[str, Any]] = (),
    extensions: Iterable[Extension] = (),
    report: Report | None = None,
) -> Model:
    """Runs `xonnx-opt -O`. A ModelProto gives a new ModelProto; a module is changed and returned.

    Each keyword is the flag of the same name. A `Report` collects counts and remarks.
    """
    if not isinstance(model, ModuleOp) and not is_model_proto(model):
        raise InputError(
            f"optimize takes a ModelProto or a module from xonnx.load, not a {type(model).__name__}"
        )
    options = Options(
        skip=frozenset(_names(skip)),
        exact=exact,
        fold_limit=fold_limit,
        max_rewrites=max_rewrites,
        writes_onnx=not isinstance(model, ModuleOp),
        require_fusion=require_fusion,
        extensions=tuple(extensions),
        report=report or Report(keep_remarks=False),
    )
    edits = InterfaceEdits(
        input_shapes or {}, dims or {}, _names(inputs), _names(outputs), constant_initializers
    )

    def pipeline(module: ModuleOp, options: Options) -> None:
        if opset is not None:
            from ..passes.upgrade import upgrade_opset

            upgrade_opset(module, opset, options)
        OptimizePass().run(module, options)
        if options.writes_onnx:
            expand_and_simplify(module, options)

    with collector_paused():
        module = model if isinstance(model, ModuleOp) else module_from(model)
        for warning in unknown_opsets(module):
            warnings.warn(warning, stacklevel=2)
        edits.apply(module, options)
        if check or check_inputs:
            from .check import run_checked

            feeds = [check_inputs] if isinstance(check_inputs, Mapping) else check_inputs
            run_checked(module, pipeline, options, [dict(feed) for feed in feeds])
        else:
            pipeline(module, options)
        if module is model:
            return model
        from ..formats.onnx_writer import write_model

        return cast(Model, write_model(exportable(module, options)))


def _names(names: Iterable[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)
