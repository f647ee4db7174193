"""Puts a detection post-process on a model's head, so that its outputs are boxes, classes, scores and a count."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp

from ...dialects.onnx import functions
from ...dialects.onnx.attributes import decode, encode
from ...values.dtypes import F32
from ...values.errors import InputError, InvalidModelError
from ...values.fact import RankUnknown
from ..detection.dummies import EXPORT_AGAIN, dummy_outputs
from ..framework.graph import Graph, Value
from ..framework.options import SHAPE_INFERENCE, Options
from ..framework.size_reads import joined, sizes_of
from ..framework.transform import transform
from .declarations import unknown_name
from .interface import named_values, return_only
from .postprocess_options import SCALES, Attachment
from .signatures import QUANTIZATION, VARIABLE, drop_description

OUTPUTS = ("boxes", "classes", "scores", "count")

_NAME_THEM = 'note: name the values in the options, as in "encodings": "NAME", "scores": "NAME"'
_KEEPING_RANGE = ("Cast", "Concat", "DequantizeLinear", "Identity", "QuantizeLinear", "Reshape", "Transpose")


def attach_postprocess(
    module: ModuleOp, attachment: Attachment, options: Options, warn: Callable[[str], None]
) -> None:
    main, made = functions.main_function(module), list[Value]()

    def build(graph: Graph) -> None:
        if graph.root is main:
            graph.current = graph.cursor = main.body.block.last_op  # pyright: ignore[reportAttributeAccessIssue]
            graph.is_lowering, graph.created = True, []
            try:
                made.extend(_Head(main, graph, attachment, warn).detections())
            except RankUnknown:
                raise InputError(
                    "the post-process cannot be attached: the rank of its input is unknown"
                ) from None
            except InvalidModelError as error:
                raise InputError(
                    f"the post-process cannot be attached: {error.message}", *error.notes
                ) from None

    transform(module, replace(options.unlimited(SHAPE_INFERENCE), inspect=build))
    taken, last = set(functions.input_names(main)), main.body.block.last_op
    assert last is not None
    names = [f"detection_{name}" if name in taken else name for name in OUTPUTS]
    state = [(x, notes) for x, notes in zip(last.operands, functions.result_notes(main)) if VARIABLE in notes]
    return_only(main, [*((x, {functions.NAME: encode(name)}) for x, name in zip(made, names)), *state])
    drop_description(module, warn)


class _Head:
    """Finds the operands, and emits the post-process."""

    def __init__(
        self, main: FuncOp, graph: Graph, attachment: Attachment, warn: Callable[[str], None]
    ) -> None:
        self.graph, self.emit, self.warn = graph, graph.emit, warn
        self.options, self.anchors, self.classes = (
            attachment.options,
            attachment.anchors,
            attachment.options["num_classes"],
        )
        self.values, self.dummies = named_values(main), dummy_outputs(main)
        given = {self.options.get(key) for key in ("encodings", "boxes", "scores", "anchors", "predictions")}
        for name in sorted(name for name in given if name is not None and name not in self.values):
            raise unknown_name("value", name, self.values)
        outputs = zip(functions.output_names(main), functions.result_notes(main))
        self.spare = [
            name
            for place, (name, notes) in enumerate(outputs)
            if place not in self.dummies and VARIABLE not in notes and name not in given
        ]

    def real(self, name: str) -> Value:
        x, notes = self.values[name]
        dtype = self.graph.fact(x).dtype
        if dtype is F32 or (dtype is not None and dtype.is_float):
            return x if dtype is F32 else self.emit("Cast", x, to=F32)
        if QUANTIZATION not in notes or dtype is None:
            raise InputError(
                f"{name!r} is {self.graph.fact(x)}, and the post-process needs floats, or a scale"
            )
        scale, zero_point = decode(notes[QUANTIZATION])
        return self.emit("DequantizeLinear", x, np.float32(scale), dtype.numpy.type(zero_point))

    def _dims(self, name: str) -> tuple[Any, ...]:
        return self.graph.fact(self.values[name][0]).shape or ()

    def _cannot_tell(self, what: str) -> InputError:
        has = ", ".join(f"{name!r} {self.graph.fact(self.values[name][0])}" for name in self.spare)
        notes = [
            f"note: its other outputs are {has}" if self.dummies else f"note: its outputs are {has}"
        ] * bool(has)
        lost = self.dummies and len(self.spare) < 2
        return InputError(
            f"the model's outputs do not show {what}", *notes, EXPORT_AGAIN if lost else _NAME_THEM
        )

    def _is_probability(self, name: str) -> bool:
        op = self.graph.producer(self.values[name][0])
        while op is not None and op.kind in _KEEPING_RANGE:
            op = self.graph.producer(op.operands[0])
        return op is not None and op.kind in ("Sigmoid", "Softmax")

    def _pair(self) -> tuple[str, str]:
        """The names of the encodings or boxes, and of the scores."""
        options, spare = self.options, [name for name in self.spare if len(self._dims(name)) == 3]

        def candidates(given: str | None, fits: Callable[[int], bool]) -> list[str]:
            return (
                [given]
                if given
                else [n for n in spare if not isinstance(w := self._dims(n)[2], int) or fits(w)]
            )

        firsts = candidates(options.get("encodings") or options.get("boxes"), lambda width: width >= 4)
        seconds = candidates(options.get("scores"), lambda width: 0 <= width - self.classes <= 1)
        pairs = [(first, second) for first in firsts for second in seconds if first != second]
        for is_likely in (
            lambda pair: self._dims(pair[0])[2:] == (4,),
            lambda pair: self._is_probability(pair[1]),
        ):
            pairs = (list(filter(is_likely, pairs)) or pairs) if len(pairs) > 1 else pairs
        if not pairs or (len(pairs) > 1 and len(spare) > 2):
            raise self._cannot_tell(f"which are the boxes, and which the scores of {self.classes} classes")
        if len(pairs) > 1:
            self.warn(
                f"{pairs[0][0]!r} is taken for the boxes and {pairs[0][1]!r} for the scores, by their order"
                f"\n  {_NAME_THEM}"
            )
        return pairs[0]

    def _anchors(self) -> Value | None:
        if self.anchors is not None:
            return self.graph.constant(self.anchors)
        tables = [name for name in self.spare if self._dims(name)[1:] == (4,)]
        name = self.options.get("anchors") or (tables[0] if len(tables) == 1 else None)
        return self.real(name) if name else None

    def _columns(self, x: Value, start: int, end: int) -> Value:
        return self.emit("Slice", x, starts=[start], ends=[end], axes=[2])

    def _split_predictions(self, name: str) -> tuple[Value, Value]:
        """YOLO's one output: a box, perhaps an objectness, and the classes, along either axis."""
        x, widths = self.real(name), (4 + self.classes, 5 + self.classes)
        dims = self.graph.fact(x).dims
        axes = [axis for axis in (1, 2) if len(dims) == 3 and dims[axis] in widths]
        if len(axes) != 1:
            raise InputError(
                f"{name!r} is {self.graph.fact(x)}, but the predictions of {self.classes} classes need "
                f"three axes, of which just one has {widths[0]} or {widths[1]} entries",
                *[EXPORT_AGAIN] * bool(self.dummies),
            )
        x, first = (
            self.emit("Transpose", x, perm=[0, 2, 1]) if axes == [1] else x,
            4 + widths.index(dims[axes[0]]),
        )  # pyright: ignore[reportArgumentType]
        scores = self._scored(self._columns(x, first, first + self.classes))
        if first > 4:
            objectness = self._columns(x, 4, 5)
            is_logit = self.options.get("score_function", "none") != "none"
            scores = self.emit("Mul", scores, self.emit("Sigmoid", objectness) if is_logit else objectness)
        return self._columns(x, 0, 4), scores

    def _scored(self, x: Value) -> Value:
        function = self.options.get("score_function", "none")
        return (
            x
            if function == "none"
            else self.emit("Sigmoid", x)
            if function == "sigmoid"
            else self.emit("Softmax", x, axis=2)
        )

    def _encoded(self, boxes: Value, format: str) -> tuple[Value, Value]:
        """Boxes as encodings for anchors of size 1 at the origin, since LiteRT's operator always decodes."""
        emit = self.emit
        boxes = emit("Gather", boxes, [0, 1, 2, 3] if format == "yxyx" else [1, 0, 3, 2], axis=2)
        centres, sizes = self._columns(boxes, 0, 2), self._columns(boxes, 2, 4)
        if format != "xywh":
            centres, sizes = emit("Mul", emit("Add", centres, sizes), 0.5), emit("Sub", sizes, centres)
        sizes = emit("Max", sizes, np.finfo(np.float32).tiny)
        count, unit = sizes_of(boxes, self.graph, 1, 2), np.array([[0, 0, 1, 1]], np.float32)
        anchors = (
            emit("Expand", unit, joined([count, [4]], self.graph))
            if isinstance(count, Value)
            else self.graph.constant(np.tile(unit, (count[0], 1)))
        )
        return emit("Concat", centres, emit("Log", sizes), axis=2), anchors

    def _operands(self) -> tuple[Sequence[Value], Sequence[float]]:
        options = self.options
        is_named = not options.keys().isdisjoint(("encodings", "boxes", "scores"))
        single = options.get("predictions") or (
            self.spare[0] if len(self.spare) == 1 and not is_named else None
        )
        if single:
            boxes, scores = self._split_predictions(single)
        else:
            first, second = self._pair()
            boxes, scores = self.real(first), self._scored(self.real(second))
        has_anchors = self.anchors is not None or "anchors" in options
        if (single and not has_anchors) or "boxes" in options or "box_format" in options:
            if has_anchors or not (single or "box_format" in options):
                problem = (
                    "need no anchors" if has_anchors else 'need a "box_format": "xywh", "xyxy" or "yxyx"'
                )
                raise InputError(f"boxes that are decoded already {problem}")
            encodings, anchors = self._encoded(boxes, options.get("box_format", "xywh"))
            return (encodings, scores, anchors), [1.0] * 4
        if (anchors := self._anchors()) is None:
            note = (
                'note: give --anchors FILE.npy or "anchors": "NAME"; for decoded boxes, give a "box_format"'
            )
            raise InputError("the post-process needs anchors to decode the boxes", note)
        if missing := [name for name in SCALES if name not in options]:
            raise InputError(f"the post-process needs {', '.join(missing)} to decode the boxes")
        return (boxes, scores, anchors), [options[name] for name in SCALES]

    def detections(self) -> Sequence[Value]:
        operands, scales = self._operands()
        copied = ("max_detections", "max_classes_per_detection", "num_classes", "detections_per_class")
        attributes = {
            **{name: self.options[name] for name in copied},
            **{name: self.options[f"nms_{name}"] for name in ("score_threshold", "iou_threshold")},
            "use_regular_nms": int(self.options["use_regular_nms"]),
            "scales": scales,
            "convention": "tflite",
            "precision": "float64",
        }
        return self.graph.emit_all("detection.postprocess", operands, attributes, 5)[:4]
