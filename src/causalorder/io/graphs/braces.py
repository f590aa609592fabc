"""dagitty and DOT, which share a grammar: statements between braces, chains of arrows, and bracketed attributes.

No Python library reads dagitty. DOT adds only defaults, subgraphs and ports, so one parser serves both.
"""

import math
import re
from collections.abc import Callable, Iterator, Mapping
from itertools import pairwise, product
from typing import NoReturn

from causalorder.errors import InputError
from causalorder.graphs.graph import ARROWS, CausalGraph, Edge, EdgeKind
from causalorder.io.graphs.percent import PercentCode
from causalorder.runtime.names import MAX_VARIABLES, checked_names

_QUOTED = r'"(?:[^"\\]|\\.)*+"'
OPENING = re.compile(
    rf"""(?:^|(?<=['"(/]))[ \t]*+(?:strict\s++)?(dag|pdag|mag|pag|digraph|graph)\b\s*+(?:[\w.]++|{_QUOTED})?\s*+\{{""",
    re.I | re.M,
)
_TOKEN = re.compile(
    rf"(?:\s++|//[^\r\n]*+|#[^\r\n]*+|/\*.*?(?:\*/|\Z))*+(?:(?P<quoted>{_QUOTED})|(?P<arrow><->|[@<]?-[->@]|[@<]-)"
    r"|(?P<word>-?[\w.\x80-\U0010ffff]++)|(?P<markup><(?:[^<>]++|<[^<>]*+>)*+>)|(?P<mark>.|\Z))",
    re.S,
)
_KIND_OF_ARROW: dict[str, EdgeKind] = {arrow: kind for kind, arrow in ARROWS.items()}
_ARROW_OF_DIRECTION = {"forward": "->", "back": "<-", "none": "--", "both": "<->"}
_DEEPEST = 50  # far beyond any drawing, and within Python's stack
# dagitty has an escape for quotes only, and reserves two names.
_DAGITTY_TEXT = PercentCode(r'[\x00-\x1f\x7f]|\\(?=["\\]|\Z)|^g(?=raph\Z)|^n(?=ode\Z)')


def from_text(text: str, opening: re.Match[str]) -> CausalGraph:
    """Read the graph that starts at `opening`. Prose around it is ignored."""
    parser = _Parser(text, opening.end(), dot=opening[1].lower().endswith("graph"))
    parser.block({}, 0)
    if OPENING.search(text, parser.token.start()):
        raise InputError("The file holds more than one graph; keep one.")
    return CausalGraph(parser.nodes, parser.edges, parser.nodes)


