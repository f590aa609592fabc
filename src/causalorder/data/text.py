"""What a file's column of text holds: numbers, dates, truth values or words. The same rules serve any size of file."""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

from causalorder.data.cells import first_filled, lookalikes, loosely, trimmed, unguarded
from causalorder.data.numbers import MISSING, Notation, is_missing, parse_numbers, plain_numbers, readings
from causalorder.errors import InputError
from causalorder.runtime.names import listed

MOST_CODES = 10
"""Whole numbers with no more values than this may be codes for categories. Questionnaires seldom offer more."""

_MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[A-Za-z]{0,6}"
DATE = re.compile(
    r"\s*(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.](\d\d?|[A-Za-z]{3})[-/.]\d{2,4}"
    rf"|(\d\d? ?{_MONTH} ?|{_MONTH} \d\d?, )\d{{4}})([ T]\d\d?:[\d:.]*+(?P<zone>.*))?\s*"
)
_MOST_WORDS_AMONG_NUMBERS = 20
"""More different words than this are no slips or marks for blanks, so the column is text."""
_SHARE_THAT_IS_STRAY = 0.05
"""Among codes, rarer words are taken for slips, and commoner ones for categories such as 3+."""
_MOST_CATEGORIES = 3000
"""More different words than an analysis takes as categories are identifiers or remarks, and are left as they are."""
_CASED_CODE = re.compile(r"[a-z](?:/?[a-z])?|(?:([a-z])/?\1)+")
_DATE_FORMS = (
    "ISO8601",
    *(mark.join(parts) for mark in "/.-" for parts in (("%d", "%m", "%Y"), ("%m", "%d", "%Y"))),
    *("%d %b %Y", "%d-%b-%Y", "%d%b%Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y"),
)


class Values(NamedTuple):
    """A column's values, and what the analyst should be told of how they were read."""

    values: pa.ChunkedArray | pa.Array
    notices: tuple[str, ...] = ()


def values_of(name: str, cells: pa.ChunkedArray, row_name: Callable[[int], str], notation: Notation) -> Values:
    """Convert a column of text. Beyond the usual forms, the work is done once for each distinct cell."""
    if (numbers := plain_numbers(cells, notation)) is not None:
        return Values(numbers)
    if (moments := _iso_dates(cells)) is not None:
        return Values(moments)
    encoded = cells.dictionary_encode(null_encoding="encode").combine_chunks()
    codes, distinct = encoded.indices, encoded.dictionary
    if _is_free_text(distinct):
        cells = trimmed(cells)
        return Values(compute.if_else(compute.is_in(cells, pa.array(sorted(MISSING))), None, cells))
    texts = [unguarded(cell or "") for cell in distinct.to_pylist()]

    def place(position: int) -> str:
        return f"under {name!r} {row_name(compute.index(codes, position).as_py())}"

    values, words = parse_numbers(texts, place, notation)
    is_number = ~np.isnan(values)
    if not words and (is_number.any() or MISSING.issuperset(texts)):
        whole = (np.abs(values) < 2**53).all() and not re.search("[.,eE%]", "".join(texts))
        return Values(pa.array(values.astype(np.int64) if whole else values).take(codes))
    times, notices = np.bincount(codes), []
    if is_number.any():
        if _are_stray(times[words], values[is_number], int(times[is_number].sum())):
            raise InputError(
                f"The value {texts[words[0]]!r:.60} {place(words[0])} is text in a column of numbers; "
                "correct it, or leave it blank if it is missing."
            )
        shown = listed([repr(texts[i]) for i in words], 3)
        notices.append(f"The column {name!r} is read as text, since it holds {shown} among numbers.")
    if usual := _in_one_spelling(texts, times.tolist()):
        notices.append(f"In {name!r}, {listed([f'{a!r} is read as {b!r}' for a, b in usual.items()], 3)}.")
    return Values(_from_words([usual.get(text, text) for text in texts]).take(codes), tuple(notices))


def _are_stray(times_of_words: np.ndarray, numbers: np.ndarray, rows_of_numbers: int) -> bool:
    """Whether words among these distinct numbers are faults in a column of numbers, rather than categories."""
    if len(times_of_words) > _MOST_WORDS_AMONG_NUMBERS:
        return False
    rows_of_words = times_of_words.sum()
    if len(numbers) > MOST_CODES or (rows_of_words <= rows_of_numbers and (np.modf(numbers)[0] != 0).any()):
        return True
    return bool(rows_of_words <= max(1, _SHARE_THAT_IS_STRAY * rows_of_numbers))


def _iso_dates(cells: pa.ChunkedArray) -> pa.ChunkedArray | None:
    if not all(map(DATE.fullmatch, first_filled(cells))):
        return None
    try:
        return cells.cast(pa.timestamp("us"))
    except pa.ArrowInvalid:
        return None


def _is_free_text(distinct: pa.Array) -> bool:
    if len(distinct) <= _MOST_CATEGORIES:
        return False
    some = trimmed(distinct[:_MOST_CATEGORIES].drop_null()).to_pylist()
    return 2 * sum(not (readings(text) or is_missing(text) or DATE.fullmatch(text)) for text in some) > len(some)


def _in_one_spelling(texts: list[str], times: list[int]) -> dict[str, str]:
    """The commonest spelling of each rarer one, such as male. Codes and genotypes, such as Ab and aB, stay apart."""
    commonest_first = [text for _, text in sorted(zip((-count for count in times), texts, strict=True))]
    words = {loosely(text) for text in texts if text not in MISSING}
    answers = words if words in ({"y", "n"}, {"m", "f"}) else {"no"} if "yes" in words else set()
    usual = {}
    for group in lookalikes(text for text in commonest_first if text not in MISSING):
        if (word := loosely(group[0])) in answers or not _CASED_CODE.fullmatch(word):
            usual.update(dict.fromkeys(group[1:], group[0]))
    return usual


def _from_words(texts: list[str]) -> pa.Array:
    cells = [None if text in MISSING else text for text in texts]
    present = [text for text in cells if text is not None]
    if all(text.casefold() in ("true", "false") for text in present):
        truths = pa.array([None if text is None else text.casefold() == "true" for text in cells])
        return truths.cast(pa.float64()) if truths.null_count else truths
    if all(date and not date["zone"] for date in map(DATE.fullmatch, present)):
        attempts = (pd.to_datetime(pd.Series(cells), format=form, errors="coerce") for form in _DATE_FORMS)
        dates = [attempt for attempt in attempts if attempt.count() == len(present)]
        if dates and all(other.equals(dates[0]) for other in dates):  # 01/02/2024 alone stays text
            return pa.array(dates[0])
    return pa.array(cells, pa.large_string())
