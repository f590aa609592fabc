"""How a result gets words, figures and pages, without knowing who makes them.

Results hold codes and figures. The package's root names the `Presenter` that shows them, which loads on first use.
"""

from __future__ import annotations

from collections.abc import Callable
from os import PathLike
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Presenter(Protocol):
    """Shows results."""

    def words(self, part: str, subject: object) -> str:
        """One part of a result in words, such as an effect's "headline"."""

    def plot(self, result: object, path: str | PathLike[str] | None, kind: str | None) -> Figure:
        """A figure of the result."""

    def write_report(self, result: object, path: str | PathLike[str]) -> None:
        """Write the result's page."""

    def notebook_html(self, result: object) -> str:
        """The result's short form."""


_presenter: Callable[[], Presenter]


def present_with(presenter: Callable[[], Presenter]) -> None:
    """Say how to get the presenter."""
    global _presenter
    _presenter = presenter


def words(part: str, subject: object) -> str:
    """One part of a result in words, for the present audience."""
    return _presenter().words(part, subject)


class Displayable:
    """Gives a result `.plot()`, `.report()` and a rich form in notebooks."""

    def plot(self, path: str | PathLike[str] | None = None, *, kind: str | None = None) -> Figure:
        """Draw the main figure, or the one that `kind` names. With `path`, also save it as SVG, PDF or PNG."""
        return _presenter().plot(self, path, kind)

    def report(self, path: str | PathLike[str]) -> None:
        """Write one self-contained HTML page about this result."""
        _presenter().write_report(self, path)

    def _repr_html_(self) -> str:
        return _presenter().notebook_html(self)
