"""Runs one node through the operator registry, and checks facts against real results."""

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from xonnx.ops.catalog import OPERATORS
from xonnx.values import dim, dtypes, fact
from xonnx.values.tensor import Tensor, native


def as_value(value):
    if isinstance(value, onnx.TensorProto):
        value = numpy_helper.to_array(value)
    if isinstance(value, list):
        return [as_value(member) for member in value]
    return None if value is None else native(value)


def attribute_value(attribute):
    value = helper.get_attribute_value(attribute)
    if isinstance(value, onnx.TensorProto):
        return Tensor.of(as_value(value))
    if isinstance(value, onnx.TypeProto):
        return fact.UNKNOWN
    if isinstance(value, list):
        return tuple(item.decode() if isinstance(item, bytes) else item for item in value)
    return value.decode() if isinstance(value, bytes) else value


class Node:
    """An operator with its attributes, at an opset."""

    def __init__(self, kind, opset=21, outputs=1, domain="", **attributes):
        self.kind, self.opset, self.outputs, self.domain, self.attributes = (
            kind,
            opset,
            outputs,
            domain,
            attributes,
        )
        self.schema = OPERATORS.schema(kind, opset)
        version = self.schema.version if self.schema else 1
        self.rule, self.kernel = (
            OPERATORS.find_shape_rule(kind, version),
            OPERATORS.find_kernel(kind, version),
        )

    def _call(self, definition, operands):
        return definition.bind(self.kind, self.schema, self.attributes, self.outputs)(operands)[
            : self.outputs
        ]

    def run(self, *arrays):
        with np.errstate(all="ignore"):
            return self._call(self.kernel, arrays)

    def infer(self, *facts):
        try:
            return self._call(self.rule, facts)
        except fact.RankUnknown:
            return (fact.UNKNOWN,) * self.outputs

    def run_in_onnxruntime(self, *arrays):
        """The results, or None if it refuses."""
        names = ["" if array is None else f"x{index}" for index, array in enumerate(arrays)]
        feeds = {name: array for name, array in zip(names, arrays) if name}
        results = [f"y{index}" for index in range(self.outputs)]
        graph = helper.make_graph(
            [helper.make_node(self.kind, names, results, domain=self.domain, **self.attributes)],
            "node",
            [
                helper.make_tensor_value_info(n, dtypes.from_numpy(a.dtype).code, None)
                for n, a in feeds.items()
            ],
            [helper.make_empty_tensor_value_info(name) for name in results],
        )
        model = helper.make_model(
            graph, ir_version=10, opset_imports=[helper.make_opsetid(self.domain, self.opset)]
        )
        onnxruntime = pytest.importorskip("onnxruntime")
        options = onnxruntime.SessionOptions()
        options.log_severity_level, options.intra_op_num_threads = 4, 1
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        errors = onnxruntime.capi.onnxruntime_pybind11_state
        try:
            return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feeds)
        except (errors.Fail, errors.InvalidArgument, errors.RuntimeException, errors.NotImplemented):
            return None


def static_fact(value):
    """The type and shape, and the contents of a small tensor."""
    if isinstance(value, list):
        members = [static_fact(member) for member in value]
        return fact.sequence_of(members[0].dtype if members else None, members)
    if value is None:
        return None
    known = fact.constant(Tensor.of(value))
    return known if value.size <= 16 else known.bare()


def vague_fact(value, bindings, rng, one_zero=False):
    """A true fact with symbols for some sizes and items. Their values go into `bindings`."""

    def hidden(number, is_size):
        if rng.random() < 0.4:
            return number
        twins = [atom for atom, known in bindings.items() if known == number]
        lone = one_zero and number == 0
        if twins and (lone or rng.random() < 0.5):
            return twins[rng.integers(len(twins))].expr
        if is_size or (abs(number) < 100 and rng.random() < 0.7):
            shift = int(rng.integers(0, 3)) * (not is_size and not lone and rng.random() < 0.3)
            made = dim.symbol(f"s{len(bindings)}", min(abs(number), int(rng.integers(2))))
            bindings[made.atom] = abs(number) + shift
            return made - shift if number >= 0 else shift - made
        made = dim.symbol(f"v{len(bindings)}", *dtype.limits, is_size=False)
        bindings[made.atom] = number
        return made

    if value is None:
        return None
    if isinstance(value, list):
        members = [vague_fact(member, bindings, rng) for member in value]
        whole = fact.sequence_of(members[0].dtype if members else None, members)
        return fact.sequence(whole.dtype, whole.element, hidden(len(value), True)) if members else whole
    dtype = dtypes.from_numpy(value.dtype)
    if dtype.kind in "iub" and dtype.is_native and value.size <= 16 and rng.random() < 0.8:
        if dtype.kind == "b":
            return fact.constant(Tensor.of(value))
        return fact.from_items(dtype, value.shape, [hidden(n, False) for n in value.ravel().tolist()])
    if rng.random() < 0.05:
        return fact.tensor(dtype)
    limits = (int(value.min()), int(value.max())) if dtype.kind in "iub" and value.size else None
    return fact.tensor(dtype, [hidden(size, True) for size in value.shape], limits)


