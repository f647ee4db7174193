"""Decompositions keep results on random arguments, and never fight the other families."""

import itertools
import re
from pathlib import Path

import numpy as np
import onnx.parser
import pytest
from operator_harness import as_value, assert_same
from ops.test_operator_cases import cases_by_kind

import xonnx
from xonnx.driver.report import Report
from xonnx.formats.mlir.text import parse_module, print_module
from xonnx.formats.onnx.reader import read_model
from xonnx.passes.framework.catalog import built_in_rules
from xonnx.passes.framework.options import Options
from xonnx.passes.framework.passes import DecomposePass, HybridTransformPass

SWITCHES = ("shape_inference", "canonicalization", "constant_propagation", "decomposition", "recomposition")
LIT = Path(__file__).parents[2] / "lit" / "passes"
FILES = (
    "composites",
    "layers",
    "einsum",
    "attention",
    "versions",
    "activation_patterns",
    "reduction_patterns",
)


def module_of(graph):
    return read_model(onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["" : 21]> g {graph}'))


def decomposed(graph, kind):
    module = module_of(graph)
    DecomposePass().run(module, Options())
    assert f"onnx.{kind}" not in {op.name for op in module.walk()}, graph
    return xonnx.compile(module, optimize=False)


def declaration(name, shape):
    return f"double[{','.join(map(str, shape))}] {name}" if shape else f"double {name}"


def test_random_equations():
    random = np.random.default_rng(0)
    for _ in range(150):
        sizes = dict(zip("abcd", random.choice([0, 1, 2, 2, 3, 3, 3, 4], 4).tolist()))
        terms = [
            "".join(random.choice(list(sizes), random.integers(4))) for _ in range(random.integers(1, 4))
        ]
        used = sorted(set("".join(terms)))
        result = "".join(random.permutation(used)[: random.integers(len(used) + 1)])
        named = {label for label in used if all(t.count(label) < 2 for t in terms) and random.random() < 0.4}
        dots = "..." * (random.random() < 0.3)
        batches = [[[], [1], [2], [2, 1]][random.integers(4)] if dots else [] for _ in terms]
        arrays = [random.normal(size=[*batch, *map(sizes.get, t)]) for batch, t in zip(batches, terms)]
        shapes = [[*batch, *(c if c in named else sizes[c] for c in t)] for batch, t in zip(batches, terms)]
        names = [f"x{index}" for index in range(len(terms))]
        equation = f"{','.join(dots + term for term in terms)}->{dots}{result}"
        graph = f"""({", ".join(map(declaration, names, shapes))}) => (double[] y) {{
            y = Einsum<equation="{equation}">({", ".join(names)}) }}"""
        (got,) = decomposed(graph, "Einsum")(*arrays)
        np.testing.assert_allclose(got, np.einsum(equation, *arrays), atol=1e-9, strict=True, err_msg=graph)


def test_random_transposed_convolutions():
    random = np.random.default_rng(0)
    for _ in range(40):
        rank, groups = random.integers(1, 3, 2).tolist()
        kernel, strides, dilations = random.integers(1, 4, (3, rank)).tolist()
        x, w = random.normal(size=[2, 2 * groups, *[6] * rank]), random.normal(size=[2 * groups, 3, *kernel])
        graph = f"""({declaration("x", ["N", 2 * groups, *"HW"[:rank]])})
            => (double[] y) <{declaration("w", w.shape)} = {{{", ".join(map(str, w.flat))}}}>
            {{ y = ConvTranspose<group={groups}, strides={strides}, dilations={dilations},
            pads={random.integers(3, size=2 * rank).tolist()},
            output_padding={random.integers(strides).tolist()}>(x, w) }}"""
        (want,), (got,) = xonnx.compile(module_of(graph))(x), decomposed(graph, "ConvTranspose")(x)
        np.testing.assert_allclose(got, want, atol=1e-9, strict=True, err_msg=graph)


@pytest.mark.parametrize("name", FILES)
def test_every_combination_of_switches_reaches_a_fixed_point(name):
    for part in re.split(r"(?m)^// -----$", next(LIT.rglob(f"{name}.mlir")).read_text("utf-8")):
        original = parse_module(part, name)
        for switches in itertools.product((False, True), repeat=len(SWITCHES)):
            module, hybrid, report = original.clone(), HybridTransformPass(*switches), Report()
            hybrid.run(module, Options())
            hybrid.run(module, Options(report=report))
            assert [r.rule for r in report.remarks if r.kind == "applied"] == [], (switches, part)


EVERY_FAMILY = """
func.func @main(%x: tensor<2xf32>) -> tensor<*xf32> {
  %c = onnx.Constant dense<[1.0, 2.0]> : tensor<2xf32>
  %0 = "onnx.Sqrt"(%c) : (tensor<2xf32>) -> tensor<2xf32>
  %1 = "onnx.Identity"(%x) : (tensor<2xf32>) -> tensor<2xf32>
  %2 = "onnx.Softplus"(%x) : (tensor<2xf32>) -> tensor<2xf32>
  %3 = "onnx.Tanh"(%2) : (tensor<2xf32>) -> tensor<2xf32>
  %4 = "onnx.Mul"(%x, %3) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  %5 = "onnx.Sum"(%0, %1, %4) : (tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<*xf32>
  %6 = "onnx.Atan"(%5) : (tensor<*xf32>) -> tensor<*xf32>
  onnx.Return %6 : tensor<*xf32>
}"""
TRACES = dict(zip(SWITCHES, ("tensor<*x", "onnx.Identity", "onnx.Sqrt", "onnx.Sum", "onnx.Softplus")))


@pytest.mark.parametrize("off", [None, *SWITCHES])
def test_each_switch_turns_off_its_family_alone(off):
    module = parse_module(EVERY_FAMILY, "test.mlir")
    HybridTransformPass(*(switch != off for switch in SWITCHES)).run(module, Options())
    text = print_module(module)
    assert [switch for switch, trace in TRACES.items() if trace in text] == [off] * (off is not None)


def test_the_operator_cases_of_onnx():
    """Those of each operator that a decomposition applies to, with the results that onnx expects."""
    kinds = {kind for rule in built_in_rules() if rule.family == "decomposition" for kind in rule.kinds}
    changed = set()
    for kind in sorted(kinds):
        for case in cases_by_kind().get(kind, ()):
            module = read_model(case.model)
            DecomposePass().run(module, Options())
            if f"onnx.{kind}" in {op.name for op in module.walk()}:
                continue
            changed.add(kind)
            given, expected = ([as_value(value) for value in values] for values in case.data_sets[0])
            for got, want in zip(xonnx.compile(module, optimize=False)(*given), expected, strict=True):
                slack = 2e-2 if getattr(want, "itemsize", 4) == 2 else 1e-5
                assert_same(got, want, max(case.rtol, slack), max(case.atol, slack))
    assert changed >= {
        "Attention",
        "Einsum",
        "GroupNormalization",
        "SoftmaxCrossEntropyLoss",
    }


def test_log_sum_exp_of_infinities():
    program = decomposed(
        "(float[4,2] x) => (float[4] y) <int64[1] a = {1}> { y = ReduceLogSumExp<keepdims=0>(x, a) }",
        "ReduceLogSumExp",
    )
    x = np.array([[-np.inf, -np.inf], [np.inf, 0], [-np.inf, 900], [np.nan, 0]], np.float32)
    np.testing.assert_array_equal(program(x)[0], [-np.inf, np.inf, 900, np.nan])
