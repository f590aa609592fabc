"""An order with its doubt: the places that each variable takes in drawn orders."""

import math
from collections.abc import Collection, Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from causalorder.report.figures.heat_map import MOST_NAMED
from causalorder.report.figures.sheet import BLUE, FAINT, INK, MID_BLUE, ORANGE, PAGE_WIDTH, Sheet, fitted, width_of

_OUTER = "#c5dbec"


def draw(order: Sequence[str], drawn: NDArray[np.int64], dot: str, marked: Collection[str] = ()) -> Figure:
    """Bars over the middle 50% and 90% of each column of `drawn`, and a dot, called `dot`, at its `order`."""
    count, step = len(order), math.ceil(len(order) / MOST_NAMED)
    row = min(17.0, 540 / count)
    size = min(8.0, 0.78 * row * step)
    labels = {i: fitted(order[i], 150, size) for i in range(0, count, step)}
    left = 8 + max(width_of(text, size) * (1.15 if order[i] in marked else 1) for i, text in labels.items())
    sheet = Sheet(PAGE_WIDTH, row * count + 54)
    axes = sheet.axes(left, 22, PAGE_WIDTH - left - 8, row * count)
    rows = np.arange(count)
    axes.hlines(list(labels), 0.5, count + 0.5, color=FAINT, linewidth=0.5)
    for tail, colour in ((0.05, _OUTER), (0.25, MID_BLUE)):
        low, high = np.quantile(drawn, [tail, 1 - tail], axis=0, method="inverted_cdf")
        axes.hlines(rows, low - 0.42, high + 0.42, color=colour, linewidth=0.6 * row if step == 1 else row)
    colours = [ORANGE if name in marked else BLUE for name in order]
    axes.scatter(rows + 1, rows, np.clip(0.4 * row, 1.5, 5) ** 2, colours, linewidths=0, zorder=3)
    ticks = [tick for tick in MaxNLocator(13, integer=True, steps=[1, 2, 5, 10]).tick_values(1, count) if tick > 1]
    ticks = ticks[1:] if count > 13 and ticks[0] == 2 else ticks
    axes.set(xticks=[1, *ticks], xlim=(0.5, count + 0.5), ylim=(count - 0.5, -0.5))
    axes.set_xlabel("Place in the order (causes first)", size=8)
    for i, text in labels.items():
        weight = "bold" if order[i] in marked else "normal"
        sheet.text(left - 5, 22 + (i + 0.5) * row, text, size, "right", color=INK, weight=weight)
    bar = {"linewidth": 6, "solid_capstyle": "butt"}
    entries = [("Middle 50%", bar | {"color": MID_BLUE}), ("Middle 90%", bar | {"color": _OUTER})]
    sheet.key(left, 8, [(dot, {"marker": "o", "markersize": 4, "color": BLUE}), *entries])
    return sheet.figure