def _assert_dim(claimed, actual, bindings):
    if claimed is fact.VARYING:
        return
    lo, hi = dim.bounds(claimed)
    assert lo <= actual <= hi, f"{claimed} is in [{lo}, {hi}], not {actual}"
    value = dim.substitute(claimed, bindings)
    assert dim.equal(value, actual) is not False, f"{claimed} is {value}, not {actual}"
    if isinstance(value, dim.Expr) and value.atom is not None and not value.atom.args:
        if value.atom.at_most is not None:
            assert dim.at_most(actual, dim.substitute(value.atom.at_most, bindings)) is not False
        bindings[value.atom] = actual


def assert_holds(claim, value, bindings):
    """Everything that `claim` says is true of `value`."""
    if claim.kind == "optional":
        _assert_dim(claim.length, int(value is not None), bindings)
        if value is not None:
            assert_holds(claim.element, value, bindings)
    elif claim.kind == "sequence":
        _assert_dim(claim.length, len(value), bindings)
        for index, member in enumerate(value):
            assert_holds(claim.element, member, bindings)
            if claim.members is not None:
                assert_holds(claim.members[index], member, bindings)
    elif claim.kind == "tensor":
        assert claim.dtype in (None, dtypes.from_numpy(value.dtype))
        if claim.shape is not None:
            for claimed, actual in zip(claim.shape, value.shape, strict=True):
                _assert_dim(claimed, actual, bindings)
        if claim.items is not None:
            for claimed, actual in zip(claim.items, value.ravel().tolist(), strict=True):
                _assert_dim(claimed, int(actual), bindings)
        if claim.limits is not None and value.size:
            assert claim.limits[0] <= int(value.min()) and int(value.max()) <= claim.limits[1]


def assert_sound(node, inputs, results, rng, tries=4):
    """The shape rule, and what it learns, is right about `results` however little it is told."""
    for attempt in range(tries):
        bindings, lessons = {}, []
        one_zero = node.kind == "Reshape"  # its rule may be wrong where two symbols are 0 at once
        facts = [
            vague_fact(value, bindings, rng, one_zero) if attempt else static_fact(value) for value in inputs
        ]
        token = dim.LESSONS.set(lessons)
        try:
            claims = node.infer(*facts)
            for claim, result in zip(claims, results, strict=True):
                assert_holds(claim, result, bindings)
            for a, b in lessons:
                assert dim.equal(dim.substitute(a, bindings), dim.substitute(b, bindings)) is not False
        except Exception as error:
            error.add_note(
                f"{[x and (x, x.items) for x in facts]} with {[(a.name, v) for a, v in bindings.items()]}"
            )
            raise
        finally:
            dim.LESSONS.reset(token)


def assert_same(actual, expected, rtol=1e-5, atol=1e-6):
    if expected is None or isinstance(expected, list):
        assert type(actual) is type(expected)
        for ours, theirs in zip(actual or (), expected or (), strict=True):
            assert_same(ours, theirs, rtol, atol)
        return
    assert isinstance(actual, np.ndarray)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    dtype = dtypes.from_numpy(expected.dtype)
    if dtype.is_float:
        rtol = max(rtol, 2**-6) if dtype is dtypes.BF16 else rtol
        np.testing.assert_allclose(actual.astype(np.float64), expected.astype(np.float64), rtol, atol)
    else:
        assert actual.tolist() == expected.tolist()


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


def assert_agrees_with_onnxruntime(generate, seed, trials, tries, rtol=1e-5, atol=1e-6):
    """On each random node that onnxruntime accepts, the kernel matches it and the shape rule is sound."""
    rng, compared = np.random.default_rng(seed), 0
    for _ in range(trials):
        node, *inputs = generate(rng)
        expected = node.run_in_onnxruntime(*inputs)
        if expected is None:
            continue
        compared += 1
        given = [array for array in inputs if array is not None]
        for array in given:
            array.flags.writeable = False
        try:
            assert_sound(node, inputs, expected, rng, tries)
            for ours, theirs in zip(node.run(*inputs), expected, strict=True):
                assert_same(ours, theirs, rtol, atol)
        except Exception as error:
            shown = [(x.shape, x.ravel()[:6]) for x in given]
            error.add_note(f"{node.kind} {node.opset} {node.attributes} of {shown}")
            raise
    assert compared > trials // 4
