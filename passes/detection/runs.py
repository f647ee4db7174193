"""Runs passes that raise operations to the detection dialect, and sees to what they have left."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from xdsl.dialects.builtin import ModuleOp

from ...driver.report import Remark
from ...targets.onnx.export import holds_detection, lower
from ...values.errors import InputError
from ..framework.options import DETECTION, Options
from ..framework.transform import transform
from .raising import EXPANDED_AGAIN, REPORTED


def missed_fusions(remarks: Iterable[Remark]) -> list[Remark]:
    return [remark for remark in remarks if remark.kind == "missed" and remark.rule in REPORTED]


def transform_strictly(module: ModuleOp, options: Options) -> None:
    """As `transform`, but a missed fusion is an error."""
    report = options.report
    kept, start, report.keep_remarks = report.keep_remarks, len(report.remarks), True
    try:
        transform(module, options)
    finally:
        report.keep_remarks = kept
    missed = [remark for remark in missed_fusions(report.remarks[start:]) if remark.message != EXPANDED_AGAIN]
    if missed:
        notes = [*map(str, missed[1:]), "note: --require-fusion makes this an error"]
        raise InputError(str(missed[0]), *notes, place=missed[0].place)


def expand_and_simplify(module: ModuleOp, options: Options) -> None:
    """The last step of optimising for an .onnx file. Export alone would leave the expansion as it comes."""
    if holds_detection(module):
        lower(module, options)
        transform(module, replace(options, families=options.families - {DETECTION}))
