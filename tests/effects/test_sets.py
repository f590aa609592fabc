"""Sets, their mixture, drawing, graphs, checks and bad input."""

import json
from itertools import combinations, permutations

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.stats import norm

from causalorder import PC, CausalGraph, Edge, InputError
from causalorder.effects import AdjustmentSets
from causalorder.graphs.adjustment import possible_parents
from causalorder.orders import dense_mpdag, identify
from tests.effects.studies import ORDER, Sets, effect_of, many_sets, said, study


@given(st.integers(0, 1000), st.sampled_from([0, 0.01, 0.03, 0.5, 0.96]), st.sampled_from([-1, 0, 1]))
def test_the_interval_is_the_central_95_percent_of_the_mixture(seed, zero, shift):
    data, orders = many_sets(3, seed=seed)
    data["y"] += (shift - 1) * data.t
    shares = {members: share * (1 - zero) for members, share in orders.shares.items()}
    effect = effect_of(data, Sets(orders.names, shares | {("y",): zero / 2, ("y", "x0"): zero / 2}))
    frame = effect.to_frame()
    fitted = frame[~frame.outcome_first]
    assert len(frame) - len(fitted) == (zero > 0) and effect.outcome_first == approx(zero)

    def below(x):
        return fitted.weight @ norm.cdf(x, fitted.estimate, (fitted.high - fitted.low) / 2 / norm.ppf(0.975)) + zero * (
            x >= 0
        )

    low, high = effect.interval
    assert low <= effect.estimate <= high
    assert below(low - 1e-7) <= 0.025 + 1e-9 and below(high + 1e-7) >= 0.975 - 1e-9
    # An end is further out only where it was stretched to hold the estimate.
    assert below(low + 1e-7) >= 0.025 - 1e-9 or low == effect.estimate
    assert below(high - 1e-7) <= 0.975 + 1e-9 or high == effect.estimate
    assert effect.estimate == approx(frame.weight @ frame.estimate)
    assert effect.order_doubt**2 == approx(frame.weight @ (frame.estimate - effect.estimate) ** 2)
    assert effect.sampling_error**2 == approx(frame.weight @ frame.standard_error**2)


def test_an_answer_to_a_question_gives_what_it_promised():
    data, orders = many_sets(5)
    orders.shares[("x1", "y")] = 0.1
    questions = effect_of(data, orders).questions
    assert questions and [q.explains for q in questions] == sorted((q.explains for q in questions), reverse=True)
    for question in questions:
        for answer, side in ((question.before, True), (question.after, False)):
            kept = {members: w for members, w in orders.shares.items() if (question.variable in members) == side}
            then = effect_of(data, Sets(orders.names, kept))
            assert (answer.estimate, answer.low, answer.high) == approx((then.estimate, *then.interval))


def test_drawn_sets_report_the_error_that_they_add():
    data, orders = many_sets()
    full = effect_of(data, orders, estimator="ipw", max_sets=256)
    drawn = [effect_of(data, orders, estimator="ipw", max_sets=20, random_state=seed) for seed in range(30)]
    actual = np.sqrt(np.mean([(effect.estimate - full.estimate) ** 2 for effect in drawn]))
    assert 0.7 < np.mean([effect.summaries[0].draw_error for effect in drawn]) / actual < 2.5
    assert full.summaries[0].draw_error == 0 and not said(full, "draws")
    assert len(drawn[0].to_frame()) <= 20 and drawn[0].to_frame().weight.sum() == approx(1)
    assert "of 256 adjustment sets" in said(drawn[0], "draws")


def test_sets_over_more_than_64_variables():
    rng = np.random.default_rng(0)
    names = [f"x{i}" for i in range(70)]
    data = pd.DataFrame(rng.normal(size=(300, 72)), columns=[*names, "t", "y"])
    orders = [[*rng.permutation([*names, "t"]).tolist(), "y"] for _ in range(5)]
    frame = effect_of(data, orders + orders[:1]).to_frame()
    assert set(frame.adjustment[0]) == set(orders[0][: orders[0].index("t")]) and frame.weight[0] == approx(1 / 3)
    for row in frame.itertuples():
        design = data[["t", *row.adjustment]].assign(one=1)
        assert row.estimate == approx(np.linalg.lstsq(design, data.y)[0][0])


