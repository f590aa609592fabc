"""The headline: as sharp as the answers deserve, helped by data that agree, and not misled by data that do not."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from benchmarks.accuracy import headline
from benchmarks.accuracy import headline_studies as studies
from causalorder import Knowledge, analyse_effect, estimate_effect, plausible_orders
from tests.effects.studies import said

NAMES = ["age", "exercise", "weight", "pressure"]
QUESTION = {"treatment": "exercise", "outcome": "pressure", "estimator": "regression"}


@pytest.fixture(scope="module")
def data():
    """The manual's first study, in which the effect is -3."""
    rng = np.random.default_rng(0)
    age = rng.normal(50, 10, 2000)
    exercise = 1 * (rng.logistic(size=2000) > (age - 50) / 15)
    weight = 80 - 4 * exercise + rng.normal(0, 8, 2000)
    pressure = 60 + 0.5 * age + 0.5 * weight - exercise + rng.normal(0, 6, 2000)
    return pd.DataFrame(dict(zip(NAMES, (age, exercise, weight, pressure), strict=True)))


def perfect(names):
    return pd.DataFrame(np.triu(np.ones((len(names), len(names))), 1), names, names)


def padded(data, count):
    rng = np.random.default_rng(1)
    return data.assign(**{f"x{k}": rng.normal(size=len(data)) for k in range(count)})


def test_variables_that_get_no_both_ways_change_nothing(data):
    wide = padded(data, 26)
    scores = perfect(NAMES).reindex(index=wide.columns, columns=wide.columns, fill_value=0.0)
    expected = analyse_effect(data, scores=perfect(NAMES), **QUESTION).interval
    assert analyse_effect(wide, scores=scores, **QUESTION).interval == approx(expected, abs=0.05)


def test_perfect_scores_on_sixty_variables_are_as_good_as_the_order(data):
    wide = padded(data, 56)
    order = [*wide.columns[4:32], *NAMES, *wide.columns[32:]]
    found, true = (
        analyse_effect(wide, scores=perfect(order), **QUESTION),
        estimate_effect(wide, orders=order, **QUESTION),
    )
    assert found.interval == approx(true.interval, abs=np.ptp(true.interval) / 10)


def test_a_confident_wrong_answer_that_the_data_dispute_widens_the_interval(data):
    analysis = analyse_effect(data, scores=perfect(["age", "weight", "exercise", "pressure"]), **QUESTION)
    assert analysis.interval[0] < -3 < analysis.interval[1] and 0.3 < analysis.inclusion["weight"] < 0.95
    assert "The answers put weight before exercise, but the data suggest the reverse" in repr(analysis)
    assert analysis.questions[0].variable == "weight"
    assert not said(analyse_effect(data, scores=perfect(NAMES), **QUESTION), "dispute")


def test_the_outcome_is_never_first_unless_that_is_known(data):
    scores = perfect(NAMES)
    scores.loc[["exercise", "weight"], "pressure"] = 0
    silent = analyse_effect(data, scores=scores, **QUESTION)
    assert silent.estimate == approx(-3.1, abs=0.1) and silent.headline.outcome_first == 0
    backwards = analyse_effect(data, scores=perfect(["age", "pressure", "exercise", "weight"]), **QUESTION)
    assert backwards.interval[1] < 0 and backwards.best.is_assumed
    assert "Warning: The question takes exercise to precede pressure" in repr(backwards)
    assert analyse_effect(data, knowledge=Knowledge(before=[("age", "exercise")]), **QUESTION).interval[1] < 0
    known = Knowledge(before=[("pressure", "exercise")])
    assert analyse_effect(data, scores=perfect(NAMES), knowledge=known, **QUESTION).headline.is_assumed


def test_data_narrow_noisy_answers():
    widths = []
    for study in (studies.simulated(14, seed) for seed in range(15)):
        question = {"treatment": study.treatment, "outcome": study.outcome, "estimator": "regression"}
        alone = estimate_effect(study.data, orders=plausible_orders(study.scores), **question)
        widths.append([headline.measured(study)["width"], np.ptp(alone.interval)])
    with_data, without = np.mean(widths, axis=0)
    assert with_data < 0.75 * without


@pytest.mark.parametrize("name", [*studies.COHORT_NAMES, "nhefs_wide"])
def test_real_tables_do_not_mislead_good_answers(public_data, name):
    found = pd.DataFrame(headline.measured(studies.cohort(name, seed)) for seed in range(3))
    assert found["standard errors"].max() < 1
    assert found["standard errors"].median() < 0.25 and found["ratio"].median() < 1.25


def test_agreement_elsewhere_buys_no_belief_in_the_data(public_data):
    study = studies.with_block(studies.cohort("pension", 0), 15, 0)
    assert plausible_orders(study.scores, data=study.data).data_share > 0.9
    assert headline.measured(study)["standard errors"] < 1


def test_stray_votes_on_unrelated_variables_do_not_widen(data):
    study = studies.Study(data, 0.6 * perfect(NAMES), "exercise", "pressure", ["age"])
    widths = [headline.measured(one)["width"] for one in (study, studies.with_unrelated(study, 40, 0))]
    assert widths[1] < 1.15 * widths[0]


def test_the_output_tells_what_was_known_from_what_was_assumed_or_unread(data):
    sites = data.assign(site=[f"site {k % 25}" for k in range(len(data))])
    analysis = analyse_effect(sites, scores=0.3 * perfect(["site", *NAMES]), **QUESTION)
    assert not analysis.orders.knowledge and "Only the answers place site" in said(analysis.headline, "source")


def test_frequency_weights_count_for_the_orders_too(data):
    counts = data[:500].assign(w=np.arange(500) % 4)
    scores = perfect(["age", "weight", "exercise", "pressure"])
    weighted = analyse_effect(counts, scores=scores, weights="w", weight_kind="frequency", **QUESTION)
    repeated = analyse_effect(counts.loc[counts.index.repeat(counts.w)], scores=scores, **QUESTION)
    assert weighted.inclusion.to_dict() == approx(repeated.inclusion.to_dict())


def test_the_command_leads_with_inclusion_and_passes_the_seed(cli, tmp_path):
    study = studies.simulated(22, 0)
    study.data.to_csv(tmp_path / "data.csv", index=False)
    study.scores.to_csv(tmp_path / "scores.csv")
    command = ["effect", tmp_path / "data.csv", "--scores", tmp_path / "scores.csv", "--estimator=regression"]
    command += ["--treatment", study.treatment, "--outcome", study.outcome]
    assert cli(*command, "--json").json["inclusion"] != cli(*command, "--json", "--seed=1").json["inclusion"]
    printed = cli(*command).out
    assert printed.index("What is adjusted for") < printed.index("adjustment sets")
