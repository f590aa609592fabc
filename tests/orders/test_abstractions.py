"""The paper's graphs and propositions, and the explanations."""

from itertools import pairwise

import networkx as nx
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import causalorder as co
from benchmarks.mats import mats
from causalorder import orders
from causalorder.graphs.meek import apply_meek_rules
from tests.orders import oracle

seeds, sizes = st.integers(0, 10**6), st.integers(2, 7)
CYCLE = oracle.arrows("ABC", ["AB", "BC", "CA"])


def consistent(seed, n, strictly):
    rng = np.random.default_rng(seed)
    base = np.triu(rng.integers(0, 3, (n, n)), 1)
    names = list(rng.permutation([f"v{i}" for i in range(n)]))
    return oracle.frame((base + base.T + np.triu(rng.integers(strictly, 3, (n, n)), 1)) / 5, names), tuple(names)


@given(seeds, sizes)
def test_proposition_1_consistent_answers_have_no_cycle(seed, n):
    scores, order = consistent(seed, n, strictly=False)
    graph = orders.semi_complete_graph(scores)
    assert orders.is_consistent(scores, order)
    assert nx.is_directed_acyclic_graph(nx.DiGraph((edge.cause, edge.effect) for edge in graph.edges if edge.directed))
    assert (orders.dense_mpdag(scores).matrix() == apply_meek_rules(graph.matrix())).all()


@given(seeds, sizes)
def test_proposition_2_consistent_answers_keep_the_true_order(seed, n):
    scores, order = consistent(seed, n, strictly=False)
    assert order in set(co.optimal_orders(scores))


@given(seeds, sizes)
def test_proposition_3_strictly_consistent_answers_give_it_alone(seed, n):
    scores, order = consistent(seed, n, strictly=True)
    assert orders.is_consistent(scores, order, strictly=True)
    assert not orders.is_consistent(scores, order[::-1])
    assert list(co.optimal_orders(scores)) == [order]


@given(seeds, st.integers(2, 8))
def test_theorem_1_algorithm_1_finds_exactly_the_best_orders(seed, n):
    scores = oracle.frame(np.random.default_rng(seed).integers(0, 3 if n < 7 else 12, (n, n)))
    assert mats(scores) == set(co.optimal_orders(scores))


@given(seeds, sizes)
def test_every_best_order_keeps_the_arrows_of_the_mpdag(seed, n):
    rng = np.random.default_rng(seed)
    scores = oracle.tie_heavy(rng, n)
    knowledge = oracle.random_knowledge(rng, scores.index)
    mpdag, best = orders.dense_mpdag(scores, knowledge), co.optimal_orders(scores, knowledge)
    assert not (best.agreed_graph().matrix() & ~mpdag.matrix()).any()
    test = orders.identify(mpdag, "v000", "v001")
    if test.status == "adjust":
        assert best.predecessor_sets("v000") == {test.adjustment: 1}


@given(seeds, sizes)
def test_cycles_are_found_exactly_when_there_are_some(seed, n):
    scores = oracle.tie_heavy(np.random.default_rng(seed), n)
    graph, cycles = nx.from_pandas_adjacency(scores > scores.T, nx.DiGraph), orders.find_cycles(scores)
    assert bool(cycles) != nx.is_directed_acyclic_graph(graph)
    assert all(graph.has_edge(*arc) for cycle in cycles for arc in pairwise([*cycle, cycle[0]]))


def test_three_answers_to_identification():
    chain = orders.dense_mpdag(oracle.arrows("ABC", ["AB", "BC"]))
    assert (orders.identify(chain, "A", "C").status, orders.identify(chain, "A", "C").adjustment) == ("adjust", set())
    assert orders.identify(chain, "C", "A").status == "zero"
    assert "cycle of answers with B and C" in orders.identify(orders.dense_mpdag(CYCLE), "A", "B").reason
    lone = oracle.arrows("ABC", ["AB"])
    assert orders.order_invariant(lone) == ("C",)
    assert "ties with C" in orders.identify(orders.dense_mpdag(lone), "A", "B").reason


def test_ties_are_read_by_their_level():
    ties = orders.find_ties(oracle.frame([[0, 0.1, 0.9], [0.1, 0, 1], [0.9, 0, 0]], "ABC"))
    assert [(tie.second, tie.reading) for tie in ties] == [("B", "unrelated"), ("C", "feedback or confusion")]


def test_overruled_answers_name_what_overruled_them():
    assert [round(answer.share, 3) for answer in co.optimal_orders(CYCLE).overruled()] == [0.333] * 3
    [answer] = co.optimal_orders(CYCLE, co.Knowledge(required=[("B", "A")])).overruled()
    assert (answer.cause, answer.effect, answer.by) == ("A", "B", "knowledge")
