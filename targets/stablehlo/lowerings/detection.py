"""Lowers `detection.nms` to one loop for the whole batch. The other detection operations are expanded to it.

A score is ranked by its `ordinal`, and a candidate by one int64 that holds that above its inverted position.
So a plain maximum finds the best candidate, and ties go to the lower position.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from ....ops.detection.selection import CONVENTIONS, Convention
from ....values import dim
from ....values.dim import Dim
from ....values.dtypes import BOOL, F32, F64, I32, I64
from .. import arrays
from ..arrays import (
    any_of,
    cut,
    element_indices,
    full,
    gather,
    iota,
    ordinal,
    pad,
    pick,
    quotient,
    reduce,
    reshape,
    rounded,
    scatter,
    unsqueeze,
    with_shape,
)
from ..builder import Type, Value, where
from ..loops import scan, while_loop
from ..table import Node, lowering

NMS_ATTRIBUTES = frozenset(
    """center_point_box class_blind classes_last convention iou_threshold max_output max_per_class
    nan_anywhere order score_threshold soft_nms_sigma""".split()
)

_GONE = I32.limits[0]  # the ordinal of a box that is no candidate
_LOW_BITS = 2**32 - 1
_SHORTLISTS = (384, 2048)


class _Rules(NamedTuple):
    size: int
    class_limit: int
    iou_threshold: Value
    score_threshold: Value | None
    sigma: Value | None
    convention: Convention

    def passes(self, scores: Value) -> Value:
        floor = self.score_threshold or -math.inf
        passing = scores >= floor if self.convention.keeps_equal_score else scores > floor
        if self.score_threshold or self.convention.always_filters:
            return passing
        return passing | (self.sigma.equals(0) if self.sigma else True)

    def suppresses(self, iou: Value) -> Value:
        threshold = self.iou_threshold
        if self.convention.suppresses_equal_iou:  # at 0, the best box suppresses even those it does not touch
            return (iou >= threshold) | threshold.equals(0)
        if self.sigma and not self.convention.soft_keeps_iou_threshold:
            return (iou > threshold) & self.sigma.equals(0)
        return iou > threshold


class _Found(NamedTuple):
    """Each is [batch, size]. What is not `kept` comes last, and holds anything."""

    kept: Value
    labels: Value
    indices: Value
    scores: Value


def _packed(ordinals: Value, positions: Value) -> Value:
    return ordinals.to(I64).map("shift_left", 32) | (_LOW_BITS - positions)


def _position(packed: Value) -> Value:
    return _LOW_BITS - (packed & _LOW_BITS)


def _exists(packed: Value) -> Value:
    return packed.map("shift_right_arithmetic", 32) > _GONE


def _geometry(boxes: Value, is_centered: bool, reorders: bool) -> list[Value]:
    """Top, left, bottom, right and area, each [batch, boxes]."""
    a, b, c, d = (pick(boxes, 2, column) for column in range(4))
    if is_centered:
        a, b, c, d = (rounded(x) for x in (a - c * 0.5, b - d * 0.5, a + c * 0.5, b + d * 0.5))
    elif reorders:
        a, b, c, d = a.minimum(c), b.minimum(d), a.maximum(c), b.maximum(d)
    return [a, b, c, d, rounded((c - a) * (d - b))]


def _iou(one: Sequence[Value], others: Sequence[Value]) -> Value:
    """Every step rounds to float32. 0 or NaN where either box is empty, inverted or not finite."""
    height, width = (
        (others[i + 2].minimum(one[i + 2]) - others[i].maximum(one[i])).maximum(0) for i in (0, 1)
    )
    intersection = rounded(height * width)
    return intersection / ((others[4] + one[4]) - intersection)


def _hard(geometry: Sequence[Value], scores: Value, rules: _Rules) -> _Found:
    """The best candidates mostly settle the result, so longer lists are tried only where a short one ran out."""
    builder, (batch, classes, count) = scores.builder, scores.shape
    builder.require_at_most(classes * count, I32.limits[1])
    flat = reshape(scores, (batch, classes * count))

    def places_from(lengths: Sequence[int]) -> Value:
        if not lengths:
            return _from_all(geometry, scores, rules)
        places, is_settled = _from_shortlist(geometry, flat, lengths[0], rules)
        branches = (
            builder.region((), lambda: [places]),
            builder.region((), lambda: [places_from(lengths[1:])]),
        )
        return builder.emit_all("if", [is_settled], [places.type], branches)[0]

    lengths = [n for n in _SHORTLISTS if 2 * rules.size <= n and not dim.at_most(classes * count, 2 * n)]
    places = arrays.transpose(places_from(lengths), [1, 0]).to(I64) - 1
    labels, indices = places / dim.maximum(count, 1), places.map("remainder", dim.maximum(count, 1))
    return _Found(places >= 0, labels, indices, gather(flat, element_indices(places, 1)))


def _from_shortlist(
    geometry: Sequence[Value], scores: Value, length: int, rules: _Rules
) -> tuple[Value, Value]:
    """As `_from_all`, among the best `length` of the flat `scores`, and whether that is the whole answer."""
    builder, (batch, total), count = scores.builder, scores.shape, dim.maximum(geometry[0].shape[1], 1)
    passing = rules.passes(scores)
    keys = where(passing & ~arrays.is_nan(scores), where(scores.equals(0), 0, scores), -math.inf)
    keys = pad(keys, [(0, dim.maximum(length - total, 0))], -math.inf)
    _, places = builder.emit_all(
        "chlo.top_k", [keys], [Type(t, (batch, length)) for t in (F32, I32)], k=length
    )
    labels, at = places / count, element_indices(places.map("remainder", count), 1)
    listed, slots = [gather(column, at) for column in geometry], iota(builder, [length], 0, I32)

    def keep(_: Value, first: Value, room: Value) -> tuple[Sequence[Value], Sequence[Value]]:
        """`room` is how many more a candidate's class may keep, or 0 once the candidate is out."""
        at = element_indices(unsqueeze(first, 1), 1)
        is_rival = labels.equals(gather(labels, at))
        is_out = (rules.suppresses(_iou([gather(x, at) for x in listed], listed)) & is_rival) | (
            slots <= at[1]
        )
        room = where(is_out, 0, room - is_rival.to(I32))
        return [first_of(room), room], [length - first]  # 0 for none

    def first_of(room: Value) -> Value:
        return reduce(where(room > 0, slots, length), "minimum", [1])

    # What is no candidate ties with the scores of -inf, and only takes up slots.
    own = gather(scores, element_indices(places, 1))
    is_listed = (places < total) & rules.passes(own) & ~arrays.is_nan(own)
    room = is_listed.to(I32) * rules.class_limit
    _, (rows,) = scan(
        builder, rules.size, [first_of(room), room], keep, lambda _, first, __: any_of(first < length)
    )
    found = where(rows > 0, gather(places, {0: iota(builder, rows.shape, 1, I32), 1: length - rows}) + 1, 0)
    is_whole = reduce(passing.to(I32), "add", [1]).equals(reduce(is_listed.to(I32), "add", [1]))
    return found, ~any_of(~(is_whole | (pick(rows, 0, rules.size - 1) > 0)))


