"""A column has one type, whichever engine reads it and however long its file is."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import causalorder as co
from causalorder.data.schema import Schema

NAMES = ["children", "t", "y"]
SCORES = pd.DataFrame(np.triu(np.ones((3, 3)), 1), NAMES, NAMES)


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    children = rng.integers(0, 7, 2000)
    t = 1 * (rng.logistic(size=2000) > children % 2)
    return pd.DataFrame({"children": children, "t": t, "y": t + children % 2 + rng.normal(size=2000)})


def study_of(data, treatment="t", **estimation):
    return co.run_study(
        dict(zip(NAMES, NAMES, strict=True)),
        data,
        treatment=treatment,
        outcome="y",
        scores=SCORES,
        knowledge=co.Knowledge(tiers=[[name] for name in NAMES]),
        estimation={"estimator": "regression", **estimation},
    )


@pytest.mark.parametrize(
    ("estimation", "kind", "term"),
    [({}, "discrete", "C(children)"), ({"continuous": ["children"]}, "continuous", "children")],
)
def test_a_small_count_has_one_type_for_the_graph_and_the_effect(data, estimation, kind, term):
    study = study_of(data, **estimation)
    assert study.graph.column_types_["children"] == kind
    assert study.effect.estimate == approx(smf.ols(f"y ~ t + {term}", data).fit().params["t"])


def test_a_small_count_as_the_treatment_is_a_dose_for_both(data):
    study = study_of(data, treatment="children")
    assert (study.graph.column_types_["children"], study.effect.headline.contrasts) == ("continuous", ("per unit",))


def test_a_column_is_typed_once_and_only_if_it_is_wanted(data):
    schema = Schema(data.assign(bad=1j))
    assert schema["children"] is schema.declaring({"y": "continuous"}).select(NAMES)["children"]
    with pytest.raises(co.InputError, match="complex"):
        schema["bad"]


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        ([f"{i:03}" for i in range(30)], "discrete"),
        ([f"{i}.5" for i in range(30)], "continuous"),
        ([*map(str, range(29)), "?"], "continuous"),
    ],
)
def test_text_is_numbers_only_if_it_holds_measurements(cells, kind):
    assert (Schema({"x": cells * 3})["x"].labels is None) == (kind == "continuous")


CELLS = [
    *(
        "",
        "NA",
        "?",
        ".",
        "1",
        "+2",
        "-3",
        "007",
        "0x1A",
        "1e3",
        "9007199254740993",
        "1.5",
        "1.234",
        "2,5",
        "inf",
        "5%",
    ),
    *(
        "true",
        "FALSE",
        "male",
        "Male",
        " padded ",
        "two\nlines",
        'a "quote"',
        "'=1",
        "2024-01-15",
        "10:30",
        "15/01/2024",
    ),
]


@given(st.lists(st.sampled_from(CELLS), min_size=2, max_size=3), st.sampled_from(",;\t"))
def test_a_file_reads_the_same_at_any_length(tmp_path_factory, cells, separator):
    def read(copies):
        path = tmp_path_factory.mktemp("table") / "data.csv"
        pd.DataFrame({"x": cells * copies, "y": "filler text"}).to_csv(path, sep=separator, index=False)
        try:
            column = co.io.read_table(path)["x"]
        except co.InputError as error:
            return str(error).partition(": ")[2]
        return str(column.dtype), column[: len(cells)].astype(str).tolist()

    assert read(10) == read(12_000)
