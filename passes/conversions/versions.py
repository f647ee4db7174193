"""Gives a model another opset or another IR version."""

from __future__ import annotations

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from ...dialects.onnx.annotations import INPUT_ORDER, IR_VERSION, OVERLOAD
from ...dialects.onnx.attributes import decode, encode
from ...dialects.onnx.functions import functions_of, main_function
from ...dialects.onnx.opsets import least_ir_version
from ...dialects.onnx.types import fact_of
from ...ops import schemas
from ...values.errors import InputError
from ..framework.inspection import inline_calls
from ..framework.options import Options
from ..lowering.upgrade import needed_opsets, upgrade_opset
from .refusal import refuse

_FUNCTIONS_SINCE, _OPTIONALS_SINCE, _OVERLOADS_SINCE = 8, 8, 10
_TYPES_SINCE = {17: 9, 21: 10, 23: 11, 24: 12, 25: 13, 27: 14}  # the IR version, from this type's code on


def convert_opset(module: ModuleOp, version: int, options: Options) -> None:
    if not 1 <= version < needed_opsets(module).get("", 0):
        return upgrade_opset(module, version, options)
    from ..lowering.downgrade import downgrade_opset

    downgrade_opset(module, version, options)
    if IR_VERSION in module.attributes:  # a runtime that lacks the later opset lacks its IR version too
        least = max(
            [least_ir_version(needed_opsets(module)), *(since for since, _ in _needs(module).values())]
        )
        module.attributes[IR_VERSION] = encode(min(least, decode(module.attributes[IR_VERSION])))


def convert_ir_version(module: ModuleOp, version: int, options: Options) -> None:
    oldest, newest, opsets = (
        least_ir_version({}),
        least_ir_version(schemas.newest_opsets()),
        needed_opsets(module),
    )
    if not oldest <= version <= newest:
        raise InputError(
            f"IR version {version} cannot be written", f"note: give one from {oldest} to {newest}"
        )
    for domain, opset in opsets.items():
        if (least := least_ir_version({domain: opset})) > version:
            fitting = max(n for n in range(opset) if least_ir_version({domain: n}) <= version)
            raise InputError(
                f"opset {opset} of {domain or 'ai.onnx'} needs IR version {least}, so {version} is too low",
                *[f"note: add --opset {fitting}"] * (not domain),
            )
    if len(functions_of(module)) > 1 and any(since > version for since, _ in _needs(module).values()):
        inline_calls(module, options)
    lacking = {
        op: f"{what} came with IR version {since}"
        for op, (since, what) in _needs(module).items()
        if since > version
    }
    refuse(lacking, f"cannot be written in IR version {version}")
    module.attributes[IR_VERSION] = encode(version)
    main_function(module).attributes.pop(INPUT_ORDER, None)


def _needs(module: ModuleOp) -> dict[Operation, tuple[int, str]]:
    """What needs a later IR version than opset 11 does, with that version and the feature."""
    needs: dict[Operation, tuple[int, str]] = {}
    main = main_function(module)
    for op in module.walk():
        found = []
        for known in (fact_of(value.type) for value in (main.args if op is main else op.results)):
            if known.kind == "optional":
                found.append((_OPTIONALS_SINCE, "an optional"))
            if known.dtype is not None:
                found += [
                    (v, known.dtype.onnx_name) for code, v in _TYPES_SINCE.items() if known.dtype.code >= code
                ]
        if found:
            needs[op] = max(found)
    for function in functions_of(module).values():
        if function is not main and not function.is_declaration:
            is_overload = OVERLOAD in function.attributes
            needs[function] = (
                (_OVERLOADS_SINCE, "an overload") if is_overload else (_FUNCTIONS_SINCE, "a function")
            )
    return needs
