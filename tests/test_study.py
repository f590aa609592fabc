"""The main job, through the library and the command line, against a loopback server."""

import asyncio
import socket
import subprocess
import sys

import pandas as pd
import pyreadstat
import pytest

import causalorder as co
from causalorder.datasets import nhefs
from causalorder.simulate import simulate
from tests.loopback import Loopback, quantities

TRUTH = simulate([("v0", "v1"), ("v0", "v2"), ("v1", "v2"), ("v2", "v3")], 3000, random_state=1)
QUESTION = ("--treatment", "v1", "--outcome", "v2")


@pytest.fixture
def server():
    with Loopback() as running:
        yield running


@pytest.fixture
def model(server):
    return "--model", "openai:scripted", "--base-url", server.url


@pytest.fixture
def files(tmp_path):
    pd.DataFrame(quantities(4).items(), columns=["name", "description"]).to_csv(tmp_path / "vars.csv", index=False)
    TRUTH.data.to_csv(tmp_path / "data.csv", index=False)
    return tmp_path / "vars.csv", "--data", tmp_path / "data.csv"


def test_run_goes_from_descriptions_to_an_effect_and_asks_once(cli, files, model, server):
    result = cli("run", *files, *QUESTION, *model, "--json").json
    assert result["orders"]["orders"] == [["v0", "v1", "v2", "v3"]]
    low, high = result["effect"]["interval"]
    assert low < TRUTH.total_effect("v1", "v2") < high
    assert result["effect"]["rows_used"] == 3000
    assert {(edge["cause"], edge["effect"]) for edge in result["graph"]["edges"]} == set(
        TRUTH.graph.to_networkx().edges
    )
    assert f"{TRUTH.data.iat[0, 0]:.4f}"[:-1] not in str(server.bodies)
    calls = server.calls
    shown = cli("run", *files, *QUESTION, *model).out
    assert server.calls == calls
    assert "v0 > v1 > v2 > v3" in shown


def test_run_without_data_gives_orders_that_order_repeats(cli, files, model, tmp_path):
    result = cli("run", files[0], *model, "-o", tmp_path / "scores.json", "--json").json
    assert result["effect"] is None
    assert cli("order", tmp_path / "scores.json", "--json").json["orders"] == result["orders"]["orders"]


def test_a_stata_file_needs_no_second_file(cli, model, tmp_path):
    pyreadstat.write_dta(TRUTH.data.assign(other=1), tmp_path / "study.dta", column_labels=quantities(4))
    result = cli("run", tmp_path / "study.dta", "--columns", "v0,v1,v2", *QUESTION, *model, "--json").json
    assert result["orders"]["orders"] == [["v0", "v1", "v2"]]
    assert result["effect"]["rows_used"] == 3000


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("--treatment", "V1", "--outcome", "v2"), "did you mean 'v1'"),
        (("--treatment", "v1"), "give all three"),
        ((*QUESTION, "--estimator", "magic"), "magic"),
        ((*QUESTION, "--cluster", "school"), "school"),
        ((*QUESTION, "--time-limit", "0"), "time_limit"),
    ],
)
def test_bad_input_is_refused_before_anything_is_asked(cli, files, model, server, arguments, cause):
    outcome = cli("run", *files, *model, *arguments)
    assert (outcome.code, outcome.err.count("\n"), server.calls) == (1, 1, 0)
    assert cause in outcome.err


def test_an_unreachable_server_gets_one_sentence(cli, files):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{ours.getsockname()[1]}/v1"
        outcome = cli("run", files[0], "--model", "openai:any", "--base-url", address)
    assert (outcome.code, outcome.out) == (1, "")
    assert address in outcome.err.splitlines()[-1]


def test_an_unmeasured_confounder_is_reported_even_inside_an_event_loop(server):
    async def in_a_notebook():
        asking = {"model": "openai:scripted", "base_url": server.url}
        return co.run_study(quantities(4), TRUTH.data.drop(columns="v0"), treatment="v1", outcome="v2", asking=asking)

    study = asyncio.run(in_a_notebook())
    assert study.graph.causal_graph_.nodes == ("v1", "v2", "v3")
    assert any(check.warning and "v0" in str(check) for check in study.effect.checks)


def test_the_demo_shows_the_model_alone_and_then_with_tiers(cli, model):
    result = cli("demo", *model, "--json").json
    assert result["effect"]["interval"][0] < 3.4 < 3.5 < result["effect"]["interval"][1]
    assert all(order[-3:] == [nhefs.TREATMENT, nhefs.OUTCOME, "death"] for order in result["orders"]["orders"])
    assert result["without_tiers"]["effect"]["estimate"] != result["effect"]["estimate"]
    assert "3.4 to 3.5" in cli("demo", *model).out


def test_help_loads_no_numerical_library():
    code = "import sys, causalorder.cli.app; print({'numpy', 'pandas', 'scipy', 'sklearn'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


def test_a_small_order_loads_no_other_engine(tmp_path):
    (file := tmp_path / "scores.csv").write_text(",a,b,c\na,,0.9,0.8\nb,0.1,,0.7\nc,0.2,0.3,\n")
    command = sys.executable, "-X", "importtime", "-m", "causalorder", "order", file
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    loaded = {line.rpartition("|")[2].strip() for line in lines}
    assert "pandas" in loaded and not loaded & {"numba", "scipy.optimize", "causalorder.effects"}


def test_a_fault_in_an_unused_column_does_not_matter(cli, files, model):
    notes = TRUTH.data["v0"].astype(object)
    notes[7] = "see chart"
    TRUTH.data.assign(notes=notes).to_csv(files[2], index=False)
    assert cli("run", *files, *QUESTION, *model, "--json").json["effect"]["rows_used"] == 3000
    TRUTH.data.assign(v0=notes).to_csv(files[2], index=False)
    assert "'see chart'" in cli("run", *files, *QUESTION, *model).err


@pytest.mark.parametrize(
    ("change", "estimation", "cause"),
    [
        ({"v0": float("inf")}, {}, "infinite"),
        ({}, {"estimator": "ipw", "errors": "classical"}, "Classical errors"),
        ({}, {"estimator": "doubly-robust", "folds": 5000}, "fewer folds"),
        ({}, {"folds": 2.5}, "whole number of at least 2"),
    ],
)
def test_what_the_analysis_would_refuse_costs_no_question(server, change, estimation, cause):
    asking = {"model": "openai:scripted", "base_url": server.url}
    data = TRUTH.data.assign(**change)
    with pytest.raises(co.InputError, match=cause):
        co.run_study(quantities(4), data, treatment="v1", outcome="v2", asking=asking, estimation=estimation)
    assert server.calls == 0


def test_what_the_analysis_accepts_is_not_refused_beforehand(server):
    raised = TRUTH.data["v2"] * TRUTH.total_effect("v1", "v2") > 0
    data = TRUTH.data.assign(v1=TRUTH.data["v1"] / 100, v2=raised, v3=float("inf"))
    study = co.run_study(
        quantities(4),
        data,
        treatment="v1",
        outcome="v2",
        knowledge=co.Knowledge(tiers=[["v0"], ["v1"], ["v2"], ["v3"]]),
        asking={"model": "openai:scripted", "base_url": server.url},
        estimation={"estimator": "standardisation", "measure": "risk-ratio"},
        learn_graph=False,
    )
    assert study.effect.headline.measure == "risk ratio"
