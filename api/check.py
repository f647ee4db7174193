"""Compares a rewritten model with its original in onnxruntime, and finds a rewrite that went wrong."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np
from xdsl.dialects.builtin import ModuleOp

from ..dialects.functions import main_function, output_names
from ..driver.report import Report
from ..passes.options import Options
from ..runtime.inputs import Input, checked, inputs_of
from ..values.errors import InputError, XonnxError
from .files import save
from .ort_process import Refused, run_model
from .sample_inputs import Feed, sample_feeds

TOLERANCE = 1e-3
"""Floats may differ by this share of an output's largest magnitude."""

_COARSE_TOLERANCE = {"float16": 1e-2, "quantized": 5e-2}
_ENOUGH_FEEDS = 5


class CheckError(XonnxError):
    """The rewritten model gives other results than the original, or the two cannot be compared."""


class CannotCheck(CheckError):
    def __init__(self, cause: str, *notes: str) -> None:
        super().__init__(f"cannot check the result: {cause}", *notes)


@contextmanager
def _runner(module: ModuleOp) -> Iterator[Callable[[Feed], list[Any]]]:
    if find_spec("onnxruntime") is None:
        raise CannotCheck("onnxruntime is not installed", "note: pip install onnxruntime")
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "model.onnx")
        # The user never sees this file, so no message names it.
        try:
            save(module, path)
            run_model(path, None)
        except XonnxError as error:
            raise CannotCheck(
                f"it cannot be written for onnxruntime: {error.message}", *error.notes
            ) from None
        except Refused as refusal:
            raise Refused(str(refusal).replace(f"Load model from {path} failed:", "")) from None
        yield partial(run_model, path)


class Reference:
    """The original's results on `feeds`, or on made-up inputs of several sizes that it accepts."""

    def __init__(self, original: ModuleOp, feeds: Sequence[Feed] = (), *, exact: bool = False) -> None:
        main = main_function(original)
        self.names, self.exact = output_names(main), exact
        self.is_quantized = any("QuantizeLinear" in op.name for op in original.walk())
        self.cases: list[tuple[Feed, list[Any]]] = []
        try:
            with _runner(original) as run:
                self._collect(run, inputs_of(main), feeds)
                # An output that differs between two runs of the original depends on random numbers.
                repeated = self.cases if any(op.name.startswith(_RANDOM) for op in original.walk()) else []
                self.random = {
                    name
                    for feed, outputs in repeated
                    for name, first, second in zip(self.names, outputs, run(feed))
                    if _difference(first, second, 0.0)
                }
        except Refused as refusal:
            raise CannotCheck("onnxruntime does not load the original", f"note: {refusal}") from None
        if self.random.issuperset(self.names):
            raise CannotCheck("every output depends on random numbers")

    def _collect(
        self, run: Callable[[Feed], list[Any]], inputs: Sequence[Input], feeds: Sequence[Feed]
    ) -> None:
        refusals = []
        for candidates in [[_validated(inputs, feed)] for feed in feeds] or sample_feeds(inputs):
            for feed in candidates:
                try:
                    self.cases.append((feed, run(feed)))
                    break
                except Refused as refusal:
                    refusals.append(f"note: {refusal}")
            if not feeds and len(self.cases) >= _ENOUGH_FEEDS:
                break
        if feeds and refusals:
            raise CannotCheck("the original fails on the given inputs", refusals[0])
        if not self.cases:
            hint = "note: give real inputs with --check-inputs FILE.npz"
            raise CannotCheck("the original fails on every made-up input", *refusals[:1], hint)

    def summary(self) -> str:
        unchecked = f"; not compared, as they are random: {', '.join(map(repr, sorted(self.random)))}"
        return f"the results match on {len(self.cases)} sets of inputs" + unchecked * bool(self.random)

    def difference(self, module: ModuleOp) -> str | None:
        try:
            with _runner(module) as run:
                results = [run(feed) for feed, _ in self.cases]
        except Refused as refusal:
            return f"the result fails in onnxruntime: {refusal}"
        for (feed, expected), actual in zip(self.cases, results):
            for name, want, got in zip(self.names, expected, actual, strict=True):
                if name not in self.random and (found := _difference(want, got, self._tolerance(want))):
                    shapes = ", ".join(
                        f"{key!r} {list(v.shape)}" for key, v in feed.items() if hasattr(v, "shape")
                    )
                    return f"output {name!r} {found}" + (f", for the inputs {shapes}" if shapes else "")
        return None

    def _tolerance(self, want: Any) -> float:
        if self.exact:
            return 0.0
        kind = "quantized" if self.is_quantized else str(getattr(want, "dtype", ""))
        return _COARSE_TOLERANCE.get(kind, TOLERANCE)


