"""NOTEARS against scipy's exponential, scikit-learn's lasso and all orders."""

from itertools import permutations

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.linalg import expm
from sklearn.linear_model import Lasso

import causalorder as co
from benchmarks.accuracy.joint import raw_truth
from causalorder.discovery.notears_solver import Point, Problem, exponential_less_identity, solve
from causalorder.metrics import edit_distance
from causalorder.runtime.deadline import Deadline
from causalorder.simulate import random_dag, simulate
from tests.discovery.pc_cases import chain, collider, drawn, noise


def problem_of(data):
    size = data.shape[1]
    return Problem(np.cov(data.T, bias=True), np.where(np.eye(size), np.inf, 0.1), np.zeros((size, size)))


def test_the_exponential_and_the_gradient_of_the_constraint():
    rng = np.random.default_rng(0)
    weights = rng.normal(size=(8, 8)) * (rng.random((8, 8)) < 0.4) * (1 - np.eye(8))
    assert np.allclose(exponential_less_identity(weights**2), expm(weights**2) - np.eye(8), rtol=1e-8)
    problem, step = problem_of(raw_truth(8, 0).data), 1e-6 * rng.normal(size=(8, 8)) * (weights != 0)
    here, ahead, behind = (Point.at(problem, weights + sign * step) for sign in (0, 1, -1))
    assert (ahead.h - behind.h) / 2 == pytest.approx(np.vdot(2 * weights * here.returns, step), rel=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_the_objective_is_that_of_the_best_lasso_over_all_orders(seed):
    data = raw_truth(4, seed).data
    values, problem = data.to_numpy(), problem_of(data)

    def lasso(order):
        weights = np.zeros((4, 4))
        for position, child in enumerate(order[1:], 1):
            parents = list(order[:position])
            weights[parents, child] = (
                Lasso(0.1, tol=1e-8, max_iter=10**5).fit(values[:, parents], values[:, child]).coef_
            )
        return Point.at(problem, weights).loss

    found = co.NOTEARS(threshold=0, standardize=False).fit(data).weights_.to_numpy()
    assert Point.at(problem, found).loss == pytest.approx(min(map(lasso, permutations(range(4)))), rel=1e-4)
    assert solve(problem, Deadline()).acyclic


def test_raw_data_with_equal_noise_give_the_true_graph():
    learners = [
        (co.NOTEARS(standardize=False).fit(truth.data), truth) for truth in (raw_truth(20, s) for s in range(4))
    ]
    assert all(learner.converged_ for learner, _ in learners)
    assert np.mean([edit_distance(learner, truth.graph) for learner, truth in learners]) <= 4


def test_units_names_and_column_order_do_not_matter():
    data = simulate(random_dag(12)).data
    expected = co.NOTEARS().fit(data).weights_.to_numpy()
    renamed = data.set_axis(data.columns[::-1], axis=1)
    for other in (data.assign(X01=3 * data.X01), data / 100, renamed, data[::-1]):
        assert np.allclose(co.NOTEARS().fit(other).weights_, expected, atol=1e-6)
    assert np.allclose(co.NOTEARS().fit(data.iloc[:, ::-1]).weights_.iloc[::-1, ::-1], expected, atol=1e-6)


def test_a_symmetric_pair_gives_one_edge_flagged_undecidable():
    data = chain()[["A", "B"]]
    learner = co.NOTEARS().fit(data)
    (edge,) = learner.causal_graph_.edges
    assert (edge.note, edge.weight) == ("undecidable", pytest.approx(data.A.corr(data.B) - 0.1, abs=1e-3))
    assert learner.converged_
    assert "either direction of A -> B" in learner.notes_[0]
    (edge,) = co.NOTEARS(knowledge=co.Knowledge(before=[("B", "A")])).fit(data).causal_graph_.edges
    assert (str(edge), edge.note) == ("B -> A", None)


def test_knowledge_binds_edges_and_paths():
    required = co.NOTEARS(knowledge=co.Knowledge(required=[("A", "C")])).fit(chain())
    assert [edge.note for edge in required.causal_graph_.edges if str(edge) == "A -> C"] == ["required"]
    apart = co.NOTEARS(knowledge=co.Knowledge(forbidden=[("A", "B"), ("B", "A")])).fit(chain())
    assert apart.weights_.loc["A", "B"] == apart.weights_.loc["B", "A"] == 0
    tiered = co.NOTEARS(knowledge=co.Knowledge(tiers=[["B"], ["A", "C"]])).fit(collider())
    assert tiered.adjacency_matrix_["B"].sum() == 0
    assert drawn(co.NOTEARS(standardize=False).fit(chain())) == ["A -> B", "B -> C"]
    backwards = co.NOTEARS(threshold=0, standardize=False, knowledge=co.Knowledge(before=[("C", "A")])).fit(chain())
    assert not nx.has_path(backwards.causal_graph_.to_networkx(), "A", "C")


def test_a_search_cut_short_is_still_a_dag_and_says_so():
    learner = co.NOTEARS(threshold=0, time_limit=1e-9).fit(simulate(random_dag(15)).data)
    assert learner.causal_graph_.edges
    assert nx.is_directed_acyclic_graph(learner.causal_graph_.to_networkx())
    assert (learner.converged_, learner.to_dict()["timed_out"]) == (False, True)
    assert "did not converge" in learner.notes_[0]


def test_more_columns_than_rows():
    data = pd.DataFrame(noise(60, 30).T).add_prefix("h")
    data["h59"] += 3 * data["h0"]
    knowledge = co.Knowledge([data.columns[start : start + 10] for start in range(0, 60, 10)])
    learner = co.NOTEARS(knowledge=knowledge).fit(data)
    assert "h0 -> h59" in drawn(learner)
    assert "expect false edges" in learner.notes_[-1]
    with pytest.raises(co.InputError, match="l1 above 0"):
        co.NOTEARS(l1=0).fit(data)


def test_categories_are_not_silently_taken_for_amounts():
    codes = np.arange(2000) % 3
    with pytest.raises(co.InputError, match="'G' has 3 categories"):
        co.NOTEARS().fit(chain().assign(G=np.array(["a", "b", "c"])[codes]))
    assert "G were read as amounts" in co.NOTEARS().fit(chain().assign(G=codes)).notes_[0]


def test_an_empty_graph_points_to_the_settings():
    data = simulate([("a", "b")], weights=(1, 1)).data
    assert any("lower threshold and l1" in note for note in co.NOTEARS(threshold=5).fit(data).notes_)
    assert not any("lower threshold" in note for note in co.NOTEARS().fit(data).notes_)
