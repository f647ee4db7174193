"""Runs a pipeline under the check, and finds the rewrite that changed the results."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from xdsl.dialects.builtin import ModuleOp

from ...driver.report import Report
from ...passes.framework.options import Options
from ...targets.runners import CheckError
from .reference import Check, Reference


def run_checked(
    module: ModuleOp, pipeline: Callable[[ModuleOp, Options], None], options: Options, check: Check
) -> str:
    """Runs `pipeline` on `module` and says what was compared. Raises `CheckError` if the results change."""
    original = module.clone()
    reference = Reference(original, check)
    before = options.report.rewrites
    pipeline(module, options)
    difference = reference.difference(module)
    if difference is None:
        return reference.summary

    def rewritten(limit: int) -> tuple[ModuleOp, Report]:
        copy, report = original.clone(), Report()
        pipeline(copy, replace(options, max_rewrites=limit, report=report))
        return copy, report

    good, bad = -1, options.report.rewrites - before
    while bad - good > 1:
        middle = (good + bad) // 2
        is_right = reference.difference(rewritten(middle)[0], difference.feed) is None
        good, bad = (middle, bad) if is_right else (good, middle)
    message = f"the results differ: {difference.text}"
    applied = [remark for remark in rewritten(bad)[1].remarks if remark.kind == "applied"][:bad]
    if not applied:
        raise CheckError(
            message,
            "note: they differ before any rule applies: in reading, converting, shape inference or writing",
        )
    culprit = applied[-1]
    raise CheckError(
        message,
        f"note: the first rewrite to change them is number {bad}: {culprit.rule} on {culprit.node}",
        f"note: --skip {culprit.rule} turns that rule off",
    )
