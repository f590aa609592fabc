"""Giving a command a group of options that is declared once, as the parameters of a function."""

import functools
import inspect
from collections.abc import Callable, Collection
from typing import Any

Command = Callable[..., None]


def with_group(
    keyword: str, declared: Callable[..., Any], collect: Callable[..., Any], without: Collection[str] = ()
) -> Callable[[Command], Command]:
    """Replace a command's parameter `keyword` by the parameters of `declared`, less those named in `without`.

    The command gets, as `keyword`, what `collect` makes of their values. An option that the command declares itself
    keeps that declaration and reaches both.
    """
    group = {name: p for name, p in inspect.signature(declared).parameters.items() if name not in without}

    def decorate(command: Command) -> Command:
        own = {name: p for name, p in inspect.signature(command, eval_str=True).parameters.items() if name != keyword}
        added = [p.replace(kind=p.KEYWORD_ONLY) for name, p in group.items() if name not in own]

        @functools.wraps(command)
        def expanded(**given: Any) -> None:
            collected = collect(**{name: given[name] for name in group})
            command(**{name: given[name] for name in own}, **{keyword: collected})

        parameters = [*own.values(), *added]
        expanded.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        expanded.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return expanded

    return decorate
