"""Slips with files: a wrong output name, scores for a graph, and Stata's missing mark."""

import numpy as np
import pandas as pd
import pytest

from causalorder import CausalGraph, io
from causalorder.data.table import DataTable

DATA = pd.DataFrame({"a": [1, 2, 3, 4], "b": [0.5, 1.5, 1.0, 2.5]})


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    io.write_graph(CausalGraph(edges=[("a", "b")]), "g.dagitty")
    io.write_scores(pd.DataFrame([[0, 0.9], [0.1, 0]], index=["a", "b"], columns=["a", "b"]), "s.json")
    io.write_table(DATA, "d.csv")


@pytest.mark.parametrize("suffix", [".csv", ".txt", ".xlsx"])
@pytest.mark.parametrize(
    "command",
    [
        "convert g.dagitty",
        "convert g.dagitty --format mermaid",
        "convert g.dagitty --format dot",
        "pool s.json s.json -o",
        "simulate g.dagitty -o",
        "simulate g.dagitty -o other.csv --truth",
    ],
)
def test_an_output_replaces_its_own_kind_but_not_data(cli, tmp_path, command, suffix):
    kept = tmp_path / f"kept{suffix}"
    io.write_table(DATA, kept)
    before = kept.read_bytes()
    assert "would be lost" in cli(*command.split(), kept).err
    assert kept.read_bytes() == before
    if "--format" not in command or suffix != ".xlsx":
        assert [cli(*command.split(), f"new{suffix}").code for _ in range(2)] == [0, 0]


@pytest.mark.parametrize("command", ["discover absent.csv", "ask absent.csv", "run absent.csv"])
def test_the_refusal_comes_before_the_work(cli, command):
    assert "would be lost" in cli(*command.split(), "-o", "d.csv").err


def test_compare_points_from_scores_to_orders(cli):
    assert "add --orders" in cli("compare", "s.json", "g.dagitty").err
    assert "--orders" not in cli("compare", "d.csv", "g.dagitty").err


@pytest.mark.parametrize("repeats", [2, 5000])
def test_a_lone_full_stop_is_missing_among_words(tmp_path, repeats):
    frame = pd.DataFrame({"married": ["yes", ".", "no"] * repeats, "x": np.arange(3 * repeats) / 2})
    frame.to_csv("dot.csv", index=False)
    assert io.read_table("dot.csv")["married"].isna().sum() == repeats
    assert DataTable.of(frame, columns=["married"]).missing == {"married": repeats}


@pytest.mark.parametrize(
    "measured",
    [lambda x: x.round(3), lambda x: x.astype("float32").astype(float), lambda x: np.log(abs(x).round(1) + 2)],
    ids=["decimals", "single precision", "transformed"],
)
def test_simulated_data_does_not_replace_measurements(cli, tmp_path, measured):
    kept = tmp_path / "kept.csv"
    io.write_table(pd.DataFrame(measured(np.random.default_rng(0).normal(size=(30, 2))), columns=["a", "b"]), kept)
    before = kept.read_bytes()
    assert "would be lost" in cli("simulate", "g.dagitty", "-o", kept).err
    assert kept.read_bytes() == before
