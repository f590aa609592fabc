"""Subgroups, diagnostics, a known set, and estimators side by side."""

import numpy as np
import pytest
import statsmodels.formula.api as smf
from pytest import approx

from causalorder import InputError, Knowledge, analyse_effect, estimate_effect, io
from tests.effects.studies import effect_of, said, study


@pytest.mark.parametrize("cluster", [None, "site"])
def test_a_difference_between_subgroups_is_that_of_a_fully_interacted_model(cluster):
    data = study(3000).assign(s=lambda data: 1 * (data.w > 1.5))
    data["y"] += data.t * (data.s + np.sin(data.site))
    errors = {"cov_type": "cluster", "cov_kwds": {"groups": data.site}} if cluster else {"cov_type": "HC1"}
    fit = smf.ols("y ~ s * (t + a + b + g)", data).fit(use_t=True, **errors)
    first, _, difference = effect_of(data, by="s", cluster=cluster, errors="robust").subgroups
    assert (first.level, difference.level, difference.versus, difference.rows) == ("0", "1", "0", 3000)
    assert (first.estimate, difference.estimate) == approx(fit.params[["t", "s:t"]].tolist())
    assert difference.high - difference.low == approx(np.ptp(fit.conf_int().loc["s:t"]), rel=0.01)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "b"}, "2 to 12 categories"),
        ({"by": "t"}, "itself"),
        ({"by": "treated"}, "The subgroup treated = 0 has no estimate"),
        ({"population": "treatd"}, "did you mean 'treated'"),
        ({"contrast": (0, 1)}, "has levels, not doses"),
        ({"adjust": ["a"]}, "give one"),
        ({"weight_kind": "frequency"}, "need a column of counts"),
        ({"weight_kind": "frequency", "weights": "w"}, "not all whole"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        effect_of(study().assign(treated=lambda data: data.t), estimator="auto", **options)


def test_diagnostics_follow_their_definitions():
    data = study()
    chances = smf.logit("t ~ a + b + g", data).fit(disp=0).predict()
    data["p"], data["ipw"] = chances, data.t / chances + (1 - data.t) / (1 - chances)
    arms, found = data.groupby("t"), effect_of(data, estimator="ipw").diagnostics
    sizes = arms.ipw.agg(lambda weights: weights.sum() ** 2 / (weights**2).sum())
    assert found.arms.effective_size.tolist() == approx(sizes.tolist(), rel=1e-5)
    assert found.arms["median"].tolist() == approx(arms.p.median().tolist(), rel=1e-5)
    pooled = np.sqrt(arms.a.var().mean())
    after = (data.a * data.ipw).groupby(data.t).sum() / arms.ipw.sum()
    expected = np.diff([arms.a.mean(), after]).ravel() / pooled
    assert found.balance.loc["a"].tolist() == approx(expected, abs=1e-5)


def test_side_by_side_repeats_each_estimator():
    data = study()
    table = effect_of(data, estimator="auto").side_by_side.set_index("estimator")
    assert table.estimate["crude"] == approx(data.groupby("t").y.mean().diff().iloc[1])
    for name in ("regression", "ipw", "auto"):
        assert tuple(table.loc[name, ["low", "high"]]) == approx(effect_of(data, estimator=name).interval)


def test_a_known_set_leads_and_is_checked_against_the_orders():
    data, question = study(), {"treatment": "t", "outcome": "y", "adjust": ["a", "b"]}
    knowledge = Knowledge(tiers=[["a", "g"], ["t"], ["b", "y"]])
    analysis = analyse_effect(data, knowledge=knowledge, **question)
    assert analysis.to_frame().adjustment.tolist() == [("a", "b")]
    assert analysis.plausible.to_frame().adjustment.tolist() == [("a", "g")]
    assert "put b after t" in repr(analysis)
    assert analyse_effect(data, **question).interval == estimate_effect(data, **question).interval


def test_the_command_takes_each_option(cli, tmp_path):
    study().to_csv(tmp_path / "data.csv", index=False)
    command = ["effect", tmp_path / "data.csv", "--treatment=t", "--outcome=y", "--adjust=a,b,g"]
    command += ["--population=treated", "--by=g", "--compare"]
    result = cli(*command, "--json").json
    assert result["population"] == "treated" and result["estimate"] == approx(1, abs=0.25)
    assert [len(result[key]) for key in ("subgroups", "side_by_side")] == [5, 4]
    printed = cli(*command, "--report", tmp_path / "page.html").out
    for text in (printed, (tmp_path / "page.html").read_text()):
        assert all(words in text for words in ("g = q", "Side by side", "Effective size", "the treated"))


def test_a_blank_tier_may_stand_anywhere(cli, tmp_path):
    study().to_csv(tmp_path / "data.csv", index=False)
    (tmp_path / "tiers.csv").write_text("name,tier\na,\nt,1\ny,2\n")
    command = ["effect", tmp_path / "data.csv", "--treatment=t", "--outcome=y", "--knowledge", tmp_path / "tiers.csv"]
    assert sorted(row["adjustment"] for row in cli(*command, "--json").json["adjustments"]) == [[], ["a"]]


def test_a_suggested_line_may_be_added_below_a_table(tmp_path):
    (tmp_path / "tiers.csv").write_text("name,tier\na,\nt,1\ny,2\na before t\n")
    assert io.read_knowledge(tmp_path / "tiers.csv") == Knowledge([["t"], ["y"]], [("a", "t")], free=["a"])


def test_subgroups_leave_the_headline_alone():
    data = study().assign(s=lambda data: (1.0 * (data.w > 1.5)).where(data.y < 2))
    divided = effect_of(data, estimator="auto", by="s")
    assert divided.interval == effect_of(data, estimator="auto").interval
    assert divided.subgroups[2].rows == data.s.count() and "not adjusted for s" in said(divided, "subgroups")


@pytest.mark.parametrize(
    ("treatment", "within", "reason"),
    [
        ("binary", lambda data: 0.0, "it must vary"),
        ("binary", lambda data: 1.0 * (data.a + data.w / 10 > 0.2), "hardly anyone like them"),
        ("continuous", lambda data: data.t.clip(upper=0), "leaves the range"),
    ],
)
def test_a_subgroup_that_cannot_be_estimated_says_why(treatment, within, reason):
    data = study(2000, treatment)
    data["t"] = data.t.mask(data.g == "p", within(data))
    effect = effect_of(data, ["a", "t", "y"], estimator="auto", by="g")
    assert [np.isnan(one.estimate) for one in effect.subgroups] == [True, False, False, False]
    assert effect.subgroups[-1].versus == "q" and reason in said(effect, "subgroups")


def test_rivals_are_shown_for_the_same_two_doses():
    table = effect_of(study(2000, "continuous"), estimator="auto", contrast=(-1, 1)).side_by_side
    assert set(table.contrast) == {"1 vs -1"} and table.estimate[1:].tolist() == approx([2] * 3, abs=0.2)
