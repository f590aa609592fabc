"""The search draws an arrow only where the model behind it fits, and where it survives resampling."""

import numpy as np
import pandas as pd
import pytest

import causalorder as co
from benchmarks.accuracy import headline_studies as studies
from benchmarks.accuracy import misfit
from causalorder.graphs.adjustment import possible_parents
from causalorder.simulate import random_dag, simulate

RIGHT = pd.DataFrame(np.where(np.triu(np.ones((3, 3)), 1), 0.9, 0.1), list("abc"), list("abc"))


def proportional(rng, rows):
    a = rng.uniform(1, 5, rows)
    b = a * rng.normal(1, 0.3, rows)
    return {"a": a, "b": b, "c": b * rng.normal(1, 0.3, rows)}


def poisson(rng, rows):
    a = rng.normal(size=rows)
    b = rng.poisson(np.exp(1 + 0.6 * a))
    return {"a": a, "b": b, "c": rng.normal(b / 2)}


@pytest.mark.parametrize("chain", [proportional, poisson])
def test_noise_that_grows_with_the_mean_does_not_reverse_right_scores(chain):
    graphs = (co.OrderSearch(RIGHT).fit(chain(np.random.default_rng(seed), 2000)).causal_graph_ for seed in range(40))
    assert sum(any(edge.directed and edge.cause > edge.effect for edge in graph.edges) for graph in graphs) <= 2


def test_a_curve_that_fits_still_overrules_a_wrong_score():
    rng = np.random.default_rng(0)
    c = rng.normal(size=2000)
    learner = co.OrderSearch(RIGHT).fit({"a": rng.normal(size=2000), "b": rng.normal(np.sin(2 * c), 0.3), "c": c})
    assert [(arrow.cause, arrow.effect) for arrow in learner.overruled_] == [("c", "b")] and not learner.misfit_


def test_arrows_that_chance_decided_are_withheld():
    withheld, kept = [], []
    for seed in range(5):
        learner = co.OrderSearch()
        found = learner.bootstrap(simulate(random_dag(10, random_state=seed), 80, random_state=seed).data, 30)
        shares = found.direction / found.adjacency
        withheld += [shares.loc[pair] for pair in learner.withheld_]
        kept += [shares.loc[edge.cause, edge.effect] for edge in learner.causal_graph_.edges if edge.directed]
    assert len(withheld) > 5 and np.nanmean(withheld) < 0.5 < np.nanmean(kept)


def test_pooled_conditions_direct_nothing_that_comes_back_reversed(public_data):
    learner = co.OrderSearch()
    data, truth = misfit.sachs(public_data)
    shares = learner.bootstrap(data, 12).direction
    arrows = [(edge.cause, edge.effect) for edge in learner.causal_graph_.edges if edge.directed]
    assert all(shares.loc[a, b] >= shares.loc[b, a] for a, b in arrows)
    assert len(learner.misfit_) > 5 and "read by rank, since curves misfit" in " ".join(learner.notes_)
    assert co.metrics.shd(learner, truth).mean < co.metrics.shd(co.PC().fit(data), truth).mean + 1


@pytest.mark.parametrize("kind", ["unequal noise", "counts"])
def test_a_model_that_misfits_buys_no_false_edges(kind):
    by_pc, by_search = misfit.errors(misfit.simulated(kind, 1500, seed) for seed in range(4))
    assert by_search < by_pc


def test_a_u_shape_and_a_required_edge_survive_reading_by_rank():
    rng = np.random.default_rng(0)
    data = misfit.simulated("unequal noise", 3000, 0)[0].assign(dose=rng.normal(size=3000), idle=rng.normal(size=3000))
    data["risk"] = rng.normal(data["dose"].abs(), 0.7)
    learner = co.OrderSearch(knowledge=co.Knowledge(required=[("idle", name) for name in data.columns[:10]])).fit(data)
    assert set(learner.ranked_) == set(data) and learner.adjacency_matrix_.loc["dose", "risk"]
    assert learner.adjacency_matrix_.loc["idle"].sum() == 10


@pytest.mark.parametrize("seed", [19, 32])
def test_a_withheld_arrow_leaves_the_best_graphs_parents_possible(seed):
    learner = co.OrderSearch().fit(misfit.simulated("unequal noise", 1500, seed, variables=6)[0])
    graph = learner.causal_graph_
    assert learner.withheld_ and sum(edge.note == "withheld" for edge in graph.edges) == len(learner.withheld_)
    for _, effect in learner.withheld_:
        parents = {a for a, b in learner.withheld_ if b == effect}
        assert any(parents <= possible for possible in possible_parents(graph, effect, ""))


def test_scores_turn_no_path_against_the_knowledge():
    rng = np.random.default_rng(0)
    a = rng.normal(size=2000)
    b = rng.logistic(size=2000) < 2 * a
    data = {"a": a, "b": b, "c": rng.normal(b)}
    learner = co.OrderSearch(RIGHT.T, co.Knowledge(before=[("a", "c")]), text_weight=0.01).fit(data)
    assert learner.order_.index("a") < learner.order_.index("c")


def test_wealth_does_not_cause_age(public_data):
    study = studies.cohort("pension", 0)
    assert not co.OrderSearch(study.scores).fit(study.data).overruled_