def test_the_weights_of_sets_no_effect_and_not_identified_sum_to_one():
    sets = AdjustmentSets.of([list("aty"), list("tay"), list("ayt"), list("yta")], "t", "y")
    assert (sets.weights.tolist(), sets.no_effect, sets.not_identified) == ([0.25, 0.25], 0.5, 0)
    assert sets.adjusted == {"a": 0.25}
    tied = identify(dense_mpdag(pd.DataFrame(0, list("aty"), list("aty"))), "t", "y")
    unknown = AdjustmentSets.from_mpdag(tied, list("aty"))
    assert (len(unknown.weights), unknown.no_effect, unknown.not_identified) == (0, 0, 1)


def test_outcome_first_is_zero_by_assumption():
    effect = effect_of(study(), ["y", "a", "t"])
    assert (effect.estimate, effect.interval) == (0, (0, 0)) and "zero by assumption" in effect.headline
    assert effect_of(study(outcome="binary"), ["y", "t"], measure="odds-ratio", estimator="ipw").interval == (1, 1)


def test_the_same_rows_serve_every_set_and_only_needed_columns_cost_rows():
    data = study(1000).assign(later=np.nan)
    data.loc[:99, "a"] = np.nan
    before = data.copy()
    effect = effect_of(data, [["a", "t", "y", "later"], ["t", "a", "y", "later"]])
    assert (effect.rows_used, effect.rows_dropped) == (900, 100) and "a (100)" in said(effect, "rows")
    frame = effect.to_frame()
    assert frame.estimate[frame.adjustment == ()].item() == approx(effect_of(data[100:], ["t", "y"]).estimate)
    assert effect_of(data, Sets(["a", "t", "y"], {(): 1 - 1e-6, ("a",): 1e-6})).rows_used == 1000
    pd.testing.assert_frame_equal(data, before)


def test_a_described_variable_that_is_not_in_the_data():
    effect = effect_of(study().assign(Genes=1), [["genes", *ORDER, "fame"], [*ORDER, "genes", "fame"]])
    assert effect.unmeasured == ("genes",) and effect.n_sets == 1
    assert "genes (50%)" in said(effect, "unmeasured") and "does not remove" in said(effect, "unmeasured")
    assert "have Genes" in said(effect, "reading")


def test_categories_are_never_a_dose():
    rng = np.random.default_rng(0)
    t = rng.integers(3, size=2000)
    data = pd.DataFrame({"t": t, "y": 2 * (t == 1) + rng.normal(size=2000)})
    effect = effect_of(data, ["t", "y"], categorical=["t"], reference=1)
    assert {s.contrast: s.estimate for s in effect.summaries} == approx({"0 vs 1": -2, "2 vs 1": -2}, abs=0.15)
    assert "declare them categorical" in said(effect_of(data, ["t", "y"]), "reading")


def test_units_and_table_library_do_not_matter():
    data = study(treatment="continuous")
    plain = effect_of(data, squares=["b"])
    scaled = effect_of(data.assign(b=data.b * 1e-6 + 1e3, t=data.t * 1e4), squares=["b"])
    assert np.multiply(scaled.interval, 1e4) == approx(plain.interval, rel=1e-5)
    assert said(scaled, "e-value") == said(plain, "e-value")
    assert effect_of(pl.DataFrame(data.to_dict("list")), squares=["b"]).interval == approx(plain.interval)


def test_overlap_and_balance_notice_what_is_wrong():
    def warnings(data):
        return {check.topic for check in effect_of(data, estimator="ipw").checks if check.warning}

    data = study(3000)
    assert warnings(data) == set()
    noise = np.random.default_rng(1).logistic(size=3000)
    assert warnings(data.assign(t=5 * data.a + noise > 0)) == {"overlap", "balance", "support"}
    with pytest.raises(InputError, match="does not vary among rows that are alike"):
        warnings(data.assign(t=data.a > 0))


