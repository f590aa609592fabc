"""Numbers that probably stand for "unknown". One of them can ruin an estimate without a sign, so they stop the run.

A value is suspected if surveys use it as a code *and* it stands apart from its column's other values.
"""

from __future__ import annotations

import shlex
from collections.abc import Collection, Sequence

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


def refuse_missing_codes(name: str, numbers: Floats, kept: Collection[object]) -> None:
    """Stop at a suspected code that the analyst has not said to keep, and give the two ways on."""
    real = pd.to_numeric(pd.Series(list(kept), dtype=object), errors="coerce").tolist() if kept else []
    if not (codes := [code for code in suspected_codes(numbers) if code not in real]):
        return
    shown, rows = (
        [f"{code:.10g}" for code in codes],
        int(np.isin(numbers.astype(np.float32), np.array(codes, np.float32)).sum()),
    )
    as_dict, as_option = f"{{{name!r}: [{', '.join(shown)}]}}", shlex.quote(f"{name}={','.join(shown)}")
    blank = phrase(python=f"missing_codes={as_dict}", terminal=f"--missing-code {as_option}")
    keep = phrase(python=f"keep_values={as_dict}", terminal=f"--keep-value {as_option}")
    raise InputError(
        f"The column {name!r} holds {listed(shown)} in {counted(rows, 'row')}, apart from its other values, as a code "
        f"for missing would be; give {blank} to read that as blank, or {keep} to use it as a number."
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
        if _stands_below(values[rest], low[taken - 1]):
            found += low[:taken]
            break
    return sorted(found)


def _code(value: float, codes: Sequence[float]) -> float | None:
    """The code that `value` is, to single precision."""
    return next((float(code) for code in codes if abs(value - code) <= 1e-7 * abs(code) < 0.5 or value == code), None)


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
        return bool(is_a_scale and counts[-1] >= max(_FULL_AT_THE_TOP * counts.sum(), 5))
    if times >= _SEVERAL:
        return bool(gap > max(span / 3, 2 * np.median(np.diff(rest))))
    return bool(gap > span and (code > 100 or code == 99))


def _stands_below(rest: Floats, code: float) -> bool:
    if len(rest) < 2:
        return False
    gap = rest[0] - code
    return bool((rest[0] >= 0 and gap > max(np.median(np.diff(rest)), 1)) or (code < -1 and gap > rest[-1] - rest[0]))
