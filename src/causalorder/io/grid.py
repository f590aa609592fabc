"""Every row of a file as cells of text, before anything is known about its header."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, zip_longest

import numpy as np
import pyarrow as pa
from pyarrow import compute

from causalorder.data.cells import as_column, trimmed
from causalorder.numerics.arrays import Flags, Indices

Row = tuple[int, list[str]]
"""A row's last line in the file, and its trimmed cells."""

_MOST_SLICES = 64
"""Rows in up to this many unbroken runs are sliced out, which copies nothing."""


@dataclass(frozen=True, eq=False)
class Grid:
    """Cells by column. An empty one is null, as are those that a short row lacks.

    Attributes:
        widths: The number of cells that each row was written with.
        lines: The last line of each row in the file.
    """

    columns: Sequence[pa.ChunkedArray]
    widths: Indices
    lines: Indices

    @classmethod
    def of_rows(cls, rows: Iterable[Row]) -> Grid:
        """From rows that a library has already split."""
        listed = list(rows)
        columns = [as_column(cells) for cells in zip_longest(*(cells for _, cells in listed), fillvalue="")]
        widths, lines = [len(cells) for _, cells in listed], [line for line, _ in listed]
        return cls(columns or [as_column([])], np.array(widths, dtype=np.int64), np.array(lines, dtype=np.int64))

    def __len__(self) -> int:
        return len(self.widths)

    def take(self, positions: Indices) -> Grid:
        """The rows at these positions."""
        breaks = np.flatnonzero(np.diff(positions) != 1) + 1
        if len(positions) and not len(breaks):
            run = slice(positions[0], positions[-1] + 1)
            return Grid([column[run] for column in self.columns], self.widths[run], self.lines[run])
        table = pa.table(list(self.columns), names=[""] * len(self.columns))
        if len(positions) and len(breaks) < _MOST_SLICES:
            runs = pairwise([0, *breaks.tolist(), len(positions)])
            table = pa.concat_tables([table.slice(positions[start], end - start) for start, end in runs])
        else:
            table = table.take(positions)
        return Grid(table.columns, self.widths[positions], self.lines[positions])

    def rows(self) -> list[Row]:
        """Every row as Python text, at its own width."""
        cells = pa.chunked_array([chunk for column in self.columns for chunk in column.chunks], pa.string())
        table = (
            trimmed(cells)
            .fill_null(pa.scalar("", pa.string()))
            .to_numpy()
            .reshape(len(self.columns), len(self))
            .T.tolist()
        )
        return [
            (line, row[:width])
            for line, row, width in zip(self.lines.tolist(), table, self.widths.tolist(), strict=True)
        ]

    @cached_property
    def first_cells(self) -> pa.ChunkedArray:
        """The first column, trimmed."""
        return trimmed(self.columns[0])

    def is_text(self, column: int, text: str) -> Flags:
        """True for each row that has this text in this column."""
        cells = trimmed(self.columns[column]) if column else self.first_cells
        same = compute.equal(cells, pa.scalar(text, pa.string()))
        return (
            compute.and_kleene(same, cells.is_valid()) if text else compute.or_kleene(same, cells.is_null())
        ).to_numpy()

    def equal_to(self, cells: Sequence[str], start: int = 0) -> Indices:
        """The positions from `start` on of the rows that hold these cells and no more. Each column narrows them."""
        wanted = [*cells, *[""] * (len(self.columns) - len(cells))]
        positions = start + np.flatnonzero(self.is_text(0, wanted[0])[start:])
        for column, text in zip(self.columns[1:], wanted[1:], strict=True):
            if not len(positions):
                break
            found = Grid([column], self.widths, self.lines).take(positions)
            positions = positions[found.is_text(0, text)]
        return positions
