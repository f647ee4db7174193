"""Per-image loops and post-processes in many spellings, in ONNX's textual syntax."""

import re

from models_in_text import model

CONSTANTS = """<int64 i0 = {0}, int64 i1 = {1}, int64 i2 = {2}, int64[1] v0 = {0}, int64[1] v1 = {1},
    int64[1] v2 = {2}, int64[1] v3 = {3}, int64[1] v4 = {4}, int64[1] most = {6}, int64[1] endless = {1000000000},
    int64[1] flat = {-1}, int64[2] v01 = {0, 1}, int64[2] v00 = {0, 0}, int64[2] v21 = {2, 1}, float iou = {0.5},
    float low = {0.4463}, float zero = {0}, float one = {1}, float minus = {-1}, float half = {0.5},
    bool yes = {1}, int64[2] row = {6, 4}, float[0,6,4] nothing = {}, float[0,0,4] narrow = {},
    float[0,4] no_rows = {}, float[6,4] canvas = {0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0}>"""

BY_GATHER = "b = Gather(boxes, i)  s = Gather(scores, i)"
BY_SLICE = """from = Unsqueeze(i, v0)  to = Add(from, v1)
    b1 = Slice(boxes, from, to, v0)  b = Squeeze(b1, v0)  s1 = Slice(scores, from, to, v0)  s = Squeeze(s1, v0)"""

SELECT = """b3 = Unsqueeze(b, v0)  s3 = Unsqueeze(s, v01)
    rows = NonMaxSuppression(b3, s3, most, iou, low)
    keep = Gather<axis = 1>(rows, i2)  kept = Gather(b, keep)  n = Shape(keep)"""
FILTER_FIRST = """good = Greater(s, low)  places = NonZero(good)  at = Squeeze(places, v0)
    fb = Gather(b, at)  fs = Gather(s, at)  b3 = Unsqueeze(fb, v0)  s3 = Unsqueeze(fs, v01)
    rows = NonMaxSuppression(b3, s3, endless, iou)
    column = Slice(rows, v2, v3, v1)  all = Reshape(column, flat)  keep = Slice(all, v0, most, v0)
    kept = Gather(fb, keep)  n = Shape(keep)"""
SCALE_AFTER = """b3 = Unsqueeze(b, v0)  s3 = Unsqueeze(s, v01)
    rows = NonMaxSuppression(b3, s3, most, iou, low)
    keep = Gather<axis = 1>(rows, i2)  shifted = Add(b, one)  picked = Gather(shifted, keep)
    best = Gather(s, keep)  weight = Unsqueeze(best, v1)  kept = Div(picked, weight)  n = Shape(keep)"""

PAD = "gap = Sub(most, n)  pads = Concat<axis = 0>(v00, gap, v0)  out = Pad(kept, pads)"
PAD_WITH_MINUS_ONE = "gap = Sub(most, n)  pads = Concat<axis = 0>(v00, gap, v0)  out = Pad(kept, pads, minus)"
PAD_BY_CONCAT = """gap = Sub(most, n)  size = Concat<axis = 0>(gap, v4)  filler = ConstantOfShape(size)
    out = Concat<axis = 0>(kept, filler)"""
PAD_AND_CUT = "long = Concat<axis = 0>(kept, canvas)  out = Slice(long, v0, most, v0)"
PAD_BY_SCATTER = """count = Squeeze(n, v0)  slots = Range(i0, count, i1)  where = Unsqueeze(slots, v1)
    out = ScatterND(canvas, where, kept)"""
PAD_IF_SHORT = """short = Less(n, most)  out = If(short) <
    then_branch = t () => (float[?,4] a) {
        gap = Sub(most, n)  pads = Concat<axis = 0>(v00, gap, v0)  a = Pad(kept, pads) },
    else_branch = e () => (float[?,4] c) { c = Slice(kept, v0, most, v0) }>"""


def graph(nodes, outputs="float[?,?,?] y", opset=17, boxes="N"):
    head = f"(float[B,{boxes},4] boxes, float[B,{boxes}] scores) => ({outputs}) {CONSTANTS}"
    return model(f"{head} {{ shape = Shape(boxes)  batch = Gather(shape, i0)  {nodes} }}", opset)


def by_scan_output(read=BY_GATHER, select=SELECT, pad=PAD, before="", **options):
    return graph(
        f"""{before}  y = Loop(batch, yes) <body = each (int64 i, bool go) => (bool on, float[6,4] out) {{
            on = Identity(go)  {read}  {select}  {pad} }}>""",
        **options,
    )


