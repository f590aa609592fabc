"""The `causalorder` program: registers the commands and turns our errors into one sentence."""

import gc
import pkgutil
import sys
from importlib import import_module
from typing import Annotated

import typer

from causalorder import __version__
from causalorder.cli import commands, terminal
from causalorder.errors import CausalOrderError
from causalorder.runtime import progress
from causalorder.runtime.audience import addressing

_INTERRUPTED = 130
_ALLOCATIONS_BETWEEN_COLLECTIONS = 200_000  # at Python's 700, collections take a tenth of the time of the imports

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


def _show_version(wanted: bool) -> None:
    if wanted:
        terminal.say(f"causalorder {__version__}")
        raise typer.Exit


@app.callback()
def _program(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Causal orders from a language model's answers, and effects with honest uncertainty about the order."""


for _module in pkgutil.iter_modules(commands.__path__):
    app.command()(getattr(import_module(f"{commands.__name__}.{_module.name}"), _module.name))


def main(arguments: list[str] | None = None) -> None:
    """Run a command, then exit."""
    try:
        with progress.watching(terminal.ProgressBars()), addressing("terminal"):
            app(arguments, prog_name="causalorder")
    except SystemExit as stop:
        if stop.code == _INTERRUPTED:
            terminal.tell("Stopped. Any replies that a model had given are stored, and will not be asked for again.")
        raise
    except (CausalOrderError, OSError) as error:
        terminal.tell(f"Error: {error}")
        sys.exit(1)


def program() -> None:
    """`main` for a process of its own, which need not search the objects of every import for garbage."""
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    try:
        main()
    finally:
        if "torch" not in sys.modules:  # its extensions would report what was frozen as leaked
            gc.freeze()
