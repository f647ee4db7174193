"""Detection as a plug-in: its rules, and the passes that run them."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp

from ...driver.rules import RuleSet
from ..framework.extension import Extension
from ..framework.options import (
    CANONICALIZATION,
    CONSTANT_PROPAGATION,
    DETECTION,
    MARKED_FUNCTIONS,
    PADDING,
    SHAPE_INFERENCE,
    Options,
)
from ..framework.passes import OnnxPass
from ..framework.transform import transform
from . import SELECTING
from .raising import ON_REQUEST, REPORTED, RULES


class DetectionPass(OnnxPass):
    """Detection passes simplify too, because their patterns only appear in a simplified graph."""

    families = frozenset({SHAPE_INFERENCE, CANONICALIZATION, CONSTANT_PROPAGATION, DETECTION, ON_REQUEST})
    reported = REPORTED


class BatchLoopsPass(DetectionPass):
    """Turn loops over a batch whose trips are independent into operations on the batch."""

    name, flag = "detection-batch-loops", "batch-loops"
    skip = frozenset({"fuse_nms", "fuse_postprocess", "fuse_regrouping"})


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


class ThresholdFirstPass(OnnxPass):
    """Compute scores, classes and boxes only where the score threshold may be passed, as xonnx.compile does."""

    name, flag = "detection-threshold-first", "threshold-first"
    families = frozenset({SHAPE_INFERENCE, CANONICALIZATION, CONSTANT_PROPAGATION})

    def run(self, module: ModuleOp, options: Options) -> None:
        """Only its own rules run, as the general ones would move the gathers back."""
        if any(getattr(op, "kind", None) in SELECTING for op in module.walk()):
            from .survivors.rules import RULES as OWN_RULES

            rules = RuleSet(rule for rule in OWN_RULES if rule.name not in options.skip)
            transform(module, self.own_options(options), rules)


EXTENSION = Extension()
EXTENSION.rules += RULES
EXTENSION.passes += [BatchLoopsPass, FuseDetectionPass, PadDetectionsPass, ThresholdFirstPass]
