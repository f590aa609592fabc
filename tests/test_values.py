"""Knowledge, variables and graphs."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import causalorder as co
from causalorder.numerics import bitsets


def test_knowledge_closes_over_tiers_and_pairs():
    known = co.Knowledge(tiers=[["a"], [], ["b"], ["c"]], required=[("c", "d")], forbidden=[("a", "d")])
    assert (known.precedence("abcd") == np.triu(np.ones((4, 4)), 1)).all()
    assert known.allowed_edges("ad").sum() == 0
    assert known.restricted_to(["b", "d"]).precedence("bd")[0, 1]
    assert (known | co.Knowledge(tiers=[["e"], ["a"]])).precedence("ed")[0, 1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            {"tiers": [["a"], ["b"]], "before": [("b", "c")], "required": [("c", "a")]},
            "a -> b -> c|b -> c -> a|c -> a -> b",
        ),
        ({"tiers": ["age", "sex"]}, "list of names"),
        ({"tiers": [["a"], ["a"]]}, "two tiers"),
        ({"before": ("ab", "cd")}, "list of pairs"),
        ({"required": [("a", "b")], "forbidden": [("a", "b")]}, "both required and forbidden"),
    ],
)
def test_impossible_knowledge_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        co.Knowledge(**arguments)


def test_a_misspelt_name_gets_the_nearest():
    with pytest.raises(ValueError, match="did you mean 'smoking'"):
        co.Knowledge(before=[("Smokng", "tar")]).check(["smoking", "tar"])


def test_tiers_come_from_the_table_in_numeric_order():
    table = pd.DataFrame({"Name": list("abc"), "description ": list("xyz"), "TIER": ["10", 2, None]})
    assert co.Variables.of(table).knowledge.tiers == (("b",), ("a",))


@pytest.mark.parametrize(
    ("names", "descriptions", "message"),
    [("aa", "xy", "more than once"), (["a", None], "xy", "number 2 .* no name"), ("ab", "x ", "'b' has a blank")],
)
def test_bad_variables_are_named(names, descriptions, message):
    with pytest.raises(ValueError, match=message):
        co.Variables.of(pd.DataFrame({"name": list(names), "description": list(descriptions)}))


def test_a_graph_survives_networkx():
    edges = [co.Edge("b", "a", "undirected"), co.Edge("a", "c", weight=0.5), co.Edge("a", "c", "bidirected")]
    graph = co.CausalGraph(["lone"], edges, {"a": {"exposure": ""}})
    assert co.CausalGraph.of(graph.to_networkx()) == graph


@given(st.integers(0, 10**6), st.integers(1, 70))
def test_closure_equals_networkx(seed, n):
    arcs = np.random.default_rng(seed).random((n, n)) < 1.3 / n
    closure = nx.transitive_closure(nx.DiGraph(arcs), reflexive=False)
    assert (bitsets.transitive_closure(arcs) == nx.to_numpy_array(closure, range(n), weight=None)).all()
