"""The default pipeline, as a function."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar, cast

from xdsl.dialects.builtin import ModuleOp

from ..driver.report import Report
from ..passes.conversions.request import Conversions
from ..passes.edits.interface import InterfaceEdits, Size
from ..passes.framework.extension import Extension
from ..passes.framework.options import Options
from ..passes.framework.passes import OptimizePass
from ..targets.catalog import target_named
from ..values.errors import InputError
from .arguments import (
    as_count,
    as_dims,
    as_extensions,
    as_name,
    as_paths,
    as_shapes,
    as_tolerance,
    as_tuple,
    wrong,
)
from .files import Path, is_model_proto, module_from
from .job import CheckRequest, Job, run
from .pipelines import parse_pipeline

if TYPE_CHECKING:
    from onnx import ModelProto

Model = TypeVar("Model", "ModelProto", ModuleOp)


def optimize(
    model: Model,
    *,
    target: str | None = None,
    passes: str | None = None,
    input_shapes: Mapping[str, Sequence[Size]] | None = None,
    dims: Mapping[str, int | str] | None = None,
    inputs: Sequence[str] = (),
    outputs: Sequence[str] = (),
    constant_initializers: bool = False,
    signature: str | None = None,
    attach_postprocess: Path | Mapping[str, Any] | None = None,
    anchors: Any = None,
    input_values: Mapping[str, Any] | None = None,
    opset: int | None = None,
    ir_version: int | None = None,
    decompose: Iterable[str] = (),
    dynamic_batch: bool = False,
    channels_last: Iterable[str] = (),
    channels_first: Iterable[str] = (),
    int32: bool = False,
    float16: bool = False,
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

    Each keyword is the flag of the same name, but `passes` is a pipeline to run in place of `-O`.
    The default target is "onnx" for a ModelProto, and the neutral "mlir" for a module.
    A `Report` collects counts and remarks.
    """
    if not isinstance(model, ModuleOp) and not is_model_proto(model):
        raise InputError(
            f"optimize takes a ModelProto or a module from xonnx.load, not a {type(model).__name__}"
        )
    if not isinstance(report, Report | None):
        raise wrong("report", "a xonnx.Report", report)
    if not isinstance(input_values, Mapping | None):
        raise wrong("input_values", "a dictionary of values by name", input_values)
    extensions = as_extensions(extensions)
    is_module = isinstance(model, ModuleOp)
    chosen = target_named(as_name("target", target) or ("mlir" if is_module else "onnx"), extensions)
    if not is_module and not any(format.name == "onnx" for format in chosen.formats):
        raise InputError(
            f"a ModelProto cannot hold the result for the target {chosen.name}",
            "note: optimize a module from xonnx.load, and write it with xonnx.save",
        )
    verifier = None
    if verify_rewrites:
        from ..verify.rewrites import RewriteVerifier

        verifier = RewriteVerifier()
    request = CheckRequest(
        [
            dict(feed)
            for feed in as_tuple("check_inputs", check_inputs, Mapping, "a dictionary of arrays by name")
        ],
        as_tolerance("check_tolerance", check_tolerance),
        as_paths(check_op_library),
    )
    attachment = None
    if attach_postprocess is not None or anchors is not None:
        from .attachments import attachment_from

        attachment, _ = attachment_from(attach_postprocess, anchors)
    job = Job(
        Options(
            skip=frozenset(as_tuple("skip", skip, str, "a rule's name")),
            exact=exact,
            fold_limit=as_count("fold_limit", fold_limit),
            max_rewrites=as_count("max_rewrites", max_rewrites),
            target=chosen,
            extensions=extensions,
            verifier=verifier,
            report=report or Report(keep_remarks=False, keep_statistics=False),
        ),
        [OptimizePass()] if passes is None else parse_pipeline(as_name("passes", passes) or "", extensions),
        InterfaceEdits(
            as_shapes(input_shapes),
            as_dims(dims),
            as_tuple("inputs", inputs, str, "a value's name"),
            as_tuple("outputs", outputs, str, "a value's name"),
            constant_initializers,
        ),
        Conversions(
            as_count("opset", opset),
            as_count("ir_version", ir_version),
            as_tuple("decompose", decompose, str, "an operator's name"),
            dynamic_batch,
            as_tuple("channels_last", channels_last, str, "an input's or output's name"),
            as_tuple("channels_first", channels_first, str, "an input's or output's name"),
            int32,
            float16,
        ),
        require_fusion,
        request if check or request.is_given else None,
        input_values=input_values or {},
        signature=as_name("signature", signature),
        attachment=attachment,
    )
    # A borrowed weight must not outlive the call, which it could in the hands of a user's rule.
    module = model if isinstance(model, ModuleOp) else module_from(model, may_borrow=not extensions)
    run(job, module, None if isinstance(model, ModuleOp) else model)
    for gap in verifier.gaps() if verifier else ():
        warnings.warn(gap, stacklevel=2)
    if module is model:
        return model
    from ..formats.onnx.writer import write_model

    return cast(Model, write_model(module))
