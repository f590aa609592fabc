"""Delimited text as a `Grid`. Arrow splits every file, whatever its size, and leaves each cell as text.

Arrow wants rows of one width. It hands over the others, which are filled out with separators and split in turn.
"""

import re
from collections import Counter
from itertools import islice
from mmap import mmap

import numpy as np
import pyarrow as pa
from pyarrow import compute, csv

from causalorder.data.cells import characters_in
from causalorder.errors import InputError
from causalorder.io.grid import Grid

Content = bytes | mmap
"""Text in UTF-8, without a byte-order mark."""

HEAD_ROWS = 200
"""The layout is judged from this many rows, which is more than any titles take."""
MAX_COLUMNS = 50_000  # above the widest surveys and expression tables
_HEAD_BYTES = 200_000  # holds that many rows of most tables
_MOST_FILLED_CELLS = 200_000_000
"""Filling out short rows beyond this would take gigabytes that the file does not hold."""


def split(content: Content) -> tuple[Grid, str]:
    """The cells, and the separator that was found."""
    head = content[: max(_HEAD_BYTES, content.find(b"\n", _HEAD_BYTES, 100 * _HEAD_BYTES))]  # to the end of a line
    separator, widths = _find_separator(head)
    width = widths.most_common(1)[0][0] if widths else 1
    quoted = content.find(b'"') >= 0
    try:
        table, row_widths = _split_all(_without_padding(content, separator), separator, width, quoted)
    except pa.ArrowInvalid as error:
        _check_quotes(content, separator)
        raise InputError(f"This cannot be split into cells ({str(error)[:100]}); save or export it again.") from None
    lines = np.arange(1, len(table) + 1)
    if quoted:
        broken = [column for column in table.columns if characters_in(column, "\r\n")]
        last_line = content[max(content.rfind(b"\n"), content.rfind(b"\r")) + 1 :] if not broken else b""
        if broken or last_line.count(b'"') % 2:
            _check_quotes(content, separator)
        for column in broken:
            lines += np.cumsum(compute.count_substring_regex(column, r"\r\n?|\n").fill_null(0).to_numpy())
    grid = Grid(table.columns, row_widths, lines)
    return grid, separator


def _find_separator(head: bytes) -> tuple[str, Counter[int]]:
    """The separator that splits most rows to one width, with the widths. Sniffers fail on titles and decimal commas."""
    if declared := re.match(rb'"?sep=([\t !#-~])"?[\r\n]', head):
        return declared[1].decode(), _widths(head, declared[1].decode())
    widths = {separator: _widths(head, separator) for separator in "\t;|," if separator.encode() in head}

    def agreement(separator: str) -> tuple[int, int, bool]:
        rows = [count for width, count in widths[separator].items() if width > 1]
        return max(rows, default=0), sum(rows), head.startswith(separator.encode())

    best = max(widths, key=agreement, default=None)
    if best is not None and agreement(best)[0]:
        return best, widths[best]
    spaced = _widths(head, " ")
    if spaced and min(spaced) > 1 and max(spaced.values()) >= spaced.total() - 2:
        return " ", spaced
    return ",", Counter([1])


def _widths(head: bytes, separator: str) -> Counter[int]:
    """How many of the first rows have each width, by the separators outside quotes."""
    mark = separator.encode()
    head = bytes(_without_padding(head, separator))
    if b'"' in head:
        head = re.sub(rb'(?<![^%s\r\n])"(?:[^"]++|"")*+"' % re.escape(mark), b"_", head)
    return Counter(line.count(mark) + 1 for line in islice(filter(None, head.splitlines()), HEAD_ROWS))


def _split_all(content: Content, separator: str, width: int, quoted: bool) -> tuple[pa.Table, np.ndarray]:
    """Every row in its place, as wide as the widest, and the width that each was written with."""
    try:
        table = _split(content, separator, width, quoted=quoted)
        return table, np.full(len(table), width)
    except pa.ArrowInvalid:
        others: list[csv.InvalidRow] = []
        table = _split(content, separator, width, others=others)
    widths = np.full(len(table) + len(others), width)
    places = np.array([row.number - 1 for row in others], dtype=np.int64)
    widths[places] = [row.actual_columns for row in others]
    if not others:
        return table, widths
    widest = int(widths.max(initial=width))
    if widest * len(widths) - widths.sum() > _MOST_FILLED_CELLS:
        raise InputError("Its rows differ widely in their numbers of cells; give every row a cell for each column.")
    filled = "".join(f"{row.text}{separator * (widest - row.actual_columns)}\n" for row in others)
    table = pa.concat_tables([table, _split(filled.encode(), separator, widest, others=[])], promote_options="default")
    if len(table) != len(widths):
        raise pa.ArrowInvalid("a quotation mark is left open")
    order = np.argsort(np.concatenate([np.delete(np.arange(len(widths)), places), places]), kind="stable")
    columns = Grid(table.columns, widths, widths).take(order).columns
    return pa.table(list(columns), names=table.column_names), widths


def _split(
    content: Content,
    separator: str,
    width: int,
    *,
    quoted: bool = True,
    others: list[csv.InvalidRow] | None = None,
) -> pa.Table:
    """The rows of this width. Another is an error unless there is a list of `others`, which costs the threads."""
    if width > MAX_COLUMNS + 1:
        raise InputError(f"There are {width:,} columns and the limit is {MAX_COLUMNS:,}; keep fewer.")

    def set_aside(row: csv.InvalidRow) -> str:
        assert others is not None
        others.append(row)
        return "skip"

    names, block = [str(i) for i in range(width)], max(1 << 20, width << 14)
    return csv.read_csv(
        pa.py_buffer(content or b"\n"),
        csv.ReadOptions(column_names=names, block_size=block, use_threads=others is None and len(content) > block),
        csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=quoted,
            ignore_empty_lines=False,
            invalid_row_handler=None if others is None else set_aside,
        ),
        csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()),
            check_utf8=False,
            null_values=[""],
            strings_can_be_null=True,
        ),
    )


def _without_padding(content: Content, separator: str) -> Content:
    """Drop the spaces before each cell if they would hide an opening quote, or count as separators themselves."""
    if separator == " ":
        signs = ["  ", "\n ", "\r "]
    else:
        signs = [f'{before} "' for before in (separator, " ", "\n", "\r")] if content.find(b'"') >= 0 else []
    if content[:1] != b" " and all(content.find(sign.encode()) < 0 for sign in signs):
        return content
    edge = re.escape(separator).encode()
    return re.sub(rb'(?<![^%s\r\n])(?=[ "]) *+("(?:[^"]++|"")*+")?' % edge, rb"\1", content)


def _check_quotes(content: Content, separator: str) -> None:
    """Refuse a quotation mark that is left open, since it would swallow the rows after it."""
    text, edge = bytes(content).decode(), re.escape(separator)
    for cell in re.finditer(rf'(?<![^{edge}\r\n]) *+"((?:[^"]++|"")*+)(" *+(?![^{edge}\r\n])|"|\Z)', text):
        closed = cell[2] and text[cell.end() : cell.end() + 1] in ("", separator, "\r", "\n")
        if not closed and (not cell[2] or re.search("[\r\n]", cell[1])) and not (separator == " " and cell[2]):
            line = len(re.findall(r"\r\n?|\n", text[: cell.start()])) + 1
            raise InputError(f"A quotation mark on line {line} is never closed; close it or remove it.")
