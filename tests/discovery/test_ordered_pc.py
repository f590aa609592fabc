"""OrderedPC against directing the skeleton by every best order, one at a time."""

import math
from collections import Counter
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from causalorder import PC, InputError, Knowledge, OrderedPC, optimal_orders, plausible_orders
from causalorder.simulate import random_dag, simulate
from tests.discovery.pc_cases import chain, drawn


def scores_of(cells, names="ABC"):
    return pd.DataFrame(cells, index=list(names), columns=list(names), dtype=float)


FORWARD = scores_of(np.triu(np.ones((3, 3))))


def shares(learner):
    return {frozenset((e.cause, e.effect) for e in graph.edges): share for graph, share in learner.graphs_}


@pytest.mark.parametrize("seed", range(12))
def test_graphs_and_shares_match_all_permutations(seed):
    frame = simulate(random_dag(6, 1.3, random_state=seed), random_state=seed).data
    votes = np.random.default_rng(seed).random((6, 6)) < 0.3
    totals = {order: np.triu(votes[np.ix_(order, order)], 1).sum() for order in permutations(range(6))}
    top = max(totals.values())
    best = [frame.columns[list(order)].tolist() for order, total in totals.items() if total == top]
    pairs = [(edge.cause, edge.effect) for edge in PC(0.05).fit(frame).causal_graph_.edges]
    graphs = Counter(frozenset(tuple(sorted(pair, key=order.index)) for pair in pairs) for order in best)

    found = OrderedPC(optimal_orders(scores_of(votes, frame.columns))).fit(frame)
    assert shares(found) == pytest.approx({graph: times / len(best) for graph, times in graphs.items()})
    stacked = found.adjacency_matrix_.stack()
    assert set(stacked[stacked == 1].index) == set().union(*graphs)


def test_a_vast_class_is_not_listed():
    frame = simulate(random_dag(25, 0.12), 5000, weights=(0.8, 1)).data
    orders = optimal_orders(scores_of(np.zeros((25, 25)), frame.columns))
    found = OrderedPC(orders, alpha=1e-6).fit(frame)
    assert orders.count == math.factorial(25)
    assert len(found.graphs_) == found.to_dict()["graph_count"] == 8
    assert "8 distinct graphs" in found.summary()


@pytest.mark.parametrize("orders", [FORWARD, list("ABC"), optimal_orders(FORWARD)], ids=["scores", "list", "best"])
def test_only_the_orders_variables_are_used(orders):
    found = clone(OrderedPC(orders)).fit(chain().assign(K=1))
    assert drawn(found) == ["A -> B", "B -> C"]
    assert found.notes_ == ["Columns without scores were not used: K."]


@pytest.mark.parametrize("known", [Knowledge(before=[("B", "A")]), Knowledge(forbidden=[("A", "B")])])
@pytest.mark.parametrize("solve", [optimal_orders, plausible_orders])
def test_knowledge_overrules_the_orders(solve, known):
    found = OrderedPC(solve(FORWARD), knowledge=known).fit(chain())
    assert all(("B", "A") in graph for graph in shares(found))
    assert sum(shares(found).values()) == pytest.approx(1)
    assert "found anew, because the knowledge needs B before A" in found.notes_[0]


def test_the_orders_own_knowledge_binds_the_edges():
    known = Knowledge(required=[("A", "C")], forbidden=[("B", "C"), ("C", "B")])
    found = OrderedPC(optimal_orders(FORWARD, known)).fit(chain())
    assert [(str(edge), edge.note) for edge in found.causal_graph_.edges] == [("A -> B", None), ("A -> C", "required")]


def test_a_second_fit_forgets_the_first_graphs():
    learner = OrderedPC(0 * FORWARD)
    assert len(learner.fit(chain()).graphs_) == 4
    assert len(learner.set_params(orders=FORWARD).fit(chain()).graphs_) == 1


@pytest.mark.parametrize(("orders", "message"), [(None, "needs orders"), (list("ABD"), "'D' is not in the data")])
def test_bad_orders_are_refused(orders, message):
    with pytest.raises(InputError, match=message):
        OrderedPC(orders).fit(chain())
