"""Turns a legal module into the plan of its file: a subgraph for each signature, its variables and its metadata."""

from __future__ import annotations

from dataclasses import replace

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import SSAValue

from ...dialects.onnx import functions
from ...dialects.onnx.annotations import Notes, notes_at, text_at
from ...dialects.onnx.attributes import decode
from ...dialects.onnx.types import fact_of
from ...formats.tflite import verbatim
from ...formats.tflite.plan import Entry, Plan, PlannedGraph, PlannedOperator
from ...passes.edits import signatures as keys
from ...passes.framework.graph import Graph
from ...passes.framework.options import SHAPE_INFERENCE, Options
from ...passes.framework.transform import transform
from ...values.dtypes import I32
from ...values.errors import UnsupportedError
from ...values.tensor import Tensor
from .emitter import Array, Emitter
from .integers import labelled, one_scale
from .node import shape_of
from .tracer import Tracer

DEFAULT_KEY = "serving_default"

# They allocate their result themselves, unless all that sets its size is constant.
_ALLOCATING = (
    "BROADCAST_TO IF PAD PADV2 RANGE RESHAPE SLICE SPLIT_V STRIDED_SLICE TILE TOPK_V2 WHERE WHILE".split()
)

Variable = tuple[str, str, str]


def entry_points(module: ModuleOp) -> list[FuncOp]:
    main = functions.main_function(module)
    return [main, *(function for function in keys.signatures_of(module).values() if function is not main)]


def plan_of(module: ModuleOp, options: Options) -> Plan:
    module, defaults = module.clone(), dict[Variable, Tensor]()
    entries: dict[FuncOp, Entry | None] = dict.fromkeys(entry_points(module))

    def trace(graph: Graph) -> None:
        if isinstance(graph.root, FuncOp) and graph.root in entries:
            entries[graph.root] = _Signature(graph, graph.root, defaults).entry()

    transform(module, replace(options.unlimited(SHAPE_INFERENCE), inspect=trace))
    found = [entry for entry in entries.values() if entry is not None]
    if defaults:
        start = PlannedOperator("CALL_ONCE", [], [], {"InitSubgraphIndex": _initializer(defaults)})
        for entry in found:
            entry.graph.operators.insert(0, start)
    metadata, files = (
        {name: decode(data).raw for name, data in notes_at(module.attributes, key).items()}
        for key in (keys.METADATA, keys.FILES)
    )
    return Plan(found, metadata, files)


def _handle(emitter: Emitter, variable: Variable) -> Array:
    name, container, place = variable
    options = {"SharedName": f"{name}@{place}" if place else name, "Container": container}
    handle = emitter.emit("VAR_HANDLE", [], I32, (), **options)
    handle.type_name = "RESOURCE"
    return handle


def _assign(variable: Variable, x: Array) -> None:
    x.emitter.add(PlannedOperator("ASSIGN_VARIABLE", [_handle(x.emitter, variable), x], []))


def _initializer(defaults: dict[Variable, Tensor]) -> PlannedGraph:
    emitter = Emitter()

    def fill() -> list[Array]:
        for variable, value in defaults.items():
            _assign(variable, emitter.constant(value))
        return []

    return emitter.subgraph("initialize", [], fill)


def _variable(notes: Notes) -> Variable | None:
    return decode(notes[keys.VARIABLE]) if keys.VARIABLE in notes else None


def _readable(x: Array) -> Array:
    """LiteRT cannot fetch an empty tensor that was declared so, or whose operator allocates it. It can fetch a copy."""
    op = x.made_by(*_ALLOCATING)
    is_sized_late = (
        op and op.version is None and (op.name == "WHERE" or any(y.data is None for y in op.inputs[1:]))
    )
    if 0 not in x.shape and not (is_sized_late and None in x.shape):
        return x
    x = x.copy(quantization=x.quantization)
    x.shape = tuple(size or None for size in x.shape)
    return x


def _with_scale(x: Array, notes: Notes) -> Array:
    return labelled(x, one_scale(*decode(notes[keys.QUANTIZATION]))) if keys.QUANTIZATION in notes else x


class _Signature:
    """`defaults` collects the initial values of the file's resource variables."""

    def __init__(self, graph: Graph, function: FuncOp, defaults: dict[Variable, Tensor]) -> None:
        self.graph, self.function, self.defaults = graph, function, defaults
        self.tracer, self.block = Tracer(graph), function.body.block
        assert self.block.last_op is not None
        self.inputs = list(
            zip(self.block.args, functions.input_names(function), functions.argument_notes(function))
        )
        returned = self.block.last_op.operands
        self.outputs = list(zip(returned, functions.output_names(function), functions.result_notes(function)))
        self.final = {variable: x for x, _, notes in self.outputs if (variable := _variable(notes))}
        self.ports: list[Array] = []

    def entry(self) -> Entry:
        attributes = self.function.attributes
        graph = self.tracer.emitter.subgraph(text_at(attributes, functions.NAME, "main"), [], self._fill)
        graph.inputs = self.ports
        inputs, outputs = (
            [text_at(notes, keys.SIGNED_AS, name) for _, name, notes in side if keys.VARIABLE not in notes]
            for side in (self.inputs, self.outputs)
        )
        return Entry(text_at(attributes, keys.SIGNATURE, DEFAULT_KEY), graph, inputs, outputs)

    def _fill(self) -> list[Array]:
        self.graph.current = self.graph.cursor = self.block.last_op  # pyright: ignore[reportAttributeAccessIssue]
        results, ports = self.tracer.block(self.block, [self._argument(*entry) for entry in self.inputs]), []
        for x, (value, name, notes) in zip(results, self.outputs):
            if (variable := _variable(notes)) is None:
                ports.append((_with_scale(_readable(x), notes), name, shape_of(self.graph.fact(value))))
            elif not x.is_variable:
                _assign(variable, x)
        own = self.tracer.emitter.own_results([x for x, _, _ in ports])
        for x, (_, name, shape) in zip(own, ports):
            x.name, x.shape = (
                name,
                tuple(size or other for size, other in zip(shape, x.shape)),
            )
        return own

    def _argument(self, value: SSAValue, name: str, notes: Notes) -> Array:
        x, variable = self.tracer.placeholder(self.graph.fact(value)), _variable(notes)
        x.name = name
        if variable is None:
            x.shape = shape_of(fact_of(value.type))  # not what its readers force it to be
            self.ports.append(_with_scale(x, notes))
        elif variable[2] and any(getattr(use.operation, "kind", "") == verbatim.KIND for use in value.uses):
            x.is_variable = True
        elif variable not in self.final:
            raise UnsupportedError(f"the state {name!r} is no longer returned, so it cannot be a variable")
        else:
            if functions.DEFAULT in notes:
                self.defaults[variable] = decode(notes[functions.DEFAULT])
            # LiteRT resizes the result of a read only if it is declared without sizes.
            read = x.emitter.array(x.dtype, ()) if None in x.shape else x
            x.emitter.add(PlannedOperator("READ_VARIABLE", [_handle(x.emitter, variable)], [read]))
            if read is not x:
                x.emitter.add(PlannedOperator("CAST", [read], [x]))
        return x
