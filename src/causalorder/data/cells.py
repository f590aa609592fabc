"""Text in a table's cell: trimmed on the way in, and kept from becoming a formula, number or date on the way out."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

import pyarrow as pa
from pyarrow import compute

SPACES = "".join(filter(str.isspace, map(chr, range(0x3001)))) + "\u200b\ufeff"
_FIRST_CELLS = 4  # more would cost what they save

_MONTH = "jan|feb|mar|march|apr|april|may|jun|june|jul|july|aug|sep|sept|oct|nov|dec"
_NOT_LEFT_ALONE = re.compile(
    rf"[=+\-@'#].*|[$(.]?\d[-\d\s.,:/%+e)]*|true|false|(?:{_MONTH})[- ]?\d+|\d+[- ]?(?:{_MONTH})", re.I | re.S
)


def guarded(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would evaluate or convert. `unguarded` undoes it exactly.

    >>> [guarded(name) for name in ("age", "=SUM(A1)", "007")]
    ['age', "'=SUM(A1)", "'007"]
    """
    if _needs_closing(text):
        return f"'{text}'"
    return f"'{text}" if _NOT_LEFT_ALONE.fullmatch(text) else text


def unguarded(cell: str) -> str:
    """The text that a cell stands for, without stray spaces."""
    cell = cell.strip(SPACES)
    if not cell.startswith("'"):
        return cell
    if cell.endswith("'") and _needs_closing(cell[1:-1]):
        return cell[1:-1]
    return cell[1:] if _NOT_LEFT_ALONE.fullmatch(cell[1:]) else cell


def _needs_closing(text: str) -> bool:
    """A closing apostrophe keeps outer spaces from being trimmed."""
    return text != text.strip(SPACES) or (text.endswith("'") and bool(_NOT_LEFT_ALONE.fullmatch(text)))


def folded(header: str) -> str:
    """One of our own headers, whatever its letter case, spacing and punctuation."""
    return re.sub(r"[\W_]+", "", header).casefold()


def loosely(text: str) -> str:
    """Text as a person tells it apart: without regard to case, spacing, Unicode form or a closing full stop."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).removesuffix(".")


def lookalikes(texts: Iterable[str]) -> list[list[str]]:
    """The groups of different texts that are `loosely` the same, each in the order given."""
    groups: dict[str, list[str]] = {}
    for text in dict.fromkeys(texts):
        groups.setdefault(loosely(text), []).append(text)
    return [group for group in groups.values() if len(group) > 1]


def trimmed(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """A column of text without stray spaces."""
    return compute.utf8_trim(cells, SPACES)


def characters_in(cells: pa.ChunkedArray, wanted: str) -> set[str]:
    """Those of some ASCII characters that any cell has. Searching the bytes is ten times quicker than each cell."""
    found: set[str] = set()
    for chunk in cells.chunks:
        _, offsets, content = chunk.buffers()
        if len(chunk) and content is not None:
            ends = memoryview(offsets).cast("B").cast("i")
            text = content[ends[chunk.offset] : ends[chunk.offset + len(chunk)]].to_pybytes()
            found.update(character for character in wanted if ord(character) in text)
    return found


def first_filled(cells: pa.ChunkedArray) -> list[str]:
    """A few of the first cells that are not empty. They show at once what most columns cannot be."""
    return [text for text in cells[:_FIRST_CELLS].to_pylist() if text]


def as_column(texts: Sequence[str]) -> pa.ChunkedArray:
    """Texts as a column, in which an empty cell is null."""
    cells = pa.chunked_array([texts], pa.string())
    return compute.if_else(compute.binary_length(cells).cast(pa.bool_()), cells, pa.scalar(None, pa.string()))
