"""What every kind of result offers, and the section that ends every report."""

from __future__ import annotations

import platform
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from typing import TYPE_CHECKING, SupportsFloat

from causalorder import __version__
from causalorder.answers.knowledge import Knowledge
from causalorder.report.blocks import Block, Facts, Heading, Page, Section
from causalorder.report.wording.numbers import arrow, joined
from causalorder.runtime.names import listed

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Drawings = dict[str, Callable[[], "Figure"]]
Settings = Mapping[str, str | Sequence[str]]

_MOST_CONSTRAINTS = 100  # of each kind; beyond that the knowledge file is the record


class View(ABC):
    """One result's report, its short form for notebooks, what the terminal prints, and its figures."""

    @abstractmethod
    def page(self) -> Page:
        """The whole report."""

    @abstractmethod
    def brief(self) -> Page:
        """The answer and the main figure."""

    @abstractmethod
    def text(self) -> list[Section]:
        """What the terminal prints: blocks of the page that need no figure."""

    @abstractmethod
    def drawings(self) -> Drawings:
        """Each kind of figure, the main one first."""


def brief_page(lead: str, *blocks: Block, cautions: Sequence[str] = (), models: Sequence[str] = ()) -> Page:
    """A page without titles."""
    return Page("", lead, [Section("", blocks)], cautions, models)


def methods_section(
    sentences: Iterable[str], settings: Settings, *blocks: Block, packages: Sequence[str] = ()
) -> Section:
    """A paragraph to adapt for a paper, then what is needed to repeat the run."""
    versions = [f"causalorder {__version__}", f"Python {platform.python_version()}"]
    for package in dict.fromkeys(["numpy", "scipy", "pandas", "numba", *packages]):
        with suppress(PackageNotFoundError):
            versions.append(f"{package} {version(package)}")
    paragraph = joined(*sentences, f"The software was causalorder {__version__}.")
    facts = Facts({**settings, "Versions": ", ".join(versions)})
    return Section("Methods", [paragraph, Heading("To repeat this run"), facts, *blocks])


def knowledge_settings(knowledge: Knowledge) -> Settings:
    """The analyst's constraints, in words."""

    def pairs(among: Iterable[tuple[str, str]], link: str) -> str:
        return listed((f"{a} {link} {b}" for a, b in among), _MOST_CONSTRAINTS)

    return {
        "Tiers": [f"{k}. {listed(tier, _MOST_CONSTRAINTS)}" for k, tier in enumerate(knowledge.tiers, 1)],
        "Known orderings": pairs(knowledge.before, "before"),
        "Required edges": pairs(knowledge.required, arrow()),
        "Forbidden edges": pairs(knowledge.forbidden, arrow()),
    }


def options_text(options: Mapping[str, object]) -> str:
    """Options as ``name=value``. An object is given by its class alone, since it may hold data."""

    def shown(value: object) -> str:
        if isinstance(value, Mapping):
            return f"{{{', '.join(f'{key}: {shown(item)}' for key, item in value.items())}}}"
        if isinstance(value, tuple | list):
            return f"[{', '.join(map(shown, value))}]"
        return str(value) if value is None or isinstance(value, str | SupportsFloat) else type(value).__name__

    return ", ".join(f"{name}={shown(value)}" for name, value in options.items())
