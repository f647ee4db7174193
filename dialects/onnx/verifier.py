"""Checks the structure of operations: counts, attributes, regions, calls and the order of definitions.

Element types, ranks and sizes are the business of shape inference.
"""

from __future__ import annotations

import sys
from collections.abc import Mapping
from typing import NamedTuple

from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp, NoneType, SymbolRefAttr, UnitAttr
from xdsl.ir import Attribute, Block, Operation, SSAValue
from xdsl.traits import IsolatedFromAbove, SymbolTable
from xdsl.utils.exceptions import DiagnosticException, VerifyException

from ...ir.internals import operands_of
from ...ops import schemas
from ...ops.schemas import Port, Schema
from ...values.errors import InvalidModelError, XonnxError
from .annotations import verify_annotations
from .attributes import ReferenceAttr, SparseAttr, tensor_of, type_name_of
from .diagnostics import blame
from .functions import argument_notes, functions_of, result_notes
from .node import REGION_NAMES, Node, callee_of
from .opsets import OPSETS, Opsets
from .types import tensor_parts


def verify_operation(op: Node) -> None:
    """For xDSL's own verifier."""
    try:
        verify_annotations(op.attributes, of_operation=True)
        check_operation(op, Opsets.around(op))
    except XonnxError as error:
        raise VerifyException(blame(op, error).message) from None


def verify_module(module: ModuleOp) -> None:
    """Raises `InvalidModelError` for the first operation that is malformed."""
    _verify_tree(module, Opsets.around(module.parent_op()), set(), {})
    check_recursion(functions_of(module))


def _verify_tree(
    op: Operation, opsets: Opsets, visible: set[SSAValue], functions: Mapping[str, func.FuncOp]
) -> None:
    try:
        if op.attributes:
            verify_annotations(op.attributes, of_operation=isinstance(op, Node))
        if not visible.issuperset(operands_of(op)):
            index = [operand in visible for operand in op.operands].index(False)
            raise InvalidModelError(
                f"input {index} is not defined before this use: it comes later, in a cycle or out of scope"
            )
        if isinstance(op, Node):
            check_operation(op, opsets, functions.get(callee_of(op)) if op.kind == "Call" else None)
        elif not _is_function_of_module(op):
            _check_foreign(op)
    except XonnxError as error:
        raise blame(op, error) from None
    if not op.regions:
        return
    if OPSETS in op.attributes:
        opsets = Opsets.around(op)
    if op.has_trait(IsolatedFromAbove, value_if_unregistered=False):
        visible = set()
    if isinstance(op, ModuleOp):
        # Before any body, as a call relies on the signature of a function further down.
        for function in filter(_is_function_of_module, op.body.ops):
            try:
                _check_foreign(function)
            except XonnxError as error:
                raise blame(function, error) from None
    if op.has_trait(SymbolTable, value_if_unregistered=False):
        functions = functions_of(op) if isinstance(op, ModuleOp) else {}
    is_ordered = isinstance(op, Node | func.FuncOp | ModuleOp)
    for region in op.regions:
        defined = [value for block in region.blocks for value in _values_of(block)]
        if not is_ordered or len(region.blocks) > 1:
            visible.update(defined)  # other dialects have their own rules of dominance
        for block in region.blocks:
            visible.update(block.args)
            for inner in block.ops:
                _verify_tree(inner, opsets, visible, functions)
                visible.update(inner.results)
        visible.difference_update(defined)


def _is_function_of_module(op: Operation) -> bool:
    return isinstance(op, func.FuncOp) and isinstance(op.parent_op(), ModuleOp)


def _values_of(block: Block) -> list[SSAValue]:
    return [*block.args, *(result for op in block.ops for result in op.results)]


