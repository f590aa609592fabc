"""What a method proposes, before any test of it."""

from dataclasses import dataclass

import pandas as pd

from causalorder.activations.components import heads_among
from causalorder.graphs.graph import CausalGraph
from causalorder.runtime.check import Check

_SHARE_OF_EFFECT = 0.8  # the same share that patching aims for by default


@dataclass(frozen=True, eq=False)
class Candidate:
    """A proposed circuit. `graph` has every component and every edge that the method found, in the circuit or not."""

    effects: pd.Series
    heads: tuple[str, ...]
    graph: CausalGraph
    checks: tuple[Check, ...]


def ranked(effects: pd.Series) -> pd.Series:
    """Largest absolute effect first, and ties by name."""
    return effects.sort_index().sort_values(key=abs, ascending=False, kind="stable")


def ranked_heads(effects: pd.Series) -> tuple[str, ...]:
    """The heads alone, in that order."""
    return heads_among(ranked(effects).index)


def leading_heads(effects: pd.Series, most: int | None) -> tuple[str, ...]:
    """The fewest heads that hold four fifths of all heads' absolute effects."""
    heads = ranked_heads(effects)
    held = effects[list(heads)].abs().cumsum()
    return heads[: 1 + int((held < _SHARE_OF_EFFECT * held.iloc[-1]).sum())][:most]
