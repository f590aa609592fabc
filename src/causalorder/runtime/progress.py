"""How long work tells whoever is watching. The library prints nothing; the command line installs a watcher."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import Protocol

Advance = Callable[[int], None]


class Watcher(Protocol):
    """Receives progress. Install one with `watching`."""

    def task(self, description: str, total: int | None) -> AbstractContextManager[Advance]:
        """Open a piece of work, and give a function that takes the number of steps just done."""

    def notice(self, text: str) -> None:
        """Take a sentence that matters now rather than with the result, such as a download's size."""


_watcher: ContextVar[Watcher | None] = ContextVar("causalorder_watcher", default=None)


@contextmanager
def watching(watcher: Watcher | None) -> Iterator[None]:
    """Send the progress of everything in the block to `watcher`, or to nobody."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def task(description: str, total: int | None = None) -> AbstractContextManager[Advance]:
    """Mark a piece of long work: ``with task("Asking", 90) as advance: advance(1)``."""
    watcher = _watcher.get()
    return nullcontext(lambda steps: None) if watcher is None else watcher.task(description, total)


def notice(text: str) -> None:
    """Tell the watcher, if there is one, something that cannot wait for the result."""
    if (watcher := _watcher.get()) is not None:
        watcher.notice(text)
