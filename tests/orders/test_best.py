"""The best orders against all permutations, the plain subset recursion, and published optima."""

import math
from collections import Counter
from itertools import combinations, islice

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chisquare

import causalorder as co
from causalorder import metrics
from causalorder.orders import BestOrders
from causalorder.orders.limits import Limits
from causalorder.orders.margins import Problem
from tests.orders import oracle

PATHS = {
    "small path": Limits(),
    "compiled path": Limits(plain_component=2),
    "narrow searches first": Limits(plain_component=2, efforts=((1, 1),)),
    "charted": Limits(plain_component=2, subsets_before_listing_steps=0),
}


@pytest.mark.parametrize("limits", PATHS.values(), ids=PATHS)
@pytest.mark.parametrize("with_knowledge", [False, True])
def test_everything_equals_brute_force(limits, with_knowledge):
    for seed in range(120):
        rng = np.random.default_rng(seed)
        scores = oracle.tie_heavy(rng, 1 + seed % 7)
        knowledge = oracle.random_knowledge(rng, scores.index) if with_knowledge else None
        score, orders = oracle.best_orders(scores, knowledge)
        best, equal = BestOrders(Problem.of(scores, knowledge), 60, limits=limits), dict.fromkeys(orders, 1)
        assert (list(best), best.count, best.proved) == (orders, len(orders), True)
        assert best.score == pytest.approx(score)
        assert best.precedence().to_numpy() == pytest.approx(oracle.precedence(equal))
        assert (best.agreed_graph().matrix() == (oracle.precedence(equal) > 0)).all()
        assert set(best.sample(5, seed)) <= set(orders)
        name, other = rng.choice(best.names), tuple(rng.permutation(best.names))
        assert (other in best) == (other in orders)
        before = oracle.shares(equal, lambda order, name=name: frozenset(order[: order.index(name)]))
        assert best.predecessor_sets(name) == pytest.approx(before)
        pairs = [pair for pair in combinations(other, 2) if rng.random() < 0.3]
        ways = oracle.shares(equal, lambda order, pairs=pairs: tuple(order.index(a) < order.index(b) for a, b in pairs))
        assert best.orientations(pairs) == pytest.approx(ways)


@pytest.mark.parametrize("seed", range(8))
def test_counts_equal_the_plain_subset_recursion(seed):
    rng = np.random.default_rng(seed)
    votes = rng.integers(0, 2 + seed % 4, (13, 13)) * (rng.random((13, 13)) < (0.5, 1)[seed % 2])
    best = co.optimal_orders(oracle.frame(votes))
    assert (best.score, best.count) == oracle.count_by_subsets(votes.tolist())


def test_recorded_answers_match_their_expected_results(public_data):
    expected = pd.read_csv(public_data / "studies" / "expected.csv")
    assert len(expected) == 194
    for row in expected.itertuples():
        study = public_data / "studies" / row.study
        best = co.optimal_orders(pd.read_csv(study / "recorded" / row.file, index_col=0))
        edges = list(pd.read_csv(study / "edges.csv").itertuples(index=False, name=None))
        assert (best.score, best.count) == (pytest.approx(row.score), row.count), row
        assert metrics.d_top(best, edges).mean == pytest.approx(row.d_top, abs=1e-3), row


def test_large_tables_match_their_expected_results(public_data):
    expected = pd.read_csv(public_data / "ordering" / "expected.csv", dtype=str).dropna()
    assert len(expected) == 17
    for file, _, score, count in expected.itertuples(index=False):
        best = co.optimal_orders(pd.read_csv(public_data / "ordering" / file, index_col=0), time_limit=None)
        assert (best.score, best.count, best.proved, best.sampling_error) == (int(score), int(count), True, 0), file


def test_exact_shares_agree_with_samples_among_1e26_orders(public_data):
    best = co.optimal_orders(pd.read_csv(public_data / "ordering" / "ancestors_alarm.csv", index_col=0))
    assert best.precedence().to_numpy() == pytest.approx(oracle.precedence(Counter(best.sample(3000))), abs=0.04)
    sets = best.predecessor_sets("VTUB")
    assert sets.sampling_error == 0
    assert sum(share for names, share in sets.items() if "LVF" in names) == pytest.approx(
        best.precedence().loc["LVF", "VTUB"]
    )


def test_samples_are_uniform_and_seeded():
    best = co.optimal_orders(oracle.arrows("ABCDEF", ["AB", "BC", "CA", "DE", "FE", "DA"]))
    drawn = Counter(best.sample(30 * best.count, random_state=1))
    assert set(drawn) == set(best)
    assert chisquare(list(drawn.values())).pvalue > 0.001
    assert best.sample(9, 3) == best.sample(9, 3) != best.sample(9, 4)


@pytest.mark.parametrize("n", [25, 200])
def test_all_tied_is_a_factorial(n):
    best = co.optimal_orders(oracle.frame(np.full((n, n), 0.5)))
    assert best.count == math.factorial(n)
    assert best.precedence().to_numpy() == pytest.approx((1 - np.eye(n)) / 2)
    assert next(islice(best, 1, None))[-2:] == best.names[:-3:-1]


