"""Keeping a mistyped output name from destroying a table that holds something else."""

from pathlib import Path
from typing import Literal

from causalorder.errors import InputError
from causalorder.io.files import FilePath, read_text
from causalorder.io.graphs import read_graph
from causalorder.io.scores import read_scores
from causalorder.io.tables import read_table

Kind = Literal["a graph", "scores", "simulated data"]

_TABLES = (".csv", ".tsv", ".txt", ".xlsx", ".parquet", ".pq")


def check_replaceable(path: FilePath | None, kind: Kind) -> None:
    """Refuse an output that is an existing table of another kind than is about to be written. None is skipped."""
    if path is None:
        return
    file = Path(path).expanduser()
    if file.suffix.lower() in _TABLES and file.is_file() and file.stat().st_size and not _holds(file, kind):
        raise InputError(
            f"The output {file} holds something other than {kind}, which would be lost; "
            "choose another name, or delete it first."
        )


def _holds(file: Path, kind: Kind) -> bool:
    try:
        if kind == "simulated data":  # draws from a continuous distribution: no text, blanks or whole numbers
            columns = (column for _, column in read_table(file).items())
            return all(c.dtype.kind == "f" and c.notna().all() and (c % 1).any() for c in columns)
        if kind == "scores":
            read_scores(file)
        elif file.suffix.lower() == ".xlsx" or not read_text(file).startswith("flowchart "):  # Mermaid is not read
            read_graph(file)
    except InputError:
        return False
    return True
