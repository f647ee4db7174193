"""Compiling a model to Python."""

from __future__ import annotations

from collections.abc import Iterable

from ..passes.framework.extension import Extension
from ..passes.framework.options import Options
from ..passes.framework.passes import OptimizePass
from ..runtime.program import Program
from ..targets.python.target import TARGET
from .arguments import as_extensions
from .files import Source, module_from
from .job import Job, run


def compile(source: Source, *, optimize: bool = True, extensions: Iterable[Extension] = ()) -> Program:
    """Compiles a path, a ModelProto or a module, which is left as it is.

    An operator without a kernel raises a `NotImplementedError`.
    """
    extensions = as_extensions(extensions)
    module = module_from(source, extensions)
    run(Job(Options(target=TARGET, extensions=extensions), [OptimizePass()] if optimize else []), module)
    return Program(module, extensions)
