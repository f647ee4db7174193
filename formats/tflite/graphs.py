"""Translates a TFLite subgraph operator by operator, and the operators that run other subgraphs."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from xdsl.ir import Block, OpResult, SSAValue

from ...dialects.onnx.attributes import encode
from ...dialects.onnx.limits import MAX_SUBGRAPH_DEPTH
from ...dialects.onnx.node import RESULT_NAMES
from ...dialects.onnx.operations import YieldOp
from ...values import fact as facts
from ...values.dim import fresh
from ...values.dtypes import BOOL, I64
from ...values.errors import FormatError, InvalidModelError, UnsupportedError, XonnxError
from ...values.fact import Fact
from ...values.tensor import Tensor
from . import verbatim
from .builder import Builder, Value
from .file import Operator, Slot, Subgraph
from .sparse import densified
from .state import Variable, tensor_variable
from .step import TRANSLATIONS, Held, Step, quantized, stored, translates

__all__ = ["Translator", "declared_fact", "reachable"]

_CALLED = (
    "CondSubgraphIndex",
    "BodySubgraphIndex",
    "ThenSubgraphIndex",
    "ElseSubgraphIndex",
    "DecompositionSubgraphIndex",
)

# Each call copies its subgraph, so nested calls can multiply a small file without end.
_COPIES_PER_OPERATOR = 16
_FREE_OPERATORS = 4096
# Likewise, any number of tensors may share one buffer.
_COPIES_PER_BYTE = 4
_FREE_BYTES = 1 << 28


def declared_fact(slot: Slot, tells_ranks: bool = False) -> Fact:
    """With `tells_ranks`, an empty shape is a scalar's only if the tensor says that it has a rank."""
    if tells_ranks and not slot.shape and not slot.has_rank:
        return facts.tensor(slot.dtype)
    return facts.tensor(slot.dtype, [fresh() if size is None else size for size in slot.shape])


def reachable(
    subgraphs: Sequence[Subgraph], roots: Iterable[int], *, with_initializers: bool = False
) -> list[Subgraph]:
    found, keys = [], (*_CALLED, "InitSubgraphIndex") if with_initializers else _CALLED
    pending, seen = list(roots), set()
    for index in pending:
        if index not in seen and 0 <= index < len(subgraphs):
            seen.add(index)
            found.append(graph := subgraphs[index])
            pending += (op.options[key] for op in graph.operators for key in keys if key in op.options)
    return found


