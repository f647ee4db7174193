"""Runs of the driver for a step that edits a module by itself: to learn its facts, or to prepare it."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import replace

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from ...dialects.onnx.functions import functions_of, main_function
from ...driver.bookkeeping import operations_in
from ...driver.rules import RuleSet
from .catalog import built_in_rules
from .graph import Graph
from .options import INLINING, MARKED_FUNCTIONS, SHAPE_INFERENCE, Options
from .target import Target
from .transform import transform


def graphs_of(module: ModuleOp, options: Options) -> list[Graph]:
    """Infers types, and gives each function's graph with its final facts."""
    graphs: list[Graph] = []
    neutral = replace(options.unlimited(SHAPE_INFERENCE), target=Target("mlir"), verifier=None)
    transform(module, replace(neutral, inspect=graphs.append))
    return graphs


def inline_calls(module: ModuleOp, options: Options) -> None:
    """Also removes dead code."""
    transform(module, options.unlimited(SHAPE_INFERENCE, INLINING, MARKED_FUNCTIONS))


def main_graph_of(module: ModuleOp, options: Options) -> Graph:
    """With its calls inlined, so that it holds the whole model."""
    if len(functions_of(module)) > 1:
        inline_calls(module, options)
    main = main_function(module)
    return next(graph for graph in graphs_of(module, options) if graph.root is main)


def visited(graph: Graph) -> Iterator[Operation]:
    """Each operation in program order, with the graph standing at it."""
    for op in operations_in(graph.root):
        graph.current = graph.cursor = op
        yield op


def run_rules(module: ModuleOp, options: Options, names: Collection[str]) -> None:
    """Runs just these built-in rules, as under `--exact`, and removes dead code."""
    rules = RuleSet(rule for rule in built_in_rules(()) if rule.name in names)
    transform(module, replace(options.unlimited(SHAPE_INFERENCE, INLINING), exact=True), rules)
