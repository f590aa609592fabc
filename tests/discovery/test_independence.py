"""Each test of independence against a plain computation, and its error rate where there is none."""

from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from causalorder.data.table import DataTable
from causalorder.discovery.independence.choice import chosen_test
from causalorder.discovery.scan import scan
from causalorder.runtime.deadline import Deadline
from tests.discovery.pc_cases import as_graph, noise, some_dag


def p_values(test, frame, questions):
    chosen = chosen_test(test, DataTable.of(frame))
    return chosen.p_values(chosen.scores(np.array(questions, dtype=np.int32)), len(questions[0]) - 2)


def questions_of(size, variables=6):
    sets = combinations(range(variables), size)
    return [[x, y, *given] for given in sets for x, y in combinations(set(range(variables)) - set(given), 2)]


def blanked(frame, share):
    return frame.mask(np.random.default_rng(1).random(frame.shape) < share)


def residuals(values, regressors):
    design = np.column_stack([np.ones(len(values)), regressors])
    return values - design @ np.linalg.lstsq(design, values)[0]


@pytest.mark.parametrize("share_missing", [0, 0.1])
@pytest.mark.parametrize("size", [0, 1, 3])
def test_fisher_z_matches_regression_residuals(size, share_missing):
    frame = blanked(pd.DataFrame(noise(6, 80).T @ (np.eye(6) + 0.2 * noise(6, 6)) + 50), share_missing)
    expected = []
    for question in questions_of(size):
        rows = frame[question].dropna().to_numpy()
        r = np.corrcoef(residuals(rows[:, :2], rows[:, 2:]).T)[0, 1]
        expected.append(2 * stats.norm.sf(abs(np.arctanh(r)) * np.sqrt(len(rows) - size - 3)))
    np.testing.assert_allclose(p_values("fisher-z", frame, questions_of(size)), expected, rtol=1e-7)


@pytest.mark.parametrize("share_missing", [0, 0.1])
@pytest.mark.parametrize("size", [0, 1, 4])
def test_g_squared_matches_scipy_stratum_by_stratum(size, share_missing):
    rng = np.random.default_rng(0)
    frame = blanked(pd.DataFrame(rng.integers(0, [2, 3, 4, 5, 6, 7], (150, 6))), share_missing)
    expected = []
    for question in (questions := questions_of(size)[:16]):
        rows = frame[question].dropna().to_numpy()
        strata = np.unique(rows[:, 2:], axis=0, return_inverse=True)[1] if size else np.zeros(len(rows))
        statistic = freedom = 0
        for stratum in np.flatnonzero(np.bincount(strata.astype(int)) > 1):
            counts = stats.contingency.crosstab(*rows[strata == stratum, :2].T).count
            result = stats.chi2_contingency(counts, correction=False, lambda_="log-likelihood")
            statistic, freedom = statistic + result.statistic, freedom + result.dof
        expected.append(stats.chi2.sf(statistic, freedom) if freedom else np.nan)
    np.testing.assert_allclose(p_values("g-squared", frame, questions), expected, rtol=1e-7)


@pytest.mark.parametrize("share_missing", [0, 0.1])
def test_mixed_matches_statsmodels(share_missing):
    smf = pytest.importorskip("statsmodels.formula.api")
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"a": rng.integers(0, 3, 200), "b": rng.integers(0, 4, 200), "c": rng.normal(size=200)})
    frame = blanked(frame.assign(d=0.3 * (frame.a == 1) + frame.c + rng.normal(size=200)), share_missing)
    rows = frame.dropna()
    f_test = smf.ols("d ~ C(a) + C(b) + c", rows).fit().compare_f_test(smf.ols("d ~ C(b) + c", rows).fit())[1]
    np.testing.assert_allclose(p_values("mixed", frame, [[0, 3, 1, 2], [3, 0, 1, 2]]), f_test, rtol=1e-6)
    assert p_values("mixed", frame, [[0, 1]]) == p_values("g-squared", frame[["a", "b"]], [[0, 1]])


