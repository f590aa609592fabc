"""The names and the order of a transformer's components: ``L9H6`` is head 6 of layer 9, ``MLP8`` the MLP of layer 8."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations

from causalorder.answers.knowledge import Knowledge

_NAME = re.compile(r"L(\d+)H(\d+)|MLP(\d+)")


def place(name: str) -> tuple[int, int | None]:
    """The layer of a component, and its head's number or None for an MLP.

    >>> place("L9H6"), place("MLP8")
    ((9, 6), (8, None))
    """
    match = _NAME.fullmatch(name)
    if match is None:
        raise ValueError(f"{name!r} names no head or MLP")
    return (int(match[3]), None) if match[3] else (int(match[1]), int(match[2]))


def heads_among(names: Iterable[str]) -> tuple[str, ...]:
    """The attention heads among `names`, in their order."""
    return tuple(name for name in names if place(name)[1] is not None)


@dataclass(frozen=True)
class Grid:
    """The components of a model with `n_layers` layers of `n_heads` query heads and one MLP."""

    n_layers: int
    n_heads: int

    @cached_property
    def tiers(self) -> tuple[tuple[str, ...], ...]:
        """The groups that run at once, earliest first: a layer's heads, then its MLP."""
        return tuple(
            tier
            for layer in range(self.n_layers)
            for tier in (tuple(f"L{layer}H{head}" for head in range(self.n_heads)), (f"MLP{layer}",))
        )

    @cached_property
    def names(self) -> tuple[str, ...]:
        """Every component, in the order of computation."""
        return tuple(name for tier in self.tiers for name in tier)

    @cached_property
    def heads(self) -> tuple[str, ...]:
        """Every head, in the order of computation."""
        return heads_among(self.names)

    def layer_order(self) -> Knowledge:
        """What the architecture settles: edges point to later tiers, and never join two heads of one layer."""
        return Knowledge(self.tiers, forbidden=[pair for tier in self.tiers for pair in permutations(tier, 2)])


@dataclass(frozen=True)
class Patch:
    """Run the clean prompts with `components` taken from the corrupt run at every position, or the reverse."""

    components: frozenset[str] = frozenset()
    into_corrupt: bool = False


CLEAN, CORRUPT = Patch(), Patch(into_corrupt=True)
