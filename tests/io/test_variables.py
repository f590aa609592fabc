"""Variables from tables, code books and labels, and the command that starts a table."""

import pandas as pd
import pyreadstat
import pytest

from causalorder import InputError, Knowledge, io

DESCRIBED = {"NA": "Sodium, in serum", "age": "Age at entry"}


@pytest.mark.parametrize(
    "text",
    [
        'name,description\nage,Age at entry\nNA,"Sodium, in serum"\n',
        "Our study, second wave\n\n NAME ;Description ;Unit\nage; Age at entry;years\n;;\nNA;Sodium, in serum\n",
        "Variable label\tVariable\nAge at entry\tage\nSodium, in serum\tNA\n",
        "variable;what it is\nage;Age at entry\nNA;Sodium, in serum\n",
    ],
)
def test_tables_and_code_books(saved, text):
    assert io.read_variables(saved(text)).descriptions == DESCRIBED


def test_a_code_book_without_a_header_needs_named_columns(saved):
    file = saved("age;Age at entry\nNA;Sodium, in serum\nid;Number\n")
    assert io.read_variables(file, ["age", "NA"]).descriptions == DESCRIBED
    with pytest.raises(InputError, match="needs a header with name and description"):
        io.read_variables(file)


def test_columns_keep_their_tiers_and_excuse_other_rows(saved):
    file = saved("name,description,tier\na,First,1\nb,,2\nc,Third,10\nd,Any time\n")
    assert io.read_variables(file, ["c", "a", "d"]).knowledge == Knowledge(tiers=[["a"], ["c"]])
    with pytest.raises(InputError, match="'b' has a blank description"):
        io.read_variables(file)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,description\nage,Age, in years\nsex,Sex\n", "Line 2 has 3 cells"),
        ("name,description,tier\nage,Age, in years\nsex,Sex,1\n", "'in years' under 'tier' on line 2"),
        ("name,description\nage,Age\nage,Years\n", "'age' occurs more than once"),
        ("name,description,teir\nage,Age,1\nsex,Sex,2\n", "'teir' looks meant for tiers"),
        ('name,description\nage,"Age\nsex,Sex\nbmi,"Mass, scaled"\n', "line 2 is never closed"),
    ],
)
def test_faults_are_named(saved, text, message):
    with pytest.raises(InputError, match=message):
        io.read_variables(saved(text))


def test_a_redcap_dictionary_gives_the_exported_columns(saved):
    text = (
        'Variable / Field Name,Form Name,Field Type,Field Label,"Choices, Calculations, OR Slider Labels"\n'
        "intro,visit,descriptive,Welcome,\n"
        "age,visit,text,<b>Age</b> &lt; 90,\n"
        'drugs,visit,checkbox,Drugs,"1, Aspirin | -9, Other, named"\n'
    )
    assert io.read_variables(saved(text)).descriptions == {
        "age": "Age < 90",
        "drugs": "Drugs",
        "drugs___1": "Drugs: Aspirin",
        "drugs____9": "Drugs: Other, named",
    }


@pytest.fixture
def study(tmp_path):
    frame = pd.DataFrame({"age": [30.0], "smoke": [1.0], "x9": [2.0]})
    pyreadstat.write_dta(frame, str(tmp_path / "study.dta"), column_labels={"age": "Âge", "smoke": "Smokes"})
    return tmp_path / "study.dta"


def test_labels_describe_a_stata_file(study):
    assert io.read_variables(study, ["smoke", "age"]).descriptions == {"age": "Âge", "smoke": "Smokes"}
    with pytest.raises(InputError, match="no label for x9"):
        io.read_variables(study)


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_init_writes_a_table_that_reads_back(cli, study, suffix):
    table = study.with_suffix(suffix)
    assert "2 of them described" in cli("init", study, "-o", table).out
    assert io.read_variables(table, ["age", "smoke"]) == io.read_variables(study, ["age", "smoke"])


def test_init_lists_columns_whatever_their_cells_hold(cli, saved, tmp_path):
    data = saved(',dose,"a, b",c\n0,1.5,1,1\n1,2.5,2,1\n2,oops,3,1\n')
    assert cli("init", data, "-o", tmp_path / "all.csv").code == 0
    assert (tmp_path / "all.csv").read_text() == 'name,description,tier\ndose,,\n"a, b",,\nc,,\n'
    cli("init", data, "-o", tmp_path / "some.csv", "--columns", 'c, "a, b"')
    assert (tmp_path / "some.csv").read_text() == 'name,description,tier\nc,,\n"a, b",,\n'


def test_init_keeps_what_was_typed(cli, study):
    table = study.with_name("variables.csv")
    table.write_text("an afternoon's work")
    assert "--force" in cli("init", study, "-o", table).err
    assert "also an input" in cli("init", table, "-o", table, "--force").err
    assert table.read_text() == "an afternoon's work"


def test_public_descriptions(public_data):
    formats = public_data / "formats"
    assert io.read_variables(formats / "electric.sav").descriptions["AGE"] == "AGE AT ENTRY"
    assert io.read_variables(formats / "TRIGLY_I.xpt").descriptions["LBXTR"] == "Triglyceride (mg/dL)"
    assert io.read_variables(formats / "longitudinal_dictionary.csv").descriptions["age"] == "Age (years)"
    for file in public_data.glob("studies/*/variables.csv"):
        assert set(io.read_graph(file.with_name("edges.csv")).nodes) <= set(io.read_variables(file).names)
