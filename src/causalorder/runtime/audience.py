"""Who is reading: a Python user is told of keywords, someone at a terminal of options, and a reviewer of neither."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal

Audience = Literal["python", "terminal", "reviewer"]

_audience: ContextVar[Audience] = ContextVar("causalorder_audience", default="python")


@contextmanager
def addressing(audience: Audience) -> Iterator[None]:
    """Word everything in the block for `audience`."""
    token = _audience.set(audience)
    try:
        yield
    finally:
        _audience.reset(token)


def phrase(*, python: str, terminal: str, reviewer: str = "") -> str:
    """The phrase for the present audience."""
    return {"python": python, "terminal": terminal, "reviewer": reviewer}[_audience.get()]


def option(keyword: str, flag: str | None = None) -> str:
    """An option's name in an error. Its flag is the keyword with dashes, unless another is given.

    >>> option("max_calls")
    'max_calls'
    """
    flag = flag or f"--{keyword.replace('_', '-')}"
    return phrase(python=keyword, terminal=flag, reviewer=keyword)
