"""Each estimator against statsmodels, published figures, the jackknife and known truths."""

import subprocess
import sys
from pathlib import Path

import causaldata
import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx
from scipy.stats import norm
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

from benchmarks.accuracy.estimators import SCENARIOS, performance
from causalorder import InputError, estimate_effect
from tests.effects.studies import effect_of, many_sets, said, study

ESTIMATORS = ["regression", "standardisation", "ipw", "doubly-robust"]
AMOUNTS = ["age", "smokeintensity", "smokeyrs", "wt71"]
BOOK = ["sex", "race", "education", "exercise", "active", *AMOUNTS]


@pytest.fixture(scope="module")
def nhefs():
    return causaldata.nhefs.load_pandas().data


def quitting(data, first, **options):
    return estimate_effect(data, treatment="qsmk", outcome="wt82_71", orders=[*first, "qsmk", "wt82_71"], **options)


def test_nhefs_matches_the_book(nhefs):
    linear, ipw = (quitting(nhefs, BOOK, estimator=name, squares=AMOUNTS) for name in ("regression", "ipw"))
    assert (linear.rows_used, linear.rows_dropped) == (1566, 63)
    assert (linear.estimate, linear.sampling_error) == approx((3.4626, 0.4385), abs=5e-5)
    assert ipw.estimate == approx(3.4405, abs=5e-5)
    assert linear.sampling_error < ipw.sampling_error < 0.5255  # the book's, which takes the weights as known
    standardised = quitting(nhefs, BOOK, estimator="standardisation", squares=AMOUNTS, interactions="smokeintensity")
    assert standardised.estimate == approx(3.5174, abs=5e-5)


@pytest.mark.parametrize("estimator", ESTIMATORS[:3])
def test_lalonde_experiment(estimator):
    data = causaldata.nsw_mixtape.load_pandas().data
    effect = estimate_effect(data, treatment="treat", outcome="re78", orders=["treat", "re78"], estimator=estimator)
    assert effect.estimate == approx(1794.34, abs=0.005)
    assert "unadjusted" in effect.headline


@pytest.mark.parametrize("treatment", ["binary", "continuous", "categorical"])
@pytest.mark.parametrize(
    "options",
    [
        {"errors": "classical"},
        {"errors": "robust"},
        {"cluster": "site"},
        {"weights": "w"},
        {"weights": "w", "cluster": "site"},
    ],
)
def test_regression_matches_statsmodels(treatment, options):
    data = study(1500, treatment)
    errors = {"cov_type": "nonrobust" if options.get("errors") == "classical" else "HC1"}
    if "cluster" in options:
        errors = {"cov_type": "cluster", "cov_kwds": {"groups": data.site}}
    fit = smf.wls("y ~ t + a + b + g", data, weights=data.w if "weights" in options else 1.0).fit(use_t=True, **errors)
    terms = [name for name in fit.params.index if name.startswith("t")]
    frame = effect_of(data, **options).to_frame()
    assert frame.estimate.tolist() == approx(fit.params[terms].tolist())
    assert frame.standard_error.tolist() == approx(fit.bse[terms].tolist())
    assert frame[["low", "high"]].to_numpy() == approx(fit.conf_int().loc[terms].to_numpy())


@pytest.mark.parametrize("errors", ["classical", "robust"])
@pytest.mark.filterwarnings("ignore:.*rank")
def test_every_one_of_many_sets_matches_statsmodels_despite_redundant_columns(errors):
    data, orders = many_sets(6)
    data["x2"], data["x4"] = 2 * data.x0 - data.x1, 7.0
    frame = effect_of(data, orders, errors=errors).to_frame()
    assert len(frame) == 64
    for row in frame.itertuples():
        fit = smf.ols(" + ".join(["y ~ t", *row.adjustment]), data).fit()
        expected = fit.bse["t"] if errors == "classical" else fit.HC1_se["t"]
        assert (row.estimate, row.standard_error) == approx((fit.params["t"], expected))
        assert row.weight == approx(orders.shares[row.adjustment])


def test_the_compiled_and_the_plain_solver_agree():
    data, orders = many_sets(12)
    compiled = effect_of(data, orders, errors="classical").to_frame(most=3)
    for row in compiled.itertuples():
        plain = effect_of(data, [*row.adjustment, "t", "y"], errors="classical")
        assert (row.estimate, row.standard_error) == approx((plain.estimate, plain.sampling_error), rel=1e-12)


