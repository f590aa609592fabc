"""``causalorder convert``: a graph from one format to another."""

from pathlib import Path
from typing import Annotated

import typer

from causalorder.cli import terminal


def convert(
    source: Annotated[
        Path, typer.Argument(metavar="GRAPH", help="dagitty, DOT, Tetrad text, GraphML, JSON or an edge list.")
    ],
    output: Annotated[
        Path, typer.Argument(metavar="OUTPUT", help="Ends in .dagitty, .dot, .txt, .graphml, .json, .csv or .mmd.")
    ],
    format: Annotated[
        str | None,
        typer.Option("--format", help="dagitty, dot, tetrad, graphml, json, edges or mermaid, whatever the suffix."),
    ] = None,
) -> None:
    """Write a graph in another format."""
    from causalorder import io
    from causalorder.cli.replacing import check_replaceable
    from causalorder.io.files import check_outputs
    from causalorder.io.graphs import graph_format

    check_outputs([output], [source])
    check_replaceable(output, "a graph")
    chosen = graph_format(output, format)
    graph = io.read_graph(source)
    io.write_graph(graph, output, chosen)
    terminal.tell(f"Wrote {output} ({chosen}) with {len(graph.nodes):,} nodes and {len(graph.edges):,} edge(s).")