def carrying(start, type_, update, before="", after="y = Identity(last)", pad=PAD, **options):
    return graph(
        f"""{before}
        last = Loop(batch, yes, {start}) <body = each (int64 i, bool go, {type_} all) => (bool on, {type_} more) {{
            on = Identity(go)  {BY_GATHER}  {SELECT}  {pad}  {update} }}>
        {after}""",
        **options,
    )


def while_loop(entry, test):
    return graph(
        f"""{entry}
        trips, y = Loop("", start, i0) <body = each (int64 t, bool go, int64 i) => (bool on, int64 j, float[6,4] out) {{
            j = Add(i1, i)  {test}  {BY_SLICE}  {SELECT}  {PAD} }}>""",
        "float[?,?,?] y, int64 trips",
    )


BUFFER = "size = Concat<axis = 0>(count, row)  buffer = ConstantOfShape<value = float[1] {7}>(size)"
LIST = "empty = SequenceEmpty<dtype = 1>()"
APPEND = "one_more = Unsqueeze(out, v0)  more = Concat<axis = 0>(all, one_more)"

LOOPS = {
    "scan output": by_scan_output(),
    "opset 13": by_scan_output(opset=13),
    "fixed number of boxes": by_scan_output(boxes="20"),
    "rows by slice": by_scan_output(read=BY_SLICE),
    "filter first": by_scan_output(select=FILTER_FIRST),
    "work on the rows": by_scan_output(select=SCALE_AFTER),
    "pad with -1": by_scan_output(pad=PAD_WITH_MINUS_ONE),
    "pad by concat": by_scan_output(pad=PAD_BY_CONCAT),
    "pad and cut": by_scan_output(pad=PAD_AND_CUT),
    "pad by scatter": by_scan_output(pad=PAD_BY_SCATTER),
    "pad if short": by_scan_output(pad=PAD_IF_SHORT),
    "while less": while_loop("start = Less(i0, batch)", "on = Less(j, batch)"),
    "while not at the end": while_loop(
        "start = Greater(batch, i0)", "done = GreaterOrEqual(j, batch)  on = Not(done)"
    ),
    "while at most": while_loop(
        "end = Sub(batch, i1)  start = LessOrEqual(i0, end)", "on = LessOrEqual(j, end)"
    ),
    "concat": carrying("nothing", "float[?,6,4]", APPEND),
    "concat without padding": carrying(
        "no_rows", "float[?,4]", "more = Concat<axis = 0>(all, kept)", pad="", outputs="float[?,4] y"
    ),
    "stacked list": carrying(
        "empty",
        "seq(float[?,4])",
        "more = SequenceInsert(all, out)",
        LIST,
        "y = ConcatFromSequence<axis = 0, new_axis = 1>(last)",
    ),
    "joined list": carrying(
        "empty",
        "seq(float[?,4])",
        "more = SequenceInsert(all, kept)",
        LIST,
        "y = ConcatFromSequence<axis = 0>(last)",
        pad="",
        outputs="float[?,4] y",
    ),
    "returned list": carrying(
        "empty",
        "seq(float[?,4])",
        "more = SequenceInsert(all, kept)",
        LIST,
        pad="",
        outputs="seq(float[?,4]) y",
    ),
    "buffer": carrying(
        "buffer",
        "float[?,6,4]",
        "at = Unsqueeze(i, v01)  update = Unsqueeze(out, v0)  more = ScatterND(all, at, update)",
        f"count = Unsqueeze(batch, v0)  {BUFFER}",
    ),
    "longer buffer": carrying(
        "buffer",
        "float[?,6,4]",
        """update = Unsqueeze(out, v0)  like = Shape(update)  at = Expand(i, like)
        more = ScatterElements(all, at, update)""",
        f"count = Add(batch, v2)  {BUFFER}",
    ),
    "buffer without padding": carrying(
        "buffer",
        "float[?,6,4]",
        """length = Squeeze(n, v0)  slots = Range(i0, length, i1)  second = Unsqueeze(slots, v1)
        like = Shape(second)  first = Expand(i, like)  at = Concat<axis = 1>(first, second)
        more = ScatterND(all, at, kept)""",
        f"count = Unsqueeze(batch, v0)  {BUFFER}",
        pad="",
    ),
    "longest, while collecting": carrying(
        "narrow",
        "float[?,?,4]",
        """had = Shape<start = 1, end = 2>(all)  width = Max(had, n)  grow = Sub(width, had)  gap = Sub(width, n)
        old_pads = Concat<axis = 0>(v00, v00, grow, v0)  wider = Pad(all, old_pads)
        pads = Concat<axis = 0>(v00, gap, v0)  out = Pad(kept, pads)  one_more = Unsqueeze(out, v0)
        more = Concat<axis = 0>(wider, one_more)""",
        pad="",
    ),
    "longest, in a second loop": graph(
        f"""{LIST}
        list, width = Loop(batch, yes, empty, v0) <body = each (int64 i, bool go, seq(float[?,4]) all, int64[1] had)
            => (bool on, seq(float[?,4]) more, int64[1] has) {{
            on = Identity(go)  {BY_GATHER}  {SELECT}  more = SequenceInsert(all, kept)  has = Max(had, n) }}>
        members = SequenceLength(list)
        y = Loop(members, yes) <body = again (int64 k, bool go2) => (bool on2, float[?,4] out) {{
            on2 = Identity(go2)  item = SequenceAt(list, k)  m = Shape<end = 1>(item)  gap = Sub(width, m)
            pads = Concat<axis = 0>(v00, gap, v0)  out = Pad(item, pads) }}>"""
    ),
    "unbound": by_scan_output(
        read="b = SequenceAt(box_list, i)  s = SequenceAt(score_list, i)",
        before="""box_list = SplitToSequence<keepdims = 0>(boxes, i1)
        score_list = SplitToSequence<keepdims = 0>(scores)""",
    ),
    "opset 11": model(
        """(float[B,N,4] boxes, float[B,N] scores) => (float[?,?,?] y) """
        + CONSTANTS
        + f"""{{
        shape = Shape(boxes)  batch = Gather(shape, i0)
        y = Loop(batch, yes) <body = each (int64 i, bool go) => (bool on, float[6,4] out) {{
            on = Identity(go)  {BY_GATHER}  b3 = Unsqueeze<axes = [0]>(b)  s3 = Unsqueeze<axes = [0, 1]>(s)
            rows = NonMaxSuppression(b3, s3, endless, iou, low)  all = Gather<axis = 1>(rows, i2)
            keep = Slice(all, v0, most, v0)  twice = Add(b, b)  kept = Gather(twice, keep)  n = Shape(keep)
            {PAD} }}> }}""",
        11,
    ),
    "scan": graph(
        f"""y, counts = Scan(boxes, scores) <num_scan_inputs = 2, scan_output_directions = [0, 1],
            body = each (float[N,4] b, float[N] s) => (float[6,4] out, int64[1] n) {{ {SELECT}  {PAD} }}>""",
        "float[?,?,?] y, int64[?,1] counts",
    ),
    "two classes": graph(
        f"""y, labels = Loop(batch, yes) <body = each (int64 i, bool go) => (bool on, float[6,4] out, int64[6] named) {{
            on = Identity(go)  {BY_GATHER}  b3 = Unsqueeze(b, v0)  first = Unsqueeze(s, v01)
            second = Sub(one, first)  s3 = Concat<axis = 1>(first, second)
            rows = NonMaxSuppression(b3, s3, v4, iou, low)  found = GatherND(s3, rows)
            m = Shape(found)  n = Min(m, most)  best, order = TopK(found, n)  ranked = Gather(rows, order)
            keep = Gather<axis = 1>(ranked, i2)  label = Gather<axis = 1>(ranked, i1)  kept = Gather(b, keep)
            {PAD}  ends = Concat<axis = 0>(v0, gap)  named = Pad(label, ends) }}>""",
        "float[?,?,?] y, int64[?,6] labels",
    ),
}

