"""Random graphs with unknown sizes, 0 and 1 among them: facts hold, and -O keeps onnxruntime's results."""

import math
import os
import random

import numpy as np
import pytest
from fact_checking import check_model
from graph_building import BOOL, FLOAT, INT64, Builder, typed

SEEDS = int(os.environ.get("XONNX_SEEDS", "400"))


class Graphs:
    """Values are (name, shape at the sizes in `self.sizes`), so most nodes fit there, and many elsewhere."""

    def __init__(self, seed):
        self.random, self.b = random.Random(seed), Builder()
        self.opset = self.random.choice([11, 13, 18, 21])
        self.sizes = {"n": 2, "m": 3, "k": self.random.choice([2, 4])}
        self.declared = [
            self.random.choices(["n", "m", "k", 1, 2, 3, 4], k=self.random.randint(1, 4)) for _ in range(2)
        ]
        self.pool = [
            (f"x{n}", [self.sizes.get(s, s) for s in shape]) for n, shape in enumerate(self.declared)
        ]

    def with_axes(self, kind, x, axes, since, **attributes):
        if self.opset >= since:
            return self.b.op(kind, x, axes, **attributes)
        return self.b.op(kind, x, axes=axes, **attributes)

    def axis(self, shape):
        return self.random.randrange(-len(shape), len(shape))

    def size(self, x, axis):
        """One size as a vector, spelt as exporters do."""
        b = self.b
        if self.random.random() < 0.5:
            return b.op("Gather", b.op("Shape", x), [axis])
        return self.with_axes("Unsqueeze", b.op("Gather", b.op("Shape", x), axis), [0], 13)

    def weights(self, shape):
        values = self.random.choice([[0.0], [1.0], [-1.5, 0.5, 2.0, 3.0]])
        return np.array(self.random.choices(values, k=math.prod(shape)), np.float32).reshape(shape)

    def unary(self, x, shape):
        kind = self.random.choice(["Relu", "Neg", "Tanh", "Abs", "Identity", "Sigmoid"])
        return self.b.op(kind, x), shape

    def clip(self, x, shape):
        low, high = self.random.choice([(0.0, 6.0), (-1.0, 0.5), (0.0, 1.0), (-2.0, -0.5)])
        return self.b.op("Clip", x, low, high), shape

    def binary(self, x, shape):
        kind = self.random.choice(["Add", "Sub", "Mul", "Max", "Min"])
        fitting = [
            entry
            for entry in self.pool
            if all(1 in (a, b) or a == b for a, b in zip(shape[::-1], entry[1][::-1]))
        ]
        other, theirs = self.random.choice(fitting)
        if self.random.random() < 0.5:
            theirs = [
                self.random.choice([1, 1, size]) for size in shape[self.random.randint(0, len(shape)) :]
            ]
            other = self.weights(theirs)
        return self.b.op(kind, *self.random.sample([x, other], 2)), list(np.broadcast_shapes(shape, theirs))

    def transpose(self, x, shape):
        order = self.random.sample(range(len(shape)), len(shape))
        return self.b.op("Transpose", x, perm=order), [shape[axis] for axis in order]

    def reshape(self, x, shape):
        b, order = self.b, list(range(len(shape)))
        if self.random.random() < 0.3:
            self.random.shuffle(order)
        entries = [(self.size(x, axis), shape[axis]) for axis in order]
        if len(entries) > 1 and self.random.random() < 0.5:
            at = self.random.randrange(len(entries) - 1)
            entries[at : at + 2] = [
                (b.op("Mul", entries[at][0], entries[at + 1][0]), entries[at][1] * entries[at + 1][1])
            ]
        if self.random.random() < 0.3:
            entries.insert(self.random.randint(0, len(entries)), ([1], 1))
        if self.random.random() < 0.3:
            at = self.random.randrange(len(entries))
            entries[at] = ([-1], entries[at][1])
        return b.op("Reshape", x, b.op("Concat", *(e[0] for e in entries), axis=0)), [e[1] for e in entries]

    def flatten(self, x, shape):
        axis = self.random.randint(0, len(shape))
        return self.b.op("Flatten", x, axis=axis), [math.prod(shape[:axis]), math.prod(shape[axis:])]

    def unsqueeze(self, x, shape):
        ones = [axis for axis, size in enumerate(shape) if size == 1]
        if ones and len(shape) > 1 and self.random.random() < 0.6:
            axis = self.random.choice(ones)
            return self.with_axes("Squeeze", x, [axis], 13), shape[:axis] + shape[axis + 1 :]
        axis = self.random.randint(0, len(shape))
        return self.with_axes("Unsqueeze", x, [axis], 13), [*shape[:axis], 1, *shape[axis:]]

    def slice(self, x, shape):
        axis, step = self.axis(shape), self.random.choice([1, 1, 1, 2, -1])
        start, end = (
            self.random.choice([0, 0, 1, -1, -2]),
            self.random.choice([1, 2, -1, 2**62, 2**62, -(2**62)]),
        )
        bound = [end]
        if self.random.random() < 0.3:
            gap = self.random.randrange(2)
            bound, end = self.b.op("Sub", self.size(x, axis), [gap]), shape[axis] - gap
        result = list(shape)
        result[axis] = len(range(shape[axis])[start:end:step])
        return self.b.op("Slice", x, [start], bound, [axis], [step]), result

    def concat(self, x, shape):
        axis = self.axis(shape) % len(shape)
        fitting = [
            e
            for e in self.pool
            if len(e[1]) == len(shape) and np.array_equal(np.delete(e[1], axis), np.delete(shape, axis))
        ]
        other, theirs = self.random.choice(fitting)
        return self.b.op("Concat", x, other, axis=axis), [
            *shape[:axis],
            shape[axis] + theirs[axis],
            *shape[axis + 1 :],
        ]

    def split(self, x, shape):
        axis = self.axis(shape) % len(shape)
        sizes = [shape[axis] // 2, shape[axis] - shape[axis] // 2]
        operands, attributes = ([x, sizes], {}) if self.opset >= 13 else ([x], {"split": sizes})
        parts = [
            (part, [*shape[:axis], size, *shape[axis + 1 :]])
            for part, size in zip(self.b.ops("Split", operands, 2, axis=axis, **attributes), sizes)
        ]
        self.pool.append(parts[0])
        return parts[1]

    def gather(self, x, shape):
        axis = self.axis(shape) % len(shape)
        indices = self.random.choice([[0], [-1, 0], list(range(shape[axis])), *[0, -1] * (len(shape) > 1)])
        return self.b.op("Gather", x, indices, axis=axis), [
            *shape[:axis],
            *np.shape(indices),
            *shape[axis + 1 :],
        ]

    def expand(self, x, shape):
        fitting = [
            e for e in self.pool if all(1 in (a, b) or a == b for a, b in zip(shape[::-1], e[1][::-1]))
        ]
        other, theirs = self.random.choice(fitting)
        b, target = self.b, self.b.op("Shape", other)
        if self.random.random() < 0.3:
            target = b.op("Where", b.op("Equal", target, -1), 1, target)
        return b.op("Expand", x, target), list(np.broadcast_shapes(shape, theirs))

    def pad(self, x, shape):
        widths = self.random.choices([0, 0, 0, 1], k=2 * len(shape))
        return self.b.op("Pad", x, widths), [
            size + a + b for size, a, b in zip(shape, widths, widths[len(shape) :])
        ]

    def tile(self, x, shape):
        repeats = self.random.choices([1, 1, 2], k=len(shape))
        return self.b.op("Tile", x, repeats), [size * count for size, count in zip(shape, repeats)]

    def reduce(self, x, shape):
        axis, keep = self.axis(shape) % len(shape), int(len(shape) == 1 or self.random.random() < 0.5)
        result = self.with_axes("ReduceSum", x, [axis], 13, keepdims=keep)
        return result, [*shape[:axis], *[1] * keep, *shape[axis + 1 :]]

    def softmax(self, x, shape):
        return self.b.op("Softmax", x, axis=self.axis(shape)), shape

    def matmul(self, x, shape):
        return self.b.op("MatMul", x, self.weights([shape[-1], 2])), [*shape[:-1], 2]

    def conv(self, x, shape):
        if len(shape) not in (3, 4) or 0 in shape:
            return self.matmul(x, shape)
        kernel = [self.random.choice([1, min(size, 2)]) for size in shape[2:]]
        result = self.b.op("Conv", x, self.weights([2, shape[1], *kernel]))
        return result, [shape[0], 2, *(size - width + 1 for size, width in zip(shape[2:], kernel))]

    def select(self, x, shape):
        b = self.b
        mask = b.op(
            "Cast", b.op("Cast", b.op("Less", self.size(x, self.axis(shape)), [3]), to=INT64), to=BOOL
        )
        return b.op(
            "Where", b.op("Not", mask) if self.random.random() < 0.5 else mask, x, b.op("Neg", x)
        ), shape

    def add_sizes(self, x, shape):
        b, total = self.b, self.size(x, self.axis(shape))
        for _ in range(self.random.randint(1, 4)):
            other, theirs = self.random.choice(self.pool)
            kind = self.random.choice(
                ["Add", "Sub", "Mul", "Div", "Mod", *["Min", "Max"] * (self.opset > 11)]
            )
            by_number = kind in ("Div", "Mod") or self.random.random() < 0.5
            total = b.op(
                kind,
                total,
                [self.random.choice([-2, 1, 2, 3])] if by_number else self.size(other, self.axis(theirs)),
            )
        return b.op("Add", x, b.op("Cast", total, to=FLOAT)), shape

    def add_positions(self, x, shape):
        b = self.b
        positions = b.op("Range", 0, b.op("Gather", b.op("Shape", x), -1), 1)
        positions = b.op(self.random.choice(["Div", "Mod", "Sub"]), positions, 2)
        return b.op(
            "Add", x, b.op("Cast", b.op("Less", positions, self.random.randrange(2)), to=FLOAT)
        ), shape

    def model(self):
        moves = """unary clip binary binary transpose transpose reshape reshape flatten unsqueeze unsqueeze slice slice
        concat split gather expand pad tile reduce softmax matmul conv select add_sizes add_positions""".split()
        moves = self.random.sample(moves, self.random.randint(2, 8))  # few kinds, so that like meets like
        for _ in range(self.random.randint(3, 10)):
            x, shape = self.pool[-1] if self.random.random() < 0.7 else self.random.choice(self.pool)
            entry = getattr(self, self.random.choice(moves))(x, shape)
            if len(entry[1]) <= 5 and math.prod(entry[1]) <= 2000:
                self.pool.append((entry[0], [int(size) for size in entry[1]]))
        results = [self.pool[-1], *self.random.sample(self.pool, self.random.randrange(2))]
        outputs = [typed(self.b.op("Identity", name), FLOAT, [None] * len(shape)) for name, shape in results]
        return self.b.model(
            [typed(f"x{n}", FLOAT, shape) for n, shape in enumerate(self.declared)], outputs, self.opset
        )

    def feeds(self):
        """At most one size is 0: where two are, a Reshape's facts are documented not to hold."""
        draw = np.random.default_rng(0)
        variants = [
            {},
            {"n": 1, "m": 1, "k": 1},
            *({name: size} for name in self.sizes for size in (0, 1, 5)),
        ]
        return [
            {
                f"x{n}": draw.normal(size=[(self.sizes | variant).get(s, s) for s in shape]).astype("f4")
                for n, shape in enumerate(self.declared)
            }
            for variant in variants
        ]


@pytest.mark.parametrize("start", range(0, SEEDS, 100))
def test_facts_hold_and_results_stay(start, tmp_path):
    compared = 0
    for seed in range(start, start + 100):
        graphs = Graphs(seed)
        try:
            compared += check_model(graphs.model(), graphs.feeds(), tmp_path)
        except Exception as error:
            error.add_note(f"seed {seed}")
            raise
    assert compared > 500
