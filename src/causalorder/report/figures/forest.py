"""A forest plot: labelled estimates with their intervals, on one scale."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from causalorder.report.figures.sheet import (
    BLUE,
    INK,
    MID_BLUE,
    PAGE_WIDTH,
    QUIET,
    RULE,
    Sheet,
    fitted,
    width_of,
    wrapped,
)

_LABEL_ROOM, _WEIGHT_ROOM, _LINE = 165.0, 46.0, 9.6


@dataclass(frozen=True)
class Row:
    """One estimate, with `text` to say it. A set is a square that grows with its `share`, and an answer a diamond."""

    label: str
    text: str
    estimate: float
    low: float
    high: float
    mark: Literal["headline", "answer", "set", "range"]
    share: float = 0.0
    weight: str = ""


def draw(rows: Sequence[Row | str], measure: str, *, is_ratio: bool) -> Figure:
    """Draw the rows, among which a string is a heading. A ratio is on the log scale."""
    estimates = [row for row in rows if isinstance(row, Row)]
    labels = [wrapped(row.label, _LABEL_ROOM, 8, 2) if isinstance(row, Row) else [] for row in rows]
    heights = np.array([_LINE * len(lines) + 6.5 if lines else 21 for lines in labels])
    middles, top = np.cumsum(heights) - heights / 2, 16
    left = 14 + max(90, *(width_of(line, 8) for lines in labels for line in lines))
    right = PAGE_WIDTH - _WEIGHT_ROOM - min(170, max(95, *(width_of(row.text, 8) for row in estimates))) - 8
    sheet = Sheet(PAGE_WIDTH, top + heights.sum() + 36)
    axes = sheet.axes(left, top, right - left, heights.sum() + 4)
    lowest, highest = _scale(axes, estimates, is_ratio)
    scale = " (log scale)" if is_ratio else ""
    axes.set_xlabel(fitted(measure, PAGE_WIDTH / 2, 8) + scale, size=8, parse_math=False)
    axes.set_ylim(heights.sum() + 4, 0)
    sheet.text(PAGE_WIDTH - _WEIGHT_ROOM, 7, "Estimate (95% interval)", 7.5, "right", color=QUIET)
    sheet.text(PAGE_WIDTH - 1, 7, "Weight", 7.5, "right", color=QUIET)
    sheet.add(Line2D([0, PAGE_WIDTH], [top - 1] * 2, color=RULE, linewidth=0.6))
    for row, lines, y in zip(rows, labels, middles, strict=True):
        if isinstance(row, str):
            heading = fitted(row, 0.85 * PAGE_WIDTH, 8)
            sheet.text(1, top + y + 2, heading, weight="bold", bbox={"color": "white", "pad": 0.5})
            continue
        ink = BLUE if row.mark == "headline" else INK
        sheet.lines(7, top + y, lines, color=ink)
        sheet.text(PAGE_WIDTH - _WEIGHT_ROOM, top + y, row.text, 8, "right", color=ink)
        sheet.text(PAGE_WIDTH - 1, top + y, row.weight, 8, "right", color=QUIET)
        low, at, high = np.clip([row.low, row.estimate, row.high], lowest, highest)
        if np.isnan([low, at, high]).any():
            continue
        if low == high:
            axes.plot(at, y, "o", markersize=4, color=INK, markerfacecolor="white", markeredgewidth=0.7)
        elif row.mark == "range":
            axes.plot([low, high], [y, y], color=MID_BLUE, linewidth=5, solid_capstyle="butt")
        elif row.mark != "set":
            face = BLUE if row.mark == "headline" else "white"
            axes.fill([low, at, high, at], [y, y - 4, y, y + 4], facecolor=face, edgecolor=BLUE, linewidth=0.8)
        else:
            axes.plot([low, high], [y, y], color=INK, linewidth=0.8, solid_capstyle="butt")
            axes.plot(at, y, "s", markersize=2.2 + 5.5 * row.share**0.5, color=INK, markeredgewidth=0)
    return sheet.figure


def _scale(axes: Axes, rows: Sequence[Row], ratio: bool) -> tuple[float, float]:
    """Span every finite end and the line of no effect."""
    ends = np.array([[row.low, row.estimate, row.high] for row in rows]).ravel()
    ends = np.log(ends[ends > 0]) if ratio else ends
    low, high = ends[np.isfinite(ends)].min(initial=0), ends[np.isfinite(ends)].max(initial=0)
    limits = np.array([low, high]) + np.array([-0.06, 0.06]) * (high - low or 1)
    if ratio:
        limits = np.exp(limits.clip(-100, 100))
        axes.set_xscale("log")
    wide = ratio and high - low > np.log(6)
    steps = (1, 2, 5) if high - low < np.log(100) else (1,)
    axes.xaxis.set_major_locator(LogLocator(subs=steps, numticks=6) if wide else MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:z,.6g}"))
    axes.set_xlim(*limits)
    axes.axvline(float(ratio), color=QUIET, linewidth=0.6, linestyle=(0, (3, 2)), zorder=0)
    return limits[0], limits[1]
