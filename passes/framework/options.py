"""The settings of one run of the driver."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ...driver.report import Report
from .target import Target

if TYPE_CHECKING:
    from .audit.auditor import Observer
    from .extension import Extension
    from .graph import Graph

SHAPE_INFERENCE = "shape-inference"
CANONICALIZATION = "canonicalization"
CONSTANT_PROPAGATION = "constant-propagation"
MERGING = "merging"  # of twins alone; canonicalization includes it
DECOMPOSITION = "decomposition"
RECOMPOSITION = "recomposition"
INLINING = "inlining"
DETECTION = "detection"
MARKED_FUNCTIONS = "marked-functions"
PADDING = "padding"
EXPORT = "export"  # brings old versions and onnx-mlir's forms to the standard operators of one opset
LEGALIZATION = "legalization"  # tried only on operations that the target does not take
EAGER = "eager"  # goes with canonicalization, except in -O

OPTIMIZE = frozenset(
    {SHAPE_INFERENCE, CANONICALIZATION, CONSTANT_PROPAGATION, RECOMPOSITION, INLINING, DETECTION}
) | {MARKED_FUNCTIONS}
"""The families of `-O`."""

FAMILIES = OPTIMIZE | {DECOMPOSITION, PADDING, EXPORT, LEGALIZATION, EAGER}

_ANYWHERE = Target("mlir")


@dataclass(frozen=True)
class Options:
    """`families` say which rules run; the other fields are the same for every pass of a pipeline.

    exact: run only the rules that keep every bit.
    fold_limit: the bytes by which one rewrite may grow the constants. None: by the model's size.
    is_required: the work has to be done, so no flag turns it off.
    annotate: record symbolic sizes in `onnx.dims` even in text that states no opset.
    target: where the model will run.
    keeps_legal: only a lowering may make an operation that is illegal for the target.
    of_pass: the options of the pass that is running, by name.
    verifier: gives, for each function, what checks each of its rewrites. With one, our own rules are audited too.
    inspect: called for each function once its facts are final.
    """

    families: frozenset[str] = OPTIMIZE
    skip: frozenset[str] = frozenset()
    exact: bool = False
    fold_limit: int | None = None
    max_rewrites: int | None = None
    is_required: bool = False
    annotate: bool = False
    target: Target = _ANYWHERE
    keeps_legal: bool = False
    of_pass: Mapping[str, Any] = field(default_factory=dict)
    extensions: tuple[Extension, ...] = ()
    verifier: Callable[[Graph], Observer] | None = None
    inspect: Callable[[Graph], None] | None = None
    report: Report = field(default_factory=lambda: Report(keep_remarks=False))

    def unlimited(self, *families: str) -> Options:
        """For work that has to be done: without the user's limits, and not counted among their rewrites."""
        return Options(
            frozenset(families),
            is_required=True,
            annotate=self.annotate,
            target=self.target,
            of_pass=self.of_pass,
            extensions=self.extensions,
            verifier=self.verifier,
        )