def _from_all(geometry: Sequence[Value], scores: Value, rules: _Rules) -> Value:
    """[size, batch]: one more than each kept candidate's position among all classes' boxes, then zeros.

    Each trip keeps every image's best candidate, and suppresses in that one's class alone.
    """
    builder, (batch, classes, count) = scores.builder, scores.shape
    images, row_length, table = iota(builder, [batch]), dim.maximum(count, 1), arrays.stack(geometry, 2)
    ordinals = where(rules.passes(scores), ordinal(scores), _GONE)
    positions = iota(builder, (classes, count), 0) * count + iota(builder, (classes, count), 1)
    columns = iota(builder, [count])

    def keep(_: Value, ordinals: Value, bests: Value, room: Value) -> tuple[Sequence[Value], Sequence[Value]]:
        winner = reduce(bests, "maximum", [1])
        place = where(_exists(winner), _position(winner), 0)
        label, index = place / row_length, place.map("remainder", row_length)
        box = gather(table, {0: images, 1: index})
        iou = _iou([cut(box, 1, column, 1) for column in range(5)], geometry)
        row = pick(ordinals, 1, 0) if classes == 1 else gather(ordinals, {0: images, 1: label})
        row = where(rules.suppresses(iou) | columns.equals(unsqueeze(index, 1)), _GONE, row)
        best = reduce(_packed(row, unsqueeze(label * count, 1) + columns), "maximum", [1])
        is_own = iota(builder, [classes]).equals(unsqueeze(label, 1))
        room = room - is_own.to(I64)
        bests = where(room > 0, where(is_own, unsqueeze(best, 1), bests), I64.limits[0])
        ordinals = unsqueeze(row, 1) if classes == 1 else scatter(ordinals, {0: images, 1: label}, row)
        return [ordinals, bests, room], [where(_exists(winner), place + 1, 0).to(I32)]

    bests = reduce(_packed(ordinals, positions), "maximum", [2])
    state = [ordinals, bests, full(builder, (batch, classes), rules.class_limit, I64)]
    return scan(builder, rules.size, state, keep, lambda _, __, bests, ___: any_of(_exists(bests)))[1][0]


