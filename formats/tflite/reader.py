"""Turns a .tflite file into a module of the onnx and detection dialects, with a function for each signature."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from importlib import import_module
from weakref import WeakKeyDictionary

from xdsl.dialects.builtin import DictionaryAttr, ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Block, Region

from ...dialects.onnx.annotations import IR_VERSION
from ...dialects.onnx.attributes import encode
from ...dialects.onnx.functions import DEFAULT, MAIN, NAME, set_notes
from ...dialects.onnx.operations import ReturnOp
from ...dialects.onnx.opsets import least_ir_version, state_opsets
from ...passes.edits import signatures as keys
from ...values import fact as facts
from ...values.dim import fresh
from ...values.dtypes import U8
from ...values.errors import InvalidModelError, UnsupportedError, XonnxError
from ...values.tensor import Tensor
from ..io.weights_in import WeightSource
from ..onnx.names import Names
from .builder import OPSET, UnknownRank, Value
from .file import Model, Signature, Subgraph, read_model
from .graphs import Translator, declared_fact, reachable
from .state import Variable, assigned_resources, initial_value, variables_in
from .step import TRANSLATIONS

__all__ = ["read_tflite", "read_verbatim"]

for _family in "elementwise layers resize movement indexing reductions recurrent detection".split():
    import_module(f".{_family}", __package__)

_sources: WeakKeyDictionary[ModuleOp, tuple[Model, int]] = WeakKeyDictionary()


def read_tflite(data: memoryview, source: WeightSource | None = None) -> ModuleOp:
    model = read_model(data, source or WeightSource())
    module = _Module(model, is_verbatim=False).build()
    _sources[module] = model, _fingerprint(module)
    return module


def read_verbatim(module: ModuleOp) -> ModuleOp | None:
    """If `module` is as `read_tflite` gave it: the same model, with some operators as `tflite.builtin`."""
    model, fingerprint = _sources.get(module, (None, 0))
    if model is None or fingerprint != _fingerprint(module):
        return None
    return _Module(model, is_verbatim=True).build()


def _fingerprint(module: ModuleOp) -> int:
    parts = ((op, *op.operands, *op.properties.values()) for op in module.walk())
    return hash(tuple(id(part) for each in parts for part in each))


class _Module:
    def __init__(self, model: Model, *, is_verbatim: bool) -> None:
        self.model, self.is_verbatim = model, is_verbatim
        self.signatures = sorted(model.signatures, key=lambda signature: signature.subgraph != 0)
        if not self.signatures or self.signatures[0].subgraph:
            self.signatures.insert(0, Signature("", 0, {}, {}))
        self.assigned = assigned_resources(reachable(model.subgraphs, [s.subgraph for s in self.signatures]))
        # Old converters never say that a tensor has a rank, and they wrote no signatures.
        self.tells_ranks = bool(model.signatures) or any(s.has_rank for g in model.subgraphs for s in g.slots)
        self.translator = Translator(model.subgraphs, model.size, is_verbatim=is_verbatim)

    def build(self) -> ModuleOp:
        functions, unread = [], {}
        for number, signature in enumerate(self.signatures):
            try:
                functions.append(self._function(signature, f"signature_{number}" if number else MAIN))
            except XonnxError as error:
                if len(self.signatures) == 1 or (not functions and number == len(self.signatures) - 1):
                    raise
                unread[signature.key] = encode(error.message)  # it matters only if this one is asked for
        module = ModuleOp(functions)
        module.attributes[IR_VERSION] = encode(least_ir_version({"": OPSET}))
        state_opsets(module, {"": OPSET} | ({"tflite": 1} if self.translator.has_kept else {}))
        if unread:
            module.attributes[keys.UNREAD] = DictionaryAttr(unread)
        for key, entries in ((keys.METADATA, self.model.metadata), (keys.FILES, self.model.files)):
            if entries:
                tensors = {name: encode(Tensor.from_bytes(x, U8, [len(x)])) for name, x in entries.items()}
                module.attributes[key] = DictionaryAttr(tensors)
        return module

    def _function(self, signature: Signature, symbol: str) -> FuncOp:
        _check_supported(reachable(self.model.subgraphs, [signature.subgraph], with_initializers=True))
        try:
            return self._translated(signature, symbol, self.tells_ranks, frozenset())
        except UnknownRank:
            # LiteRT takes such an input as a scalar until it is resized, so that much can still be read.
            return self._translated(signature, symbol, False, frozenset())

    def _defaults(self, main: Subgraph) -> dict[Variable, Tensor]:
        translator = self.translator.restarted()
        for op in (op for op in main.operators if op.name == "CALL_ONCE"):
            translator.inline(op.options.get("InitSubgraphIndex", 0), [])
        defaults = {}
        for variable, x in translator.state.items():
            if (value := translator.builder.facts[x].value) is None:
                raise UnsupportedError(f"the initial value of the variable {variable.name!r} is no constant")
            defaults[variable] = value
        return defaults

    def _translated(
        self, signature: Signature, symbol: str, tells_ranks: bool, growing: frozenset[Variable]
    ) -> FuncOp:
        """`growing` are the variables whose sizes change from call to call."""
        subgraphs = self.model.subgraphs
        main = subgraphs[signature.subgraph]
        if not main.outputs:
            raise InvalidModelError("the model has no outputs")
        defaults, translator = self._defaults(main), self.translator.restarted()
        builder = translator.builder
        arguments = [builder.argument(declared_fact(main.slots[i], tells_ranks)) for i in main.inputs]
        for variable in variables_in(reachable(subgraphs, [main.index])):
            if variable.place:
                defaults[variable] = initial_value(subgraphs[variable.place[0]].slots[variable.place[1]])
            if (value := defaults.get(variable)) and (variable.place or variable in self.assigned):
                shape = [fresh() if variable in growing else size for size in value.shape]
                translator.add_state(variable, facts.tensor(value.dtype, shape))
            elif value:
                translator.state[variable] = builder.constant(value)
        results = translator.inline(main.index, arguments)
        # Another signature may read what this one only assigns.
        kept = [
            v
            for v in translator.state
            if v in translator.inputs or (len(self.signatures) > 1 and v not in defaults)
        ]
        shapes = translator.assigned_shapes
        changed = {v for v, value in defaults.items() if shapes.get(v, set()) - {value.shape}}
        if changed - growing:
            return self._translated(signature, symbol, tells_ranks, growing | changed)
        function = _closed(builder.block, [*results, *(translator.state[v] for v in kept)], symbol)
        if main.name:
            function.attributes[NAME] = encode(main.name)
        if signature.key:
            function.attributes[keys.SIGNATURE] = encode(signature.key)
        names = Names()
        names.enter()
        inputs = _notes(main, main.inputs, signature.inputs, "input", names)
        outputs = _notes(main, main.outputs, signature.outputs, "output", names)
        for variable in translator.inputs:
            default = {DEFAULT: encode(defaults[variable])} if variable in defaults else {}
            inputs.append(_state_notes(variable, "", names) | default)
        outputs += [_state_notes(variable, "_next", names) for variable in kept]
        for x, notes in zip(arguments, inputs):
            notes |= {keys.LACKS_RANK: encode(1)} if builder.facts[x].shape is None else {}
        set_notes(function, "arg_attrs", inputs)
        set_notes(function, "res_attrs", outputs)
        return function


def _closed(block: Block, results: Sequence[Value], symbol: str) -> FuncOp:
    block.add_op(ReturnOp.make(results, ()))
    _erase_unused(block)
    return FuncOp(symbol, (block.arg_types, [x.type for x in results]), Region(block))


def _notes(
    graph: Subgraph, tensors: Sequence[int], signed: dict[int, list[str]], stem: str, names: Names
) -> list[dict[str, Attribute]]:
    """TFLite's names may be empty or repeat, and ONNX's may not."""
    found, aliases = [], {tensor: list(each) for tensor, each in signed.items()}
    for index, tensor in enumerate(tensors):
        found.append({NAME: encode(names.fresh(graph.slots[tensor].name or f"{stem}_{index}"))})
        if (how := graph.slots[tensor].quantization) and how.scale.size == 1:
            found[-1][keys.QUANTIZATION] = encode([how.scale.item(), how.zero_point.item()])
        if aliases.get(tensor):
            found[-1][keys.SIGNED_AS] = encode(aliases[tensor].pop(0))
    return found


def _state_notes(variable: Variable, suffix: str, names: Names) -> dict[str, Attribute]:
    place = "" if variable.place is None else "{}.{}".format(*variable.place)
    return {
        NAME: encode(names.fresh((variable.name or "state") + suffix)),
        keys.VARIABLE: encode([variable.name, variable.container, place]),
    }


def _check_supported(graphs: Sequence[Subgraph]) -> None:
    missing: Counter[str] = Counter()
    for graph in graphs:
        missing.update(op.name for op in graph.operators if op.name not in TRANSLATIONS)
        used = {index for op in graph.operators for index in (*op.inputs, *op.outputs)}
        slots = [graph.slots[index] for index in {*used, *graph.inputs, *graph.outputs} - {-1}]
        missing.update(f"{slot.type_name} tensor" for slot in slots if slot.dtype is None)
    if any(graphs[0].slots[i].type_name == "RESOURCE" for i in (*graphs[0].inputs, *graphs[0].outputs)):
        missing.update(["RESOURCE tensor as an input or output"])
    if missing:
        entries = [name if count == 1 else f"{name} ({count})" for name, count in sorted(missing.items())]
        raise UnsupportedError(f"these TFLite operators and types are not supported: {', '.join(entries)}")


def _erase_unused(block: Block) -> None:
    """Such as the constants that became attributes."""
    for op in reversed(list(block.ops)[:-1]):
        if all(result.first_use is None for result in op.results):
            block.erase_op(op)
            continue
        for region in op.regions:
            _erase_unused(region.block)
