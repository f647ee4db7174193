"""The original's outputs in one runtime, and whether another output is as close to them as can be asked."""

from __future__ import annotations

import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from xdsl.dialects.builtin import ModuleOp

from ...targets.runners import MAX_SECONDS, CannotCheck, Feed, Refused, Route, Run
from ...values.errors import XonnxError
from ...values.tensor import Array
from ..comparison import TOLERANCE, difference, wrong_elements
from .feeds import arrays_in, mapped, planted_floats
from .survey import Survey

Excuse: TypeAlias = Literal["rounding", "random", "unstable"]

_COARSE_SHARE = 0.05
_RERUNS = 2
_RERUNS_IF_RANDOM = 32  # a random bit may repeat by chance
_LEAST_SECONDS, _SLOWDOWN = 3.0, 30


@dataclass(eq=False)
class Case:
    """One run of the original. `nudged` keeps its outputs on slightly other inputs, once they are needed."""

    kind: str
    feed: Feed
    outputs: list[Any]
    nudged: dict[bool, list[list[Any]]] = field(default_factory=dict)


class _Distance(NamedTuple):
    wrong: int
    largest: float


@contextmanager
def loaded(module: ModuleOp, route: Route) -> Iterator[Run]:
    with tempfile.TemporaryDirectory() as folder:
        try:
            path = route.write(module, folder)
        except XonnxError as error:  # without its place, a file that the user never sees
            cause = f"it cannot be written for {route.runner.name}: {error.message}"
            raise CannotCheck(cause, *error.notes) from None
        yield route.adapt(route.runner.load(path))


class Baseline:
    def __init__(self, original: ModuleOp, route: Route, names: Sequence[str], survey: Survey) -> None:
        self.original, self.route, self.names, self.survey = original, route, names, survey
        self.cases: list[Case] = []
        self.refusals: list[str] = []
        self._slowest = 0.0

    @property
    def patience(self) -> float:
        """In seconds. A loop that waits for a value to settle never ends on a NaN."""
        return max(_LEAST_SECONDS, _SLOWDOWN * self._slowest)

    def record(self, run: Run, kind: str, feed: Feed, *, is_patient: bool) -> set[str] | None:
        """The outputs that have elements, or None if the original does not run on `feed`."""
        started = time.monotonic()
        try:
            outputs = run(feed, MAX_SECONDS if is_patient else self.patience)
        except Refused as refusal:
            self.refusals.append(str(refusal))
            return None
        self._slowest = max(self._slowest, time.monotonic() - started)
        self.cases.append(Case(kind, feed, outputs))
        return {name for name, output in zip(self.names, outputs) if has_elements(output)}

    def excuse(self, run: Run, case: Case, index: int, got: Any, tolerance: float | None) -> Excuse | None:
        """Why an output that is not within the tolerance shows no fault, if that is so. `run` is the original.

        A last bit can move a quantiser by a step, or reorder a TopK. So an output may be as far off as the
        original's own is on inputs that are off by a tenth of the tolerance.
        """
        name, want = self.names[index], case.outputs[index]
        with suppress(Refused):
            for _ in range(_RERUNS_IF_RANDOM if name in self.survey.random else _RERUNS):
                if difference(want, run(case.feed, self.patience)[index], 0):
                    return "random"
        if tolerance == 0:
            return None
        found = _distance(want, got, tolerance)
        if found and name in self.survey.coarse and tolerance is None:
            return "rounding" if found.largest <= _COARSE_SHARE * _largest(want) else None
        nudged = self._nudged(run, case, name in self.survey.quantised, tolerance)
        spread = [_distance(want, outputs[index], tolerance) for outputs in nudged]
        if None in spread:
            return "unstable"
        count, largest = (max((own[at] for own in spread if own), default=0) for at in (0, 1))
        if found is None or found.wrong > 2 * count or found.largest > 2 * largest:
            return None
        is_chaotic = 2 * count > sum(array.size for array in arrays_in(want)) and 4 * largest > _largest(want)
        return "unstable" if is_chaotic else "rounding"

    def _nudged(self, run: Run, case: Case, moves_ties: bool, tolerance: float | None) -> list[list[Any]]:
        """The outputs on slightly other inputs. A tie stays, or a wrong rule for ties would be excused."""
        if moves_ties not in case.nudged:
            random, ties = np.random.default_rng(0), [] if moves_ties else planted_floats(self.survey)

            def nudge(array: Array, direction: int) -> Array:
                if array.dtype.kind != "f":
                    return array
                step = max((tolerance or TOLERANCE) / 10, 2 * float(np.finfo(array.dtype).eps))
                with np.errstate(over="ignore"):
                    moved = array * (1 + step * (direction or random.uniform(-1, 1, array.shape)))
                    return np.where(
                        np.isin(array, np.array(ties, array.dtype)), array, moved.astype(array.dtype)
                    )

            case.nudged[moves_ties] = []
            for direction in (1, -1, 0, 0):
                feed = {name: mapped(v, lambda a, d=direction: nudge(a, d)) for name, v in case.feed.items()}
                with suppress(Refused):
                    case.nudged[moves_ties].append(run(feed, self.patience))
        return case.nudged[moves_ties]


def within_margin(want: Any, got: Any, share: float) -> Any:
    """`got`, with `want`'s element wherever it is off by no more than this share of the largest one."""
    if isinstance(want, list) and isinstance(got, list) and len(want) == len(got):
        return [within_margin(a, b, share) for a, b in zip(want, got)]
    if not isinstance(want, np.ndarray) or not isinstance(got, np.ndarray):
        return got
    if want.dtype.kind != "f" or (want.dtype, want.shape) != (got.dtype, got.shape):
        return got
    return np.where(np.isclose(got, want, rtol=0, atol=share * _largest(want)), want, got)


def has_elements(result: Any) -> bool:
    return any(array.size for array in arrays_in(result))


def _largest(result: Any) -> float:
    sizes = (np.abs(array.astype(np.float64)) for array in arrays_in(result) if array.dtype.kind in "fiub")
    return max((float(size[np.isfinite(size)].max(initial=0)) for size in sizes), default=0.0)


def _distance(want: Any, got: Any, tolerance: float | None) -> _Distance | None:
    """How many elements are wrong, and by how much at most. None if the types or shapes differ."""
    wanted, given = arrays_in(want), arrays_in(got)
    if [(a.dtype, a.shape) for a in wanted] != [(a.dtype, a.shape) for a in given]:
        return None
    count, largest = 0, 0.0
    for a, b in zip(wanted, given):
        wrong = wrong_elements(a, b, tolerance)
        count += int(wrong.sum())
        if a.dtype.kind in "fiub":
            with np.errstate(all="ignore"):
                errors = np.abs(a[wrong].astype(np.float64) - b[wrong].astype(np.float64))
            largest = max(largest, float(np.where(np.isnan(errors), np.inf, errors).max(initial=0)))
    return _Distance(count, largest) if count or not difference(want, got, tolerance) else None
