"""Translates a TFLite subgraph operator by operator, and the operators that run other subgraphs."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from xdsl.ir import Block, OpResult, SSAValue

from ...dialects.onnx.attributes import encode
from ...dialects.onnx.limits import MAX_SUBGRAPH_DEPTH
from ...dialects.onnx.operations import RESULT_NAMES, YieldOp
from ...values import fact as facts
from ...values.dim import fresh
from ...values.dtypes import BOOL, I64
from ...values.errors import FormatError, InvalidModelError, UnsupportedError, XonnxError
from ...values.fact import Fact
from ...values.tensor import Tensor
from .builder import Builder, Value
from .file import Operator, Slot, Subgraph
from .sparse import densified
from .step import TRANSLATIONS, Held, Step, quantized, stored, translates

__all__ = ["CALLED", "Translator", "declared_fact"]

CALLED = (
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


def declared_fact(slot: Slot) -> Fact:
    return facts.tensor(slot.dtype, [fresh() if size is None else size for size in slot.shape])


class Translator:
    def __init__(self, subgraphs: Sequence[Subgraph], file_size: int) -> None:
        self.subgraphs, self.builder = subgraphs, Builder()
        self.active: list[int] = []
        self.operators_left = _FREE_OPERATORS + _COPIES_PER_OPERATOR * sum(
            len(graph.operators) + 1 for graph in subgraphs
        )
        self.bytes_left = _FREE_BYTES + _COPIES_PER_BYTE * file_size
        self._permuted: dict[tuple[Tensor, tuple[int, ...]], Tensor] = {}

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
        results = fill()
        inner, builder.block = builder.block, outer
        inner.add_op(YieldOp.make(results, ()))
        return inner, results


class Scope:
    """The tensors of one run of a subgraph."""

    def __init__(self, translator: Translator, graph: Subgraph, arguments: Sequence[Value]) -> None:
        self.translator, self.graph, self.builder = translator, graph, translator.builder
        self._held = {i: Held(x, graph.slots[i].quantization) for i, x in zip(graph.inputs, arguments)}
        self._stored: dict[int, Value] = {}

    def held(self, index: int) -> Held:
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
        if index not in self._stored:
            slot = self.graph.slots[index]
            self._stored[index] = x = stored(self.builder, self.held(index), slot)
            _name(x, slot.name)
        return self._stored[index]

    def translate(self, operator: Operator) -> None:
        if not operator.outputs:
            raise InvalidModelError("it has no outputs")
        builder, made = self.builder, TRANSLATIONS[operator.name](Step(self, operator))
        results = [made] if isinstance(made, SSAValue | Held) else made
        if len(results) != len(operator.outputs):
            raise InvalidModelError(f"it has {len(operator.outputs)} outputs, not {len(results)}")
        for index, result in zip(operator.outputs, results):
            slot = self.graph.slots[index]
            held = result if isinstance(result, Held) else quantized(builder, result, slot)
            if isinstance(x := held.data, SSAValue):
                _name(x, slot.name)
                # An empty declared shape may mean a scalar, or nothing.
                if builder.facts[x].shape is None and slot.shape:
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
    then, ours = translator.body(lambda: translator.inline(step.option("ThenSubgraphIndex"), arguments))
    otherwise, theirs = translator.body(
        lambda: translator.inline(step.option("ElseSubgraphIndex"), arguments)
    )
    if len(ours) != len(theirs):
        raise InvalidModelError(f"its branches have {len(ours)} and {len(theirs)} outputs")
    results = [_of_any_size(builder.facts[a], builder.facts[b]) for a, b in zip(ours, theirs)]
    return _as_stored(step, builder.emit_with_bodies("If", [condition], [then, otherwise], results))


@translates("WHILE")
def loop(step: Step) -> list[Held]:
    builder, translator, initial = step.builder, step.scope.translator, _stored_inputs(step)
    graph = translator.subgraph(step.option("BodySubgraphIndex"))
    if not len(initial) == len(graph.inputs) == len(graph.outputs):
        raise InvalidModelError(f"its body must take and return {len(initial)} values")
    # Converters pass weights and axes through the loop. Read from outside it, they stay constants.
    carried = [index for index, (x, y) in enumerate(zip(graph.inputs, graph.outputs)) if x != y]
    if not carried:
        raise InvalidModelError("its body changes nothing")

    def state(changed: Sequence[Value]) -> list[Value]:
        return list((dict(enumerate(initial)) | dict(zip(carried, changed))).values())

    def goes_on(values: Sequence[Value]) -> Value:
        return _condition(builder, translator.inline(step.option("CondSubgraphIndex"), values))

    def trip() -> list[Value]:
        builder.argument(facts.tensor(I64, ()))
        builder.argument(facts.tensor(BOOL, ()))
        before = state([builder.argument(_of_any_size(builder.facts[initial[index]])) for index in carried])
        after = translator.inline(step.option("BodySubgraphIndex"), before)
        return [goes_on(after), *(after[index] for index in carried)]

    operands = [None, goes_on(initial), *(initial[index] for index in carried)]
    body, (_, *final) = translator.body(trip)
    results = []
    for index, last in zip(carried, final):
        first, then = builder.facts[initial[index]], builder.facts[last]
        results.append(_of_any_size(first, then))
        if results[-1].shape is None and None not in (first.shape, then.shape):
            raise UnsupportedError(f"the rank of value {index} changes from one trip to the next")
    return _as_stored(step, state(builder.emit_with_bodies("Loop", operands, [body], results)))
