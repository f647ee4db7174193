"""The settings of one run of the driver."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ...driver.report import Report
from .extension import Extension

if TYPE_CHECKING:
    from .audit.auditor import Observer
    from .graph import Graph

SHAPE_INFERENCE = "shape-inference"
CANONICALIZATION = "canonicalization"
CONSTANT_PROPAGATION = "constant-propagation"
DECOMPOSITION = "decomposition"
RECOMPOSITION = "recomposition"
INLINING = "inlining"
DETECTION = "detection"
MARKED_FUNCTIONS = "marked-functions"
PADDING = "padding"
EXPORT = "export"
EAGER = "eager"  # goes with canonicalization, except in -O

OPTIMIZE = frozenset(
    {SHAPE_INFERENCE, CANONICALIZATION, CONSTANT_PROPAGATION, RECOMPOSITION, INLINING, DETECTION}
) | {MARKED_FUNCTIONS}
"""The families of `-O`."""


@dataclass(frozen=True)
class Options:
    """`families` say which rules run; the other fields are the same for every pass of a pipeline.

    exact: run only the rules that keep every bit.
    fold_limit: the bytes by which one rewrite may grow the constants. None: by the model's size.
    annotate: record symbolic sizes in `onnx.dims` even in text that states no opset.
    writes_onnx: the result goes to an .onnx file, which cannot hold the detection dialect.
    require_fusion: an NMS or a loop around one that stays as it is is an error.
    pad_outputs: padding may change the model's outputs.
    verifier: gives, for each function, what checks each of its rewrites. With one, our own rules are audited too.
    inspect: called for each function once its facts are final.
    """

    families: frozenset[str] = OPTIMIZE
    skip: frozenset[str] = frozenset()
    exact: bool = False
    fold_limit: int | None = None
    max_rewrites: int | None = None
    annotate: bool = False
    writes_onnx: bool = False
    require_fusion: bool = False
    pad_outputs: bool = False
    extensions: tuple[Extension, ...] = ()
    verifier: Callable[[Graph], Observer] | None = None
    inspect: Callable[[Graph], None] | None = None
    report: Report = field(default_factory=lambda: Report(keep_remarks=False))
