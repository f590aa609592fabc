"""A circuit beside a reference: scores for its heads and its edges, and the pattern that they make."""

from collections.abc import Collection
from dataclasses import dataclass, fields
from math import comb
from typing import Any, Literal

from sklearn.metrics import roc_auc_score

from causalorder.circuits.candidate import Candidate, ranked_heads
from causalorder.circuits.references import Reference
from causalorder.graphs.graph import CausalGraph
from causalorder.metrics import edit_distance, precision_recall
from causalorder.runtime.display import words

Pattern = Literal["recovered", "right heads with wrong edges", "too dense", "partly recovered", "no better than chance"]
_GOOD = 0.7  # precision or recall below this misses nearly a third
_CHANCE = 0.01  # stricter than 5%, since several methods and references are compared


@dataclass(frozen=True)
class Comparison:
    """Agreement with one reference. Edges count among heads, and at an MLP only if the reference names it.

    The scores of edges are None where the reference has no edges.

    Attributes:
        head_auroc: How well the absolute effects separate the reference's heads from all the others.
        f1_at_k: The share of the reference's k heads among the k heads ranked first.
        chance: The probability that as many random heads hold as many of the reference's.
        shd: Additions, deletions and reversals from the circuit's edges to the reference's.
        empty_shd: The same for a graph with no edges, which a useful `shd` must beat.
        skeleton_shd: `shd` without regard to direction.
        whole_shd: `shd` of every edge that the method found, in the circuit or not.
    """

    reference: Reference
    pattern: Pattern
    head_auroc: float | None
    f1_at_k: float
    head_precision: float
    head_recall: float
    chance: float
    edge_precision: float | None = None
    edge_recall: float | None = None
    shd: int | None = None
    empty_shd: int | None = None
    skeleton_shd: int | None = None
    whole_shd: int | None = None

    def sentence(self) -> str:
        """The pattern in words, with its evidence."""
        return words("comparison", self)

    def to_dict(self) -> dict[str, Any]:
        """The scores as JSON values."""
        scores = {field.name: getattr(self, field.name) for field in fields(self)}
        return scores | {"reference": self.reference.name, "heads": self.reference.heads, "reading": self.sentence()}


def among(graph: CausalGraph, names: Collection[str]) -> CausalGraph:
    """The part of `graph` within `names`."""
    return CausalGraph(names, [edge for edge in graph.edges if edge.cause in names and edge.effect in names])


def compare(candidate: Candidate, reference: Reference) -> Comparison:
    """Score `candidate`, which was found without `reference`."""
    ranking, wanted, chosen = ranked_heads(candidate.effects), set(reference.heads), set(candidate.heads)
    hits = len(wanted & chosen)
    precision, recall = hits / len(chosen), hits / len(wanted)
    ways = sum(
        comb(len(wanted), k) * comb(len(ranking) - len(wanted), len(chosen) - k) for k in range(hits, len(chosen) + 1)
    )
    chance = ways / comb(len(ranking), len(chosen))
    auroc = None
    if len(wanted) < len(ranking):
        auroc = float(roc_auc_score([head in wanted for head in ranking], candidate.effects[list(ranking)].abs()))
    edges, density = _edge_scores(candidate, reference, ranking) if reference.graph.edges else ({}, 1.0)

    pattern: Pattern
    if chance > _CHANCE and wanted != chosen:
        pattern = "no better than chance"
    elif precision < 0.5 < recall or density > 2:
        pattern = "too dense"
    elif recall < _GOOD:
        pattern = "partly recovered"
    elif edges and min(edges["edge_precision"], edges["edge_recall"]) < _GOOD:
        pattern = "right heads with wrong edges"
    else:
        pattern = "recovered"
    f1_at_k = len(wanted.intersection(ranking[: len(wanted)])) / len(wanted)
    return Comparison(reference, pattern, auroc, f1_at_k, precision, recall, chance, **edges)


def _edge_scores(candidate: Candidate, reference: Reference, heads: Collection[str]) -> tuple[dict[str, Any], float]:
    """The scores, and the circuit's number of edges over the reference's."""
    mlps = set(reference.graph.nodes).difference(heads)
    names = mlps.union(heads)
    true = CausalGraph(names, reference.graph.edges)
    found = CausalGraph(names, among(candidate.graph, mlps.union(candidate.heads)).edges)
    precision, recall = precision_recall(found, true)
    scores = {
        "edge_precision": precision if found.edges else 0.0,
        "edge_recall": recall,
        "shd": edit_distance(found, true),
        "empty_shd": edit_distance(CausalGraph(names), true),
        "skeleton_shd": edit_distance(found, true, directed=False),
        "whole_shd": edit_distance(among(candidate.graph, names), true),
    }
    return scores, len(found.edges) / len(true.edges)
