"""The operators of the `detection` domain: their signatures and shape rules."""

from typing import Any, cast

from ...values.dim import MAX_SIZE, Dim, at_most, bounds
from ...values.dtypes import F32, I8, I64, U8, DType
from ...values.errors import InvalidModelError
from ...values.fact import Fact, tensor
from ..catalog import declare, kernel, shape_rule
from ..schemas import AttributeSpec, Port, Schema
from .arguments import as_integer, one_of
from .decode import box_coder
from .facts import boxes_and_scores, dims_of, encodings_and_anchors, known_number, same_size, verifying
from .kernels import NUMPY, UNSCALED
from .postprocess import postprocess_plan
from .selection import selection

__all__ = ["DOMAIN", "SCHEMAS"]

DOMAIN = "detection"

_FLOAT, _INT64 = "tensor(float)", "tensor(int64)"
_QUANTIZED = ("encodings", "scores", "anchors")

_THRESHOLDS = {
    "iou_threshold": AttributeSpec("float", default=0.0),
    "score_threshold": AttributeSpec("float"),
    "convention": AttributeSpec("string", default="onnx"),
    "nan_anywhere": AttributeSpec("int", default=0),  # it only frees an expansion; kernels rank NaN last
}
_DECODING = {
    "scales": AttributeSpec("floats", default=UNSCALED),
    "precision": AttributeSpec("string", default="float32"),
    "anchor_format": AttributeSpec("string", default="center"),
    "max_log_size": AttributeSpec("float"),
    "clip": AttributeSpec("floats"),
}
# With those of _DECODING, the arguments of `postprocess_plan`.
_SELECTING = (
    "max_detections",
    "num_classes",
    "iou_threshold",
    "score_threshold",
    "use_regular_nms",
    "detections_per_class",
    "max_classes_per_detection",
    "convention",
)


def _results(counting: str) -> tuple[Port, ...]:
    return (
        Port("boxes", _FLOAT),
        Port("classes", counting),
        Port("scores", _FLOAT),
        Port("count", counting),
        Port("indices", _INT64, "optional"),
    )


SCHEMAS = (
    Schema(
        DOMAIN,
        "nms",
        1,
        (
            Port("boxes", _FLOAT),
            Port("scores", _FLOAT),
            *(
                Port(f"dynamic_{name}", _FLOAT, "optional")
                for name in ("iou_threshold", "score_threshold", "soft_nms_sigma")
            ),
        ),
        _results(_INT64),
        {
            "max_output": AttributeSpec("int", required=True),
            "max_per_class": AttributeSpec("int"),
            **_THRESHOLDS,
            "soft_nms_sigma": AttributeSpec("float", default=0.0),
            "class_blind": AttributeSpec("int", default=0),
            "center_point_box": AttributeSpec("int", default=0),
            "classes_last": AttributeSpec("int", default=0),
            "order": AttributeSpec("string", default="score"),
        },
        {},
    ),
    Schema(
        DOMAIN,
        "decode_boxes",
        1,
        (Port("encodings", _FLOAT), Port("anchors", _FLOAT)),
        (Port("boxes", _FLOAT),),
        _DECODING,
        {},
    ),
    Schema(
        DOMAIN,
        "postprocess",
        1,
        tuple(Port(name, f"T_{name}") for name in _QUANTIZED),
        _results(_FLOAT),
        {
            "max_detections": AttributeSpec("int", required=True),
            "num_classes": AttributeSpec("int"),
            **_THRESHOLDS,
            "use_regular_nms": AttributeSpec("int", default=0),
            "detections_per_class": AttributeSpec("int", default=100),
            "max_classes_per_detection": AttributeSpec("int", default=1),
            **_DECODING,
            **{f"{name}_scale": AttributeSpec("float") for name in _QUANTIZED},
            **{f"{name}_zero_point": AttributeSpec("int", default=0) for name in _QUANTIZED},
        },
        {f"T_{name}": frozenset({_FLOAT, "tensor(uint8)", "tensor(int8)"}) for name in _QUANTIZED},
    ),
)

