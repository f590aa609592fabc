"""The default estimator: closed forms, shapes that a straight line misses, and what must not change its answer."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy.stats import norm

from benchmarks.accuracy.shapes import SHAPES, Shape
from causalorder import InputError, estimate_effect
from tests.effects.studies import effect_of, many_sets, said, study


def default(data, adjust=None, **options):
    adjust = data.columns.drop(["t", "y"]) if adjust is None else adjust
    return estimate_effect(data, treatment="t", outcome="y", adjust=adjust, **options)


@pytest.mark.parametrize("outcome", ["continuous", "binary"])
def test_without_covariates_it_is_the_difference_of_means(outcome):
    data = study(outcome=outcome)
    effect, fit = default(data, []), smf.ols("y ~ t", data).fit(cov_type="HC0")
    assert effect.method.estimator == "auto"
    assert (effect.estimate, effect.sampling_error) == approx((fit.params["t"], fit.bse["t"]), rel=1e-4)


@pytest.mark.parametrize("population", ["all", "treated", "untreated", "overlap"])
def test_with_one_category_it_is_the_stratified_estimate(population):
    data = SHAPES["an effect that varies"].sample(20_000, 0)
    strata = data.groupby(["s", "t"]).y.agg(["mean", "var", "size"]).unstack()
    untreated, treated = strata["size"][0], strata["size"][1]
    tilts = {"all": treated + untreated, "treated": treated, "untreated": untreated}
    shares = tilts.get(population, treated * untreated / (treated + untreated))
    effect = default(data, ["s"], population=population)
    expected = np.average(strata["mean"][1] - strata["mean"][0], weights=shares)
    within = np.sqrt((shares / shares.sum()) ** 2 @ (strata["var"] / strata["size"]).sum(axis=1))
    assert effect.estimate == approx(expected, abs=within / 5)
    assert within < effect.sampling_error < 1.25 * within  # the strata's shares are uncertain too


@pytest.mark.parametrize("name", [name for name in SHAPES if name != "Kang and Schafer"])
def test_it_finds_the_effect_under_each_shape(name):
    shape = SHAPES[name]
    effect = default(shape.sample(6000, 0), **shape.options)
    assert effect.estimate == approx(shape.truth(300_000), abs=3.3 * effect.sampling_error)
    assert effect.sampling_error < 0.12


def test_its_intervals_cover_in_small_samples_where_regression_fails():
    shape = SHAPES["a number times a flag"]
    samples = [shape.sample(150, seed) for seed in range(100)]
    for estimator, least, most in (("auto", 90, 99), ("regression", 0, 30)):
        intervals = np.array([default(data, estimator=estimator).interval for data in samples])
        assert least <= (intervals.prod(axis=1) < 0).sum() <= most


@pytest.mark.parametrize("name", ["linear", "linear, a dose", "linear, three arms"])
def test_on_linear_data_it_is_little_wider_than_regression(name):
    data = SHAPES[name].sample(2000, 0)
    assert np.ptp(default(data).interval) < 1.15 * np.ptp(default(data, estimator="regression").interval)


@pytest.mark.parametrize("treatment", ["binary", "categorical", "continuous"])
def test_rows_columns_and_names_do_not_matter_and_the_seed_hardly(treatment):
    data = study(500, treatment, "binary")[["a", "b", "g", "t", "y"]]
    effect = default(data)
    moved = data.sample(frac=1, random_state=1).rename(columns={"a": "z", "g": "c"}).iloc[:, ::-1]
    assert default(moved).interval == approx(effect.interval, rel=1e-9)
    assert default(data.assign(b=data.b * 1000 + 5)).interval == approx(effect.interval, rel=1e-3)
    assert default(data, random_state=1).estimate == approx(effect.estimate, abs=effect.sampling_error / 3)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.integers(12, 260),
    st.sampled_from(["binary", "categorical", "continuous"]),
    st.floats(0.02, 0.98),
    st.integers(0, 99),
)
def test_risks_stay_in_range_however_few_the_rows_or_events(rows, treatment, share, seed):
    data = study(rows, treatment, seed=seed)
    data["y"] = data.y > data.y.quantile(share)
    try:
        effect = default(data, ["a", "b"])
    except InputError as error:
        assert "does not vary" in str(error)
        return
    assert effect.interval[0] <= effect.estimate <= effect.interval[1]
    assert effect.method.estimator != "auto" or abs(effect.estimate) <= 1
    if effect.dose_response is not None:
        assert effect.dose_response.drop(columns="dose").stack().between(0, 1).all()


def test_a_handful_of_rows_get_a_plain_model_and_are_told_so():
    data = study(15)
    effect = default(data, ["a"])
    assert effect.estimate == approx(smf.ols("y ~ t + a", data).fit().params["t"])
    assert "too few for flexible models" in " ".join(check.text for check in effect.checks)


def test_a_covariate_that_holds_the_treatment_gives_no_estimate():
    data = study(1000)
    with pytest.raises(InputError, match="does not vary among rows that are alike"):
        default(data.assign(product=data.t * data.b), ["a", "b", "product"])


def test_thousands_of_sites_need_no_indicators():
    rng = np.random.default_rng(0)
    site, levels = rng.integers(3500, size=40_000), rng.normal(size=3500)
    t = levels[site] + rng.logistic(size=len(site)) > 0
    data = pd.DataFrame({"site": site, "t": t, "y": t + 2 * levels[site] + rng.normal(size=len(site))})
    effect = default(data, categorical="site")
    assert effect.estimate == approx(1, abs=3 * effect.sampling_error) and effect.sampling_error < 0.02
    with pytest.raises(InputError, match="too many indicators"):
        default(data, categorical="site", estimator="regression")


def test_weights_and_clusters():
    data = study(1500)
    counts = data.assign(w=np.ceil(data.w))
    repeated = counts.loc[counts.index.repeat(counts.w)]
    frequency = default(counts, ["a", "b"], weights="w", weight_kind="frequency")
    assert frequency.interval == approx(default(repeated, ["a", "b"]).interval)
    assert "frequency weights" in said(frequency, "weights")
    twice = pd.concat([data, data]).reset_index(names="person")
    clustered = default(twice, ["a", "b", "g"], cluster="person")
    assert clustered.sampling_error == approx(default(data, ["a", "b", "g"]).sampling_error, rel=0.07)
    varying = data.assign(y=data.y + 4 * data.t * (data.a > 0), w=1 + 2 * (data.a > 0))
    assert default(varying, ["a", "b", "g"], weights="w").estimate == approx(4, abs=0.25)


def test_drawn_sets_agree_with_fitting_all():
    data, sets = many_sets(6, 150)
    data["y"] += data.x0**2 * data.t
    whole, drawn = (effect_of(data, sets, estimator="auto", max_sets=most) for most in (64, 12))
    assert whole.to_frame().fitted.all() and drawn.to_frame().fitted.sum() <= 12 and len(drawn.to_frame()) == 64
    assert drawn.estimate == approx(whole.estimate, abs=3 * drawn.summaries[0].draw_error)
    assert drawn.interval == approx(whole.interval, abs=np.ptp(whole.interval) / 8)


def test_a_dose_gets_a_contrast_inside_its_range_and_a_curve():
    shape = SHAPES["a curved dose"]
    data = shape.sample(5000, 0)
    curve = default(data).dose_response
    widths = curve.high - curve.low
    assert widths.max() < 0.5 and (abs(curve["mean"] - np.tanh(curve.dose) - 1) < widths).all()
    assert (curve.low < curve["mean"]).all() and (curve["mean"] < curve.high).all()
    assert default(data, contrast=(0, 2)).contrasts == ("2 vs 0",)
    with pytest.raises(InputError, match="leaves the range of 't'"):
        default(data, contrast=(0, 50))
    narrow = default(data.assign(t=data.t / 100, y=data.y > 1))
    assert " vs " in narrow.contrasts[0] and 0 < narrow.estimate < 1


def test_trees_add_to_the_selected_terms():
    def rule(x):
        return 1.0 * (np.abs(x.a + x.b + x.c + x.d) < 1.3)

    data = Shape(lambda x: x.e / 2, lambda x, t: t + 6 * rule(x)).sample(8000, 0)
    # Without trees the ratio is 0.715.
    assert default(data).sampling_error < 0.703 * default(data, estimator="regression").sampling_error


def test_extrapolating_widens_the_interval_and_is_said_in_the_answer():
    rng = np.random.default_rng(0)
    z, noise = rng.normal(size=(2, 4000))
    t = (z < 0.5) & (rng.random(4000) < 0.5)
    data = pd.DataFrame({"z": z, "t": t, "y": t + z + noise})
    effect = default(data)
    assert effect.population == "all" and "rests on the model alone" in effect.headline
    assert effect.sampling_error > 1.8 * default(data, estimator="standardisation", interactions=True).sampling_error


def test_an_interval_that_a_few_rows_carry_has_few_degrees_of_freedom():
    data = study(400)
    data.loc[:2, "y"] += 100
    effect = default(data, ["a"])
    assert np.ptp(effect.interval) / 2 > 2.3 * effect.sampling_error


def test_the_error_of_drawing_sets_widens_every_interval():
    data, sets = many_sets(6, 5000)
    data["y"] += 3 * data[["x0", "x1", "x2"]].pow(3).sum(axis=1)
    effect = effect_of(data, sets, estimator="auto", max_sets=5)
    table, one = effect.to_frame(), effect.summaries[0]
    spreads = np.hypot((table.high - table.low) / 2 / norm.ppf(0.975), one.draw_error)
    assert one.draw_error > one.sampling_error / 20
    assert table.weight @ norm.cdf(one.low, table.estimate, spreads) == approx(0.025)


@pytest.mark.parametrize("clusters", [24, 100])
def test_a_cluster_trial_is_about_as_precise_as_by_regression(clusters):
    rng = np.random.default_rng(0)
    site = np.repeat(np.arange(clusters), 30)
    data = pd.DataFrame(rng.normal(size=(clusters, 3))[site], columns=list("abc")).assign(site=site, t=site % 2)
    data["y"] = data.t + data.a + rng.normal(size=clusters)[site] + rng.normal(size=len(site))
    effect, plain = (default(data, list("abc"), cluster="site", estimator=name) for name in ("auto", "regression"))
    assert effect.population == "all" and np.ptp(effect.interval) < 1.3 * np.ptp(plain.interval)
    assert default(data.assign(site=-site), list("abc"), cluster="site").interval == approx(effect.interval)


def test_the_population_does_not_depend_on_a_name():
    data = Shape(lambda x: 6 * (x.b - 1.5), lambda x, t: t * (1 + x.b)).sample(2000, 0)
    for other in "ac":
        orders = [["b", "t", other, "y"], [other, "t", "b", "y"]]
        assert effect_of(data, orders, estimator="auto").population == "treated"


def test_spending_in_whole_numbers_is_not_a_count():
    data = study()
    data["y"] = np.where(data.y > 1, np.round(100 * np.exp(data.y)), 0)
    assert default(data, ["a"]).estimate == approx(default(data.assign(y=data.y + 0.5), ["a"]).estimate)
