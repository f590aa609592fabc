"""Data tables: every ordinary way of saving one gives the same frame, and what is ambiguous is refused."""

import gzip

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given
from hypothesis import strategies as st

from causalorder import InputError, io
from causalorder.data.numbers import readings
from causalorder.runtime import progress

HEADER = ["city", "age", "bmi", "smoker", "visit"]
ROWS = [
    ["Zürich", "34", "22.5", "true", "2024-01-15"],
    ["Köln", "51", "27.125", "false", "2024-02-03"],
    ["New York", "47", "", "true", "2024-03-28"],
    ["", "29", "-0.25", "false", "2024-04-09"],
]
CLEAN = pd.DataFrame(
    {
        "city": ["Zürich", "Köln", "New York", None],
        "age": [34, 51, 47, 29],
        "bmi": [22.5, 27.125, np.nan, -0.25],
        "smoker": [True, False, True, False],
        "visit": pd.to_datetime([row[4] for row in ROWS]),
    }
)


def joined(rows, separator=",", end="\n"):
    return "".join(separator.join(row) + end for row in rows)


def with_commas(rows):
    return [[cell.replace(".", ",") for cell in row] for row in rows]


VARIANTS = {
    "plain": lambda rows: joined(rows).encode(),
    "tabs": lambda rows: joined(rows, "\t").encode(),
    "bars": lambda rows: joined(rows, "|").encode(),
    "german excel": lambda rows: joined(with_commas(rows), ";", "\r\n").encode("cp1252"),
    "unicode text": lambda rows: joined(with_commas(rows), "\t", "\r\n").encode("utf-16"),
    "byte-order mark": lambda rows: joined(rows).encode("utf-8-sig"),
    "old mac": lambda rows: joined(rows, end="\r").encode(),
    "declared separator": lambda rows: ("sep=;\n" + joined(rows, ";")).encode(),
    "titles": lambda rows: ("Cohort, 2024\nBy site, sex and age\n\n" + joined(with_commas(rows), ";")).encode(),
    "padded titles": lambda rows: ("Cohort,,,,\nExported:,today,,,\n,,,,\n" + joined(rows)).encode(),
    "note below": lambda rows: (joined(rows) + ",,,,\nSource: the registry,,,,\n").encode(),
    "comments": lambda rows: ("# made today\n" + joined(rows[:3]) + "# site 2\n" + joined(rows[3:])).encode(),
    "blank rows": lambda rows: joined(rows, end="\n,,,,\n\n").encode(),
    "blank columns": lambda rows: joined([["", *row, "", ""] for row in rows]).encode(),
    "stray spaces": lambda rows: joined([[f" {cell}\xa0" for cell in row] for row in rows]).encode(),
    "spaced quotes": lambda rows: joined([[f'"{cell}"' for cell in row] for row in rows], ", ").encode(),
    "quoted commas": lambda rows: joined([[f'"{cell}"' for cell in row] for row in with_commas(rows)]).encode(),
    "index": lambda rows: joined([[str(i or ""), *row] for i, row in enumerate(rows)]).encode(),
    "r row names": lambda rows: joined([rows[0], *([f"r{i}", *row] for i, row in enumerate(rows[1:]))], "\t").encode(),
    "na": lambda rows: joined([[cell or "NA" for cell in row] for row in rows]).encode(),
    "repeated header": lambda rows: joined([*rows[:3], rows[0], *rows[3:]]).encode(),
    "fenced": lambda rows: f"```csv\n{joined(rows)}```\n".encode(),
}


def read(tmp_path, content, name="data.csv", **options):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return io.read_table(tmp_path / name, **options)


def assert_same(frame, expected):
    assert [dtype.kind for dtype in frame.dtypes] == [dtype.kind for dtype in expected.dtypes]
    pd.testing.assert_frame_equal(frame.astype(expected.dtypes), expected, check_exact=True)


class Listener(list):
    notice = list.append


@pytest.mark.parametrize("copies", [1, 600], ids=["short", "long"])
@pytest.mark.parametrize("variant", VARIANTS)
def test_ordinary_variants_give_the_clean_table(tmp_path, variant, copies):
    frame = read(tmp_path, VARIANTS[variant]([HEADER, *ROWS * copies]))
    assert_same(frame, pd.concat([CLEAN] * copies, ignore_index=True))


