"""Visiting scores from the best down, while sorting few more of them than are visited.

A candidate is a 64-bit key: the rank of its score, then its position. Smaller keys come first.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe import numbers

from .compiler import allocating, inlined, step
from .vectors import SPAN, not_below

__all__ = [
    "Band",
    "Layout",
    "collect",
    "key_of",
    "last_key",
    "new_band",
    "new_layout",
    "position_of",
    "score_of",
    "sort_next_run",
]

_bits: Any = numbers
_leading_zeros, _trailing_zeros = _bits.leading_zeros, _bits.trailing_zeros
_u64: Any = np.uint64  # also for indices, to spare Numba's test for negative ones
_HALF = np.uint64(32)
_LOW = np.uint64(0xFFFFFFFF)
_MAGNITUDE = np.uint32(0x7FFFFFFF)
_STRETCH = 16  # spans that are tested before any is looked into
_SHORT_RUN = 24
_PIVOT_SAMPLES = 9
_MOST_BUCKET_BITS = 14


class Layout(NamedTuple):
    """How to read a flat array of scores as a matrix."""

    rows: int
    columns: int
    by_column: bool  # positions count down the columns, not along the rows
    masks: Any  # which scores of a span count, by the column where it starts; empty if all do


class Band(NamedTuple):
    """Room for the best candidates not yet visited."""

    keys: Any
    spare: Any
    counts: Any
    run_ends: Any  # a stack: each run's keys all come before the next run's


@allocating
def new_layout(rows: int, columns: int, by_column: bool, skip_first_column: bool) -> Layout:
    masks = np.empty(columns if skip_first_column else 0, np.uint64)
    for start in range(masks.size):
        skipped = _u64(0)
        for bit in range((columns - start) % columns, SPAN, columns):
            skipped |= _u64(1) << _u64(bit)
        masks[start] = ~skipped
    return Layout(rows, columns, by_column, masks)


@allocating
def new_band(room: int) -> Band:
    size = max(room, _PIVOT_SAMPLES) + SPAN
    return Band(
        np.empty(size, np.uint64),
        np.empty(size, np.uint64),
        np.empty(min(size, 1 << _MOST_BUCKET_BITS), np.uint32),
        np.empty(size, np.uint32),
    )


@inlined
def _flip(bits: Any) -> Any:
    """Maps a float's bits to its rank, and back."""
    return np.uint32(bits if bits > _MAGNITUDE else bits ^ _MAGNITUDE)


@inlined
def key_of(score: Any, position: int) -> Any:
    """-0.0 ties with 0.0, and NaN comes last."""
    rank = _u64(_flip(np.float32(score + np.float32(0)).view(np.uint32))) if score == score else _LOW
    return (rank << _HALF) | _u64(position)


@inlined
def score_of(key: Any) -> Any:
    return np.uint32(_flip(np.uint32(key >> _HALF))).view(np.float32)


@inlined
def position_of(key: Any) -> Any:
    return np.int64(key & _LOW)


@inlined
def last_key(filtered: bool, threshold: float, inclusive: bool) -> Any:
    """The largest key that passes a score threshold."""
    if not filtered:
        return ~_u64(0)
    if threshold != threshold:
        return _u64(0)
    key = key_of(np.float32(threshold), 0)
    return key | _LOW if inclusive else key - _u64(1)


@inlined
def _insertion_sort(keys: Any, start: int, end: int) -> None:
    for i in range(start + 1, end):
        key, j = keys[_u64(i)], i
        while j > start and keys[_u64(j - 1)] > key:
            keys[_u64(j)] = keys[_u64(j - 1)]
            j -= 1
        keys[_u64(j)] = key


