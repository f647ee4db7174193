"""The one error of a conversion that cannot be done."""

from __future__ import annotations

from collections.abc import Mapping

from xdsl.ir import Operation

from ...dialects.onnx.diagnostics import describe, place_of
from ...values.errors import UnsupportedError

_MAX_LISTED = 50


def refuse(reasons: Mapping[Operation, str], what: str, *notes: str) -> None:
    """Raises if there are any `reasons`. `what` follows the count of nodes, as "cannot take int32" does."""
    if not reasons:
        return
    lines = [
        f"{place + ': ' if (place := place_of(op)) else ''}{describe(op)}: {why}"
        for op, why in reasons.items()
    ]
    if len(lines) > _MAX_LISTED:
        lines[_MAX_LISTED:] = [f"and {len(lines) - _MAX_LISTED} more"]
    raise UnsupportedError(f"{len(reasons)} node{'s' * (len(reasons) > 1)} {what}", *lines, *notes)