@pytest.mark.parametrize("copies", [1, 6000], ids=["short", "long"])
@pytest.mark.parametrize(
    ("header", "rows", "expected"),
    [
        ("x;y", "1.234;0,5\n2.500;1,5\n", [1234, 2500]),
        ("x;y", "1.234;0.5\n2.500;1.5\n", [1.234, 2.5]),
        ("x,y", "1.234,100\n2.500,200\n", [1.234, 2.5]),
        ("x,y", '"1,234",0.5\n17,1.5\n', [1234, 17]),
        ("x;y", "1.234,5;1\n1 000;2\n", [1234.5, 1000]),
        ("x,y", "12.5%,100\n7%,200\n", [0.125, 0.07]),
        ("x,y", "$1200.50,1\n(3),2\n", [1200.5, -3]),
        ("x,y", "\u22121.5,100\n.,200\n", [-1.5, np.nan]),
        ("x y", "1.5   100\n2.25  200\n", [1.5, 2.25]),
    ],
)
def test_numbers_are_read_in_the_notation_that_the_file_proves(tmp_path, header, rows, expected, copies):
    np.testing.assert_array_equal(read(tmp_path, f"{header}\n{rows * copies}")["x"], expected * copies)


@pytest.mark.parametrize("copies", [1, 6000], ids=["short", "long"])
@pytest.mark.parametrize(
    ("header", "rows", "last", "message"),
    [
        ("x;y", "1.234;100\n2.500;200\n", "", r"'1\.234' under 'x'.* could be 1\.234 or 1234"),
        ("x,y", '"1,234",100\n17,200\n', "", r"'1,234' under 'x'.* could be"),
        ("x,y", "1.5,100\n2.5,200\n", "about 3,1\n", r"'about 3' under 'x'.* text in a column of numbers"),
        ("x,y", "0,1000\n1,2000\n", "yes,1\n", r"'yes' under 'x'"),
        ("x,y", "5%,1000\n0.5,2000\n", "", "is a percentage but"),
        ("x,y", "1,1000\n2,2000\n", "3,4,5\n", "has 3 cells and the header has 2"),
        ("x,y,z", "1,10,100\n2,20,200\n", "3,4\n", "fewer cells than the header"),
        ("x,y", "1,aaaa\n2,bbbb\n", '3,"c\n4,d\n5,e\n', "quotation mark on line .* never closed"),
        ("x,x", "1,1000\n2,2000\n", "", "Two columns are headed 'x'"),
        ("x,,z", "1,10,100\n2,20,200\n", "", "Column number 2 has values but no name"),
        ("0.5,male", "1.5,male\n2.5,female\n", "", "add a header row"),
        ("site,y", "north,1\nsouth,2\n", "Total,3\n", "'Total', is a summary"),
    ],
)
def test_what_cannot_be_read_safely_is_refused(tmp_path, header, rows, last, message, copies):
    with pytest.raises(InputError, match=message):
        read(tmp_path, f"{header}\n{rows * copies}{last}")


def test_a_fault_in_a_column_that_is_not_wanted_does_not_matter(tmp_path):
    text = "x,y\n1.5,1\n2.5,2\noops,3\n"
    assert read(tmp_path, text, columns=["y"]).to_dict("list") == {"y": [1, 2, 3]}
    with pytest.raises(InputError, match="did you mean 'y'"):
        read(tmp_path, text, columns=["Y"])


def test_categories_keep_their_meaning(tmp_path):
    text = "sex,gene,drinks,children\nMale,AA,None,0\nmale,Aa,Some,3+\nMale,aa,NA,1\nFemale,AA,Some,3+\n"
    with progress.watching(heard := Listener()):
        frame = read(tmp_path, text).fillna("?")
    assert frame.to_dict("list") == {
        "sex": ["Male", "Male", "Male", "Female"],
        "gene": ["AA", "Aa", "aa", "AA"],
        "drinks": ["None", "Some", "?", "Some"],
        "children": ["0", "3+", "1", "3+"],
    }
    assert "'male' is read as 'Male'" in heard[0]
    assert "'3+' among numbers" in heard[1]


def test_a_date_is_read_only_if_it_has_one_meaning(tmp_path):
    frame = read(tmp_path, "a,b,c\n01/02/2024,01/02/2024,1 Feb 2024\n03/04/2024,15/04/2024,15 Apr 2024\n")
    assert frame["a"].tolist() == ["01/02/2024", "03/04/2024"]
    assert frame["b"].tolist() == frame["c"].tolist() == [pd.Timestamp("2024-02-01"), pd.Timestamp("2024-04-15")]


def test_one_accent_at_the_end_of_a_large_windows_file(tmp_path):
    frame = read(tmp_path, b"x,city\n" + b"1,Llanfairpwllgwyngyll\n" * 500_000 + "2,Köln\n".encode("cp1252"))
    assert frame["city"].iloc[-1] == "Köln"


