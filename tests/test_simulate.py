"""Simulated data against regression, closed forms and networkx."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from causalorder import io
from causalorder.errors import InputError
from causalorder.graphs.graph import CausalGraph, Edge
from causalorder.simulate import random_dag, simulate


def test_a_random_dag_is_acyclic_seeded_and_hides_its_order():
    graph = random_dag(100, random_state=3)
    assert nx.is_directed_acyclic_graph(graph.to_networkx())
    assert len(graph.edges) == 200
    assert 70 < sum(edge.cause < edge.effect for edge in graph.edges) < 130
    assert graph == random_dag(100, random_state=3) != random_dag(100, random_state=4)
    assert len(random_dag(4, 10).edges) == 6


@pytest.mark.parametrize("standardize", [True, False])
def test_weights_and_total_effects_are_what_regression_finds(standardize):
    truth = simulate(random_dag(6), 200_000, standardize=standardize)
    data, graph = truth.data, truth.graph.to_networkx()

    def slope(outcome, treatment, given):
        return np.linalg.lstsq(data[[treatment, *given]], data[outcome])[0][0]

    for edge in truth.graph.edges:
        others = set(graph.predecessors(edge.effect)) - {edge.cause}
        assert slope(edge.effect, edge.cause, others) == pytest.approx(edge.weight, abs=0.02)
        total = slope(edge.effect, edge.cause, graph.predecessors(edge.cause))
        assert truth.total_effect(edge.cause, edge.effect) == pytest.approx(total, abs=0.03)
        assert truth.total_effect(edge.effect, edge.cause) == 0
    assert np.allclose(data.std(), 1, atol=0.01) == standardize


def test_a_nonlinear_effect_is_the_difference_between_conditional_means():
    for seed in range(6):
        truth = simulate([("t", "m"), ("m", "y"), ("t", "y")], 300_000, mechanism="nonlinear", random_state=seed)
        low, high = (truth.data.y[abs(truth.data.t - level) < 0.05].mean() for level in (-0.5, 1))
        assert truth.total_effect("t", "y", low=-0.5, high=1) == pytest.approx(high - low, abs=0.05)
        assert np.allclose(truth.data.std(), 1, atol=0.06)


@pytest.mark.parametrize(("noise", "kurtosis"), [("gaussian", 0), ("uniform", -1.2)])
def test_the_noise_has_its_distribution(noise, kurtosis):
    column = simulate(CausalGraph(["a"]), 50_000, noise=noise).data.a
    assert (stats.kurtosis(column), column.std()) == pytest.approx((kurtosis, 1), abs=0.06)


def test_one_seed_gives_the_same_equations_for_any_number_of_rows():
    assert simulate(random_dag(8), 10).graph == simulate(random_dag(8), 500).graph


@pytest.mark.parametrize(
    ("graph", "options", "words"),
    [
        ([("a", "b"), ("b", "a")], {}, "cycle"),
        ([Edge("a", "b", "undirected")], {}, "no direction"),
        ([], {}, "no variables"),
        ([("a", "b")], {"n_rows": 10**12}, "number of rows"),
        ([("a", "b")], {"noise": "pink"}, "noise must be"),
        ([("a", "b")], {"mechanism": "cubic"}, "mechanism must be"),
        ([("a", "b")], {"weights": (2, 1)}, "weights must be"),
        ([("a", "b"), ("b", "c")], {"weights": (1e200, 1e200)}, "overflow"),
    ],
)
def test_bad_input_is_refused(graph, options, words):
    with pytest.raises(InputError, match=words):
        simulate(graph, **options)


def test_the_command_writes_the_data_and_the_truth(cli, tmp_path):
    data, truth = tmp_path / "data.csv", tmp_path / "truth.json"
    arguments = "--variables", 5, "--rows", 20, "--seed", 2, "--effect", "X1", "X2", "--json"
    printed = cli("simulate", "-o", data, "--truth", truth, *arguments).json
    expected = simulate(random_dag(5, random_state=2), 20, random_state=2)
    pd.testing.assert_frame_equal(pd.read_csv(data), expected.data)
    assert io.read_graph(truth) == expected.graph
    assert printed["total_effect"] == expected.total_effect("X1", "X2")
    assert "non-linear data with uniform" in cli("simulate", truth, "-o", data, "--nonlinear", "--noise", "uniform").out
    assert "Give either" in cli("simulate", "-o", data).err
    assert "also an input" in cli("simulate", truth, "-o", truth).err
