"""Draws a module for Graphviz: regions as clusters, and shapes on the edges."""

from __future__ import annotations

from itertools import count

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, OpResult, SSAValue

from ..dialects.onnx import functions
from ..dialects.onnx.attributes import decode
from ..dialects.onnx.node import REGION_NAMES, RESULT_DIMS, is_absent
from ..dialects.onnx.operations import ConstantOp, OnnxOp
from ..dialects.onnx.types import fact_of

_MAX_SHOWN_ELEMENTS = 6
_MAX_LABEL = 80


def print_dot(module: ModuleOp) -> str:
    return _Drawing().draw(module)


def _quoted(*lines: str) -> str:
    """Backslashes and quotes would be Graphviz's own syntax, and `&` would start an entity."""

    def escaped(line: str) -> str:
        line = "".join(c if c.isprintable() else "?" for c in line)
        line = line if len(line) <= _MAX_LABEL else line[: _MAX_LABEL - 3] + "..."
        return line.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")

    return '"' + "\\n".join(escaped(line) for line in lines if line) + '"'


class _Drawing:
    def __init__(self) -> None:
        self.lines = ["digraph model {", '  node [shape=box, style=rounded, fontname="sans-serif"];']
        self.lines += ['  edge [fontname="sans-serif", fontsize=10];', '  fontname="sans-serif";']
        self.edges: list[str] = []  # drawn last: an edge inside a cluster would pull both ends into it
        self.sources: dict[SSAValue, str] = {}
        self.size_names: dict[SSAValue, dict[int, str]] = {}
        self.numbers = count()

    def draw(self, module: ModuleOp) -> str:
        bodies = [f for f in functions.functions_of(module).values() if f.body.blocks]
        for function in bodies:
            if len(bodies) > 1:
                self._open_cluster(f"@{function.sym_name.data}")
            self._function(function)
            self.lines += ["  }"] * (len(bodies) > 1)
        return "\n".join([*self.lines, *self.edges, "}", ""])

    def _open_cluster(self, label: str) -> None:
        self.lines.append(f"  subgraph cluster_{next(self.numbers)} {{ label={_quoted(label)}; color=gray;")

    def _node(self, *label: str, style: str = "") -> str:
        name = f"n{next(self.numbers)}"
        self.lines.append(f"  {name} [label={_quoted(*label)}{style}];")
        return name

    def _edge(self, value: SSAValue, target: str) -> None:
        if value in self.sources:
            self.edges.append(f"  {self.sources[value]} -> {target} [label={_quoted(self._shape(value))}];")

    def _shape(self, value: SSAValue) -> str:
        known, names = fact_of(value.type), self.size_names.get(value, {})
        if isinstance(value, OpResult) and RESULT_DIMS in value.op.attributes:
            rows = decode(value.op.attributes[RESULT_DIMS])
            names = dict(enumerate(rows[value.index])) if value.index < len(rows) else {}
        if known.shape is None:
            return "" if known.kind == "unknown" else repr(known)
        sizes = [
            str(s) if isinstance(s, int) else names.get(axis) or "?" for axis, s in enumerate(known.shape)
        ]
        return f"{known.dtype}[{', '.join(sizes)}]"

    def _function(self, function: FuncOp) -> None:
        for name, argument, notes in zip(
            functions.input_names(function), function.args, functions.argument_notes(function)
        ):
            self.sources[argument] = self._node(name, style=", shape=ellipse")
            self.size_names[argument] = functions.dim_names(notes)
        for block in function.body.blocks:
            for name, value in zip(functions.output_names(function), self._block(block)):
                self._edge(value, self._node(name, style=", shape=ellipse, peripheries=2"))

    def _block(self, block: Block) -> list[SSAValue]:
        for op in block.ops:
            if op is block.last_op:
                return list(op.operands)
            if not isinstance(op, ConstantOp) and not (op.results and all(map(is_absent, op.results))):
                self._operation(op)
        return []

    def _operation(self, op: Operation) -> None:
        kind, name = (op.kind.lstrip("."), op.node_name) if isinstance(op, OnnxOp) else (op.name, "")
        constants = [
            f"{index}: {text}" for index, value in enumerate(op.operands) if (text := self._constant(value))
        ]
        node = self._node(kind, name, *constants)
        for operand in op.operands:
            self._edge(operand, node)
        self.sources.update(dict.fromkeys(op.results, node))
        for index, region in enumerate(op.regions):
            self._open_cluster(f"{kind} {REGION_NAMES[kind][index] if kind in REGION_NAMES else index}")
            for block in region.blocks:
                for argument in block.args:
                    self.sources[argument] = self._node(f"argument {argument.index}", style=", shape=plain")
                yielded = self._block(block)
                end = self._node("yield", style=", shape=plain")
                for value in yielded:
                    self._edge(value, end)
                self.edges.append(f"  {end} -> {node} [style=dashed];")
            self.lines.append("  }")

    def _constant(self, value: SSAValue) -> str:
        tensor = value.owner.tensor if isinstance(value.owner, ConstantOp) else None
        if tensor is None:
            return ""
        is_small = tensor.size <= _MAX_SHOWN_ELEMENTS and tensor.dtype.is_native
        return str(tensor.array) if is_small else self._shape(value)
