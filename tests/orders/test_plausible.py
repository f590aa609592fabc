"""Plausible orders against a weighted sum over all permutations."""

import math
import pickle
from collections import Counter

import numpy as np
import pytest

import causalorder as co
from causalorder.orders import PlausibleOrders
from causalorder.orders.limits import Limits
from causalorder.orders.margins import Problem
from causalorder.scoring.trust import Trust
from tests.orders import oracle


@pytest.mark.parametrize("seed", range(18))
def test_exact_shares_equal_brute_force(seed):
    rng = np.random.default_rng(seed)
    scores = oracle.tie_heavy(rng, 1 + seed % 6)
    knowledge = oracle.random_knowledge(rng, scores.index) if seed % 4 else None
    likely = co.plausible_orders(scores, knowledge, sharpness=[0, 1.5, 4][seed // 6])
    weights = {o: math.exp(likely.sharpness * score) for o, score in oracle.scored_orders(scores, knowledge).items()}
    assert likely.precedence().to_numpy() == pytest.approx(oracle.precedence(weights), abs=1e-9)
    expected = oracle.shares(weights, lambda order: frozenset(order[: order.index("v000")]))
    found = likely.predecessor_sets("v000")
    assert found.keys() <= expected.keys()
    assert {names: found.get(names, 0) for names in expected} == pytest.approx(expected, abs=1e-8)
    drawn = Counter(likely.sample(3000, seed))
    assert drawn.keys() <= weights.keys()
    assert oracle.precedence(drawn) == pytest.approx(oracle.precedence(weights), abs=0.04)


def test_the_sampler_agrees_with_the_exact_sum():
    rng = np.random.default_rng(0)
    scores = oracle.frame(rng.random((14, 14)))
    knowledge = oracle.random_knowledge(rng, scores.index)
    exact = co.plausible_orders(scores, knowledge, sharpness=3)
    sampled = PlausibleOrders(Problem.of(scores, knowledge), Trust(3, 3), None, None, 0, Limits(exactly_weighted=5))
    assert (sampled.exact, sampled.converged, exact.sampling_error) == (False, True, 0)
    assert np.abs(sampled.precedence() - exact.precedence()).max().max() < 3 * sampled.sampling_error < 0.15
    assert not sampled.precedence().to_numpy().T[knowledge.precedence(sampled.names)].any()
    assert pickle.loads(pickle.dumps(sampled)).sample(11, 5) == sampled.sample(11, 5) != sampled.sample(11, 6)


def test_chains_that_do_not_mix_say_so():
    likely = co.plausible_orders(oracle.frame(np.random.default_rng(0).random((40, 40))), sharpness=1e4, time_limit=0.5)
    assert not likely.converged
    assert "did not agree" in likely.summary()


def test_great_sharpness_leaves_the_best_orders():
    scores = oracle.tie_heavy(np.random.default_rng(5), 7)
    sharp = co.plausible_orders(scores, sharpness=1e4).precedence()
    assert sharp.to_numpy() == pytest.approx(co.optimal_orders(scores).precedence().to_numpy())
