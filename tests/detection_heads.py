"""Detectors' heads in the spellings of exporters, in ONNX's textual syntax. Each takes boxes and raw scores."""

import numpy as np
from models_in_text import model

BOXES, CLASSES = 1200, 5
CONSTANTS = """<int64 i0 = {0}, int64 i1 = {1}, int64 i2 = {2}, int64 i3 = {3}, int64 i5 = {5}, int64 none = {-1},
    int64[1] v0 = {0}, int64[1] v1 = {1}, int64[1] v2 = {2}, int64[1] most = {20}, int64[1] few = {7},
    int64[1] flat = {-1}, int64[2] v01 = {0, 1}, int64[2] v02 = {0, 2}, int64[2] v10 = {1, 0}, int64[1] room = {100},
    int64[4] v1000 = {1, 0, 0, 0}, int64[2] levels = {1000, 200}, int64[2] parts = {4, 1}, int64[2] rows4 = {-1, 4},
    int64 count = {1200}, float low = {0.3}, float iou = {0.5}, float zero = {0}, float one = {1}, float far = {64}>"""

# From `b` [n, 4], `s` [n] and `c` [n], as torchvision's batched_nms does.
_BY_OFFSET = """label = Cast<to = 1>(c)  offset = Mul(label, far)  offsets = Unsqueeze(offset, v1)
    apart = Add(b, offsets)  bs = Unsqueeze(apart, v0)  ss = Unsqueeze(s, v01)
    rows = NonMaxSuppression(bs, ss, most, iou)  keep = Gather<axis = 1>(rows, i2)
    found = Gather(b, keep)  best = Gather(s, keep)  labels = Gather(c, keep)"""
_RESULTS = "float[?,4] found, float[?] best, int64[?] labels"


def _head(nodes, results=_RESULTS, batch=""):
    inputs = f"float[{batch}{BOXES},4] boxes, float[{batch}{BOXES},{CLASSES}] raw"
    return model(f"({inputs}) => ({results}) {CONSTANTS} {{ {nodes} }}", 17)


def _best(name, scores):
    """The places of the best few of a vector of scores that pass, and those scores."""
    return """m# = Greater($, low)  nz# = NonZero(m#)  at# = Squeeze(nz#, v0)  passed# = Gather($, at#)
        n# = Shape(at#)  k# = Min(n#, few)  s#, top# = TopK(passed#, k#)""".replace("#", name).replace(
        "$", scores
    )


def each_level(score="p = Sigmoid(raw)"):
    levels = (
        f"""f{n} = Reshape(p{n}, flat)  {_best(n, f"f{n}")}  pair{n} = Gather(at{n}, top{n})
        box{n} = Div(pair{n}, i5)  c{n} = Mod(pair{n}, i5)  b{n} = Gather(boxes{n}, box{n})"""
        for n in "01"
    )
    return _head(f"""{score}  p0, p1 = Split(p, levels)  boxes0, boxes1 = Split(boxes, levels)  {" ".join(levels)}
        b = Concat<axis = 0>(b0, b1)  s = Concat<axis = 0>(s0, s1)  c = Concat<axis = 0>(c0, c1)  {_BY_OFFSET}""")


def each_class(classes="123"):
    parts = (
        f"""column{n} = Gather<axis = 1>(p, i{n})  {_best(n, f"column{n}")}  some{n} = Gather(decoded, at{n})
        b{n} = Gather(some{n}, top{n})  c{n} = Expand(i{n}, k{n})"""
        for n in classes
    )
    joined = (f"{x} = Concat<axis = 0>({', '.join(x + n for n in classes)})" for x in "bsc")
    return _head(f"p = Softmax(raw)  decoded = Mul(boxes, iou)  {' '.join([*parts, *joined])}  {_BY_OFFSET}")


def every_pair(score="p = Sigmoid(raw)"):
    return _head(f"""{score}  mask = Greater(p, low)  places = NonZero(mask)  pairs = Transpose(places)
        s = GatherND(p, pairs)  box = Gather(places, i0)  c = Gather(places, i1)  b = Gather(boxes, box)
        {_BY_OFFSET}""")


