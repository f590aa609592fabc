"""`causalorder discover`, as a user runs it."""

import numpy as np
import pandas as pd
import pytest

from causalorder import Knowledge, io
from tests.discovery.pc_cases import collider, noise


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    collider().to_csv("data.csv", index=False)
    extra = {"patient_id": range(2000), "grade": np.digitize(noise(1, seed=1)[0], [-1, 0, 1])}
    collider().assign(**extra).to_csv("wide.csv", index=False)
    pd.DataFrame([[0, 1, 0], [0, 0, 0], [0, 1, 0]], list("ABC"), list("ABC")).to_csv("scores.csv")
    io.write_knowledge(Knowledge(before=[("B", "grade"), ("grade", "A")]), "known.txt")
    io.write_knowledge(Knowledge(before=[("B", "grad")]), "misspelt.txt")


def edges(outcome):
    return [(edge["cause"], edge["effect"], edge["directed"]) for edge in outcome.json["edges"]]


@pytest.mark.parametrize(
    "arguments",
    [
        "",
        "--scores scores.csv --linear",
        "--method pc --alpha 0.001",
        "--method notears --no-standardize",
        "--method ordered-pc --scores scores.csv",
    ],
)
def test_each_method_prints_and_saves_the_graph(cli, arguments):
    assert edges(cli("discover", "data.csv", *arguments.split(), "--json")) == [("A", "B", True), ("C", "B", True)]
    assert "C -> B" in cli("discover", "data.csv", *arguments.split(), "-o", "graph.dot").out
    assert [str(edge) for edge in io.read_graph("graph.dot").edges] == ["A -> B", "C -> B"]


def test_types_are_shown_and_can_be_declared(cli):
    shown = cli("discover", "wide.csv", "--method", "pc").out
    assert "Read as discrete: grade\n" in shown and "'patient_id' was set aside" in shown
    declared = cli("discover", "wide.csv", "--method", "pc", "--continuous", "grade,patient_id", "--json").json
    assert declared["test"] == "fisher-z" and "patient_id" in declared["variables"]


def test_columns_narrow_the_data_the_scores_and_the_knowledge(cli):
    chosen = ["wide.csv", "--columns", "A, B", "--json"]
    assert edges(cli("discover", *chosen)) == [("A", "B", False)]
    assert edges(cli("discover", *chosen, "--scores", "scores.csv")) == [("A", "B", True)]
    assert edges(cli("discover", *chosen, "--knowledge", "known.txt")) == [("B", "A", True)]


def test_the_bootstrap_is_shown_and_seeded(cli):
    arguments = ["discover", "wide.csv", "--method", "pc", "--alpha", "0.2", "--bootstrap", "10"]
    assert "Shares are of 10 resamples" in cli(*arguments).out
    first, again, other = (cli(*arguments, "--json", "--seed", seed).json["bootstrap"] for seed in (1, 1, 2))
    assert first == again != other


def test_tied_orders_show_their_graphs(cli):
    pd.DataFrame(0, list("ABC"), list("ABC")).to_csv("tied.csv")
    shown = cli("discover", "data.csv", "--method", "ordered-pc", "--scores", "tied.csv").out
    assert "4 distinct graphs" in shown and "33%" in shown


def test_names_stay_text(cli):
    collider().set_axis(["[red]a", "\x1b[2Jb", "c, d"], axis=1).to_csv("odd.csv", index=False)
    shown = cli("discover", "odd.csv", "--method", "pc", "--columns", '[red]a,\x1b[2Jb,"c, d"').out
    assert "[red]a -> " in shown and "c, d -> " in shown and "\x1b" not in shown


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--method ordered-pc", "add --scores"),
        ("--method pc --scores scores.csv", "--scores does not apply"),
        ("--max-depth 2", "--max-depth does not apply to --method search"),
        ("--columns A,grde", "did you mean 'grade'"),
        ("--columns A,B --knowledge misspelt.txt", "did you mean 'grade'"),
        ("--discrete A --continuous A", "both"),
        ("--jobs 2", "add --bootstrap"),
        ("-o wide.csv", "also an input"),
        ("-o graph.xyz", "no graph format"),
    ],
)
def test_bad_input_is_one_sentence(cli, arguments, message):
    outcome = cli("discover", "wide.csv", *arguments.split())
    assert (outcome.code, outcome.out) == (1, "") and message in outcome.err
