"""The onnx and detection dialects as xDSL registers them."""

from __future__ import annotations

from functools import cache

from xdsl.ir import Attribute, Dialect, Operation

from ...ops import schemas
from . import attributes, types
from .operations import ALIASES, DETECTION_OPERATORS, FIXED_CLASSES, operation_class

__all__ = ["detection_dialect", "onnx_dialect"]

ATTRIBUTES: tuple[type[Attribute], ...] = (
    attributes.LayoutAttr,
    attributes.ReferenceAttr,
    attributes.SparseAttr,
    attributes.TensorAttr,
    types.MapType,
    types.OpaqueType,
    types.OptionalType,
    types.SequenceType,
    types.SparseType,
    types.StringType,
    types.UnknownType,
)


@cache
def onnx_dialect() -> Dialect:
    """Every operator, under its plain name and with each of its versions, as in onnx.SqueezeV11."""
    names = [*ALIASES, "Dim"]
    for name in schemas.standard_names():
        names += [name, *(f"{name}V{schema.version}" for schema in schemas.history(name))]
    classes = dict.fromkeys([*FIXED_CLASSES, *_classes("onnx", names)])
    return Dialect("onnx", list(classes), list(ATTRIBUTES))


@cache
def detection_dialect() -> Dialect:
    return Dialect("detection", _classes("detection", list(DETECTION_OPERATORS)))


def _classes(dialect: str, names: list[str]) -> list[type[Operation]]:
    return [cls for name in names if (cls := operation_class(f"{dialect}.{name}"))]
