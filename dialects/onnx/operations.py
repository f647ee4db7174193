"""The operations of the onnx and detection dialects. A class is made when its operator is first met."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self, cast

from xdsl.dialects.builtin import StringAttr, UnitAttr
from xdsl.ir import Attribute, OpTraits
from xdsl.traits import IsTerminator, NoMemoryEffect, RecursiveMemoryEffect

from ...ops import schemas
from ...ops.catalog import OPERATORS
from ...ops.traits import Trait
from ...values.tensor import Tensor
from .attributes import TensorAttr, decode, unchecked
from .node import NODE_NAME, REGION_NAMES, Node, callee_of
from .types import NONE, tensor_type

if TYPE_CHECKING:
    from xdsl.parser import Parser
    from xdsl.printer import Printer

DETECTION_OPERATORS = ("nms", "decode_boxes", "postprocess")

# onnx-mlir's names for operators used with one result.
ALIASES = {"MaxPoolSingleOut": "MaxPool", "BatchNormalizationInferenceMode": "BatchNormalization"}


class OnnxOp(Node):
    """A node, as xDSL verifies and parses it."""

    def verify_(self) -> None:
        from .verifier import verify_operation

        verify_operation(self)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        # The syntax lives apart, so that reading a binary file does not import the parser.
        from .syntax import parse_operation

        return parse_operation(cls, parser)


class _CustomSyntax(OnnxOp):
    """Printed in a form of its own. The others are printed in the generic form."""

    def print(self, printer: Printer) -> None:
        from .syntax import print_operation

        print_operation(self, printer)


class DetectionOp(OnnxOp):
    def print(self, printer: Printer) -> None:
        from ..detection.syntax import print_detection

        print_detection(self, printer)


class ConstantOp(_CustomSyntax):
    """A Constant node or an initializer."""

    name = "onnx.Constant"
    kind = "Constant"

    @classmethod
    def of(cls, value: Tensor, attributes: Mapping[str, Attribute] = {}) -> Self:
        return cls.make(
            (), (tensor_type(value.dtype, value.shape),), {"value": unchecked(TensorAttr, value)}, attributes
        )

    @property
    def tensor(self) -> Tensor | None:
        """The value in any of its spellings; None if it is a function's attribute or is not at hand."""
        for key, attribute in self.properties.items():
            if type(attribute) is TensorAttr:
                return attribute.data
            value = decode(attribute)
            if isinstance(value, Tensor):
                return value
            if key in _PLAIN_CONSTANTS and not isinstance(value, Attribute):
                import numpy as np

                return Tensor.of(np.array(value, _PLAIN_CONSTANTS[key]))
        return None


_PLAIN_CONSTANTS = {
    f"value_{name}{plural}": dtype
    for name, dtype in (("int", "int64"), ("float", "float32"), ("string", "object"))
    for plural in ("", "s")
}


class NoValueOp(OnnxOp):
    name = "onnx.NoValue"
    kind = "NoValue"

    @classmethod
    def new(cls) -> Self:
        return cls.make((), (NONE,), {"value": UnitAttr()})


class ReturnOp(_CustomSyntax):
    """Ends a function. Unlike `func.return`, it may return types more precise than the function's."""

    name = "onnx.Return"
    kind = "Return"
    traits = OpTraits(lambda: (IsTerminator(),))


class YieldOp(_CustomSyntax):
    name = "onnx.Yield"
    kind = "Yield"
    traits = OpTraits(lambda: (IsTerminator(), NoMemoryEffect()))


class EntryPointOp(OnnxOp):
    """Names the model's main function in its property `func`."""

    name = "onnx.EntryPoint"
    kind = "EntryPoint"
    traits = OpTraits(lambda: ())


class CallOp(OnnxOp):
    """Calls the function named by `onnx.callee`. Its properties are that function's attributes."""

    name = "onnx.Call"
    kind = "Call"
    traits = OpTraits(lambda: ())

    @property
    def callee(self) -> str:
        return callee_of(self)


class CustomOp(OnnxOp):
    """A node of an operator that the standard lacks, named by `domain_name` and `function_name`."""

    name = "onnx.Custom"
    own_annotations = (NODE_NAME, "function_name", "domain_name")
    traits = OpTraits(lambda: ())

    def __post_init__(self) -> None:
        self.domain = str(decode(self.attributes.get("domain_name", StringAttr(""))))
        self.op_type = str(decode(self.attributes.get("function_name", StringAttr(""))))
        # With a dot, so that it is never taken for a standard operator or for one of the classes above.
        self.kind = f"{self.domain}.{self.op_type}"


FIXED_CLASSES = (ConstantOp, NoValueOp, ReturnOp, YieldOp, EntryPointOp, CallOp, CustomOp)

_classes: dict[str, type[OnnxOp]] = {cls.name: cls for cls in FIXED_CLASSES}


def operation_class(name: str) -> type[OnnxOp] | None:
    """The class for a name such as `onnx.Relu`, `onnx.SqueezeV11` or `detection.nms`."""
    if name in _classes:
        return _classes[name]
    dialect, _, short = name.partition(".")
    kind, version = ALIASES.get(short, short), None
    if dialect == "detection" and short in DETECTION_OPERATORS:
        kind = name
    elif dialect != "onnx":
        return None
    elif kind != "Dim" and not schemas.history(kind):
        versioned = re.fullmatch(r"(\w+)V([1-9]\d?)", short)
        if not versioned or not schemas.standard_schema(versioned[1], int(versioned[2])):
            return None
        kind, version = versioned[1], int(versioned[2])
    return _classes.setdefault(name, _new_class(name, kind, version))


def _new_class(name: str, kind: str, version: int | None) -> type[OnnxOp]:
    members: dict[str, Any] = {"name": name, "kind": kind, "pinned_version": version}
    if kind in REGION_NAMES:
        members["traits"] = OpTraits(lambda: (RecursiveMemoryEffect(),))
    else:
        members["traits"] = OpTraits(lambda: () if _may_be_random(kind) else (NoMemoryEffect(),))
    base = DetectionOp if name.startswith("detection.") else OnnxOp
    return cast("type[OnnxOp]", type(name.partition(".")[2] + "Op", (base,), members))


def _may_be_random(kind: str) -> bool:
    return not OPERATORS.traits_of(kind).isdisjoint((Trait.RANDOM, Trait.RANDOM_IN_TRAINING))


def class_of_kind(kind: str) -> type[OnnxOp]:
    """The class that holds an operator: `CustomOp` for any but the standard's and our own."""
    return operation_class(kind if "." in kind else f"onnx.{kind}") or CustomOp
