"""What circuits keep and lose under patching, beside random circuits of the same size."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from causalorder.circuits import Circuit
from causalorder.report.figures.sheet import BLUE, PAGE_WIDTH, QUIET, RULE, Sheet, width_of, wrapped

_ROW, _TOP, _GAP = 26.0, 36.0, 24.0
_CIRCUIT: dict[str, Any] = {"marker": "D", "markersize": 5, "color": BLUE, "linestyle": "none"}
_RANDOM: dict[str, Any] = {
    "marker": "o",
    "markersize": 4,
    "color": QUIET,
    "mfc": "none",
    "mew": 0.6,
    "linestyle": "none",
}


def draw(circuits: Sequence[Circuit]) -> Figure:
    """A row for each circuit: on the left the share of the gap that it keeps alone, on the right the share lost."""
    labels = [wrapped(f"{circuit.task}, {circuit.method}", 110, 8, 2) for circuit in circuits]
    left = 14 + max(width_of(line, 8) for lines in labels for line in lines)
    width, height = (PAGE_WIDTH - left - _GAP - 8) / 2, _ROW * len(circuits)
    sheet = Sheet(PAGE_WIDTH, _TOP + height + 32)
    kept, lost = (sheet.axes(left + column * (width + _GAP), _TOP, width, height) for column in range(2))
    for row, (circuit, lines) in enumerate(zip(circuits, labels, strict=True)):
        found = circuit.validation
        sheet.lines(1, _TOP + (row + 0.5) * _ROW, lines)
        if np.isfinite(found.kept_interval).all():
            kept.plot(found.kept_interval, [row, row], color=BLUE, linewidth=1)
        for axes, own, random in ((kept, found.kept, found.random_kept), (lost, found.lost, found.random_lost)):
            axes.plot(random, [row] * len(random), **_RANDOM)
            axes.plot([own], [row], **_CIRCUIT)
    for column, (axes, title) in enumerate(((kept, "Kept by the circuit alone"), (lost, "Lost without the circuit"))):
        sheet.text(left + column * (width + _GAP), _TOP - 8, title, weight="bold")
        for share in (0, 1):
            axes.axvline(share, color=RULE, linewidth=0.7, zorder=0)
        axes.set_ylim(len(circuits) - 0.5, -0.5)
        axes.locator_params(axis="x", nbins=5)
        axes.set_xlabel("Share of the gap between clean and corrupt", size=7.5)
    sheet.key(left - 5, 7, [("The circuit", _CIRCUIT), ("Random circuits of its size", _RANDOM)])
    return sheet.figure
