"""Figures and notebook display for results. The one place where a lower layer reaches `report`, and only on use."""

from importlib import import_module
from os import PathLike
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Displayable:
    """Gives a result `.plot()`, `.report()` and a rich form in notebooks."""

    def plot(self, path: str | PathLike[str] | None = None, *, kind: str | None = None) -> "Figure":
        """Draw the main figure, or the one that `kind` names. With `path`, also save it as SVG, PDF or PNG."""
        return import_module("causalorder.report").plot(self, path, kind=kind)

    def report(self, path: str | PathLike[str]) -> None:
        """Write one self-contained HTML page about this result."""
        import_module("causalorder.report").write_report(self, path)

    def _repr_html_(self) -> str:
        return import_module("causalorder.report").notebook_html(self)