def _check_foreign(op: Operation) -> None:
    try:
        op.verify(verify_nested_ops=False)
    except DiagnosticException as error:
        raise InvalidModelError(str(error).partition("\n")[0]) from None
    if isinstance(op, func.FuncOp):
        if op.sym_visibility and op.sym_visibility.data not in ("public", "private", "nested"):
            raise InvalidModelError("its sym_visibility must be public, private or nested")
        for notes in (*argument_notes(op), *result_notes(op)):
            verify_annotations(notes)
        if any(block.last_op is None for block in op.body.blocks):
            raise InvalidModelError("its body does not end in onnx.Return")


def check_recursion(functions: Mapping[str, func.FuncOp]) -> None:
    """ONNX forbids a local function to call itself, directly or not."""
    if len(functions) < 2:
        return
    from graphlib import CycleError, TopologicalSorter

    calls = {
        name: [callee_of(op) for op in function.walk() if op.name == "onnx.Call"]
        for name, function in functions.items()
    }
    try:
        TopologicalSorter(calls).prepare()
    except CycleError as error:
        cycle = error.args[1][::-1]
        message = f"local functions are recursive: {' -> '.join(map(repr, cycle))}"
        raise blame(functions[cycle[0]], InvalidModelError(message)) from None


def check_operation(op: Node, opsets: Opsets, callee: func.FuncOp | None = None) -> None:
    """Raises an `InvalidModelError` that does not yet name `op`. `callee` spares a call the search for it."""
    if op.successors:
        raise InvalidModelError("it cannot branch to a block")
    if op.next_op is None and op.kind not in ("Return", "Yield"):
        _check_last(op)
    if check := _OWN_OPERATIONS.get(op.kind):
        check(op)
    elif op.name == "onnx.Call":
        signature = (callee or _function_named(op, callee_of(op))).function_type
        check_call(op, len(signature.inputs), len(signature.outputs))
    elif op.name == "onnx.Constant" and not op.properties.keys().isdisjoint(("value", "sparse_value")):
        check_signature(op, schemas.history("Constant")[-1])  # an initializer needs no opset
    elif schema := opsets.schema_of(op):
        check_signature(op, schema)
        if op.name.startswith("detection."):
            from ..detection.verifier import check_detection

            check_detection(op)
    elif op.name == "onnx.Custom":
        if op.kind.endswith("."):
            raise InvalidModelError("it needs the attribute function_name")
        _check_open_ended(op)
    elif history := schemas.history(op.kind):
        domain = history[0].domain
        version = (opsets.versions or {}).get(domain, 0)
        if version <= schemas.newest_opsets()[domain]:
            raise InvalidModelError(
                f"it needs opset {history[0].version} of {domain or 'ai.onnx'}, "
                f"but the model imports {version or 'none'}"
            )
        _check_open_ended(op)


def _check_last(op: Node) -> None:
    parent = op.parent_op()
    if isinstance(parent, func.FuncOp):
        raise InvalidModelError("it ends a function, which must end in onnx.Return")


class _Arity(NamedTuple):
    fewest: int
    most: int
    required: tuple[int, ...]  # the positions that cannot be omitted
    repeats_required: bool


class _Signature(NamedTuple):
    schema: Schema  # kept alive, as its id is the key
    inputs: _Arity
    outputs: _Arity
    required_attributes: tuple[str, ...]


_signatures: dict[int, _Signature] = {}

# The fewest inputs, where the last one's being variadic does not mean one or more.
_FEWEST_INPUTS = {"Loop": 2, "SequenceMap": 1}


def _arity(ports: tuple[Port, ...], fewest: int | None = None) -> _Arity:
    if fewest is None:
        fewest = max((index + 1 for index, port in enumerate(ports) if port.arity != "optional"), default=0)
    last = ports[-1].arity if ports else "single"
    required = tuple(index for index, port in enumerate(ports) if port.arity == "single")
    most = sys.maxsize if last in ("variadic", "mixed") else len(ports)
    return _Arity(fewest, most, required, last == "variadic")


def _signature(schema: Schema) -> _Signature:
    required = [name for name, spec in schema.attributes.items() if spec.required and spec.type != "graph"]
    inputs = _arity(schema.inputs, _FEWEST_INPUTS.get(schema.kind))
    _signatures[id(schema)] = _Signature(schema, inputs, _arity(schema.outputs), tuple(required))
    return _signatures[id(schema)]