def test_a_set_that_determines_the_treatment_is_left_out_and_said_so():
    data = study().assign(copy=lambda frame: 2 * frame.t)
    effect = effect_of(data, Sets(["a", "copy", "t", "y"], {("a",): 0.9, ("a", "copy"): 0.1}))
    assert effect.interval == approx(effect_of(data, ["a", "t", "y"]).interval)
    assert "10% of the weight" in said(effect, "not estimable")
    json.dumps(effect.to_dict())
    with pytest.raises(InputError, match="alike in copy,"):
        effect_of(data, ["a", "copy", "t", "y"])


def test_a_ratio_is_withheld_when_a_group_has_no_events():
    data = pd.DataFrame({"t": [0] * 5 + [1] * 50_000, "y": [0] * 5 + [0, 1] * 25_000})
    effect = effect_of(data, ["t", "y"])
    assert [s.measure for s in effect.summaries] == ["risk difference"] and "no risk ratio" in said(effect, "measure")
    with pytest.raises(InputError, match="no risk ratio"):
        effect_of(data, ["t", "y"], estimator="standardisation", measure="risk-ratio")


def colliders(dag):
    return {
        (a, b, c) for c in dag for a, b in combinations(sorted(dag.pred[c]), 2) if a not in dag[b] and b not in dag[a]
    }


@given(st.integers(0, 10_000))
def test_parent_sets_are_those_of_the_equivalent_dags(seed):
    rng = np.random.default_rng(seed)
    nodes = rng.permutation(list("abcty")).tolist()
    edges = [pair for pair in combinations(nodes, 2) if rng.random() < 0.7]
    known = {edge for edge in edges if rng.random() < 0.2}
    dags = []
    for order in permutations(nodes):
        dags.append(nx.DiGraph([tuple(sorted(edge, key=order.index)) for edge in edges]))
        dags[-1].add_nodes_from(nodes)
    dags = [dag for dag in dags if colliders(dag) == colliders(dags[0]) and known <= set(dag.edges)]
    graph = CausalGraph.from_matrix(nodes, sum(nx.to_numpy_array(dag, nodes) for dag in dags))
    for treatment in nodes:
        assert set(possible_parents(graph, treatment, "other")) == {frozenset(dag.pred[treatment]) for dag in dags}


def test_effects_over_a_learned_graph():
    rng = np.random.default_rng(0)
    a = rng.normal(size=2000)
    t = 0.8 * a + rng.normal(size=2000)
    data = pd.DataFrame({"a": a, "t": t, "y": 0.8 * t + rng.normal(size=2000)})
    effect = effect_of(data, PC().fit(data))
    assert sorted(effect.to_frame().estimate) == approx([0, 0.8, 0.8], abs=0.07)
    assert "used twice" in said(effect, "source")
    assert effect_of(data, CausalGraph(edges=[("y", "a"), ("a", "t")])).interval == (0, 0)
    hidden = CausalGraph(edges=[Edge("a", "t", "bidirected"), ("t", "y")])
    assert "hidden common cause" in said(effect_of(data, hidden), "source")


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({}, {"estimator": "regresion"}, "did you mean 'regression'"),
        ({}, {"measure": "risk-ratio"}, "needs a binary outcome"),
        ({}, {"errors": "classical", "cluster": "site"}, "choose robust"),
        ({}, {"cluster": "sit"}, "did you mean 'site'"),
        ({}, {"squares": ["g"]}, "is a category"),
        ({}, {"squares": ["w"]}, "'w' is not in the variables"),
        ({}, {"reference": "low"}, "not in its levels"),
        ({}, {"outcome_model": "forest"}, "doubly-robust"),
        ({}, {"estimator": "ipw", "interactions": True}, "takes no interactions"),
        ({}, {"max_sets": 0}, "at least 5"),
        ({}, {"orders": ["a", "t"]}, "outcome 'y' is not in the orders"),
        ({}, {"orders": [("a", "t"), ("t", "y")]}, "CausalGraph"),
        ({}, {"orders": CausalGraph(edges=[("t", "y"), ("y", "a"), ("a", "t")])}, "cycle"),
        ({}, {"orders": None}, "orders must"),
        ({"t": 1}, {}, "one value"),
        ({"a": np.nan}, {}, "'a' has the most blanks"),
        ({"a": np.inf}, {}, "infinite"),
        ({"w": -1}, {"weights": "w"}, "negative"),
        ({"site": 1}, {"cluster": "site"}, "one cluster"),
        ({"y": lambda frame: frame.g}, {}, "name one as the event"),
        ({"g": [f"id{i}" for i in range(600)]}, {}, "600 categories"),
        ({"t": [1] + [0] * 599}, {"estimator": "doubly-robust"}, "too few rows"),
    ],
)
def test_bad_input_gets_one_sentence(change, options, message):
    with pytest.raises(InputError, match=message):
        effect_of(study().assign(**change), **options)


