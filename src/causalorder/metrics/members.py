"""The DAGs that a partly directed graph stands for.

They are the ways of directing its undirected edges that add no cycle and no collider. Any two of them are joined by
reversals of covered edges (Chickering 1995), so a search from one lists them all, and a random walk samples them
uniformly. Each connected group of undirected edges varies on its own. A graph from faulty tests may have no such DAG;
it then stands for every way of directing its edges that adds no cycle.
"""

import random
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from causalorder.numerics import bitsets

Parents = tuple[int, ...]
"""For each node, the set of its parents."""

MOST_LISTED = 6000  # listing more takes longer than drawing
DRAWS = 2000  # gives a mean to about 2% of the spread


@dataclass(frozen=True)
class Variants:
    """Edges ``(tail, head)`` that vary together. In each row of `turned`, True marks an edge that runs head to tail."""

    edges: NDArray[np.int64]
    turned: NDArray[np.bool_]
    exact: bool


def dags_of(pdag: NDArray[np.bool_]) -> tuple[NDArray[np.bool_], list[Variants]]:
    """One DAG of the class, and the independent ways in which the others differ from it."""
    undirected = pdag & pdag.T
    if not undirected.any():
        return pdag, []
    parents, consistent = _extension(pdag)
    dag = bitsets.to_matrix(parents, len(pdag)).T
    free = np.argwhere(dag & undirected)
    if not consistent:
        return dag, [_variants(parents, free, _closes_no_cycle)]
    parts = bitsets.connected_parts((1 << len(pdag)) - 1, bitsets.to_masks(undirected))
    inside = bitsets.to_matrix([part for part in parts if part & part - 1], len(pdag))
    return dag, [_variants(parents, free[nodes[free[:, 0]]], _covered) for nodes in inside]


def _extension(pdag: NDArray[np.bool_]) -> tuple[Parents, bool]:
    """Direct every edge by taking off sinks (Dor and Tarsi 1992), and say whether that needed no new collider."""
    adjacent, children = bitsets.to_masks(pdag | pdag.T), bitsets.to_masks(pdag & ~pdag.T)
    parents, undirected = bitsets.to_masks(pdag.T & ~pdag), bitsets.to_masks(pdag & pdag.T)
    left, consistent = (1 << len(pdag)) - 1, True
    while left:
        before = left
        for v in bitsets.members(left):
            around = adjacent[v] & left
            if not children[v] & left and all(
                around & ~adjacent[u] == 1 << u for u in bitsets.members(undirected[v] & left)
            ):
                parents[v] |= undirected[v] & left
                left ^= 1 << v
        if left == before:
            consistent = False
            v = min(bitsets.members(left), key=lambda node: (children[node] & left).bit_count())
            parents[v] |= undirected[v] & left
            left ^= 1 << v
    return tuple(parents), consistent


def _covered(parents: list[int], tail: int, head: int) -> bool:
    return parents[head] == parents[tail] | 1 << tail


def _closes_no_cycle(parents: list[int], tail: int, head: int) -> bool:
    return not bitsets.reached(parents[head] ^ 1 << tail, parents, (1 << len(parents)) - 1) >> tail & 1


def _variants(start: Parents, edges: NDArray[np.int64], may_turn: Callable[[list[int], int, int], bool]) -> Variants:
    pairs, parents, current = edges.tolist(), list(start), 0

    def move_to(state: int) -> None:
        nonlocal current
        for k in bitsets.members(state ^ current):
            a, b = pairs[k]
            parents[b] ^= 1 << a
            parents[a] ^= 1 << b
        current = state

    def can_turn(k: int) -> bool:
        return may_turn(parents, *(pairs[k][::-1] if current >> k & 1 else pairs[k]))

    states, seen = [0], {0}
    for state in states:
        move_to(state)
        fresh = [state ^ 1 << k for k in range(len(pairs)) if state ^ 1 << k not in seen and can_turn(k)]
        states += fresh
        seen.update(fresh)
        if len(states) > MOST_LISTED:
            break
    else:
        return Variants(edges, bitsets.to_matrix(states, len(pairs)), exact=True)
    rng, states = random.Random(0), []
    for _ in range(DRAWS + DRAWS // 4):
        for k in rng.choices(range(len(pairs) + 1), k=min(10 * len(pairs), 1000)):
            if k < len(pairs) and can_turn(k):  # the spare choice is a pause, without which the walk is periodic
                move_to(current ^ 1 << k)
        states.append(current)
    return Variants(edges, bitsets.to_matrix(states[-DRAWS:], len(pairs)), exact=False)
