"""Orders weighted by answers and data, against a plain sum over all permutations and parent sets."""

import math
import time
from functools import cache
from itertools import combinations, permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy.special import logsumexp
from scipy.stats import norm, rankdata

import causalorder as co
from benchmarks.accuracy import headline_studies as studies
from causalorder.orders import PlausibleOrders, default_sharpness
from causalorder.orders.limits import Limits
from causalorder.orders.margins import Problem
from causalorder.scoring.parents import ParentScore
from causalorder.scoring.trust import Trust
from causalorder.simulate import random_dag, simulate
from tests.orders import oracle


def plain_likelihoods(data):
    """Each order's log likelihood, by least squares on normal scores and indicators."""
    rows, size = data.shape
    blocks = {
        name: pd.get_dummies(cells, drop_first=True, dtype=float).to_numpy()
        if cells.nunique() < 10
        else norm.ppf((rankdata(cells) - 0.5) / rows)[:, None]
        for name, cells in data.items()
    }

    @cache
    def family(child, parents):
        terms = np.column_stack([np.ones(rows), *(blocks[name] for name in parents)])
        left = blocks[child] - terms @ np.linalg.lstsq(terms, blocks[child])[0]
        price = (terms.shape[1] - 1) * left.shape[1] * math.log(rows) + len(parents) * 2 * math.log((size - 1) / 2)
        return -(rows * np.linalg.slogdet(left.T @ left)[1] + price) / 2

    def local(child, before):
        return logsumexp([family(child, some) for k in range(size) for some in combinations(sorted(before), k)])

    return {order: sum(local(v, order[:k]) for k, v in enumerate(order)) for order in permutations(data)}


@pytest.mark.parametrize("seed", range(6))
def test_exact_shares_equal_brute_force(seed):
    rng = np.random.default_rng(seed)
    scores = oracle.frame(rng.random((5, 5)))
    knowledge = oracle.random_knowledge(rng, scores.index) if seed % 2 else None
    data = simulate(random_dag(5, 1, random_state=seed), 150, random_state=seed).data.set_axis(scores.index, axis=1)
    data = data.assign(v000=np.exp(data.v000), v001=pd.qcut(data.v001, 3, list("qpr")), v002=data.v002 > 0)
    found = co.plausible_orders(scores, knowledge, data, sharpness=2)

    scored, logs = oracle.scored_orders(scores, knowledge), plain_likelihoods(data)
    answers = np.exp(2 * np.array(list(scored.values())))
    answers /= answers.sum()
    likelihoods = np.exp(np.array([logs[order] for order in scored]) - max(logs.values()))
    factor = answers @ likelihoods / likelihoods.mean()
    weights = answers + answers * likelihoods / likelihoods.mean()
    assert (found.log_bayes_factor, found.data_share) == approx((math.log(factor), factor / (1 + factor)), abs=0.01)
    assert found.precedence().to_numpy() == approx(
        oracle.precedence(dict(zip(scored, weights, strict=True))), abs=0.005
    )
    drawn = pd.Series(found.sample(3000)).value_counts().to_dict()
    assert oracle.precedence(drawn) == approx(found.precedence().to_numpy(), abs=0.04)


@pytest.mark.parametrize("seed", range(2))
def test_the_sampler_agrees_with_the_exact_sum(seed):
    study = studies.simulated(15, seed)
    problem = Problem.of(study.scores, co.Knowledge(before=[(study.treatment, study.outcome)]))
    arguments = problem, problem.trust, ParentScore.of(study.data, problem.names), None, seed
    exact, sampled = PlausibleOrders(*arguments), PlausibleOrders(*arguments, Limits(exactly_weighted_with_data=0))
    assert (exact.exact, sampled.exact, sampled.converged) == (True, False, True)
    assert sampled.log_bayes_factor == approx(exact.log_bayes_factor, abs=1)
    assert sampled.precedence().to_numpy() == approx(exact.precedence().to_numpy(), abs=0.07)
    assert all(order.index(study.treatment) < order.index(study.outcome) for order in sampled.sample(50))


def test_the_sampled_factor_holds_at_a_great_sharpness():
    study = studies.simulated(12, 0)
    problem = Problem.of(study.scores, None)
    arguments = problem, Trust(50, 50), ParentScore.of(study.data, problem.names), None, 0
    exact, sampled = PlausibleOrders(*arguments), PlausibleOrders(*arguments, Limits(exactly_weighted_with_data=0))
    assert sampled.log_bayes_factor == approx(exact.log_bayes_factor, abs=2)


