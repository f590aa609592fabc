"""Numbers as people write them: decimal commas, thousands separators, percentages and marks for a missing value.

A value such as 1.234 or 1,234 can be read two ways. It takes the decimal mark that other values prove: those of its
own column first, then those of the file. With no proof it is refused.
"""

import re
from collections.abc import Callable, Sequence, Set
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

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
_BLANKS = MISSING | _NO_NUMBER

_GAPS = " '\u2019\u00a0\u2009\u202f"
_DRESSED = re.compile(
    rf"(?P<sign>[-+\u2212\u2013(]?)[$€£¥]?\s?(?P<late_sign>-?)(?P<digits>[.,]?[0-9](?:[0-9.,{_GAPS}]*[0-9.])?)"
    r"(?P<power>[eE][-+]?[0-9]+)?\s?(?P<unit>[%$€£¥]?)(?P<close>\)?)(?P<last_sign>-?)"
)
_WELL_FORMED = {
    mark: re.compile(rf"(?:[0-9]*|[1-9][0-9]{{0,2}}(?:[{other}{_GAPS}][0-9]{{3}})+)(?:[{mark}][0-9]*)?")
    for mark, other in (".,", ",.")
}
_NOT_PLAIN = str.maketrans("", "", "0123456789.eE+-\n")
_PLAIN_PROOF = re.compile(r"\.(?![0-9]{3}$)|^[-+]?(?:0|[0-9]{4,})?\.", re.M)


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


def proved_marks(texts: Sequence[str]) -> set[str]:
    """The decimal marks that some value can only be read with."""
    joined = "\n".join(texts)
    if not joined.translate(_NOT_PLAIN):
        return {"."} if _PLAIN_PROOF.search(joined) else set()
    marks: set[str] = set()
    for text in set(texts):
        if any(mark in text and mark not in marks for mark in ".,") or text.count(".") + text.count(",") > 1:
            values = readings(text)
            marks.update(values if len(values) == 1 else ())
    return marks


def plain_numbers(texts: Sequence[str]) -> NDArray[np.float64] | None:
    """The quick way for the usual cells: digits with a proved decimal point, or blanks. None if they are not such."""
    joined = "\n".join(texts)
    if joined.translate(_NOT_PLAIN) or "\n.\n" in joined:
        texts = ["" if text in _BLANKS else text for text in texts]
        joined = "\n".join(texts)
    if not joined.translate(_NOT_PLAIN) and ("." not in joined or _PLAIN_PROOF.search(joined)):
        with suppress(ValueError):  # a date or a range
            return np.fromiter(map(float, [text or "nan" for text in texts]), np.float64, len(texts))
    return None


def parse_numbers(
    texts: Sequence[str], place: Callable[[int], str], *, file_marks: Callable[[], Set[str]] = set, plain: bool = False
) -> tuple[NDArray[np.float64], list[int]]:
    """The values of trimmed `texts`, and the positions of those that are no number. Both those and blanks are NaN.

    Args:
        texts: One column, or cells that share their notation.
        place: Describes a position, for messages.
        file_marks: Gives the decimal marks that the rest of the file proves.
        plain: Whether the file is of a kind in which a point is decimal unless proved otherwise.
    """
    if (quick := plain_numbers(texts)) is not None:
        return quick, []
    read = {text: readings(text) for text in dict.fromkeys(texts)}
    numbers = {text: values for text, values in read.items() if values}
    marks: Set[str] = {mark for values in numbers.values() if len(values) == 1 for mark in values}
    chosen = {}
    for text, values in numbers.items():
        if len(set(values.values())) == 1:
            chosen[text] = next(iter(values.values()))
            continue
        marks = marks or file_marks()
        if len(marks) != 1 and not (plain and not marks and "." in text):
            low, high = sorted(values.values(), key=abs)
            raise InputError(
                f"The value {text!r} {place(texts.index(text))} could be {low:g} or {high:g}; "
                "save the file as .xlsx, or comma-separated with decimal points and no thousands separators."
            )
        chosen[text] = values[min(marks, default=".")]
    shares = [text for text in numbers if "%" in text]
    if shares and (bare := [text for text in numbers if "%" not in text and chosen[text]]):
        raise InputError(
            f"The value {shares[0]!r} {place(texts.index(shares[0]))} is a percentage but {bare[0]!r} is not; "
            "write them all one way."
        )
    words = {text for text in read if text not in numbers and not is_missing(text)}
    return np.array([chosen.get(text, np.nan) for text in texts]), [i for i, text in enumerate(texts) if text in words]
