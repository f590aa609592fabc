"""Data tables in and out, in every format that we read."""

import csv
import gzip
import io
import mmap
from collections.abc import Collection, Sequence
from functools import cache
from itertools import islice
from pathlib import Path

import pandas as pd

from causalorder.errors import InputError
from causalorder.io import labelled, workbooks
from causalorder.io.cells import guarded
from causalorder.io.columns import LAST_ROWS, check_header, check_last_rows, chosen, typed
from causalorder.io.files import MAX_DATA_MB, MAX_TEXT_MB, FilePath, decode, parsing, reading, write_atomically
from causalorder.io.numbers import number_text
from causalorder.io.sheets import (
    HEAD_CHARACTERS,
    HEAD_ROWS,
    Sheet,
    find_separator,
    parse_sheet,
    read_sheet,
    sheet_of,
    split_rows,
)

_PARQUET = (".parquet", ".pq")
_SMALL_BYTES = 50_000
_MAPPED_BYTES = 5_000_000


def read_table(path: FilePath, columns: Sequence[str] | None = None) -> pd.DataFrame:
    """Read data from delimited text, a workbook, Parquet, Stata, SPSS or SAS. The suffix tells which.

    Args:
        path: The file.
        columns: Read only these, so that a fault in another column does not matter.
    """
    with reading(path, MAX_DATA_MB) as file:
        suffix = file.suffix.lower()
        if suffix in labelled.FORMATS:
            wanted = chosen(read_header(file), columns)
            return labelled.read_data(file, wanted)[wanted]
        if suffix in _PARQUET:
            with parsing("Parquet"):
                return pd.read_parquet(file, columns=chosen(read_header(file), columns))
        if suffix in workbooks.SUFFIXES:
            return _from_sheet(read_sheet(file), columns)
        content = _content(file)
        if len(content) > _SMALL_BYTES:
            from causalorder.io.regular import read_regular

            if (frame := read_regular(content, columns)) is not None:
                return frame
        if len(content) > MAX_TEXT_MB * 10**6:
            raise InputError(
                f"Its rows differ in length or quoting, and such a file is read only up to {MAX_TEXT_MB} MB; "
                "give every row a cell for each column, and remove notes below the table."
            )
        return _from_sheet(parse_sheet(decode(bytes(content))), columns)


def read_table_for(path: FilePath, names: Collection[str | None]) -> pd.DataFrame:
    """The whole table or, if it has a fault, just those of `names` that it holds: other columns should not matter."""
    try:
        return read_table(path)
    except InputError:
        with reading(path, MAX_DATA_MB) as file:
            present = [name for name in read_header(file) if name in names]
        if not present:
            raise
        return read_table(path, present)


def read_header(file: Path) -> list[str]:
    """The column names of a table, whatever its cells hold."""
    if file.suffix.lower() in labelled.FORMATS:
        return list(labelled.read_labels(file))
    if file.suffix.lower() in _PARQUET:
        from pyarrow import parquet

        with parsing("Parquet"):
            return parquet.read_schema(file).empty_table().to_pandas().columns.tolist()
    if file.suffix.lower() in workbooks.SUFFIXES:
        return read_sheet(file).header
    head = decode(bytes(_content(file)))[: 50 * HEAD_CHARACTERS]
    separator = find_separator(head)
    return sheet_of(islice(split_rows(head, separator), HEAD_ROWS), separator=separator).header


def _content(file: Path) -> bytes | mmap.mmap:
    if file.suffix.lower() != ".gz":
        with file.open("rb") as stream:
            is_large = file.stat().st_size > _MAPPED_BYTES
            return mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) if is_large else stream.read()
    with parsing("a gzip file"), gzip.open(file) as stream:
        content = stream.read(MAX_DATA_MB * 10**6)
        if stream.read(1):
            raise InputError(f"It unpacks to more than the limit of {MAX_DATA_MB:,} MB; keep fewer rows or columns.")
    return content


def _from_sheet(sheet: Sheet, columns: Sequence[str] | None) -> pd.DataFrame:
    if not sheet.rows:
        raise InputError("There is a header but no row under it; give a table with a row for each observation.")
    if sheet.short:
        raise InputError(f"Line {sheet.short[0]} has fewer cells than the header; give it one for each column.")
    check_header(sheet.header, sheet.rows[0])
    check_last_rows(sheet.rows[-LAST_ROWS:], lambda i, label: sum(row[i] == label for row in sheet.rows))
    cells = dict(zip(sheet.header, zip(*sheet.rows, strict=True), strict=True))
    marks = cache(sheet.decimal_marks)

    def converted(name: str) -> pd.Series:
        column = pd.Series(cells[name], name=name, dtype=object)
        return typed(column, lambda row: f"on line {sheet.lines[row]}", file_marks=marks, plain=sheet.plain)

    return pd.DataFrame({name: converted(name) for name in chosen(sheet.header, columns)})


def write_table(frame: pd.DataFrame, path: FilePath) -> None:
    """Write a table, without its index, as .csv, .tsv, .xlsx or .parquet. Text stays text in a spreadsheet."""
    if Path(path).suffix.lower() in _PARQUET:
        write_atomically(path, frame.to_parquet(index=False))
    else:
        cells = frame.astype(object).where(frame.notna(), None)
        write_rows([[str(name) for name in frame.columns], *cells.to_numpy().tolist()], path)


def write_rows(rows: Sequence[Sequence[object]], path: FilePath) -> None:
    """Write rows as .xlsx or delimited text. None is a blank, and floats in text keep every digit."""
    suffix = rows_format(path)
    if suffix == ".xlsx":
        write_atomically(path, workbooks.workbook_bytes(rows))
        return
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t" if suffix == ".tsv" else ",")
    writer.writerows(map(_cell, row) for row in rows)
    # Without a byte-order mark, Excel takes UTF-8 for Windows-1252.
    content = text.getvalue()
    write_atomically(path, content.encode("utf-8" if content.isascii() else "utf-8-sig"))


def rows_format(path: FilePath) -> str:
    """The suffix, if `write_rows` can write it."""
    if (suffix := Path(path).suffix.lower()) not in (".csv", ".tsv", ".txt", ".xlsx", ""):
        raise InputError(f"This table cannot be written as {suffix}; end the name with .csv, .tsv or .xlsx.")
    return suffix


def _cell(value: object) -> object:
    if isinstance(value, float):
        return number_text(value)
    return guarded(value) if isinstance(value, str) else value
