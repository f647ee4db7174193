"""Detection as a plug-in: its rules, and the passes that run them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from ...driver.report import Remark
from ...values.errors import InputError
from ..batching import LOOP_IS_FASTER
from ..framework.extension import Extension
from ..framework.options import (
    CANONICALIZATION,
    CONSTANT_PROPAGATION,
    DETECTION,
    MARKED_FUNCTIONS,
    PADDING,
    SHAPE_INFERENCE,
)
from ..framework.passes import OnnxPass
from .raising import EXPANDED_AGAIN, ON_REQUEST, REPORTED, RULES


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


def require_fusion(remarks: Iterable[Remark]) -> None:
    """Raises if the remarks of a run tell of a missed fusion."""
    missed = [
        r
        for r in remarks
        if r.kind == "missed" and r.rule in REPORTED and r.message not in (EXPANDED_AGAIN, LOOP_IS_FASTER)
    ]
    if missed:
        notes = [*map(str, missed[1:]), "note: --require-fusion makes this an error"]
        raise InputError(str(missed[0]), *notes, place=missed[0].place)


EXTENSION = Extension()
EXTENSION.rules += RULES
EXTENSION.passes += [BatchLoopsPass, FuseDetectionPass, PadDetectionsPass]
