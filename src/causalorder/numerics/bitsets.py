"""Sets of variables as Python integers, and the graph searches that cost one integer operation per node on them."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray


def members(mask: int) -> Iterator[int]:
    """The positions of the set bits, lowest first."""
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest


def to_masks(matrix: NDArray[np.bool_]) -> list[int]:
    """Each row as a set of columns."""
    return [int.from_bytes(row, "little") for row in np.packbits(np.ascontiguousarray(matrix), 1, bitorder="little")]


def to_matrix(masks: Sequence[int], columns: int) -> NDArray[np.bool_]:
    """The inverse of `to_masks`."""
    size = (columns + 7) // 8
    packed = np.frombuffer(b"".join([mask.to_bytes(size, "little") for mask in masks]), dtype=np.uint8)
    return np.unpackbits(packed.reshape(len(masks), size), 1, count=columns, bitorder="little").view(np.bool_)


def reached(start: int, neighbours: Sequence[int], within: int) -> int:
    """`start`, and all that it leads to inside `within`."""
    frontier, rest = start, within & ~start
    while frontier and rest:
        lowest = frontier & -frontier
        new = neighbours[lowest.bit_length() - 1] & rest
        frontier ^= lowest | new
        rest ^= new
    return within ^ rest


def connected_parts(within: int, neighbours: Sequence[int]) -> list[int]:
    """Split a set into the parts that a symmetric relation leaves unconnected."""
    parts = []
    while within:
        parts.append(reached(within & -within, neighbours, within))
        within ^= parts[-1]
    return parts


def strong_components(successors: Sequence[int], predecessors: Sequence[int]) -> list[int]:
    """Strong components, such that arcs run only from earlier to later ones (Kosaraju's algorithm)."""
    everything = unseen = (1 << len(successors)) - 1
    stack: list[int] = []
    finished = []
    while unseen or stack:
        if fresh := (successors[stack[-1]] & unseen if stack else unseen):
            stack.append(fresh.bit_length() - 1)
            unseen ^= 1 << stack[-1]
        else:
            finished.append(stack.pop())
    components = []
    for node in reversed(finished):
        if everything >> node & 1:
            components.append(reached(1 << node, predecessors, everything))
            everything ^= components[-1]
    return components


def descendants(successors: Sequence[int], predecessors: Sequence[int]) -> list[int]:
    """The transitive closure. A node on a cycle is its own descendant."""
    closure = [0] * len(successors)
    for component in reversed(strong_components(successors, predecessors)):
        nodes = list(members(component))
        reach = 0
        for node in nodes:
            reach |= successors[node]
        pending = reach & ~component
        while pending:
            node = pending.bit_length() - 1
            reach |= closure[node]
            pending &= ~(closure[node] | 1 << node)
        for node in nodes:
            closure[node] = reach
    return closure


def transitive_closure(arcs: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """True where a path leads from the row to the column."""
    return to_matrix(descendants(to_masks(arcs), to_masks(arcs.T)), len(arcs))
