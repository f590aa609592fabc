"""GraphML, through networkx. An edge that is not directed is an arc each way, marked by its `kind`."""

import io
import re
import warnings

from causalorder.errors import InputError
from causalorder.graphs.graph import ARROWS, CausalGraph
from causalorder.io.files import parsing

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def from_text(text: str) -> CausalGraph:
    """Read GraphML. Nodes are named by their ids, unless those only count (n0, n1) and each has a name or label."""
    import networkx as nx

    if "<!ENTITY" in text:
        raise InputError("The GraphML defines XML entities, which are not read; export it without them.")
    with parsing("GraphML"), warnings.catch_warnings(action="ignore"):
        network = nx.parse_graphml(text.lstrip())
        if all(re.fullmatch(r"n?\d+", node) for node in network):
            for key in ("name", "label"):
                names = {node: str(name) for node, name in nx.get_node_attributes(network, key).items()}
                if len(set(names.values())) == len(network):
                    for node in network:
                        del network.nodes[node][key]
                    network = nx.relabel_nodes(network, names)
                    break
        for *_, facts in network.edges(data=True):
            if facts.get("kind") not in ARROWS:
                facts.pop("kind", None)
            if "weight" in facts:
                facts["weight"] = float(facts["weight"])
        return CausalGraph.of(network)


def to_text(graph: CausalGraph) -> str:
    """The graph as GraphML."""
    import networkx as nx

    buffer = io.BytesIO()
    nx.write_graphml_xml(graph.to_networkx(), buffer)
    text = buffer.getvalue().decode()
    if found := _NOT_XML.search(text):
        raise InputError(f"GraphML cannot hold the character {found[0]!r}; rename the variable or use another format.")
    return text.replace("\r", "&#13;")
