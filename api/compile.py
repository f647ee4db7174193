"""Compiling a model to Python."""

from __future__ import annotations

from collections.abc import Iterable

from ..dialects.onnx.opsets import stated_opsets
from ..passes.framework.extension import Extension
from ..passes.framework.options import INLINING, MARKED_FUNCTIONS, OPTIMIZE, SHAPE_INFERENCE, Options
from ..passes.framework.transform import transform
from ..runtime.program import Program
from .arguments import as_tuple
from .files import Source, module_from

_FOLD_LIMIT = 1 << 24  # no file is written, so constants may grow


def compile(source: Source, *, optimize: bool = True, extensions: Iterable[Extension] = ()) -> Program:
    """Compiles a path, a ModelProto or a module, which is left as it is.

    An operator without a kernel raises a `NotImplementedError`.
    """
    extensions = as_tuple("extensions", extensions, Extension, "a xonnx.Extension")
    module = module_from(source)
    if stated_opsets(module) is None:
        from ..passes.lowering.upgrade import needed_opsets, upgrade_opset

        upgrade_opset(module, needed_opsets(module)[""], Options(extensions=extensions))
    families = OPTIMIZE if optimize else frozenset({SHAPE_INFERENCE, INLINING, MARKED_FUNCTIONS})
    transform(module, Options(families, fold_limit=_FOLD_LIMIT, extensions=extensions))
    return Program(module, extensions)
