"""Rules for MatMul and Gemm."""

from __future__ import annotations

from ...driver.rules import RuleSet
from ...ops.layout import permutation
from ...values import fact
from ...values.dtypes import F16, F32, F64
from ..framework.elementwise import either_way
from ..framework.graph import Graph, Op, Value
from ..framework.shaping import constant_target
from .affine import own_weight

RULES = RuleSet()
rewrite = RULES.rewrite


def _is_plain_matrix_product(op: Op, graph: Graph) -> bool:
    """Runtimes have their own kernels for a MatMul of quantised operands."""
    return all(
        graph.fact(value).rank == 2
        and graph.fact(value).dtype in (F16, F32, F64)
        and not graph.producer(value, "DequantizeLinear")
        for value in op.operands[:2]
    )


@rewrite("Add", exact=False, after=("MatMul", "Gemm"))
def fuse_gemm_bias(op: Op, graph: Graph) -> Value | None:
    """a @ b + c -> gemm(a, b, c), for matrices, where c does not enlarge the product"""
    for result, bias in either_way(op):
        product = graph.sole_producer(result, "MatMul", "Gemm")
        if (
            product is None
            or bias is result
            or graph.operand(product, 2)
            or not _is_plain_matrix_product(product, graph)
        ):
            continue
        sizes, whole = graph.fact(bias).dims, graph.fact(result).dims
        if len(sizes) > 2 or any(size not in (1, full) for size, full in zip(sizes[::-1], whole[::-1])):
            continue
        if product.kind == "Gemm":
            return graph.rebuild(product, *product.operands[:2], bias, beta=None)[0]
        return graph.emit("Gemm", *product.operands, bias)
    return None


@rewrite("Gemm", "MatMul", exact=False, after=("Transpose",))
def fold_transpose_into_gemm(op: Op, graph: Graph) -> Value | None:
    """transpose(a) @ b -> gemm(a, b, transA), for matrices"""
    operands, flags = list(op.operands), {}
    for index, name in enumerate(("transA", "transB")):
        swap = graph.producer(operands[index], "Transpose")
        if (
            swap
            and graph.fact(operands[index]).rank == 2
            and tuple(permutation(graph.attr(swap, "perm"), 2)) == (1, 0)
        ):
            operands[index], flags[name] = swap.operands[0], None if graph.attr(op, name) else 1
    if not flags or any(graph.producer(value, "DequantizeLinear") for value in operands):
        return None
    if op.kind == "Gemm":
        return graph.rebuild(op, *operands, **flags)[0]
    return (
        graph.emit("Gemm", *operands, **flags)
        if graph.supports("Gemm", 11) and _is_plain_matrix_product(op, graph)
        else None
    )


@rewrite("Gemm", exact=False)
def drop_zero_gemm_bias(op: Op, graph: Graph) -> Value | None:
    """gemm(a, b, 0) -> gemm(a, b), so that a later addition can take its place"""
    if graph.version(op) < 11 or graph.scalar(graph.operand(op, 2)) != 0:
        return None
    return graph.rebuild(op, *op.operands[:2], beta=None)[0]


@rewrite("Reshape", exact=False, after=("MatMul", "Gemm"))
def unflatten_product(op: Op, graph: Graph) -> Value | None:
    """reshape(gemm(reshape(x, [-1, k]), w, c), [..., n]) -> x @ w + c"""
    product = graph.sole_producer(op.operands[0], "Gemm", "MatMul")
    flatten = product and graph.producer(product.operands[0], "Reshape", "Flatten")
    if product is None or flatten is None or not _is_plain_matrix_product(product, graph):
        return None
    x, weight, bias = flatten.operands[0], product.operands[1], graph.operand(product, 2)
    inner, (*leading, width) = (
        graph.fact(product.operands[0]).dims[1],
        graph.fact(op.results[0]).dims or (None,),
    )
    if not leading or not isinstance(width, int) or width == 0 or width != graph.fact(op.operands[0]).dims[1]:
        return None
    if product.kind == "Gemm":
        plain = graph.attr(product, "alpha") == 1 and not graph.attr(product, "transA")
        if not plain or (
            bias and (graph.attr(product, "beta") != 1 or graph.fact(bias).dims[:-1] not in ((), (1,)))
        ):
            return None
        if graph.attr(product, "transB"):
            stored = own_weight(weight, graph)
            if stored is None:
                return None
            weight = stored.T
    if graph.fact(x).dims != (*leading, inner):
        # The count of nodes stays, which pays only by what computes the old target.
        target = constant_target(graph.fact(x), fact.tensor(None, (*leading, inner)))
        if (
            target is None
            or graph.fact(op.operands[1]).value is not None
            or not graph.single_use(product.operands[0])
        ):
            return None
        x = graph.emit("Reshape", x, target)
    result = graph.emit("MatMul", x, weight)
    return graph.emit("Add", result, bias) if bias else result
