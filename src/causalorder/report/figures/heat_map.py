"""A square table of pairs as colours: scores, precedence, or the edges of a large graph."""

import math
from typing import Literal

import numpy as np
import pandas as pd
from matplotlib.colors import Colormap, LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure

from causalorder.report.figures.sheet import (
    BLUE,
    INK,
    MID_BLUE,
    ORANGE,
    PAGE_WIDTH,
    QUIET,
    RULE,
    Sheet,
    fitted,
    width_of,
)

MOST_NAMED = 64
"""With more variables than this, only some rows and columns are named."""

MOST_CELLS = 500
"""With more variables than this, neighbouring cells are merged."""

SCALES = {
    "amount": LinearSegmentedColormap.from_list("amount", ["#f7fafc", MID_BLUE, BLUE]),
    "share": LinearSegmentedColormap.from_list("share", [ORANGE, "#f0bd85", "#f7f7f5", "#8fbad9", BLUE]),
}
SCALES["edges"] = SCALES["amount"]
_BLANK = "#c9c9c9"
_SWATCH = {"marker": "s", "markersize": 7}
_MOST_NUMBERED, _MOST_AS_SHAPES = 16, 25  # digits fit cells up to the first; past the second an image is smaller
_LARGEST_CELL, _KEY_WIDTH = 30.0, 190.0


def draw(frame: pd.DataFrame, label: str, scale: Literal["amount", "share", "edges"] = "amount") -> Figure:
    """Colour each cell off the diagonal. An amount runs from 0 to 1, or wider if the values do. NaN is grey."""
    names, values = frame.index.tolist(), frame.to_numpy(dtype=float)
    count, diagonal = len(names), np.eye(len(names), dtype=bool)
    known = values[~diagonal & ~np.isnan(values)]
    norm = Normalize(known.min(initial=0), known.max(initial=1)) if scale == "amount" else Normalize(0, 1)
    size = float(np.clip(0.88 * (PAGE_WIDTH - 100) / min(count, MOST_NAMED), 5.4, 8))
    step = math.ceil(count / MOST_NAMED)
    labels = {i: fitted(names[i], 14 * size, size) for i in range(0, count, step)}
    margin = max(width_of(text, size) for text in labels.values()) + 6
    cell = min(_LARGEST_CELL, (PAGE_WIDTH - margin - 8) / count)
    side, upright = cell * count, margin - 3 < cell * step
    top = 14 if upright else margin
    sheet = Sheet(margin + max(side, _KEY_WIDTH + 70) + 8, top + side + (22 if scale == "edges" else 46))

    colours = SCALES[scale].with_extremes(bad=_BLANK)(norm(np.ma.masked_invalid(values)), bytes=True)
    colours[diagonal] = 255
    axes = sheet.axes(margin, top, side, side)
    if count <= _MOST_AS_SHAPES:
        axes.pcolormesh(colours / 255, edgecolor="white", linewidth=0.5)
    else:
        pixels = _pixels(colours, darkest=scale == "edges")
        axes.imshow(pixels, extent=(0, count, count, 0), interpolation="none", aspect="auto", origin="upper")
    axes.set(xlim=(0, count), ylim=(count, 0), xticks=[])
    axes.spines[:].set(visible=True, color=RULE)
    for i, text in labels.items():
        middle = (i + 0.5) * cell
        sheet.text(margin - 4, top + middle, text, size, "right")
        if upright:
            sheet.text(margin + middle, top - 7, text, size, "center")
        else:
            sheet.text(margin + middle, top - 4, text, size, rotation=90)
    if scale == "edges":
        rules = range(5 * step, count, 5 * step)  # to lead the eye from a lone cell to its names
        axes.hlines(rules, 0, count, color=RULE, linewidth=0.4)
        axes.vlines(rules, 0, count, color=RULE, linewidth=0.4)
        shades = {"Row \u2192 column": BLUE, "No direction": MID_BLUE}
        sheet.key(margin - 5, top + side + 14, [(text, _SWATCH | {"color": shade}) for text, shade in shades.items()])
        return sheet.figure
    if count <= _MOST_NUMBERED:
        for row, column in np.argwhere(~diagonal & ~np.isnan(values)):
            text = _number(values[row, column], scale, known)
            if width_of(text, 6.8) < cell:
                ink = "white" if colours[row, column, :3] @ [0.3, 0.59, 0.11] < 128 else INK
                sheet.text(margin + (column + 0.5) * cell, top + (row + 0.5) * cell, text, 6.8, "center", color=ink)
    _key(sheet, margin, top + side + 12, label, SCALES[scale], norm, scale)
    if np.isnan(values[~diagonal]).any():
        sheet.key(margin + _KEY_WIDTH + 8, top + side + 26, [("Not asked", _SWATCH | {"color": _BLANK})])
    return sheet.figure


def _pixels(colours: np.ndarray, *, darkest: bool) -> np.ndarray:
    """A whole number of pixels for each cell, so that no viewer blurs the edges."""
    if (count := len(colours)) > MOST_CELLS:
        starts = np.arange(MOST_CELLS) * count // MOST_CELLS
        merge, sizes = np.minimum if darkest else np.add, np.diff(starts, append=count)
        merged = merge.reduceat(merge.reduceat(colours, starts, 0, np.uint16), starts, 1)
        return (merged if darkest else merged // np.outer(sizes, sizes)[..., None]).astype(np.uint8)
    times = 900 // count
    return colours.repeat(times, axis=0).repeat(times, axis=1)


def _number(value: float, scale: str, known: np.ndarray) -> str:
    if scale == "share":
        return ">99" if 0.995 <= value < 1 - 1e-9 else "<1" if 1e-9 < value <= 0.005 else f"{100 * value:z.0f}"
    return f"{value:z.2f}" if value and np.abs(known).max() <= 1 and (known % 1).any() else f"{value:.3g}"


def _key(sheet: Sheet, x: float, y: float, label: str, colours: Colormap, norm: Normalize, scale: str) -> None:
    sheet.text(x, y + 3, label, 7.5, color=QUIET)
    axes = sheet.axes(x, y + 11, _KEY_WIDTH, 6)
    axes.imshow(np.linspace(0, 1, 128)[None], cmap=colours, extent=(0, 1, 0, 1), aspect="auto", interpolation="none")
    ticks = np.linspace(0, 1, 5)
    axes.set_xticks(ticks, [f"{tick:.0%}" if scale == "share" else f"{norm.inverse(tick):.3g}" for tick in ticks])
    axes.spines["bottom"].set_visible(False)
