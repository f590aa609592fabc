"""OrderSearch as its users see it."""

from contextlib import nullcontext

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import causalorder as co
from benchmarks.accuracy import joint
from causalorder import io
from causalorder.graphs.meek import cpdag
from causalorder.metrics import edit_distance
from causalorder.runtime import progress
from causalorder.simulate import random_dag, simulate
from tests.discovery.pc_cases import chain, collider, drawn, noise


def preferring(*order):
    ranks = np.arange(len(order))
    return pd.DataFrame(1.0 * (ranks[:, None] < ranks), index=order, columns=order)


def test_data_alone_direct_only_what_they_can():
    assert drawn(co.OrderSearch().fit(chain())) == ["A -- B", "B -- C"]
    assert drawn(co.OrderSearch().fit(collider())) == ["A -> B", "C -> B"]
    assert drawn(co.OrderSearch().fit(chain()[["A"]])) == []


def test_scores_direct_what_the_data_cannot_and_tied_scores_direct_nothing():
    learner = co.OrderSearch(preferring("C", "B", "A")).fit(chain())
    assert (drawn(learner), learner.overruled_, learner.exact_) == (["B -> A", "C -> B"], (), True)
    assert drawn(co.OrderSearch(0 * preferring("C", "B", "A") + 0.5).fit(chain())) == ["A -- B", "B -- C"]


@pytest.mark.parametrize("units", [1, 1000])
def test_the_data_overrule_the_scores_and_say_where(units):
    learner = co.OrderSearch(units * preferring("A", "B", "C")).fit(collider())
    assert drawn(learner) == ["A -> B", "C -> B"]
    assert learner.to_dict()["overruled"] == [{"cause": "C", "effect": "B", "margin": units, "by": "data"}]
    assert "overruled the scores on 1 edge: C -> B" in learner.notes_[0]
    assert not co.OrderSearch(preferring("A", "B", "C"), text_weight=100).fit(collider()).overruled_


def test_scores_that_cycle_count_for_less():
    data = simulate(random_dag(12), 100).data
    random = pd.DataFrame(np.random.default_rng(0).random((12, 12)), data.columns, data.columns)
    weights = [co.OrderSearch(scores).fit(data).text_weight_ for scores in (preferring(*data.columns), random)]
    assert weights[0] == 2 and weights[1] < 0.5


def test_a_curve_is_found_and_directed_where_a_line_sees_nothing():
    x, e = noise(2)
    x[1000:] = -x[:1000]
    data = pd.DataFrame({"x": x, "a": x**2 + e})
    learner = co.OrderSearch().fit(data)
    assert (drawn(learner), learner.curved_) == (["x -> a"], (("x", "a"),))
    assert drawn(co.OrderSearch(linear=True).fit(data)) == []


@pytest.mark.parametrize("distribution", ["uniform", "exponential", "laplace"])
def test_noise_that_is_not_gaussian_does_not_pass_for_a_curve_the_other_way(distribution):
    x, e = getattr(np.random.default_rng(0), distribution)(size=(2, 10_000))
    learner = co.OrderSearch().fit(pd.DataFrame({"x": x, "a": 2 * x + e}))
    assert drawn(learner) in (["x -> a"], ["a -- x"] if learner.ranked_ else [])
    assert learner.curved_ == ()


@pytest.mark.parametrize("codes", [[0, 1, 2], [1, 0, 2], ["low", "mid", "high"]])
def test_a_category_is_linked_under_any_coding(codes):
    group = np.random.default_rng(1).integers(3, size=2000)
    data = pd.DataFrame({"G": np.array(codes)[group], "Y": 2 * (group == 1) + noise(1)[0]})
    assert co.OrderSearch().fit(data).adjacency_matrix_.loc["G", "Y"] == 1


def test_mixed_data_with_a_discrete_collider():
    rng = np.random.default_rng(0)
    x, z, e = noise(3, 4000)
    sick = x + z + rng.logistic(size=4000) > 0
    data = pd.DataFrame({"x": x, "z": z, "sick": sick, "y": sick + e})
    assert drawn(co.OrderSearch().fit(data)) == ["sick -> y", "x -> sick", "z -> sick"]


