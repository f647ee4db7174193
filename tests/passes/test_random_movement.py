"""Random graphs that mostly move data keep their results under -O, for sizes 0 and 1 too."""

import os
import random

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import helper, numpy_helper
from onnxruntime.capi.onnxruntime_pybind11_state import Fail, InvalidArgument, RuntimeException

import xonnx
from xonnx.values.errors import InvalidModelError

SEEDS = int(os.environ.get("XONNX_SEEDS", "150"))
USUAL_SIZES = (5, 3, 2, 6)
RUN_ERRORS = (Fail, InvalidArgument, RuntimeException)
END = 2**63 - 1
STEPS = """transpose transpose transpose unsqueeze unsqueeze squeeze reshape reshape unary unary binary binary
constant slice slice split concat stack gather expand pad reduce softmax rejoin regroup
matmul unstack repeat""".split()


class Builder:
    """A size is an int, or the name of one that is unknown."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.nodes, self.constants = [], []
        sizes = [self.random.choice([1, 1, 2, 3, 4, 4, name]) for name in "abcd"[: self.random.randint(2, 4)]]
        self.shapes = {"x": sizes, "z": sizes}
        for _ in range(self.random.randint(3, 10)):
            x = self.random.choice(list(self.shapes)[-self.random.choice([1, 1, 1, 2, 4]) :])
            if shape := self.shapes[x]:
                getattr(self, self.random.choice(STEPS))(x, list(shape), self.random.randrange(len(shape)))

    def add(self, kind, operands, *shapes, **attributes):
        names = [f"v{len(self.shapes) + index}" for index in range(len(shapes))]
        operands = [x if isinstance(x, str) else self.literal(x) for x in operands]
        self.nodes.append(helper.make_node(kind, operands, names, **attributes))
        self.shapes.update(zip(names, shapes))
        return names

    def literal(self, values):
        self.constants.append(numpy_helper.from_array(np.asarray(values), f"c{len(self.constants)}"))
        return self.constants[-1].name

    def partner(self, fits):
        return self.random.choice([name for name, shape in self.shapes.items() if fits(shape)])

    def unknown(self):
        return f"n{len(self.shapes)}"

    def transpose(self, x, shape, axis):
        perm = self.random.sample(range(len(shape)), len(shape))
        self.add("Transpose", [x], [shape[at] for at in perm], perm=perm)

    def unsqueeze(self, x, shape, axis):
        axis += self.random.randint(0, 1)
        self.add("Unsqueeze", [x, [axis]], [*shape[:axis], 1, *shape[axis:]])

    def squeeze(self, x, shape, axis):
        if 1 in shape:
            axis = axis if shape[axis] == 1 else shape.index(1)
            self.add("Squeeze", [x, [axis]], shape[:axis] + shape[axis + 1 :])

    def reshape(self, x, shape, axis):
        front, pair, back = shape[:axis], shape[axis : axis + 2], shape[axis + 2 :]
        if pair[0] == 4:
            middle = [2, 2, *pair[1:]]
        else:
            middle = [self.unknown() if str in map(type, pair) else int(np.prod(pair))]
        target = [0] * len(front) + [size if isinstance(size, int) else -1 for size in middle + back]
        if target.count(-1) < 2:
            self.add("Reshape", [x, target], front + middle + back)

    def unary(self, x, shape, axis):
        self.add(self.random.choice(["Neg", "Relu", "Abs", "Sin"]), [x], shape)

    def binary(self, x, shape, axis):
        def fits(other):
            return len(other) <= len(shape) and all(a in (1, b) for a, b in zip(other[::-1], shape[::-1]))

        self.add(
            self.random.choice(["Add", "Sub", "Mul"]), self.random.sample([x, self.partner(fits)], 2), shape
        )

    def constant(self, x, shape, axis):
        sizes = [self.random.choice([1, size]) if isinstance(size, int) else 1 for size in shape[axis + 1 :]]
        values = np.arange(np.prod(sizes), dtype=np.float32).reshape(sizes) + self.random.randint(0, 2)
        self.add(self.random.choice(["Add", "Sub", "Mul", "Max", "Min"]), [x, values], shape)

    def slice(self, x, shape, axis):
        start, end = self.random.choice([0, 0, 1, 2, -1, -2]), self.random.choice([1, 2, 3, -1, END])
        step = self.random.choice([1, 1, 1, 2])
        start, end, step = (-1, -END, -step) if self.random.random() < 0.1 else (start, end, step)
        shape[axis] = (
            len(range(shape[axis])[start:end:step]) if isinstance(shape[axis], int) else self.unknown()
        )
        if shape[axis] != 0:
            self.add("Slice", [x, [start], [end], [axis], [step]], shape)

    def split(self, x, shape, axis):
        if isinstance(size := shape[axis], int) and 1 < size < 6:
            sizes = self.random.choice([[1] * size, [1, size - 1]])
            return self.add(
                "Split", [x, sizes], *([*shape[:axis], n, *shape[axis + 1 :]] for n in sizes), axis=axis
            )
        return []

    def rejoin(self, x, shape, axis):
        if parts := self.split(x, shape, axis):
            parts = self.random.choice([parts, parts[::-1]])
            for kind in self.random.choices(["Mul", "Add"], k=self.random.randint(0, 2)):
                factors = np.float32(self.random.choices([2, 3], k=len(parts)))
                parts = [self.add(kind, [part, k], self.shapes[part])[0] for part, k in zip(parts, factors)]
            self.add("Concat", parts, shape, axis=axis)

    def concat(self, x, shape, axis):
        rest = shape[:axis] + shape[axis + 1 :]
        other = self.partner(lambda s: len(s) == len(shape) and s[:axis] + s[axis + 1 :] == rest)
        sizes = shape[axis], self.shapes[other][axis]
        shape[axis] = self.unknown() if str in map(type, sizes) else sum(sizes)
        self.add("Concat", [x, other], shape, axis=axis - len(shape))

    def stack(self, x, shape, axis):
        one, two = ([*shape[:axis], size, *shape[axis:]] for size in (1, 2))
        parts = [self.add("Unsqueeze", [v, [axis]], one)[0] for v in (x, self.partner(shape.__eq__))]
        self.add("Concat", parts, two, axis=axis)

    def gather(self, x, shape, axis):
        size, sizes = (
            shape[axis] if isinstance(shape[axis], int) else 1,
            self.random.choice([[], [], [1], [2]]),
        )
        indices = np.reshape(self.random.choices(range(-size, size), k=int(np.prod(sizes))), sizes)
        self.add("Gather", [x, indices], shape[:axis] + sizes + shape[axis + 1 :], axis=axis)

    def expand(self, x, shape, axis):
        target = [self.random.choice([1, 2]) if size == 1 else 1 for size in shape]
        self.add("Expand", [x, target], [new if old == 1 else old for old, new in zip(shape, target)])

    def pad(self, x, shape, axis):
        pads = [self.random.randint(0, 1), self.random.randint(0, 1)]
        shape[axis] = shape[axis] + sum(pads) if isinstance(shape[axis], int) else self.unknown()
        self.add("Pad", [x, pads, np.float32(self.random.randint(0, 1)), [axis]], shape)

    def reduce(self, x, shape, axis):
        keepdims = self.random.randint(0, 1)
        self.add(
            "ReduceSum", [x, [axis]], shape[:axis] + [1] * keepdims + shape[axis + 1 :], keepdims=keepdims
        )

    def softmax(self, x, shape, axis):
        self.add("Softmax", [x], shape, axis=axis)

    def matmul(self, x, shape, axis):
        if isinstance(size := shape[-1], int):
            self.add(
                "MatMul", [x, np.sin(np.arange(size * size, dtype=np.float32)).reshape(size, size)], shape
            )

    def regroup(self, x, shape, axis):
        """Flattens, computes, and goes back to a shape that is read at run time."""
        flat = [self.unknown() + str(side) if str in map(type, sizes) else int(np.prod(sizes))
                for side, sizes in enumerate((shape[:axis], shape[axis:]))]  # fmt: skip
        self.add("Flatten", [x], flat, axis=axis)
        for step in self.random.choices([self.unary, self.constant, self.matmul, self.softmax], k=2):
            step(list(self.shapes)[-1], flat, self.random.randint(0, 1))
        self.nodes.append(helper.make_node("Shape", [x], [target := "shape_" + self.unknown()]))
        self.add("Reshape", [list(self.shapes)[-1], target], shape, allowzero=1)

    def unstack(self, x, shape, axis):
        if shape[axis] in (2, 3):
            for index in range(shape[axis]):
                self.add("Gather", [x, index], shape[:axis] + shape[axis + 1 :], axis=axis)

    def repeat(self, x, shape, axis):
        if isinstance(shape[axis], int) and str not in map(type, shape[axis:]):
            at = axis + self.random.randint(0, 1)
            one, two = ([*shape[:at], size, *shape[at:]] for size in (1, 2))
            repeats = [2] + [1] * (len(shape) - at)
            wide = self.add("Expand", [*self.add("Unsqueeze", [x, [at]], one), repeats], two)
            shape[axis] *= 2
            self.add("Reshape", [*wide, [0] * axis + shape[axis:]], shape)

    def model(self):
        read = {name for node in self.nodes for name in node.input}
        inputs = [helper.make_tensor_value_info(name, 1, self.shapes[name]) for name in "xz"]
        outputs = [
            helper.make_tensor_value_info(name, 1, [None] * len(shape))
            for name, shape in self.shapes.items()
            if name not in read and name not in "xz"
        ]
        graph = helper.make_graph(self.nodes, "random", inputs, outputs, self.constants)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=9)


def session(model):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def feeds_for(builder, sizes, numbers):
    shape = [sizes["abcd".index(size)] if isinstance(size, str) else size for size in builder.shapes["x"]]
    return {name: numbers.standard_normal(shape).astype(np.float32) for name in "xz"}


def check(seed):
    """Compares one graph with its optimised form, and returns how many nodes went."""
    builder = Builder(seed)
    if not builder.nodes:
        return 0
    model = builder.model()
    try:
        small = xonnx.optimize(model)
    except InvalidModelError:
        with pytest.raises(RUN_ERRORS):
            session(model).run(None, feeds_for(builder, USUAL_SIZES, np.random.default_rng(seed)))
        return 0
    both = f"seed {seed}\n{onnx.printer.to_text(model)}\n{onnx.printer.to_text(small)}"
    assert len(xonnx.optimize(small).graph.node) == len(small.graph.node), both
    before, after, numbers = session(model), session(small), np.random.default_rng(seed)
    for sizes in (USUAL_SIZES, (1, 1, 1, 1), *numbers.integers(0, 4, (3, 4))):
        feeds = feeds_for(builder, sizes, numbers)
        try:
            expected = before.run(None, feeds)
        except RUN_ERRORS:
            continue
        # onnxruntime gives some operators on empty tensors a shape that the standard does not.
        wanted = [builder.shapes[output.name] for output in model.graph.output]
        if any(a != b for y, s in zip(expected, wanted) for a, b in zip(y.shape, s) if isinstance(b, int)):
            continue
        for old, new in zip(expected, after.run(None, feeds), strict=True):
            np.testing.assert_allclose(new, old, 1e-4, 1e-4, err_msg=f"{sizes} {both}", strict=True)
    return len(model.graph.node) - len(small.graph.node)


@pytest.mark.parametrize("part", range(3))
def test_random_graphs_keep_their_results(part):
    removed = sum(map(check, range(part, SEEDS, 3)))
    assert removed > SEEDS / 10
