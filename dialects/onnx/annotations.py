"""The keys under which the IR keeps what a file says beside the computation.

Passes need not maintain any of them: the writer uses one only where it still fits.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias, cast

from xdsl.dialects.builtin import ArrayAttr, BytesAttr, DictionaryAttr, IntegerAttr, StringAttr
from xdsl.ir import Attribute

from ...values.errors import InvalidModelError
from .attributes import SparseAttr, decode, dictionary, tensor_of, unchecked
from .functions import ATTRIBUTE_DEFAULTS, DEFAULT, DIM_LIST, DIM_PARAMS, NAME, dim_names
from .node import NODE_NAME, RESULT_NAMES
from .opsets import OPSETS

Notes: TypeAlias = Mapping[str, Attribute]

# On anything.
DOC_STRING = "onnx.doc_string"
METADATA = "onnx.metadata"
OPAQUE = "onnx.opaque"  # the protobuf fields that have no key of their own, as bytes

# On the module.
IR_VERSION = "onnx.ir_version"
MODEL_VERSION = "onnx.model_version"
PRODUCER_NAME = "onnx.producer_name"
PRODUCER_VERSION = "onnx.producer_version"
DOMAIN = "onnx.domain"  # on a local function too
EXTERNAL_DATA = "onnx.external_data"  # a unit: the weights came from beside the file

# On a function. NAME is the graph's or the local function's name in the file.
OVERLOAD = "onnx.overload"
PARAMETERS = "onnx.parameters"  # the names of the attributes that have no default
INPUT_ORDER = "onnx.input_order"  # before IR version 4: the inputs' names, initializers included

# On an operation.
CONSTANT_NODE = "onnx.constant_node"  # a unit: written as a Constant node, not as an initializer
PINNED = "onnx.pinned"  # a unit: training_info or quantization_annotation names a result, so it must stay
RESULT_NOTES = "onnx.result_notes"  # notes for each result
ATTRIBUTE_NOTES = "onnx.attribute_notes"  # notes by attribute name
GRAPHS = "onnx.graphs"  # notes for each region

# Within those notes.
INPUTS = "onnx.inputs"  # notes for each argument of a region
ATTRIBUTE = "onnx.attribute"  # the attribute that a region stands for, where no schema says so
ATTRIBUTE_TYPE = "onnx.attribute_type"  # such as "floats", where the value does not tell
CONTENTS = "onnx.contents"  # notes for each tensor, type or graph in an attribute
DENOTATIONS = "onnx.denotations"  # of a type, then of each type within it
DIM_DENOTATIONS = "onnx.dim_denotations"


def text_at(notes: Notes, key: str, default: str = "") -> str:
    return decode(notes[key]) if key in notes else default


def notes_at(notes: Notes, key: str) -> Notes:
    found = notes.get(key)
    return found.data if type(found) is DictionaryAttr else {}


def notes_for_each(notes: Notes, key: str, count: int) -> list[Notes]:
    """`count` dictionaries, all empty unless exactly that many are recorded."""
    found = notes.get(key)
    if type(found) is ArrayAttr and len(found.data) == count:
        return [entry.data for entry in cast(Any, found.data)]
    return [{}] * count


def pack_notes(notes: Iterable[Notes]) -> Attribute:
    return unchecked(ArrayAttr, tuple(map(dictionary, notes)))


# A list is an array of its one form, and a dictionary one whose values have the form under `str`.
_FORMS: dict[str, Any] = {
    **dict.fromkeys((DOC_STRING, OPAQUE, PRODUCER_NAME, PRODUCER_VERSION, DOMAIN, OVERLOAD), "string"),
    **dict.fromkeys((NAME, NODE_NAME, DIM_PARAMS, ATTRIBUTE, ATTRIBUTE_TYPE), "string"),
    **dict.fromkeys((IR_VERSION, MODEL_VERSION), "integer"),
    **{key: ["string"] for key in (PARAMETERS, INPUT_ORDER, RESULT_NAMES, DENOTATIONS, DIM_DENOTATIONS)},
    **{key: ["dictionary"] for key in (RESULT_NOTES, GRAPHS, INPUTS, CONTENTS)},
    METADATA: {str: "string"},
    OPSETS: {str: "integer"},
    ATTRIBUTE_NOTES: {str: "dictionary"},
    ATTRIBUTE_DEFAULTS: {str: "attribute"},
    DEFAULT: "tensor",
}


def verify_annotations(notes: Notes, *, of_operation: bool = False) -> None:
    """Text may hold anything under a key. After this, its readers can rely on its form."""
    for key, value in notes.items():
        dims = [["string"]] if of_operation else ["string"]
        form = dims if key == DIM_LIST else _FORMS.get(key)
        if form is not None and not _fits(value, form):
            raise InvalidModelError(f"{key} must be of the form {_spell(form)}")
    if not of_operation:
        dim_names(notes)


def _fits(value: Attribute, form: Any) -> bool:
    if isinstance(form, list):
        return isinstance(value, ArrayAttr) and all(_fits(item, form[0]) for item in value)
    if isinstance(form, dict):
        return isinstance(value, DictionaryAttr) and all(_fits(v, form[str]) for v in value.data.values())
    if form == "dictionary" and isinstance(value, DictionaryAttr):
        verify_annotations(value.data)
        return True
    if form == "integer":
        return isinstance(value, IntegerAttr) and -(2**63) <= value.value.data < 2**63
    if form == "tensor":
        return isinstance(value, SparseAttr) or tensor_of(value) is not None
    return form == "attribute" or (form == "string" and isinstance(value, StringAttr | BytesAttr))


def _spell(form: Any) -> str:
    if isinstance(form, list):
        return f"[{_spell(form[0])}, ...]"
    return f"{{key = {_spell(form[str])}, ...}}" if isinstance(form, dict) else form