def test_the_child_table_gives_its_published_graph(public_data):
    truth = io.read_graph(public_data / "tables" / "child_discrete.graph.txt")
    learner = co.OrderSearch().fit(pd.read_csv(public_data / "tables" / "child_discrete.csv"))
    assert (learner.causal_graph_.matrix() == cpdag(truth.matrix())).all()


def test_knowledge_binds():
    apart = co.Knowledge(forbidden=[("A", "C"), ("C", "A")])
    assert drawn(co.OrderSearch(knowledge=apart).fit(chain())) == ["A -- B", "B -- C"]
    required = co.OrderSearch(knowledge=co.Knowledge(required=[("A", "C")])).fit(chain())
    assert co.Edge("A", "C", note="required") in required.causal_graph_.edges
    agreeing = co.OrderSearch(knowledge=co.Knowledge(tiers=[["A"], ["B", "C"]])).fit(chain())
    assert (drawn(agreeing), agreeing.notes_) == (["A -> B", "B -> C"], [])
    against = co.OrderSearch(knowledge=co.Knowledge(tiers=[["B"], ["A", "C"]])).fit(collider())
    assert against.adjacency_matrix_["B"].sum() == 0
    assert "contradict the knowledge" in against.notes_[0]


def test_an_ordering_binds_paths_as_well_as_edges():
    learner = co.OrderSearch(preferring("A", "B", "C"), co.Knowledge(before=[("C", "A")])).fit(chain())
    assert learner.order_.index("C") < learner.order_.index("A")
    assert drawn(learner) != ["A -> B", "B -> C"]


def test_knowledge_that_came_with_the_scores_binds_and_fills_their_gaps():
    values = np.where(np.eye(3)[::-1] == 1, np.nan, 0.0)
    scores = co.PairScores(("A", "B", "C"), values, co.Knowledge(tiers=[["C"], ["A", "B"]]))
    assert drawn(co.OrderSearch(scores).fit(chain().assign(other=noise(1, seed=5)[0]))) == ["B -> A", "C -> B"]


@pytest.mark.parametrize("kind", ["linear", "nonlinear", "discrete"])
def test_nothing_depends_on_names_units_or_the_order_of_rows_and_columns(kind):
    data = simulate(random_dag(20), 300, mechanism=kind.replace("discrete", "linear")).data
    data = (data > 0.3).astype(int) if kind == "discrete" else data
    before = data.copy()
    expected = co.OrderSearch().fit(data).adjacency_matrix_
    renamed = dict(zip(data.columns, np.random.default_rng(0).permutation(data.columns), strict=True))
    other = (data * np.arange(1, 21) + 7).rename(columns=renamed).iloc[::-1, ::-1]
    found = clone(co.OrderSearch()).fit(other).adjacency_matrix_
    assert (found.to_numpy()[::-1, ::-1] == expected.to_numpy()).all()
    pd.testing.assert_frame_equal(data, before)


@pytest.mark.parametrize("rows", [40, 120])
def test_more_columns_than_rows(rows):
    data = pd.DataFrame(noise(156, rows).T).add_prefix("h")
    data["h155"] += 3 * data["h0"]
    tiers = [data.columns[start : start + 13] for start in range(0, 156, 13)]
    learner = co.OrderSearch(knowledge=co.Knowledge(tiers)).fit(data)
    assert "h0 -> h155" in drawn(learner)
    assert len(drawn(learner)) < 20
    assert f"at most {rows // 4} coefficients" in learner.notes_[0]


def test_a_long_table_keeps_the_curves_that_a_sample_shows():
    x, y, z = noise(3, 120_000)
    learner = co.OrderSearch().fit(pd.DataFrame({"x": x, "y": x**2 + y, "z": x + z}))
    assert (drawn(learner), learner.curved_) == (["x -> y", "x -- z"], (("x", "y"),))
    truth = simulate(random_dag(12), 120_000)
    assert joint.class_errors(co.OrderSearch().fit(truth.data).adjacency_matrix_.to_numpy(), truth) == 0


