"""The default pipeline, as a function."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar, cast

from xdsl.dialects.builtin import ModuleOp

from ..dialects.onnx.opsets import unknown_opsets
from ..driver.collector import collector_paused
from ..driver.report import Report
from ..passes.detection.runs import expand_and_simplify
from ..passes.edits.interface import InterfaceEdits, Size
from ..passes.framework.extension import Extension
from ..passes.framework.options import Options
from ..passes.framework.passes import OptimizePass
from ..targets.onnx.export import exportable
from ..values.errors import InputError
from .arguments import as_count, as_dims, as_paths, as_shapes, as_tolerance, as_tuple, wrong
from .files import Path, is_model_proto, module_from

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
    verify_rewrites: bool = False,
    check_tolerance: float | None = None,
    check_op_library: Path | Sequence[Path] = (),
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
    if not isinstance(report, Report | None):
        raise wrong("report", "a xonnx.Report", report)
    opset = as_count("opset", opset)
    feeds = as_tuple("check_inputs", check_inputs, Mapping, "a dictionary of arrays by name")
    verifier = None
    if verify_rewrites:
        from ..verify.rewrites import RewriteVerifier

        verifier = RewriteVerifier()
    tolerance, libraries = as_tolerance("check_tolerance", check_tolerance), as_paths(check_op_library)
    options = Options(
        skip=frozenset(as_tuple("skip", skip, str, "a rule's name")),
        exact=exact,
        fold_limit=as_count("fold_limit", fold_limit),
        max_rewrites=as_count("max_rewrites", max_rewrites),
        writes_onnx=not isinstance(model, ModuleOp),
        require_fusion=require_fusion,
        extensions=as_tuple("extensions", extensions, Extension, "a xonnx.Extension"),
        verifier=verifier,
        report=report or Report(keep_remarks=False),
    )
    edits = InterfaceEdits(
        as_shapes(input_shapes),
        as_dims(dims),
        as_tuple("inputs", inputs, str, "a value's name"),
        as_tuple("outputs", outputs, str, "a value's name"),
        constant_initializers,
    )

    def pipeline(module: ModuleOp, options: Options) -> None:
        if opset is not None:
            from ..passes.lowering.upgrade import upgrade_opset

            upgrade_opset(module, opset, options)
        OptimizePass().run(module, options)
        if options.writes_onnx:
            expand_and_simplify(module, options)

    with collector_paused():
        module = model if isinstance(model, ModuleOp) else module_from(model)
        for warning in unknown_opsets(module):
            warnings.warn(warning, stacklevel=2)
        edits.apply(module, options)
        if check or feeds or libraries or tolerance is not None:
            from ..verify.result.bisection import run_checked
            from .check import onnx_check

            source = None if isinstance(model, ModuleOp) else model
            settings = onnx_check(
                options,
                source,
                edits,
                feeds=[dict(feed) for feed in feeds],
                tolerance=tolerance,
                op_libraries=libraries,
            )
            run_checked(module, pipeline, options, settings)
        else:
            pipeline(module, options)
        for gap in verifier.gaps() if verifier else ():
            warnings.warn(gap, stacklevel=2)
        if module is model:
            return model
        from ..formats.onnx.writer import write_model

        return cast(Model, write_model(exportable(module, options)))
