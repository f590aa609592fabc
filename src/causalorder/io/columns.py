"""The columns of a data table read as text: which are wanted, and whether each holds numbers, dates or categories."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence, Set
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from causalorder.data.columns import DATE
from causalorder.errors import InputError
from causalorder.io.cells import lookalikes, loosely, unguarded
from causalorder.io.numbers import MISSING, is_missing, parse_numbers, plain_numbers, readings
from causalorder.runtime import progress
from causalorder.runtime.names import listed, require_known

MAX_COLUMNS = 50_000
LAST_ROWS = 8
"""How far from the end of a table a summary row is looked for."""

_SUMMARY = re.compile(r"(?:(?:grand )?totals?|sum|mean|median|average):?", re.I)
_MOST_WORDS_AMONG_NUMBERS = 20
_MOST_CODES = 10
_SHARE_THAT_IS_STRAY = 0.05
_SAMPLE = 2000
_CASED_CODE = re.compile(r"[a-z](?:/?[a-z])?|(?:([a-z])/?\1)+")
_DATE_FORMS = (
    "ISO8601",
    *(mark.join(parts) for mark in "/.-" for parts in (("%d", "%m", "%Y"), ("%m", "%d", "%Y"))),
    *("%d %b %Y", "%d-%b-%Y", "%d%b%Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y"),
)


def chosen(header: Sequence[str], columns: Sequence[str] | None) -> list[str]:
    """The names to read: `columns`, or else all but an unnamed first column."""
    if len(header) > MAX_COLUMNS:
        raise InputError(f"There are {len(header):,} columns and the limit is {MAX_COLUMNS:,}; keep fewer.")
    if columns is not None:
        require_known(columns, [name for name in header if name], "The column", "the table")
    elif "" in header[1:]:
        raise InputError(f"Column number {header.index('', 1) + 1} has values but no name; name it or remove it.")
    elif "" in header:
        progress.notice("The first column has no name, so it is taken for row labels and left out.")
    wanted = list(dict.fromkeys(filter(None, header) if columns is None else columns))
    times = Counter(header)
    if repeated := [name for name in wanted if times[name] > 1]:
        raise InputError(f"Two columns are headed {repeated[0]!r}; give each its own name.")
    return wanted


def check_header(header: Sequence[str], first_row: Sequence[str]) -> None:
    """Refuse a table whose header is really an observation."""
    above_numbers = [name for name, cell in zip(header, first_row, strict=False) if name and readings(cell)]
    if above_numbers and all(map(readings, above_numbers)):
        counts = [int(name) for name in above_numbers if re.fullmatch("[0-9]{1,9}", name)]
        if len(counts) < len(above_numbers) or counts != list(range(counts[0], counts[0] + max(2, len(counts)))):
            raise InputError(
                "The first row holds numbers where names should be; add a header row that names the columns."
            )


def check_last_rows(rows: Iterable[Sequence[object]], count: Callable[[int, str], int]) -> None:
    """Refuse a summary among the last rows. `count` tells how often a column holds a label: a category repeats."""
    for row in rows:
        column, label = next(((i, str(cell).strip()) for i, cell in enumerate(row) if cell not in ("", None)), (0, ""))
        if _SUMMARY.fullmatch(label) and count(column, str(row[column])) == 1:
            raise InputError(f"A row at the end, {label!r}, is a summary rather than an observation; remove such rows.")


def typed(
    column: pd.Series, row_name: Callable[[int], str], *, file_marks: Callable[[], Set[str]], plain: bool
) -> pd.Series:
    """Convert a column of text. The work is done once for each distinct cell."""
    if column.dtype == object:
        cells = [cell or "" for cell in column.tolist()]
        if (quick := plain_numbers(cells)) is not None:
            return pd.Series(_narrowed(quick, cells), name=column.name)
    if _is_free_text(column):
        trimmed = column.str.strip()
        return trimmed.mask(trimmed.isin(MISSING))
    codes, distinct = pd.factorize(column, use_na_sentinel=False)
    texts = [unguarded(cell) if isinstance(cell, str) else "" for cell in distinct.tolist()]

    def place(position: int) -> str:
        return f"under {column.name!r} {row_name(int(np.argmax(codes == position)))}"

    values, words = parse_numbers(texts, place, file_marks=file_marks, plain=plain)
    if not words and (not np.isnan(values).all() or MISSING.issuperset(texts)):
        return pd.Series(_narrowed(values, texts)[codes], name=column.name)
    numbers = ~np.isnan(values)
    times = np.bincount(codes)
    if numbers.any() and len(words) <= _MOST_WORDS_AMONG_NUMBERS:
        worded, numeric = times[words].sum(), times[numbers].sum()
        measured = numbers.sum() > _MOST_CODES or (worded <= numeric and (np.modf(values[numbers])[0] != 0).any())
        if measured or worded <= max(1, _SHARE_THAT_IS_STRAY * numeric):
            raise InputError(
                f"The value {texts[words[0]]!r:.60} {place(words[0])} is text in a column of numbers; "
                "correct it, or leave it blank if it is missing."
            )
    if numbers.any():
        shown = listed([repr(texts[i]) for i in words], 3)
        progress.notice(f"The column {column.name!r} is read as text, since it holds {shown} among numbers.")
    meanings = _from_words(_in_one_spelling(texts, times.tolist(), str(column.name)))
    if meanings.equals(pd.Series(distinct)):
        return column
    return pd.Series(meanings.array.take(codes), name=column.name)


def _narrowed(values: NDArray[np.float64], texts: list[str]) -> NDArray[Any]:
    """Integers, if that is how all the values were written."""
    whole = (np.abs(values) < 2**53).all() and not re.search("[.,eE%]", "".join(texts))
    return values.astype(np.int64) if whole else values


def _is_free_text(column: pd.Series) -> bool:
    """Spot a long column of identifiers or remarks from a sample, which saves looking at each cell."""
    if len(column) <= _SAMPLE:
        return False
    sample = {cell.strip() for cell in column.iloc[:: len(column) // _SAMPLE].dropna()}
    words = [text for text in sample if not (readings(text) or is_missing(text) or DATE.fullmatch(text))]
    return len(words) > _SAMPLE / 2


def _in_one_spelling(texts: list[str], times: list[int], name: str) -> list[str]:
    """Give Male, male and MALE their commonest spelling. Short codes and genotypes, such as Ab and aB, stay apart."""
    commonest_first = [text for _, text in sorted(zip((-count for count in times), texts, strict=True))]
    words = {loosely(text) for text in texts if text not in MISSING}
    answers = words if words in ({"y", "n"}, {"m", "f"}) else {"no"} if "yes" in words else set()
    usual = {}
    for group in lookalikes(text for text in commonest_first if text not in MISSING):
        if (word := loosely(group[0])) in answers or not _CASED_CODE.fullmatch(word):
            usual.update(dict.fromkeys(group[1:], group[0]))
    if usual:
        progress.notice(f"In {name!r}, {listed([f'{a!r} is read as {b!r}' for a, b in usual.items()], 3)}.")
    return [usual.get(text, text) for text in texts]


def _from_words(texts: list[str]) -> pd.Series:
    cells = pd.Series([None if text in MISSING else text for text in texts])
    present = [text for text in texts if text not in MISSING]
    if all(text.casefold() in ("true", "false") for text in present):
        truths = cells.str.casefold().map({"true": True, "false": False})
        return truths.astype(bool if len(present) == len(texts) else float)
    if all(date and not date["zone"] for date in map(DATE.fullmatch, present)):
        attempts = (pd.to_datetime(cells, format=form, errors="coerce") for form in _DATE_FORMS)
        dates = [attempt for attempt in attempts if attempt.count() == len(present)]
        if dates and all(other.equals(dates[0]) for other in dates):  # 01/02/2024 alone stays text
            return dates[0]
    return cells