def test_too_many_predecessor_sets_are_sampled_with_an_error():
    sets = co.optimal_orders(oracle.frame(np.zeros((25, 25)))).predecessor_sets("v003")
    assert 0 < sets.sampling_error < 0.02
    assert sum(share * len(names) for names, share in sets.items()) == pytest.approx(12, abs=0.3)


def test_many_causes_of_a_few_effects_are_counted():
    causes = [f"c{i}" for i in range(70)]
    scores = oracle.arrows([*causes, "y"], [(cause, "y") for cause in causes])
    assert co.optimal_orders(scores).count == math.factorial(70)


def test_a_cycle_through_more_than_64_variables_can_be_cut_anywhere():
    names = [f"v{i:02}" for i in range(70)]
    best = co.optimal_orders(oracle.arrows(names, zip(names, names[1:] + names[:1], strict=True)))
    assert list(best) == [tuple(names[cut:] + names[:cut]) for cut in range(70)]


def test_a_round_robin_in_which_each_beats_the_next_half_has_one_order_per_start():
    n = 25
    best = co.optimal_orders(oracle.frame([[0 < (j - i) % n <= n // 2 for j in range(n)] for i in range(n)]))
    assert list(best) == [best.names[start:] + best.names[:start] for start in range(n)]
    assert list(best.predecessor_sets("v000").values()) == pytest.approx([1 / n] * n)


def test_saturated_probabilities_give_a_coherent_class():
    for seed in range(100):
        rng = np.random.default_rng(seed)
        logits = np.where(rng.random((7, 7)) < 0.2, 27, -27) + rng.normal(size=(7, 7))
        best = co.optimal_orders(oracle.frame(1 / (1 + np.exp(-logits))))
        assert best.count == co.optimal_orders(oracle.frame(logits > 0)).count


def test_sums_equal_up_to_rounding_tie_but_small_differences_do_not():
    scores = oracle.frame([[0, 0.1 + 0.2], [0.3, 0]])
    assert co.optimal_orders(scores).count == 2
    scores.iloc[0, 1] += 1e-10
    assert co.optimal_orders(scores).count == 1


@pytest.mark.parametrize("n", [6, 16])
def test_relabelling_shuffling_and_scaling_change_nothing(n):
    for seed in range(6):
        rng = np.random.default_rng(seed)
        scores = oracle.frame(rng.integers(0, 4, (n, n)) / 3)
        best = co.optimal_orders(scores)
        shuffled = scores.sample(frac=1, random_state=seed).sample(frac=1, axis=1, random_state=seed + 1)
        assert co.optimal_orders(shuffled).sample(5) == best.sample(5)
        for factor in (1e-9, 0.7, 1e9):
            assert list(co.optimal_orders(scores * factor + factor)) == list(best)
        renamed = dict(zip(best.names, rng.permutation(best.names), strict=True))
        relabelled = co.optimal_orders(scores.rename(index=renamed, columns=renamed))
        assert set(relabelled) == {tuple(renamed[name] for name in order) for order in best}


def test_reversal_costs_equal_brute_force():
    for seed in range(15):
        scores = oracle.tie_heavy(np.random.default_rng(seed), 5)
        scored = oracle.scored_orders(scores)
        forced = max(score for order, score in scored.items() if order.index("v001") < order.index("v000"))
        assert co.optimal_orders(scores).reversal_cost("v000", "v001") == pytest.approx(max(scored.values()) - forced)
    assert co.optimal_orders(scores, co.Knowledge(before=[("v000", "v001")])).reversal_cost("v000", "v001") == math.inf


def test_an_empty_cell_needs_knowledge_that_settles_it():
    scores = oracle.frame([[np.nan, np.nan, 1], [0.9, 0, 1], [0, 0, 0]], "ABC")
    with pytest.raises(ValueError, match="'A' causing 'B' is empty"):
        co.optimal_orders(scores)
    best = co.optimal_orders(scores, co.Knowledge(tiers=[["A"], ["B"]]))
    assert (list(best), best.score) == ([("A", "B", "C")], 2)


@pytest.mark.parametrize(
    ("scores", "message"),
    [
        (pd.DataFrame(np.zeros((2, 3))), "2 rows and 3 columns"),
        (oracle.frame(np.zeros((2, 2)), "AA"), "more than once"),
        (pd.DataFrame(0, index=["age", "smokng"], columns=["age", "smoking"]), "did you mean 'smoking'"),
        (pd.DataFrame([[0, "high"], [0, 0]]), "'high'; give a number"),
        (oracle.frame([[0, np.inf], [0, 0]]), "infinite"),
        (oracle.frame(np.zeros((2001, 2001))), "limit is 2,000"),
        (np.zeros((2, 2)), "square pandas DataFrame"),
    ],
)
def test_bad_scores_are_named(scores, message):
    with pytest.raises(ValueError, match=message):
        co.optimal_orders(scores)


def test_a_quick_start_gives_the_same_orders_and_draws():
    for seed in range(12):
        rng = np.random.default_rng(seed)
        scores = oracle.tie_heavy(rng, 14)
        knowledge = oracle.random_knowledge(rng, scores.index) if seed % 2 else None
        quick, usual = (co.optimal_orders(scores, knowledge, quick_start=start) for start in (True, False))
        assert (quick.count, quick.sample(20)) == (usual.count, usual.sample(20))
