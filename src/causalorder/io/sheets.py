"""A table as text under its header, from a delimited file or a workbook."""

import gzip
import mmap
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path
from string import digits

import numpy as np
from numpy.typing import NDArray

from causalorder.data.cells import folded, unguarded
from causalorder.data.numbers import Notation, parse_numbers, proved_marks
from causalorder.errors import InputError
from causalorder.io import delimited, workbooks
from causalorder.io.files import MAX_DATA_MB, as_utf8, parsing
from causalorder.io.grid import Grid
from causalorder.io.layout import HeaderTest, header_and_body

_PLAIN_SEPARATORS = ", "
_MAPPED_BYTES = 5_000_000
"""A larger file is mapped rather than read, which spares a copy."""


@dataclass(frozen=True, eq=False)
class Sheet:
    """A header and the cells under it, all of one width. Blank rows and columns are gone.

    Attributes:
        short: The lines that had too few cells and were filled with blanks.
    """

    header: list[str]
    body: Grid
    notation: Notation
    short: list[int]

    @cached_property
    def rows(self) -> list[list[str]]:
        """The trimmed cells of each row."""
        return [cells for _, cells in self.body.rows()]

    @cached_property
    def lines(self) -> list[int]:
        """The line of each row in the file."""
        return self.body.lines.tolist()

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
        values, words = parse_numbers(texts, place, self.notation)
        if words:
            raise InputError(f"The value {texts[words[0]]!r:.60} {place(words[0])} is not a number; give a number.")
        return values


def has_headers(*alternatives: Collection[str]) -> HeaderTest:
    """A test for a row that holds one header from each of `alternatives`."""

    def is_header(cells: list[str]) -> bool:
        words = {folded(cell) for cell in cells if cell and cell[-1] not in digits}  # spares a wide matrix
        return not any(map(words.isdisjoint, alternatives))

    return is_header


def read_sheet(file: Path, is_header: HeaderTest | None = None, *, head_only: bool = False) -> Sheet:
    """Read a workbook or delimited text. The header is the first row that `is_header` accepts, if there is one."""
    if file.suffix.lower() in workbooks.SUFFIXES:
        grid, separator = Grid.of_rows(workbooks.read_rows(file)), ","
    else:
        grid, separator = delimited.split(as_utf8(_content(file)))
    if head_only:
        grid = grid.take(np.arange(min(len(grid), 2 * delimited.HEAD_ROWS)))
    return _sheet_of(grid, separator, is_header)


def parse_sheet(text: str, is_header: HeaderTest | None = None) -> Sheet:
    """Read delimited text."""
    return _sheet_of(*delimited.split(text.encode()), is_header)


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


def _sheet_of(grid: Grid, separator: str, is_header: HeaderTest | None) -> Sheet:
    header, body = header_and_body(grid, is_header, separator)
    for column in range(len(header), len(body.columns)):
        for row in np.flatnonzero(~body.is_text(column, ""))[:1]:
            raise InputError(
                f"Line {body.lines[row]} has {body.widths[row]} cells and the header has {len(header)}; "
                "put quotation marks around any cell that contains the separator."
            )
    kept = [i for i, name in enumerate(header) if name or not body.is_text(i, "").all()]
    last_named = max(i for i, name in enumerate(header) if name)
    columns = [body.columns[i] for i in kept]
    return Sheet(
        [unguarded(header[i]) for i in kept],
        Grid(columns, np.full(len(body), len(kept)), body.lines),
        Notation(separator in _PLAIN_SEPARATORS, cache(partial(proved_marks, columns))),
        body.lines[body.widths <= last_named].tolist(),
    )
