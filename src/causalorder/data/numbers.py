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

from causalorder.data.cells import as_column, characters_in, first_filled, trimmed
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
_BARE = re.compile(r"\s*[-+.,0-9eE]*\s*")
_FIRST_CELLS = 32  # these prove most columns' mark, which spares a pass over the rest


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
                if mark not in marks and characters_in(part, mark):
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
    first = first_filled(cells)
    if not all(_BARE.fullmatch(text) or is_missing(text.strip()) for text in first):
        return None
    written = characters_in(cells, ".,xX")
    if len(written) > 1 or not written <= {".", ","}:  # Arrow would read 0x1A as 26
        return None
    mark = written.pop() if written else None
    if (values := _bare_numbers(cells, mark)) is None or mark is None:
        return values
    proved = any(readings(text).keys() == {mark} for text in first) or mark in proved_marks([cells])
    return values if proved or notation.decimal_mark(set(), mark) == mark else None


def _bare_numbers(cells: pa.ChunkedArray, mark: str | None) -> pa.ChunkedArray | None:
    if mark == ",":
        cells = compute.replace_substring(cells, ",", ".")
    kinds = [pa.float64()] if mark else [pa.int64(), pa.float64()]
    if (values := _cast(cells, kinds)) is not None:
        return values
    cells = trimmed(cells)
    return _cast(compute.if_else(compute.is_in(cells, pa.array(_BLANKS, pa.string())), None, cells), kinds)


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
