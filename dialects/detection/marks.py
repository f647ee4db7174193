"""Tells whether a function is marked as implementing TFLite's detection post-process."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from xdsl.dialects.builtin import DictionaryAttr, StringAttr, SymbolRefAttr, UnregisteredAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Block, Operation

from ..onnx.annotations import METADATA
from ..onnx.node import CALLEE
from ..onnx.operations import CallOp, ReturnOp

POSTPROCESS = "TFLite_Detection_PostProcess"

_KEYS = ("implements", "_implements", "experimental_implements")


def entries_of(function: Operation) -> dict[str, Attribute]:
    """Its attributes and its ONNX metadata, by the last part of their names."""
    metadata = function.attributes.get(METADATA)
    found = {**function.attributes, **(metadata.data if isinstance(metadata, DictionaryAttr) else {})}
    return {key.rpartition(".")[2]: value for key, value in found.items()}


def unmark(function: Operation) -> None:
    def unmarked(entries: Mapping[str, Attribute]) -> dict[str, Attribute]:
        return {key: value for key, value in entries.items() if key.rpartition(".")[2] not in _KEYS}

    function.attributes = unmarked(function.attributes)
    if isinstance(metadata := function.attributes.get(METADATA), DictionaryAttr):
        function.attributes[METADATA] = DictionaryAttr(unmarked(metadata.data))


def mark_of(function: Operation | None) -> str | None:
    """The text of the mark, which may hold options too."""
    entries = entries_of(function) if function is not None else {}
    for mark in (entries[key] for key in _KEYS if key in entries):
        if isinstance(mark, UnregisteredAttr):
            mark = mark.value
        text = (
            mark.data
            if isinstance(mark, StringAttr)
            else str(mark)
            if isinstance(mark, SymbolRefAttr)
            else ""
        )
        if re.search(rf"\b{POSTPROCESS}\b", text):
            return text
    return None


@contextmanager
def calling_itself(function: FuncOp) -> Iterator[None]:
    """For a marked function that is itself an entry point: its body becomes a call that is then replaced."""
    signature, notes = function.function_type, {CALLEE: SymbolRefAttr(function.sym_name)}
    for old in list(function.body.blocks):
        function.body.erase_block(old, safe_erase=False)
    function.body.add_block(block := Block(arg_types=signature.inputs))
    call = CallOp.make(block.args, signature.outputs.data, {}, notes, (), function.location)
    block.add_ops([call, ReturnOp.make(call.results, ())])
    yield
    if call.parent is None:
        unmark(function)
