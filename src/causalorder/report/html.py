"""Blocks as markup. Jinja escapes all text, and matplotlib escapes the text in figures."""

import base64
import hashlib
import os
import re
from collections.abc import Sequence
from datetime import date
from functools import cache
from importlib.resources import files
from pathlib import PureWindowsPath
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.runtime import Context
from markupsafe import Markup

from causalorder import __version__
from causalorder.report.blocks import Page, Picture
from causalorder.report.figures.sheet import PAGE_HEIGHT, printable, rendered

_PATH = re.compile(r"[/\\~]|\.\.?[/\\]|[A-Za-z]:[/\\]")
# Several figures share a page, where matplotlib's numbered groups would clash and its style rule would leak.
_NOT_FOR_A_PAGE = re.compile(r'<style.*?</style>|(?<=<g) id="[^"]*"|(?<=\n) +(?=<)', re.DOTALL)


def whole_page(page: Page) -> bytes:
    """A document that loads nothing, and runs no script but its own."""
    script = _asset("pairs.js")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    facts = {"script": script, "digest": Markup(digest), "version": __version__, "date": date.today().isoformat()}
    return _render("page.html", page, page_style=_asset("page.css"), **facts).encode(errors="replace")


def fragment(page: Page) -> str:
    """Markup for a notebook's cell, whose style reaches nothing outside it."""
    return _render("fragment.html", page)


def _render(template: str, page: Page, **values: Any) -> str:
    sections = [section for section in page.sections if section.blocks]
    values |= {"page": page, "sections": sections, "style": _asset("blocks.css"), "paths": _short_paths(page.models)}
    return _environment().get_template(template).render(values)


def _short_paths(models: Sequence[str]) -> dict[str, str]:
    """The last part of each model name that is a path, longest path first."""
    sources = {re.sub(r"^(hf|openai|ollama):", "", model) for model in models}
    local = [source for source in sources if _PATH.match(source) or os.path.isdir(source)]  # noqa: PTH112, never raises
    return {path: last for path in sorted(local, key=len, reverse=True) if (last := PureWindowsPath(path).name)}


@pass_context
def _finalize(context: Context, value: Any) -> Any:
    if not isinstance(value, str) or isinstance(value, Markup):
        return value
    for path, last in context["paths"].items():
        value = value.replace(path, last)
    return printable(value)


def _drawn(picture: Picture) -> dict[str, Any]:
    """The SVG, its width in points on screen and on paper, and where the cells of a heat map lie within it."""
    text = rendered(picture.figure, "svg").decode()
    width, height = picture.figure.get_size_inches() * 72
    left, bottom, across, up = picture.figure.axes[0].get_position().bounds if picture.pairs else (0, 0, 0, 0)
    return {
        "svg": Markup(_NOT_FOR_A_PAGE.sub("", text[text.index("<svg") :])),
        "size": f"--width:{width:.1f};--printed:{width * min(1, PAGE_HEIGHT / height):.1f}",
        "cells": f"left:{left:.3%};bottom:{bottom:.3%};width:{across:.3%};height:{up:.3%}",
    }


def _asset(name: str) -> Markup:
    return Markup(files(__package__).joinpath("templates", name).read_text(encoding="utf-8"))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_finalize,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"drawn": _drawn, "kind": lambda block: type(block).__name__}
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment
