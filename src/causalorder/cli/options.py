"""Options that several commands share, declared once."""

import csv
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from causalorder.answers.knowledge import Knowledge

Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Seed = Annotated[int, typer.Option("--seed", min=0, help="Seed for everything that is drawn at random.")]
KnowledgeFile = Annotated[
    Path | None,
    typer.Option("--knowledge", metavar="FILE", help="What you know for certain: tiers, orderings and edges."),
]
ScoresFile = Annotated[Path | None, typer.Option("--scores", metavar="FILE", help="Pair scores, as `ask` writes them.")]
ReportFile = Annotated[
    Path | None, typer.Option("--report", metavar="FILE.html", help="Also write a self-contained HTML report.")
]
Columns = Annotated[list[str] | None, typer.Option("--columns", metavar="A,B,...", help="Use only these variables.")]
TimeLimit = Annotated[float, typer.Option("--time-limit", metavar="SECONDS", help="Stop searching after this long.")]
Device = Annotated[
    str, typer.Option("--device", help="Where an in-process model runs: auto (a GPU if there is one), cpu, cuda, mps.")
]


def knowledge_from(path: Path | None) -> Knowledge | None:
    """Read the file that `--knowledge` names, if any."""
    from causalorder import io

    return None if path is None else io.read_knowledge(path)


def split_names(text: str) -> list[str]:
    """Names typed as one comma-separated list, in which a name that holds a comma is in double quotes."""
    cells = next(csv.reader([" ".join(text.splitlines())], skipinitialspace=True))
    return [cell.strip() for cell in cells if cell.strip()]


def names_from(lists: list[str] | None) -> list[str]:
    """The names in an option that takes them between commas, and may be repeated."""
    return list(dict.fromkeys(name for text in lists or () for name in split_names(text)))
