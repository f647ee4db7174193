"""Checks on facts that the shape rules of the detection operators share."""

from collections.abc import Iterator
from contextlib import contextmanager

from ...values.dim import Dim, assume_equal, at_most, equal, fresh
from ...values.errors import InputError, InvalidModelError
from ...values.fact import Fact
from .arguments import as_real

__all__ = ["boxes_and_scores", "dims_of", "encodings_and_anchors", "known_number", "same_size", "verifying"]


@contextmanager
def verifying() -> Iterator[None]:
    """An option that a kernel would refuse is, in a model, the model's fault."""
    try:
        yield
    except InputError as error:
        raise InvalidModelError(error.message, *error.notes) from None


def known_number(name: str, fact: Fact | None, otherwise: float) -> float:
    return otherwise if fact is None or fact.value is None else as_real(name, fact.value.array)


def dims_of(name: str, fact: Fact, rank: int) -> tuple[Dim, ...]:
    if fact.shape is None:
        return tuple(fresh() for _ in range(rank))
    if len(fact.shape) != rank:
        raise InvalidModelError(f"{name} must have rank {rank}, but is {fact}")
    return fact.shape


def same_size(what: str, a: Dim, b: Dim, **facts: Fact) -> Dim:
    size = assume_equal(a, b)
    if size is None:
        raise InvalidModelError(
            f"{what}: {a} is not {b}", *(f"{name}: {fact}" for name, fact in facts.items())
        )
    return size


def boxes_and_scores(boxes: Fact, scores: Fact, classes_last: bool) -> tuple[Dim, Dim, Dim]:
    """The numbers of images, classes and boxes."""
    images, count, sides = dims_of("boxes", boxes, 3)
    score_images, classes, score_count = dims_of("scores", scores, 3)
    if classes_last:
        classes, score_count = score_count, classes
    same_size("a box must have four coordinates", sides, 4, boxes=boxes)
    images = same_size("batch sizes differ", images, score_images, boxes=boxes, scores=scores)
    return (
        images,
        classes,
        same_size("numbers of boxes differ", count, score_count, boxes=boxes, scores=scores),
    )


def encodings_and_anchors(encodings: Fact, anchors: Fact) -> tuple[Dim, Dim]:
    """The numbers of images and boxes."""
    images, count, columns = dims_of("encodings", encodings, 3)
    if at_most(4, columns) is False:
        raise InvalidModelError(f"encodings must have at least four columns, but are {encodings}")
    if anchors.shape is None:
        return images, count
    if len(anchors.shape) not in (2, 3):
        raise InvalidModelError(f"anchors must have rank 2 or 3, but are {anchors}")
    *batch, anchor_count, sides = anchors.shape
    if batch and equal(batch[0], 1) is False:
        images = same_size("batch sizes differ", images, batch[0], encodings=encodings, anchors=anchors)
    same_size("an anchor must have four coordinates", sides, 4, anchors=anchors)
    return images, same_size(
        "numbers of boxes differ", count, anchor_count, encodings=encodings, anchors=anchors
    )