def check_signature(op: Node, schema: Schema) -> None:
    _, inputs, outputs, required = _signatures.get(id(schema)) or _signature(schema)
    operands, properties = operands_of(op), op.properties
    if not inputs.fewest <= len(operands) <= inputs.most:
        raise _miscount("input", len(operands), inputs.fewest, inputs.most)
    if not outputs.fewest <= len(op.results) <= outputs.most:
        raise _miscount("output", len(op.results), outputs.fewest, outputs.most)
    for index, operand in enumerate(operands):
        if type(operand.type) is NoneType and (
            index in inputs.required or (inputs.repeats_required and index >= len(schema.inputs) - 1)
        ):
            port = schema.inputs[min(index, len(schema.inputs) - 1)]
            raise InvalidModelError(f"input {index} ({port.name}) is required, but omitted")
    for name in required:
        if name not in properties:
            raise InvalidModelError(f"the attribute {name} is required, but missing")
    for name, value in properties.items():
        spec = schema.attributes.get(name)
        if spec is not None and type_name_of(value) != spec.type:
            _check_attribute_type(name, value, spec.type)
    if op.name == "onnx.Constant":
        _check_constant(op)
    if op.kind in REGION_NAMES:
        _check_bodies(op, schema)
    elif op.regions and op.name != "onnx.Custom":
        raise _miscount("region", len(op.regions), 0, 0)


def _miscount(what: str, count: int, fewest: int, most: int) -> InvalidModelError:
    wanted = (
        fewest if fewest == most else f"{fewest} or more" if most == sys.maxsize else f"{fewest} to {most}"
    )
    return InvalidModelError(f"it has {count} {what}{'s' * (count != 1)}, but takes {wanted}")


def _check_attribute_type(name: str, value: Attribute, wanted: str) -> None:
    found = value.type.data if isinstance(value, ReferenceAttr) else type_name_of(value)
    is_untyped = found == "" and (wanted.endswith("s") or isinstance(value, ReferenceAttr))
    if found != wanted and not is_untyped:
        found = "an empty list" if found == "" else found or "no ONNX attribute"
        raise InvalidModelError(f"the attribute {name} must be of type {wanted}, but is {found}")


def _check_constant(op: Node) -> None:
    values = [value for name, value in op.properties.items() if name.startswith(("value", "sparse_value"))]
    if len(values) != 1:
        raise InvalidModelError(f"it needs exactly one value attribute, but has {len(values)}")
    value, declared = values[0], op.results[0].type
    if type(value) is SparseAttr:
        dtype, shape = value.data.values.dtype, value.data.shape
    elif tensor := tensor_of(value):
        dtype, shape = tensor.dtype, tensor.shape
    else:
        return
    parts = tensor_parts(declared)
    if parts == (dtype, shape):
        return
    sizes = shape if parts is None or parts[1] is None else parts[1]
    fits = len(sizes) == len(shape) and all(size in (None, actual) for size, actual in zip(sizes, shape))
    if not fits or (parts[0] not in (None, dtype) if parts else declared.name != "onnx.Unknown"):
        raise InvalidModelError(f"its value is {dtype}{list(shape)}, but its result is {declared}")


def _body_of(op: Node, index: int) -> tuple[Block, Operation]:
    blocks = list(op.regions[index].blocks)
    last = blocks[0].last_op if len(blocks) == 1 else None
    if last is None or last.name != "onnx.Yield":
        raise InvalidModelError(f"region {index} must be one block that ends in onnx.Yield")
    return blocks[0], last


