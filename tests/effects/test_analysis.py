"""The whole analysis over real orders, from Python and from the command line."""

import subprocess
import sys

import causaldata
import numpy as np
import pandas as pd
import pytest
from pytest import approx

from causalorder import CausalGraph, InputError, Knowledge, OrderedPC, io, optimal_orders, plausible_orders
from causalorder.effects import analyse_effect
from causalorder.io.knowledge import knowledge_line
from tests.effects.studies import effect_of, said, study


def scores_of(*pairs, names="mty"):
    scores = pd.DataFrame(0.0, index=list(names), columns=list(names))
    for cause, effect in pairs:
        scores.loc[cause, effect] = 1.0
    return scores


def analysis_of(data, **arguments):
    return analyse_effect(data, treatment="t", outcome="y", estimator="regression", **arguments)


@pytest.fixture(scope="module")
def mediated():
    t, first, second = np.random.default_rng(0).normal(size=(3, 2000))
    return pd.DataFrame({"t": t, "m": t + first, "y": 0.5 * t - (t + first) + second})


def test_a_tie_with_a_mediator_changes_the_sign_and_is_named(mediated):
    analysis = analysis_of(mediated, scores=scores_of("ty", "my"))
    frame = analysis.best.to_frame()
    assert sorted(frame.estimate) == approx([-0.5, 0.5], abs=0.07) and frame.weight.tolist() == [0.5, 0.5]
    assert analysis.best.sign_change and "sign depends" in said(analysis, "sign")
    assert (analysis.questions[0].variable, analysis.questions[0].treatment) == ("m", "t")
    assert analysis.mpdag is None and "ties with m" in analysis.reasons["mpdag"]


def test_three_different_answers_from_the_mpdag(mediated):
    first = analysis_of(mediated, scores=scores_of("tm", "ty", "my"))
    assert "unadjusted" in first.mpdag.headline and first.mpdag.estimate == approx(-0.5, abs=0.07)
    backwards = analysis_of(mediated, scores=scores_of("yt", "ym", "tm"))
    assert "zero by assumption" in backwards.mpdag.headline and backwards.mpdag.interval == (0, 0)
    cycle = analysis_of(mediated, scores=scores_of("tm", "my", "yt"))
    assert cycle.mpdag is None and "cycle" in cycle.reasons["mpdag"]


def test_the_headline_weights_the_orders_with_the_treatment_first_as_plausible_orders_do():
    data, names = study(), list("abgty")
    scores = pd.DataFrame(np.random.default_rng(0).uniform(0, 0.3, (5, 5)), index=names, columns=names)
    analysis = analysis_of(data, best=optimal_orders(scores))
    shares = plausible_orders(scores, data=data).given("t", "y").predecessor_sets("t")
    estimates = [effect_of(data, [*before, "t", "y"]).estimate for before in shares]
    assert analysis.estimate == approx(np.average(estimates, weights=list(shares.values())))
    assert analysis.interval == effect_of(data, plausible_orders(scores, data=data)).interval
    assert analysis.inclusion.to_dict() == approx({v: sum(w for s, w in shares.items() if v in s) for v in "abg"})


def test_all_answers_share_their_rows(mediated):
    data = mediated.assign(m=mediated.m.mask(mediated.index < 200))
    graph = CausalGraph(edges=[("m", "t"), ("t", "y")])
    analysis = analysis_of(data, scores=0.2 * scores_of("tm", "ty", "my"), graph=graph)
    assert {key: effect.rows_used for key, effect in analysis.answers.items()} == dict.fromkeys(
        ["headline", "best", "mpdag", "graph"], 1800
    )
    assert "used twice" in said(analysis, "source")


def test_the_graphs_of_ordered_pc_keep_their_shares(mediated):
    best = optimal_orders(scores_of("ty", "my"))
    frame = effect_of(mediated, OrderedPC(orders=best).fit(mediated)).to_frame()
    assert dict(zip(frame.adjustment, frame.weight, strict=True)) == approx({(): 0.5, ("m",): 0.5})


def test_knowledge_alone_tells_a_slip_from_an_unmeasured_variable():
    data = study().rename(columns={"a": "income"})
    with pytest.raises(InputError, match="did you mean 'income'"):
        analysis_of(data, knowledge=Knowledge(tiers=[["incme"], ["t"], ["y"]]))
    analysis = analysis_of(data, knowledge=Knowledge(tiers=[["income", "genes"], ["t"], ["y"]]))
    assert analysis.headline.unmeasured == ("genes",) and analysis.best is None
    assert analysis.interval == approx(effect_of(data, ["income", "t", "y"]).interval)


@pytest.fixture
def files(tmp_path, mediated):
    mediated.to_csv(tmp_path / "data.csv", index=False)
    scores_of("ty", "my").to_csv(tmp_path / "scores.csv")
    return "effect", tmp_path / "data.csv", "--treatment", "t", "--outcome", "y", "--scores", tmp_path / "scores.csv"


def test_adding_the_suggested_line_narrows_the_interval(cli, files, tmp_path):
    before = cli(*files, "--json").json
    assert before["rows_used"] == 2000 and sum(row["weight"] for row in before["adjustments"]) == approx(1)
    answer = before["check_next"][0]["answers"][1]
    assert answer["knowledge_line"] in cli(*files).out
    (tmp_path / "known.txt").write_text(answer["knowledge_line"])
    after = cli(*files, "--knowledge", tmp_path / "known.txt", "--json").json
    assert np.ptp(after["interval"]) < np.ptp(before["interval"]) / 5
    assert after["estimate"] == approx(answer["estimate"], abs=0.01)


def test_nhefs_from_the_command_line(cli, tmp_path):
    causaldata.nhefs.load_pandas().data.to_csv(tmp_path / "nhefs.csv", index=False)
    amounts, codes = "age,smokeintensity,smokeyrs,wt71", "sex,race,education,exercise,active"
    pairs = [*((name, "qsmk") for name in f"{amounts},{codes}".split(",")), ("qsmk", "wt82_71")]
    (tmp_path / "known.txt").write_text("\n".join(knowledge_line(*pair) for pair in pairs))
    command = ["effect", tmp_path / "nhefs.csv", "--knowledge", tmp_path / "known.txt", "--json"]
    command += ["--treatment", "qsmk", "--outcome", "wt82_71", "--square", amounts, "--categorical", codes]
    command += ["--estimator=regression"]
    found = [cli(*command, *more).json["estimate"] for more in ([], ["--estimator=ipw"], ["--interact=smokeintensity"])]
    assert found == approx([3.4626, 3.4405, 3.5174], abs=5e-5)


def test_a_graph_from_a_file(cli, files, tmp_path):
    io.write_graph(CausalGraph(edges=[("t", "m"), ("m", "y"), ("t", "y")]), tmp_path / "graph.dot")
    assert cli(*files[:6], "--graph", tmp_path / "graph.dot", "--json").json["estimate"] == approx(-0.5, abs=0.07)


def test_the_command_refuses_in_one_sentence(cli, files):
    for arguments, message in ((files[:6], "give scores"), ((*files, "--treatment", "tt"), "did you mean 't'")):
        outcome = cli(*arguments)
        assert outcome.code == 1 and message in outcome.err and outcome.err.count("\n") == 1


def test_regression_loads_no_slow_library(files):
    command = [sys.executable, "-X", "importtime", "-m", "causalorder", *files, "--estimator=regression"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "causalorder.effects" in imports and not any(
        name in imports for name in ("sklearn", "scipy.stats", "llvmlite")
    )
