"""Batching rules for random operators: one draw for the batch takes the place of one for each image."""

from __future__ import annotations

from ..framework.graph import Op
from .batcher import Batched, Batcher, batches
from .paddings import vector


@batches("RandomUniform", "RandomNormal")
def batch_draw(batcher: Batcher, op: Op) -> Batched:
    graph, attributes = batcher.graph, op.attrs
    model = graph.emit("ConstantOfShape", vector(graph, [batcher.batch, *attributes.pop("shape")]))
    return Batched(graph.emit(f"{op.kind}Like", model, **attributes))


@batches("RandomUniformLike", "RandomNormalLike", "Bernoulli")
def batch_draw_like(batcher: Batcher, op: Op) -> Batched:
    return Batched(batcher.graph.rebuild(op, batcher.whole(op.operands[0]))[0])