def _decayed(score: Value, weights: Value) -> Value:
    """`score` times each of its weights, from the last back, as the products must round in that order."""
    slots = iota(score.builder, weights.shape, 2)

    def apply_last(score: Value, weights: Value) -> Sequence[Value]:
        is_last = slots.equals(unsqueeze(reduce(where(weights < 1, slots, -1), "maximum", [2]), 2))
        return score * reduce(where(is_last, weights, 1), "minimum", [2]), where(is_last, 1, weights)

    return while_loop([score, weights], lambda _, weights: any_of(weights < 1), apply_last)[0]


def _soft(geometry: Sequence[Value], scores: Value, rules: _Rules, sigma: Value) -> _Found:
    """TensorFlow's queue, for every image and class at once: a score decays only when it is the best.

    Each trip takes the best candidate. It is kept if the boxes kept since its last turn leave its score alone.
    """
    builder, (batch, classes, count) = scores.builder, scores.shape
    limit = dim.maximum(dim.minimum(rules.class_limit, count), 1)
    rows = {axis: iota(builder, (batch, classes), axis) for axis in (0, 1)}
    columns, slots, table = iota(builder, [count]), iota(builder, [limit]), arrays.stack(geometry, 2)
    rate = where(sigma > 0, quotient(builder.constant(-0.5, F32), sigma), 0)

    def best_of(ordinals: Value, taken: Value) -> Value:
        return where(taken < limit, reduce(_packed(ordinals, columns), "maximum", [2]), I64.limits[0])

    def turn(
        best: Value, ordinals: Value, scores: Value, seen: Value, chosen: Value, taken: Value
    ) -> Sequence[Value]:
        is_live = _exists(best)
        index = where(is_live, _position(best), 0)
        at = rows | {2: index}
        box, earlier = (
            gather(table, {0: rows[0], 1: index}),
            gather(table, {0: unsqueeze(rows[0], 2), 1: chosen}),
        )
        iou = _iou([cut(box, 2, i, 1) for i in range(5)], [pick(earlier, 3, i) for i in range(5)])
        is_new = (
            (slots >= unsqueeze(gather(seen, at), 2)) & (slots < unsqueeze(taken, 2)) & unsqueeze(is_live, 2)
        )
        weights = (rounded(rate * iou) * iou).to(F64).map("exponential").to(F32)
        old = gather(scores, at)
        new = _decayed(old, where(is_new & (iou > 0), weights, 1))
        stays = is_live & ~reduce(is_new & rules.suppresses(iou), "or", [2]) & rules.passes(new)
        is_kept = stays & ~((new < old) | (new > old))
        ordinals = scatter(ordinals, at, where(stays & ~is_kept, ordinal(new), _GONE))
        chosen = where(slots.equals(unsqueeze(taken, 2)), unsqueeze(index, 2), chosen)
        scores, seen, taken = scatter(scores, at, new), scatter(seen, at, taken), taken + is_kept.to(I64)
        return best_of(ordinals, taken), ordinals, scores, seen, chosen, taken

    ordinals = where(rules.passes(scores), ordinal(scores), _GONE)
    seen, chosen, taken = (full(builder, (batch, classes, *rest), 0, I64) for rest in ([count], [limit], []))
    state = [best_of(ordinals, taken), ordinals, scores, seen, chosen, taken]
    *_, scores, _, chosen, taken = while_loop(state, lambda best, *_: any_of(_exists(best)), turn)
    values, kept = gather(scores, element_indices(chosen, 2)), slots < unsqueeze(taken, 2)
    # One class stays in the order of selection, which for negative scores is not that of the scores.
    keys = where(kept, where(builder.size(classes) > 1, ordinal(values), 0), _GONE)
    parts = (keys, kept, iota(builder, chosen.shape, 1), chosen, values)
    keys, *flat = (reshape(x, (batch, classes * limit)) for x in parts)
    merged = arrays.sort_by(keys, flat, is_descending=True)
    return _Found(*(pad(x, [(0, rules.size - classes * limit)], 0) for x in merged))


