"""Makes up inputs for a whole model: first ordinary ones that it accepts, then edge cases derived from those."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np

from ...runtime.inputs import Input
from ...targets.runners import Feed
from ...values.dtypes import F32, DType
from ...values.fact import Fact
from ...values.tensor import Array
from ..samples import edge_values, ordinary_array
from .sizes import Axis, Relations, Sizes
from .survey import Survey

ORDINARY, EMPTY = "ordinary values", "empty inputs"

Attempt: TypeAlias = Callable[[str, Feed], "set[str] | None"]
"""Runs the original on a feed of some kind. It gives the outputs that have elements, or None for a refusal."""

_DISTINCT = (3, 5, 7, 2, 4, 6)
_MAX_ELEMENTS = 1 << 24
_FEW_ELEMENTS = 1 << 12
_ENOUGH_SIZES = 4
_MOST_OF_A_KIND = 6
_MOST_BRANCH_CHOICES = 24
_MOST_GUESSES = 40

# From an unknown size's axis and its number among the unknown sizes. Models refuse some of these:
# images tend to need multiples of 32, and unnamed sizes often have to agree.
_SIZINGS: tuple[Callable[[int, int], int], ...] = (
    lambda axis, number: _DISTINCT[number % len(_DISTINCT)],
    lambda axis, number: 1,
    lambda axis, number: 2,
    lambda axis, number: 2 if axis == 0 else 32 * (2 + number % 2),
    lambda axis, number: 1 if axis == 0 else 64,
    lambda axis, number: 4,
    lambda axis, number: 1 if axis == 0 else 320,
    lambda axis, number: 1 if axis == 0 else 512,
    lambda axis, number: 32,
)

# Of integers, in the order of trying: each is more likely than the last to be a valid index or count.
_SPANS = ((0, 5), (0, 3), (0, 1), (1, 1), (0, 0))
_NEGATIVE_SPANS = ((-100, 100), (-4, 3), (-3, 2), (-2, 1), (-1, 0))

SPECIALS = {"NaN": (math.nan,), "infinities": (math.inf, -math.inf), "zeros of both signs": (-0.0, 0.0)}


def planted_floats(survey: Survey) -> Array:
    """The finite values that are put into feeds on purpose, because a result may jump exactly there."""
    return np.array([*_ties(), *(t.value + step for t in survey.thresholds for step in (0, 1, -1))])


def _ties() -> list[float]:
    """Extreme values are left out: any rule that rounds may move an overflow."""
    return [float(value) for value in edge_values(F32) if 0.1 < abs(value) < 10]


def _innermost(declared: Fact) -> Fact:
    return declared if declared.element is None else _innermost(declared.element)


def _dtype(spec: Input) -> DType:
    return _innermost(spec.declared).dtype or F32


def _rank_two_if_unknown(spec: Input) -> Sequence[Any]:
    shape = _innermost(spec.declared).shape
    return (None, None) if shape is None else shape


def arrays_in(result: Any) -> list[Array]:
    if isinstance(result, list):
        return [array for member in result for array in arrays_in(member)]
    if isinstance(result, dict):
        return [np.array(list(result.values()))]
    return [] if result is None else [np.asarray(result)]


def mapped(value: Any, change: Callable[[Array], Array]) -> Any:
    """An input with each of its arrays changed."""
    if isinstance(value, list):
        return [mapped(member, change) for member in value]
    return np.asarray(change(value)) if isinstance(value, np.ndarray) else value


class FeedSearch:
    """With `names_bind`, sizes of one name are promised to be equal, and are never tried otherwise."""

    def __init__(
        self,
        inputs: Sequence[Input],
        outputs: Sequence[str],
        survey: Survey,
        attempt: Attempt,
        names_bind: bool,
    ) -> None:
        self._inputs = {spec.name: spec for spec in inputs if spec.default is None}
        self._overridable = [spec for spec in inputs if spec.default is not None]
        self._always_empty, self._survey, self._attempt = set(outputs), survey, attempt
        self._names_bind, self._random = names_bind, np.random.default_rng(0)
        groups: dict[object, list[Axis]] = {}
        for name, spec in self._inputs.items():
            for axis, size in enumerate(_rank_two_if_unknown(spec)):
                if not isinstance(size, int):
                    groups.setdefault(spec.size_names.get(axis, (name, axis)), []).append((name, axis))
        self._groups = list(groups.values())
        axes = {axis for group in self._groups for axis in group}
        symbols = {axis: atom for axis, atom in survey.symbols.items() if axis in axes}
        self._atoms = set(symbols.values())
        gaps = [gap for gap in survey.gaps if self._atoms.issuperset(gap.symbols)]
        self._relations = Relations(gaps, symbols, self._groups)
        self._accepted: list[tuple[Sizes, Feed, int]] = []
        trios = (t for t in itertools.permutations(self._groups[:_MOST_OF_A_KIND], 3) if t[1] < t[2])
        self._sums = sorted(trios, key=lambda trio: sum(group[0][1] == 0 for group in trio))  # batches last
        self._seen_sizes: set[tuple[int, ...]] = set()

    def run(self) -> None:
        self._try_ordinary()
        self._try_branches()
        if not self._accepted:
            return
        sizes, feed, _ = max(self._accepted, key=lambda accepted: accepted[2])
        self._try_empty(sizes)
        self._try_unequal(sizes)
        self._try_floats(feed)
        self._try_integers(sizes, feed)
        self._try_compared_values(feed)
        self._try_optional_inputs(feed)

    # Sizes

    def _sizings(self) -> Iterator[Sizes]:
        for sizing in _SIZINGS:
            sizes = {axis: sizing(group[0][1], n) for n, group in enumerate(self._groups) for axis in group}
            yield self._relations.solved(sizes)
            yield sizes

    def _try_ordinary(self) -> None:
        sizings = self._sizings()
        for solved, plain in zip(sizings, sizings):
            if not (self._try_sizes(ORDINARY, solved) or self._try_sizes(ORDINARY, plain)):
                self._try_sums(plain)
            if len(self._accepted) >= _ENOUGH_SIZES and not self._always_empty:
                break
        for _ in range(2 if self._inputs and not self._groups else 0):
            self._seen_sizes.clear()
            self._try_sizes(ORDINARY, {})

    def _try_sums(self, sizes: Sizes) -> None:
        """A relation may hide in indices, or in an operator without a shape rule. Most often it is a sum."""
        for total, first, second in self._sums:
            if self._try_sizes(ORDINARY, sizes | dict.fromkeys(total, sizes[first[0]] + sizes[second[0]])):
                self._sums = [(total, first, second)]
                return
        if len(self._sums) > 1 and len(self._seen_sizes) > _MOST_GUESSES:
            self._sums = []

    def _try_sizes(self, kind: str, sizes: Sizes) -> bool:
        key = tuple(sizes.values())
        if key in self._seen_sizes or not self._is_allowed(sizes):
            return False
        self._seen_sizes.add(key)
        has_integers = any(_dtype(spec).is_integer for spec in self._inputs.values())
        has_run = False
        for span in _SPANS if has_integers else _SPANS[:1]:
            has_run |= self._try(kind, self._ordinary(sizes, span), sizes if kind == ORDINARY else None)
            if has_run and not (kind == ORDINARY and self._always_empty):  # a count may have been 0
                break
        return has_run

    def _is_allowed(self, sizes: Sizes) -> bool:
        if self._names_bind and any(len({sizes[axis] for axis in group}) > 1 for group in self._groups):
            return False
        return all(math.prod(self._shape(name, sizes)) <= _MAX_ELEMENTS for name, _ in sizes)

    def _try_empty(self, sizes: Sizes) -> None:
        for group in self._groups[:_MOST_OF_A_KIND]:
            emptied = sizes | dict.fromkeys(group, 0)
            if not self._try_sizes(EMPTY, self._relations.solved(emptied, group)):
                self._try_sizes(EMPTY, emptied)

    def _try_unequal(self, sizes: Sizes) -> None:
        shared = (group for group in self._groups if len(group) > 1)
        axes = (axis for row in itertools.zip_longest(*shared) for axis in row if axis is not None)
        for axis in itertools.islice(axes, 2 * _MOST_OF_A_KIND):
            for size in (1, sizes[axis] + 2):
                self._try_sizes("unequal sizes of one name", sizes | {axis: size})

    def _shape(self, name: str, sizes: Sizes) -> list[int]:
        declared = enumerate(_rank_two_if_unknown(self._inputs[name]))
        return [size if isinstance(size, int) else sizes[name, axis] for axis, size in declared]

    # Branches

    def _try_branches(self) -> None:
        """A branch may need other sizes than the rest, so each choice is tried until some sizes run."""
        kind = "values and sizes that choose branches"
        for choice in itertools.islice(self._branch_choices(), _MOST_BRANCH_CHOICES):
            known = [(sizes, feed) for sizes, feed, _ in sorted(self._accepted, key=lambda entry: -entry[2])]
            others = ((s, self._ordinary(s, _SPANS[-2])) for s in self._sizings() if self._is_allowed(s))
            for sizes, feed in itertools.chain(known, others if self._groups or not known else ()):
                filled = {
                    name: mapped(feed[name], lambda a, v=value: np.full_like(a, v)) for name, value in choice
                }
                if self._try(kind, feed | filled, None if known else sizes):
                    break
        gaps = (gap for gap in self._survey.size_thresholds if self._atoms.issuperset(gap.symbols))
        for gap in itertools.islice(gaps, _MOST_OF_A_KIND if self._accepted else 0):
            for step in (0, 1, -1):
                self._try_sizes(kind, self._relations.solved(self._accepted[0][0], wish=gap + step))  # type: ignore[arg-type]

    def _branch_choices(self) -> Iterator[Sequence[tuple[str, float]]]:
        """Values to fill inputs with: every combination if there are few, else each value alone first."""
        values = {name: [0.0, 1.0] for name, spec in self._inputs.items() if _dtype(spec).kind == "b"}
        for threshold in (threshold for threshold in self._survey.thresholds if threshold.steers_branch):
            for name in (name for name in threshold.inputs if name in self._inputs):
                near = (threshold.value + step for step in (0, 1, -1))
                values.setdefault(name, []).extend(v for v in near if _fits(v, _dtype(self._inputs[name])))
        columns = [
            [(name, value) for value in dict.fromkeys(found)] for name, found in values.items() if found
        ]
        if math.prod(map(len, columns)) <= _MOST_BRANCH_CHOICES:
            yield from filter(None, itertools.product(*columns))
            return
        alone = ([entry] for row in itertools.zip_longest(*columns) for entry in row if entry)
        yield from itertools.islice(alone, _MOST_BRANCH_CHOICES * 2 // 3)
        while len(columns) > 1:
            yield [column[self._random.integers(len(column))] for column in columns]

    # Values

    def _try_floats(self, feed: Feed) -> None:
        names = [name for name, spec in self._inputs.items() if _dtype(spec).is_float]
        if not names:
            return
        # In one input at a time too where that is cheap, as a NaN in one may hide what another does.
        counts = [sum(array.size for array in arrays_in(feed[name])) for name in names]
        is_small = sum(counts) <= _FEW_ELEMENTS
        subsets = [names, *([name] for name in names)] if is_small and 1 < len(names) <= 3 else [names]
        for kind, specials in SPECIALS.items():
            for subset in subsets:
                for special in specials:
                    self._try(kind, self._sprinkled(feed, subset, [special]))
        ties = _ties()
        room = max(min(counts) // 2, 1) if is_small else len(ties)
        for start in range(0, len(ties), room):
            self._try(
                "whole numbers and halves", self._sprinkled(feed, names, ties[start : start + room], 0.5)
            )
        self._try(
            "large values",
            feed | {name: mapped(feed[name], lambda a: a * a.dtype.type(30)) for name in names},
        )
        for name in names[:_MOST_OF_A_KIND] if self._survey.random else ():
            self._try_without_noise(feed, name)

    def _try_without_noise(self, feed: Feed, name: str) -> None:
        """A model that draws random numbers often has an input that scales them, perhaps beside other settings."""
        kind, value = "zeros that may turn noise off", feed[name]
        self._try(kind, feed | {name: mapped(value, np.zeros_like)})
        if isinstance(value, np.ndarray) and 1 < value.size <= _MOST_OF_A_KIND:
            for row in np.eye(value.size, dtype=value.dtype):
                self._try(kind, feed | {name: row.reshape(value.shape)})

    def _try_integers(self, sizes: Sizes, feed: Feed) -> None:
        """Each input alone, as an index may be negative where a count beside it may not."""
        signed = [spec for spec in self._inputs.values() if _dtype(spec).kind == "i"]
        for spec in signed[:_MOST_OF_A_KIND]:
            for span in _NEGATIVE_SPANS:
                value = self._value(spec.declared, self._shape(spec.name, sizes), span)
                negative = self._sprinkled(feed | {spec.name: value}, [spec.name], [-1, span[0]])
                if self._try("negative integers", negative) and span != _NEGATIVE_SPANS[0]:
                    break

    def _try_compared_values(self, feed: Feed) -> None:
        thresholds = (threshold for threshold in self._survey.thresholds if not threshold.steers_branch)
        for value, inputs, _ in itertools.islice(thresholds, _MOST_OF_A_KIND):
            names = [
                name for name in inputs if name in self._inputs and _fits(value, _dtype(self._inputs[name]))
            ]
            if names:
                self._try("values that the model compares with", self._sprinkled(feed, names, [value]))

    def _try_optional_inputs(self, feed: Feed) -> None:
        kind, changed = "optional inputs", {}
        for spec in self._overridable:
            if (
                spec.default is not None
                and spec.default.dtype.is_float
                and spec.default.size <= _FEW_ELEMENTS
            ):
                changed[spec.name] = mapped(spec.default.array, lambda a: (a * 1.25 + 0.01).astype(a.dtype))
        if changed:
            self._try(kind, feed | changed)
        if absent := [name for name, spec in self._inputs.items() if spec.declared.kind == "optional"]:
            self._try(kind, feed | dict.fromkeys(absent))

    def _sprinkled(
        self, feed: Feed, names: Sequence[str], values: Sequence[float], share: float = 0.25
    ) -> Feed:
        def sprinkle(array: Array) -> Array:
            count, array = math.ceil(min(array.size, _FEW_ELEMENTS) * share), array.copy()
            array.flat[self._random.choice(array.size, count, replace=False)] = self._random.permutation(
                values
            )
            return array

        return feed | {name: mapped(feed[name], sprinkle) for name in names}

    def _ordinary(self, sizes: Sizes, span: tuple[int, int]) -> Feed:
        inputs = self._inputs.items()
        return {name: self._value(spec.declared, self._shape(name, sizes), span) for name, spec in inputs}

    def _value(self, known: Fact, shape: Sequence[int], span: tuple[int, int]) -> Any:
        if known.element is None:
            return ordinary_array(known.dtype or F32, shape, self._random, span=span)
        members = [self._value(known.element, shape, span) for _ in range(2)]
        return members if known.kind == "sequence" else members[0]

    def _try(self, kind: str, feed: Feed, sizes: Sizes | None = None) -> bool:
        """With `sizes`, a feed that runs may become the base of the edge cases."""
        filled = self._attempt(kind, feed)
        if filled is not None and sizes is not None:
            self._always_empty -= filled
            self._accepted.append((sizes, feed, len(filled)))
        return filled is not None


def _fits(value: float, dtype: DType) -> bool:
    if dtype.is_float:
        return dtype.bits > 16 or abs(value) < 6e4
    return dtype.is_integer and dtype.limits[0] <= value <= dtype.limits[1] and abs(value) < 2**31
