"""Each conversion as a pass. Its code is imported only when it runs."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..framework.options import Options
from ..framework.passes import OnnxPass

if TYPE_CHECKING:
    from xdsl.dialects.builtin import ModuleOp


@dataclass(frozen=True)
class OpsetPass(OnnxPass):
    """As --opset, at this place among the passes."""

    name, flag = "onnx-convert-opset", "convert-opset"

    version: int = 13

    def run(self, module: ModuleOp, options: Options) -> None:
        from .versions import convert_opset

        convert_opset(module, self.version, options)


@dataclass(frozen=True)
class DecomposeOperatorPass(OnnxPass):
    """As --decompose, at this place among the passes. Join several operators with a +."""

    name, flag = "onnx-decompose-operators", "decompose-operators"

    kinds: str = ""

    def run(self, module: ModuleOp, options: Options) -> None:
        from .decomposition import decompose

        decompose(module, self.kinds.split("+"), options)


class DynamicBatchPass(OnnxPass):
    """As --dynamic-batch, at this place among the passes."""

    name, flag = "onnx-convert-batch", "convert-batch"

    def run(self, module: ModuleOp, options: Options) -> None:
        from .batch.freeing import batch_axes, free_batch

        free_batch(module, batch_axes(module), options)


@dataclass(frozen=True)
class LayoutPass(OnnxPass):
    """As --channels-last, or with last=false as --channels-first, at this place among the passes."""

    name, flag = "onnx-convert-layout", "convert-layout"

    tensor: str = ""
    last: bool = True

    @property
    def order(self) -> tuple[int, ...]:
        """The former axes, as they will stand."""
        return (0, 2, 3, 1) if self.last else (0, 3, 1, 2)

    def run(self, module: ModuleOp, options: Options) -> None:
        from .layout import permute_axes

        permute_axes(module, self.tensor, self.order, options)


class Int32Pass(OnnxPass):
    """As --int32, at this place among the passes."""

    name, flag = "onnx-convert-int32", "convert-int32"

    def run(self, module: ModuleOp, options: Options) -> None:
        from .int32 import convert_to_int32

        convert_to_int32(module, options)


class Float16Pass(OnnxPass):
    """As --float16, at this place among the passes."""

    name, flag = "onnx-convert-float16", "convert-float16"

    def run(self, module: ModuleOp, options: Options) -> None:
        from .float16 import convert_to_float16

        convert_to_float16(module, options)


CONVERSION_PASSES: tuple[type[OnnxPass], ...] = (
    OpsetPass,
    DecomposeOperatorPass,
    DynamicBatchPass,
    LayoutPass,
    Int32Pass,
    Float16Pass,
)