def test_a_resample_may_hold_a_constant_column():
    learner = co.OrderSearch()
    table, knowledge, _ = learner.checked_input(chain().assign(rare=np.arange(2000) == 0))
    assert drawn(learner.fit_table(table.take(np.arange(1, 2000)), knowledge)) == ["A -- B", "B -- C"]


def test_a_hub_reports_progress_and_a_time_limit_returns_a_valid_graph():
    truth, steps = simulate([(f"p{i}", "hub") for i in range(100)], 3000, weights=(0.8, 1)), []

    class Watcher:
        def task(self, description, total):
            return nullcontext(steps.append)

        def notice(self, text):
            pass

    with progress.watching(Watcher()):
        learner = co.OrderSearch(linear=True).fit(truth.data)
    assert edit_distance(learner, truth.graph) <= 10
    assert sum(steps) >= 50
    for data in (truth.data, chain().rename(columns={"A": "hub", "B": "p1"})):
        cut = co.OrderSearch(knowledge=co.Knowledge(required=[("p1", "hub")]), time_limit=1e-9).fit(data)
        assert (cut.timed_out_, cut.exact_, drawn(cut)) == (True, False, ["p1 -> hub"])
        assert nx.is_directed_acyclic_graph(cut.causal_graph_.to_networkx())
        assert "time limit" in cut.notes_[0]


def test_fifty_variables_are_learned_with_few_errors():
    errors = 0
    for seed in range(10):
        truth = simulate(random_dag(50, random_state=seed), random_state=seed)
        errors += joint.class_errors(co.OrderSearch(linear=True).fit(truth.data).adjacency_matrix_.to_numpy(), truth)
    assert errors <= 60  # of 1,000 edges


@pytest.mark.parametrize(("mechanism", "most"), [("linear", 0.5), ("nonlinear", 0.4)])
def test_text_and_data_together_beat_orienting_pc_by_the_text(public_data, mechanism, most):
    found = joint.summed_errors(joint.paper_studies(public_data), 500, seeds=range(5), mechanism=mechanism)
    assert found["OrderSearch with scores"] <= most * found["OrderedPC"]


@pytest.mark.parametrize(
    "setting", [{"penalty": 0}, {"effort": -1}, {"text_weight": "a"}, {"time_limit": 0}, {"linear": "no"}]
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(co.InputError, match=f"{next(iter(setting))} must be"):
        co.OrderSearch(**setting).fit(chain())


@pytest.mark.parametrize(
    "bend", [np.exp, lambda c: c.clip(lower=0), lambda c: c.mask(c.index == 0, 99)], ids=["skew", "floor", "outlier"]
)
def test_a_bent_scale_directs_no_edge_and_overrules_no_score(bend):
    scores = pd.DataFrame(np.triu(np.ones((3, 3))), index=list("ABC"), columns=list("ABC"))
    for seed in range(3):
        data = simulate([co.Edge("A", "B", weight=0.8), co.Edge("B", "C", weight=0.8)], 2000, random_state=seed).data
        data["C"] = bend(data["C"])
        alone, joint_search = co.OrderSearch().fit(data), co.OrderSearch(scores).fit(data)
        assert list(map(str, alone.causal_graph_.edges)) == ["A -- B", "B -- C"] and "C" in alone.ranked_
        assert list(map(str, joint_search.causal_graph_.edges)) == ["A -> B", "B -> C"]


@pytest.mark.parametrize("noise", ["lognormal", "uniform"])
def test_an_exposure_is_not_reversed_by_the_shape_of_its_outcome(noise):
    rng = np.random.default_rng(0)
    exposed = 1 * (rng.random(3000) < 0.25)
    data = pd.DataFrame({"x": exposed, "y": getattr(rng, noise)(size=3000) + 0.4 * exposed})
    search = co.OrderSearch(pd.DataFrame([[0, 1], [0, 0]], index=["x", "y"], columns=["x", "y"])).fit(data)
    assert (str(*search.causal_graph_.edges), search.order_, search.overruled_) == ("x -> y", ("x", "y"), ())
    assert str(*co.OrderSearch().fit(data).causal_graph_.edges) == "x -- y"