def test_default_errors_turn_robust_when_the_variance_is_unequal():
    rng = np.random.default_rng(0)
    t = rng.random(2000) < 0.1
    data = pd.DataFrame({"t": t, "y": rng.normal(size=2000) * (1 + 4 * t)})
    assert effect_of(data, ["t", "y"]).sampling_error == approx(smf.ols("y ~ t", data).fit().HC1_se.iloc[1])


def test_categorical_weighting_matches_statsmodels():
    data = study(900, "categorical")
    codes = data.t.cat.codes
    chances = smf.mnlogit("codes ~ a + b + g", data.assign(codes=codes)).fit(disp=0).predict()
    fit = smf.wls("y ~ t", data, weights=1 / chances[np.arange(900), codes]).fit(cov_type="HC0")
    frame = effect_of(data, estimator="ipw").to_frame()
    assert frame.contrast.tolist() == ["low vs none", "high vs none"]
    assert frame.estimate.tolist() == approx(fit.params.tolist()[1:], rel=1e-5)


def test_continuous_weighting_matches_statsmodels():
    data = study(900, "continuous")
    residual = smf.ols("t ~ a + b + g", data).fit().resid
    weights = norm.pdf(data.t, data.t.mean(), data.t.std(ddof=0)) / norm.pdf(residual, 0, residual.std(ddof=0))
    fit = smf.wls("y ~ t", data, weights=weights).fit()
    assert effect_of(data, estimator="ipw").estimate == approx(fit.params["t"])


@pytest.mark.parametrize(
    ("treatment", "population"),
    [("binary", "all"), ("binary", "treated"), ("binary", "overlap"), ("categorical", "all"), ("continuous", "all")],
)
def test_weighting_errors_are_those_of_nudging_each_row(treatment, population):
    data, step = study(90, treatment), 1e-3

    def nudged(row):
        weights = np.where(data.index == row, 1 + step, 1)
        return effect_of(data.assign(w=weights), estimator="ipw", population=population, weights="w")

    effect = nudged(-1)
    influences = [(nudged(row).estimate - effect.estimate) / step for row in data.index]
    assert effect.sampling_error == approx(np.linalg.norm(influences), rel=0.01)


def test_logistic_standardisation_matches_statsmodels():
    data = study(900, outcome="binary")
    fit = smf.logit("y ~ t * a + b + I(b**2) + g", data).fit(disp=0)
    low, high = (fit.predict(data.assign(t=level)).mean() for level in (0, 1))
    effect = effect_of(data, interactions=["a"], squares=["b"])
    expected = [high - low, high / low, high / (1 - high) / (low / (1 - low))]
    assert [summary.estimate for summary in effect.summaries] == approx(expected, rel=1e-6)


@pytest.mark.parametrize("treatment", ["binary", "continuous", "categorical"])
@pytest.mark.parametrize("estimator", ["regression", "standardisation"])
def test_errors_of_every_measure_match_the_cluster_jackknife(estimator, treatment):
    data = study(3000, treatment, "binary").assign(site=np.arange(3000) % 60)
    options = {"estimator": estimator, "weights": "w", "cluster": "site"}

    def estimates(rows):
        return [np.log(s.estimate) if s.is_ratio else s.estimate for s in effect_of(rows, **options).summaries]

    jackknife = np.std([estimates(data[data.site != site]) for site in range(60)], axis=0) * np.sqrt(59)
    assert [s.sampling_error for s in effect_of(data, **options).summaries] == approx(jackknife, rel=0.015)


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_risks_of_a_fifth_and_two_fifths(estimator):
    data = pd.DataFrame({"t": [0] * 1000 + [1] * 1000, "y": ["yes"] * 200 + ["no"] * 1400 + ["yes"] * 400})
    effect = effect_of(data, ["t", "y"], estimator=estimator)
    expected = {"risk difference": 0.2, "risk ratio": 2, "odds ratio": 8 / 3}
    assert {summary.measure: summary.estimate for summary in effect.summaries} == approx(expected, rel=1e-3)
    ratio = effect_of(data, ["t", "y"], estimator=estimator, measure="risk-ratio")
    assert ratio.sampling_error == approx(np.sqrt(1 / 200 + 1 / 400 - 2 / 1000), rel=0.005)
    assert "risk ratio of 2.00" in ratio.headline and "3.41" in said(ratio, "e-value")
    assert effect_of(data, ["t", "y"], estimator=estimator, event="no").estimate == approx(-0.2, rel=1e-3)


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize("treatment", ["binary", "continuous", "categorical"])
def test_every_estimator_finds_the_truth_whatever_the_layout(estimator, treatment):
    data = study(6000, treatment)
    effect = effect_of(data, estimator=estimator)
    assert [s.estimate for s in effect.summaries] == approx([1, 2][: len(effect.contrasts)], abs=0.1)
    moved = data.sample(frac=1, random_state=1).iloc[:, ::-1]
    assert effect_of(moved, estimator=estimator).interval == approx(effect.interval, rel=1e-9)


