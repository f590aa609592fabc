"""Numbers as people write them: decimal commas, thousands separators, percentages and marks for a missing value.

A value such as 1.234 or 1,234 can be read two ways. It takes the decimal mark that other values prove: those of its
own column first, then those of the file. With no proof it is refused.
"""

import re
from collections.abc import Callable, Iterable, Sequence, Set
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import compute

from causalorder.data.cells import as_column, holds, trimmed
from causalorder.errors import InputError

MISSING = frozenset({"", ".", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null"})
"""Missing in any column. Words such as None, which can be a category, are missing only among numbers."""
_NO_NUMBER = {text.casefold() for text in MISSING} | {
    "none",
    "missing",
    "n.a.",
    "?",
    "-",
    "--",
    "\u2013",
    "\u2014",
}
_BLANKS = sorted(MISSING | _NO_NUMBER)

_GAPS = " '\u2019\u00a0\u2009\u202f"
_DRESSED = re.compile(
    rf"(?P<sign>[-+\u2212\u2013(]?)[$€£¥]?\s?(?P<late_sign>-?)(?P<digits>[.,]?[0-9](?:[0-9.,{_GAPS}]*[0-9.])?)"
    r"(?P<power>[eE][-+]?[0-9]+)?\s?(?P<unit>[%$€£¥]?)(?P<close>\)?)(?P<last_sign>-?)"
)
_WELL_FORMED = {
    mark: re.compile(rf"(?:[0-9]*|[1-9][0-9]{{0,2}}(?:[{other}{_GAPS}][0-9]{{3}})+)(?:[{mark}][0-9]*)?")
    for mark, other in (".,", ",.")
}
_EITHER_MARK = r"^[^0-9.,]*[1-9][0-9]{0,2}[.,][0-9]{3}[^0-9.,]*$"
_WORDS = r"[a-df-zA-DF-Z]|[0-9][-/:][0-9]"
_FIRST_CELLS = 32
"""A column is tried on these first, which spares most columns of words a pass over all their cells."""


@dataclass(frozen=True)
class Notation:
    """What a file says about a value that either decimal mark could be in.

    Attributes:
        plain: Whether the file is of a kind in which a point is decimal unless proved otherwise.
        proved: Gives the decimal marks that the whole file proves.
    """

    plain: bool = True
    proved: Callable[[], Set[str]] = set

    def decimal_mark(self, own: Set[str], written: str) -> str | None:
        """The decimal mark of a column that proves the marks `own`, for a value with the mark `written`."""
        marks = own or self.proved()
        if len(marks) == 1:
            return min(marks)
        return "." if self.plain and not marks and written == "." else None


def is_missing(text: str) -> bool:
    """Whether this marks a missing number."""
    return text.casefold() in _NO_NUMBER


def readings(text: str) -> dict[str, float]:
    """The value of `text` under each decimal mark that makes it a number.

    >>> readings("1,234"), readings("0,5"), readings("tall")
    ({'.': 1234.0, ',': 1.234}, {',': 0.5}, {})
    """
    if text.casefold() in ("inf", "+inf", "-inf", "infinity", "-infinity"):
        return dict.fromkeys(".,", float(text))
    parts = _DRESSED.fullmatch(text)
    if not parts or (parts["sign"] == "(") != bool(parts["close"]):
        return {}
    signs = parts["sign"] + parts["late_sign"] + parts["last_sign"]
    if len(signs) > 1:
        return {}
    sign = "" if signs in ("", "+") else "-"
    values = {}
    for mark, form in _WELL_FORMED.items():
        if form.fullmatch(parts["digits"]) and not (parts["power"] and re.search(f"[^0-9{mark}]", parts["digits"])):
            plain = sign + re.sub(f"[^0-9{mark}]", "", parts["digits"]).replace(mark, ".")
            if parts["unit"] != "%":
                values[mark] = float(plain + (parts["power"] or ""))
            elif not parts["power"]:
                values[mark] = float(plain + "e-2")
    return values


def number_text(value: float) -> str:
    """The shortest text that gives `value` back and has one reading: 1.234 is written 1.2340."""
    text = repr(float(value))
    return text + "0" if text[-4:-3] == "." and not text.startswith(("0.", "-0.")) else text


def proved_marks(columns: Iterable[pa.ChunkedArray]) -> set[str]:
    """The decimal marks that some value can only be read with."""
    marks: set[str] = set()
    for column in columns:
        for part in (column.slice(0, _FIRST_CELLS), column.slice(_FIRST_CELLS)):
            for mark in ".,":
                if mark not in marks and holds(part, mark):
                    marks |= _proof_among(part.filter(compute.match_substring(part, mark)), mark)
    return marks


def _proof_among(cells: pa.ChunkedArray, mark: str) -> set[str]:
    """The marks proved by cells that all hold `mark`, looking no further once that one is."""
    marks: set[str] = set()
    telling = cells.filter(compute.invert(compute.match_substring_regex(cells, f"{_EITHER_MARK}|{_WORDS}")))
    for text in trimmed(telling).unique():
        if len(values := readings(text.as_py())) == 1:
            marks.update(values)
            if mark in marks:
                break
    return marks


def plain_numbers(cells: pa.ChunkedArray, notation: Notation) -> pa.ChunkedArray | None:
    """The quick way for the usual column: bare numbers with one decimal mark, or blanks. None if it is not such."""
    if len(cells) > 100 * _FIRST_CELLS and _bare_numbers(cells.slice(0, _FIRST_CELLS)) is None:
        return None
    if (found := _bare_numbers(cells)) is None:
        return None
    values, mark = found
    if mark is None or _proves(cells, mark):
        return values
    return values if notation.decimal_mark(set(), mark) == mark else None


def _proves(cells: pa.ChunkedArray, mark: str) -> bool:
    first = cells.slice(0, 4).to_pylist()
    return any(readings(text).keys() == {mark} for text in first if text) or mark in proved_marks([cells])


def _bare_numbers(cells: pa.ChunkedArray) -> tuple[pa.ChunkedArray, str | None] | None:
    """The values, and the one mark that is written in them."""
    if holds(cells, "xX"):  # Arrow would read 0x1A as 26
        return None
    marks = [mark for mark in ".," if holds(cells, mark)]
    if len(marks) > 1:
        return None
    if marks == [","]:
        cells = compute.replace_substring(cells, ",", ".")
    kinds = [pa.float64()] if marks else [pa.int64(), pa.float64()]
    values = _cast(cells, kinds)
    if values is None:
        cells = trimmed(cells)
        values = _cast(compute.if_else(compute.is_in(cells, pa.array(_BLANKS)), None, cells), kinds)
    return None if values is None else (values, marks[0] if marks else None)


def _cast(cells: pa.ChunkedArray, kinds: Sequence[pa.DataType]) -> pa.ChunkedArray | None:
    for kind in kinds:
        try:
            return cells.cast(kind)
        except pa.ArrowInvalid:
            continue
    return None


def parse_numbers(
    texts: Sequence[str], place: Callable[[int], str], notation: Notation
) -> tuple[NDArray[np.float64], list[int]]:
    """The values of trimmed `texts`, and the positions of those that are no number. Both those and blanks are NaN.

    Args:
        texts: One column, or cells that share their notation.
        place: Describes a position, for messages.
        notation: Settles what `texts` leave open.
    """
    if (quick := plain_numbers(as_column(texts), notation)) is not None:
        return quick.to_numpy().astype(np.float64), []
    read = {text: readings(text) for text in dict.fromkeys(texts)}
    numbers = {text: values for text, values in read.items() if values}
    marks = {mark for values in numbers.values() if len(values) == 1 for mark in values}
    chosen = {}
    for text, values in numbers.items():
        if len(set(values.values())) == 1:
            chosen[text] = next(iter(values.values()))
        elif mark := notation.decimal_mark(marks, "." if "." in text else ","):
            chosen[text] = values[mark]
        else:
            low, high = sorted(values.values(), key=abs)
            raise InputError(
                f"The value {text!r} {place(texts.index(text))} could be {low:g} or {high:g}; "
                "save the file as .xlsx, or comma-separated with decimal points and no thousands separators."
            )
    shares = [text for text in numbers if "%" in text]
    if shares and (bare := [text for text in numbers if "%" not in text and chosen[text]]):
        raise InputError(
            f"The value {shares[0]!r} {place(texts.index(shares[0]))} is a percentage but {bare[0]!r} is not; "
            "write them all one way."
        )
    words = {text for text in read if text not in numbers and not is_missing(text)}
    return np.array([chosen.get(text, np.nan) for text in texts]), [i for i, text in enumerate(texts) if text in words]
