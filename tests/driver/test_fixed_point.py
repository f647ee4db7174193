"""A second -O changes no byte. XONNX_SEEDS asks for more random programs."""

import copy
import os
import re

import onnx
import pytest
import test_random_graphs
import test_random_movement
import test_region_soundness
from models_in_text import ROOT, for_onnx, kinds, model
from onnx import helper

import xonnx
from xonnx.formats.mlir.text import parse_module
from xonnx.formats.onnx.writer import write_model
from xonnx.values.errors import InvalidModelError

SEEDS = int(os.environ.get("XONNX_SEEDS", 200))
LIT_FILES = sorted((ROOT / "tests/lit/passes").rglob("*.mlir"))


def final_form(original):
    once = xonnx.optimize(original)
    twice = xonnx.optimize(once)
    assert onnx.printer.to_text(twice) == onnx.printer.to_text(once)
    assert twice.SerializeToString() == once.SerializeToString()
    return once


def with_passing_readers(original):
    """Every value gets a reader that dies only after the rest of the graph has had its turn."""
    changed = copy.deepcopy(original)
    graph = changed.graph
    typed = xonnx.optimize(original, max_rewrites=0).graph
    tensors = {info.name for info in (*typed.value_info, *typed.output) if info.type.HasField("tensor_type")}
    for name in [name for node in graph.node for name in node.output if name in tensors]:
        shape, rank = f"shape of {name}", f"rank of {name}"
        graph.node.extend(
            [helper.make_node("Shape", [name], [shape]), helper.make_node("Size", [shape], [rank])]
        )
        graph.output.append(helper.make_tensor_value_info(rank, onnx.TensorProto.INT64, []))
    return changed


def count_final(models):
    """How many of the models are valid. Each is checked as it is, and with passing readers."""
    count = 0
    for name, original in models:
        try:
            final_form(original)
            final_form(with_passing_readers(original))
        except InvalidModelError:
            continue
        except Exception as error:
            error.add_note(str(name))
            raise
        count += 1
    return count


def movement(seed):
    builder = test_random_movement.Builder(seed)
    return builder.model() if builder.nodes else None


@pytest.mark.parametrize(
    ("generate", "seeds"),
    [
        (lambda seed: test_random_graphs.Graphs(seed).model(), SEEDS),
        (movement, SEEDS),
        (lambda seed: test_region_soundness.Nests(seed).model(), SEEDS // 10),
    ],
    ids=["graphs", "movement", "regions"],
)
def test_random_programs(generate, seeds):
    models = ((f"seed {seed}", made) for seed in range(seeds) if (made := generate(seed)))
    assert count_final(models) > seeds * 0.8


def lit_cases(path):
    for part in re.split(r"(?m)^// -----$", path.read_text("utf-8")):
        try:
            module = parse_module(part, path.name)
        except xonnx.XonnxError:
            continue
        functions = list(module.body.ops)
        for function in functions:
            alone = module.clone()
            for other, original in zip(list(alone.body.ops), functions):
                if original is not function and "private" not in str(getattr(other, "sym_visibility", "")):
                    other.detach()
            try:
                yield f"{path.name}: {getattr(function, 'sym_name', '')}", write_model(for_onnx(alone))
            except xonnx.XonnxError:
                continue


@pytest.mark.parametrize("topic", ["arithmetic", "control", "detection", "movement", "networks"])
def test_the_cases_of_every_rule(topic):
    assert (
        count_final(case for path in LIT_FILES if path.parent.name == topic for case in lit_cases(path)) > 10
    )


def test_a_size_is_read_from_a_tensor_whose_forerunner_died():
    text = """(float[3, n] x) => (float[?] flat, int64[1] count) <int64[1] rest = {-1}, int64[1] one = {1}> {
        row = Flatten<axis = 0>(x) turned = Transpose(x) flat = Reshape(turned, rest)
        sizes = Shape(row) count = Gather(sizes, one) }"""
    assert kinds(final_form(model(text))) == ["Transpose", "Reshape", "Shape"]


def test_an_equality_goes_with_the_node_that_forced_it():
    text = """(float[n] x, float[2] w) => (float[?] y, int64[?] none) {
        a = Sin(x) product = MatMul(a, w) none = Shape(product) y = Cos(a) }"""
    (inner,) = final_form(model(text)).graph.value_info
    assert inner.type.tensor_type.shape.dim[0].dim_param == "n"


def test_a_formula_folds_once_its_symbol_is_solved():
    text = """(float[n] x, float[2] w) => (int64[1] count, float y) <int64[1] one = {1}> {
        size = Shape(x) count = Add(size, one) y = MatMul(x, w) }"""
    assert kinds(final_form(model(text))) == ["MatMul"]


@pytest.mark.parametrize("seed", [307, 388])
def test_nests_in_which_work_and_constants_move_late(seed):
    final_form(test_region_soundness.Nests(seed).model())


def test_a_constant_that_is_only_yielded_leaves_no_unused_initializer():
    text = """(float[2] x, bool c) => (float[2] y) <float[2] k = {1, 2}> { y = If(c) <
        then_branch = yes () => (float[2] a) { a = Identity(k) },
        else_branch = no () => (float[2] b) { b = Sin(x) }> }"""
    result = final_form(model(text)).graph
    assert (len(result.initializer), len(result.node[0].attribute[0].g.initializer)) == (0, 1)
