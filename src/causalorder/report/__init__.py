"""Reports, figures and notebook display.

`pages` says what each kind of result shows, as plain blocks. `figures` draws, and `html` turns blocks into markup.
"""

from functools import partial
from os import PathLike
from pathlib import Path

from matplotlib.figure import Figure

from causalorder.errors import InputError
from causalorder.io import check_outputs, write_atomically
from causalorder.report.figures.sheet import FORMATS, rendered, styled
from causalorder.report.html import fragment, whole_page
from causalorder.report.pages import view_of
from causalorder.runtime.names import require_known

__all__ = ["figure_format", "notebook_html", "plot", "write_report"]


def plot(result: object, path: str | PathLike[str] | None = None, *, kind: str | None = None) -> Figure:
    """Draw a result's main figure, or the one that `kind` names. With `path`, also save it as SVG, PDF or PNG."""
    drawings = view_of(result).drawings()
    kind = next(iter(drawings)) if kind is None else kind
    require_known([kind], drawings, "The kind", "this result's figures")
    suffix = "" if path is None else figure_format(path)
    check_outputs([path], [])
    with styled():
        figure = drawings[kind]()
    if path is not None:
        write_atomically(path, rendered(figure, suffix))
    # A figure made without pyplot would otherwise show in a notebook as one line of text.
    vars(figure)["_repr_png_"] = partial(rendered, figure, "png", dpi=110)
    return figure


def figure_format(path: str | PathLike[str]) -> str:
    """The format that `plot` would save. Call it before long work to refuse a bad name early."""
    if (suffix := Path(path).suffix.lower().removeprefix(".")) not in FORMATS:
        raise InputError(f"A figure cannot be saved as {Path(path).name}; end the name in .svg, .pdf or .png.")
    return suffix


def write_report(result: object, path: str | PathLike[str]) -> None:
    """Write one self-contained HTML page about a result."""
    view = view_of(result)
    check_outputs([path], [])
    with styled(for_browser=True):
        write_atomically(path, whole_page(view.page()))


def notebook_html(result: object) -> str:
    """The answer and its main figure, as HTML without a script."""
    with styled(for_browser=True):
        return fragment(view_of(result).brief())
