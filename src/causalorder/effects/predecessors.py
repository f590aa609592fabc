"""What may precede the treatment, and with what weight: the one form that orders and graphs are reduced to."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from causalorder.effects.check import Check
from causalorder.effects.parents import doubts_about, parent_sets
from causalorder.errors import InputError
from causalorder.graphs.graph import CausalGraph
from causalorder.orders import BestOrders, OrderDistribution
from causalorder.runtime.names import checked_names, require_known


@dataclass(frozen=True, eq=False, repr=False)
class Predecessors:
    """Sets of variables that come before the treatment. A set that holds the outcome says the effect is zero.

    Attributes:
        names: All the variables, sorted.
        members: One row for each set, True for the variables in it.
        shares: The sets' weights, which sum to 1.
        over: What the sets come from, to follow "over" in a sentence.
        notes: Cautions that come with that source.
    """

    treatment: str
    outcome: str
    names: tuple[str, ...]
    members: NDArray[np.bool_]
    shares: NDArray[np.float64]
    over: str
    notes: tuple[Check, ...] = ()

    @classmethod
    def of(cls, orders: Any, treatment: str, outcome: str, over: str | None = None) -> Predecessors:
        """Accept best or plausible orders, one order, a list of orders, a graph or a fitted learner."""
        if treatment == outcome:
            raise InputError(f"The treatment and the outcome are both {treatment!r}; choose two different variables.")
        notes: tuple[Check, ...] = ()
        sets: dict[frozenset[str], float]
        if isinstance(orders, OrderDistribution):
            names = _holding(orders.names, treatment, outcome, "the orders")
            source = "the best orders" if isinstance(orders, BestOrders) else "the plausible orders"
            members, shares, error = orders.predecessor_table(treatment)
            return cls(treatment, outcome, names, members, shares, over or source, _doubts_about_orders(orders, error))
        if (listed := _as_orders(orders)) is not None:
            names, sets = _holding(listed[0], treatment, outcome, "the orders"), {}
            for order in listed:
                before = frozenset(order[: order.index(treatment)])
                sets[before] = sets.get(before, 0) + 1
            source = "the given order" + "s" * (len(listed) > 1)
        elif isinstance(orders, CausalGraph) or hasattr(orders, "causal_graph_") or hasattr(orders, "is_directed"):
            graph = CausalGraph.of(orders)
            names = _holding(graph.nodes, treatment, outcome, "the graph")
            sets = parent_sets(orders, treatment, outcome)
            source = f"the possible parents of {treatment} in the graph"
            notes = doubts_about(graph, treatment, learned=hasattr(orders, "causal_graph_"))
        else:
            raise InputError(
                "orders must come from optimal_orders or plausible_orders, or be a list of names, a CausalGraph or "
                f"a fitted learner, not a {type(orders).__name__} like this one."
            )
        return cls.from_sets(sets, names, treatment, outcome, over or source, notes)

    @classmethod
    def from_sets(
        cls,
        sets: Mapping[frozenset[str], float],
        names: Sequence[str],
        treatment: str,
        outcome: str,
        over: str,
        notes: tuple[Check, ...] = (),
    ) -> Predecessors:
        """Turn a mapping from sets to weights into arrays."""
        index = {name: i for i, name in enumerate(names)}
        sizes = np.fromiter(map(len, sets), np.intp, len(sets))
        columns = np.fromiter(map(index.__getitem__, chain.from_iterable(sets)), np.int32, int(sizes.sum()))
        members = np.zeros((len(sets), len(names)), dtype=bool)
        members[np.repeat(np.arange(len(sets), dtype=np.int32), sizes), columns] = True
        shares = np.fromiter(sets.values(), np.float64, len(sets))
        return cls(
            treatment, outcome, tuple(names), members[shares > 0], shares[shares > 0] / shares.sum(), over, notes
        )

    @property
    def outcome_first(self) -> NDArray[np.bool_]:
        """True for each set in which the outcome precedes the treatment."""
        return self.members[:, self.names.index(self.outcome)]

    @cached_property
    def adjusted(self) -> dict[str, float]:
        """For each variable that is ever adjusted for, the weight of the sets where it is."""
        shares = np.einsum("s,sv->v", self.shares * ~self.outcome_first, self.members)
        return {name: share for name, share in zip(self.names, shares.tolist(), strict=True) if share > 0}

    def merged(self, covariates: Sequence[str]) -> tuple[NDArray[np.bool_], NDArray[np.intp]]:
        """The distinct sets over `covariates` and then the outcome, sorted, and where each set went.

        All sets that hold the outcome become one that holds nothing else.
        """
        index = {name: i for i, name in enumerate(self.names)}
        kept = [name for name in (*covariates, self.outcome) if name in index]
        members = self.members[:, [index[name] for name in kept]]
        members[:, :-1] &= ~members[:, -1:]
        packed = np.packbits(members, axis=1)
        keys = np.zeros((len(packed), max(8, packed.shape[1])), dtype=np.uint8)
        keys[:, : packed.shape[1]] = packed
        flat = keys.view(">u8").astype(np.uint64) if keys.shape[1] == 8 else keys.view(f"V{keys.shape[1]}")
        _, first, row_of = np.unique(flat.ravel(), return_index=True, return_inverse=True)
        distinct = np.zeros((len(first), len(covariates) + 1), dtype=bool)
        distinct[:, [name in index for name in (*covariates, self.outcome)]] = members[first]
        return distinct, row_of


def _holding(names: Collection[str], treatment: str, outcome: str, where: str) -> tuple[str, ...]:
    require_known([treatment], names, "The treatment", where)
    require_known([outcome], names, "The outcome", where)
    return tuple(sorted(names))


def _as_orders(given: object) -> list[tuple[str, ...]] | None:
    if not isinstance(given, list | tuple) or not given:
        return None
    several = all(isinstance(order, list | tuple) for order in given)
    orders = [checked_names(order, "the order") for order in (given if several else [given])]
    if any(set(order) != set(orders[0]) for order in orders):
        raise InputError("The orders do not all list the same variables; to give edges, wrap them in a CausalGraph.")
    return orders


def _doubts_about_orders(orders: OrderDistribution, sampling_error: float) -> tuple[Check, ...]:
    notes = []
    if not (getattr(orders, "proved", True) and getattr(orders, "complete", True)):
        text = "The search for the best orders ran out of time, so their answer rests on those that were found."
        notes.append(Check("source", text, True))
    if not getattr(orders, "converged", True):
        text = "The sampler of plausible orders did not converge, so the weights are rough; knowledge would help."
        notes.append(Check("source", text, True))
    elif sampling_error:
        text = f"The weights come from a sample of the orders, with a standard error of up to {sampling_error:.2g}."
        notes.append(Check("source", text, figures={"error": sampling_error}))
    return tuple(notes)
