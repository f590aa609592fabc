"""Data tables in and out, in every format that we read."""

import csv
import io
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import pandas as pd

from causalorder import progress
from causalorder.errors import InputError
from causalorder.io import labelled, workbooks
from causalorder.io.cells import guarded
from causalorder.io.columns import typed
from causalorder.io.files import MAX_DATA_MB, FilePath, parsing, reading, write_atomically
from causalorder.io.sheets import Sheet, read_sheet
from causalorder.names import require_known

_PARQUET = (".parquet", ".pq")


def read_table(path: FilePath, columns: Sequence[str] | None = None) -> pd.DataFrame:
    """Read data from delimited text, a workbook, Parquet, Stata, SPSS or SAS. The suffix tells which.

    Args:
        path: The file.
        columns: Read only these, so that a fault in another column does not matter.
    """
    with reading(path, MAX_DATA_MB) as file:
        suffix = file.suffix.lower()
        if suffix in labelled.FORMATS:
            wanted = _chosen(list(labelled.read_labels(file)), columns)
            return labelled.read_data(file, wanted)[wanted]
        if suffix in _PARQUET:
            with parsing("Parquet"):
                frame = pd.read_parquet(file)
            return frame[_chosen(list(frame.columns), columns)]
        return _from_sheet(read_sheet(file), columns)


def _chosen(header: Sequence[str], columns: Sequence[str] | None) -> list[str]:
    if columns is not None:
        require_known(columns, [name for name in header if name], "The column", "the table")
        wanted = list(dict.fromkeys(columns))
    else:
        wanted = list(header)
        if wanted and not wanted[0]:
            progress.notice("The first column has no name, so it is taken for row labels and left out.")
            del wanted[0]
        if "" in wanted:
            raise InputError(f"Column number {header.index('', 1) + 1} has values but no name; name it or remove it.")
    return wanted


def _from_sheet(sheet: Sheet, columns: Sequence[str] | None) -> pd.DataFrame:
    if sheet.short:
        raise InputError(f"Line {sheet.short[0]} has fewer cells than the header; give it one for each column.")
    cells = dict(zip(sheet.header, zip(*sheet.rows)))
    marks = cache(sheet.decimal_marks)
    return pd.DataFrame(
        {
            name: typed(
                pd.Series(cells[name], name=name, dtype=object),
                lambda row: f"on line {sheet.lines[row]}",
                file_marks=marks,
                plain=sheet.plain,
            )
            for name in _chosen(sheet.header, columns)
        }
    )


def write_table(frame: pd.DataFrame, path: FilePath) -> None:
    """Write a table, without its index, as .csv, .tsv, .xlsx or .parquet. Text stays text in a spreadsheet."""
    if Path(path).suffix.lower() in _PARQUET:
        write_atomically(path, frame.to_parquet(index=False))
    else:
        cells = frame.astype(object).where(frame.notna(), None)
        write_rows([[str(name) for name in frame.columns], *cells.to_numpy().tolist()], path)


def write_rows(rows: Sequence[Sequence[object]], path: FilePath) -> None:
    """Write rows as .xlsx or delimited text. None is a blank, and floats in text keep every digit."""
    suffix = Path(path).suffix.lower()
    if suffix == ".xlsx":
        write_atomically(path, workbooks.workbook_bytes(rows))
        return
    if suffix not in (".csv", ".tsv", ".txt", ""):
        raise InputError(f"This table cannot be written as {suffix}; end the name with .csv, .tsv or .xlsx.")
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t" if suffix == ".tsv" else ",")
    writer.writerows([guarded(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    write_atomically(path, text.getvalue())
