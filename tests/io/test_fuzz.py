"""Whatever is done to a file, a reader returns a value or raises our own error."""

import os
import random

import pytest

from causalorder import InputError, io

ROUNDS = int(os.environ.get("CAUSALORDER_FUZZ_ROUNDS", "300"))
SEEDS = {
    "data": (io.read_table, 'Title\n\n,x,y,z,d\n0,1.5,"a,b",true,2024-01-15\n1,-2e3,c,false,2024-02-01\n2,NA,c,,\n'),
    "german data": (io.read_table, "x;y;d\n1.234,5;12%;01.02.2024\n0,5;7%;15.02.2024\n\nSource: us\n"),
    "long data": (io.read_table, "x,y,d\n" + f"1.5,{'a' * 900},2024-01-15\n" * 60),
    "variables": (io.read_variables, 'name,description,tier\na,"First, of all",1\nb,Second,2\nc,Third\n'),
    "square scores": (io.read_scores, ",a,b\na,0,0.5\nb,0.25,0\n"),
    "long scores": (io.read_scores, "cause,effect,score\na,b,0.5\nb,a,1\n"),
    "knowledge": (io.read_knowledge, 'tier 1: a, "b\\n" # c\nd e before f\nrequire a -> f\nforbid f -> a\n'),
    "tetrad knowledge": (
        io.read_knowledge,
        "/knowledge\naddtemporal\n1* a b\n2- c\nforbiddengroup\na\nc\nrequiredirect\nb c",
    ),
    "dagitty": (io.read_graph, 'dag {\nbb="0,1"\na [exposure,pos="1,2"]\na -> {b "c d"} <-> e [beta=-0.5]\n}'),
    "dot": (io.read_graph, "digraph G { edge [dir=none]; subgraph s { a:n -> b, c } /* x */ d [label=<<b>d</b>>] }"),
    "tetrad": (io.read_graph, "Graph Nodes:\na;b%20c\n\nGraph Edges:\n1. a --> b%20c dd\n\nGraph Attributes:\nBIC: 1"),
    "edges": (io.read_graph, 'cause,effect,kind,weight,attributes\na,b,--,0.5,\nc,,,,"{""x"": 1}"\n'),
    "arrows": (io.read_graph, "a b -> c <- d\nc -- e\n"),
    "json": (io.read_graph, '{"nodes": ["c"], "edges": [{"cause": "a", "effect": "b", "weight": 1}]}'),
}
PIECES = [
    *"\"'\\\n\r\t ,;|{}[]<>#%=.-:*0\0é²\u0131\u017f\u0663\ufeff",
    "",
    "->",
    "1e999",
    "9" * 400,
    "inf",
    'sep="\n',
    "\\ud800",
]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", SEEDS)
def test_damage_gives_only_our_error(saved, kind):
    read, seed = SEEDS[kind]
    read(saved(seed))
    draw = random.Random(kind)
    refused = 0
    for _ in range(ROUNDS):
        text = seed
        for _ in range(draw.randint(1, 5)):
            start, other = (draw.randint(0, min(len(text), draw.choice([40, 10**6]))) for _ in range(2))
            piece = draw.choice(PIECES) if draw.random() < 0.8 else text[other : other + 12]
            text = text[:start] + piece + text[start + draw.choice([0, 0, 1, 1, 4, 30]) :]
        try:
            read(saved(text))
        except InputError:
            refused += 1
    assert 0 < refused < ROUNDS
