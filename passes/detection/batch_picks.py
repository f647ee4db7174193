"""Follows what each column of a tensor says about the rows that an NMS selected.

Gathering the selected boxes, ranking them and taking the first few are then all results of `detection.nms`.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ...dialects.onnx.node import NODE_NAME
from ...values.dtypes import DType
from ...values.tensor import Array
from ..batching.axis_views import same_step, view_of
from ..batching.batcher import Batched, Batcher
from ..batching.paddings import converted, moved, unsqueezed
from ..framework.graph import Op, Value

# PLACE is a row's number among the rows of the selection's parent.
IMAGE, CLASS, BOX, PLACE, SCORE, *CORNERS = range(9)


class Selection:
    """A `detection.nms` in the making. `boxes` and `scores` are views of the inputs of `original`."""

    def __init__(
        self,
        batcher: Batcher,
        original: Op,
        operands: list[Value | None],
        options: dict[str, Any],
        parent: Selection | None = None,
    ) -> None:
        self.batcher, self.original = batcher, original
        self.boxes, self.scores = (
            view_of(value, batcher.graph, batcher.fact) for value in original.operands[:2]
        )
        self.operands, self.options, self.parent = operands, options, parent
        self.size: int = options["max_output"]
        self.has_one_class = batcher.fact(original.operands[1]).dims[1] == 1
        self.is_ranked = self.has_one_class or options.get("order") != "class"
        self.results = batcher.graph.emit_all("detection.nms", operands, options, 5)
        if NODE_NAME in original.attributes:
            self.results[0].owner.attributes[NODE_NAME] = original.attributes[NODE_NAME]  # type: ignore
        self._narrowed: dict[tuple[int, Selection | None], Selection] = {}

    def best(self, size: int, parent: Selection | None) -> Selection:
        """The best `size` rows, by falling score."""
        size = min(size, self.size)
        if (size, parent) not in self._narrowed:
            options = {**self.options, "max_output": size, "order": None}
            self._narrowed[size, parent] = Selection(
                self.batcher, self.original, self.operands, options, parent
            )
        return self._narrowed[size, parent]

    def column(self, field: int) -> Value:
        graph, (boxes, classes, scores, _, indices) = self.batcher.graph, self.results
        if field == PLACE:
            assert self.parent is not None
            keys = self.batcher.filled(Batched(self.parent.results[2], 0, self.parent.results[3]), -np.inf)
            return graph.emit_all("TopK", [keys, [self.size]], {"axis": 1}, 2)[1]
        if field == IMAGE:
            return graph.emit("Mul", indices, 0)
        if field in CORNERS:
            return graph.emit("Gather", boxes, np.int64(field - CORNERS[0]), axis=2)
        return {CLASS: classes, BOX: indices, SCORE: scores}[field]

    def tensor(self, fields: Array, axis: int, dtype: DType | None) -> Batched:
        """The tensor that has these fields for each row. `fields` has size 1 on `axis`, that of the rows."""
        batcher, graph, flat = self.batcher, self.batcher.graph, fields.ravel().tolist()
        others = [size for position, size in enumerate(fields.shape) if position != axis]
        if len(flat) == 1:
            value = batcher.with_unit_axes(self.column(flat[0]), (), range(1, len(others) + 1))
        else:
            columns = [] if flat == CORNERS else [unsqueezed(graph, self.column(f), [2]) for f in flat]
            value = graph.emit("Concat", *columns, axis=2) if columns else self.results[0]
            value = batcher.reshaped(value, [self.size, *others])
        value = moved(graph, value, 1, axis + 1)
        value = value if dtype is None else converted(graph, value, dtype)
        return Batched(value, axis, self.results[3], PLACE not in flat, Picks(self, fields))

    def read_from(self, data: Value, indices: Mapping[int, int], step: Op | None) -> Array | None:
        """The fields found in `data`, mapped by `step`, at the axes and fields of `indices`.

        None unless `data` holds the boxes or the scores. The result has the axes that are not indexed.
        """
        graph = self.batcher.graph
        view = view_of(data, graph, self.batcher.fact)
        if view.step is not None and step is not None:
            return None
        for source, roles in ((self.boxes, (IMAGE, BOX, None)), (self.scores, (IMAGE, CLASS, BOX))):
            if view.key != source.key or not same_step(view.step or step, source.step, graph):
                continue
            role_of = {axis: role for axis, role in zip(source.axes, roles) if axis is not None}
            always_zero = (None, IMAGE, CLASS) if self.has_one_class else (None, IMAGE)
            if all(
                indices.get(position) in (always_zero if axis is None else (role_of.get(axis, -1),))
                for position, axis in enumerate(view.axes)
            ):
                left = [1 if axis is None else 4 for at, axis in enumerate(view.axes) if at not in indices]
                return np.array(CORNERS if source is self.boxes else [SCORE]).reshape(left)
        return None


class Picks(NamedTuple):
    selection: Selection
    fields: Array

    @property
    def field(self) -> int | None:
        return int(self.fields.item()) if self.fields.size == 1 else None
