"""Batches per-image loops, raises post-processing to the detection dialect, and expands it again."""

SELECTING = ("NonMaxSuppression", "detection.nms", "detection.postprocess")
"""The operators that suppress boxes."""

THRESHOLD_FIRST = "threshold-first"
"""The family of the rules in `survivors`."""
