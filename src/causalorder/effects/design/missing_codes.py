"""Numbers that probably stand for "unknown". One of them can ruin an estimate without a sign, so they stop the run.

A value is suspected if surveys use it as a code *and* it stands apart from its column's other values.
"""

import shlex
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from causalorder.errors import InputError
from causalorder.numerics.arrays import Floats, Indices
from causalorder.runtime.audience import phrase
from causalorder.runtime.names import counted, listed

_REPEATED_DIGITS = [digit * (10**length - 1) // 9 for length in range(2, 10) for digit in (6, 7, 8, 9)]
_LONG_CODES = [
    *_REPEATED_DIGITS,
    *(10**length - less for length in range(2, 10) for less in (2, 3, 4)),
    99.9,
    999.9,
    99.99,
    999.99,
]
_SHORT_CODES = [7, 8, 9]
_NEGATIVE_CODES = [-1, *(-code for code in (*_SHORT_CODES, *_LONG_CODES))]
_SEVERAL = 3
"""A code that comes this often needs only a third of the gap, since the tail of a measurement does not repeat."""
_LONGEST_SCALE, _FULL_AT_THE_TOP = 5, 0.03
"""7, 8 and 9 are codes beside answers up to 5, if the top answer has this share of the rows. A count thins out."""
_A_THIRD_ANSWER = 0.1
"""The share of -1 from which it is taken for an answer. Refusals are seldom so many."""


def refuse_missing_codes(columns: Mapping[str, Floats], categories: Collection[str], kept: Mapping[str, Any]) -> None:
    """Stop at any suspected codes that the analyst has not said to keep, and give the two ways on."""
    found, places = {}, []
    for name, numbers in columns.items():
        codes = suspected_codes(numbers)
        if not codes or (codes == [-1] and name in categories):  # as one more category, a doubtful -1 does no harm
            continue
        real = pd.to_numeric(pd.Series(list(kept.get(name, ())), dtype=object), errors="coerce").tolist()
        if codes := [code for code in codes if code not in real]:
            found[name] = [f"{code:.10g}" for code in codes]
            rows = int(np.isin(numbers.astype(np.float32), np.array(codes, np.float32)).sum())
            places.append(f"{name!r} holds {listed(found[name])} in {counted(rows, 'row')}")
    if not found:
        return

    def advice(keyword: str, flag: str) -> str:
        entries = ", ".join(f"{name!r}: [{', '.join(codes)}]" for name, codes in found.items())
        flags = " ".join(f"{flag} {shlex.quote(name + '=' + ','.join(codes))}" for name, codes in found.items())
        return phrase(python=f"{keyword}={{{entries}}}", terminal=flags)

    raise InputError(
        f"The column {', and '.join(places)}, apart from the other values, as a code for missing would be; give "
        f"{advice('missing_codes', '--missing-code')} to read that as blank, or "
        f"{advice('keep_values', '--keep-value')} to use it as a number."
    )


def suspected_codes(numbers: Floats) -> list[float]:
    """The suspected values of one column.

    >>> suspected_codes(np.array([*range(20, 80), 999.0])), suspected_codes(np.array([*range(20, 100)], dtype=float))
    ([999.0], [])
    """
    lowest, highest = np.fmin.reduce(numbers), np.fmax.reduce(numbers)
    if _code(lowest, _NEGATIVE_CODES) is None and _code(highest, [*_SHORT_CODES, *_LONG_CODES]) is None:
        return []
    values, counts = np.unique(numbers[~np.isnan(numbers)], return_counts=True)
    low, high = _run_of(values, _NEGATIVE_CODES), _run_of(values[::-1], [*_SHORT_CODES, *_LONG_CODES])
    found: list[float] = []
    for taken in range(len(high), 0, -1):  # of 99 and 999 among ages, only 999 stands apart
        rest = slice(len(low), len(values) - taken)
        if _stands_above(values[rest], counts[rest], high[taken - 1], int(counts[-taken:].sum())):
            found += high[:taken]
            break
    for taken in range(len(low), 0, -1):
        rest = slice(taken, len(values) - len(found))
        if _stands_below(values[rest], low[taken - 1], float(counts[:taken].sum() / counts.sum())):
            found += low[:taken]
            break
    return sorted(found)


def _code(value: float, codes: Sequence[float]) -> float | None:
    """The code that `value` is, to single precision."""
    return next((float(code) for code in codes if value in (code, float(np.float32(code)))), None)


def _run_of(values: Floats, codes: Sequence[float]) -> list[float]:
    """The codes with which `values` begin."""
    run = []
    for value in values:
        if (code := _code(value, codes)) is None:
            break
        run.append(code)
    return run


def _stands_above(rest: Floats, counts: Indices, code: float, times: int) -> bool:
    if len(rest) < 2:
        return False
    gap, span = code - rest[-1], rest[-1] - rest[0]
    if code in _SHORT_CODES:
        is_a_scale = rest[0] in (0, 1) and rest[-1] <= _LONGEST_SCALE and (np.diff(rest) == 1).all()
        is_full = len(rest) == 2 or counts[-1] >= _FULL_AT_THE_TOP * counts.sum()
        return bool(is_a_scale and is_full and counts[-1] >= 5)
    if times >= _SEVERAL:
        return bool(gap > max(span / 3, 2 * np.median(np.diff(rest))))
    return bool(gap > span and (code > 100 or code == 99))


def _stands_below(rest: Floats, code: float, share: float) -> bool:
    if len(rest) < 2:
        return False
    if code == -1 and rest[0] == 0 and (rest == np.floor(rest)).all():
        # Beside 0 and 1 it may be a third answer, if it is common. No long scale has just one negative value.
        return len(rest) > _LONGEST_SCALE or (len(rest) == 2 and share < _A_THIRD_ANSWER)
    gap = rest[0] - code
    return bool((rest[0] >= 0 and gap > max(np.median(np.diff(rest)), 1)) or (code < -1 and gap > rest[-1] - rest[0]))
