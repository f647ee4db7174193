"""The join of facts is a semilattice, and widening makes its chains finite."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from xonnx.values import dim, fact
from xonnx.values.dtypes import F32, I8, I64
from xonnx.values.lattice import join, widen
from xonnx.values.tensor import Tensor

N, M = dim.symbol("n"), dim.symbol("m")
quick = settings(max_examples=200, derandomize=True, deadline=None, database=None)
sizes = st.sampled_from([0, 1, 2, N, M, N + 1])
tensors = st.one_of(
    st.builds(fact.tensor, st.sampled_from([F32, I64]), st.none() | st.lists(sizes, max_size=2)),
    st.builds(fact.tensor, st.just(I64), st.just((2,)), st.tuples(st.integers(-3, 0), st.integers(0, 3))),
    st.builds(fact.from_items, st.just(I64), st.just((2,)), st.tuples(sizes, sizes)),
)
facts = st.one_of(
    tensors,
    st.builds(fact.sequence_of, st.none(), st.lists(tensors, max_size=2)),
    st.builds(fact.optional, tensors.map(fact.Fact.bare), st.booleans()),
)


@quick
@given(tensors | facts, tensors | facts, tensors | facts)
def test_join_is_a_semilattice(a, b, c):
    assert join(a, a) == a
    assert join(a, b) == join(b, a)
    assert join(join(a, b), c) == join(a, join(b, c))


def test_widening_stops_a_growing_bound():
    state, changes = fact.constant(Tensor.of([0], I64)), 0
    for step in range(1, 50):
        grown = widen(state, join(state, fact.constant(Tensor.of([step], I64))))
        state, changes = grown, changes + (grown != state)
    assert changes == 1
    assert state.value_range == (0, np.iinfo(np.int64).max)


def test_what_may_overflow_is_forgotten():
    assert fact.from_items(I64, (), [N * M]).item is N * M
    assert fact.from_items(I8, (), [N]).item is not N
    assert fact.tensor(I8, (3,), (0, 200)).value_range == (-128, 127)
