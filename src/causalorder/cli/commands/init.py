"""``causalorder init``: a variables table to fill in, from the columns of a data file."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from causalorder.cli import options, terminal
from causalorder.errors import InputError


def init(
    data: Annotated[Path, typer.Argument(metavar="DATA", help="A CSV, Excel, Parquet, Stata, SPSS or SAS file.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The table to write: .csv, .tsv or .xlsx.")
    ] = Path("variables.csv"),
    columns: options.Columns = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the table if it exists.")] = False,
) -> None:
    """Write a variables table for your data, to fill in with descriptions and tiers."""
    from causalorder import io
    from causalorder.io.files import check_outputs
    from causalorder.io.variables import variables_template

    check_outputs([output], [data])
    if output.is_file() and not force:
        raise InputError(
            f"{output} exists and may hold your descriptions; choose another name with -o, or add --force."
        )
    table = variables_template(data, options.names_from(columns) or None)
    io.write_table(table, output)
    blank = int((table["description"] == "").sum())
    terminal.say(f"Wrote {output} with {len(table):,} variables, {len(table) - blank:,} of them described by labels.")
    terminal.say("Next:")
    terminal.say("- Delete the rows that are not part of the study, such as identifiers and dates.")
    verb = "Fill in" if blank else "Check"
    terminal.say(f"- {verb} each description: say what was measured, and when. The model reads these words.")
    terminal.say("- Where you know what came first, give tiers: 1 for the earliest, and blank if unsure.")
    terminal.say(f"- Run: causalorder run {shlex.quote(str(output))}")