class Translator:
    """`state` has each variable's present value, and `inputs` the argument that gives its first."""

    def __init__(self, subgraphs: Sequence[Subgraph], file_size: int, *, is_verbatim: bool) -> None:
        self.subgraphs, self.is_verbatim = subgraphs, is_verbatim
        self.has_kept = False
        self.restarted()
        self.operators_left = _FREE_OPERATORS + _COPIES_PER_OPERATOR * sum(
            len(graph.operators) + 1 for graph in subgraphs
        )
        self.bytes_left = _FREE_BYTES + _COPIES_PER_BYTE * file_size
        self._permuted: dict[tuple[Tensor, tuple[int, ...]], Tensor] = {}

    def restarted(self) -> Translator:
        """For another function. The limits are those of the whole file."""
        self.builder = Builder()
        self.top = self.builder.block
        self.active: list[int] = []
        self.handles: dict[Variable, int] = {}
        self.state: dict[Variable, Value] = {}
        self.inputs: dict[Variable, Value] = {}
        self.assigned_shapes: dict[Variable, set[tuple[int | None, ...]]] = {}
        return self

    def add_state(self, variable: Variable, known: Fact) -> None:
        self.state[variable] = self.inputs[variable] = self.builder.argument(known, self.top)

    def read(self, variable: Variable, slot: Slot) -> Value:
        """A variable without an initial value is one that another signature assigns."""
        if variable not in self.state:
            if variable in self.inputs:
                self.state[variable] = self.inputs[variable]
            else:
                self.add_state(variable, declared_fact(slot, tells_ranks=True))
        return self.state[variable]

    def changed_by(self, *indices: int) -> list[Variable]:
        """The variables that a branch or a loop has to pass on."""
        graphs = reachable(self.subgraphs, indices)
        assigns = any(op.name == "ASSIGN_VARIABLE" for graph in graphs for op in graph.operators)
        numbers = {graph.index for graph in graphs}
        return [v for v in self.state if (v.place[0] in numbers if v.place else assigns)]

    def copied(self, weights: Tensor) -> Tensor:
        self.bytes_left -= weights.nbytes
        if self.bytes_left < 0:
            raise FormatError("the weights expand past the limit of 256 MB and 4 times the file's size")
        return weights

    def permuted(self, weights: Tensor, perm: Sequence[int]) -> Tensor:
        moving = [axis for axis in perm if weights.shape[axis] != 1]
        if moving == sorted(moving):
            return weights.reshaped([weights.shape[axis] for axis in perm])
        key = weights, tuple(perm)
        if key not in self._permuted:
            self._permuted[key] = self.copied(Tensor.of(weights.array.transpose(perm).copy()))
        return self._permuted[key]

    def subgraph(self, index: int) -> Subgraph:
        if not 0 <= index < len(self.subgraphs):
            raise InvalidModelError(f"there is no subgraph {index}")
        return self.subgraphs[index]

    def inline(self, index: int, arguments: Sequence[Value]) -> list[Value]:
        """Emits a subgraph into the current block. Arguments and results are as stored."""
        graph = self.subgraph(index)
        if index in self.active:
            raise InvalidModelError(f"subgraph {index} runs itself")
        if len(self.active) >= MAX_SUBGRAPH_DEPTH:
            raise FormatError(f"subgraphs are nested past the limit of {MAX_SUBGRAPH_DEPTH}")
        self.operators_left -= len(graph.operators) + 1
        if self.operators_left < 0:
            raise FormatError(f"subgraphs are run from over {_COPIES_PER_OPERATOR} places on average")
        wanted = [graph.slots[tensor].dtype for tensor in graph.inputs]
        if wanted != (given := list(map(self.builder.dtype, arguments))):
            raise InvalidModelError(f"subgraph {index} takes {wanted}, and is given {given}")
        scope = Scope(self, graph, arguments)
        self.active.append(index)
        for number, operator in enumerate(graph.operators):
            try:
                scope.translate(operator)
            except XonnxError as error:
                made = f", which makes {graph.slots[operator.outputs[0]].name!r}" if operator.outputs else ""
                error.message = f"operator {number} ({operator.name}){made}: {error.message}"
                raise
        self.active.pop()
        return [scope.stored(tensor) for tensor in graph.outputs]

    def body(self, fill: Callable[[], Sequence[Value]]) -> tuple[Block, Sequence[Value]]:
        """A new block that yields what `fill` returns."""
        builder = self.builder
        outer, builder.block = builder.block, Block()
        before, results = dict(self.state), fill()
        for variable, x in self.state.items():
            if variable not in before and x is not self.inputs.get(variable):
                raise UnsupportedError(
                    f"the variable {variable.name!r} is first assigned in a branch or a loop"
                )
        self.state = {v: x for v, x in self.inputs.items() if v not in before} | before
        inner, builder.block = builder.block, outer
        inner.add_op(YieldOp.make(results, ()))
        return inner, results


