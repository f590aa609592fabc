"""What is reported when time or room runs out."""

import numpy as np
import pytest

import causalorder as co
from causalorder.orders import BestOrders
from causalorder.orders.limits import Limits
from causalorder.orders.margins import Problem
from causalorder.runtime.deadline import Deadline
from tests.orders import oracle


def test_an_unfinished_search_gives_a_true_gap_and_no_count():
    scores = oracle.frame(np.random.default_rng(0).integers(0, 21, (26, 26)))
    knowledge = co.Knowledge(tiers=[["v025", "v003"], ["v000", "v001"]])
    early, full = (co.optimal_orders(scores, knowledge, time_limit=limit) for limit in (1e-9, None))
    assert (early.proved, early.count, early.complete) == (False, None, False)
    assert early.score <= full.score <= early.score + early.gap
    assert "stopped early" in early.summary()
    assert all(order in early and order.index("v025") < order.index("v000") for order in [*early, *early.sample(9)])


def test_the_bound_holds_when_memory_runs_out():
    scores = oracle.frame(np.random.default_rng(1).integers(0, 21, (24, 24)))
    full = co.optimal_orders(scores)
    early = BestOrders(Problem.of(scores, None), 60, limits=Limits(steps_kept=0))
    assert early.count is None
    assert early.score <= full.score <= early.score + early.gap < full.score * 1.01


def test_uncounted_orders_are_sampled_within_the_stated_error():
    rng = np.random.default_rng(3)
    scores = oracle.frame(np.triu(rng.random((24, 24)) < 0.15) + 0.0)
    scores.iloc[[0, 1, 2], [1, 2, 0]] = np.eye(3)
    exact = co.optimal_orders(scores)
    sampled = BestOrders(Problem.of(scores, None), 60, limits=Limits(sets_to_count=0))
    assert (sampled.count, sampled.proved, exact.sampling_error) == (None, True, 0)
    assert 0 < sampled.sampling_error < 0.05
    assert np.abs(sampled.precedence() - exact.precedence()).max().max() < 3 * sampled.sampling_error
    assert all(order in exact for order in sampled.sample(50))


def test_the_sampler_crosses_worse_orders_between_best_ones():
    from causalorder.orders import chains

    # In the seven-player Paley tournament, no best order is one level move away from another.
    votes = np.array([[(j - i) % 7 in (1, 2, 4) for j in range(7)] for i in range(7)], dtype=float)
    best = co.optimal_orders(oracle.frame(votes))
    start = np.array([best.names.index(name) for name in next(iter(best))])
    run = chains.Chains(chains.Level(votes - votes.T, 1e-12), [start] * chains.CHAINS, Deadline())
    assert {tuple(best.names[v] for v in order) for order in run.draws.reshape(-1, 7)} == set(best)


@pytest.mark.parametrize("limit", [0, -1, float("nan"), "60"])
def test_a_bad_time_limit_is_refused(limit):
    with pytest.raises(ValueError, match="time_limit"):
        co.optimal_orders(oracle.frame(np.zeros((2, 2))), time_limit=limit)


def test_chains_that_cannot_cross_between_best_orders_state_a_large_error():
    ring = np.kron(np.eye(3), np.triu(np.ones((6, 6)), 1))
    ring[[5, 11, 17], [6, 12, 0]] = 0.05
    sampled = BestOrders(Problem.of(oracle.frame(ring), None), 10, limits=Limits(sets_to_count=0))
    assert sampled.count is None
    assert abs(sampled.precedence().iat[0, 6] - 2 / 3) < 3 * sampled.sampling_error
