"""Puts the nodes of a graph in an order in which each value is made before it is used."""

from __future__ import annotations

import heapq
from collections.abc import Container, Sequence

from ...dialects.onnx.limits import MAX_SUBGRAPH_DEPTH
from ...values.errors import FormatError, InvalidModelError
from .attributes import graphs_of
from .protos import pb

_SHOWN_OF_A_CYCLE = 8


def describe_node(node: pb.NodeProto) -> str:
    """As `diagnostics.describe` does for an operation."""
    kind = str(node.op_type).encode("unicode_escape").decode()
    if node.name:
        return f"node {node.name!r} ({kind})"
    made = next(filter(None, node.output), None)
    return f"the node that makes {made!r} ({kind})" if made else f"a node ({kind})"


def captured_names(graph: pb.GraphProto, depth: int = 1) -> list[str]:
    """The names that a subgraph takes from the graphs around it."""
    if depth > MAX_SUBGRAPH_DEPTH:
        raise FormatError(f"subgraphs are nested deeper than the limit of {MAX_SUBGRAPH_DEPTH}")
    own = {"", *(entry.name for entry in (*graph.input, *graph.initializer))}
    own.update(sparse.values.name for sparse in graph.sparse_initializer)
    used: list[str] = []
    for node in graph.node:
        used += names_used(node, depth)
        own.update(node.output)
    used += [info.name for info in graph.output]
    return [name for name in dict.fromkeys(used) if name not in own]


def names_used(node: pb.NodeProto, depth: int = 0) -> list[str]:
    names = node.input[:]
    for attribute in node.attribute:
        for graph in graphs_of(attribute):
            names += captured_names(graph, depth + 1)
    return names


def sort_nodes(nodes: Sequence[pb.NodeProto], defined: Container[str]) -> list[pb.NodeProto]:
    """The order closest to the given one."""
    makers = {name: index for index, node in enumerate(nodes) for name in node.output}
    needs: list[dict[int, None]] = []
    users: list[list[int]] = [[] for _ in nodes]
    for index, node in enumerate(nodes):
        wanted = [name for name in names_used(node) if name and name not in defined]
        if missing := [name for name in wanted if name not in makers]:
            raise InvalidModelError(
                f"{describe_node(node)}: it reads {missing[0]!r}, "
                "which is no input, initializer or output of a node"
            )
        needs.append(dict.fromkeys(makers[name] for name in wanted))
        for maker in needs[index]:
            users[maker].append(index)
    ready, order = [index for index, waiting in enumerate(needs) if not waiting], []
    while ready:
        index = heapq.heappop(ready)
        order.append(nodes[index])
        for user in users[index]:
            del needs[user][index]
            if not needs[user]:
                heapq.heappush(ready, user)
    if len(order) < len(nodes):
        raise _cycle_error(nodes, needs)
    return order


def _cycle_error(nodes: Sequence[pb.NodeProto], needs: Sequence[dict[int, None]]) -> InvalidModelError:
    index = next(index for index, waiting in enumerate(needs) if waiting)
    path: dict[int, int] = {}
    while index not in path:
        path[index] = len(path)
        index = next(iter(needs[index]))
    cycle = [*list(path)[path[index] :], index]
    steps = [f"needs {describe_node(nodes[step])}" for step in cycle[1:]]
    if len(steps) > _SHOWN_OF_A_CYCLE:
        steps[_SHOWN_OF_A_CYCLE - 1 : -1] = [f"and so on, through {len(steps) - _SHOWN_OF_A_CYCLE} more"]
    return InvalidModelError(f"the graph has a cycle: {describe_node(nodes[index])}", *steps)
