"""Runs the original once, so that any number of results can be compared with it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from xdsl.dialects.builtin import ModuleOp

from ...dialects.onnx.functions import main_function, output_names
from ...dialects.onnx.opsets import stated_opsets
from ...passes.framework.extension import Extension
from ...runtime.inputs import Input, checked, inputs_of
from ...targets.python.runner import Kernels
from ...targets.runners import MAX_SECONDS, BeyondRuntime, CannotCheck, Feed, Refused, Route, Run
from ...values.errors import InputError
from ..comparison import TOLERANCE, difference
from .baseline import Baseline, Case, has_elements, loaded, within_margin
from .feeds import EMPTY, ORDINARY, SPECIALS, FeedSearch
from .survey import survey_of

_GIVEN = "given inputs"
_SUMMING = frozenset(
    """GlobalAveragePool GroupNormalization InstanceNormalization LayerNormalization
    ReduceL1 ReduceL2 ReduceMean ReduceSum ReduceSumSquare""".split()
)
_DRIFT = 10 * TOLERANCE
_HINT = "note: give real inputs with --check-inputs FILE.npz"


@dataclass(frozen=True)
class Check:
    """originals: ways to run the original, the best first. The first that runs is taken.
    result: how the result is saved and run.
    feeds: inputs to use instead of made-up ones.
    tolerance: see `comparison.difference`.
    margin: the share of an output's largest element by which any may be off, for a result in fewer bits.
    admits: whether the result has to take a made-up feed of this kind.
    """

    originals: Sequence[Route]
    result: Route
    feeds: Sequence[Feed] = ()
    tolerance: float | None = None
    extensions: Sequence[Extension] = ()
    margin: float | None = None
    admits: Callable[[str, Feed], bool] = lambda kind, feed: True


class Difference(NamedTuple):
    """`feed` shows it, unless the result does not even load."""

    text: str
    feed: Feed | None = None


@dataclass
class _Tally:
    """By output: on how many cases its elements were compared, and why they were not on others."""

    compared: Counter[str] = field(default_factory=Counter)
    skipped: dict[str, str] = field(default_factory=dict)
    rounded: set[str] = field(default_factory=set)


class Reference:
    """`original` must stay as it is. After a `difference` of None, `summary` says what was compared."""

    def __init__(self, original: ModuleOp, check: Check) -> None:
        self.check, self.tolerance, self.summary = check, check.tolerance, ""
        self._original, self._kernels = original, Kernels(check.extensions)
        main = main_function(original)
        self._inputs, self._names = inputs_of(main), output_names(main)
        self._feeds = [_validated(self._inputs, feed) for feed in check.feeds]
        self._survey = survey_of(original, check.extensions)
        routes = list(check.originals)
        if self._kernels.are_needed_by(original):
            routes += [route._replace(runner=self._kernels) for route in check.originals]
        for route in routes[:-1]:
            try:
                self._baseline = self._collected(route)
                break
            except CannotCheck:
                continue
        else:
            self._baseline = self._collected(routes[-1])
        self._in_kernels = self._baseline if self._baseline.route.runner is self._kernels else None

    def _collected(self, route: Route) -> Baseline:
        baseline = Baseline(self._original, route, self._names, self._survey)
        try:
            with loaded(self._original, route) as run:

                def attempt(kind: str, feed: Feed) -> set[str] | None:
                    return baseline.record(run, kind, feed, is_patient=kind in (ORDINARY, _GIVEN))

                for feed in self._feeds:
                    if attempt(_GIVEN, feed) is None:
                        raise CannotCheck(
                            "the original fails on the given inputs", f"note: {baseline.refusals[0]}"
                        )
                if not self._feeds:
                    names_bind = stated_opsets(self._original) is None
                    FeedSearch(self._inputs, self._names, self._survey, attempt, names_bind).run()
        except Refused as refusal:
            raise CannotCheck(
                f"the original does not load in {route.runner.name}", f"note: {refusal}"
            ) from None
        baseline.cases = [c for c in baseline.cases if c.kind == _GIVEN or self.check.admits(c.kind, c.feed)]
        if not baseline.cases:
            notes = [f"note: {refusal}" for refusal in baseline.refusals[:1]]
            raise CannotCheck("the original fails on every made-up input", *notes, _HINT)
        return baseline

    def _kernel_baseline(self) -> Baseline:
        """Runtimes disagree on edge cases, so a result that needs the kernels is compared within them."""
        if self._in_kernels is None:
            route = self._baseline.route._replace(runner=self._kernels)
            self._in_kernels = Baseline(self._original, route, self._names, self._survey)
            with loaded(self._original, route) as run:
                for case in self._baseline.cases:
                    self._in_kernels.record(run, case.kind, case.feed, is_patient=True)
        return self._in_kernels

    def difference(self, module: ModuleOp, only: Feed | None = None) -> Difference | None:
        """The first one, on all feeds or on `only`. Raises `CannotCheck` if all feeds compare no element."""
        tally, doubts, failure = _Tally(), [], None
        with ExitStack() as stack:
            try:
                baseline, runtime, run = self._loaded(module, stack)
            except Refused as refusal:
                return Difference(f"the result does not load in {self.check.result.runner.name}: {refusal}")
            has_tails = runtime != baseline.route.runner.name and any(
                getattr(op, "kind", "") == "Sigmoid" for op in self._original.walk()
            )
            for case in (case for case in baseline.cases if only is None or case.feed is only):
                try:
                    outputs = self._outputs(module, run, case, max(MAX_SECONDS, baseline.patience))
                    if len(outputs) != len(self._names):
                        raise Refused(f"it has {len(outputs)} outputs, not {len(self._names)}")
                except BeyondRuntime:
                    continue
                except Refused as refusal:
                    failure = Difference(f"the result fails in {runtime}{_on(case)}: {refusal}", case.feed)
                    break
                for index, (want, got) in enumerate(zip(case.outputs, outputs)):
                    got = _with_tails_of(want, got) if has_tails else got
                    got = within_margin(want, got, self.check.margin) if self.check.margin else got
                    if text := difference(want, got, self.tolerance):
                        doubts.append((case, index, got, text))
                    elif has_elements(want) and case.kind != EMPTY:
                        tally.compared[self._names[index]] += 1
        found = (self._first_without_excuse(module, baseline, doubts, tally) if doubts else None) or failure
        if found is None and only is None:
            self.summary = self._summary(baseline, runtime, tally)
        return found

    def _outputs(self, module: ModuleOp, run: Run, case: Case, seconds: float) -> Sequence[Any]:
        """The standard allows an Attention on empty tensors, but onnxruntime does not. Then the kernels decide."""
        try:
            return run(case.feed, seconds)
        except Refused:
            is_empty = not all(map(has_elements, case.outputs))
            if not is_empty or all(op.name != "onnx.Attention" for op in module.walk()):
                raise
        with loaded(module, self.check.result._replace(runner=self._kernels)) as other:
            return other(case.feed, seconds)

    def _loaded(self, module: ModuleOp, stack: ExitStack) -> tuple[Baseline, str, Run]:
        """What to compare the result with, the name of the runtime that takes it, and the result in there."""
        route = self.check.result
        if self._baseline.route.runner is not self._kernels:
            try:
                return self._baseline, route.runner.name, stack.enter_context(loaded(module, route))
            except Refused:
                if not self._kernels.are_needed_by(module):
                    raise
        try:
            run = stack.enter_context(loaded(module, route._replace(runner=self._kernels)))
            return self._kernel_baseline(), self._kernels.name, run
        except Refused as refusal:
            raise CannotCheck(f"it does not load in {self._kernels.name}", f"note: {refusal}") from None

    def _first_without_excuse(
        self,
        module: ModuleOp,
        baseline: Baseline,
        doubts: Iterable[tuple[Case, int, Any, str]],
        tally: _Tally,
    ) -> Difference | None:
        with loaded(self._original, baseline.route) as run:
            for case, index, got, text in doubts:
                name, excuse = self._names[index], baseline.excuse(run, case, index, got, self.tolerance)
                if excuse is None and self._is_runtime_at_fault(module, baseline, case, index):
                    excuse = f"erratic in {baseline.route.runner.name}"
                if excuse is None and self._do_sums_drift(module, baseline, case, index, got):
                    excuse = "rounding"
                if excuse is None:
                    return Difference(f"output {name!r} {text}{_on(case)}", case.feed)
                if excuse == "rounding":
                    tally.compared[name] += 1
                    tally.rounded.add(name)
                else:
                    tally.skipped[name] = excuse
        return None

    def _is_runtime_at_fault(self, module: ModuleOp, baseline: Baseline, case: Case, index: int) -> bool:
        """Where a runtime is known to be careless with special values, the kernels give a second opinion."""
        careless = baseline.route.runner.careless_kinds | self.check.result.runner.careless_kinds
        kinds = (getattr(op, "kind", "") for op in self._original.walk())
        if case.kind not in SPECIALS or careless.isdisjoint(kinds):
            return False
        return self._agree_in_kernels(module, baseline, case, index)

    def _do_sums_drift(self, module: ModuleOp, baseline: Baseline, case: Case, index: int, got: Any) -> bool:
        """A long sum of few distinct numbers rounds one way throughout, and each runtime adds in its own order."""
        if self.tolerance is not None or baseline.route.runner.name == self.check.result.runner.name:
            return False
        if _SUMMING.isdisjoint(getattr(op, "kind", "") for op in self._original.walk()):
            return False
        is_near = difference(case.outputs[index], got, _DRIFT) is None
        return is_near and self._agree_in_kernels(module, baseline, case, index)

    def _agree_in_kernels(self, module: ModuleOp, baseline: Baseline, case: Case, index: int) -> bool:
        outputs = []
        for subject, route in ((self._original, baseline.route), (module, self.check.result)):
            try:
                with loaded(subject, route._replace(runner=self._kernels)) as run:
                    outputs.append(run(case.feed, MAX_SECONDS)[index])
            except Refused:
                return False
        return difference(outputs[0], outputs[1], self.tolerance) is None

    def _summary(self, baseline: Baseline, runtime: str, tally: _Tally) -> str:
        causes = {name: tally.skipped.get(name, "empty") for name in self._names if not tally.compared[name]}
        if not tally.compared:
            cause = " or ".join(sorted(set(causes.values()))) or "empty"
            raise CannotCheck(f"every output is {cause} on the inputs that were tried", _HINT)
        kinds = Counter(case.kind for case in baseline.cases)
        notes = {
            "tried": [f"{kind} ({count})" for kind, count in kinds.items()],
            "never compared": [f"{name!r} ({cause})" for name, cause in causes.items()],
            "compared on some inputs only": [
                f"{name!r} ({cause} on the others)"
                for name, cause in tally.skipped.items()
                if name not in causes
            ],
            "past the tolerance, by no more than rounding moves the original": sorted(
                map(repr, tally.rounded)
            ),
        }
        count = len(baseline.cases)
        head = f"the results match {baseline.route.description} in {runtime}"
        head += f", on {count} set{'s' * (count != 1)} of inputs"
        return "\n  ".join(
            [head, *(f"note: {lead}: {', '.join(words)}" for lead, words in notes.items() if words)]
        )


def _on(case: Case) -> str:
    shapes = ", ".join(f"{name!r} {list(v.shape)}" for name, v in case.feed.items() if hasattr(v, "shape"))
    kind = "" if case.kind in (ORDINARY, _GIVEN) else f" ({case.kind})"
    return f", for the inputs {shapes}{kind}" if shapes else kind


def _with_tails_of(want: Any, got: Any) -> Any:
    """onnxruntime's Sigmoid is right to 1e-7 of 1, so a tiny result has no digit that another runtime shares."""
    are_arrays = isinstance(want, np.ndarray) and isinstance(got, np.ndarray)
    if not are_arrays or want.dtype.kind != "f" or (want.dtype, want.shape) != (got.dtype, got.shape):
        return got
    return np.where(np.isclose(got, want, rtol=0, atol=2e-7), want, got)


def _validated(inputs: Sequence[Input], feed: Feed) -> Feed:
    for name in feed.keys() - {spec.name for spec in inputs}:
        raise InputError(f"the model has no input {name!r}", f"note: it has {[spec.name for spec in inputs]}")
    given = [spec for spec in inputs if spec.name in feed]
    return dict(zip([spec.name for spec in given], checked(given, [feed[spec.name] for spec in given])))
