"""D_top, structural Hamming distance, precision and recall, for one graph or order or a whole class of them."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any, Literal, NamedTuple, Protocol, runtime_checkable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from causalorder.answers.knowledge import Pair
from causalorder.errors import InputError
from causalorder.graphs.graph import CausalGraph
from causalorder.metrics.members import DRAWS, MOST_LISTED, Variants, dags_of
from causalorder.numerics.bitsets import transitive_closure
from causalorder.runtime.names import checked_names, require_known

Adjacency = NDArray[np.bool_]


@runtime_checkable
class _Orders(Protocol):
    """Best or plausible orders."""

    names: tuple[str, ...]

    def precedence(self) -> pd.DataFrame: ...

    def tally(self, points: Mapping[Pair, int]) -> Any: ...


@dataclass(frozen=True)
class Spread:
    """The mean and standard deviation of a distance over a class. `exact` is False if the class had to be sampled."""

    mean: float
    sd: float = 0.0
    exact: bool = True

    def __float__(self) -> float:
        return self.mean

    def __str__(self) -> str:
        return f"{round(self.mean, 2):g}" + (f" ± {self.sd:.2f}" if self.sd >= 0.005 else "")


class Accuracy(NamedTuple):
    """The share of learned edges that are true, and of true edges that were learned. NaN where there are none."""

    precision: float
    recall: float


def d_top(learned: Any, true: Any, *, pairs: Literal["edges", "ancestors"] = "edges") -> Spread:
    """The number of true edges (or ancestor pairs) whose cause is not placed before its effect.

    Args:
        learned: An order, best or plausible orders, or a graph. A graph places a cause before an effect by having a
            directed path from one to the other, and none back; with undirected edges it stands for all of its DAGs.
        true: The true graph. Only its arrows count.
        pairs: What to count.

    >>> d_top(["b", "a", "c"], [("a", "b"), ("b", "c")]).mean
    1.0
    """
    if pairs not in ("edges", "ancestors"):
        raise InputError(f'pairs must be "edges" or "ancestors", not {pairs!r}.')
    names, drawn, truth = _aligned(learned, true)
    wanted = truth & ~truth.T if pairs == "edges" else transitive_closure(truth & ~truth.T)
    if drawn is None:
        return _reversed_in(learned, names, wanted)
    dag, groups = dags_of(drawn)
    exact = all(group.exact for group in groups) and math.prod(len(g.turned) for g in groups) <= MOST_LISTED
    rng = np.random.default_rng(0)
    choices: Iterable[Iterable[Adjacency]] = (
        product(*(group.turned for group in groups))
        if exact
        else zip(*(rng.choice(group.turned, min(DRAWS, 100_000 // len(dag))) for group in groups), strict=True)
    )
    reaches = (transitive_closure(_turned(dag, groups, choice)) for choice in choices)
    misses = [(wanted & (~reach | reach.T)).sum() for reach in reaches]
    return Spread(float(np.mean(misses)), float(np.std(misses)), exact)


def shd(learned: Any, true: Any, *, reversal: int = 1) -> Spread:
    """Structural Hamming distance: edges to add, remove or reverse, over all the DAGs that `learned` stands for.

    An order stands for the DAG with an arrow from each variable to every later one. If `true` has undirected edges
    itself, the two graphs are compared as drawn. Pass ``reversal=2`` to count a reversal as a removal and an addition.
    """
    names, drawn, truth = _aligned(learned, true)
    arrows = truth & ~truth.T
    if drawn is None:
        wrong = _reversed_in(learned, names, arrows)
        others = math.comb(len(names), 2) - int(arrows.sum())
        return Spread(others + reversal * wrong.mean, reversal * wrong.sd, wrong.exact)
    dag, groups = (drawn, []) if (truth & truth.T).any() else dags_of(drawn)
    mean = float(_differing(dag, truth) + (reversal - 1) * (dag & ~dag.T & arrows.T).sum())
    variance = 0.0
    for group in groups:
        tails, heads = group.edges.T
        changes = reversal * (group.turned @ (arrows[tails, heads].astype(int) - arrows[heads, tails]))
        mean, variance = mean + float(changes.mean()), variance + float(changes.var())
    return Spread(mean, math.sqrt(variance), all(group.exact for group in groups))


def edit_distance(learned: Any, true: Any, *, directed: bool = True) -> int:
    """The number of pairs that two graphs draw differently. Without `directed`, only adjacency counts."""
    return _differing(*_as_drawn(learned, true, directed))


def precision_recall(learned: Any, true: Any, *, directed: bool = True) -> Accuracy:
    """Precision and recall of edges as drawn, direction included. Without `directed`, of adjacencies."""
    drawn, truth = _as_drawn(learned, true, directed)
    right = int(np.triu((drawn == truth) & (drawn.T == truth.T) & (truth | truth.T)).sum())
    sizes = (int(np.triu(graph | graph.T).sum()) for graph in (drawn, truth))
    return Accuracy(*(right / size if size else math.nan for size in sizes))


def _aligned(learned: Any, true: Any) -> tuple[tuple[str, ...], Adjacency | None, Adjacency]:
    """The names and both adjacency matrices; a class of orders has none."""
    truth = CausalGraph.of(true)
    if isinstance(learned, _Orders):
        require_known(truth.nodes, learned.names, "The true graph's node", "the orders")
        return learned.names, None, truth.matrix(learned.names)
    if isinstance(learned, list | tuple) and learned and all(isinstance(name, str) for name in learned):
        order = checked_names(learned, "the order")
        require_known(truth.nodes, order, "The true graph's node", "the order")
        return order, ~np.tri(len(order), dtype=bool), truth.matrix(order)
    graph = CausalGraph.of(learned)
    # An edge list cannot name an isolated node, so one graph may lack some. If each lacks some, that is a slip.
    if unmatched := set(truth.nodes) - set(graph.nodes):
        extra = [name for name in graph.nodes if name not in truth.nodes]
        require_known(extra, unmatched, "The learned graph's node", "the true graph (list it there if it is isolated)")
    names = tuple(sorted({*graph.nodes, *truth.nodes}))
    return names, graph.matrix(names), truth.matrix(names)


def _as_drawn(learned: Any, true: Any, directed: bool) -> tuple[Adjacency, Adjacency]:
    _, drawn, truth = _aligned(learned, true)
    if drawn is None:
        raise InputError("A class of orders has no single drawing; compare one order, or use d_top or shd.")
    return (drawn, truth) if directed else (drawn | drawn.T, truth | truth.T)


def _differing(one: Adjacency, other: Adjacency) -> int:
    return int(np.triu((one != other) | (one.T != other.T)).sum())


def _reversed_in(orders: _Orders, names: tuple[str, ...], wanted: Adjacency) -> Spread:
    shares = orders.tally({(names[effect], names[cause]): 1 for cause, effect in np.argwhere(wanted)})
    mean = sum(value * share for value, share in shares.items())
    sd = math.sqrt(sum((value - mean) ** 2 * share for value, share in shares.items()))
    if shares.sampling_error:  # the mean needs only pairwise shares, which are often exact when the tally is not
        mean = float(orders.precedence().to_numpy().T[wanted].sum())
    return Spread(mean, sd, not shares.sampling_error)


def _turned(dag: Adjacency, groups: list[Variants], choice: Iterable[Adjacency]) -> Adjacency:
    member = dag.copy()
    for group, turned in zip(groups, choice, strict=True):
        tails, heads = group.edges[turned].T
        member[tails, heads], member[heads, tails] = False, True
    return member
