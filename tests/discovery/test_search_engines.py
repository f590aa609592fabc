"""The scores and searches behind OrderSearch, against plain regressions and all permutations."""

from itertools import permutations, product

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats

from causalorder.data.table import DataTable
from causalorder.discovery.search import insertion
from causalorder.discovery.search.exact import search_exactly
from causalorder.runtime.deadline import Deadline
from causalorder.scoring.continuous import price, shape_credit
from causalorder.scoring.data import Score
from causalorder.scoring.features import Features, sample_of
from causalorder.simulate import random_dag, simulate


def score_of(data, *, curves=False, required=None, forbidden=None):
    table = DataTable.of(data)
    nothing = np.zeros((len(table.names),) * 2, dtype=bool)
    features = Features.of(table, table, np.flatnonzero(~table.discrete).tolist() if curves else ())
    edges = (nothing if given is None else given for given in (required, forbidden))
    return Score.of(table, features, *edges, 1.0, shapes=~table.discrete & curves)


def cost(score, child, terms):
    changes = np.empty(len(terms), np.float32)
    return score.cost(child, np.array(terms, dtype=bool), changes), changes


def table_of(size, kind, seed=0, rows=300):
    data = simulate(random_dag(size, 1.2, random_state=seed), rows, mechanism="nonlinear", random_state=seed).data
    for name in {"discrete": data.columns, "mixed": data.columns[:2]}.get(kind, ()):
        data[name] = np.digitize(data[name], [-0.5, 0.4])
    return data


def test_a_continuous_child_costs_its_least_squares_bic_and_changes_are_exact():
    score = score_of(table_of(5, "mixed"), curves=True)
    model, rng = score.model, np.random.default_rng(0)
    widths = np.diff(model.starts)

    def plain(terms):
        design = model.values[np.repeat(terms, widths)].T
        child = model.values[model.starts[4]]
        residual = child - design @ np.linalg.lstsq(design, child)[0]
        return 300 * np.log(residual.var()) + price(model, design.shape[1], terms.sum())

    for _ in range(20):
        terms = (rng.random(len(widths)) < 0.5) & (model.owners != 4)
        found, changes = cost(score, 4, terms)
        assert found == pytest.approx(plain(terms))
        for term in np.flatnonzero(model.owners != 4):
            change = plain(terms ^ (np.arange(len(terms)) == term)) - found
            assert min(changes[term], 0) == pytest.approx(min(change, 0), abs=1e-3)


def test_a_discrete_child_costs_the_deviance_of_its_table():
    data = table_of(4, "discrete")
    score = score_of(data)
    counts = data.groupby(["X2", "X3", "X1"]).size()
    deviance = -2 * (counts * np.log(counts / counts.groupby(["X2", "X3"]).transform("sum"))).sum()
    found, changes = cost(score, 0, [0, 1, 1, 0])
    assert found == pytest.approx(deviance + 2 * 9 * np.log(300) + 2 * score.model.per_term)
    assert changes[1] == pytest.approx(cost(score, 0, [0, 0, 1, 0])[0] - found, rel=1e-5)
    assert changes[3] == pytest.approx(cost(score, 0, [0, 1, 1, 1])[0] - found, rel=1e-5)


def test_a_discrete_child_of_a_quantity_costs_its_logistic_deviance():
    data = table_of(4, "mixed")
    score = score_of(data)
    design = sm.add_constant(pd.get_dummies(data[["X2", "X3"]], columns=["X2"], drop_first=True, dtype=float))
    expected = sm.MNLogit(data.X1, design).fit(disp=0).bic + 2 * score.model.per_term
    assert cost(score, 0, [0, 1, 1, 0])[0] == pytest.approx(expected, abs=0.05)


def test_the_shape_credit_is_nothing_for_gaussian_noise_and_below_the_negentropy_otherwise():
    rng = np.random.default_rng(0)
    score = score_of(pd.DataFrame({"a": rng.normal(size=5000), "b": rng.laplace(size=5000)}), curves=True)
    gaussian, laplace = (shape_credit(score.model, child, np.zeros(4, bool)) for child in range(2))
    negentropy = stats.norm(scale=2**0.5).entropy() - stats.laplace.entropy()
    assert gaussian == 0
    assert 0.5 * negentropy < laplace / (2 * 5000) < negentropy


