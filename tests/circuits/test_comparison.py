"""The published references, and the reading of a circuit against one."""

from itertools import combinations

import pandas as pd
import pytest
from scipy.stats import hypergeom

from causalorder.activations.components import Grid
from causalorder.circuits.candidate import Candidate, leading_heads, ranked
from causalorder.circuits.comparison import compare
from causalorder.circuits.references import PUBLISHED, reference_of
from causalorder.graphs.graph import CausalGraph, Edge

GRID = Grid(12, 12)
CORE = PUBLISHED["ioi"][0]


def candidate(heads, edges):
    effects = pd.Series({name: -1.0 if name in heads else 0.0 for name in GRID.names})
    return Candidate(effects, tuple(heads), CausalGraph(GRID.names, edges), ())


def test_the_published_circuits_have_their_sizes_and_follow_the_layers():
    sizes = [(len(one.heads), len(one.graph.edges)) for references in PUBLISHED.values() for one in references]
    assert sizes == [(15, 44), (26, 88), (12, 0), (7, 27)]
    allowed = GRID.layer_order().allowed_edges(GRID.names)
    assert all(allowed[one.graph.matrix(GRID.names)].all() for references in PUBLISHED.values() for one in references)


def test_scores_are_those_counted_on_paper():
    reference = reference_of([("L0H0", "L1H0"), ("L1H0", "L2H0"), ("L2H0", "L3H0")])
    edges = [("L0H0", "L1H0"), Edge("L1H0", "L2H0", "undirected"), ("L0H0", "L5H5"), ("MLP0", "L1H0"), ("L7H0", "L8H0")]
    scores = compare(candidate(["L0H0", "L1H0", "L2H0", "L5H5", "L6H6"], edges), reference)
    assert (scores.head_precision, scores.head_recall, scores.f1_at_k) == (0.6, 0.75, 0.75)
    assert (scores.shd, scores.skeleton_shd, scores.empty_shd, scores.whole_shd) == (3, 2, 3, 4)
    assert (scores.edge_precision, scores.edge_recall) == (1 / 3, 1 / 3)
    assert scores.head_auroc == pytest.approx((3 * 139 + 69) / (4 * 140))
    assert scores.chance == pytest.approx(hypergeom.sf(2, 144, 4, 5))


@pytest.mark.parametrize(
    ("heads", "edges", "pattern"),
    [
        (CORE.heads, CORE.graph.edges, "recovered"),
        (CORE.heads, [(edge.effect, edge.cause) for edge in CORE.graph.edges], "right heads with wrong edges"),
        (CORE.heads, [], "right heads with wrong edges"),
        (CORE.heads, list(combinations(CORE.heads, 2)), "too dense"),
        (sorted({*CORE.heads, *GRID.heads[:40]}), CORE.graph.edges, "too dense"),
        (CORE.heads[:7], CORE.graph.edges, "partly recovered"),
        (GRID.heads[:15], [], "no better than chance"),
        (GRID.heads, CORE.graph.edges, "no better than chance"),
    ],
)
def test_the_pattern_is_read(heads, edges, pattern):
    assert f": {pattern}. " in compare(candidate(heads, edges), CORE).sentence()


def test_a_reference_of_heads_alone_gives_no_edge_scores():
    scores = compare(candidate(["L0H0", "L1H0"], [("L0H0", "L1H0")]), reference_of(["L0H0", "L1H0"]))
    assert (scores.pattern, scores.shd, scores.edge_precision) == ("recovered", None, None)


def test_ranking_goes_by_absolute_effect_and_then_by_name():
    effects = pd.Series({"L1H0": 1.0, "MLP0": 9.0, "L0H1": -1.0, "L0H0": 0.1, "L1H1": -5.0})
    assert list(ranked(effects).index) == ["MLP0", "L1H1", "L0H1", "L1H0", "L0H0"]
    assert (leading_heads(effects, None), leading_heads(effects, 1)) == (("L1H1", "L0H1"), ("L1H1",))
