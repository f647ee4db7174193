"""The default pipeline, as a function."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, TypeVar, cast

from xdsl.dialects.builtin import ModuleOp

from ..driver.collector import collector_paused
from ..driver.report import Report
from ..passes.extension import Extension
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
    skip: Iterable[str] = (),
    exact: bool = False,
    fold_limit: int | None = None,
    max_rewrites: int | None = None,
    extensions: Iterable[Extension] = (),
    report: Report | None = None,
) -> Model:
    """Runs `xonnx-opt -O`. A ModelProto gives a new ModelProto; a module is changed and returned.

    Each keyword is the flag of the same name. A `Report` collects counts and remarks.
    """
    options = Options(
        skip=frozenset([skip] if isinstance(skip, str) else skip),
        exact=exact,
        fold_limit=fold_limit,
        max_rewrites=max_rewrites,
        extensions=tuple(extensions),
        report=report or Report(keep_remarks=False),
    )
    if isinstance(model, ModuleOp):
        OptimizePass().run(model, options)
        return model
    if not is_model_proto(model):
        raise InputError(
            f"optimize takes a ModelProto or a module from xonnx.load, not a {type(model).__name__}"
        )
    from ..formats.onnx_writer import write_model

    with collector_paused():
        module = module_from(model)
        OptimizePass().run(module, options)
        return cast(Model, write_model(module))