def _check_bodies(op: Node, schema: Schema) -> None:
    names = REGION_NAMES[op.kind]
    if len(op.regions) != len(names):
        raise _miscount("region", len(op.regions), len(names), len(names))
    arguments, yields, carried = len(op.operands), len(op.results), 0
    if op.kind == "If":
        arguments = 0
    elif op.kind == "Loop":
        yields, carried = yields + 1, arguments - 2
    elif op.kind == "Scan":
        arguments -= schema.version < 9  # sequence_lens
        scanned = op.attrs["num_scan_inputs"]
        if isinstance(scanned, int):
            if not 1 <= scanned <= arguments:
                raise InvalidModelError(
                    f"num_scan_inputs is {scanned}, but it has {arguments} inputs to scan"
                )
            carried = arguments - scanned
    if len(op.results) < carried:
        raise InvalidModelError(f"it carries {carried} values, but has {len(op.results)} outputs")
    for index, name in enumerate(names):
        block, last = _body_of(op, index)
        if len(block.args) != arguments:
            raise InvalidModelError(f"{name} has {len(block.args)} inputs, but needs {arguments}")
        if len(last.operands) != yields:
            raise InvalidModelError(f"{name} has {len(last.operands)} outputs, but needs {yields}")
        if any(type(value.type) is NoneType for value in last.operands):
            raise InvalidModelError(f"{name} yields an omitted value")


def _check_open_ended(op: Node) -> None:
    for index in range(len(op.regions)):
        _body_of(op, index)


def _check_counts(op: Node, operands: int, results: int) -> None:
    for what, count, wanted in (
        ("input", len(op.operands), operands),
        ("output", len(op.results), results),
        ("region", len(op.regions), 0),
    ):
        if count != wanted:
            raise _miscount(what, count, wanted, wanted)


def _check_terminator(op: Node) -> None:
    _check_counts(op, len(op.operands), 0)
    parent = op.parent_op()
    if op.next_op is not None:
        raise InvalidModelError("it must be the last operation of its block")
    if op.kind == "Yield":
        if not isinstance(parent, Node):
            raise InvalidModelError("it must end a region of an ONNX operation")
    elif not isinstance(parent, func.FuncOp):
        raise InvalidModelError("it must end a function")
    elif len(op.operands) != (wanted := len(parent.function_type.outputs)):
        raise InvalidModelError(
            f"it returns {len(op.operands)} values, but the function has {wanted} results"
        )


def _check_no_value(op: Node) -> None:
    _check_counts(op, 0, 1)
    if type(op.results[0].type) is not NoneType or op.properties.get("value", UnitAttr()) != UnitAttr():
        raise InvalidModelError("its result must be of type none, and its value a unit")


def _check_dim(op: Node) -> None:
    _check_counts(op, 1, 1)
    if type(op.operands[0].type) is NoneType:
        raise InvalidModelError("input 0 (data) is required, but omitted")
    if "axis" in op.properties:
        _check_attribute_type("axis", op.properties["axis"], "int")


def _function_named(op: Node, name: str) -> func.FuncOp:
    module = op.parent_op()
    while module is not None and not module.has_trait(SymbolTable, value_if_unregistered=False):
        module = module.parent_op()
    found = SymbolTable.lookup_symbol(module, name) if module is not None and name else None
    if not isinstance(found, func.FuncOp):
        raise InvalidModelError(f"there is no function @{name}")
    return found


def _check_entry_point(op: Node) -> None:
    _check_counts(op, 0, 0)
    reference = op.properties.get("func")
    if not isinstance(reference, SymbolRefAttr):
        raise InvalidModelError("it needs the attribute func = @NAME")
    _function_named(op, reference.string_value())


def check_call(op: Node, inputs: int, outputs: int) -> None:
    """A call may leave out the last inputs and outputs of its function."""
    if len(op.operands) > inputs:
        raise _miscount("input", len(op.operands), inputs, inputs)
    if len(op.results) > outputs:
        raise _miscount("output", len(op.results), outputs, outputs)
    _check_open_ended(op)


_OWN_OPERATIONS = {
    "Return": _check_terminator,
    "Yield": _check_terminator,
    "NoValue": _check_no_value,
    "Dim": _check_dim,
    "EntryPoint": _check_entry_point,
}
