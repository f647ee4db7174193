"""Turns an input into a constant."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp

from ...dialects.onnx import functions
from ...dialects.onnx.attributes import encode
from ...dialects.onnx.node import RESULT_NAMES
from ...dialects.onnx.operations import ConstantOp
from ...dialects.onnx.types import tensor_parts
from ...values.dtypes import STRING, DType
from ...values.errors import InputError
from ...values.tensor import Array, Tensor
from ..framework.inspection import run_rules
from ..framework.options import Options
from .declarations import sign, unknown_name


def tensors_for(main: FuncOp, values: Mapping[str, Any]) -> dict[str, Tensor]:
    """Each value in the type and shape of its input. Text is read as JSON, unless the input holds strings."""
    names, tensors = functions.input_names(main), {}
    for name, given in values.items():
        if name not in names:
            raise unknown_name("input", name, names)
        dtype, shape = tensor_parts(main.args[names.index(name)].type) or (None, None)
        if dtype is None:
            raise InputError(f"input {name!r} is no tensor of a known type, so it cannot be given a value")
        array = _elements(name, given, dtype)
        if shape is not None and not array.ndim:
            array = np.broadcast_to(array, [1 if size is None else size for size in shape])
        if shape is not None and (
            len(shape) != array.ndim or any(a not in (None, b) for a, b in zip(shape, array.shape))
        ):
            sizes = ["?" if size is None else size for size in shape]
            raise InputError(f"input {name!r} has the shape {sizes}, but its value has {list(array.shape)}")
        tensors[name] = Tensor.of(np.array(array), dtype)
    return tensors


def _elements(name: str, given: Any, dtype: DType) -> Array:
    if dtype is STRING:
        return np.array(given, object)
    try:
        if isinstance(given, str):
            given = json.loads(given.replace("True", "true").replace("False", "false"))
        array = np.asarray(given)
        if array.dtype.kind in "biuf":
            with np.errstate(all="ignore"):
                typed = array.astype(dtype.numpy)
            is_held = np.isfinite(typed) == np.isfinite(array) if dtype.is_float else typed == array
            if np.all(is_held):
                return typed
    except (ValueError, RecursionError):
        pass
    raise InputError(
        f"input {name!r} holds {dtype.onnx_name}, so it cannot be {given!r}",
        "note: give a number, true, false, or a list such as [1,2]",
    )


def fix_inputs(module: ModuleOp, tensors: Mapping[str, Tensor], options: Options) -> None:
    """The branches that the values decide fold at once, so that no conversion trips over a dead one."""
    main = functions.main_function(module)
    block, names, notes = main.body.block, functions.input_names(main), functions.argument_notes(main)
    for name, argument in zip(names, tuple(main.args)):
        if name in tensors:
            assert block.first_op is not None
            constant = ConstantOp.of(tensors[name], {RESULT_NAMES: encode([name])})
            block.insert_op_before(constant, block.first_op)
            argument.replace_all_uses_with(constant.results[0])
            block.erase_arg(argument)
    named = [
        {functions.NAME: encode(name)} | entry for name, entry in zip(names, notes) if name not in tensors
    ]
    sign(main, named)
    run_rules(module, options, ("inline_decided_if",))