def _rules(node: Node, given: Sequence[Value | None]) -> _Rules:
    def number(name: str, dynamic: Value | None) -> Value | None:
        if dynamic is not None:
            return reshape(dynamic, ())
        return None if node.attr(name) is None else node.builder.constant(node.attr(name), F32)

    iou, floor, sigma = map(number, ("iou_threshold", "score_threshold", "soft_nms_sigma"), given)
    assert iou is not None and sigma is not None
    size, per_class = node.attr("max_output"), node.attr("max_per_class")
    is_hard = sigma.constant is not None and not sigma.constant.array.any()
    limit = size if per_class is None else min(size, per_class)
    return _Rules(size, limit, iou, floor, None if is_hard else sigma, CONVENTIONS[node.attr("convention")])


def _best_classes(scores: Value) -> tuple[Value, Value]:
    """Each box's best class and its score. NaN loses to everything."""
    best = reduce(_packed(ordinal(scores), iota(scores.builder, scores.shape, 1)), "maximum", [1])
    labels = unsqueeze(where(_exists(best), _position(best), 0), 1)
    return pick(labels, 1, 0), gather(scores, element_indices(labels, 1))


@lowering("detection.nms")
def nms(node: Node, boxes: Value, scores: Value, *thresholds: Value | None) -> Sequence[Value]:
    builder, rules = node.builder, _rules(node, [*thresholds, None, None, None])
    scores = arrays.transpose(scores, [0, 2, 1]) if node.attr("classes_last") else scores
    batch, classes, count = scores.shape
    boxes = with_shape(boxes, (batch, count, 4))
    shape: tuple[Dim, ...] = (batch, rules.size)
    if not rules.class_limit or 0 in scores.shape:
        found = _Found(*(full(builder, shape, 0, dtype) for dtype in (BOOL, I64, I64, F32)))
    else:
        geometry = _geometry(boxes, node.attr("center_point_box"), rules.convention.reorders_corners)
        labels, scores = _best_classes(scores) if node.attr("class_blind") else (None, scores)
        found = _soft(geometry, scores, rules, rules.sigma) if rules.sigma else _hard(geometry, scores, rules)
        if labels is not None:
            labels = gather(labels, element_indices(found.indices, 1))
            found = found._replace(kept=found.kept & (builder.size(classes) > 0), labels=labels)
        if node.attr("order") == "class":
            keys = where(found.kept, found.labels, I64.limits[1])
            found = _Found(*arrays.sort_by(keys, found, is_descending=False))
    kept, chosen = found.kept, gather(boxes, element_indices(found.indices, 1))
    return [
        where(unsqueeze(kept, 2), chosen, 0),
        where(kept, found.labels, 0),
        where(kept, found.scores, 0),
        reduce(kept.to(I64), "add", [1]),
        where(kept, found.indices, 0),
    ]
