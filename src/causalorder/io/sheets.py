"""A table as text: finds the separator and the header of a delimited file or workbook, under any titles and notes."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from causalorder.errors import InputError
from causalorder.io import workbooks
from causalorder.io.cells import SPACES, folded, unguarded
from causalorder.io.files import decode
from causalorder.io.numbers import parse_numbers, proved_marks, readings
from causalorder.runtime import progress

Row = tuple[int, list[str]]
"""A row's last line in the file, and its trimmed cells."""
HeaderTest = Callable[[list[str]], bool]

HEAD_ROWS = 200
HEAD_CHARACTERS = 200_000
PLAIN_SEPARATORS = ", "
SKIPPED = "Skipped {rows} row(s) of titles, notes or repeated headers; the header is on line {line}."


@dataclass(frozen=True)
class Sheet:
    """A header and the rows under it, all of one width. Blank rows and columns are gone.

    Attributes:
        lines: The line of each row in the file.
        plain: Whether a point is decimal unless proved otherwise, as in a comma-separated file.
        short: The lines that had too few cells and were filled with blanks.
    """

    header: list[str]
    rows: list[list[str]]
    lines: list[int]
    plain: bool
    short: list[int]

    def find(self, aliases: Iterable[str]) -> int | None:
        """The column under the first of `aliases` that is a header."""
        headers = [folded(name) for name in self.header]
        for alias in aliases:
            if headers.count(alias) > 1:
                raise InputError(f"Two columns are headed {self.header[headers.index(alias)]!r}; keep one.")
            if alias in headers:
                return headers.index(alias)
        return None

    def texts(self, column: int | None) -> list[str]:
        """A column as text. One that is absent is blank."""
        return ["" if column is None else unguarded(row[column]) for row in self.rows]

    def numbers(self, column: int) -> NDArray[np.float64]:
        """A column that must hold numbers or blanks."""
        return self.as_numbers(self.texts(column), lambda i: f"under {self.header[column]!r} on line {self.lines[i]}")

    def as_numbers(self, texts: Sequence[str], place: Callable[[int], str]) -> NDArray[np.float64]:
        """Cells that must hold numbers or blanks."""
        values, words = parse_numbers(texts, place, file_marks=self.decimal_marks, plain=self.plain)
        if words:
            raise InputError(f"The value {texts[words[0]]!r:.60} {place(words[0])} is not a number; give a number.")
        return values

    def decimal_marks(self) -> set[str]:
        """The decimal marks that the cells prove."""
        return proved_marks([cell for row in self.rows for cell in row])


def has_headers(*alternatives: Collection[str]) -> HeaderTest:
    """A test for a row that holds one header from each of `alternatives`."""

    def is_header(cells: list[str]) -> bool:
        words = {folded(cell) for cell in cells if not cell[-1:].isdigit()}  # spares the cells of a wide matrix
        return not any(map(words.isdisjoint, alternatives))

    return is_header


def read_sheet(file: Path, is_header: HeaderTest | None = None) -> Sheet:
    """Read a workbook or delimited text. The header is the first row that `is_header` accepts, if there is one."""
    if file.suffix.lower() in workbooks.SUFFIXES:
        return sheet_of(workbooks.read_rows(file), is_header)
    return parse_sheet(decode(file.read_bytes()), is_header)


def parse_sheet(text: str, is_header: HeaderTest | None = None) -> Sheet:
    """Read delimited text."""
    separator = find_separator(text)
    if '"' in text:
        check_quotes(text, separator)
    return sheet_of(split_rows(text, separator), is_header, separator)


def find_separator(text: str) -> str:
    """The separator that splits the most rows to one width. `csv.Sniffer` fails on titles and decimal commas."""
    if declared := re.match(r'"?sep=(.)"?[\r\n]', text):
        return declared[1]
    head = text[:HEAD_CHARACTERS]

    def widths(separator: str) -> Counter[int]:
        reader = _reader(head, separator)
        try:
            return Counter(len(cells) for cells in islice(reader, HEAD_ROWS) if cells)
        except csv.Error:  # quotes that pair up only under another separator
            return Counter()

    def agreement(separator: str) -> tuple[int, int, bool]:
        split = [rows for width, rows in widths(separator).items() if width > 1]
        return max(split, default=0), sum(split), head.startswith(separator)

    ranks = {separator: agreement(separator) for separator in "\t;|," if separator in head}
    best = max(ranks, key=ranks.__getitem__, default=None)
    if best is not None and ranks[best][0]:
        return best
    spaced = widths(" ")
    return " " if spaced and min(spaced) > 1 and max(spaced.values()) >= spaced.total() - 2 else ","


def _reader(text: str, separator: str) -> Any:
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)


def split_rows(text: str, separator: str) -> Iterator[Row]:
    """The rows of delimited text that are not blank, nor the Markdown fence that pasted text brings along."""
    reader = _reader(text, separator)
    untidy = '"' in text or any(space in text for space in SPACES if space not in f"\r\n{separator}")
    try:
        for cells in reader:
            trimmed = [cell.strip(SPACES) for cell in cells] if untidy else cells
            if any(trimmed) and not (len(trimmed) == 1 and re.fullmatch(r"```\w*", trimmed[0])):
                yield reader.line_num, trimmed
    except csv.Error:
        raise InputError(f"A cell on line {reader.line_num} is over 131,072 characters long; shorten it.") from None


