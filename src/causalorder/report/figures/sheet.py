"""The look that all figures share, a figure to lay out in points, and saving.

Figures are laid out from measured text and not by matplotlib's layout engine, which draws everything twice and
shrinks the data to fit long names.
"""

import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, lru_cache
from io import BytesIO
from typing import Any

from matplotlib import rc_context
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, fontManager
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D

PAGE_WIDTH, PAGE_HEIGHT = 490.0, 620.0
"""The points that a figure can take on A4 or Letter paper, beside its title and note."""

INK, QUIET, RULE, FAINT = "#1b1f24", "#555e68", "#d5d9de", "#eef0f2"
# Blue and orange differ in hue and in lightness under every common kind of colour blindness.
BLUE, MID_BLUE, PALE_BLUE, ORANGE, PALE_ORANGE = "#12507b", "#6ba3cb", "#dbe9f4", "#c8650a", "#fbe6cf"

FORMATS: dict[str, dict[str, None]] = {
    "svg": dict.fromkeys(["Date", "Creator", "Format", "Type"]),
    "pdf": {"CreationDate": None},
    "png": {},
}
"""Each format, with the metadata to drop so that one figure always gives the same bytes."""

_MOST_PIXELS = 40e6  # 160 MB while it is drawn
_OTHER_SCRIPTS = ("Noto Sans CJK JP", "Noto Sans CJK SC", "Arial Unicode MS", "Microsoft YaHei", "Malgun Gothic")
_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\ufffe\uffff]")
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,
    "text.usetex": False,
    "font.size": 9,
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "savefig.bbox": None,
    "svg.fonttype": "none",
    "svg.hashsalt": "causalorder",
    "svg.image_inline": True,
    "pdf.fonttype": 42,
    "axes.grid": False,
    "axes.linewidth": 0.6,
    **dict.fromkeys(["figure.facecolor", "axes.facecolor", "savefig.facecolor"], "white"),
    **dict.fromkeys(["text.color", "axes.labelcolor"], INK),
    **dict.fromkeys(["axes.edgecolor", "xtick.color", "ytick.color"], QUIET),
}


@contextmanager
def styled(*, for_browser: bool = False) -> Iterator[None]:
    """Within the block, text is never read as mathematics, whatever the user's matplotlib settings."""
    with rc_context(_STYLE | {"font.family": _families()}), warnings.catch_warnings():
        if for_browser:  # it sets the text itself, in fonts of its own
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def rendered(figure: Figure, suffix: str, *, dpi: float = 300) -> bytes:
    """The figure as the bytes of an SVG, PDF or PNG file."""
    stream, area = BytesIO(), figure.get_size_inches().prod()
    with styled(for_browser=suffix == "svg"):
        figure.savefig(stream, format=suffix, metadata=FORMATS[suffix], dpi=min(dpi, (_MOST_PIXELS / area) ** 0.5))
    return stream.getvalue()


class Sheet:
    """A figure with positions in points, measured from its top left corner."""

    def __init__(self, width: float, height: float) -> None:
        self.width, self.height = width, height
        self.figure = Figure(figsize=(width / 72, height / 72))
        self.points = Affine2D().scale(1 / width, -1 / height).translate(0, 1) + self.figure.transFigure

    def text(self, x: float, y: float, text: str, size: float = 8, align: str = "left", **style: Any) -> None:
        """One line, centred on `y`, or on `x` if it is rotated."""
        shift = 0.35 * size  # from the baseline, so that letters with tails do not move a line
        x, y = (x + shift, y) if style.get("rotation") else (x, y + shift)
        style |= {"size": size, "ha": align, "va": "baseline", "rotation_mode": "anchor"}
        self.figure.text(x, y, text, transform=self.points, parse_math=False, usetex=False, **style)

    def lines(
        self, x: float, y: float, lines: Sequence[str], size: float = 8, align: str = "left", **style: Any
    ) -> None:
        """Several lines, together centred on `y`."""
        for number, line in enumerate(lines):
            self.text(x, y + 1.2 * size * (number - (len(lines) - 1) / 2), line, size, align, **style)

    def add(self, artist: Artist) -> None:
        """Draw an artist whose coordinates are in points."""
        artist.set_transform(self.points)
        self.figure.add_artist(artist)

    def key(self, x: float, y: float, entries: Iterable[tuple[str, dict[str, Any]]]) -> None:
        """A row of labels, each after a sample of its line or its marker."""
        for label, style in entries:
            self.add(
                Line2D([x + 8] if "marker" in style else [x, x + 16], [y] if "marker" in style else [y, y], **style)
            )
            self.text(x + 21, y, label, 7.5, color=QUIET)
            x += 32 + width_of(label, 7.5)

    def axes(self, x: float, y: float, width: float, height: float) -> Axes:
        """Axes with only a scale along the bottom."""
        axes = self.figure.add_axes(
            (x / self.width, 1 - (y + height) / self.height, width / self.width, height / self.height)
        )
        axes.spines[["left", "right", "top"]].set_visible(False)
        axes.set(yticks=[], facecolor="none")
        axes.tick_params(labelsize=7.5, length=2.5, width=0.6)
        return axes


def printable(text: str) -> str:
    """Replace the characters that SVG forbids, or that would turn the text around them."""
    return _UNPRINTABLE.sub("\ufffd", text)


def width_of(text: str, size: float) -> float:
    """The width of one line, in points."""
    return size * sum(map(_advance, text))


def fitted(text: str, room: float, size: float) -> str:
    """The text on one line of at most `room` points. It loses its middle, since similar names differ at an end."""
    text = " ".join(printable(text).split())
    if width_of(text, size) <= room:
        return text
    keep = min(len(text), int(room / size * 4))
    while keep > 2 and width_of(short := f"{text[: keep - keep // 2]}\u2026{text[-(keep // 2) :]}", size) > room:
        keep -= 1
    return short if keep > 2 else f"{text[0]}\u2026"


def wrapped(text: str, room: float, size: float, most: int) -> list[str]:
    """The text on up to `most` lines, broken at spaces, or after underscores in a word that needs it."""
    lines = [""]
    words = re.findall(r"[^ ]+ *", text)
    for piece in (
        part for word in words for part in (re.split("(?<=_)", word) if width_of(word, size) > room else [word])
    ):
        if lines[-1] and len(lines) < most and width_of((lines[-1] + piece).rstrip(), size) > room:
            lines.append("")
        lines[-1] += piece
    return [fitted(line, room, size) for line in lines if line.strip()]


@lru_cache(maxsize=4096)
def _advance(character: str) -> float:
    """A character's width in ems. It is measured between two others, or a space would have none."""
    font = FontProperties(family=_families(), size=100)
    with styled(for_browser=True):
        both, ends = (text_to_path.get_text_width_height_descent(t, font, False)[0] for t in (f"|{character}|", "||"))
    return (both - ends) / 100


@cache
def _families() -> list[str]:
    installed = {font.name for font in fontManager.ttflist}
    return ["DejaVu Sans", *(name for name in _OTHER_SCRIPTS if name in installed), "sans-serif"]
