"""Distances against enumeration, networkx and gadjid."""

from itertools import combinations, product

import gadjid
import networkx as nx
import numpy as np
import pytest

import causalorder as co
from causalorder import metrics
from causalorder.graphs.meek import cpdag
from causalorder.simulate import random_dag
from tests.orders import oracle


def colliders(graph):
    around = graph.to_undirected()
    return {(frozenset(p), v) for v in graph for p in combinations(graph.predecessors(v), 2) if not around.has_edge(*p)}


def equivalent_dags(dag):
    for turns in product([1, -1], repeat=len(dag.edges)):
        other = nx.DiGraph(edge[::turn] for edge, turn in zip(dag.edges, turns, strict=True))
        other.add_nodes_from(dag)
        if nx.is_directed_acyclic_graph(other) and colliders(other) == colliders(dag):
            yield other


def assert_spread(spread, values):
    assert (spread.mean, spread.sd, spread.exact) == (
        pytest.approx(np.mean(values)),
        pytest.approx(np.std(values)),
        True,
    )


@pytest.mark.parametrize("seed", range(12))
def test_distances_over_a_cpdag_equal_enumeration(seed):
    learned, true = (random_dag(6, 1.2, random_state=seed + shift) for shift in (0, 100))
    pattern = co.CausalGraph.from_matrix(learned.nodes, cpdag(learned.matrix()))
    dags, truth = list(equivalent_dags(learned.to_networkx())), true.to_networkx()
    for pairs, wanted in (("edges", truth.edges), ("ancestors", nx.transitive_closure(truth).edges)):
        misses = [sum(not nx.has_path(dag, *pair) for pair in wanted) for dag in dags]
        assert_spread(metrics.d_top(pattern, true, pairs=pairs), misses)
    matrices = [nx.to_numpy_array(dag, true.nodes, dtype=np.int8) for dag in dags]
    assert_spread(metrics.shd(pattern, true), [gadjid.shd(true.matrix().astype(np.int8), m)[1] for m in matrices])
    assert_spread(metrics.shd(pattern, true, reversal=2), [np.abs(m - true.matrix()).sum() for m in matrices])


@pytest.mark.parametrize("seed", range(12))
def test_distances_over_best_orders_equal_enumeration(seed):
    true = random_dag(6, 1.3, random_state=seed)
    best = co.optimal_orders(oracle.frame(oracle.tie_heavy(np.random.default_rng(seed), 6).to_numpy(), true.nodes))
    wrong = [sum(order.index(edge.cause) > order.index(edge.effect) for edge in true.edges) for order in best]
    assert_spread(metrics.d_top(best, true), wrong)
    assert_spread(metrics.shd(best, true), [metrics.edit_distance(order, true) for order in best])


def test_a_class_too_large_to_list_is_sampled():
    names = [f"v{i}" for i in range(9)]
    clique = co.CausalGraph(edges=[co.Edge(a, b, "undirected") for a, b in combinations(names, 2)])
    spread = metrics.shd(clique, list(combinations(names, 2)))
    assert (spread.mean, spread.sd, spread.exact) == (pytest.approx(18, abs=1), pytest.approx(23**0.5, abs=0.5), False)


def test_a_graph_with_no_consistent_dag_stands_for_its_acyclic_orientations():
    square = ["ab", "bc", "cd", "ad"]
    learned = co.CausalGraph(edges=[co.Edge(a, b, "undirected") for a, b in square])
    assert metrics.shd(learned, [tuple(pair) for pair in square]).mean == pytest.approx(2)
    assert metrics.shd(learned, learned).mean == 0


def test_precision_and_recall():
    learned, true = [("a", "b"), ("c", "b"), ("a", "d")], [("a", "b"), ("b", "c")]
    assert metrics.precision_recall(learned, true) == (1 / 3, 1 / 2)
    assert metrics.precision_recall(learned, true, directed=False) == (2 / 3, 1)


def test_names_that_differ_only_in_case_are_a_slip():
    with pytest.raises(ValueError, match="did you mean 'smoking'"):
        metrics.shd([("Smoking", "tar")], [("smoking", "tar")])


def test_a_cycle_places_nothing_first():
    assert metrics.d_top([("b", "a"), ("c", "b"), ("a", "c")], [("a", "b"), ("b", "c")]).mean == 2