DEPENDENT_LOOPS = {
    "a trip reads carried value 0": carrying(
        "canvas", "float[6,4]", "more = Add(all, out)", outputs="float[6,4] y"
    ),
    "its condition": graph(
        f"""y = Loop(batch, yes) <body = each (int64 i, bool go) => (bool on, float[6,4] out) {{
            {BY_GATHER}  {SELECT}  {PAD}  m = Squeeze(n, v0)  on = Greater(m, i0) }}>"""
    ),
    "CumSum": by_scan_output(pad=PAD.replace("out =", "full =") + "  out = CumSum(full, i0)"),
}

_DECODE_CORNERS = """
    anchor_low, anchor_high = Split<axis = 1>(anchors)  size = Sub(anchor_high, anchor_low)
    reach = Mul(half, size)  center = Add(anchor_low, reach)
    shift = Slice(codes, v0, v2, v1)  log_size = Slice(codes, v2, v4, v1)
    small_shift = Mul(shift, tenth)  moved = Mul(small_shift, size)  middle = Add(moved, center)
    small_log = Div(log_size, five)  limited = Clip(small_log, "", cap)  growth = Exp(limited)
    extent = Mul(growth, size)  radius = Mul(extent, half)  from = Sub(middle, radius)  to = Add(middle, radius)
    from3 = Unsqueeze(from, v1)  to3 = Unsqueeze(to, v1)  stacked = Concat<axis = 1>(from3, to3)
    corners = Flatten(stacked)  b = Clip(corners, zero, five)"""
