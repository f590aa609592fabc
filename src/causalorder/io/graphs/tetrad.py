"""Tetrad's graph text, which causal-learn also prints.

It splits names at spaces, commas and semicolons, so those are percent-encoded. It has no place for weights, notes or
node attributes, so they follow the edges as one line of JSON.
"""

import json
import re
from dataclasses import replace

from causalorder.errors import InputError
from causalorder.graphs.graph import CausalGraph, Edge, EdgeKind
from causalorder.io.files import parsing
from causalorder.io.graphs import edge_list
from causalorder.io.graphs.percent import PercentCode

OPENING = re.compile(r"(?<![^\r\n])[ \t]*+Graph Nodes:(?=\s)", re.I)
_ARROWS: dict[EdgeKind, str] = {"directed": "-->", "undirected": "---", "bidirected": "<->"}
_KINDS: dict[str, EdgeKind] = {"<--": "directed", **{arrow: kind for kind, arrow in _ARROWS.items()}}
_EDGE = re.compile(r"(?:[0-9]+\.\s+)?(\S.*?)\s++([<o-]-[>o-])\s++(\S.*)")
_NAMES = PercentCode(r"[\s;,:\x00-\x1f]|^[<o-](?=-[>o-]$)")
_DETAILS = "causalorder-details:"


def from_text(text: str, opening: re.Match[str]) -> CausalGraph:
    """Read the nodes and edges that follow `opening`."""
    nodes: list[str] = []
    edges = []
    section = "graph nodes:"
    details = CausalGraph()
    first = text.count("\n", 0, opening.end()) + 1
    for number, line in enumerate(map(str.strip, re.split(r"\r\n?|\n", text[opening.end() :])), first):
        if line.startswith(_DETAILS + "{"):
            with parsing("a Tetrad graph"):
                details = edge_list.from_json(line.removeprefix(_DETAILS))
        elif re.fullmatch(r"[a-z]+ [a-z ]+(\(.*\))?:", line, re.I):
            section = line.casefold()
        elif line and section == "graph nodes:":
            nodes += [_NAMES.decoded(name.strip()) for name in re.split("[;,]", line) if name.strip()]
        elif line and section == "graph edges:":
            edges.append((number, line))
    known = set(nodes)
    detailed = {replace(edge, weight=None, note=None): edge for edge in details.edges}
    bare = CausalGraph(nodes, [_edge(number, line, known) for number, line in edges])
    attributes = {node: facts for node, facts in details.attributes.items() if node in known}
    return CausalGraph(nodes, [detailed.get(edge, edge) for edge in bare.edges], attributes)


def _edge(number: int, line: str, nodes: set[str]) -> Edge:
    if not (parts := _EDGE.fullmatch(line)) or parts[2] not in _KINDS:
        raise InputError(f"Line {number}, {line!r:.80}, is not an edge that can be read; use -->, --- or <->.")
    last = (
        parts[3] if _NAMES.decoded(parts[3]) in nodes else parts[3].split()[0]
    )  # properties such as `dd nl` may follow
    ends = [_NAMES.decoded(parts[1]), _NAMES.decoded(last)]
    for end in ends:
        if end not in nodes:
            raise InputError(f"The node {end!r:.60} on line {number} is not under Graph Nodes; add it there.")
    cause, effect = reversed(ends) if parts[2] == "<--" else ends
    return Edge(cause, effect, _KINDS[parts[2]])


def to_text(graph: CausalGraph) -> str:
    """The graph as Tetrad saves it."""
    lines = ["Graph Nodes:", ";".join(map(_NAMES.encoded, graph.nodes)), "", "Graph Edges:"]
    for number, edge in enumerate(graph.edges, 1):
        lines.append(f"{number}. {_NAMES.encoded(edge.cause)} {_ARROWS[edge.kind]} {_NAMES.encoded(edge.effect)}")
    detailed = [edge for edge in graph.edges if edge.weight is not None or edge.note is not None]
    if detailed or graph.attributes:
        document = edge_list.to_document(CausalGraph(graph.attributes, detailed, graph.attributes))
        lines += ["", _DETAILS + json.dumps(document, separators=(",", ":")).replace(" ", r"\u0020")]
    return "\n".join(lines) + "\n"