class _Parser:
    def __init__(self, text: str, start: int, *, dot: bool) -> None:
        self.text, self.dot = text, dot
        self.tokens: Iterator[re.Match[str]] = _TOKEN.finditer(text, start)
        self.token = next(self.tokens)
        self.nodes: dict[str, dict[str, str]] = {}
        self.edges: list[Edge] = []

    def block(self, edge_defaults: Mapping[str, str], depth: int) -> list[str]:
        """Read statements up to the closing brace, and return the nodes that they mention."""
        if depth > _DEEPEST:
            self.fail("fewer levels of braces")
        mentioned: dict[str, None] = {}
        while not self.accept("}"):
            keyword = (self.token["word"] or "").lower() if self.dot else ""
            if keyword in ("graph", "node", "edge") or self.token["word"] == "graph":
                self.advance()
                given = self.attributes()
                edge_defaults = {**edge_defaults, **given} if keyword == "edge" else edge_defaults
            elif not (self.accept(";") or self.accept(",")):
                mentioned.update(dict.fromkeys(self.statement(edge_defaults, depth)))
        return list(mentioned)

    def statement(self, edge_defaults: Mapping[str, str], depth: int) -> list[str]:
        groups = [self.group(edge_defaults, depth)]
        if self.accept("="):  # a setting of the whole graph
            self.name()
            return []
        arrows = []
        while self.token["arrow"]:
            if self.token["arrow"] not in _ARROW_OF_DIRECTION.values():
                self.fail("one of the edges ->, <-, -- and <->")
            arrows.append(self.advance()["arrow"])
            groups.append(self.group(edge_defaults, depth))
        facts = self.attributes()
        names = [name for group in groups for name in group]
        for name in names:
            self.nodes.setdefault(name, {}).update({} if arrows else facts)
        if len(self.nodes) > MAX_VARIABLES:
            checked_names(self.nodes, "the graph")
        for arrow, (left, right) in zip(arrows, pairwise(groups), strict=True):
            self.connect(left, arrow, right, {**edge_defaults, **facts})
        return names

    def connect(self, left: list[str], arrow: str, right: list[str], facts: Mapping[str, str]) -> None:
        if self.dot:
            if "invis" in facts.get("style", ""):
                return
            arrow = _ARROW_OF_DIRECTION.get(facts.get("dir", ""), arrow)
            arrow = "--" if arrow == "->" and facts.get("arrowhead") == "none" else arrow
        if arrow == "<-":
            left, arrow, right = right, "->", left
        try:
            weight = float(facts["beta"]) if "beta" in facts else None
        except ValueError:
            weight = math.nan
        if weight != weight:
            self.fail("a number for the beta before this")
        self.edges += (Edge(a, b, _KIND_OF_ARROW[arrow], weight, facts.get("note")) for a, b in product(left, right))

    def group(self, edge_defaults: Mapping[str, str], depth: int) -> list[str]:
        if self.dot and (self.token["word"] or "").lower() == "subgraph":
            self.advance()
            if self.token["mark"] != "{":
                self.name()
        if self.accept("{"):
            return self.block(edge_defaults, depth + 1)
        names = [self.name()]
        while self.dot and self.token["mark"] in (":", ","):
            is_port = self.advance()["mark"] == ":"
            name = self.name()
            names += [] if is_port else [name]
        return names

    def attributes(self) -> dict[str, str]:
        facts = {}
        while self.accept("["):
            while not self.accept("]"):
                if not (self.accept(",") or self.accept(";")):
                    key = self.name()
                    facts[key] = self.name() if self.accept("=") else ""
        return facts

    def name(self) -> str:
        if self.token["quoted"]:
            text = self.advance()["quoted"][1:-1]
            if self.dot:
                return re.sub(r'\\(["\\%])|\\\r?\n', r"\1", text)
            return _DAGITTY_TEXT.decoded(text.replace('\\"', '"'))
        if self.token["markup"]:
            return self.advance()["markup"][1:-1]
        if not self.token["word"]:
            self.fail("a name (in double quotes if it holds punctuation) or a closing bracket")
        return self.advance()["word"]

    def accept(self, mark: str) -> bool:
        return self.token["mark"] == mark and bool(self.advance())

    def advance(self) -> re.Match[str]:
        token, self.token = self.token, next(self.tokens, self.token)
        return token

    def fail(self, expected: str) -> NoReturn:
        found = self.token[self.token.lastgroup or 0]
        line = self.text.count("\n", 0, self.token.end()) + 1
        raise InputError(f"Line {line} has {repr(found[:40]) if found else 'nothing more'}; it needs {expected}.")


def to_dagitty(graph: CausalGraph) -> str:
    """dagitty's model code: a `pdag` if some edge is undirected, else a `dag`."""
    spelt = {node: _for_dagitty(node) for node in graph.nodes}
    lines = [spelt[node] + _bracketed(graph.attributes.get(node, {}), _for_dagitty) for node in graph.nodes]
    for edge in graph.edges:
        lines.append(
            f"{spelt[edge.cause]} {ARROWS[edge.kind]} {spelt[edge.effect]}{_bracketed(_facts(edge), _for_dagitty)}"
        )
    kind = "pdag" if any(edge.kind == "undirected" for edge in graph.edges) else "dag"
    return "\n".join([f"{kind} {{", *lines, "}\n"])


def to_dot(graph: CausalGraph) -> str:
    """A Graphviz digraph. Weights go in `beta`, since Graphviz's own `weight` steers the layout."""
    spelt = {node: _for_dot(node) for node in graph.nodes}
    lines = [spelt[node] + _bracketed(graph.attributes.get(node, {}), _for_dot) for node in graph.nodes]
    for edge in graph.edges:
        direction = {} if edge.directed else {"dir": "none" if edge.kind == "undirected" else "both"}
        lines.append(f"{spelt[edge.cause]} -> {spelt[edge.effect]}{_bracketed(direction | _facts(edge), _for_dot)}")
    return "\n".join(["digraph {", *(f"  {line};" for line in lines), "}\n"])


def _facts(edge: Edge) -> dict[str, str]:
    facts = {} if edge.weight is None else {"beta": repr(float(edge.weight))}
    return facts if edge.note is None else facts | {"note": edge.note}


def _for_dagitty(text: str) -> str:
    return '"' + _DAGITTY_TEXT.encoded(text).replace('"', '\\"') + '"'


def _for_dot(text: str) -> str:
    """A leading % is escaped too, since Graphviz would take the name for one of its own and replace it."""
    return '"' + re.sub(r'["\\]|^%', r"\\\g<0>", text) + '"'


def _bracketed(facts: Mapping[str, str], quoted: Callable[[str], str]) -> str:
    items = []
    for key, value in facts.items():
        is_word = re.fullmatch(r"(?!(?:node|edge|graph|digraph|subgraph|strict)$)[a-z_][a-z0-9_]*", key, re.I | re.A)
        is_flag = quoted is _for_dagitty and not value
        items.append((key if is_word else quoted(key)) + ("" if is_flag else f"={quoted(value)}"))
    return f" [{','.join(items)}]" if items else ""
