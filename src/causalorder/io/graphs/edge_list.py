"""Graphs as lists of edges: a table, lines of ``a -> b``, or JSON. A square table is an adjacency matrix."""

import json
import re
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from causalorder.data.cells import lookalikes
from causalorder.errors import InputError
from causalorder.graphs.graph import ARROWS, CausalGraph, Edge, EdgeKind
from causalorder.io.files import parsing
from causalorder.io.scores import CAUSE_HEADERS, EFFECT_HEADERS, label_column, square_of
from causalorder.io.sheets import Sheet, has_headers
from causalorder.runtime.names import listed

is_header = has_headers(CAUSE_HEADERS, EFFECT_HEADERS)

_KINDS: dict[str, EdgeKind] = {
    **{word: kind for kind, arrow in ARROWS.items() for word in (kind, arrow)},
    **dict.fromkeys(("", "-->", "→", "true", "yes", "1"), "directed"),
    **dict.fromkeys(("---", "false", "no", "0"), "undirected"),
}
_ARROW = re.compile(r"(<->|<--?|--?>|→|(?<=\s)---?(?=\s))")


def starts_with_header(text: str) -> bool:
    """Whether the first line is the header of an edge table."""
    first = re.split("[\r\n]", text[:200])[0]
    return "{" not in first and is_header(re.split("[,;\t]", first))


def from_sheet(sheet: Sheet) -> CausalGraph:
    """Read a table of cause and effect, in which a row with no effect is a node, or an adjacency table."""
    if label_column(sheet) is not None and ("" in sheet.header or not is_header(sheet.header[:2])):
        return _from_adjacency(sheet)
    cause, effect = sheet.find(CAUSE_HEADERS), sheet.find(EFFECT_HEADERS)
    if cause is None or effect is None:
        raise InputError(
            f"The header is {listed(map(repr, sheet.header), 4):.200}; head an edge list with cause and effect, "
            "or give a square adjacency table, dagitty, DOT, Tetrad text or GraphML."
        )
    weighted = sheet.find(["weight"])
    weights = [np.nan] * len(sheet.rows) if weighted is None else sheet.numbers(weighted).tolist()
    others = (sheet.find(aliases) for aliases in (["kind", "directed"], ["note"], ["attributes"]))
    columns = map(sheet.texts, (cause, effect, *others))
    nodes: dict[str, dict[str, str]] = {}
    edges = []
    for line, weight, a, b, kind, note, attributes in zip(sheet.lines, weights, *columns, strict=True):
        if not a or (not b and weight == weight):
            raise InputError(f"Line {line} lacks one end of its edge; fill it in, or remove the line.")
        if b:
            edges.append(Edge(a, b, _kind(kind), weight if weight == weight else None, note or None))
        else:
            with parsing(f"an edge list, at the attributes on line {line}"):
                nodes[a] = _texts(json.loads(attributes or "{}"))
    return _spelt_one_way(CausalGraph(nodes, edges, nodes), nodes)


def _spelt_one_way(graph: CausalGraph, declared: Collection[str] = ()) -> CausalGraph:
    """In a typed list, Age beside age is a slip, unless each has a row to itself."""
    for group in lookalikes(graph.nodes):
        if not all(name in declared for name in group):
            raise InputError(
                f"The names {listed(map(ascii, group))} look the same; spell them one way, "
                "or list the edges in a table with a row for each of them alone."
            )
    return graph


def _from_adjacency(sheet: Sheet) -> CausalGraph:
    names, values = square_of(sheet)
    values = np.nan_to_num(values)
    if ((values == -1) & (values.T == 1)).any():
        raise InputError("The table marks edge ends with -1 and 1; give 1 where the row causes the column, else 0.")
    graph = CausalGraph.from_matrix(names, values)
    if np.isin(values, (0, 1)).all():
        return graph
    index = {name: i for i, name in enumerate(names)}
    return CausalGraph(names, (replace(e, weight=float(values[index[e.cause], index[e.effect]])) for e in graph.edges))


def to_rows(graph: CausalGraph) -> list[list[object]]:
    """A row for each edge, then one for each node that edges do not fully describe. Unused columns are left out."""
    mixed = not all(edge.directed for edge in graph.edges)
    rows: list[list[object]] = [
        [edge.cause, edge.effect, edge.kind if mixed else None, edge.weight, edge.note, None] for edge in graph.edges
    ]
    linked = {end for edge in graph.edges for end in (edge.cause, edge.effect)}
    linked.difference_update(*lookalikes(graph.nodes))
    for node in graph.nodes:
        if (facts := graph.attributes.get(node)) or node not in linked:
            rows.append([node, None, None, None, None, json.dumps(dict(facts)) if facts else None])
    header: list[object] = ["cause", "effect", "kind", "weight", "note", "attributes"]
    used = [i for i in range(len(header)) if i < 2 or any(row[i] is not None for row in rows)]
    return [[row[i] for i in used] for row in (header, *rows)]


def from_arrows(text: str) -> CausalGraph | None:
    """Read lines such as ``blood pressure -> stroke``, or return None if the first line is not of that kind."""
    lines = [(number, line.strip()) for number, line in enumerate(text.splitlines(), 1)]
    lines = [(number, line) for number, line in lines if line and not line.startswith("#")]
    if not lines or not _ARROW.search(lines[0][1]):
        return None
    edges = []
    for number, line in lines:
        parts = [part.strip() for part in _ARROW.split(line)]
        if len(parts) < 3 or not all(parts) or re.search(r'[{}\[\];,"#]', line):
            raise InputError(f"Line {number}, {line!r:.80}, is not a plain edge; write one `a -> b` on each line.")
        for left, arrow, right in zip(parts[::2], parts[1::2], parts[2::2], strict=False):
            edges.append(Edge(right, left) if arrow in ("<-", "<--") else Edge(left, right, _kind(arrow)))
    return _spelt_one_way(CausalGraph(edges=edges))


def from_json(text: str) -> CausalGraph:
    """Read what `to_json` or ``causalorder discover --json`` wrote."""
    with parsing("a graph in JSON"):
        document = json.loads(text)
        if "edges" not in document:
            raise InputError("This JSON has no list of edges; give the output of `causalorder discover --json`.")
        edges = [
            Edge(
                str(edge["cause"]),
                str(edge["effect"]),
                _kind(str(edge.get("kind", edge.get("directed", "")))),
                None if edge.get("weight") is None else float(edge["weight"]),
                None if edge.get("note") is None else str(edge["note"]),
            )
            for edge in document["edges"]
        ]
        attributes = {node: _texts(facts) for node, facts in document.get("attributes", {}).items()}
        nodes = document.get("nodes", document.get("variables", ()))
        return CausalGraph([*map(str, nodes), *attributes], edges, attributes)


def to_document(graph: CausalGraph) -> dict[str, Any]:
    """The graph as JSON values."""
    edges = [edge.to_dict() for edge in graph.edges]
    return {"nodes": graph.nodes, "edges": edges, "attributes": graph.attributes}


def to_json(graph: CausalGraph) -> str:
    """The graph as JSON text."""
    return json.dumps(to_document(graph)) + "\n"


def _kind(word: str) -> EdgeKind:
    if word.casefold() not in _KINDS:
        raise InputError(f"{word!r:.60} is not a kind of edge; write directed, undirected or bidirected.")
    return _KINDS[word.casefold()]


def _texts(facts: dict[str, Any]) -> dict[str, str]:
    return {key: str(value) for key, value in facts.items()}
