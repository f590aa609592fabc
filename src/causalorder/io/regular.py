"""The fast way to read a long delimited file whose rows all have the same number of cells.

The first rows give the layout and the decimal mark, and Arrow parses the rest in parallel. Any column that it leaves
as text goes through the same checks as that of a small file.
"""

import re
from collections.abc import Sequence
from functools import cache
from itertools import islice
from mmap import mmap

import pandas as pd
import pyarrow as pa
from pyarrow import compute, csv

from causalorder.io import sheets
from causalorder.io.cells import unguarded
from causalorder.io.columns import LAST_ROWS, check_header, check_last_rows, chosen, typed
from causalorder.io.files import decode, encoding_of
from causalorder.io.numbers import MISSING, proved_marks
from causalorder.runtime import progress

_BLOCK = 1 << 18
_PLAIN_BYTES = re.compile(rb"[\x00-\x7f]{8}")
_TRUE, _FALSE = ([word, word.title(), word.upper()] for word in ("true", "false"))


def read_regular(content: bytes | mmap, columns: Sequence[str] | None) -> pd.DataFrame | None:
    """The table, or None if the file is too irregular for Arrow."""
    encoding = encoding_of(_sample(content))
    if encoding not in ("ascii", "utf_8"):
        content = decode(bytes(content)).encode()
    head = content[: sheets.HEAD_CHARACTERS].decode("utf-8-sig", errors="ignore")
    separator = sheets.find_separator(head)
    rows = list(islice(sheets.split_rows(head, separator), sheets.HEAD_ROWS))[:-1]  # the last may be cut short
    if len(rows) < 2 or "\0" in head or f'{separator} "' in head or not separator.isascii():
        return None
    start = sheets.find_header(rows)
    (line, header), body = rows[start], rows[start + 1 :]
    header = [""] * sheets.has_row_names(header, body, separator) + [unguarded(name) for name in header]
    ending = content[-sheets.HEAD_CHARACTERS :].rstrip(f"\r\n {separator}".encode())
    cut = min(len(content), sheets.HEAD_CHARACTERS) - len(ending)  # bytes of blank rows
    last_line = ending[max(ending.rfind(b"\n"), ending.rfind(b"\r")) + 1 :].decode(errors="ignore")
    last_row = next(sheets.split_rows(last_line, separator), (0, [""]))[1]
    plain = separator in sheets.PLAIN_SEPARATORS
    marks = proved_marks([cell for _, cells in body for cell in cells])
    trusted = marks or ({"."} if plain else set())
    quoted = content.find(b'"') >= 0
    try:
        table = csv.read_csv(
            pa.py_buffer(content),
            csv.ReadOptions(skip_rows=line, column_names=header, block_size=max(1 << 20, len(header) << 14)),
            csv.ParseOptions(delimiter=separator, newlines_in_values=quoted),
            csv.ConvertOptions(
                null_values=sorted(MISSING),
                strings_can_be_null=True,
                true_values=_TRUE,
                false_values=_FALSE,
                decimal_point=min(trusted) if len(trusted) == 1 else "\x7f",  # unsure: leave decimals as text
            ),
        )
    except pa.ArrowInvalid:
        return None
    texts = [column for column in table.columns if pa.types.is_string(column.type)]
    may_end_in_a_note = len(header) > 1 == len(last_row) and " " in last_row[0]
    if may_end_in_a_note or pa.binary() in table.schema.types or _repeats_header(table):
        return None
    if quoted and any(compute.any(compute.match_substring(column, "\n")).as_py() for column in texts):
        sheets.check_quotes(decode(bytes(content)), separator)
    check_header(header, body[0][1])
    if start:
        progress.notice(sheets.SKIPPED.format(rows=start, line=line))

    table = table.select([i for i, name in enumerate(header) if name or table[i].null_count < len(table)])
    last = table.slice(max(len(table) - LAST_ROWS - content[len(content) - cut :].count(b"\n"), 0))
    check_last_rows(
        zip(*(column.to_pylist() for column in last.columns), strict=True),
        lambda i, label: compute.sum(compute.equal(table[i], label)).as_py(),
    )
    frame = _as_frame(table, chosen(table.column_names, columns))
    file_marks = cache(lambda: marks or proved_marks([x for c in texts for x in c.drop_null().unique().to_pylist()]))
    for name in frame.columns:
        if pa.types.is_string(table[name].type):
            frame[name] = typed(frame[name], lambda row: f"in data row {row + 1}", file_marks=file_marks, plain=plain)
    return frame


def _sample(content: bytes | mmap) -> bytes:
    """The first block that is not ASCII, in whole characters. Decoding a whole file takes as long as parsing it."""
    for start in range(0, len(content), _BLOCK):
        if not content[start : start + _BLOCK].isascii():
            calm = _PLAIN_BYTES.search(content, start + _BLOCK)
            return content[start : calm.end() // 4 * 4 if calm else len(content)]
    return b""


def _repeats_header(table: pa.Table) -> bool:
    """Files joined end to end repeat their header, which makes every column text that holds its own name."""
    return all(
        pa.types.is_string(column.type) and compute.index(column, name).as_py() >= 0
        for name, column in zip(table.column_names, table.columns, strict=True)
        if name
    )


def _as_frame(table: pa.Table, names: list[str]) -> pd.DataFrame:
    """The named columns without the blank rows, in the types that a small file would give."""
    if all(column.null_count for column in table.columns):
        filled = table[0].is_valid()
        for column in table.columns[1:]:
            filled = compute.or_(filled, column.is_valid())
        table = table if compute.all(filled).as_py() else table.filter(filled)
    columns = {}
    for name in names:
        column = table[name]
        if pa.types.is_null(column.type) or (pa.types.is_boolean(column.type) and column.null_count):
            column = column.cast(pa.float64())
        columns[name] = column.cast(pa.string()) if pa.types.is_time(column.type) else column
    return pa.table(columns).to_pandas(date_as_object=False)
