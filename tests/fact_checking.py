"""Runs a model one operation at a time, and checks every inferred fact each time its value is computed."""

from collections import ChainMap

import numpy as np
import onnx

import xonnx
from xonnx.api.files import module_from
from xonnx.dialects.onnx.functions import input_names
from xonnx.dialects.onnx.operations import ConstantOp
from xonnx.ops.catalog import OPERATORS
from xonnx.passes.framework.analysis.region_facts import ScanLayout
from xonnx.passes.framework.options import SHAPE_INFERENCE, Options
from xonnx.passes.framework.transform import transform
from xonnx.runtime import control
from xonnx.targets.onnx.runner import OnnxRuntime
from xonnx.targets.runners import MAX_SECONDS, Refused
from xonnx.values import dim, dtypes
from xonnx.values.fact import VARYING


class FactChecker:
    """A symbol takes the first size seen for it, and must keep it until its region's trip ends."""

    def __init__(self, model):
        graphs = []
        transform(module_from(model), Options(frozenset({SHAPE_INFERENCE}), inspect=graphs.append))
        (self.graph,) = graphs

    def check(self, feed):
        main = self.graph.root
        with np.errstate(all="ignore"):
            return self.block(
                main.body.block, [feed[name] for name in input_names(main)], ChainMap(), ChainMap()
            )

    def block(self, block, arguments, values, sizes):
        values, sizes = values.new_child(), sizes.new_child()
        self.define(block.args, arguments, block, values, sizes)
        for op in block.ops:
            operands = [values[operand] for operand in op.operands]
            if op is block.last_op:
                return operands
            self.define(op.results, self.run(op, operands, values, sizes), block, values, sizes)

    def define(self, targets, arrays, block, values, sizes):
        for target, array in zip(targets, arrays):
            values[target] = array
            if array is not None:
                self.holds(self.graph.table.get(target), array, sizes, target)

    def holds(self, fact, value, sizes, target):
        def agree(claims, actuals):
            assert len(claims) == len(actuals), f"{fact} for {actuals} at {target.owner}"
            for claim, actual in zip(claims, actuals):
                if claim is VARYING:
                    continue
                if isinstance(claim, dim.Expr) and claim.atom is not None and not claim.atom.args:
                    sizes.setdefault(claim.atom, actual)
                    assert claim.lo <= actual <= claim.hi, f"{actual} is out of bounds at {target.owner}"
                    if claim.atom.at_most is not None:
                        assert dim.at_most(actual, dim.substitute(claim.atom.at_most, sizes)) is not False
                verdict = dim.equal(dim.substitute(claim, sizes), actual)
                assert verdict is not False, f"{fact} {fact.items} for {actuals} at {target.owner}"

        if fact.kind == "sequence":
            agree([fact.length], [len(value)])
            for index, member in enumerate(value):
                self.holds(fact.element, member, sizes, target)
                if fact.members is not None:
                    self.holds(fact.members[index], member, sizes, target)
        elif fact.kind == "tensor":
            assert fact.dtype in (None, dtypes.from_numpy(value.dtype))
            if fact.shape is not None:
                agree(fact.shape, value.shape)
            if fact.items is not None:
                agree(fact.items, [int(item) for item in value.flat])
            if fact.value is not None:
                np.testing.assert_array_equal(fact.value.array, value)
            if fact.limits is not None and value.size:
                assert fact.limits[0] <= value.min() and value.max() <= fact.limits[1], target.owner

    def run(self, op, operands, values, sizes):
        def body(*arguments, index=0):
            return self.block(op.regions[index].block, arguments, values, sizes)

        if isinstance(op, ConstantOp):
            return [op.tensor.array]
        if op.kind == "NoValue":
            return [None]
        if op.kind == "If":
            return body(index=0 if operands[0].item() else 1)
        if op.kind == "Loop":
            limit, going, *state = operands
            going, rows = np.array(True) if going is None else going, []
            for trip in control.counter(limit, 0):
                if not going.item():
                    break
                going, *yielded = body(trip, going, *state)
                state, rows = yielded[: len(state)], [*rows, yielded[len(state) :]]
            return [*state, *self.stacked(op.results[len(state) :], rows, [(0, 0)] * len(op.results))]
        if op.kind == "Scan":
            layout = ScanLayout.of(op)
            state, rows = operands[: layout.states], []
            for slices in control.rows(
                *zip(operands[layout.states :], layout.input_axes, layout.input_directions)
            ):
                yielded = body(*state, *slices)
                state, rows = yielded[: len(state)], [*rows, yielded[len(state) :]]
            if not rows:
                raise ValueError("onnxruntime refuses a Scan of no trips")
            return [
                *state,
                *self.stacked(
                    op.results[len(state) :], rows, zip(layout.output_axes, layout.output_directions)
                ),
            ]
        schema = self.graph.onnx.opsets(op).schema_of(op)
        kernel = OPERATORS.find_kernel(op.kind, schema.version).bind(
            op.kind, schema, op.attrs, len(op.results)
        )
        return [r if isinstance(r, list) else np.asarray(r) for r in kernel(operands)]

    def stacked(self, results, rows, layouts):
        for index, (result, (axis, backwards)) in enumerate(zip(results, layouts)):
            if rows:
                yield np.stack([row[index] for row in rows][:: -1 if backwards else 1], axis)
            else:
                fact = self.graph.table.get(result)
                yield np.zeros(
                    [size if isinstance(size, int) else 0 for size in fact.shape or [0]], fact.dtype.numpy
                )


def run_in_onnxruntime(model, feeds, folder):
    """The outputs for each feed, or None where onnxruntime refuses it."""
    path = folder / f"{len(list(folder.iterdir()))}.onnx"
    path.write_bytes(model.SerializeToString())
    try:
        run = OnnxRuntime().load(str(path))
    except Refused as refusal:
        return [refusal] * len(feeds)
    outputs = []
    for feed in feeds:
        try:
            outputs.append(run(feed, MAX_SECONDS))
        except Refused as refusal:
            outputs.append(refusal)
    return outputs


def check_model(model, feeds, folder):
    """Checks facts, -O and the runtime on the feeds that onnxruntime accepts, and returns their number."""
    expected = run_in_onnxruntime(model, feeds, folder)
    cases = [(feed, want) for feed, want in zip(feeds, expected) if not isinstance(want, Refused)]
    if not cases:
        return 0
    checker, optimized, program = FactChecker(model), xonnx.optimize(model), xonnx.compile(model)
    if _is_valid(model):
        onnx.checker.check_model(optimized, full_check=True)
    assert _count(xonnx.optimize(optimized).graph) == _count(optimized.graph), "a second -O changed it"
    for (feed, want), got in zip(cases, run_in_onnxruntime(optimized, [feed for feed, _ in cases], folder)):
        assert not isinstance(got, Refused), got
        for outputs in (got, checker.check(feed), program.run(None, feed)):
            for a, b in zip(outputs, want, strict=True):
                assert (a.dtype, a.shape) == (b.dtype, b.shape)
                scale = np.abs(b[np.isfinite(b)]).max(initial=1) if b.dtype.kind == "f" else 0
                np.testing.assert_allclose(a, b, rtol=0, atol=2e-4 * scale)
    return len(cases)


def _is_valid(model):
    try:
        onnx.checker.check_model(model, full_check=True)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError):
        return False
    return True


def _count(graph):
    return sum(
        (node.op_type != "Constant") + sum(_count(attribute.g) for attribute in node.attribute)
        for node in graph.node
    )
