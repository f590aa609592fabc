"""What results call to be shown: see `runtime.display.Presenter`. Only words are loaded until more is wanted."""

from __future__ import annotations

from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from causalorder.errors import InputError
from causalorder.report import figures
from causalorder.report.views import view_of
from causalorder.report.wording import PARTS
from causalorder.runtime.audience import addressing
from causalorder.runtime.names import require_known

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def words(part: str, subject: object) -> str:
    """One part of a result in words."""
    return PARTS[part](subject)


def plot(result: object, path: str | PathLike[str] | None, kind: str | None) -> Figure:
    """Draw a result's main figure, or the one that `kind` names. With `path`, also save it as SVG, PDF or PNG."""
    from causalorder.io.files import check_outputs, write_atomically

    drawings = view_of(result).drawings()
    kind = next(iter(drawings)) if kind is None else kind
    require_known([kind], drawings, "The kind", "this result's figures")
    suffix = "" if path is None else figure_format(path)
    check_outputs([path], [])
    with figures.sheet.styled():
        figure = drawings[kind]()
    if path is not None:
        write_atomically(path, figures.sheet.rendered(figure, suffix))
    # A figure made without pyplot would otherwise show in a notebook as one line of text.
    vars(figure)["_repr_png_"] = partial(figures.sheet.rendered, figure, "png", dpi=110)
    return figure


def figure_format(path: str | PathLike[str]) -> str:
    """The format that `plot` would save. Call it before long work to refuse a bad name early."""
    if (suffix := Path(path).suffix.lower().removeprefix(".")) not in figures.sheet.FORMATS:
        raise InputError(f"A figure cannot be saved as {Path(path).name}; end the name in .svg, .pdf or .png.")
    return suffix


def write_report(result: object, path: str | PathLike[str]) -> None:
    """Write one self-contained HTML page about a result."""
    from causalorder.io.files import check_outputs, write_atomically
    from causalorder.report.html import whole_page

    view = view_of(result)
    check_outputs([path], [])
    with figures.sheet.styled(for_browser=True), addressing("reviewer"):
        write_atomically(path, whole_page(view.page()))


def notebook_html(result: object) -> str:
    """The answer and its main figure, as HTML without a script."""
    from causalorder.report.html import fragment

    with figures.sheet.styled(for_browser=True):
        return fragment(view_of(result).brief())