@pytest.mark.parametrize("estimator", ESTIMATORS[:3])
def test_whole_weights_count_as_repeated_rows(estimator):
    data = study(outcome="binary").assign(w=lambda frame: frame.w.round())
    repeated = data.loc[data.index.repeat(data.w.astype(int))]
    weighted = effect_of(data, estimator=estimator, weights="w")
    assert weighted.estimate == approx(effect_of(repeated, estimator=estimator).estimate)
    assert weighted.rows_dropped == (data.w == 0).sum() > 0


@pytest.mark.parametrize("scenario", ["outcome model wrong", "treatment model wrong"])
def test_doubly_robust_survives_either_wrong_model(scenario):
    robust = performance(SCENARIOS[scenario], "doubly-robust", repeats=1000)
    single = performance(SCENARIOS[scenario], "standardisation" if "outcome" in scenario else "ipw", repeats=40)
    assert abs(robust.bias) < 0.02 and robust.coverage >= 0.93
    assert abs(single.bias) > 0.04


@pytest.mark.parametrize("right", ["outcome_model", "treatment_model"])
def test_one_right_model_is_enough_for_a_continuous_treatment(right):
    rng = np.random.default_rng(0)
    a = rng.uniform(-2, 2, 20_000)
    t = a**2 + rng.normal(size=len(a))
    data = pd.DataFrame({"a": a, "t": t, "y": t + a**2 + rng.normal(size=len(a))})
    curved = {right: make_pipeline(PolynomialFeatures(2), LinearRegression())}
    assert effect_of(data, ["a", "t", "y"], estimator="doubly-robust", **curved).estimate == approx(1, abs=0.04)
    assert effect_of(data, ["a", "t", "y"], estimator="doubly-robust").estimate > 1.5


def test_any_learners_serve_and_are_left_unfitted():
    data = study(1500)
    data["y"] += 2 * data.a**2
    model = make_pipeline(PolynomialFeatures(2), Ridge())
    options = {"estimator": "doubly-robust", "weights": "w", "cluster": "site"}
    flexible = effect_of(data, outcome_model=model, treatment_model=LogisticRegression(), **options)
    assert flexible.interval[0] < 1 < flexible.interval[1]
    assert flexible.sampling_error < effect_of(data, **options).sampling_error / 2
    assert not hasattr(model[-1], "coef_")
    plain = effect_of(data, outcome_model=LinearRegression(), treatment_model=LogisticRegression(tol=1e-9), **options)
    assert plain.interval == approx(effect_of(data, **options).interval, rel=1e-5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"outcome_model": RandomForestClassifier()}, "give a regressor"),
        ({"outcome_model": KNeighborsRegressor(), "weights": "w"}, "no sampling weights"),
    ],
)
def test_unsuitable_learners_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        effect_of(study(), estimator="doubly-robust", **options)


SCRIPT = """
import json, sys
from sklearn.ensemble import RandomForestRegressor
from tests.effects.studies import effect_of, many_sets
options = dict(estimator="doubly-robust", outcome_model=RandomForestRegressor(3), max_sets=6, random_state=3)
print(json.dumps(effect_of(*many_sets(5), n_jobs=int(sys.argv[1]), **options).to_dict()))
"""


def test_one_seed_gives_one_output_across_processes_and_workers():
    root = Path(__file__).parents[2]
    outputs = {subprocess.check_output([sys.executable, "-c", SCRIPT, jobs], cwd=root) for jobs in ("1", "2")}
    assert len(outputs) == 1 and b"drawn by weight" in outputs.pop()
