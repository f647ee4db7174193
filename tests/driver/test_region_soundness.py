"""Random nests of Loop, If and Scan over matrices whose shapes grow, alternate and change late."""

import os
import random

import numpy as np
import pytest
from fact_checking import FactChecker, check_model
from graph_building import BOOL, FLOAT, INT64, Builder, typed
from onnx import helper

from xonnx.driver.regions import Regions

SEEDS = int(os.environ.get("XONNX_SEEDS", "120"))


class Nests:
    """Every value in play is a matrix that is never empty, so each program runs on every input."""

    def __init__(self, seed):
        self.random = random.Random(seed)

    def size(self, b, x):
        return b.op("Gather", b.op("Shape", x), self.random.randrange(2))

    def condition(self, b, pool, counters):
        choices = [
            lambda: "flag",
            lambda: b.constant(np.bool_(self.random.randrange(2))),
            lambda: b.op("Greater", self.size(b, self.random.choice(pool)), self.random.randrange(1, 4)),
            lambda: b.op("Equal", *(self.size(b, self.random.choice(pool)) for _ in range(2))),
            lambda: b.op("Less", self.random.choice(counters), self.random.randrange(1, 3)),
        ]
        return self.random.choice(choices)()

    def step(self, b, pool, counters, depth):
        x, other = self.random.choice(pool[-3:]), self.random.choice(pool)
        axis = self.random.randrange(2)
        plain = [
            lambda: b.op("Sin", x),
            lambda: b.op("Transpose", x),
            lambda: b.op("Concat", x, b.op("Slice", x, [0], [1], [axis]), axis=axis),
            lambda: b.op("Slice", x, [0], [2], [axis]),
            lambda: b.op("ReduceMax", x, [axis]),
            lambda: b.op("Add", x, b.op("Cast", self.size(b, other), to=FLOAT)),
            lambda: b.op("Add", x, b.op("Cast", self.random.choice(counters), to=FLOAT)),
            lambda: b.op("Expand", b.op("ReduceMax", other), b.op("Shape", x)),
            lambda: b.op("Reshape", b.op("Transpose", x), b.op("Shape", x)),
            lambda: b.constant(np.ones((2, 3), np.float32)),
        ]
        if depth and self.random.random() < 0.5:
            return self.random.choice([self.loop, self.loop, self.branch, self.scan])(
                b, pool, counters, depth - 1
            )
        return [self.random.choice(plain)()]

    def steps(self, b, pool, counters, depth):
        pool = list(pool)
        for _ in range(self.random.randint(1, 3)):
            pool += self.step(b, pool, counters, depth)
        return pool

    def outputs(self, b, pool, count):
        return [typed(b.op("Identity", self.random.choice(pool[-4:]))) for _ in range(count)]

    def branch(self, b, pool, counters, depth):
        count, arms = self.random.randint(1, 2), {}
        for name in ("then_branch", "else_branch"):
            arm = b.inner()
            arms[name] = arm.graph([], self.outputs(arm, self.steps(arm, pool, counters, depth), count))
        return b.ops("If", [self.condition(b, pool, counters)], count, **arms)

    def loop(self, b, pool, counters, depth):
        body, count = b.inner(), self.random.randint(1, 3)
        trip, going, total, members, *carried = (b.name() for _ in range(count + 4))
        inside = self.steps(body, [*pool, *carried], [*counters, trip, total], depth)
        stops = self.random.random() < 0.3
        goes_on = body.op("Identity", self.condition(body, inside, [trip]) if stops else going)
        grown = body.op("SequenceInsert", members, self.random.choice(inside[-3:]))
        header = [typed(trip, INT64, []), typed(going, BOOL, []), typed(total, INT64, [])]
        outputs = [
            typed(goes_on, BOOL, []),
            typed(body.op("Add", total, self.random.randrange(2)), INT64, []),
            helper.make_tensor_sequence_value_info(grown, FLOAT, None),
            *self.outputs(body, inside, count),
            typed(body.op("Shape", self.random.choice(inside[-3:])), INT64, [2]),
        ]
        arguments = [
            *header,
            helper.make_tensor_sequence_value_info(members, FLOAT, None),
            *map(typed, carried),
        ]
        limit = self.random.choice(["trips", "trips", 0, 1, 2, 3])
        start = self.condition(b, pool, counters) if self.random.random() < 0.2 else np.True_
        first = b.op("SequenceConstruct", self.random.choice(pool))
        initial = [self.random.choice(pool) for _ in carried]
        total, members, *results, shapes = b.ops(
            "Loop", [limit, start, 0, first, *initial], count + 3, body=body.graph(arguments, outputs)
        )
        extras = [
            lambda: b.op("SequenceAt", members, self.random.choice([0, -1])),
            lambda: b.op(
                "Add", results[0], b.op("Cast", b.op("Add", total, b.op("SequenceLength", members)), to=FLOAT)
            ),
            lambda: b.op("Concat", b.op("Cast", shapes, to=FLOAT), np.zeros((1, 2), np.float32), axis=0),
        ]
        return [*results, self.random.choice(extras)()]

    def scan(self, b, pool, counters, depth):
        body, state, row = b.inner(), b.name(), b.name()
        inside = self.steps(body, [*pool, body.op("Unsqueeze", row, [0]), state], counters, depth)
        # onnxruntime keeps a Scan's state in a buffer of one shape.
        update = body.op("Add", body.op("Sin", state), body.op("ReduceMax", inside[-1]))
        graph = body.graph([typed(state), typed(row)], [typed(update), typed(body.op("Neg", row))])
        sides = ("input_axes", "input_directions", "output_axes", "output_directions")
        layout = {f"scan_{side}": [self.random.randrange(2)] for side in sides}
        return b.ops("Scan", self.random.choices(pool, k=2), 2, body=graph, num_scan_inputs=1, **layout)

    def model(self):
        b = Builder()
        pool = ["x", "y"]
        pool += self.loop(b, pool, ["trips"], 2)
        pool = self.steps(b, pool, ["trips"], 2)
        outputs = [
            typed(b.op("Identity", name), FLOAT, [None, None]) for name in self.random.sample(pool[2:], 2)
        ]
        inputs = [
            typed("x", FLOAT, ["n", 2]),
            typed("y", FLOAT, [2, 3]),
            typed("trips", INT64, []),
            typed("flag", BOOL, []),
        ]
        return b.model(inputs, outputs)


def feeds():
    draw = np.random.default_rng(0)
    return [
        {
            "x": draw.normal(size=(n, 2)).astype("f4"),
            "y": draw.normal(size=(2, 3)).astype("f4"),
            "trips": np.array(trips),
            "flag": np.array(flag),
        }
        for n, trips, flag in [(1, 3, True), (2, 0, False), (3, 1, True), (2, 2, True), (1, 4, False)]
    ]


@pytest.mark.parametrize("start", range(0, SEEDS, 20))
def test_facts_hold_on_every_trip_and_results_stay(start, tmp_path):
    compared = 0
    for seed in range(start, start + 20):
        try:
            compared += check_model(Nests(seed).model(), feeds(), tmp_path)
        except Exception as error:
            error.add_note(f"seed {seed}")
            raise
    assert compared > 50


def test_a_solver_of_one_pass_is_caught(monkeypatch):
    def one_pass(self, block, initial, enter, leave, slots=None):
        return self.run(block, enter(initial))

    monkeypatch.setattr(Regions, "iterate", one_pass)
    caught = 0
    for seed in range(20):
        try:
            checker = FactChecker(Nests(seed).model())
            for feed in feeds():
                checker.check(feed)
        except AssertionError:
            caught += 1
    assert caught >= 10
