"""The trie and the names of components, which need no model."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from causalorder.activations.components import Grid
from causalorder.activations.prompts import Pair, pack

_TOKENS = st.lists(st.tuples(st.integers(0, 1), st.integers(0, 1)), min_size=1, max_size=6)


@given(st.lists(_TOKENS, min_size=1, max_size=12), st.integers(1, 30))
def test_each_pair_sees_exactly_its_own_tokens(prompts, nodes):
    pairs = [Pair(*zip(*tokens, strict=True), row, -row) for row, tokens in enumerate(prompts)]
    unpacked = {}
    for batch in pack(pairs, nodes):
        assert len(batch.clean) < nodes + 6
        for row, end, right, wrong in zip(batch.rows, batch.ends, batch.right, batch.wrong, strict=True):
            seen = batch.visible()[end]
            assert batch.positions[seen].tolist() == list(range(seen.sum()))
            unpacked[row] = Pair(tuple(batch.clean[seen]), tuple(batch.corrupt[seen]), right, wrong)
    assert unpacked == dict(enumerate(pairs))


def test_a_shared_start_is_computed_once_unless_its_corrupt_forms_differ():
    pairs = [Pair((0, 1, 2), (0, 1, 3), 0, 1), Pair((0, 1, 4), (0, 1, 3), 0, 1), Pair((0, 1, 2), (0, 5, 3), 0, 1)]
    assert [len(batch.clean) for batch in pack(pairs, 100)] == [6]


def test_layer_order_allows_exactly_the_edges_that_the_architecture_has():
    grid = Grid(2, 2)
    assert grid.names == ("L0H0", "L0H1", "MLP0", "L1H0", "L1H1", "MLP1")
    time = np.array([0, 0, 1, 2, 2, 3])
    assert (grid.layer_order().allowed_edges(grid.names) == (time[:, None] < time)).all()
