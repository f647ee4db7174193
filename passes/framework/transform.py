"""Runs the driver over a module, one function at a time, callers first."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import nullcontext
from functools import cache
from itertools import chain

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue
from xdsl.traits import IsolatedFromAbove

from ...dialects.detection.marks import calling_itself, mark_of
from ...dialects.onnx import functions
from ...dialects.onnx.annotations import CONSTANT_NODE
from ...dialects.onnx.operations import CallOp, ConstantOp, EntryPointOp, NoValueOp
from ...dialects.onnx.opsets import Opsets
from ...dialects.onnx.types import fact_of
from ...driver.bookkeeping import operations_in
from ...driver.greedy import FOLD, MERGE, Audit, Driver, Steps, infer_afresh
from ...driver.inference import CallBudget, FactTable, most_bytes
from ...driver.regions import join_paths
from ...driver.rules import RuleSet
from ...driver.semantics import ABSENT, Dialects
from ...values.dim import symbol
from ...values.dtypes import F16
from ...values.fact import Fact
from . import call_graph
from .analysis.declared import meet
from .analysis.declared_names import are_proved, claims_in
from .analysis.semantics import OnnxSemantics
from .analysis.write_back import TypeWriter
from .catalog import selected_rules
from .extension import registry_with
from .graph import Graph
from .options import (
    CANONICALIZATION,
    CONSTANT_PROPAGATION,
    INLINING,
    MARKED_FUNCTIONS,
    MERGING,
    SHAPE_INFERENCE,
    Options,
)
from .yielded_constants import copy_yielded_constants

MIN_FOLD_LIMIT = 8 << 10
_SHARE_OF_WEIGHTS = 256
_FOLD_LIMIT_OF_HALVED_WEIGHTS = 1 << 10  # they are stored as float16, and cast, to keep the file small
_EVALUATION_SLACK = 1 << 20
_EVALUATION_LIMIT_WITHOUT_FOLDING = 1 << 16


def transform(module: ModuleOp, options: Options, rules: RuleSet | None = None) -> None:
    """`rules` take the place of those that the options select."""
    if CONSTANT_PROPAGATION in options.families:
        options.report.unfolded_nodes = options.report.unfolded_bytes = 0
    _ModuleRun(module, options, selected_rules(options) if rules is None else rules).run()


class _ModuleRun:
    def __init__(self, module: ModuleOp, options: Options, rules: RuleSet) -> None:
        self.module, self.options, self.rules = module, options, rules
        self.functions = functions.functions_of(module)
        self.semantics = [
            OnnxSemantics(
                registry_with(options.extensions),
                self.functions,
                checks_types=SHAPE_INFERENCE in options.families,
                exact=options.exact,
            ),
            *(make() for extension in options.extensions for make in extension.semantics),
        ]
        limit = options.target.fold_limit if options.fold_limit is None else options.fold_limit
        self.fold_limit = _default_fold_limit(module) if limit is None else limit
        self.call_budget = CallBudget(sum(1 for _ in module.walk()) if len(self.functions) > 2 else 0)
        self.call_sites: dict[str, list[Sequence[Fact]]] = {}

    def run(self) -> None:
        calls = call_graph.CallGraph(self.module, self.functions)
        for function in calls.callers_first:
            name = function.sym_name.data
            is_marked = mark_of(function) is not None
            remover = MARKED_FUNCTIONS if is_marked else INLINING
            if remover in self.options.families and calls.is_unused(function):
                calls.remove(function)
                continue
            if is_marked and remover in self.options.families and not calls.is_called(function):
                with calling_itself(function):
                    self._rewrite(function, _declared_arguments(function))
            elif function.body.blocks and not is_marked:
                sites = self.call_sites.get(name) if calls.has_known_callers(function) else None
                arguments = _joined(sites, function) if sites else _declared_arguments(function)
                self._rewrite(
                    function, arguments, is_callee=bool(sites), keeps_signature=calls.is_pinned(function)
                )
            calls.recount(function)
        if any(not isinstance(op, FuncOp | EntryPointOp) for op in self.module.body.ops):
            self._rewrite(self.module, None)

    def _graph(self, root: Operation, evaluation_limit: float) -> tuple[Graph, Audit | None]:
        options = self.options
        for_table = (
            Dialects(self.semantics),
            max(self.fold_limit, _EVALUATION_SLACK),
            evaluation_limit,
            self.call_budget,
        )
        if not options.extensions and options.verifier is None:
            return Graph(root, FactTable(*for_table), options.report, self.fold_limit, options), None
        from .audit.auditor import AuditedTable, Auditor, JournalledGraph

        table = AuditedTable(*for_table)
        graph = JournalledGraph(root, table, options.report, self.fold_limit, options)
        return graph, Auditor(graph, table)

    def _rewrite(
        self,
        root: Operation,
        arguments: Sequence[Fact] | None,
        is_callee: bool = False,
        keeps_signature: bool = False,
    ) -> None:
        options, families = self.options, self.options.families
        folds = FOLD not in options.skip
        steps = Steps(
            erase=bool(families - {SHAPE_INFERENCE}),
            fold_constants=folds and CONSTANT_PROPAGATION in families,
            fold_facts=folds and CANONICALIZATION in families,
            merge=MERGE not in options.skip and not families.isdisjoint((CANONICALIZATION, MERGING)),
            max_rewrites=math.inf if options.max_rewrites is None else options.max_rewrites,
        )
        limit = math.inf if steps.fold_constants else _EVALUATION_LIMIT_WITHOUT_FOLDING
        graph, audit = self._graph(root, limit)
        table = graph.table
        writer = TypeWriter(graph, refines=SHAPE_INFERENCE in families, annotates=options.annotate)
        Driver(graph, self.rules, steps, strict=not is_callee, audit=audit).run(arguments)
        if options.inspect is not None:
            options.inspect(graph)
        if steps.erase and table.has_lessons:
            infer_afresh(root, table, arguments)
        left = operations_in(root)
        if steps.fold_constants:
            _count_unfolded(left, graph)
        if families - {SHAPE_INFERENCE}:
            _settle_constants(left, graph, as_initializers=CANONICALIZATION in families)
        if options.target.keeps and graph.is_optimizing and isinstance(root, FuncOp) and not is_callee:
            _follow_declared_names(root, left, table)
        labelling = options.target.labelling
        with (
            labelling(left, graph) if labelling and labelling.__name__ not in options.skip else nullcontext()
        ):
            writer.write(left, is_callee=is_callee, keeps_signature=keeps_signature)
        for op in left:
            if isinstance(op, CallOp):
                self.call_sites.setdefault(op.callee, []).append([table.get(value) for value in op.operands])
            elif op.regions and isinstance(op, ModuleOp):
                _ModuleRun(op, options, self.rules).run()
            elif op.regions and op.parent_op() is not self.module and op.has_trait(IsolatedFromAbove):
                self._rewrite(op, None, keeps_signature=True)


def _follow_declared_names(function: FuncOp, operations: Sequence[Operation], table: FactTable) -> None:
    """Infers with one symbol for each name, if that proves what the model declares and nothing else does."""
    has_spelt_out_attention = any(op.name == "onnx.Softmax" for op in operations)
    claims = claims_in(operations) if has_spelt_out_attention else []
    if not are_proved(claims, table):
        restore = table.saved()
        infer_afresh(function, table, _declared_arguments(function, by_name=True))
        if not are_proved(claims, table):
            restore()


def _count_unfolded(operations: Sequence[Operation], graph: Graph) -> None:
    """Tells the report of the nodes that compute constants which exceed the fold limit."""
    report, stored = graph.report, {op.results[0] for op in operations if type(op) is ConstantOp}
    constant = {*stored, *(op.results[0] for op in operations if type(op) is NoValueOp)}
    held_back: set[SSAValue] = set()

    def size_of(value: SSAValue) -> float:
        known = graph.table.get(value)
        return 0 if known is ABSENT else most_bytes(known) if known.static_shape is not None else math.inf

    for op in operations:
        if not op.operands or not constant.issuperset(op.operands) or not graph.dialects.meaning(op).evaluate:
            continue
        size = sum(map(size_of, op.results))
        freed = sum(size_of(value) for value in stored.intersection(op.operands) if graph.single_use(value))
        if size < math.inf and (size > graph.fold_limit + freed or not held_back.isdisjoint(op.operands)):
            constant.update(op.results)
            held_back.update(op.results)
            report.unfolded_nodes += 1
            report.unfolded_bytes = max(report.unfolded_bytes, int(size))


def _settle_constants(operations: Sequence[Operation], graph: Graph, *, as_initializers: bool) -> None:
    """An initializer is one node less. Before opset 9 a Constant node holds only floats, and a subgraph of that
    age has no initializers, so its constants go to the main graph."""
    versions = Opsets.around(graph.root).versions
    top = graph.root.regions[0].first_block if versions and versions.get("", 9) < 9 else None
    for op in operations:
        if type(op) is ConstantOp:
            is_moved = top is not None and op.parent is not top
            if as_initializers or is_moved:
                op.attributes.pop(CONSTANT_NODE, None)
            if is_moved and top is not None and top.first_op is not None:
                op.detach()
                top.insert_op_before(op, top.first_op)
    if as_initializers and versions is not None and top is None:
        copy_yielded_constants(operations, graph)


def _default_fold_limit(module: ModuleOp) -> int:
    """A small share of the weights, rounded so that a second run chooses the same."""
    weights = widened = 0
    for op in chain.from_iterable(map(operations_in, module.body.ops)):
        if type(op) is ConstantOp and (tensor := op.tensor) is not None and not tensor.is_splat:
            weights += tensor.nbytes
            if tensor.dtype is F16 and (use := op.results[0].first_use) and use.operation.name == "onnx.Cast":
                widened += tensor.nbytes
    if 2 * widened > weights:
        return _FOLD_LIMIT_OF_HALVED_WEIGHTS
    return max(MIN_FOLD_LIMIT, 1 << max((weights // _SHARE_OF_WEIGHTS).bit_length() - 1, 0))


def _declared_arguments(function: FuncOp, by_name: bool = False) -> list[Fact]:
    """Each axis has a symbol of its own, as runtimes accept unequal sizes of one name.

    In text that states no opset, as onnx-mlir's, a shared name is a promise, and so is one symbol.
    """
    sized = cache(symbol) if by_name or Opsets.around(function).versions is None else symbol
    arguments = []
    for type_, notes in zip(function.function_type.inputs, functions.argument_notes(function)):
        names = {axis: name for axis, name in functions.dim_names(notes).items() if name not in ("", "?")}
        named = [sized(names[axis]) if axis in names else None for axis in range(max(names, default=-1) + 1)]
        arguments.append(ABSENT if type_.name == "none" else fact_of(type_, named))
    return arguments


def _joined(sites: Sequence[Sequence[Fact]], function: FuncOp) -> list[Fact]:
    count = len(function.args)
    joined = None
    for site in sites:
        padded = [*site, *[ABSENT] * count][:count]
        joined = padded if joined is None else join_paths(joined, padded)
    assert joined is not None
    return [meet(found, fact_of(argument.type)) or found for found, argument in zip(joined, function.args)]
