"""Shows on stderr what a run of xonnx-opt does: progress, IR after each step, times and remarks."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from time import perf_counter

from xdsl.dialects.builtin import ModuleOp

from ..api.job import Listener
from ..driver.report import Remark, Report
from ..formats.io.atomic import replace_file
from ..passes.framework.passes import OnnxPass
from .console import say

_QUIET_SECONDS = 1.0


class Observer(Listener):
    def __init__(self, arguments: Namespace, input_name: str) -> None:
        self.arguments, self.input_name = arguments, input_name
        self.on_terminal = sys.stderr.isatty() and not arguments.quiet
        wanted = arguments.remarks is not None or arguments.remarks_json or arguments.report
        self._reported = {
            rule for step in arguments.passes if isinstance(step, OnnxPass) for rule in step.reported
        }
        self.report = Report(
            keep_remarks=bool(wanted or self._reported or arguments.verify_diagnostics),
            keep_statistics=bool(arguments.stats or arguments.report),
            on_rewrite=self._after_rewrite if arguments.print_ir_after_rewrite else None,
            on_progress=self._progress if self.on_terminal else None,
            on_round=say if arguments.trace_joins else None,
        )
        self._started = perf_counter()
        self._times: dict[str, float] = {}
        self._stage, self._shows_progress = "", False
        self._module: ModuleOp | None = None
        self._remarks_shown = 0

    @contextmanager
    def stage(self, name: str, module: ModuleOp | None = None) -> Iterator[None]:
        """Times a stage. With `module`, the stage is a pass on it."""
        arguments, self._stage, self._module = self.arguments, name, module
        before = self._text(module) if module and arguments.print_ir_after_change else None
        if module and arguments.print_ir_before_all:
            say(f"// -----// IR before {name} //----- //\n{self._text(module)}")
        if self.on_terminal:
            self._progress(None)
        started = perf_counter()
        try:
            yield
        finally:
            self._times[name] = self._times.get(name, 0.0) + perf_counter() - started
            if self._shows_progress:
                print("\r\x1b[K", end="", file=sys.stderr, flush=True)
                self._shows_progress = False
        if module and (arguments.print_ir_after_all or before is not None):
            after = self._text(module)
            if after != before:
                say(f"// -----// IR after {name} //----- //\n{after}")

    def warn(self, text: str) -> None:
        say(f"{self.input_name}: warning: {text}")

    def checked(self, summary: str) -> None:
        say(f"{self.input_name}: check: {summary}")

    def fused(self, outcome: str) -> None:
        say(f"{self.input_name}: note: {outcome}")

    def _text(self, module: ModuleOp) -> str:
        from ..formats.mlir.text import print_module

        return print_module(module, self.arguments.style)

    def _after_rewrite(self, remark: Remark) -> None:
        if self._module is not None:
            say(f"// -----// IR after {remark.rule} on {remark.node} //----- //\n{self._text(self._module)}")

    def _progress(self, share: float | None) -> None:
        elapsed = perf_counter() - self._started
        if elapsed > _QUIET_SECONDS:
            done = "..." if share is None else f" {share:.0%}, {self.report.rewrites} rewrites"
            print(f"\r\x1b[K{self._stage}{done} ({elapsed:.0f} s)", end="", file=sys.stderr, flush=True)
            self._shows_progress = True

    def show_new_remarks(self) -> Sequence[Remark]:
        new, self._remarks_shown = self.report.remarks[self._remarks_shown :], len(self.report.remarks)
        shown: Iterable[Remark] = ()
        if self.arguments.remarks is not None and not self.arguments.remarks_json:
            shown = filter(self._is_wanted, new)
        elif self._reported and not self.arguments.require_fusion:
            shown = (remark for remark in new if remark.kind == "missed" and remark.rule in self._reported)
        for remark in shown:
            say(f"{remark.place or self.input_name}: remark: {remark}")
        return new

    def _is_wanted(self, remark: Remark) -> bool:
        from fnmatch import fnmatchcase

        words = self.arguments.remarks or ()
        kinds = [word for word in words if word in ("applied", "missed")]
        rules = [word for word in words if word not in kinds]
        return (not kinds or remark.kind in kinds) and (
            not rules or any(fnmatchcase(remark.rule, r) for r in rules)
        )

    def finish(self) -> None:
        arguments = self.arguments
        if arguments.remarks_json:
            import dataclasses
            import json

            remarks = [dataclasses.asdict(remark) for remark in filter(self._is_wanted, self.report.remarks)]
            with replace_file(
                "/dev/stderr" if arguments.remarks_json == "-" else arguments.remarks_json
            ) as file:
                file.write(json.dumps(remarks, indent=1).encode() + b"\n")
        if self.report.unfolded_nodes and not arguments.quiet and arguments.max_rewrites is None:
            count, kibibytes = self.report.unfolded_nodes, -(-self.report.unfolded_bytes // 1024)
            say(
                f"{self.input_name}: note: to keep the file small, {count} constant node{'s' * (count > 1)} "
                f"stayed unfolded; --fold-limit {kibibytes}k folds {'them' if count > 1 else 'it'}"
            )
        if arguments.stats:
            say(self.report.statistics())
        if arguments.timing:
            total = sum(self._times.values())
            rows = [*self._times.items(), ("total, without start-up", total)]
            say("\n".join(f"{seconds:8.3f} s {seconds / total:5.0%}  {name}" for name, seconds in rows))
