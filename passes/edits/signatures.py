"""What a module keeps of a .tflite file's interface, and the edit that picks one of its signatures."""

from __future__ import annotations

from collections.abc import Callable

from xdsl.dialects.builtin import DictionaryAttr, ModuleOp, StringAttr
from xdsl.dialects.func import FuncOp

from ...dialects.onnx import functions
from ...dialects.onnx.annotations import notes_at, text_at
from ...dialects.onnx.attributes import decode
from ...dialects.onnx.opsets import stated_opsets
from ...dialects.onnx.types import fact_of
from ...values.errors import InputError, UnsupportedError

# On the module: dictionaries by name.
METADATA = "tflite.metadata"
FILES = "tflite.files"  # those of the archive after the flatbuffer, such as labels
UNREAD = "tflite.unread_signatures"  # why each could not be read

# On a function.
SIGNATURE = "tflite.signature"

# On an input or an output.
SIGNED_AS = "tflite.signed_as"  # its name in the signature
VARIABLE = "tflite.variable"  # it is state: the variable's name, its container, and a tensor's place
QUANTIZATION = "tflite.quantization"  # its scale and zero point
LACKS_RANK = "tflite.lacks_rank"

_DESCRIPTION = "TFLITE_METADATA"


def signatures_of(module: ModuleOp) -> dict[str, FuncOp]:
    found = functions.functions_of(module).values()
    return {text_at(f.attributes, SIGNATURE): f for f in found if SIGNATURE in f.attributes}


def has_several_signatures(module: ModuleOp) -> bool:
    found = functions.functions_of(module)
    return UNREAD in module.attributes or (len(found) > 1 and bool(signatures_of(module)))


def has_litert_operators(module: ModuleOp) -> bool:
    """Whether some operators were kept as a .tflite file had them."""
    is_possible = "tflite" in (stated_opsets(module) or ())
    return is_possible and any(getattr(op, "kind", "") == "tflite.builtin" for op in module.walk())


def state_count(module: ModuleOp) -> int:
    """How many of the main graph's outputs, the last ones, are state."""
    return sum(VARIABLE in notes for notes in functions.result_notes(functions.main_function(module)))


def pick_signature(module: ModuleOp, key: str) -> None:
    """Makes it the main graph, under the default key, and drops the others."""
    signatures, unread = signatures_of(module), notes_at(module.attributes, UNREAD)
    if key in unread:
        raise UnsupportedError(f"the signature {key!r} cannot be read: {decode(unread[key])}")
    if key not in signatures:
        known = ", ".join(map(repr, [*signatures, *unread])) or "none"
        raise InputError(f"the model has no signature named {key!r}", f"note: it has {known}")
    _keep_only(module, signatures[key])
    del signatures[key].attributes[SIGNATURE]


def settle_signatures(module: ModuleOp, keeps_all: bool, warn: Callable[[str], None]) -> None:
    """Where the user has picked none: a target that holds one graph gets the first, with a warning."""
    main = functions.functions_of(module).get(functions.MAIN)
    unread = notes_at(module.attributes, UNREAD)
    if unread and (keeps_all or main is None):
        key, why = next(iter(unread.items()))
        note = f"note: --signature picks another: {', '.join(map(repr, signatures_of(module)))}"
        raise UnsupportedError(f"the signature {key!r} cannot be read: {decode(why)}", note)
    if main is not None and not keeps_all:
        others = [*(key for key, function in signatures_of(module).items() if function is not main), *unread]
        taken = text_at(main.attributes, SIGNATURE)
        warn(
            f"only {f'the signature {taken!r}' if taken else 'the first subgraph'} is taken, "
            f"and not {', '.join(map(repr, others))}; --signature picks one"
        )
        _keep_only(module, main)


def _keep_only(module: ModuleOp, kept: FuncOp) -> None:
    for function in functions.functions_of(module).values():
        if function is not kept and not functions.is_private(function):
            module.body.block.erase_op(function)
    kept.properties["sym_name"] = StringAttr(functions.MAIN)
    module.attributes.pop(UNREAD, None)


def drop_description(module: ModuleOp, warn: Callable[[str], None]) -> None:
    """For a model whose inputs or outputs are no longer those that its metadata describes."""
    metadata = dict(notes_at(module.attributes, METADATA))
    if metadata.pop(_DESCRIPTION, None) is not None:
        module.attributes[METADATA] = DictionaryAttr(metadata)
        warn(f"{_DESCRIPTION} is left out, as it describes the inputs and outputs that the model had before")


def require_ranks(module: ModuleOp) -> None:
    """A .tflite input may have any rank, but an ONNX graph's must state one."""
    main = functions.functions_of(module).get(functions.MAIN)
    if main is None:
        return
    for name, argument, notes in zip(functions.input_names(main), main.args, functions.argument_notes(main)):
        if LACKS_RANK in notes and fact_of(argument.type).shape is None:
            raise InputError(
                f"the input {name!r} has no rank, and this target needs one",
                f"note: give it as in --input-shape '{name}:?,?', or '{name}:' for a scalar",
            )
