"""Keeping a mistyped output name from destroying a table that holds something else."""

from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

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
        if kind == "simulated data":
            return all(_is_drawn(column) for _, column in read_table(file).items())
        if kind == "scores":
            read_scores(file)
        elif file.suffix.lower() == ".xlsx" or not read_text(file).startswith("flowchart "):  # Mermaid is not read
            read_graph(file)
    except InputError:
        return False
    return True


def _is_drawn(column: pd.Series) -> bool:
    """Random draws have no blanks, do not repeat and use all of a double's digits, unlike what was measured."""
    if column.dtype != "float64" or column.isna().any() or not column.is_unique:
        return False
    some = column.head(100).tolist()
    return 2 * sum(value not in (float(f"{value:.12g}"), float(np.float32(value))) for value in some) > len(some)
