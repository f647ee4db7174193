"""Rules that move padding and reshaping into convolutions and pools."""

from __future__ import annotations

from ...driver.rules import RuleSet
from ...values.tensor import Tensor
from ..framework.graph import Graph, Op, Value

RULES = RuleSet()
rewrite = RULES.rewrite


def _zero_padding(pad: Op, graph: Graph) -> list[int] | None:
    """The widths on the spatial axes, beginnings then ends, if the Pad adds zeros there and does nothing else."""
    rank, widths = graph.fact(pad.operands[0]).rank, graph.ints(pad, "pads")
    axes, filler = graph.ints(pad, "axes", range(rank)), graph.argument(pad, "constant_value")
    if widths is None or axes is None or graph.attr(pad, "mode") != "constant" or min(widths, default=0) < 0:
        return None
    if filler is not None and (filler.value is None or filler.value.array.any()):
        return None
    sides = [[0] * rank, [0] * rank]
    for index, axis in enumerate(axes):
        sides[0][axis], sides[1][axis] = widths[index], widths[len(axes) + index]
    return None if any(sides[0][:2] + sides[1][:2]) else sides[0][2:] + sides[1][2:]


@rewrite("Conv", "AveragePool", exact=False, after=("Pad",))
def fold_padding(op: Op, graph: Graph) -> Value | None:
    """conv(pad(x, zeros)) -> conv(x) with more pads, and likewise an AveragePool that counts them"""
    pad = graph.producer(op.operands[0], "Pad")
    added = pad and _zero_padding(pad, graph)
    if pad is None or added is None:
        return None
    if graph.attr(op, "auto_pad") not in ("NOTSET", "VALID"):
        return graph.decline("auto_pad depends on the padded size")
    own = (graph.attr(op, "auto_pad") == "NOTSET" and graph.attr(op, "pads")) or [0] * len(added)
    changes = {"pads": [a + b for a, b in zip(own, added)], "auto_pad": None}
    if op.kind == "AveragePool":
        too_wide = any(
            width >= size for width, size in zip(changes["pads"], graph.attr(op, "kernel_shape") * 2)
        )
        if too_wide or graph.attr(op, "ceil_mode") or (any(own) and not graph.attr(op, "count_include_pad")):
            return graph.decline("the pool would not count the zeros as it does now")
        changes["count_include_pad"] = 1
    return graph.rebuild(op, pad.operands[0], *op.operands[1:], **changes)[0]


@rewrite("Squeeze", exact=False)
def drop_unit_convolution_axis(op: Op, graph: Graph) -> Value | None:
    """squeeze(conv(unsqueeze(x))) -> conv(x) with one spatial axis less"""
    conv = graph.sole_producer(op.operands[0], "Conv")
    widen = conv and graph.producer(conv.operands[0], "Unsqueeze")
    if conv is None or widen is None:
        return None
    weight, axes, added = (
        graph.fact(conv.operands[1]).value,
        graph.ints(op, "axes"),
        graph.ints(widen, "axes"),
    )
    if weight is None or axes is None or added is None or len(axes) != 1 or len(added) != 1:
        return None
    rank = len(weight.shape)
    axis, pads = axes[0] % rank, graph.attr(conv, "pads")
    if (
        rank < 4
        or axis < 2
        or added[0] % rank != axis
        or weight.shape[axis] != 1
        or not graph.single_use(conv.operands[1])
    ):
        return None
    spatial = rank - 2
    if pads and (pads[axis - 2] or pads[axis - 2 + spatial]):
        return None
    changes = {
        name: [value for index, value in enumerate(values) if index % spatial != axis - 2]
        for name in ("kernel_shape", "strides", "dilations", "pads")
        if (values := graph.attr(conv, name))
    }
    narrow: Tensor = weight.reshaped(weight.shape[:axis] + weight.shape[axis + 1 :])
    return graph.rebuild(conv, widen.operands[0], narrow, *conv.operands[2:], **changes)[0]
