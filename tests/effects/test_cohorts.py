"""Real studies, against figures from statsmodels and from the literature."""

import pytest
from pytest import approx

from benchmarks.accuracy import cohorts


def test_smoking_does_not_protect_in_whickham():
    study = cohorts.whickham()
    effect = study.effect(compare=True)
    assert effect.estimate == approx(0.033, abs=0.01)
    assert effect.side_by_side.set_index("estimator").estimate["crude"] == approx(139 / 582 - 230 / 732)
    assert study.effect(estimator="standardisation").estimate == approx(0.023, abs=5e-4)


def test_pension_plans():
    assert 7.6 <= cohorts.pensions().effect().estimate <= 9.0


def test_catheters_in_three_populations(public_data):
    study = cohorts.catheters()
    found = [study.effect(estimator="ipw", population=name).estimate for name in ("all", "treated", "overlap")]
    assert found == approx([0.0550, 0.0540, 0.0641], abs=1e-4)
    low, high = study.effect().interval
    assert 0 < low < 0.055 < high


@pytest.mark.parametrize(
    ("load", "weighted", "size"), [(cohorts.lalonde_psid, 1759, 2.6), (cohorts.lalonde_cps, 1180, 14.8)]
)
def test_survey_controls_support_only_an_effect_on_the_treated(public_data, load, weighted, size):
    study = load()
    effect = study.effect()
    assert effect.population == effect.to_dict()["population"] == "treated"
    assert "cannot support an effect on everyone" in effect.headline and "the treated" in effect.estimand
    assert effect.interval[0] < 1794 < effect.interval[1]
    asked = study.effect(population="treated")
    assert asked.interval == effect.interval and "cannot support" not in asked.headline
    assert study.effect(estimator="ipw", population="treated", continuous="educ").estimate == approx(weighted, abs=1)
    everyone = study.effect(estimator="ipw", continuous="educ")
    assert everyone.diagnostics.arms.effective_size["1"] == approx(size, abs=0.05)
    assert everyone.population == "all" and "cannot support" in everyone.headline


def test_nhefs_by_sex():
    study = cohorts.nhefs()
    squares = ["age", "smokeintensity", "smokeyrs", "wt71"]
    men, women, difference = study.effect(estimator="regression", squares=squares, by="sex").subgroups
    assert (men.estimate, women.estimate, difference.estimate) == approx((3.557, 3.422, -0.135), abs=1e-3)
    men, women, difference = study.effect(by="sex").subgroups
    assert men.low < 3.557 < men.high and women.low < 3.422 < women.high and difference.low < 0 < difference.high
