"""Graphs in and out. A file is read by its content, and written as its suffix or `format` says."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from causalorder.errors import InputError
from causalorder.graphs.graph import CausalGraph
from causalorder.io import workbooks
from causalorder.io.files import FilePath, decode, reading, write_atomically
from causalorder.io.graphs import braces, edge_list, graphml, mermaid, tetrad
from causalorder.io.sheets import parse_sheet, read_sheet
from causalorder.io.tables import write_rows
from causalorder.runtime.names import listed

_MAX_MB = 100  # holds a complete graph of the most variables
_WRITERS: dict[str, Callable[[CausalGraph], str]] = {
    "dagitty": braces.to_dagitty,
    "dot": braces.to_dot,
    "tetrad": tetrad.to_text,
    "graphml": graphml.to_text,
    "json": edge_list.to_json,
    "mermaid": mermaid.to_text,
}
_FORMAT_OF_SUFFIX = {
    ".dagitty": "dagitty",
    ".dag": "dagitty",
    ".dot": "dot",
    ".gv": "dot",
    ".txt": "tetrad",
    ".tetrad": "tetrad",
    ".graphml": "graphml",
    ".json": "json",
    ".mmd": "mermaid",
    ".mermaid": "mermaid",
    ".csv": "edges",
    ".tsv": "edges",
    ".xlsx": "edges",
}


def read_graph(path: FilePath) -> CausalGraph:
    """Read dagitty, DOT, Tetrad text, GraphML, JSON, an edge list or an adjacency table."""
    with reading(path, _MAX_MB) as file:
        if file.suffix.lower() in workbooks.SUFFIXES:
            return edge_list.from_sheet(read_sheet(file, edge_list.is_header))
        text = decode(file.read_bytes())
        if re.match(r"\s*<(\?xml|graphml|!--)", text):
            return graphml.from_text(text)
        if re.match(r'\s*\{\s*"', text):
            return edge_list.from_json(text)
        if not edge_list.starts_with_header(text):
            if opening := tetrad.OPENING.search(text):
                return tetrad.from_text(text, opening)
            if opening := braces.OPENING.search(text):
                return braces.from_text(text, opening)
            if (graph := edge_list.from_arrows(text)) is not None:
                return graph
        return edge_list.from_sheet(parse_sheet(text, edge_list.is_header))


def write_graph(graph: Any, path: FilePath, format: str | None = None) -> None:
    """Write a graph, a fitted learner's graph or a networkx graph.

    Args:
        graph: Anything that `CausalGraph.of` accepts.
        path: The file.
        format: dagitty, dot, tetrad, graphml, json, mermaid or edges. By default the suffix decides.
    """
    chosen = graph_format(path, format)
    graph = CausalGraph.of(graph)
    if chosen == "edges":
        write_rows(edge_list.to_rows(graph), path)
    else:
        write_atomically(path, _WRITERS[chosen](graph))


def graph_format(path: FilePath, format: str | None = None) -> str:
    """The format that `write_graph` would use. Call it before long work to refuse a bad name early."""
    if format is None:
        if (suffix := Path(path).suffix.lower()) not in _FORMAT_OF_SUFFIX:
            raise InputError(f"The name {path} tells no graph format; end it with one of {' '.join(_FORMAT_OF_SUFFIX)}")
        return _FORMAT_OF_SUFFIX[suffix]
    if format.lower() not in _FORMAT_OF_SUFFIX.values():
        raise InputError(f"{format!r} is not a graph format; choose from {listed([*_WRITERS, 'edges'])}.")
    return format.lower()
