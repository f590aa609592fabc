"""Data tables in and out, in every format that we read."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike

from causalorder.data.cells import guarded
from causalorder.data.numbers import number_text, readings
from causalorder.data.schema import Schema
from causalorder.data.text import values_of
from causalorder.errors import InputError
from causalorder.io import labelled, workbooks
from causalorder.io.delimited import MAX_COLUMNS
from causalorder.io.files import MAX_DATA_MB, FilePath, parsing, reading, write_atomically
from causalorder.io.sheets import Sheet, read_sheet
from causalorder.runtime import progress
from causalorder.runtime.names import require_known

_PARQUET = (".parquet", ".pq")
_SUMMARY = re.compile(r"(?:(?:grand )?totals?|sum|mean|median|average):?", re.I)
_LAST_ROWS = 8
"""How far from the end a summary row is looked for: a mean may have a few more statistics under it."""
_ROWS_WORTH_THREADS = 20_000  # with fewer, starting them costs what they save


def read_table(path: FilePath, columns: Sequence[str] | None = None) -> pd.DataFrame:
    """Read data from delimited text, a workbook, Parquet, Stata, SPSS or SAS. The suffix tells which.

    Args:
        path: The file.
        columns: Read only these, so that a fault in another column does not matter.
    """
    with reading(path, MAX_DATA_MB) as file:
        header, read = _opened(file)
        return read(chosen(header, columns))


def read_schema(path: FilePath, wanted: Collection[str]) -> Schema:
    """The schema of a file, with the values of those `wanted` columns that it has, and only the names of the rest."""
    with reading(path, MAX_DATA_MB) as file:
        header, read = _opened(file)
        present = chosen(header, [name for name in header if name in wanted])
        return Schema(read(present), unread=[name for name in header if name and name not in wanted])


def read_header(file: Path) -> list[str]:
    """The column names of a table, whatever its cells hold."""
    if file.suffix.lower() in labelled.FORMATS:
        return list(labelled.read_labels(file))
    if file.suffix.lower() in _PARQUET:
        from pyarrow import parquet

        with parsing("Parquet"):
            return parquet.read_schema(file).empty_table().to_pandas().columns.tolist()
    return read_sheet(file, head_only=True).header


def chosen(header: Sequence[str], columns: Sequence[str] | None) -> list[str]:
    """The names to read: `columns`, or else all but an unnamed first column."""
    if len(header) > MAX_COLUMNS:
        raise InputError(f"There are {len(header):,} columns and the limit is {MAX_COLUMNS:,}; keep fewer.")
    if columns is not None:
        require_known(columns, [name for name in header if name], "The column", "the table")
    elif "" in header[1:]:
        raise InputError(f"Column number {header.index('', 1) + 1} has values but no name; name it or remove it.")
    elif "" in header:
        progress.notice("The first column has no name, so it is taken for row labels and left out.")
    wanted = list(dict.fromkeys(filter(None, header) if columns is None else columns))
    times = Counter(header)
    if repeated := [name for name in wanted if times[name] > 1]:
        raise InputError(f"Two columns are headed {repeated[0]!r}; give each its own name.")
    return wanted


def _opened(file: Path) -> tuple[list[str], Callable[[list[str]], pd.DataFrame]]:
    """The header, and a function that reads some of its columns."""
    if file.suffix.lower() in labelled.FORMATS:
        return read_header(file), lambda names: labelled.read_data(file, names)[names]
    if file.suffix.lower() in _PARQUET:
        return read_header(file), lambda names: _from_parquet(file, names)
    sheet = read_sheet(file)
    _check_observations(sheet)
    return sheet.header, lambda names: _from_sheet(sheet, names)


def _from_parquet(file: Path, names: list[str]) -> pd.DataFrame:
    with parsing("Parquet"):
        return pd.read_parquet(file, columns=names)


def _from_sheet(sheet: Sheet, names: list[str]) -> pd.DataFrame:
    cells = dict(zip(sheet.header, sheet.body.columns, strict=True))

    def converted(name: str) -> tuple[ArrayLike, tuple[str, ...]]:
        values, notices = values_of(name, cells[name], lambda row: f"on line {sheet.body.lines[row]}", sheet.notation)
        if pa.types.is_large_string(values.type) or pa.types.is_string(values.type):
            return values.to_pandas(), notices
        return np.require(values.to_numpy(zero_copy_only=False), requirements="W"), notices

    is_long = len(sheet.body) >= _ROWS_WORTH_THREADS
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        columns = list(pool.map(converted, names) if is_long else map(converted, names))
    for _, notices in columns:
        for notice in notices:
            progress.notice(notice)
    # A copy gathers the columns of one type, which makes a wide table quicker to use. A long one is spared it.
    return pd.DataFrame({name: values for name, (values, _) in zip(names, columns, strict=True)}, copy=not is_long)


def _check_observations(sheet: Sheet) -> None:
    """Refuse a table unless its rows are whole observations: not too short, not a header, and not a summary."""
    body = sheet.body
    if not len(body):
        raise InputError("There is a header but no row under it; give a table with a row for each observation.")
    if sheet.short:
        raise InputError(f"Line {sheet.short[0]} has fewer cells than the header; give it one for each column.")
    (_, first), *last = body.take(np.array([0, *range(max(len(body) - _LAST_ROWS, 0), len(body))])).rows()
    _check_header(sheet.header, first)
    for _, cells in last:
        column, label = next(((i, cell) for i, cell in enumerate(cells) if cell), (0, ""))
        if _SUMMARY.fullmatch(label) and body.is_text(column, label).sum() == 1:  # a category would repeat
            raise InputError(f"A row at the end, {label!r}, is a summary rather than an observation; remove such rows.")


def _check_header(header: Sequence[str], first_row: Sequence[str]) -> None:
    """Refuse a table whose header is really an observation."""
    above_numbers = [name for name, cell in zip(header, first_row, strict=False) if name and readings(cell)]
    if above_numbers and all(map(readings, above_numbers)):
        counts = [int(name) for name in above_numbers if re.fullmatch("[0-9]{1,9}", name)]
        if len(counts) < len(above_numbers) or counts != list(range(counts[0], counts[0] + max(2, len(counts)))):
            raise InputError(
                "The first row holds numbers where names should be; add a header row that names the columns."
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
