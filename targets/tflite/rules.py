"""Rules that only the target `tflite` has."""

from __future__ import annotations

from ...driver.rules import RuleSet
from ...passes.framework.graph import Graph, Op, Value
from ...passes.framework.options import LEGALIZATION

RULES = RuleSet()


@RULES.rewrite("QLinearConv", "QLinearMatMul", family=LEGALIZATION, exact=False, guarded=False)
def split_quantized_product(op: Op, graph: Graph) -> Value | None:
    """qlinear_conv, qlinear_matmul with constant scales -> quantize(product(dequantize(a), dequantize(b)))

    That is the form which becomes one of LiteRT's integer operators.
    """
    (a, a_scale, a_zero, b, b_scale, b_zero, y_scale, y_zero), emit = op.operands[:8], graph.emit
    scales = [graph.array(x) for x in (a_scale, b_scale, y_scale)]
    first, second, last = scales
    if first is None or second is None or last is None or first.size * last.size != 1 or second.ndim > 1:
        return None
    x, is_conv = emit("DequantizeLinear", a, a_scale, a_zero), op.kind == "QLinearConv"
    weights = emit("DequantizeLinear", b, b_scale, b_zero, axis=0 if is_conv else -1)
    bias = graph.operand(op, 8)
    bias = bias and emit("DequantizeLinear", bias, first.reshape(()) * second, axis=0)
    product = emit("Conv", x, weights, bias, **op.attrs) if is_conv else emit("MatMul", x, weights)
    return emit("QuantizeLinear", product, y_scale, y_zero)
