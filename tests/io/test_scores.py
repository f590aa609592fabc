"""Score files."""

import csv

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from causalorder import InputError, Knowledge, PairScores, io
from causalorder.answers.scores import Exchange
from tests.io.strategies import names

VERSION_1 = """{
"format": "causalorder-scores",
"version": 1,
"names": ["age", "tar"],
"scores": [[0.0, 0.75], [null, 0.0]],
"counts": [[0, 3], [0, 0]],
"knowledge": {"tiers": [["age"], ["tar"]], "before": [], "required": [["age", "tar"]], "forbidden": []},
"provenance": {"model": "hf:small", "wordings": ["Does {a} cause {b}?"]},
"exchanges": [{"cause": "age", "effect": "tar", "answers": [
  {"question": "Does age cause tar?", "reply": "Yes", "yes": 0.75, "citations": ["p. 4"]},
  {"question": "Is age a cause of tar?", "reply": "Hmm", "yes": null, "citations": []}]}]
}"""


def test_version_1_opens_and_is_written_back_without_loss(saved, folder):
    first = io.read_scores(saved(VERSION_1, "scores.json"))
    io.write_scores(first, folder / "again.json")
    for scores in (first, io.read_scores(folder / "again.json")):
        assert scores.names == ("age", "tar")
        np.testing.assert_array_equal(scores.values, [[0, 0.75], [np.nan, 0]])
        assert scores.counts.tolist() == [[0, 3], [0, 0]]
        assert scores.knowledge == Knowledge(tiers=[["age"], ["tar"]], required=[("age", "tar")])
        assert scores.provenance == {"model": "hf:small", "wordings": ["Does {a} cause {b}?"]}
        assert scores.exchanges == {
            ("age", "tar"): (
                Exchange("Does age cause tar?", "Yes", 0.75, ("p. 4",)),
                Exchange("Is age a cause of tar?", "Hmm", None),
            )
        }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (VERSION_1.replace('"version": 1', '"version": 2'), "version 2; upgrade"),
        (VERSION_1.replace('["age", "tar"],\n', '["age"],\n'), "a row and a column for each"),
        (VERSION_1[:200], "cannot be read as scores"),
        ("[1]", "does not hold scores"),
    ],
)
def test_other_json_is_refused(saved, text, message):
    with pytest.raises(InputError, match=message):
        io.read_scores(saved(text, "scores.json"))


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".json"])
@settings(max_examples=150)
@given(labels=st.lists(names, min_size=1, max_size=4, unique=True), data=st.data())
def test_any_names_and_floats_come_back_exactly(folder, suffix, labels, data):
    cells = st.floats(-1e300, 1e300) | st.sampled_from([np.nan, 1.234, 13 / 21])
    values = data.draw(st.lists(cells, min_size=len(labels) ** 2, max_size=len(labels) ** 2))
    scores = PairScores(tuple(labels), np.reshape(values, (len(labels), -1)))
    io.write_scores(scores, folder / f"scores{suffix}")
    found = io.read_scores(folder / f"scores{suffix}")
    assert found.names == scores.names
    np.testing.assert_array_equal(found.values, scores.values)


def test_names_stay_text_in_a_spreadsheet(folder):
    scores = PairScores(("007", "=SUM(A1)", "NA"), np.full((3, 3), np.nan))
    io.write_scores(scores, folder / "scores.csv")
    rows = list(csv.reader((folder / "scores.csv").read_text().splitlines()))
    assert rows[:2] == [["", "'007", "'=SUM(A1)", "NA"], ["'007", "0.0", "", ""]]
    io.write_scores(scores, folder / "scores.xlsx")
    header = openpyxl.load_workbook(folder / "scores.xlsx").active[1][1:]
    assert [(cell.value, cell.data_type) for cell in header] == [(name, "s") for name in scores.names]
    assert io.read_scores(folder / "scores.xlsx").names == scores.names


@pytest.mark.parametrize(
    "text",
    [
        ",a,b\na,,0.9\nb,0.25,\n",
        "cause/effect,b,a\na,0.9,-\nb,x,0.25\n",
        "Panel scores\n\n;A;B\nb;0,25;0\na;0;0,9\n",
        "a\tb\na\t0\t90%\nb\t25%\t0\n",
        "a,b,,remark\n0,0.9,a,sure\n0.25,0,b,\n",
        "Panel,2024,final\n Score ,EFFECT,Cause\n0.9,b,a\n0.25,a,b\n",
    ],
)
def test_ordinary_layouts_give_the_same_scores(saved, text):
    scores = io.read_scores(saved(text))
    assert (scores.names, scores.values.tolist()) == (("a", "b"), [[0, 0.9], [0.25, 0]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (",a,b\na,0,high\nb,0,0\n", "'high' for 'a' causing 'b' is not a number"),
        (";a;b\na;0;1.250\nb;2;0\n", "could be 1.25 or 1250"),
        (",age,b\naeg,0,1\nb,0,0\n", "'aeg' is not in the header; did you mean 'age'"),
        (",a,b,c\na,0,1,1\nb,0,0,1\n", "column 'c' has no row"),
        (",a,a\na,0,1\na,0,0\n", "'a' occurs more than once"),
        ("a,b\n0,1\n0,0\n", "same names in its header and first column"),
        ("cause,effect,score\na,b,1\na,b,0.5\n", "differs from another"),
    ],
)
def test_faults_are_named(saved, text, message):
    with pytest.raises(InputError, match=message):
        io.read_scores(saved(text))


def test_a_pair_absent_from_a_long_table_was_not_asked(saved):
    np.testing.assert_array_equal(io.read_scores(saved("cause,effect,score\na,b,1\n")).values, [[0, 1], [np.nan, 0]])


def test_an_array_is_named_by_position_and_never_unpickled(folder):
    array = np.arange(144.0).reshape(12, 12)
    np.save(folder / "scores.npy", array)
    assert io.read_scores(folder / "scores.npy").to_frame().loc["10", "2"] == array[10, 2]
    np.save(folder / "objects.npy", array.astype(object))
    with pytest.raises(InputError, match="cannot be read as a NumPy array"):
        io.read_scores(folder / "objects.npy")


def test_public_matrices_match_pandas(public_data):
    files = [*public_data.glob("studies/*/recorded/*.csv"), *public_data.glob("ordering/lolib*.csv")][::5]
    assert files
    for file in files:
        expected = PairScores.from_frame(pd.read_csv(file, index_col=0))
        pd.testing.assert_frame_equal(io.read_scores(file).to_frame(), expected.to_frame(), rtol=1e-14, atol=0)
