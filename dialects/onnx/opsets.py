"""Which version of an operator an operation means."""

from __future__ import annotations

from collections.abc import Mapping

from xdsl.dialects.builtin import DictionaryAttr
from xdsl.ir import Operation

from ...ops import schemas
from ...ops.catalog import OPERATORS
from ...ops.registry import Registry
from ...ops.schemas import Schema
from .attributes import decode, encode
from .node import Node

OPSETS = "onnx.opsets"  # on a module or a local function: versions by domain, in the file's order

# onnx-mlir's text states no opset. Its plain names mean these opsets, but for a few operators.
UNVERSIONED_OPSETS = {"": 22, "ai.onnx.ml": 2, "ai.onnx.preview": 1, "ai.onnx.preview.training": 1}
_UNVERSIONED_EXCEPTIONS = {
    "Attention": 24,
    "CastLike": 19,
    "ConstantOfShape": 20,
    "DequantizeLinear": 19,
    "GlobalLpPool": 2,
    "QLinearMatMul": 10,
    "QuantizeLinear": 19,
}

# The IR version that came with each opset, from that opset on. Before 4 an initializer must be an input.
_IR_VERSIONS = {
    "": {1: 4, 10: 5, 11: 6, 12: 7, 15: 8, 19: 9, 21: 10, 23: 11, 24: 12, 25: 13, 28: 14},
    "ai.onnx.ml": {2: 6, 3: 8, 4: 9, 5: 10},
    "ai.onnx.preview.training": {1: 7},
}


class Opsets:
    """The opsets in force in one function. `versions` is None for text that states none."""

    def __init__(self, versions: Mapping[str, int] | None, registry: Registry = OPERATORS) -> None:
        self.versions = versions and {("" if d == "ai.onnx" else d): v for d, v in versions.items()}
        self.registry = registry
        self._schemas: dict[tuple[str, int | None], Schema | None] = {}

    @staticmethod
    def around(op: Operation | None, registry: Registry = OPERATORS) -> Opsets:
        while op is not None:
            if (versions := stated_opsets(op)) is not None:
                return Opsets(versions, registry)
            op = op.parent_op()
        return Opsets(None, registry)

    def schema_of(self, op: Node) -> Schema | None:
        if self.versions is None and "broadcast" in op.properties and not op.pinned_version:
            former = schemas.standard_schema(op.kind, 6)  # onnx-mlir keeps these nodes under the plain name
            if former is not None and {"broadcast", "axis"} <= former.attributes.keys():
                return former
        return self.schema(op.kind, op.pinned_version)

    def schema(self, kind: str, pinned_version: int | None = None) -> Schema | None:
        """None for an operator that these opsets lack, or whose meaning in them is newer than we know."""
        key = (kind, pinned_version)
        if key not in self._schemas:
            self._schemas[key] = self._select(kind, pinned_version)
        return self._schemas[key]

    def _select(self, kind: str, pinned_version: int | None) -> Schema | None:
        history = schemas.history(kind)
        if not history or pinned_version is not None:
            return self.registry.schema(kind, pinned_version or 1)
        domain = history[0].domain
        if self.versions is None:
            version = _UNVERSIONED_EXCEPTIONS.get(kind, UNVERSIONED_OPSETS[domain])
            return schemas.standard_schema(kind, version) or history[0]
        version = self.versions.get(domain, 0)
        return schemas.standard_schema(kind, version) if version <= schemas.newest_opsets()[domain] else None


def stated_opsets(op: Operation) -> dict[str, int] | None:
    stated = op.attributes.get(OPSETS)
    if not isinstance(stated, DictionaryAttr):
        return None
    return {"" if key == "ai.onnx" else key: decode(version) for key, version in stated.data.items()}


def unknown_opsets(op: Operation) -> list[str]:
    """A warning for each standard opset of a model that is newer than the table of schemas."""
    newest, stated = schemas.newest_opsets(), stated_opsets(op) or {}
    return [
        f"opset {version} of {domain or 'ai.onnx'} is newer than {newest[domain]}, the last that is known, "
        "so its nodes are left as they are"
        for domain, version in stated.items()
        if version > newest.get(domain, version)
    ]


def state_opsets(op: Operation, versions: Mapping[str, int]) -> None:
    op.attributes[OPSETS] = DictionaryAttr({domain: encode(version) for domain, version in versions.items()})


def least_ir_version(versions: Mapping[str, int]) -> int:
    needed = (
        ir_version
        for domain, version in versions.items()
        for since, ir_version in _IR_VERSIONS.get(domain, {}).items()
        if since <= version
    )
    return max(needed, default=4)
