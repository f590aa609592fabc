"""Graph files."""

import networkx as nx
import pygraphviz
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from causalorder import CausalGraph, Edge, InputError, io
from tests.io.strategies import names

SUFFIXES = [".dagitty", ".dot", ".txt", ".graphml", ".json", ".csv", ".tsv"]
MIXED = CausalGraph(["alone"], [("a", "b"), ("a", "c"), Edge("b", "c", "undirected"), Edge("c", "d", "bidirected")])


@st.composite
def graphs(draw):
    nodes = draw(st.lists(names, min_size=2, max_size=5, unique=True))
    edges = st.builds(
        lambda ends, *facts: Edge(*ends[:2], *facts),
        st.permutations(nodes),
        st.sampled_from(["directed", "undirected", "bidirected"]),
        st.none() | st.just(1.234) | st.floats(allow_nan=False, allow_infinity=False),
        st.sampled_from([None, "required", "conflict"]),
    )
    facts = st.dictionaries(st.sampled_from(["exposure", "pos", "my note"]), st.just("") | names, max_size=2)
    return CausalGraph(nodes, draw(st.lists(edges, max_size=5)), draw(st.dictionaries(st.sampled_from(nodes), facts)))


@pytest.mark.parametrize("suffix", SUFFIXES)
@settings(max_examples=80)
@given(graph=graphs())
def test_any_graph_comes_back(folder, suffix, graph):
    io.write_graph(graph, folder / f"graph{suffix}")
    assert io.read_graph(folder / f"graph{suffix}") == graph


@pytest.mark.parametrize("suffix", [*SUFFIXES, ".xlsx"])
def test_convert_keeps_a_spaced_name_and_an_isolated_node(cli, saved, tmp_path, suffix):
    source = saved("cause,effect\nblood pressure,stroke\nalone,\n")
    assert "3 nodes and 1 edge" in cli("convert", source, tmp_path / f"graph{suffix}").err
    assert io.read_graph(tmp_path / f"graph{suffix}") == CausalGraph(["alone"], [("blood pressure", "stroke")])


def test_convert_refuses_unknown_formats_and_its_own_input(cli, saved, tmp_path):
    source = saved("a -> b\n")
    assert "tells no graph format" in cli("convert", source, tmp_path / "graph.png").err
    assert "not a graph format" in cli("convert", source, tmp_path / "graph", "--format", "gml").err
    assert "also an input" in cli("convert", source, source).err


@given(graphs())
def test_graphviz_sees_the_same_graph(folder, graph):
    io.write_graph(graph, folder / "graph.dot")
    seen = pygraphviz.AGraph(str(folder / "graph.dot"))
    assert (seen.number_of_nodes(), seen.number_of_edges()) == (len(graph.nodes), len(graph.edges))
    assert {node for node in graph.nodes if "\\" not in node and node[0] != "%"} <= set(seen.nodes())


@pytest.mark.parametrize(
    "text",
    [
        'Our dag, as published:\n\npdag {\nbb="0,0,1,1"\nalone\n{b c} <- a; b -- c <-> d\n}\nThanks!',
        "g <- dagitty('pdag{ alone a->{b c} b--c c<->d }')",
        """/* drawn */ strict digraph "G 1" { rankdir=LR; node [shape=box]; alone // by itself
           a:n -> b, c [label=<<b>x</b>>]; alone -> a [style=invis]
           subgraph cluster_1 { edge [dir=none]; c -> b } d -> c [dir=both] }""",
        "Graph Nodes:\nalone,a,b,c,d\n\nGraph Edges:\n1. a --> b dd nl\n2. c <-- a\n3. c --- b\n4. c <-> d\n\n"
        "Graph Attributes:\nBIC: -1.5\n",
        "From;To;Kind\na;b\na;c;->\nb;c;Undirected\nc;d;bidirected\nalone\n",
        '{"nodes": ["alone"], "edges": [{"cause": "a", "effect": "b", "directed": true}, {"cause": "a", "effect": "c"},'
        '{"cause": "c", "effect": "b", "directed": false}, {"cause": "c", "effect": "d", "kind": "bidirected"}]}',
    ],
)
def test_what_other_tools_and_people_write(saved, text):
    assert io.read_graph(saved(text)) == MIXED


def test_arrows_and_adjacency_tables(saved):
    expected = CausalGraph(edges=[("blood pressure", "x-ray"), Edge("c", "x-ray", "undirected")])
    assert io.read_graph(saved("# mine\nc -- x-ray <- blood pressure\n")) == expected
    assert io.read_graph(saved(",c,x-ray,blood pressure\nblood pressure,0,1,0\nc,0,1,0\nx-ray,1,0,0\n")) == expected
    assert io.read_graph(saved(",a,b\na,0,-0.5\nb,0,0\n")).edges == (Edge("a", "b", weight=-0.5),)


def test_networkx_in_and_out(tmp_path):
    io.write_graph(MIXED.to_networkx(), tmp_path / "ours.graphml")
    assert CausalGraph.of(nx.read_graphml(tmp_path / "ours.graphml")) == MIXED
    numbered = nx.DiGraph([("n0", "n1")])
    nx.set_node_attributes(numbered, {"n0": "tar", "n1": "cancer"}, "name")
    nx.write_graphml(numbered, tmp_path / "igraph.graphml")
    assert io.read_graph(tmp_path / "igraph.graphml") == CausalGraph(edges=[("tar", "cancer")])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("dag {\na -> b\nb ->\n", "Line 4 has nothing more"),
        ("pag { a @-> b }", "one of the edges"),
        ("dag { a -> b }\ndag { b -> a }", "more than one graph"),
        ("dag " + "{" * 5000, "fewer levels"),
        ("dag { " + " ".join(f"x{i}" for i in range(2001)) + " }", "limit is 2,000"),
        ("Graph Nodes:\na;b\n\nGraph Edges:\n1. a o-> b\n", "Line 5, '1. a o-> b'"),
        ("Graph Nodes:\na;b\n\nGraph Edges:\n1. a --> c\n", "'c' on line 5"),
        ("tar,cancer\nsmoking,tar\n", "head an edge list with cause and effect"),
        ("cause,effect\nage,tar\nAge,cancer\n", "'Age' and 'age' look the same"),
        (",a,b\na,0,-1\nb,1,0\n", "marks edge ends"),
        ('<?xml version="1.0"?><!DOCTYPE g [<!ENTITY a "b">]><graphml/>', "entities"),
    ],
    ids=lambda value: value[:24],
)
def test_faults_are_named(saved, text, message):
    with pytest.raises(InputError, match=message):
        io.read_graph(saved(text))


def test_mermaid_keeps_markup_as_text(tmp_path):
    io.write_graph([('<b>"x"', "end")], tmp_path / "graph.mmd")
    expected = 'flowchart LR\n  n0["#60;b#62;#34;x#34;"]\n  n1["end"]\n  n0 --> n1\n'
    assert (tmp_path / "graph.mmd").read_text() == expected


def test_public_graphs(public_data):
    drawn = io.read_graph(public_data / "formats" / "DAG_obesity_atelectasis.txt")
    assert drawn.edges == io.read_graph(public_data / "studies" / "atelectasis" / "edges.csv").edges
    assert drawn.attributes["type_obesity"] == {"exposure": "", "pos": "-2.588,-1.067"}
    assert [len(io.read_graph(file).edges) for file in sorted(public_data.glob("tables/*.graph.txt"))] == [8, 25, 20]
