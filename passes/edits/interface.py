"""Changes to a model's inputs and outputs that the user asks for, made before any pass runs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Operation, OpResult, SSAValue
from xdsl.rewriter import Rewriter

from ...dialects.onnx import functions
from ...dialects.onnx.attributes import decode, encode
from ...dialects.onnx.node import RESULT_DIMS, RESULT_NAMES
from ...dialects.onnx.operations import ConstantOp, ReturnOp
from ...dialects.onnx.types import fact_of, tensor_parts, tensor_type
from ...driver.regions import captured_values
from ...ir.internals import set_type
from ...values.errors import InputError
from ..framework.options import SHAPE_INFERENCE, Options
from ..framework.transform import transform
from .declarations import forget_sizes, sign, unknown_name, without_sizes

Size = int | str | None
"""A number, a name, or None for an unnamed unknown."""


@dataclass(frozen=True)
class InterfaceEdits:
    """The key "" of `input_shapes` stands for a model's only input."""

    input_shapes: Mapping[str, Sequence[Size]] = field(default_factory=dict)
    dims: Mapping[str, int | str] = field(default_factory=dict)
    inputs: Sequence[str] = ()
    outputs: Sequence[str] = ()
    constant_initializers: bool = False

    @property
    def frees_sizes(self) -> bool:
        """Whether a size may become free that was fixed."""
        sizes = (size for shape in self.input_shapes.values() for size in shape)
        return not all(isinstance(size, int) and size >= 0 for size in sizes)

    def apply(self, module: ModuleOp, options: Options) -> None:
        if not any(vars(self).values()):
            return
        main = functions.main_function(module)
        if self.constant_initializers:
            freeze_initializers(main)
        if self.dims:
            _bind_dims(main, self.dims)
        early = {name: shape for name, shape in self.input_shapes.items() if name not in self.inputs}
        for name, shape in early.items():
            _set_shape(main, name, shape)
        if self.inputs or self.outputs:
            transform(module, replace(options, families=frozenset({SHAPE_INFERENCE}), annotate=True))
            _cut(main, self.inputs, self.outputs)
        for name, shape in self.input_shapes.items():
            if name not in early:
                _set_shape(main, name, shape)


def freeze_initializers(main: FuncOp, unless: str = "") -> None:
    """Makes constants of the inputs that have a default, but for those with the note `unless`."""
    block, notes = main.body.block, functions.argument_notes(main)
    assert block.first_op is not None
    for argument, entry in reversed(list(zip(main.args, notes))):
        if functions.DEFAULT in entry and unless not in entry:
            names = {RESULT_NAMES: encode([decode(entry[functions.NAME])])} if functions.NAME in entry else {}
            constant = ConstantOp.of(decode(entry[functions.DEFAULT]), names)
            block.insert_op_before(constant, block.first_op)
            argument.replace_all_uses_with(constant.results[0])
            block.erase_arg(argument)
    sign(main, [entry for entry in notes if functions.DEFAULT not in entry or unless in entry])


def _resized(type_: Attribute, notes: dict[str, Attribute], sizes: Sequence[Size]) -> Attribute:
    for size in sizes:
        if not isinstance(size, int | str | None) or (isinstance(size, int) and not -1 <= size < 2**63):
            raise InputError(f"{size!r} is no size: give a number, a name, or ? for an unknown one")
    names = {axis: size for axis, size in enumerate(sizes) if isinstance(size, str) and size not in ("", "?")}
    functions.set_dim_names(notes, names)
    return tensor_type(
        fact_of(type_).dtype, tuple(s if isinstance(s, int) and s >= 0 else None for s in sizes)
    )


def _sizes(type_: Attribute, notes: Mapping[str, Attribute]) -> list[Size] | None:
    shape, names = (tensor_parts(type_) or (None, None))[1], functions.dim_names(notes)
    return (
        None
        if shape is None
        else [names.get(axis) if size is None else size for axis, size in enumerate(shape)]
    )


def _bind_dims(main: FuncOp, dims: Mapping[str, int | str]) -> None:
    notes, result_notes = functions.argument_notes(main), functions.result_notes(main)
    known = [name for entry in notes for name in functions.dim_names(entry).values()]
    for name in dims:
        if name not in known:
            raise unknown_name("input size", name, known)
    for argument, entry in zip(main.args, notes):
        if sizes := _sizes(argument.type, entry):
            set_type(
                argument,
                _resized(argument.type, entry, [dims.get(s, s) if isinstance(s, str) else s for s in sizes]),
            )
    # A name on an output is only a label, so inference decides whether that size is fixed now.
    for entry in result_notes:
        renamed = {axis: dims.get(name, name) for axis, name in functions.dim_names(entry).items()}
        functions.set_dim_names(
            entry, {axis: name for axis, name in renamed.items() if isinstance(name, str)}
        )
    functions.set_notes(main, "res_attrs", result_notes)
    sign(main, notes)


