"""The mean outcome at each dose, with its interval."""

import pandas as pd
from matplotlib.figure import Figure

from causalorder.report.figures.sheet import BLUE, PAGE_WIDTH, RULE, Sheet, fitted

_HEIGHT, _LEFT, _BELOW = 200.0, 58.0, 36.0  # points


def draw(curve: pd.DataFrame, dose: str, outcome: str, ends: tuple[float, float]) -> Figure:
    """A line in a band, with the two doses that the headline compares marked."""
    sheet = Sheet(PAGE_WIDTH, _HEIGHT + _BELOW + 8)
    axes = sheet.figure.add_axes(
        (_LEFT / sheet.width, _BELOW / sheet.height, 1 - (_LEFT + 12) / sheet.width, _HEIGHT / sheet.height)
    )
    axes.spines[["right", "top"]].set_visible(False)
    axes.tick_params(labelsize=7.5, length=2.5, width=0.6)
    axes.fill_between(curve["dose"], curve["low"], curve["high"], color=BLUE, alpha=0.18, linewidth=0)
    axes.plot(curve["dose"], curve["mean"], color=BLUE, linewidth=1.3)
    for end in ends:
        axes.axvline(end, color=RULE, linewidth=0.8, linestyle="dashed", zorder=0)
    axes.set_xlabel(fitted(dose, PAGE_WIDTH - _LEFT, 8), size=8, parse_math=False)
    axes.set_ylabel(fitted(outcome, _HEIGHT, 8), size=8, parse_math=False)
    return sheet.figure
