"""Which operators work on each element alone, wherever it stands."""

from __future__ import annotations

from collections.abc import Iterator

from .graph import Graph, Op, Value

UNARY = frozenset(
    """Abs Acos Acosh Asin Asinh Atan Atanh BitwiseNot Cast Ceil Celu Clip Cos Cosh Elu Erf Exp Floor Gelu
    HardSigmoid HardSwish IsInf IsNaN LeakyRelu Log Mish Neg Not Reciprocal Relu Round Selu Shrink Sigmoid
    Sign Sin Sinh Softplus Softsign Sqrt Swish Tan Tanh ThresholdedRelu""".split()
)
"""Any operands after the first are scalars."""

BROADCASTING = frozenset(
    """Add And BitShift BitwiseAnd BitwiseOr BitwiseXor Div Equal Greater GreaterOrEqual Less LessOrEqual Max
    Mean Min Mod Mul Or Pow Sub Sum Where Xor""".split()
)

REDUCTIONS = frozenset(
    """ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum
    ReduceSumSquare""".split()
)


def broadcasts(op: Op, graph: Graph) -> bool:
    """Whether `op` broadcasts as NumPy does. Its oldest versions do not."""
    kind = op.kind
    return kind in BROADCASTING and graph.version(op) >= (8 if kind in ("Max", "Mean", "Min", "Sum") else 7)


def either_way(op: Op) -> Iterator[tuple[Value, Value]]:
    """The two operands of a commutative operator, in both orders."""
    if len(op.operands) == 2:
        a, b = op.operands
        yield a, b
        yield b, a