def test_time_between_readings_is_not_charged(monkeypatch):
    study = studies.simulated(18, 0)
    prompt, idle = (co.plausible_orders(study.scores, data=study.data, time_limit=600) for _ in range(2))
    expected, clock = prompt.precedence(), time.monotonic
    assert idle.data_share == prompt.data_share
    monkeypatch.setattr(time, "monotonic", lambda: clock() + 3600)
    assert idle.precedence().equals(expected)


def test_a_pause_before_the_data_are_first_read_is_not_charged(monkeypatch):
    study = studies.simulated(30, 3)
    question = study.treatment, study.outcome
    prompt, idle = (co.plausible_orders(study.scores, data=study.data).given(*question) for _ in range(2))
    expected, clock = prompt.precedence(), time.monotonic
    assert idle.chance_by_answers(*question) == 1
    monkeypatch.setattr(time, "monotonic", lambda: clock() + 3600)
    assert idle.precedence().equals(expected)


def test_the_name_of_a_category_does_not_choose_the_rows_that_are_read():
    study = studies.simulated(6, 0, rows=30_000)
    data = study.data.assign(X1=pd.cut(study.data.X1, [-99, -1, 0.3, 99], labels=list("abc")).astype(str))
    first, second = (co.plausible_orders(study.scores, data=one) for one in (data, data.replace("a", "z")))
    assert first.precedence().to_numpy() == approx(second.precedence().to_numpy(), abs=1e-6)


def test_chains_in_different_modes_say_so():
    data = simulate(random_dag(30, 3, random_state=4), 10_000, random_state=4).data
    silent = pd.DataFrame(0.0, data.columns, data.columns)
    runs = (co.plausible_orders(silent, data=data, random_state=seed) for seed in range(4))
    assert any(not run.converged and "did not agree" in run.summary() for run in runs)


def test_the_seed_reaches_the_sampler_and_the_layout_does_not():
    study = studies.simulated(22, 0)
    first = co.plausible_orders(study.scores, data=study.data).precedence()
    moved = np.exp(study.data).sample(frac=1, random_state=0).iloc[:, ::-1]
    assert co.plausible_orders(study.scores, data=moved).precedence().to_numpy() == approx(first.to_numpy(), abs=1e-9)
    other = co.plausible_orders(study.scores, data=study.data, random_state=1).precedence()
    assert 0 < (other - first).abs().max().max() < 0.15


def test_columns_that_are_absent_gappy_constant_or_repeated_do_no_harm():
    study = studies.simulated(8, 0)
    a, b, c, d, e = study.data.columns[:5]
    whole = co.plausible_orders(study.scores, data=study.data.drop(columns=[a, b, c]))
    faulty = study.data.drop(columns=a).assign(**{b: 1.0, c: study.data[c].where(study.data.index < 100)})
    assert co.plausible_orders(study.scores, data=faulty).precedence().to_numpy() == approx(whole.precedence())
    assert np.isfinite(co.plausible_orders(study.scores, data=study.data.assign(**{d: study.data[e]})).log_bayes_factor)
    with pytest.raises(co.InputError, match="is not in the data"):
        co.plausible_orders(study.scores, data=study.data.add_prefix("other "))


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.integers(3, 25), st.integers(0, 999), st.integers(1, 40))
def test_trust_ignores_units_rounding_and_unrelated_variables(size, seed, more):
    rng = np.random.default_rng(seed)
    values = (0.1 + 0.6 * np.triu(np.ones((size, size)), 1) + 0.3 * rng.random((size, size))).round(3)
    sharpness = default_sharpness(oracle.frame(values))
    assert default_sharpness(oracle.frame(values.round(2))) == approx(sharpness, rel=0.02)
    assert default_sharpness(oracle.frame(20 * values)) == approx(sharpness / 20)
    assert default_sharpness(oracle.frame(np.pad(values, (0, more)))) == approx(sharpness)


def test_tiers_test_the_model():
    scores = oracle.frame(np.triu(np.ones((8, 8)), 1))
    early, late = scores.index[:4], scores.index[4:]
    agreeing, opposed = (default_sharpness(scores, co.Knowledge(tiers)) for tiers in ([early, late], [late, early]))
    assert opposed < default_sharpness(scores) / 5 and default_sharpness(scores) < agreeing
