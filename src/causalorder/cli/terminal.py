"""Writing to the terminal: results to stdout, progress to stderr, and users' text never as markup or escapes."""

import json
import math
import re
import shutil
import sys
import textwrap
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from causalorder.runtime.progress import Advance

if TYPE_CHECKING:
    from rich.progress import Progress

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_SECONDS_BEFORE_A_BAR = 0.5  # shorter work would only flicker
_SECONDS_BETWEEN_LOG_LINES = 10.0  # shows life without filling a log


def _plain(text: str) -> str:
    return _CONTROL.sub(lambda match: match.group().encode("unicode_escape").decode(), text)


def say(text: str = "") -> None:
    """Print part of the result, wrapped between words when a person is reading."""
    text = _plain(text)
    if sys.stdout.isatty():
        width = min(shutil.get_terminal_size().columns, 120)
        text = "\n".join(
            textwrap.fill(
                line, width, subsequent_indent=" " * (len(line) - len(line.lstrip(" -"))), break_on_hyphens=False
            )
            for line in text.split("\n")
        )
    print(text)


def heading(text: str) -> None:
    """Start a section of the result."""
    say(f"\n{text}\n{'=' * min(len(text), 80)}")


def table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a table. Cells are shown as `str` gives them."""
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    headers = (Column(_plain(name), overflow="fold") for name in columns)
    drawn = Table(*headers, box=box.SIMPLE_HEAD, show_edge=False, show_header=bool(columns))
    for row in rows:
        drawn.add_row(*(_plain(str(cell)) for cell in row))
    Console(markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else 160).print(drawn)


def say_json(result: Any) -> None:
    """Print the result as strict JSON, in which a number that is not finite is null."""
    sys.set_int_max_str_digits(0)  # a count of orders can run to thousands of digits
    print(json.dumps(_finite(result), indent=2))


def deliver(result: Any, *, as_json: bool) -> None:
    """Print a result that words itself, as JSON or as Python would print it."""
    if as_json:
        say_json(result.to_dict())
    else:
        say(repr(result))


def _finite(value: Any) -> Any:
    if type(value).__module__ == "numpy":
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def tell(text: str) -> None:
    """Print something that is not the result."""
    print(_plain(text), file=sys.stderr, flush=True)


class ProgressBars:
    """Shows work that lasts: as bars on a terminal, and as an occasional line in a log."""

    def __init__(self) -> None:
        self._bars: Progress | None = None

    def notice(self, text: str) -> None:
        """Print `text` now."""
        tell(text)

    @contextmanager
    def task(self, description: str, total: int | None) -> Iterator[Advance]:
        """Follow one piece of work."""
        on_terminal = sys.stderr.isatty()
        due = time.monotonic() + _SECONDS_BEFORE_A_BAR
        done, bar = 0, None

        def advance(steps: int) -> None:
            nonlocal done, due, bar
            done += steps
            if time.monotonic() < due:
                return
            if on_terminal:
                bars = self._started()
                bar = bars.add_task(_plain(description), total=total, completed=done) if bar is None else bar
                bars.update(bar, completed=done)
            else:
                tell(f"{description}: {done:,} of {total:,}" if total else f"{description}...")
                due = time.monotonic() + _SECONDS_BETWEEN_LOG_LINES

        try:
            yield advance
        finally:
            if bar is not None and self._bars is not None:
                self._bars.remove_task(bar)
                if not self._bars.tasks:
                    self._bars.stop()
                    self._bars = None

    def _started(self) -> Progress:
        from rich import progress
        from rich.console import Console

        if self._bars is None:
            self._bars = progress.Progress(
                progress.TextColumn("{task.description}", markup=False),
                progress.BarColumn(),
                progress.MofNCompleteColumn(),
                progress.TimeRemainingColumn(),
                console=Console(stderr=True),
                transient=True,
                redirect_stdout=False,
            )
            self._bars.start()
        return self._bars