@step
def _drop_worse_half(band: Band, count: int) -> tuple[int, Any]:
    keys, samples = band.keys, band.spare
    for i in range(_PIVOT_SAMPLES):
        samples[i] = keys[(2 * i + 1) * count // (2 * _PIVOT_SAMPLES)]
    _insertion_sort(samples, np.int64(0), np.int64(_PIVOT_SAMPLES))
    pivot, left = samples[_PIVOT_SAMPLES // 2], 0
    for i in range(count):
        key = keys[i]
        keys[_u64(left)] = key
        left += key <= pivot
    return left, pivot


@inlined
def _span_mask(scores: Any, masks: Any, start: int, floor: Any) -> Any:
    """The scores of a span that may reach `floor`. The span may overhang either end."""
    last_full = scores.size - SPAN
    if last_full < 0:
        mask = (_u64(1) << _u64(scores.size)) - _u64(1)
    elif start < 0:
        mask = not_below(scores, 0, floor) << _u64(-start)
    elif start > last_full:
        mask = not_below(scores, last_full, floor) >> _u64(start - last_full)
    else:
        mask = not_below(scores, start, floor)
    return mask & masks[start % masks.size] if masks.size else mask


@inlined
def _live_spans(scores: Any, masks: Any, start: int, floor: Any) -> Any:
    """A bit for each span of a stretch, set if it may hold a candidate.

    Nothing here branches on a score, so the loads stream at the speed of memory.
    """
    spans = min(_STRETCH, (scores.size - start + SPAN - 1) // SPAN)
    first, stop = np.int64(start < 0), min(spans, (scores.size - start) // SPAN)
    live = _u64(0)
    if masks.size:
        column, advance = (start + first * SPAN) % masks.size, SPAN % masks.size
        for span in range(first, stop):
            mask = not_below(scores, start + span * SPAN, floor) & masks[_u64(column)]
            live |= _u64(mask != 0) << _u64(span)
            column += advance - (masks.size if column + advance >= masks.size else 0)
    else:
        for span in range(first, stop):
            live |= _u64(not_below(scores, start + span * SPAN, floor) != 0) << _u64(span)
    return live | _u64(first) | (_u64(stop < spans) << _u64(spans - 1))


@step
def collect(scores: Any, layout: Layout, first: Any, last: Any, band: Band) -> tuple[Any, Any]:
    """Gather the keys from `first` to `last`, lowering `last` whenever the band fills up.

    Returns their number and the final `last`.
    """
    keys, floor, count = band.keys, score_of(last), np.int64(0)
    columns, rows = np.uint32(layout.columns), _u64(layout.rows)
    # The first span starts early, so that the others start on cache lines.
    lead = np.int64(scores.ctypes.data // _u64(4) % _u64(16)) if scores.size >= SPAN else 0
    for stretch in range(-lead, scores.size, _STRETCH * SPAN):
        live = _live_spans(scores, layout.masks, stretch, floor)
        while live:
            start = stretch + SPAN * np.int64(_trailing_zeros(live))
            live &= live - _u64(1)
            mask = _span_mask(scores, layout.masks, start, floor)
            while mask:
                at = position = _u64(start + np.int64(_trailing_zeros(mask)))
                mask &= mask - _u64(1)
                if layout.by_column:
                    row = _u64(np.uint32(at) // columns)
                    position = (at - row * _u64(columns)) * rows + row
                key = key_of(scores[at], position)
                keys[_u64(count)] = key
                count += (first <= key) & (key <= last)
            while count > keys.size - SPAN:
                count, last = _drop_worse_half(band, count)
                # Along the rows, a later score that only ties with the last one comes after it.
                floor = score_of(last if layout.by_column else last - (_LOW + _u64(1)))
    return count, last


@step
def sort_next_run(band: Band, start: int, depth: int) -> tuple[Any, int]:
    """Put in order the keys that follow `start`. Returns where they end, and the depth of `run_ends`.

    A long run is split into buckets over its own range of keys, so an outlier costs one more pass.
    """
    keys, spare, counts, run_ends = band
    while True:
        depth -= 1
        end = np.int64(run_ends[depth])
        if end - start <= _SHORT_RUN:
            _insertion_sort(keys, start, end)
            return end, depth
        low, high, in_order = keys[start], keys[start], True
        for i in range(start + 1, end):
            key = keys[_u64(i)]
            low, high = min(low, key), max(high, key)
            in_order &= keys[_u64(i - 1)] < key
        if in_order:
            return end, depth

        bucket_bits = min(63 - _leading_zeros(end - start), _MOST_BUCKET_BITS)
        shift = _u64(max(64 - np.int64(_leading_zeros(high - low)) - bucket_bits, 0))
        buckets = np.int64((high - low) >> shift) + 1
        for bucket in range(buckets):
            counts[bucket] = 0
        for i in range(start, end):
            key = spare[_u64(i)] = keys[_u64(i)]
            counts[(key - low) >> shift] += 1

        # Turn sizes into starts. Small neighbours share a run.
        run_ends[depth] = run_end = bucket_end = end
        depth += 1
        for bucket in range(buckets - 1, -1, -1):
            bucket_start = bucket_end - np.int64(counts[_u64(bucket)])
            if run_end - bucket_start > _SHORT_RUN and bucket_end < run_end:
                run_ends[_u64(depth)] = run_end = bucket_end
                depth += 1
            counts[_u64(bucket)] = bucket_end = bucket_start
        for i in range(start, end):
            key = spare[_u64(i)]
            slot = (key - low) >> shift
            keys[counts[slot]] = key
            counts[slot] += 1
