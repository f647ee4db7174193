"""The passes: each selects families of rules for the one driver."""

from __future__ import annotations

import sys
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar

from xdsl.passes import ModulePass

from ...driver.report import Report
from ...values.errors import XonnxError
from ..detection.runs import missed_fusions, transform_strictly
from .options import (
    CANONICALIZATION,
    CONSTANT_PROPAGATION,
    DECOMPOSITION,
    DETECTION,
    EAGER,
    INLINING,
    MARKED_FUNCTIONS,
    OPTIMIZE,
    PADDING,
    RECOMPOSITION,
    SHAPE_INFERENCE,
    Options,
)
from .transform import transform

if TYPE_CHECKING:
    from xdsl.context import Context
    from xdsl.dialects.builtin import ModuleOp


class OnnxPass(ModulePass):
    """`name` is the pass in any xDSL pipeline, and `flag` the same pass in xonnx-opt."""

    flag: ClassVar[str]
    families: ClassVar[frozenset[str]] = frozenset()

    def run(self, module: ModuleOp, options: Options) -> None:
        run = transform_strictly if options.require_fusion and DETECTION in self.families else transform
        run(module, replace(options, families=self.families))

    def run_alone(self, module: ModuleOp) -> None:
        """In another tool's pipeline."""
        self.run(module, Options())

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        from xdsl.utils.exceptions import DiagnosticException

        try:
            self.run_alone(op)
        except XonnxError as error:
            raise DiagnosticException(str(error)) from None


class OptimizePass(OnnxPass):
    """The default pipeline: every rewrite that is always valid and leaves a smaller graph."""

    name, flag = "onnx-optimize", "O"
    families = OPTIMIZE


@dataclass(frozen=True)
class HybridTransformPass(OnnxPass):
    """Interleave the families below to a fixed point. Where two would fight, recomposition wins."""

    name, flag = "onnx-hybrid-transform", "onnx-hybrid-transform"

    shape_inference: bool = True
    canonicalization: bool = True
    constant_propagation: bool = True
    decomposition: bool = True
    recomposition: bool = True

    def run(self, module: ModuleOp, options: Options) -> None:
        switches = {
            SHAPE_INFERENCE: self.shape_inference,
            CANONICALIZATION: self.canonicalization,
            EAGER: self.canonicalization,
            CONSTANT_PROPAGATION: self.constant_propagation,
            DECOMPOSITION: self.decomposition,
            RECOMPOSITION: self.recomposition,
        }
        transform(module, replace(options, families=frozenset(name for name, on in switches.items() if on)))


class ShapeInferencePass(OnnxPass):
    """Infer and verify types, and change nothing else."""

    name, flag = "onnx-shape-inference", "shape-inference"
    families = frozenset({SHAPE_INFERENCE})


class AnnotateShapesPass(OnnxPass):
    """Infer types, and show symbolic sizes in the attribute onnx.dims."""

    name, flag = "onnx-annotate-shapes", "annotate-shapes"
    families = frozenset({SHAPE_INFERENCE})

    def run(self, module: ModuleOp, options: Options) -> None:
        super().run(module, replace(options, annotate=True))


class CanonicalizePass(OnnxPass):
    """Simplify, fold, merge twins and remove dead code."""

    name, flag = "onnx-canonicalize", "canonicalize"
    families = frozenset({CANONICALIZATION, CONSTANT_PROPAGATION, EAGER})


class ConstantPropagationPass(OnnxPass):
    """Fold operators on constants, and gather constants so that they meet."""

    name, flag = "constprop-onnx", "constprop-onnx"
    families = frozenset({CONSTANT_PROPAGATION})


class DecomposePass(OnnxPass):
    """Spell composite operators out in simpler ones."""

    name, flag = "decompose-onnx", "decompose-onnx"
    families = frozenset({DECOMPOSITION})


class RecomposePass(OnnxPass):
    """Replace spelt-out normalisations, activations and the like by their operators."""

    name, flag = "recompose-onnx", "recompose-onnx"
    families = frozenset({RECOMPOSITION})


class InlinePass(OnnxPass):
    """Inline calls, and remove the private functions that are left unused."""

    name, flag = "onnx-inline", "inline"
    families = frozenset({INLINING})


class DetectionPass(OnnxPass):
    """It simplifies too, as what it looks for shows only then. What it misses is always reported."""

    families = frozenset({SHAPE_INFERENCE, CANONICALIZATION, CONSTANT_PROPAGATION, DETECTION})

    def run_alone(self, module: ModuleOp) -> None:
        report = Report()
        self.run(module, Options(report=report))
        for remark in missed_fusions(report.remarks):
            print(f"{remark.place or '<module>'}: remark: {remark}", file=sys.stderr)


class BatchLoopsPass(DetectionPass):
    """Turn loops over a batch whose trips are independent into operations on the batch."""

    name, flag = "detection-batch-loops", "batch-loops"

    def run(self, module: ModuleOp, options: Options) -> None:
        super().run(module, replace(options, skip=options.skip | {"fuse_nms", "fuse_postprocess"}))


class FuseDetectionPass(DetectionPass):
    """Batch loops, fuse decoding, NMS, gather, top-k and pad, and replace marked functions."""

    name, flag = "detection-fuse", "fuse-detection"
    families = DetectionPass.families | {MARKED_FUNCTIONS}


@dataclass(frozen=True)
class PadDetectionsPass(DetectionPass):
    """Give NMS and what follows it fixed sizes and a count. The model's outputs change only if asked."""

    name, flag = "detection-pad", "pad-detections"
    families = FuseDetectionPass.families | {PADDING}

    outputs: bool = False

    def run(self, module: ModuleOp, options: Options) -> None:
        super().run(module, replace(options, pad_outputs=self.outputs))


class VerifyStaticShapesPass(OnnxPass):
    """Fail if a size depends on data, naming each operation that causes it."""

    name, flag = "onnx-verify-static-shapes", "verify-static-shapes"

    def run(self, module: ModuleOp, options: Options) -> None:
        from ..static_shapes.verification import verify_static_shapes

        verify_static_shapes(module, options)


PASSES: tuple[type[OnnxPass], ...] = (
    OptimizePass,
    HybridTransformPass,
    ShapeInferencePass,
    AnnotateShapesPass,
    CanonicalizePass,
    ConstantPropagationPass,
    DecomposePass,
    RecomposePass,
    InlinePass,
    BatchLoopsPass,
    FuseDetectionPass,
    PadDetectionsPass,
    VerifyStaticShapesPass,
)
