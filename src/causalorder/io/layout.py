"""Where the table is among a file's rows: its header, under any titles, and its body, without comments and notes."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
from pyarrow import compute

from causalorder.data.numbers import readings
from causalorder.errors import InputError
from causalorder.io.delimited import HEAD_ROWS
from causalorder.io.grid import Grid, Row
from causalorder.numerics.arrays import Flags
from causalorder.runtime import progress

HeaderTest = Callable[[list[str]], bool]

_ROWS_AT_THE_END = 50
"""Notes below a table are looked for among these."""


def header_and_body(grid: Grid, is_header: HeaderTest | None, separator: str) -> tuple[list[str], Grid]:
    """Cut the table out. The header is the first row that `is_header` accepts, if there is one."""
    filled = ~_alone_on_its_row(grid, r"^```\w*$")  # the Markdown fence that pasted text brings along
    filled[grid.equal_to([])] = False
    positions = np.flatnonzero(filled)
    head = grid.take(positions[:1]).rows()
    if not (head and _is_surely_the_header(head[0][1], len(grid.columns), is_header)):
        head = grid.take(positions[:HEAD_ROWS]).rows()
    start = _find_header(head, is_header)
    line, header = head[start]
    in_body = filled.copy()
    in_body[: positions[start] + 1] = False
    if len(header) > 1:
        in_body &= ~_alone_on_its_row(grid, "^# ")
    repeats = grid.equal_to(header, start=positions[start] + 1)
    in_body[repeats] = False
    kept = np.flatnonzero(in_body)
    if is_header is None and len(repeats) and _is_observation(header, grid.take(kept), len(repeats)):
        raise InputError("The first row comes back among the observations; add a header row that names the columns.")
    if len(kept) and len(header) > 1 and grid.lines[kept[-1]] - grid.lines[kept[0]] >= len(kept):  # there is a gap
        kept = kept[: len(kept) - _count_notes(grid.take(kept[-_ROWS_AT_THE_END:]).rows())]
    if skipped := len(positions) - len(kept) - 1:
        progress.notice(f"Skipped {skipped} row(s) of titles, notes or repeated headers; the header is on line {line}.")
    body = grid.take(kept)
    return ["", *header] if _has_row_names(header, body, separator) else header, body


def _is_surely_the_header(cells: list[str], width: int, is_header: HeaderTest | None) -> bool:
    """Whether the first row is, whatever follows it. No row has more cells than one that fills every column."""
    if is_header is not None:
        return is_header(cells)
    return len(cells) == width and all(cells) and not cells[0].startswith("# ")


def _alone_on_its_row(grid: Grid, pattern: str) -> Flags:
    alone = grid.widths == 1
    if alone.any():
        alone &= compute.match_substring_regex(grid.first_cells, pattern).fill_null(False).to_numpy()
    return alone


def _find_header(head: Sequence[Row], is_header: HeaderTest | None) -> int:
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


def _is_observation(header: list[str], body: Grid, repeats: int) -> bool:
    """Joined files repeat their header too, but seldom, and its names are not values of their columns."""
    head = body.take(np.arange(min(len(body), HEAD_ROWS))).rows()
    if any(readings(cell) for _, cells in head for cell in cells):
        return False
    shared = (body.is_text(column, name).any() for column, name in enumerate(header) if name)
    return repeats > max(1, len(body) / 10) or any(shared)


def _count_notes(body: Sequence[Row]) -> int:
    """How many last rows are remarks: a phrase alone on its row, below a blank one."""
    notes = 0
    for count, ((line, cells), (above, _)) in enumerate(zip(body[:0:-1], body[-2::-1], strict=True), 1):
        if any(cells[1:]) or " " not in cells[0] or readings(cells[0]):
            break
        if line - above > 1 + sum(cell.count("\n") for cell in cells):
            notes = count
    return notes


def _has_row_names(header: list[str], body: Grid, separator: str) -> bool:
    """R writes no header above row names. Between commas, an extra cell is more likely a decimal comma."""
    if separator == "," or not len(body) or (body.widths != len(header) + 1).any():
        return False
    if len(body.first_cells.unique()) < len(body) or body.is_text(len(header), "").all():
        return False
    [(_, first)] = body.take(np.arange(1)).rows()
    return any(map(readings, first[1:]))
