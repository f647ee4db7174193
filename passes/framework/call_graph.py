"""Which function calls which."""

from __future__ import annotations

from collections import Counter

from xdsl.dialects import func
from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, ModuleOp, SymbolRefAttr
from xdsl.ir import Attribute, Operation
from xdsl.rewriter import Rewriter

from ...dialects.detection.marks import mark_of
from ...dialects.onnx.functions import MAIN, NAME, is_private
from ...dialects.onnx.node import CALLEE
from ...dialects.onnx.operations import CallOp, OnnxOp


class CallGraph:
    """Turns each `func.call` of an ONNX function into `onnx.Call`, whose types may be refined.

    ONNX has no recursion, so the calls of a recursive function stay, and with them its type.
    """

    def __init__(self, module: ModuleOp, functions: dict[str, func.FuncOp]) -> None:
        self.module, self.functions = module, functions
        self.pinned: set[str] = set()  # named by something other than a call of ours
        self._entry_points = {
            name
            for op in module.body.ops
            if getattr(op, "kind", "") == "EntryPoint"
            for name in _symbols_in(op.properties.get("func"))
        }
        self._callees: dict[str, list[str]] = {name: [] for name in functions}
        self._calls: Counter[str] = Counter()  # by callee
        self.callers_first = list(functions.values())
        self._has_public = not all(map(is_private, functions.values()))
        if len(functions) < 2 and not any(map(is_private, functions.values())):
            return
        for name, function in functions.items():
            called = (_callee_of(op) for op in function.walk())
            self._callees[name] = [callee for callee in called if callee in functions]
            self._calls.update(self._callees[name])
        recursive = self._sort() if any(self._callees.values()) else set()
        convertible = {name for name in functions if name not in recursive and self._is_onnx(name)}
        for top in module.body.ops:
            for op in list(top.walk()):
                if (
                    isinstance(op, func.CallOp)
                    and isinstance(top, func.FuncOp)
                    and _callee_of(op) in convertible
                ):
                    notes = {CALLEE: op.callee, **op.attributes}
                    Rewriter.replace_op(
                        op, CallOp.make(op.operands, op.result_types, {}, notes, (), op.location)
                    )
                elif (
                    not isinstance(op, OnnxOp) or op.kind == "EntryPoint" or not isinstance(top, func.FuncOp)
                ):
                    for attribute in (*op.properties.values(), *op.attributes.values()):
                        self.pinned.update(_symbols_in(attribute))

    def _is_onnx(self, name: str) -> bool:
        function = self.functions.get(name)
        if function is None:
            return False
        return mark_of(function) is not None or any(isinstance(op, OnnxOp) for op in function.walk())

    def _sort(self) -> set[str]:
        """Orders `callers_first`, and returns the recursive functions."""
        import networkx

        graph = networkx.DiGraph()
        graph.add_nodes_from(self._callees)
        graph.add_edges_from(
            (caller, callee) for caller, called in self._callees.items() for callee in called
        )
        groups = networkx.condensation(graph)
        position = {name: index for index, name in enumerate(self.functions)}
        members = {
            group: sorted(groups.nodes[group]["members"], key=position.__getitem__) for group in groups
        }
        ordered: list[str] = []
        recursive: set[str] = set()
        for group in networkx.lexicographical_topological_sort(groups, key=lambda g: position[members[g][0]]):
            ordered += members[group]
            if len(members[group]) > 1 or graph.has_edge(ordered[-1], ordered[-1]):
                recursive.update(members[group])
        self.callers_first = [self.functions[name] for name in ordered]
        return recursive

    def is_pinned(self, function: func.FuncOp) -> bool:
        """Whether an operation of another dialect relies on the function's type."""
        name = function.sym_name.data
        return name in self.pinned and name not in self._entry_points

    def has_known_callers(self, function: func.FuncOp) -> bool:
        name = function.sym_name.data
        return is_private(function) and name not in self.pinned

    def is_unused(self, function: func.FuncOp) -> bool:
        """Call it once its callers have been rewritten. A module of private functions alone keeps them."""
        name = function.sym_name.data
        if not self.has_known_callers(function) or name == MAIN or not self._has_public:
            return False
        if NAME not in function.attributes and not self._is_onnx(name):
            return False  # of another dialect
        return not self.is_called(function)

    def is_called(self, function: func.FuncOp) -> bool:
        return self._calls[function.sym_name.data] > 0

    def recount(self, function: func.FuncOp) -> None:
        """Call it after `function` was rewritten, which may have removed calls and brought in others."""
        name = function.sym_name.data
        if self._callees[name]:
            self._calls.subtract(self._callees[name])
            self._callees[name] = [op.callee for op in function.walk() if isinstance(op, CallOp)]
            self._calls.update(self._callees[name])

    def remove(self, function: func.FuncOp) -> None:
        name = function.sym_name.data
        self._calls.subtract(self._callees.pop(name))
        del self.functions[name]
        Rewriter.erase_op(function)


def _callee_of(op: Operation) -> str:
    return (
        op.callee.string_value()
        if isinstance(op, func.CallOp)
        else op.callee
        if isinstance(op, CallOp)
        else ""
    )


def _symbols_in(attribute: Attribute | None) -> list[str]:
    if isinstance(attribute, SymbolRefAttr):
        return [attribute.root_reference.data]
    if isinstance(attribute, ArrayAttr | DictionaryAttr):
        inner = attribute.data if isinstance(attribute, ArrayAttr) else attribute.data.values()
        return [name for item in inner for name in _symbols_in(item)]
    return []