@pytest.mark.parametrize(("effect", "low", "high"), [(0, 0.01, 0.12), (0.3, 0.9, 1)])
def test_mixed_judges_two_categories_of_the_same_continuous_causes(effect, low, high):
    samples = (noise(4, 1000, seed) for seed in range(100))
    tables = ([*np.digitize([z + w + x, z + w + y + effect * x], [-0.5, 0.5]), z, w] for x, y, z, w in samples)
    assert low <= np.mean([p_values("mixed", np.array(rows).T, [range(4)])[0] < 0.05 for rows in tables]) <= high


@pytest.mark.parametrize(
    ("equations", "independent"),
    [
        (lambda x, y, z, w: [x, y], True),
        (lambda x, y, z, w: [np.sin(2 * z) + 0.3 * x, z**2 + 0.3 * y, z], True),
        (lambda x, y, z, w: [z + w + 0.2 * x, z + w + 0.2 * y, z, w], True),
        (lambda x, y, z, w: [np.sin(z + w) + x, z * w + y, z, w], True),
        (lambda x, y, z, w: [x, np.cos(2 * x) + y], False),
        (lambda x, y, z, w: [x + z, x**2 + np.sin(z) + y, z], False),
        (lambda x, y, z, w: [np.abs(x) > 1, x + y, z], False),
    ],
)
def test_kernel_holds_its_level_and_sees_curves(equations, independent):
    samples = (np.array(equations(*noise(4, 400, seed))).T for seed in range(60))
    rejected = np.mean([p_values("kernel", rows, [range(rows.shape[1])])[0] < 0.05 for rows in samples])
    assert rejected < 0.14 if independent else rejected > 0.9


@pytest.mark.parametrize("test", ["fisher-z", "g-squared", "mixed", "kernel"])
def test_there_is_no_p_value_when_nothing_varies_or_no_rows_overlap(test):
    a, b, c = (noise(3, 200) > 0) * 1.0
    first_half = np.arange(200) < 100
    frame = pd.DataFrame({"a": a, "b": b, "c": 1 - a, "d": np.where(first_half, c, np.nan)})
    frame["e"] = np.where(first_half, np.nan, c)
    assert np.isnan(p_values(test, frame[["a", "b", "c"]], [[0, 1, 2]])).all()
    assert np.isnan(p_values(test, frame, [[0, 1, 2], [3, 4, 0], [0, 1, 3]])).tolist() == [True, True, False]


def test_the_oracle_matches_networkx():
    rng = np.random.default_rng(0)
    for _ in range(20):
        dag = some_dag(rng, 6)
        graph, frame = nx.DiGraph(dag), pd.DataFrame(noise(6, 9).T).add_prefix("v")
        for questions in map(questions_of, range(4)):
            expected = [nx.is_d_separator(graph, x, y, set(given)) for x, y, *given in questions]
            assert p_values(as_graph(dag), frame, questions).tolist() == expected


@pytest.mark.parametrize("size", [0, 1, 2, 3])
def test_a_scan_asks_each_question_once_and_keeps_the_best(size):
    rng, asked = np.random.default_rng(size), []

    def record(data, x, y, given):
        asked.append((rng.random(), int(x), int(y), tuple(map(int, given))))
        return asked[-1][0]

    wanted, candidates = some_dag(rng, 8, 0.5), (rng.random((8, 8)) < 0.6) & ~np.eye(8, dtype=bool)
    level = scan(chosen_test(record, DataTable.of(noise(9, 8))), wanted | wanted.T, candidates, size, Deadline())
    expected = {
        (min(x, y), max(x, y), given)
        for x, y in np.argwhere(wanted | wanted.T).tolist()
        for given in combinations([z for z in np.flatnonzero(candidates[x]).tolist() if z != y], size)
    }
    assert sorted(question[1:] for question in asked) == sorted(expected)
    for x, y, given, p in zip(level.x, level.y, level.sets.tolist(), level.p_values, strict=True):
        best = max((question for question in asked if question[1:3] == (x, y)), default=None)
        assert np.isnan(p) if best is None else best == (p, x, y, tuple(given))
