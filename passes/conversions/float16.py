"""Converts float32 to float16, but for the inputs, the outputs and what float16 cannot hold."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Mapping

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue

from ...dialects.onnx.operations import ConstantOp
from ...ops.traits import Trait
from ...values.dtypes import F16, F32
from ...values.tensor import Tensor
from ..framework.inspection import graphs_of, main_graph_of, visited
from ..framework.options import Options
from .magnitudes import Magnitudes
from .retyping import READING_EITHER_TYPE, Group, Retyping

_LEAST_WEIGHTS = 1024  # elements, from which a Cast is worth the bytes that it saves
_COST_OF_CAST, _COST_OF_FLOAT32 = 8, 1
_NARROW, _WIDE = "float16", "float32"


def convert_to_float16(module: ModuleOp, options: Options) -> None:
    graph = main_graph_of(module, options)
    retyping, magnitudes = Retyping(graph, F32, F16, _halved), Magnitudes(graph)
    candidates: dict[Operation, list[Group]] = {}
    for op in visited(graph):
        groups = [group for group in retyping.groups(op) if group.may_narrow]
        if groups and op not in magnitudes.wide and _may_narrow(op, groups, retyping):
            candidates[op] = groups[:1] if getattr(op, "kind", "") == "Resize" else groups
    for op in _cheapest(candidates, retyping):
        for group in candidates[op]:
            retyping.choose(op, group)
    for value in (value for op in visited(graph) for value in op.results if _is_weight(value, retyping)):
        if value not in magnitudes.precise and value not in magnitudes.extents:
            retyping.made.add(value)
    retyping.apply()
    graphs_of(module, options)


def _halved(tensor: Tensor) -> Tensor:
    if tensor.is_splat and (element := tensor.uniform()) is not None:
        return Tensor.splat(element.array.astype(np.float16), tensor.shape)
    return Tensor.of(tensor.array.astype(np.float16))


def _may_narrow(op: Operation, groups: Collection[Group], retyping: Retyping) -> bool:
    """Runtimes have kernels for one float type in a node, though a schema may allow several."""
    kind = getattr(op, "kind", "")
    if "quantize" in kind.lower() or kind in ("BitCast", "OneHot") or "dtype" in op.properties:
        return False
    covered = sum(len(group.operands) for group in groups)
    return kind in ("Resize", "Cast") or covered == sum(map(retyping.is_wide, op.operands))


def _is_weight(value: SSAValue, retyping: Retyping) -> bool:
    if not isinstance(value.owner, ConstantOp) or not retyping.is_wide(value):
        return False
    tensor = value.owner.tensor
    return tensor is not None and tensor.size >= _LEAST_WEIGHTS


def _cheapest(candidates: Mapping[Operation, list[Group]], retyping: Retyping) -> list[Operation]:
    """The candidates to narrow, by a minimum cut. A value costs one Cast if its producer and readers disagree."""
    import networkx as nx

    graph, network = retyping.graph, nx.DiGraph()
    network.add_nodes_from((_NARROW, _WIDE))
    numbers = {op: number for number, op in enumerate(candidates)}  # so that the order does not depend on ids
    made: dict[SSAValue, Hashable] = {}
    ends: dict[SSAValue, dict[Hashable, None]] = {}
    for op in visited(graph):
        groups = candidates.get(op, ())
        if groups:
            is_heavy = graph.has(op, Trait.WEIGHTED_SUM) or any(_is_weight(x, retyping) for x in op.operands)
            network.add_edge(_NARROW, numbers[op], **({} if is_heavy else {"capacity": _COST_OF_FLOAT32}))
        made |= {value: numbers[op] for group in groups for value in group.results}
        for index, value in enumerate(op.operands if graph.kind(op) not in READING_EITHER_TYPE else ()):
            if retyping.is_wide(value) and not isinstance(value.owner, ConstantOp):
                sides = ends.setdefault(value, {made.get(value, _WIDE): None})
                sides[numbers[op] if any(index in group.operands for group in groups) else _WIDE] = None
    for number, sides in enumerate(sides for sides in ends.values() if len(sides) > 1):
        network.add_edge((number, 0), (number, 1), capacity=_COST_OF_CAST)
        network.add_edges_from(edge for side in sides for edge in ((side, (number, 0)), ((number, 1), side)))
    _, (narrow, _) = nx.minimum_cut(network, _NARROW, _WIDE, flow_func=nx.flow.boykov_kolmogorov)
    return [op for op, number in numbers.items() if number in narrow]
