"""The checked table: what counts as a variable, of which type, and its moments."""

import datetime
import tracemalloc

import numpy as np
import pandas as pd
import pytest

from causalorder.data.frames import as_frame
from causalorder.data.schema import Schema
from causalorder.data.table import DataTable
from causalorder.errors import InputError

ROWS = 60


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_types_follow_the_values(rng):
    frame = pd.DataFrame(
        {
            "float": rng.normal(size=ROWS),
            "age": rng.integers(20, 80, ROWS),
            "nullable": pd.array([None, *rng.integers(20, 80, ROWS - 1)], dtype="Int64"),
            "digits": rng.normal(size=ROWS).astype(str),
            "code": rng.integers(0, 3, ROWS),
            "halves": rng.choice([0.5, 1.5], ROWS),
            "text": rng.choice(["b", "a", " "], ROWS),
            "flag": rng.random(ROWS) < 0.5,
            "graded": pd.Categorical(rng.choice(["low", "high"], ROWS), ["low", "unused", "high"]),
        }
    )
    table = DataTable.of(frame)
    assert sorted(table.labels) == ["code", "flag", "graded", "halves", "text"]
    assert table.levels("graded") == ("low", "high")
    assert table.levels("text") == ("a", "b")
    assert table.codes("text").tolist() == frame.text.map({"a": 0, "b": 1, " ": -1}).tolist()
    assert table.missing == {"nullable": 1, "text": (frame.text == " ").sum()}
    declared = DataTable.of(Schema(frame).declaring({"code": "continuous", "age": "discrete"})).types
    assert (declared["code"], declared["age"]) == ("continuous", "discrete")


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("Unnamed: 0", np.linspace(0, 1, ROWS)),
        ("", range(ROWS)),
        ("serial", np.random.default_rng(0).permutation(ROWS) + 1001),
        ("patient_id", np.arange(ROWS) // 2 * 9973),
        ("who", [f"p{i}" for i in range(ROWS)]),
        ("seen", pd.date_range("2020", periods=ROWS, tz="Europe/Paris")),
        ("seen", [f"{1 + i % 5}/3/2020" for i in range(ROWS)]),
        ("seen", [datetime.date(2020, 1, 1 + i % 9) for i in range(ROWS)]),
    ],
)
def test_row_labels_are_set_aside_unless_asked_for(rng, name, cells):
    frame = pd.DataFrame({name: cells, "x": rng.normal(size=ROWS)})
    table = DataTable.of(frame)
    assert table.names == ("x",)
    assert len(table.set_aside) == 1
    assert len(DataTable.of(frame, columns=as_frame(frame).columns.tolist()).names) == 2


def test_measurements_that_look_like_labels_stay(rng):
    frame = pd.DataFrame({"income": rng.choice(10**6, ROWS, replace=False), "lipid": rng.integers(0, 99, ROWS)})
    assert DataTable.of(frame).set_aside == {}


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (pd.DataFrame({"x": [*map(str, range(0, 900, 30)), "<5"]}), {}, "'x' should hold numbers but holds '<5'"),
        (pd.DataFrame({"x": ["a", "b", "a"]}), {"column_types": "continuous"}, "holds 'a'"),
        (pd.DataFrame({"age": [1.5, 2]}), {"column_types": {"agee": "discrete"}}, "did you mean 'age'"),
        (pd.DataFrame({"x": [1.5, 2]}), {"column_types": {"x": "ordinal"}}, "'ordinal'"),
        (pd.DataFrame([[1, 2]], columns=["x", "x"]), {}, "more than once"),
        (pd.DataFrame({"x": [1.5, np.inf, 2]}), {}, "'x' holds an infinite"),
        (pd.DataFrame({"x": []}), {}, "no rows"),
        ("data.csv", {}, "not str"),
    ],
)
def test_bad_tables_are_refused(data, options, message):
    with pytest.raises(InputError, match=message):
        DataTable.of(Schema(data).declaring(options.get("column_types"))).complete()


def test_polars_and_arrays_read_like_pandas(rng):
    polars = pytest.importorskip("polars")
    cells = {"b": [1.5, None, 2.5, 4.0], "a": ["x", "y", None, "x"], "c": [True, None, False, True]}
    np.testing.assert_array_equal(DataTable.of(polars.DataFrame(cells)).matrix(), DataTable.of(cells).matrix())
    assert DataTable.of(rng.normal(size=(9, 2))).names == ("0", "1")


@pytest.mark.parametrize("rows", [3, 17, 200_001])
def test_covariance_is_accurate_far_from_the_origin(rng, rows):
    values = rng.normal(size=(rows, 3)) @ rng.normal(size=(3, 3)) + 1e7
    table = DataTable.of(pd.DataFrame(values, columns=["c", "a", "b"]))
    np.testing.assert_allclose(table.covariance, np.cov(values[:, [1, 2, 0]].T, ddof=0), rtol=1e-7)


@pytest.mark.skipif(pd.__version__.startswith("2."), reason="pandas 2 copies columns when it selects them")
def test_checks_and_moments_do_not_copy_the_table(rng):
    frame = pd.DataFrame({f"x{i}": rng.normal(size=400_000) for i in range(10)} | {"g": rng.integers(0, 2, 400_000)})
    tracemalloc.start()
    table = DataTable.of(frame)
    table.check_informative()
    assert table.correlation.shape == (11, 11)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.6 * frame.memory_usage().sum()


def test_constant_and_collinear_columns_are_named(rng):
    frame = pd.DataFrame(rng.normal(size=(ROWS, 4)), columns=list("abcd")).assign(g=rng.integers(0, 3, ROWS))
    assert DataTable.of(frame).collinear_columns() == []
    assert DataTable.of(frame.assign(k=0.1, e=np.nan)).constant_columns() == ["e", "k"]
    assert DataTable.of(frame.assign(s=1e6 * frame.a - frame.c * 1e5)).collinear_columns() == ["a", "c", "s"]
    assert DataTable.of(frame.assign(s=frame.a - frame.c).mask(np.eye(ROWS, 6) > 0)).collinear_columns() == list("acs")
    assert DataTable.of(frame.assign(h=frame.g.map({0: "z", 1: "x", 2: "y"}))).collinear_columns() == ["g", "h"]


def test_a_wide_table_is_not_collinear_for_being_wide(rng):
    wide = rng.normal(size=(10, 30))
    assert DataTable.of(wide).collinear_columns() == []
    wide[:, 7] = 2 * wide[:, 3]
    assert DataTable.of(wide).collinear_columns() == ["3", "7"]