def best_class():
    return _head(f"""p = Sigmoid(raw)  top = ReduceMax<axes = [1], keepdims = 0>(p)
        which = ArgMax<axis = 1, keepdims = 0>(p)  decoded = Mul(boxes, iou)  mask = Greater(top, low)
        b = Compress<axis = 0>(decoded, mask)  s = Compress(top, mask)  c = Compress(which, mask)  {_BY_OFFSET}""")


def whole_batch():
    return _head(
        """cls, obj = Split<axis = 2>(raw, parts)  p = Mul(cls, obj)  top = ReduceMax<axes = [2]>(p)
        which = ArgMax<axis = 2>(p)  label = Cast<to = 1>(which)  offset = Mul(label, far)  apart = Add(boxes, offset)
        s3 = Transpose<perm = [0, 2, 1]>(top)  rows = NonMaxSuppression(apart, s3, most, iou, low)
        pairs = Gather<axis = 1>(rows, v02)  found = GatherND(boxes, pairs)  labels = GatherND(label, pairs)""",
        "float[?,4] found, float[?,1] labels",
        "B,",
    )


def regrouped(threshold="low"):
    return _head(
        f"""p = Sigmoid(raw)  s3 = Transpose<perm = [0, 2, 1]>(p)
        rows = NonMaxSuppression(boxes, s3, most, iou, {threshold})  s = GatherND(s3, rows)
        image, label, box = Split<axis = 1>(rows)  images = Squeeze(image, v1)  batch = Shape<end = 1>(boxes)
        square = Concat<axis = 0>(batch, batch)  blank = ConstantOfShape<value = int64[1] {{0}}>(square)
        eye = EyeLike(blank)  hot = Gather(eye, images)  before = CumSum<exclusive = 1>(hot, i0)
        place = GatherND<batch_dims = 1>(before, image)  places = Unsqueeze(place, v1)
        where = Concat<axis = 1>(image, places)  shape = Concat<axis = 0>(batch, room)
        zeros = Expand(zero, shape)  table = ScatterND(zeros, where, s)  best, order = TopK(table, few)
        n = Size(s)  numbers = Range(i0, n, i1)  nones = Expand(none, shape)
        numbered = ScatterND(nones, where, numbers)  chosen = GatherElements<axis = 1>(numbered, order)
        used = Greater(chosen, none)  next = Add(chosen, i1)  pairs = Concat<axis = 1>(image, box)
        kept = GatherND(boxes, pairs)  led = Pad(kept, v1000)  found = Gather(led, next)""",
        "float[?,7,4] found, float[?,7] best, bool[?,7] used",
        "B,",
    )


WITH_CENTRENESS = """cls = Sigmoid(raw)  x = Slice(boxes, v0, v1, v1)  centre = Sigmoid(x)
    both = Mul(cls, centre)  p = Sqrt(both)"""

HEADS = {
    "each level": each_level(),
    "each level, with centreness": each_level(WITH_CENTRENESS),
    "each class": each_class(),
    "every pair": every_pair(),
    "every pair of a softmax": every_pair("p = Softmax(raw)"),
    "best class": best_class(),
    "whole batch": whole_batch(),
    "regrouped": regrouped(),
}


def scenes(head):
    """With no candidate, a few, and nearly all. Scores tie."""
    has_batch = len(head.graph.input[0].type.tensor_type.shape.dim) == 3
    for seed, share in enumerate((0, 0.01, 0.9)):
        random, images = np.random.default_rng(seed), (seed + 1,) * has_batch
        low = random.integers(0, 12, (*images, BOXES, 2))
        boxes = np.concatenate([low, low + random.integers(1, 6, low.shape)], -1)
        high = random.random((*images, BOXES, CLASSES)) < share
        raw = np.where(high, random.integers(-2, 6, high.shape) / 2, -9)
        # Rows that are equal give equal probabilities in every runtime, and others are far apart.
        raw[..., 1:] = np.where(high.cumsum(-1)[..., 1:] > 1, -9, raw[..., 1:])
        yield boxes.astype(np.float32), raw.astype(np.float32)