def test_more_terms_than_rows():
    data, _ = many_sets(8, rows=8)
    with pytest.raises(InputError, match="too few to adjust"):
        effect_of(data, list(data))


@pytest.mark.parametrize("share", [0.004, 0.02, 0.2])
def test_blanks_that_follow_the_outcome_cost_no_rows_at_a_light_weight_and_warn_at_a_heavier(share):
    data = study(4000)
    data["late"] = data["w"].where(data["y"] < 0.5)
    result = effect_of(data, Sets([*ORDER, "late"], {("a", "b", "g"): 1 - share, ("a", "b", "g", "late"): share}))
    if share < 0.025:
        assert (result.rows_dropped, result.estimate) == (0, approx(effect_of(data).estimate))
        assert "2.5% of the weight: late" in said(result, "reading")
    else:
        assert "put late after t" in said(result, "selection")


def test_light_columns_together_cost_few_rows_and_random_blanks_raise_no_alarm():
    data = study(1000)
    data.loc[:39, "a"] = data.loc[40:79, "b"] = np.nan
    result = effect_of(data, Sets(ORDER, {("g",): 0.97, ("a", "g"): 0.02, ("b", "g"): 0.01}))
    assert result.rows_dropped == 40 and "weight: b" in said(result, "reading")
    assert not said(effect_of(data), "selection")


@pytest.mark.parametrize("estimator", ["regression", "standardisation", "ipw", "doubly-robust"])
def test_the_e_value_of_a_dose_ignores_its_units(estimator):
    data = study(2000, "continuous", "binary")

    def figures(factor):
        checks = effect_of(data.assign(t=data["t"] * factor), estimator=estimator).checks
        return next(check.figures for check in checks if check.topic == "e-value")

    assert figures(100) == approx(figures(1)) == figures(0.01)
    per_deviation = effect_of(data.assign(t=data["t"] / data["t"].std(ddof=0)), estimator=estimator)
    ratio = next(s.estimate for s in per_deviation.summaries if s.measure == "risk ratio")
    assert figures(1)["estimate"] == approx(ratio + np.sqrt(ratio * (ratio - 1)))


@pytest.mark.parametrize("outcome", ["continuous", "binary"])
def test_folds_ignore_names_units_and_the_order_of_rows(outcome):
    data = study(outcome=outcome).assign(a=lambda d: 1.0 * (d["a"] > 0), b=lambda d: 1.0 * (d["b"] > 50))
    changed = data.assign(b=data["b"] * 7 + 1).rename(columns={"a": "z"}).sample(frac=1, random_state=0)
    found = effect_of(changed, ["z", *ORDER[1:]], estimator="doubly-robust")
    assert found.estimate == approx(effect_of(data, estimator="doubly-robust").estimate, rel=1e-8)
