"""The pass that checks that no size depends on data."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..framework.extension import Extension
from ..framework.passes import OnnxPass

if TYPE_CHECKING:
    from xdsl.dialects.builtin import ModuleOp

    from ..framework.options import Options


class VerifyStaticShapesPass(OnnxPass):
    """Fail if a size depends on data, naming each operation that causes it."""

    name, flag = "onnx-verify-static-shapes", "verify-static-shapes"

    def run(self, module: ModuleOp, options: Options) -> None:
        from .verification import verify_static_shapes

        verify_static_shapes(module, options)


EXTENSION = Extension()
EXTENSION.passes.append(VerifyStaticShapesPass)