def check_quotes(text: str, separator: str) -> None:
    """Refuse a quotation mark that is left open, since it would swallow the rows after it."""
    edge = re.escape(separator)
    for cell in re.finditer(rf'(?<![^{edge}\r\n]) *+"((?:[^"]++|"")*+)(" *+(?![^{edge}\r\n])|"|\Z)', text):
        closed = cell[2] and text[cell.end() : cell.end() + 1] in ("", separator, "\r", "\n")
        if not closed and (not cell[2] or re.search("[\r\n]", cell[1])) and not (separator == " " and cell[2]):
            line = len(re.findall(r"\r\n?|\n", text[: cell.start()])) + 1
            raise InputError(f"A quotation mark on line {line} is never closed; close it or remove it.")


def find_header(head: Sequence[Row], is_header: HeaderTest | None = None) -> int:
    """The position of the header among the first rows: what lies above it is too narrow to be one."""
    if not head:
        raise InputError("The file is empty; give a table with a header row.")
    for position, (_, cells) in enumerate(head):
        if is_header and is_header(cells):
            return position
    filled = [len(cells) - cells.count("") for _, cells in head]
    typical = Counter(filled[1:] or filled).most_common(1)[0][0]
    for position, (_, cells) in enumerate(head[:-1]):
        following = head[position + 1][1]
        if cells[0].startswith("# ") and not any(map(readings, following)):
            continue
        if filled[position] >= max(typical, min(2, max(filled))) or (not cells[0] and filled[position] == typical - 1):
            return position
        if filled[position] >= max(2, typical / 2) and any(map(readings, following)):
            return position
    return 0


def sheet_of(source: Iterable[Row], is_header: HeaderTest | None = None, separator: str = ",") -> Sheet:
    """Cut the table out of rows that may have titles above and notes below."""
    rows = list(source)
    start = find_header(rows[:HEAD_ROWS], is_header)
    header = rows[start][1]
    body = [row for row in rows[start + 1 :] if not _is_comment(row[1], header) and row[1] != header]
    if is_header is None and _is_observation(header, body, sum(cells == header for _, cells in rows[start + 1 :])):
        raise InputError("The first row comes back among the observations; add a header row that names the columns.")
    body = body[: len(body) - _count_notes(body, header)]
    if skipped := len(rows) - len(body) - 1:
        progress.notice(SKIPPED.format(rows=skipped, line=rows[start][0]))
    if has_row_names(header, body, separator):
        header = ["", *header]
    width = len(header)
    for line, cells in body:
        if any(cells[width:]):
            raise InputError(
                f"Line {line} has {len(cells)} cells and the header has {width}; "
                "put quotation marks around any cell that contains the separator."
            )
    named = max(i for i, name in enumerate(header) if name) + 1
    short = [line for line, cells in body if len(cells) < named]
    table = [cells if len(cells) == width else (cells + [""] * width)[:width] for _, cells in body]
    if not all(header):
        kept = [i for i, name in enumerate(header) if name or any(cells[i] for cells in table)]
        if len(kept) < width:
            header, *table = ([cells[i] for i in kept] for cells in (header, *table))
    return Sheet(
        [unguarded(name) for name in header], table, [line for line, _ in body], separator in PLAIN_SEPARATORS, short
    )


def _is_observation(header: list[str], body: Sequence[Row], repeats: int) -> bool:
    """Joined files repeat their header too, but seldom, and its names are not values of their columns."""
    if not repeats or any(readings(cell) for _, cells in body[:HEAD_ROWS] for cell in cells):
        return False
    shared = (name and name == cell for _, cells in body for name, cell in zip(header, cells, strict=False))
    return repeats > max(1, len(body) / 10) or any(shared)


def _is_comment(cells: list[str], header: list[str]) -> bool:
    return cells[0].startswith("# ") and len(cells) == 1 < len(header)


def _count_notes(body: Sequence[Row], header: list[str]) -> int:
    """How many last rows are remarks: a phrase alone on its row, below a blank one."""
    notes = 0
    for count, ((line, cells), (above, _)) in enumerate(zip(body[:0:-1], body[-2::-1], strict=True), 1):
        if len(header) < 2 or any(cells[1:]) or " " not in cells[0] or readings(cells[0]):
            break
        if line - above > 1 + sum(cell.count("\n") for cell in cells):
            notes = count
    return notes


def has_row_names(header: list[str], body: Sequence[Row], separator: str) -> bool:
    """R writes no header above row names. Between commas, an extra cell is more likely a decimal comma."""
    if separator == "," or any(len(cells) != len(header) + 1 for _, cells in body):
        return False
    names = {cells[0] for _, cells in body}
    return len(names) == len(body) and any(cells[-1] for _, cells in body) and any(map(readings, body[0][1][1:]))