_RANDOM = ("onnx.Random", "onnx.Bernoulli", "onnx.Multinomial", "onnx.Dropout", "onnx.Custom")


def _validated(inputs: Sequence[Input], feed: Feed) -> Feed:
    for name in feed.keys() - {spec.name for spec in inputs}:
        raise InputError(f"the model has no input {name!r}", f"note: it has {[spec.name for spec in inputs]}")
    given = [spec for spec in inputs if spec.name in feed]
    return dict(zip([spec.name for spec in given], checked(given, [feed[spec.name] for spec in given])))


def _difference(want: Any, got: Any, tolerance: float) -> str | None:
    if isinstance(want, list) and isinstance(got, list):
        if len(want) != len(got):
            return f"has {len(got)} members, not {len(want)}"
        return next(filter(None, (_difference(a, b, tolerance) for a, b in zip(want, got))), None)
    if not isinstance(want, np.ndarray) or not isinstance(got, np.ndarray):
        return None if type(want) is type(got) and want == got else "differs"
    if (want.dtype, want.shape) != (got.dtype, got.shape):
        return f"is {got.dtype}{list(got.shape)}, not {want.dtype}{list(want.shape)}"
    wrong = want != got
    if want.dtype.kind == "f":
        scale = float(np.abs(want[np.isfinite(want)]).max(initial=1e-4))
        wrong = ~np.isclose(
            got.astype(np.float64), want.astype(np.float64), 0, tolerance * scale, equal_nan=True
        )
    if not np.any(wrong):
        return None
    at = np.unravel_index(np.argmax(wrong), want.shape)
    return f"is {got[at]!s} at {list(map(int, at))}, not {want[at]!s}"


def run_checked(
    module: ModuleOp,
    pipeline: Callable[[ModuleOp, Options], None],
    options: Options,
    feeds: Sequence[Feed] = (),
) -> str:
    """Runs `pipeline` on `module` and says what was compared. Raises `CheckError` if the results change."""
    original = module.clone()
    reference = Reference(original, feeds, exact=options.exact)
    before = options.report.rewrites
    pipeline(module, options)
    difference = reference.difference(module)
    if difference is None:
        return reference.summary()

    def attempt(limit: int) -> tuple[bool, Report]:
        copy, report = original.clone(), Report()
        pipeline(copy, replace(options, max_rewrites=limit, report=report))
        return reference.difference(copy) is None, report

    good, bad = -1, options.report.rewrites - before
    while bad - good > 1:
        middle = (good + bad) // 2
        good, bad = (middle, bad) if attempt(middle)[0] else (good, middle)
    applied = [remark for remark in attempt(bad)[1].remarks if remark.kind == "applied"][:bad]
    if not applied:
        raise CheckError(f"the results differ: {difference}", "note: they differ before any rule applies")
    culprit = applied[-1]
    raise CheckError(
        f"the results differ: {difference}",
        f"note: the first rewrite to change them is number {bad}: {culprit.rule} on {culprit.node}",
        f"note: --skip {culprit.rule} turns that rule off",
    )