class Scope:
    """The tensors of one run of a subgraph."""

    def __init__(self, translator: Translator, graph: Subgraph, arguments: Sequence[Value]) -> None:
        self.translator, self.graph, self.builder = translator, graph, translator.builder
        self._held = {i: Held(x, graph.slots[i].quantization) for i, x in zip(graph.inputs, arguments)}
        self._stored: dict[int, Value] = {}

    def _variable(self, index: int) -> Variable | None:
        is_state = self.graph.slots[index].is_variable and index not in self._held
        variable = tensor_variable(self.graph, index) if is_state else None
        return variable if variable in self.translator.state else None

    def update(self, index: int, x: Value) -> None:
        if (variable := self._variable(index)) is None:
            raise UnsupportedError(f"its state {self.graph.slots[index].name!r} is no variable tensor")
        self.translator.state[variable] = x

    def held(self, index: int) -> Held:
        if variable := self._variable(index):
            return Held(self.translator.state[variable])
        if index not in self._held:
            slot = self.graph.slots[index]
            if slot.contents is None:
                raise InvalidModelError(f"tensor {index} ({slot.name!r}) is read before it is written")
            self._held[index] = Held(self._dense(slot, slot.contents), slot.quantization)
        return self._held[index]

    def _dense(self, slot: Slot, contents: Tensor) -> Tensor:
        if slot.sparsity is None:
            return contents
        return self.translator.copied(densified(contents, [size or 0 for size in slot.shape], slot.sparsity))

    def stored(self, index: int) -> Value:
        if variable := self._variable(index):
            return self.translator.state[variable]
        if index not in self._stored:
            slot = self.graph.slots[index]
            self._stored[index] = x = stored(self.builder, self.held(index), slot)
            _name(x, slot.name)
        return self._stored[index]

    def translate(self, operator: Operator) -> None:
        is_nested = len(self.translator.active) > 1
        if not (self.translator.is_verbatim and verbatim.is_kept(operator, self.graph, is_nested)):
            return self._translate(operator)
        builder, given = self.builder, [index for index in operator.inputs if index != -1]
        operands = [self.stored(index) for index in given]
        variables = [index for index in given if self.graph.slots[index].is_variable]
        self._translate(operator)  # for the facts of its results
        results = [self.stored(index) for index in operator.outputs]
        if all(builder.facts[x].items is not None for x in results):  # sizes, which later operators need
            return None
        known = [[builder.facts[x] for x in side] for side in (operands, results)]
        attributes = {"operator": verbatim.described(operator, self.graph, *known)}
        self.translator.has_kept = True
        made = builder.emit_all(verbatim.KIND, operands, attributes, len(results) + len(variables))
        for index, x in zip(operator.outputs, made):
            _name(x, self.graph.slots[index].name)
            self._held[index], self._stored[index] = Held(x, self.graph.slots[index].quantization), x
        for index, x in zip(variables, made[len(results) :]):
            self.update(index, x)

    def _translate(self, operator: Operator) -> None:
        builder, step = self.builder, Step(self, operator)
        made = TRANSLATIONS[operator.name](step)
        step.refuse_unread_options()
        results = [made] if isinstance(made, SSAValue | Held) else made
        if len(results) != len(operator.outputs):
            raise InvalidModelError(f"it has {len(operator.outputs)} outputs, not {len(results)}")
        for index, result in zip(operator.outputs, results):
            slot = self.graph.slots[index]
            if slot.is_variable:
                raise UnsupportedError(f"its result {slot.name!r} is a variable tensor")
            held = result if isinstance(result, Held) else quantized(builder, result, slot)
            if isinstance(x := held.data, SSAValue):
                _name(x, slot.name)
                if builder.facts[x].shape is None and (slot.shape or slot.has_rank):
                    builder.describe(x, facts.tensor(builder.dtype(x), [fresh() for _ in slot.shape]))
            self._held[index] = held
            self._stored.pop(index, None)


def _name(x: Value, name: str) -> None:
    if name and isinstance(x, OpResult) and len(x.op.results) == 1:
        x.op.attributes.setdefault(RESULT_NAMES, encode([name]))


def _of_any_size(*alternatives: Fact) -> Fact:
    first, ranks = alternatives[0], {None if f.shape is None else len(f.shape) for f in alternatives}
    if any(other.dtype is not first.dtype for other in alternatives):
        raise InvalidModelError(f"a value is of two types: {', '.join(map(str, alternatives))}")
    return facts.tensor(
        first.dtype, None if len(ranks) > 1 or first.shape is None else [fresh() for _ in first.shape]
    )


def _stored_inputs(step: Step) -> list[Value]:
    return [step.stored(index) for index in range(len(step.operator.inputs))]


