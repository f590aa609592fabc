"""What the analyst knows for certain: tiers, orderings, and edges that must or must not exist."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise, product

import numpy as np
from numpy.typing import NDArray

from causalorder.errors import InputError
from causalorder.runtime.names import require_known

Pair = tuple[str, str]


@dataclass(frozen=True, init=False)
class Knowledge:
    """Hard constraints on orders and graphs.

    Args:
        tiers: Groups of names, earliest first. A variable in no tier may go anywhere.
        before: Pairs ``(a, b)`` where `a` precedes `b`, with or without an edge.
        required: Edges ``(cause, effect)`` that exist. The cause therefore precedes the effect.
        forbidden: Edges ``(cause, effect)`` that do not exist. They bind graphs and say nothing about order.
        free: Variables of the study that may go anywhere. Where knowledge alone gives an effect, they take part.

    >>> Knowledge(tiers=[["age"], ["smoking"]], before=[("smoking", "tar")]).precedence(["age", "tar"]).tolist()
    [[False, True], [False, False]]
    """

    tiers: tuple[tuple[str, ...], ...]
    before: tuple[Pair, ...]
    required: tuple[Pair, ...]
    forbidden: tuple[Pair, ...]
    free: tuple[str, ...]

    def __init__(
        self,
        tiers: Iterable[Iterable[str]] | None = None,
        before: Iterable[Sequence[str]] | None = None,
        required: Iterable[Sequence[str]] | None = None,
        forbidden: Iterable[Sequence[str]] | None = None,
        free: Iterable[str] = (),
    ) -> None:
        object.__setattr__(self, "free", tuple(sorted(map(str, {free} if isinstance(free, str) else set(free)))))
        object.__setattr__(self, "tiers", _checked_tiers(tiers))
        for field, pairs in (("before", before), ("required", required), ("forbidden", forbidden)):
            object.__setattr__(self, field, _checked_pairs(pairs, field))
        for cause, effect in sorted(set(self.required) & set(self.forbidden)):
            raise InputError(f"The edge {cause} -> {effect} is both required and forbidden; remove one of the two.")
        self._successors()

    @property
    def names(self) -> tuple[str, ...]:
        """Every variable that a constraint mentions, sorted."""
        groups = (*self.tiers, *self.before, *self.required, *self.forbidden)
        return tuple(sorted({name for group in groups for name in group}))

    def __bool__(self) -> bool:
        return bool(self.tiers or self.before or self.required or self.forbidden)

    def __or__(self, other: Knowledge) -> Knowledge:
        """Both sets of constraints at once."""
        extra = () if not self.tiers or other.tiers == self.tiers else other.tiers
        implied = [pair for early, late in pairwise(extra) for pair in product(early, late)]
        return Knowledge(
            self.tiers or other.tiers,
            [*self.before, *other.before, *implied],
            self.required + other.required,
            self.forbidden + other.forbidden,
            self.free + other.free,
        )

    def check(self, names: Sequence[str], where: str = "the variables") -> None:
        """Refuse knowledge about a variable that is not among `names`."""
        require_known(self.names, names, "The knowledge's variable", where)

    def precedence(self, names: Sequence[str]) -> NDArray[np.bool_]:
        """True where the row must come before the column, by any chain of constraints."""
        if not self:
            return np.zeros((len(names), len(names)), dtype=bool)
        index = {name: i for i, name in enumerate(names)}
        reach: dict[str | int, NDArray[np.bool_]] = {}
        for node, later in self._successors().items():
            reach[node] = row = np.zeros(len(names), dtype=bool)
            for successor in later:
                row |= reach[successor]
                if successor in index:
                    row[index[successor]] = True
        nothing = np.zeros(len(names), dtype=bool)
        return np.array([reach.get(name, nothing) for name in names]).reshape(len(names), len(names))

    def required_edges(self, names: Sequence[str]) -> NDArray[np.bool_]:
        """True where the edge from row to column must exist."""
        return _pair_matrix(self.required, names)

    def allowed_edges(self, names: Sequence[str]) -> NDArray[np.bool_]:
        """True where the edge from row to column may exist."""
        return ~(self.precedence(names).T | _pair_matrix(self.forbidden, names) | np.eye(len(names), dtype=bool))

    def restricted_to(self, names: Sequence[str]) -> Knowledge:
        """The constraints among `names`, keeping orderings that held through a variable left out."""
        kept = set(names)
        before, required, forbidden = (
            [pair for pair in pairs if kept.issuperset(pair)] for pairs in (self.before, self.required, self.forbidden)
        )
        tiers = [[name for name in tier if name in kept] for tier in self.tiers]
        direct = Knowledge(tiers, before, required, forbidden, free=kept.intersection(self.free))
        lost = np.argwhere(self.precedence(names) & ~direct.precedence(names))
        return direct | Knowledge(before=[(names[i], names[j]) for i, j in lost])

    def _successors(self) -> dict[str | int, list[str | int]]:
        """Direct successors, latest node first. Integer nodes are tier boundaries, which keep this linear."""
        graph: dict[str | int, list[str | int]] = {}
        for boundary, tier in enumerate(self.tiers):
            graph[boundary] = list(tier)
            for name in tier:
                graph[name] = [boundary + 1]
        for early, late in self.before + self.required:
            graph.setdefault(early, []).append(late)
        try:
            return {node: graph.get(node, []) for node in TopologicalSorter(graph).static_order()}
        except CycleError as error:
            cycle = [node for node in reversed(error.args[1][1:]) if isinstance(node, str)]
            shown = " -> ".join([*cycle, cycle[0]])
            raise InputError(f"The knowledge forms a cycle, {shown}; remove one of those constraints.") from None


def checked_knowledge(knowledge: object, names: Sequence[str], where: str) -> Knowledge:
    """Turn a `knowledge=` argument into `Knowledge` that speaks only of `names`."""
    if knowledge is None:
        return _NOTHING
    if not isinstance(knowledge, Knowledge):
        raise InputError(f"knowledge must be a causalorder.Knowledge or None, not {type(knowledge).__name__}.")
    knowledge.check(names, where)
    return knowledge


def _checked_tiers(tiers: Iterable[Iterable[str]] | None) -> tuple[tuple[str, ...], ...]:
    checked = []
    seen: set[str] = set()
    for tier in () if tiers is None else tiers:
        if isinstance(tier, str) or not isinstance(tier, Iterable):
            raise InputError(f'Each tier must be a list of names, as in tiers=[["age"], ["smoking"]], not {tier!r}.')
        members = {str(name) for name in tier}
        if twice := members & seen:
            raise InputError(f"The variable {min(twice)!r} is in two tiers; keep it in one.")
        seen |= members
        if members:
            checked.append(tuple(sorted(members)))
    return tuple(checked)


def _checked_pairs(pairs: Iterable[Sequence[str]] | None, field: str) -> tuple[Pair, ...]:
    checked = set()
    for pair in () if pairs is None else pairs:
        if isinstance(pair, str) or not isinstance(pair, Sequence | np.ndarray) or len(pair) != 2:
            raise InputError(f'{field} must be a list of pairs, as in {field}=[("smoking", "tar")], not of {pair!r}.')
        checked.add((str(pair[0]), str(pair[1])))
    return tuple(sorted(checked))


def _pair_matrix(pairs: Iterable[Pair], names: Sequence[str]) -> NDArray[np.bool_]:
    index = {name: i for i, name in enumerate(names)}
    matrix = np.zeros((len(names), len(names)), dtype=bool)
    for row, column in pairs:
        if row in index and column in index:
            matrix[index[row], index[column]] = True
    return matrix


_NOTHING = Knowledge()
