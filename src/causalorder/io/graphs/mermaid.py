"""Mermaid flowcharts, for Markdown pages. They are written, not read."""

import re

from causalorder.graphs.graph import CausalGraph

_LINKS = {"directed": "-->", "undirected": "---", "bidirected": "<-->"}


def to_text(graph: CausalGraph) -> str:
    """A flowchart in which names are labels only, with all punctuation that Mermaid could act on escaped."""
    ids = {node: f"n{number}" for number, node in enumerate(graph.nodes)}
    lines = [f'{ids[node]}["{_label(node)}"]' for node in graph.nodes]
    for edge in graph.edges:
        weight = "" if edge.weight is None else f'|"{edge.weight:.3g}"|'
        lines.append(f"{ids[edge.cause]} {_LINKS[edge.kind]}{weight} {ids[edge.effect]}")
    return "\n  ".join(["flowchart LR", *lines]) + "\n"


def _label(name: str) -> str:
    return re.sub(r"[^\w ]|(?<![^\W_])_", lambda match: f"#{ord(match[0])};", name)
