"""Where the answers contradict themselves, say nothing, or lose to the orders."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from causalorder.answers.knowledge import Knowledge
from causalorder.numerics import bitsets
from causalorder.orders.margins import Matrix, Problem, Scores


@dataclass(frozen=True)
class Overruled:
    """The answers favour `cause` before `effect` by `margin`, and this `share` of the best orders says otherwise."""

    cause: str
    effect: str
    margin: float
    share: float
    by: Literal["knowledge", "other answers"]


@dataclass(frozen=True)
class Tie:
    """A pair that scores the same both ways. No both ways and Yes both ways mean different things."""

    first: str
    second: str
    score: float
    reading: Literal["unrelated", "feedback or confusion", "undecided"]


def overruled(problem: Problem, precedence: Matrix) -> list[Overruled]:
    """The answers that orders with this precedence go against, strongest first."""
    cells = np.argwhere((problem.answers > 0) & (precedence.T > 0))
    found = [
        Overruled(
            problem.names[a],
            problem.names[b],
            float(problem.answers[a, b]),
            float(precedence[b, a]),
            "knowledge" if np.isinf(problem.margins[a, b]) else "other answers",
        )
        for a, b in cells.tolist()
    ]
    return sorted(found, key=lambda answer: -round(answer.margin * answer.share, 9))


def find_ties(scores: Scores, knowledge: Knowledge | None = None) -> list[Tie]:
    """The pairs that neither the answers nor the knowledge direct."""
    problem = Problem.of(scores, knowledge)
    middle = max(1.0, float(problem.values.max())) / 2
    found = []
    for a, b in np.argwhere(np.triu(problem.margins == 0, 1)).tolist():
        score = float(problem.values[a, b])
        reading: Literal["unrelated", "feedback or confusion", "undecided"] = (
            "unrelated" if score < middle else "feedback or confusion" if score > middle else "undecided"
        )
        found.append(Tie(problem.names[a], problem.names[b], score, reading))
    return found


def find_cycles(scores: Scores, knowledge: Knowledge | None = None, *, most: int = 20) -> list[tuple[str, ...]]:
    """Up to `most` cycles in the answers: the shortest one through each answer in turn, strongest answer first.

    In a cycle each variable is said to cause the next, and the last to cause the first.
    """
    problem = Problem.of(scores, knowledge)
    arcs = problem.answers > 0
    successors, predecessors = bitsets.to_masks(arcs), bitsets.to_masks(arcs.T)
    on_cycles = np.argwhere(arcs & bitsets.transitive_closure(arcs).T)
    cycles: dict[tuple[str, ...], None] = {}
    for a, b in on_cycles[np.argsort(-problem.answers[tuple(on_cycles.T)], kind="stable")]:
        if len(cycles) >= most:
            break
        cycle = list(_shortest_path(int(b), int(a), successors, predecessors))
        start = cycle.index(min(cycle))
        cycles[tuple(problem.names[v] for v in cycle[start:] + cycle[:start])] = None
    return list(cycles)


def _shortest_path(source: int, target: int, successors: list[int], predecessors: list[int]) -> Iterator[int]:
    rings = [1 << target]  # ring k holds all that is within k steps of the target
    while not rings[-1] >> source & 1:
        ring = rings[-1]
        for v in bitsets.members(ring):
            ring |= predecessors[v]
        rings.append(ring)
    yield source
    for ring in reversed(rings[:-1]):
        yield (source := next(bitsets.members(successors[source] & ring)))
