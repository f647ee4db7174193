"""What a user needs to write a pattern rule. The operators are in `xonnx.patterns.operators`."""

from ..passes.framework.patterns.terms import (
    Const,
    Ints,
    Operand,
    Rewrite,
    Term,
    loose,
    operator,
    require,
    sole,
)

__all__ = ["Const", "Ints", "Operand", "Rewrite", "Term", "loose", "operator", "require", "sole"]
