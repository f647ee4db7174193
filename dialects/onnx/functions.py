"""A model's functions: which one is the main graph, and what is recorded of their inputs and outputs.

A model is a module with a public `func.func` for its graph and a private one for each local function.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, ModuleOp, SymbolRefAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute

from ...values.errors import InvalidModelError
from .attributes import decode, encode

MAIN = "main_graph"

# Keys of a function's `arg_attrs` and `res_attrs`.
NAME = "onnx.name"
DEFAULT = "onnx.default"  # the initializer of an input that callers may leave out
DIM_PARAMS = "onnx.dim_params"  # "0:batch,1:seq", as onnx-mlir writes it
DIM_LIST = "onnx.dims"  # a string for each axis, for names that DIM_PARAMS cannot hold

ATTRIBUTE_DEFAULTS = "onnx.attribute_defaults"  # on a local function: a dictionary


def functions_of(module: ModuleOp) -> dict[str, FuncOp]:
    return {op.sym_name.data: op for op in module.body.ops if isinstance(op, FuncOp)}


def is_private(function: FuncOp) -> bool:
    return function.sym_visibility is not None and function.sym_visibility.data == "private"


def main_function(module: ModuleOp) -> FuncOp:
    functions = functions_of(module)
    for op in module.body.ops:
        reference = op.properties.get("func") if op.name == "onnx.EntryPoint" else None
        if isinstance(reference, SymbolRefAttr) and reference.string_value() in functions:
            return functions[reference.string_value()]
    bodies = [function for function in functions.values() if not function.is_declaration]
    public = [function for function in bodies if not is_private(function)]
    for candidates in ([f for f in bodies if f.sym_name.data in (MAIN, "main")], public, bodies):
        if len(candidates) == 1:
            return candidates[0]
    raise InvalidModelError(
        f"cannot tell the main graph among {len(bodies)} functions",
        f'note: name it @{MAIN}, or add "onnx.EntryPoint"() {{func = @NAME}} : () -> ()',
    )


def argument_notes(function: FuncOp) -> list[dict[str, Attribute]]:
    return _notes(function.arg_attrs, len(function.function_type.inputs))


def result_notes(function: FuncOp) -> list[dict[str, Attribute]]:
    return _notes(function.res_attrs, len(function.function_type.outputs))


def _notes(stored: ArrayAttr[DictionaryAttr] | None, count: int) -> list[dict[str, Attribute]]:
    found = [dict(entry.data) for entry in stored or ()]
    return (found + [{} for _ in range(count)])[:count]


def set_notes(function: FuncOp, key: str, notes: Sequence[Mapping[str, Attribute]]) -> None:
    """`key` is "arg_attrs" or "res_attrs"."""
    if any(notes):
        function.properties[key] = ArrayAttr([DictionaryAttr(entry) for entry in notes])
    else:
        function.properties.pop(key, None)


def input_names(function: FuncOp) -> list[str]:
    return _names(argument_notes(function), "input")


def output_names(function: FuncOp) -> list[str]:
    return _names(result_notes(function), "output")


def _names(notes: Sequence[Mapping[str, Attribute]], stem: str) -> list[str]:
    return [decode(entry[NAME]) if NAME in entry else f"{stem}_{index}" for index, entry in enumerate(notes)]


def dim_names(notes: Mapping[str, Attribute]) -> dict[int, str]:
    """The names of an input's or output's sizes, by axis."""
    if DIM_LIST in notes:
        return {axis: name for axis, name in enumerate(decode(notes[DIM_LIST])) if name}
    text = decode(notes[DIM_PARAMS]) if DIM_PARAMS in notes else ""
    entries = [entry.partition(":") for entry in str(text).split(",") if entry.strip()]
    if not all(axis.strip().isdecimal() and colon for axis, colon, _ in entries):
        raise InvalidModelError(f'{DIM_PARAMS} is {text!r}, not of the form "0:batch,1:length"')
    return {int(axis): name for axis, _, name in entries}


def set_dim_names(notes: dict[str, Attribute], names: Mapping[int, str]) -> None:
    notes.pop(DIM_LIST, None)
    notes.pop(DIM_PARAMS, None)
    if any("," in name for name in names.values()):
        notes[DIM_LIST] = encode([names.get(axis, "") for axis in range(max(names) + 1)])
    elif names:
        notes[DIM_PARAMS] = encode(",".join(f"{axis}:{name}" for axis, name in sorted(names.items())))