def _as_stored(step: Step, results: Sequence[Value]) -> list[Held]:
    slots = [step.scope.graph.slots[index] for index in step.operator.outputs]
    if (wanted := [slot.dtype for slot in slots]) != (given := list(map(step.builder.dtype, results))):
        raise InvalidModelError(f"its outputs are {wanted}, and its subgraph gives {given}")
    return [Held(x, slot.quantization) for x, slot in zip(results, slots)]


def _condition(builder: Builder, values: Sequence[Value]) -> Value:
    if len(values) != 1 or builder.dtype(values[0]) is not BOOL:
        raise InvalidModelError("the condition must be one bool")
    return builder.scalar(values[0])


@translates("STABLEHLO_COMPOSITE")
def composite(step: Step) -> list[Held]:
    index = step.option("DecompositionSubgraphIndex")
    return _as_stored(step, step.scope.translator.inline(index, _stored_inputs(step)))


@translates("IF")
def conditional(step: Step) -> list[Held]:
    builder, translator = step.builder, step.scope.translator
    condition, arguments = _condition(builder, [step.stored(0)]), _stored_inputs(step)[1:]
    branches = step.option("ThenSubgraphIndex"), step.option("ElseSubgraphIndex")
    variables = translator.changed_by(*branches)

    def run(index: int) -> list[Value]:
        return [*translator.inline(index, arguments), *(translator.state[v] for v in variables)]

    (then, ours), (otherwise, theirs) = (translator.body(partial(run, index)) for index in branches)
    if len(ours) != len(theirs):
        raise InvalidModelError(f"its branches have {len(ours)} and {len(theirs)} outputs")
    results = [_of_any_size(builder.facts[a], builder.facts[b]) for a, b in zip(ours, theirs)]
    made = builder.emit_with_bodies("If", [condition], [then, otherwise], results)
    count = len(made) - len(variables)
    translator.state.update(zip(variables, made[count:]))
    return _as_stored(step, made[:count])


@translates("WHILE")
def loop(step: Step) -> list[Held]:
    builder, translator, initial = step.builder, step.scope.translator, _stored_inputs(step)
    graph = translator.subgraph(step.option("BodySubgraphIndex"))
    if not len(initial) == len(graph.inputs) == len(graph.outputs):
        raise InvalidModelError(f"its body must take and return {len(initial)} values")
    # Converters pass weights and axes through the loop. Read from outside it, they stay constants.
    carried = [index for index, (x, y) in enumerate(zip(graph.inputs, graph.outputs)) if x != y]
    if translator.changed_by(step.option("CondSubgraphIndex")):
        raise UnsupportedError("its condition changes a variable")
    variables = translator.changed_by(graph.index)
    first_values = [*(initial[index] for index in carried), *(translator.state[v] for v in variables)]
    if not first_values:
        raise InvalidModelError("its body changes nothing")

    def state(changed: Sequence[Value]) -> list[Value]:
        return list((dict(enumerate(initial)) | dict(zip(carried, changed))).values())

    def goes_on(values: Sequence[Value]) -> Value:
        return _condition(builder, translator.inline(step.option("CondSubgraphIndex"), values))

    def trip() -> list[Value]:
        builder.argument(facts.tensor(I64, ()))
        builder.argument(facts.tensor(BOOL, ()))
        before = [builder.argument(_of_any_size(builder.facts[x])) for x in first_values]
        translator.state.update(zip(variables, before[len(carried) :]))
        after = translator.inline(graph.index, state(before))
        return [goes_on(after), *(after[i] for i in carried), *(translator.state[v] for v in variables)]

    operands = [None, goes_on(initial), *first_values]
    body, (_, *final) = translator.body(trip)
    results = []
    for index, (x, last) in enumerate(zip(first_values, final)):
        first, then = builder.facts[x], builder.facts[last]
        results.append(_of_any_size(first, then))
        if results[-1].shape is None and None not in (first.shape, then.shape):
            raise UnsupportedError(f"the rank of value {index} changes from one trip to the next")
    made = builder.emit_with_bodies("Loop", operands, [body], results)
    translator.state.update(zip(variables, made[len(carried) :]))
    return _as_stored(step, state(made))
