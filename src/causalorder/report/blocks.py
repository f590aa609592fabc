"""What a page is made of. Every string here is plain text; the templates and the terminal each render it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from causalorder.runtime.audience import phrase

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Heading:
    """A heading within a section."""

    text: str


@dataclass(frozen=True)
class Bullets:
    """Sentences in a list, after any warnings."""

    items: Sequence[str]
    warnings: Sequence[str] = ()


@dataclass(frozen=True)
class Chain:
    """An order, as names in a row."""

    names: Sequence[str]


@dataclass(frozen=True)
class Facts:
    """Labelled values. A value may be several lines, and an empty one is skipped."""

    values: Mapping[str, str | Sequence[str]]


@dataclass(frozen=True)
class Table:
    """Cells under headers. `kinds` has a letter for each column: t for text, n for numbers and c for code."""

    title: str
    headers: Sequence[str]
    kinds: str
    rows: Sequence[Sequence[str]]
    note: str = ""


@dataclass(frozen=True)
class Picture:
    """A figure with its title and the note beneath. The cells of one with `pairs` open that pair's replies."""

    figure: Figure
    title: str
    note: str = ""
    pairs: bool = False


@dataclass(frozen=True)
class PairPanel:
    """Where a pair's scores and replies appear. `content` is JSON for the page's script."""

    content: Mapping[str, Any]
    note: str


Block = str | Heading | Bullets | Chain | Facts | Table | Picture | PairPanel


@dataclass(frozen=True)
class Section:
    """A titled part of a page. One without blocks is left out."""

    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Page:
    """A report.

    Attributes:
        lead: The answer in a sentence.
        cautions: What the answer must not be read without.
        models: Names of the models that the text mentions. Any that is a local path is cut to its last part.
    """

    title: str
    lead: str
    sections: Sequence[Section]
    cautions: Sequence[str] = ()
    models: Sequence[str] = field(default_factory=tuple)


def first_of(shown: int, total: int, what: str, in_python: str, in_terminal: str = "--json") -> str:
    """The sentence for a list that was cut short, with where to get the rest; or nothing if it is whole."""
    if total <= shown:
        return ""
    rest = phrase(python=f"; {in_python} gives them all", terminal=f"; {in_terminal} gives them all")
    return f"These are the first {shown:,} of {total:,} {what}{rest}."