_GUARDED = """total = Size(b)  none = Equal(total, i0)
    all = If(none) <then_branch = t () => (int64[0] a) { a = Constant<value = int64[0] {}>() },
    else_branch = e () => (int64[?] c) { b3 = Unsqueeze(b, v0)  s3 = Unsqueeze(s, v01)
        rows = NonMaxSuppression(b3, s3, endless, iou)  column = Gather<axis = 1>(rows, v2)  c = Squeeze(column, v1) }>
    keep = Slice(all, v0, most, v0)  kept = Gather(b, keep)  best = Gather(s, keep)  n = Shape(keep)"""


def one_image(nodes=_DECODE_CORNERS, tail=PAD, outputs="float[6,4] out, float[?] best", count=60):
    """Decoding, NMS and a limit in the manner of torchvision."""
    constants = CONSTANTS[:-1] + ", float tenth = {0.1}, float five = {5}, float cap = {0.125}>"
    head = f"(float[{count},4] codes, float[{count},4] anchors, float[{count}] s) => ({outputs}) {constants}"
    return model(f"{head} {{ {nodes}  {_GUARDED}  {tail} }}", 17)


def without_exp():
    return one_image(_DECODE_CORNERS.replace("Sub(middle, radius)", "Sub(middle, extent)"))


def whole_batch():
    return graph(
        """s3 = Unsqueeze(scores, v1)  y = NonMaxSuppression(boxes, s3, most, iou, low)
        best = GatherND(s3, y)""",
        "int64[?,3] y, float[?] best",
    )


# Each step makes `new` from `old`, both of 4 columns and a number of rows that depends on data.
STEPS = (
    "new = Add(old, one)",
    "new = Mul(old, old)",
    "t = Transpose(old)  u = Neg(t)  new = Transpose(u)",
    "new = Concat<axis = 0>(old, kept)",
    "new = Concat<axis = 0>(b, old)",
    "new = Concat<axis = 0>(old, b)",
    "t, u = Split<axis = 1>(old)  new = Concat<axis = 1>(u, t)",
    "new = Slice(old, v0, v3, v0)",
    "new = Slice(old, v0, flat, v0)",
    "new = Slice(old, v1, v4, v0)",
    "new = Slice(b, v0, n, v0)",
    "t = Concat<axis = 0>(v1, v0, v2, v0)  new = Pad(old, t, half)",
    "t = Concat<axis = 0>(v00, n, v0)  new = Pad(old, t, minus)",
    "t = Gather<axis = 1>(old, i1)  u = Greater(t, one)  new = Compress<axis = 0>(old, u)",
    "t = Gather<axis = 1>(old, i2)  u = Shape(t)  v, w = TopK<largest = 0>(t, u)  new = Gather(old, w)",
    "t = ReduceSum(old, v0)  new = Sub(old, t)",
    "t = ReduceMax<axes = [1]>(old)  u = Less(old, t)  new = Where(u, old, half)",
    "t = Reshape(old, flat)  u = Abs(t)  v = Concat<axis = 0>(flat, v4)  new = Reshape(u, v)",
    "t = Shape(old)  u = Expand(half, t)  new = Max(old, u)",
    "t = Pad(old, v1010)  u = Sub(keep, keep)  v = Sub(u, i1)  new = Gather(t, v)",
    "t = Cast<to = 7>(old)  u = Abs(t)  v = Add(u, i1)  w = Div(t, v)  new = Cast<to = 1>(w)",
    "t = Size(old)  u = Cast<to = 1>(t)  new = Add(old, u)",
    "t = Cast<to = 1>(i)  new = Add(old, t)",
)


def with_steps(steps):
    """A loop that joins, without padding, what these steps make of each image's boxes."""
    nodes = ["v1010 = Concat<axis = 0>(v1, v0, v1, v0)  x0 = Identity(kept)"]
    for index, step in enumerate(steps):
        step = re.sub(r"\b[tuvw]\b", rf"\g<0>_{index}", step)
        nodes.append(step.replace("old", f"x{index}").replace("new", f"x{index + 1}"))
    update = f"more = Concat<axis = 0>(all, x{len(steps)})"
    return carrying("no_rows", "float[?,4]", update, pad="  ".join(nodes), outputs="float[?,4] y")
