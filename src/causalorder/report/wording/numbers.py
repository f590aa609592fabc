"""Numbers, arrows and sentences as every page and the terminal write them."""

import math
from collections.abc import Iterable, Sequence

from causalorder.runtime.audience import phrase
from causalorder.runtime.names import listed


def numbers(*values: float) -> list[str]:
    """The values with the same decimals: three figures of the largest, and enough to tell them apart."""
    finite = [value for value in values if math.isfinite(value)]
    largest = max(map(abs, finite), default=0.0)
    if largest == 0:
        return [f"{value:g}" for value in values]
    spread = max(finite) - min(finite)
    decimals = 2 - math.floor(math.log10(largest))
    if spread > largest * 1e-6:
        decimals = max(decimals, 1 - math.floor(math.log10(spread)))
    if decimals > 8 or largest >= 1e12:
        return [f"{value:.3g}" for value in values]
    return [f"{value:z,.{max(decimals, 0)}f}" for value in values]


def figure(estimate: float, low: float, high: float, label: str = "") -> str:
    """An estimate with its interval.

    >>> figure(3.4626, 2.6024, 4.3228)
    '3.46 (2.60 to 4.32)'
    """
    if math.isnan(estimate):
        return "not estimable"
    shown = numbers(estimate, low, high)
    return f"{shown[0]} ({label}{shown[1]} to {shown[2]})"


def percent(share: float) -> str:
    """A share, never rounded to all or nothing unless it is."""
    if 0 < share < 0.005:
        return "under 1%"
    return "over 99%" if 0.995 <= share < 1 - 1e-9 else f"{share:.0%}"


def arrow(sign: str = "->") -> str:
    """One of ``->``, ``<-``, ``--`` and ``<->``, typeset for a page."""
    typeset = {"->": "\u2192", "<-": "\u2190", "--": "\u2014", "<->": "\u2194"}[sign]
    return phrase(python=sign, terminal=sign, reviewer=typeset)


def arrows(pairs: Iterable[Sequence[str]], sign: str = "->", most: int = 8) -> str:
    """Some edges, for a sentence."""
    return listed((f" {arrow(sign)} ".join(pair) for pair in pairs), most)


def joined(*parts: str) -> str:
    """The sentences that are not empty, as a paragraph."""
    return " ".join(filter(None, parts))
