"""The algebra of symbolic sizes agrees with integer arithmetic."""

import operator

from hypothesis import assume, given, settings
from hypothesis import strategies as st

from xonnx.values import dim

SYMBOLS = (dim.symbol("a"), dim.symbol("b"), dim.symbol("c", -9, 9))
OPERATIONS = {
    "+": (operator.add, operator.add),
    "-": (operator.sub, operator.sub),
    "*": (operator.mul, operator.mul),
    "//": (dim.floor_div, operator.floordiv),
    "%": (dim.mod, operator.mod),
    "ceil": (dim.ceil_div, lambda a, b: -(-a // b)),
    "min": (dim.minimum, min),
    "max": (dim.maximum, max),
}
quick = settings(max_examples=200, derandomize=True, deadline=None, database=None)
trees = st.recursive(
    st.sampled_from(SYMBOLS) | st.integers(-4, 6),
    lambda inner: st.tuples(st.sampled_from(list(OPERATIONS)), inner, inner),
    max_leaves=8,
)
points = st.tuples(st.integers(0, 7), st.integers(0, 7), st.integers(-9, 9)).map(
    lambda values: {symbol.atom: value for symbol, value in zip(SYMBOLS, values)}
)


def build(tree, point):
    """The symbolic form, and the value by plain arithmetic."""
    if not isinstance(tree, tuple):
        return tree, tree if isinstance(tree, int) else point[tree.atom]
    (a, x), (b, y) = build(tree[1], point), build(tree[2], point)
    assume(y != 0 or tree[0] not in ("//", "%", "ceil"))
    symbolic, plain = OPERATIONS[tree[0]]
    return symbolic(a, b), plain(x, y)


@quick
@given(trees, points)
def test_value_and_bounds(tree, point):
    size, value = build(tree, point)
    assert dim.substitute(size, point) == value
    assert dim.substitute(dim.simplified(size), point) == value
    assert dim.bounds(size)[0] <= value <= dim.bounds(size)[1]


@quick
@given(trees, trees, points)
def test_comparisons_never_lie(left, right, point):
    (a, x), (b, y) = build(left, point), build(right, point)
    assert dim.equal(a, b) in (None, x == y)
    assert dim.at_most(a, b) in (None, x <= y)
    assert dim.less(a, b) in (None, x < y)
    if min(x, y) >= 0 and (x == y or 1 in (x, y)):
        assert dim.substitute(dim.broadcast(a, b), point) == (y if x == 1 else x)


def test_normal_forms():
    a, b, _ = SYMBOLS
    assert (a + b) * (a - b) is a * a - b * b
    assert (a * b * 384) // (b * 12) is a * 32
    assert ((a + 1) // 2 + 1) // 2 is (a + 3) // 4
    assert dim.minimum(a, a + b) is a
    assert dim.simplified(dim.maximum(2 * a - 1, 0) - dim.maximum(a - 1, 0)) is a
    assert dim.equal(a, b) is None
    assert dim.equal(2 * a, 2 * b + 1) is False
    assert dim.broadcast(0, 1) == 0
