"""The neutral target, where all is legal, and the formats that any module can be written in."""

from __future__ import annotations

from xdsl.dialects.builtin import ModuleOp

from ..formats import files
from ..passes.framework.options import Options
from ..passes.framework.passes import AnnotateShapesPass
from ..passes.framework.target import Format, Output, Target
from .onnx.target import TARGET as ONNX


def _text(module: ModuleOp, options: Options, output: Output) -> str:
    from ..formats.mlir.text import print_module

    return print_module(module, output.style)


def _write(module: ModuleOp, path: str, options: Options, output: Output) -> None:
    files.write_module(module, path, format="mlir", style=output.style, external_data=output.external_data)


def _drawing(module: ModuleOp, options: Options, output: Output) -> str:
    from ..formats.dot import print_dot

    annotated = module.clone()
    AnnotateShapesPass().run(annotated, Options(extensions=options.extensions))
    return print_dot(annotated)


MLIR = Format("mlir", (".mlir",), _text, _write)
DOT = Format("dot", (".dot", ".gv"), _drawing)

# Most such modules are saved as ONNX in the end, when it is too late for that target's choices.
TARGET = Target(
    "mlir",
    "xonnx's own IR, with detection fused; it can still be saved for any target",
    rules=ONNX.rules,
    avoids=ONNX.avoids,
    keeps=ONNX.keeps,
    keeps_weight_ranges=ONNX.keeps_weight_ranges,
    labelling=ONNX.labelling,
    has_signatures=True,
    formats=(MLIR, DOT),
)
