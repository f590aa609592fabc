"""A new estimator is one class and one line in the registry. Everything else then works for it."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx

from causalorder.effects.estimators import ESTIMATORS
from causalorder.effects.estimators.protocol import OneSetAtATime, SetFit
from tests.effects.studies import effect_of, study


class Stratification(OneSetAtATime):
    """Each arm's mean within every combination of the covariates, averaged over everyone."""

    leans_on = "outcome"

    def description(self):
        return "Exact stratification"

    def fit_set(self, members):
        design, y = self.design, self.design.outcome.values
        strata = np.unique(design.adjusting(members), axis=1, return_inverse=True)[1].ravel()
        means, influences = [], []
        for inside in design.treatment.inside:
            chance = (np.bincount(strata, inside) / np.bincount(strata))[strata]
            expected = (np.bincount(strata, inside * y) / np.bincount(strata, inside))[strata]
            means.append(expected.mean())
            influences.append((expected - expected.mean() + inside * (y - expected) / chance) / design.n_rows)
        return SetFit(np.array(means), np.array(influences))


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setitem(ESTIMATORS, "stratification", Stratification)


@pytest.mark.parametrize("options", [{}, {"cluster": "site"}])
def test_it_gets_ratios_clusters_and_checks(options):
    data, order = study(3000, "categorical", "binary"), ["g", "t", "y"]
    toy = effect_of(data, order, estimator="stratification", **options)
    saturated = effect_of(data, order, estimator="standardisation", interactions=True, **options)
    for ours, theirs in zip(toy.summaries, saturated.summaries, strict=True):
        assert (ours.estimate, ours.sampling_error) == approx((theirs.estimate, theirs.sampling_error), rel=2e-3)
    assert {check.topic for check in toy.checks} >= {"rows", "overlap", "balance", "e-value"}


def test_it_serves_the_command_line_the_mixture_and_the_report(cli, tmp_path):
    data = study(2000)[["g", "t", "y"]]
    data.to_csv(tmp_path / "data.csv", index=False)
    pd.DataFrame([[0, 0, 1], [0, 0, 1], [0, 0, 0]], list("gty"), list("gty")).to_csv(tmp_path / "scores.csv")
    question = "--treatment", "t", "--outcome", "y", "--scores", tmp_path / "scores.csv"
    result = cli(
        "effect",
        tmp_path / "data.csv",
        *question,
        "--estimator",
        "stratification",
        "--json",
        "--report",
        tmp_path / "r.html",
    ).json
    fit = smf.ols("y ~ t * g", data).fit()
    expected = [
        data.groupby("t").y.mean().diff().iloc[1],
        (fit.predict(data.assign(t=1)) - fit.predict(data.assign(t=0))).mean(),
    ]
    assert sorted(row["estimate"] for row in result["best"]["adjustments"]) == approx(sorted(expected))
    assert "exact stratification" in (tmp_path / "r.html").read_text("utf-8")