@given(st.floats(allow_nan=False, allow_infinity=False, width=32), st.sampled_from([".,", ",.", ", ", ".'"]))
def test_any_formatted_number_has_its_true_reading(value, marks):
    text = f"{value:,.2f}".translate(str.maketrans(".,", marks))
    assert readings(text) == {marks[0]: float(f"{value:.2f}")}


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".parquet"])
def test_written_tables_come_back(tmp_path, suffix):
    frame = CLEAN.assign(**{"=SUM(A1)": ["@x", "-y", "+z", "a,b"], "dose": [1.234, 2.345, 3.456, 4.567]})
    io.write_table(frame, tmp_path / f"data{suffix}")
    assert_same(io.read_table(tmp_path / f"data{suffix}"), frame)


def test_gzip(tmp_path):
    assert_same(read(tmp_path, gzip.compress(joined([HEADER, *ROWS]).encode()), "data.csv.gz"), CLEAN)


def test_a_workbook_with_a_cover_sheet_a_title_and_a_margin(tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame({"Read me": []}).to_excel(book, sheet_name="cover", index=False)
        CLEAN.to_excel(book, sheet_name="data", index=False, startrow=3, startcol=1)
        book.sheets["data"]["B1"] = "The cohort"
    with progress.watching(heard := Listener()):
        assert_same(io.read_table(tmp_path / "book.xlsx"), CLEAN)
    assert "reading 'data'" in heard[0]


@pytest.mark.parametrize(("suffix", "write"), [(".dta", pyreadstat.write_dta), (".sav", pyreadstat.write_sav)])
def test_value_labels_become_categories_in_the_order_of_their_codes(tmp_path, suffix, write):
    frame = pd.DataFrame({"smoke": [2, 1, 2], "age": [30, 99, 41]})
    labels = {"smoke": {1: "never", 2: "daily"}, "age": {99: "refused"}}
    write(frame, str(tmp_path / f"study{suffix}"), variable_value_labels=labels)
    with progress.watching(heard := Listener()):
        found = io.read_table(tmp_path / f"study{suffix}")
    assert found["smoke"].tolist() == ["daily", "never", "daily"]
    assert found["smoke"].cat.categories.tolist() == ["never", "daily"]
    assert found["age"].tolist() == [30, 99, 41]
    assert "refused" in heard[0]


@pytest.mark.parametrize("suffix", [".xlsx", ".parquet", ".dta", ".sav", ".xpt", ".sas7bdat", ".gz", ".csv"])
def test_a_damaged_file_is_named_in_our_error(tmp_path, suffix):
    with pytest.raises(InputError, match=f"broken{suffix}: This"):
        read(tmp_path, bytes(range(256)) * 4, f"broken{suffix}")


def test_public_tables_match_pandas(public_data):
    files = [file for file in (public_data / "tables").iterdir() if not file.stem.endswith(("graph", "knowledge"))]
    assert len(files) >= 4
    for file in files:
        blanks = {"keep_default_na": False, "na_values": ["", "NA"]}  # to pandas the category None is a blank
        assert_same(io.read_table(file), pd.read_csv(file, sep="," if file.suffix == ".csv" else "\t", **blanks))


def test_public_spss_and_sas_files(public_data):
    sas = public_data / "formats" / "TRIGLY_I.xpt"
    pd.testing.assert_frame_equal(io.read_table(sas), pd.read_sas(sas), atol=1e-9)
    assert io.read_table(public_data / "formats" / "electric.sav").shape == (240, 13)


def test_short_codes_keep_their_case_unless_they_are_plain_answers(tmp_path):
    frame = read(tmp_path, "h,a,sex,ill\nAB,A,M,No\nAb,a,m,no\naB,A,F,Yes\nab,a,f,yes\n")
    assert frame.nunique().tolist() == [4, 2, 2, 2]


@pytest.mark.parametrize("copies", [150, 9000])
def test_a_summary_label_stands_once_near_the_end(tmp_path, copies):
    text = "surgery,y\n" + "partial,1.5\n" * copies + "total,2.5\n" * copies
    assert len(read(tmp_path, text)) == 2 * copies
    with pytest.raises(InputError, match="'Mean', is a summary"):
        read(tmp_path, text + "Mean,2.0\nSD,0.5\n" + ",\n" * 20)


@pytest.mark.parametrize("copies", [15, 9000])
def test_text_without_a_header_is_refused_and_joined_files_are_not(tmp_path, copies):
    rows = "yes,north\nno,south\n" * copies
    with pytest.raises(InputError, match="add a header row"):
        read(tmp_path, rows)
    assert len(read(tmp_path, f"smokes,region\n{rows}" * 3)) == 6 * copies


def test_times_in_several_zones_stay_text(tmp_path):
    times = ["2024-01-15T10:00+01:00", "2024-07-15T10:00+02:00"]
    assert read(tmp_path, f"t,y\n{times[0]},1\n{times[1]},2\n")["t"].tolist() == times
