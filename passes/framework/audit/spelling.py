"""Turns a misspelt operator, attribute or family in an extension into an error, since its rule would never fire."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

from ....dialects.onnx.operations import DETECTION_OPERATORS, FIXED_CLASSES
from ....driver.rules import ANY_KIND
from ....driver.semantics import FOLDABLE
from ....ops import schemas
from ....ops.traits import Trait
from ....values.errors import InputError, nearest
from ..extension import Extension
from ..options import FAMILIES


def check_spelling(extensions: Sequence[Extension]) -> None:
    families = {*FAMILIES, *(cls.name for extension in extensions for cls in extension.passes)}
    for extension in extensions:
        for kind in extension.operators.kinds():
            check_kind(kind, "a shape rule or a kernel", extensions)
        for rule in extension.all_rules():
            for kind in (*rule.kinds, *sorted(rule.after)):
                check_kind(kind, f"the rule {rule.name}", extensions)
            for family in sorted({rule.family, rule.unless or rule.family} - families):
                raise InputError(
                    f"the rule {rule.name} names the unknown family {family!r}", *nearest(family, families)
                )


@cache
def _standard_kinds() -> frozenset[str]:
    fixed = (kind for cls in FIXED_CLASSES if (kind := getattr(cls, "kind", None)))
    return frozenset({*schemas.standard_names(), *fixed, *Trait, "Dim", ANY_KIND, FOLDABLE})


def check_kind(kind: str, subject: str, extensions: Sequence[Extension]) -> None:
    """A name with a dot may be an operator of any domain, so only those of a known dialect are checked."""
    if kind in _standard_kinds():
        return
    dialect, dot, _ = kind.partition(".")
    known = _operations_of(dialect, extensions) if dot else _standard_kinds()
    if known is None or kind in known:
        return
    hints = nearest(kind.removeprefix("onnx."), known)
    if not dot and not hints and any(extension.semantics for extension in extensions):
        return  # a `Meaning` may give any kind
    raise InputError(f"{subject} names the unknown operator {kind!r}", *hints)


def _operations_of(dialect: str, extensions: Sequence[Extension]) -> frozenset[str] | None:
    from xdsl.dialects import get_all_dialects

    if dialect == "onnx":
        return _standard_kinds()
    if dialect == "detection":
        return frozenset(f"detection.{name}" for name in DETECTION_OPERATORS)
    own = [each for extension in extensions for each in extension.dialects if each.name == dialect]
    if not own and dialect in get_all_dialects():
        own = [get_all_dialects()[dialect]()]
    declared = [kind for extension in extensions for kind in extension.operators.kinds()]
    return frozenset({*declared, *(op.name for each in own for op in each.operations)}) if own else None


def check_argument(kinds: Sequence[str], name: str, subject: str) -> None:
    """A rule for several operators may ask each for what only one of them has."""
    versions = [schema for kind in kinds for schema in schemas.history(kind)]
    known = {
        key for schema in versions for key in (*schema.attributes, *(port.name for port in schema.inputs))
    }
    if name not in known and all(map(schemas.history, kinds)):
        message = f"{subject} asks for {name!r}, which no version of {' or '.join(dict.fromkeys(kinds))} has"
        raise InputError(message, *nearest(name, known))