def text_cost(order, margins):
    return -np.triu(margins[np.ix_(order, order)]).sum() / 2


@pytest.mark.parametrize(("kind", "seed"), list(product(["linear", "curved", "discrete", "mixed"], range(2))))
def test_the_exact_search_equals_trying_every_order_and_family(kind, seed):
    rng = np.random.default_rng(seed)
    required, forbidden = np.zeros((2, 4, 4), dtype=bool)
    required[3, 1] = forbidden[0, 2] = seed == 1
    score = score_of(table_of(4, kind, seed), curves=kind == "curved", required=required, forbidden=forbidden)
    margins = rng.normal(size=(4, 4)) * 3
    margins -= margins.T
    owners = score.model.owners
    families = np.array(list(product([False, True], repeat=len(owners))))
    families = [families[((families == score.required[c]) | ~score.model.fixed[c]).all(axis=1)] for c in range(4)]
    costs = [np.array([cost(score, child, terms)[0] for terms in families[child]]) for child in range(4)]

    def total(order):
        value = text_cost(order, margins)
        for position, child in enumerate(order):
            fits = ~families[child][:, ~np.isin(owners, order[:position])].any(axis=1)
            if not fits.any():
                return np.inf
            best = np.where(fits, costs[child], np.inf).argmin()
            value += costs[child][best] - shape_credit(score.model, child, families[child][best])
        return value

    found = search_exactly(score, required, margins, Deadline())
    assert found.cost + text_cost(found.order, margins) == pytest.approx(min(map(total, permutations(range(4)))))


@pytest.mark.parametrize(("kind", "size"), [("linear", 11), ("curved", 7), ("discrete", 7), ("mixed", 5)])
def test_insertion_nearly_always_comes_within_one_of_the_optimum_and_reports_its_true_cost(kind, size):
    reached = 0
    for seed in range(6):
        score = score_of(table_of(size, kind, seed), curves=kind == "curved")
        margins = np.random.default_rng(seed).normal(size=(size, size))
        margins -= margins.T
        precedence = np.zeros((size, size), dtype=bool)
        precedence[2, :2] = True
        exact = search_exactly(score, precedence, margins, Deadline())
        found = insertion.search_by_insertion(score, precedence, margins, tries=60, deadline=Deadline())
        places = np.argsort(found.order)
        assert not ((score.dag(found.terms) | precedence) & (places[:, None] > places)).any()
        families = list(enumerate(found.terms))
        assert found.cost == pytest.approx(sum(cost(score, *f)[0] - shape_credit(score.model, *f) for f in families))
        reached += found.cost + text_cost(found.order, margins) < exact.cost + text_cost(exact.order, margins) + 1
    assert reached >= 5


def test_forgetting_families_and_pausing_change_nothing():
    score = score_of(simulate(random_dag(25)).data)
    arguments = score, np.zeros((25, 25), dtype=bool), np.zeros((25, 25))
    roomy = insertion.search_by_insertion(*arguments, tries=30, deadline=Deadline())
    room = insertion.Room(work=20_000, table_cells=1)
    cramped = insertion.search_by_insertion(*arguments, tries=30, deadline=Deadline(), room=room)
    assert cramped.cost == pytest.approx(roomy.cost)


def test_features_of_a_long_table_use_every_row_and_a_sample_that_ignores_row_order():
    data = table_of(3, "continuous", rows=30_000)
    table, shuffled = DataTable.of(data), DataTable.of(data.sample(frac=1, random_state=0))
    assert set(sample_of(table).frame.X1) == set(sample_of(shuffled).frame.X1)
    features = Features.of(table, sample_of(table), [0])
    assert features.values.shape[1] == 10_000
    assert np.allclose(features.gram[:3, :3], data.corr())