def _set_shape(main: FuncOp, name: str, shape: Sequence[Size]) -> None:
    names, notes = functions.input_names(main), functions.argument_notes(main)
    required = [known for known, entry in zip(names, notes) if functions.DEFAULT not in entry]
    if not name and len(required) != 1:
        raise InputError(f"the model has {len(required)} inputs, so a shape needs a name, as in NAME:1,3,h,w")
    name = name or required[0]
    if name not in names:
        raise unknown_name("input", name, required)
    argument, entry = main.args[names.index(name)], notes[names.index(name)]
    old = _sizes(argument.type, entry)
    if tensor_parts(argument.type) is None or (old is not None and len(old) != len(shape)):
        has = (
            "is no tensor"
            if old is None
            else f"has {len(old)} axes, {['?' if s is None else s for s in old]}"
        )
        raise InputError(f"input {name!r} {has}, but {len(shape)} sizes were given")
    set_type(argument, _resized(argument.type, entry, shape))
    outputs = main.function_type.outputs.data
    if any(isinstance(a, int) and a != b for a, b in zip(old or (), shape)):
        outputs = tuple(map(without_sizes, outputs))
        forget_sizes(main)
    changed = {a for a, b in zip(old or (), shape) if isinstance(a, str) and a != b}
    labels = functions.result_notes(main)
    for label in labels:
        functions.set_dim_names(
            label, {axis: n for axis, n in functions.dim_names(label).items() if n not in changed}
        )
    functions.set_notes(main, "res_attrs", labels)
    sign(main, notes, outputs)


def named_values(main: FuncOp) -> dict[str, tuple[SSAValue, dict[str, Attribute]]]:
    """The values of the main graph, each with the notes that it would have as an input or output."""
    found: dict[str, tuple[SSAValue, dict[str, Attribute]]] = {}
    for op in main.body.block.ops:
        names = decode(op.attributes[RESULT_NAMES]) if RESULT_NAMES in op.attributes else ()
        sizes = decode(op.attributes[RESULT_DIMS]) if RESULT_DIMS in op.attributes else ()
        for index, result in enumerate(op.results):
            if name := names[index] if index < len(names) else result.name_hint:
                notes: dict[str, Attribute] = {functions.NAME: encode(name)}
                labels = enumerate(sizes[index]) if index < len(sizes) else ()
                functions.set_dim_names(notes, {axis: s for axis, s in labels if s and not s.isdecimal()})
                found[name] = result, notes
    last = main.body.block.last_op
    assert last is not None
    found |= dict(zip(functions.output_names(main), zip(last.operands, functions.result_notes(main))))
    return found | dict(zip(functions.input_names(main), zip(main.args, functions.argument_notes(main))))


def _cut(main: FuncOp, inputs: Sequence[str], outputs: Sequence[str]) -> None:
    """Keeps the nodes between `inputs` and `outputs`. An old input stays if they still read it."""
    block, values = main.body.block, named_values(main)
    for name in (*inputs, *outputs):
        if name not in values:
            raise unknown_name("value", name, values)
        if fact_of(values[name][0].type).dtype is None:
            raise InputError(f"the type of {name!r} cannot be inferred, so the model cannot be cut there")
    types, notes = list(main.function_type.outputs), dict(zip(main.args, functions.argument_notes(main)))
    assert block.last_op is not None
    if outputs:
        chosen = [values[name] for name in dict.fromkeys(outputs)]
        Rewriter.replace_op(block.last_op, ReturnOp.make([value for value, _ in chosen], ()))
        kept = [{k: v for k, v in entry.items() if k != functions.DEFAULT} for _, entry in chosen]
        functions.set_notes(main, "res_attrs", kept)
        types = [value.type for value, _ in chosen]
    listed = []
    for position, (value, entry) in enumerate(values[name] for name in dict.fromkeys(inputs)):
        listed.append(block.insert_arg(value.type, position))
        notes[listed[-1]] = entry
        value.replace_all_uses_with(listed[-1])
    _erase_unreturned(main)
    for argument in reversed(main.args):
        if argument not in listed and not argument.uses:
            block.erase_arg(argument)
    sign(main, [notes[argument] for argument in main.args], types)


def return_only(main: FuncOp, outputs: Sequence[tuple[SSAValue, Mapping[str, Attribute]]]) -> None:
    """Each value comes with its notes. The inputs stay as they are."""
    assert main.body.block.last_op is not None
    Rewriter.replace_op(main.body.block.last_op, ReturnOp.make([value for value, _ in outputs], ()))
    functions.set_notes(main, "res_attrs", [notes for _, notes in outputs])
    _erase_unreturned(main)
    sign(main, functions.argument_notes(main), [value.type for value, _ in outputs])


def _erase_unreturned(main: FuncOp) -> None:
    block = main.body.block
    assert block.last_op is not None
    live = _ancestors(block.last_op)
    for op in reversed(list(block.ops)):
        if op not in live:
            Rewriter.erase_op(op)


def _ancestors(last: Operation) -> set[Operation]:
    live, pending = {last}, [last]
    while pending:
        op = pending.pop()
        for value in (*op.operands, *captured_values(op)):
            if isinstance(value, OpResult) and value.op not in live:
                live.add(value.op)
                pending.append(value.op)
    return live