for _schema in SCHEMAS:
    declare(_schema)
    kernel(_schema.kind)(getattr(NUMPY, _schema.name))


def _check_flags(options: dict[str, Any], *names: str) -> None:
    for name in names:
        if options[name] not in (0, 1):
            raise InvalidModelError(f"{name} must be 0 or 1, not {options[name]}")


def _check_element(name: str, fact: Fact, scale: float | None = None) -> None:
    if fact.dtype is None:
        return
    if scale is None and fact.dtype != F32:
        raise InvalidModelError(f"{name} must be f32, not {fact.dtype}, unless it has a scale")
    if scale is not None and fact.dtype not in (U8, I8):
        raise InvalidModelError(f"{name} has a scale, so it must be ui8 or i8, not {fact.dtype}")


def _detections(
    images: Dim, rows: int, most: int, classes: Dim, boxes: Dim, counting: DType
) -> tuple[Fact, ...]:
    def below(size: Dim) -> tuple[int, int]:
        return 0, max(int(min(bounds(size)[1], MAX_SIZE)) - 1, 0)

    whole = counting == I64
    return (
        tensor(F32, (images, rows, 4)),
        tensor(counting, (images, rows), below(classes) if whole else None),
        tensor(F32, (images, rows)),
        tensor(counting, (images,), (0, most) if whole else None),
        tensor(I64, (images, rows), below(boxes)),
    )


@shape_rule("detection.nms")
def nms_shape(
    boxes: Fact,
    scores: Fact,
    dynamic_iou_threshold: Fact | None = None,
    dynamic_score_threshold: Fact | None = None,
    dynamic_soft_nms_sigma: Fact | None = None,
    **options: Any,
) -> tuple[Fact, ...]:
    _check_flags(options, "class_blind", "center_point_box", "classes_last", "nan_anywhere")
    _check_element("boxes", boxes)
    _check_element("scores", scores)
    with verifying():
        one_of("order", options["order"], ("score", "class"))
        size = selection(
            as_integer("max_output", options.get("max_output"), 0),
            options.get("max_per_class"),
            known_number("iou_threshold", dynamic_iou_threshold, options["iou_threshold"]),
            known_number("score_threshold", dynamic_score_threshold, 0.0),
            known_number("soft_nms_sigma", dynamic_soft_nms_sigma, options["soft_nms_sigma"]),
            options["class_blind"],
            options["convention"],
        ).size
    images, classes, count = boxes_and_scores(boxes, scores, options["classes_last"])
    return _detections(images, size, size, classes, count, I64)


@shape_rule("detection.decode_boxes")
def decode_boxes_shape(encodings: Fact, anchors: Fact, **options: Any) -> Fact:
    with verifying():
        box_coder(*(cast("Any", options.get(name)) for name in _DECODING))
    _check_element("encodings", encodings)
    _check_element("anchors", anchors)
    return tensor(F32, (*encodings_and_anchors(encodings, anchors), 4))


@shape_rule("detection.postprocess")
def postprocess_shape(encodings: Fact, scores: Fact, anchors: Fact, **options: Any) -> tuple[Fact, ...]:
    _check_flags(options, "use_regular_nms", "nan_anywhere")
    for name, fact in zip(_QUANTIZED, (encodings, scores, anchors)):
        _check_element(name, fact, options.get(f"{name}_scale"))
    images, count = encodings_and_anchors(encodings, anchors)
    score_images, score_count, columns = dims_of("scores", scores, 3)
    images = same_size("batch sizes differ", images, score_images, encodings=encodings, scores=scores)
    count = same_size("numbers of boxes differ", count, score_count, encodings=encodings, scores=scores)
    with verifying():
        how, _, classes, rows = postprocess_plan(*(options.get(name) for name in (*_SELECTING, *_DECODING)))
    classes = columns if classes is None else classes
    if at_most(classes, columns) is False or at_most(columns, classes + 1) is False:
        raise InvalidModelError(
            f"scores are {scores}, but {classes} classes need {classes} or {classes + 1} columns"
        )
    return _detections(images, how.size * rows, how.size, classes, count, F32)
