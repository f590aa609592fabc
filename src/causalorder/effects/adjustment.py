"""What may be adjusted for, and with what weight: the one form that orders, graphs and lists are reduced to."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any, Literal

import numpy as np

from causalorder.errors import InputError
from causalorder.graphs.adjustment import possible_parents
from causalorder.graphs.graph import CausalGraph, HoldsGraph, SharedGraph, is_networkx
from causalorder.numerics.arrays import Flags, Floats, Indices
from causalorder.numerics.intervals import TAIL
from causalorder.orders import BestOrders, Dispute, Identification, OrderDistribution, PlausibleOrders
from causalorder.runtime.check import Check
from causalorder.runtime.names import checked_names, require_known

Source = Literal[
    "plausible orders", "best orders", "allowed orders", "given order", "given orders", "given set", "graph", "mpdag"
]
type Orders = OrderDistribution | Sequence[str] | Sequence[Sequence[str]] | CausalGraph | HoldsGraph | AdjustmentSets
"""Whatever says what precedes the treatment. A networkx graph serves too."""
_AGAINST_THE_QUESTION = 2 / 3
"""Answers that are silent on the pair put the outcome first in about half of the orders."""


@dataclass(frozen=True, eq=False, repr=False)
class AdjustmentSets:
    """Weighted sets of variables to adjust for. `weights`, `no_effect` and `not_identified` together sum to 1.

    Attributes:
        names: All the variables, sorted.
        members: One row for each set, True for the variables in it.
        weights: The sets' weights.
        source: What the sets come from.
        no_effect: The weight with which the outcome precedes the treatment, so that there is no effect.
        first_with_no_effect: The part of `no_effect` in which each variable also precedes the treatment.
        not_identified: The weight with which no set is known to be valid.
        checks: Cautions that come with the source.
        disputes: The treatment's pairs on which the answers and the data disagree.
    """

    treatment: str
    outcome: str
    names: tuple[str, ...]
    members: Flags
    weights: Floats
    source: Source
    no_effect: float
    first_with_no_effect: Floats
    not_identified: float = 0.0
    checks: tuple[Check, ...] = ()
    disputes: tuple[Dispute, ...] = ()

    @classmethod
    def of(cls, orders: Orders, treatment: str, outcome: str) -> AdjustmentSets:
        """Accept best or plausible orders, one order, a list of orders, a graph or a fitted learner."""
        if treatment == outcome:
            raise InputError(f"The treatment and the outcome are both {treatment!r}; choose two different variables.")
        if isinstance(orders, AdjustmentSets) and (orders.treatment, orders.outcome) == (treatment, outcome):
            return orders
        if isinstance(orders, OrderDistribution):
            return cls.from_orders(orders, treatment, outcome)
        if isinstance(orders, list | tuple) and orders:
            return cls.from_lists(orders, treatment, outcome)
        if isinstance(orders, CausalGraph | HoldsGraph) or is_networkx(orders):
            return cls.from_graph(orders, treatment, outcome)
        raise InputError(
            "orders must come from optimal_orders or plausible_orders, or be a list of names, a CausalGraph or "
            f"a fitted learner, not a {type(orders).__name__} like this one."
        )

    @classmethod
    def from_orders(cls, orders: OrderDistribution, treatment: str, outcome: str) -> AdjustmentSets:
        """What precedes the treatment in each order. Plausible orders are those in which the outcome does not."""
        names = _holding(orders.names, treatment, outcome, "the orders")
        source: Source = "best orders" if isinstance(orders, BestOrders) else "plausible orders"
        checks: list[Check] = []
        disputes: list[Dispute] = []
        if isinstance(orders, PlausibleOrders):
            checks += _against_the_question(orders, treatment, outcome)
            orders = orders.given(treatment, outcome)
            disputes = orders.disputes(treatment)
        before, shares, error = orders.predecessor_table(treatment)
        sets = cls._from_table(names, before, shares, treatment, outcome, source)
        if isinstance(orders, PlausibleOrders) and orders.log_bayes_factor is not None and len(sets.weights) > 1:
            figures = {"share": orders.data_share, "log_factor": orders.log_bayes_factor}
            checks.append(Check("source/data", figures=figures, about={"unread": orders.unread}))
        return replace(sets, checks=(*checks, *_doubts_about_orders(orders, error)), disputes=tuple(disputes))

    @classmethod
    def from_lists(cls, given: Sequence[Any], treatment: str, outcome: str) -> AdjustmentSets:
        """The same for one order, or for several that weigh the same."""
        several = all(isinstance(order, list | tuple) for order in given)
        orders = [checked_names(order, "the order") for order in (given if several else [given])]
        if any(set(order) != set(orders[0]) for order in orders):
            raise InputError(
                "The orders do not all list the same variables; to give edges, wrap them in a CausalGraph."
            )
        names = _holding(orders[0], treatment, outcome, "the orders")
        counts = Counter(frozenset(order[: order.index(treatment)]) for order in orders)
        return cls.from_sets(counts, names, treatment, outcome, "given orders" if len(orders) > 1 else "given order")

    @classmethod
    def from_graph(cls, given: object, treatment: str, outcome: str) -> AdjustmentSets:
        """Each parent set that a graph leaves possible for the treatment."""
        whole = CausalGraph.of(given)
        names = _holding(whole.nodes, treatment, outcome, "the graph")
        shares: dict[frozenset[str], float] = defaultdict(float)
        for graph, share in given.shared_graphs() if isinstance(given, HoldsGraph) else [SharedGraph(whole, 1.0)]:
            found = possible_parents(graph, treatment, outcome)
            for parents in found:
                shares[parents] += share / len(found)
        checks = [Check("source/used twice", True, about={"learned": isinstance(given, HoldsGraph)})]
        if hidden := [e for e in whole.edges if e.kind == "bidirected" and treatment in (e.cause, e.effect)]:
            checks.append(Check("source/hidden cause", True, about={"edges": hidden}))
        return replace(cls.from_sets(shares, names, treatment, outcome, "graph"), checks=tuple(checks))

    @classmethod
    def from_names(cls, adjust: Sequence[str], treatment: str, outcome: str) -> AdjustmentSets:
        """The one set that the analyst names."""
        for name in {treatment, outcome}.intersection(adjust):
            raise InputError(
                f"The variable {name!r} is the treatment or the outcome; leave it out of those to adjust for."
            )
        return replace(cls.of([*adjust, treatment, outcome], treatment, outcome), source="given set")

    @classmethod
    def from_mpdag(cls, found: Identification, names: Sequence[str]) -> AdjustmentSets:
        """The one set that a dense MPDAG gives, if it gives any."""
        before = frozenset([found.outcome]) if found.status == "zero" else found.adjustment
        sets = cls.from_sets({before: 1}, names, found.treatment, found.outcome, "mpdag")
        if found.status == "unidentified":
            return replace(sets, members=sets.members[:0], weights=sets.weights[:0], not_identified=1.0)
        return sets

    @classmethod
    def from_sets(
        cls, sets: Mapping[frozenset[str], float], names: Sequence[str], treatment: str, outcome: str, source: Source
    ) -> AdjustmentSets:
        """From weighted sets of predecessors. One that holds the outcome says that there is no effect."""
        index = {name: i for i, name in enumerate(names)}
        sizes = np.fromiter(map(len, sets), np.intp, len(sets))
        columns = np.fromiter(map(index.__getitem__, chain.from_iterable(sets)), np.int32, int(sizes.sum()))
        before = np.zeros((len(sets), len(names)), dtype=bool)
        before[np.repeat(np.arange(len(sets), dtype=np.int32), sizes), columns] = True
        shares = np.fromiter(sets.values(), np.float64, len(sets))
        return cls._from_table(tuple(names), before, shares / shares.sum(), treatment, outcome, source)

    @classmethod
    def _from_table(
        cls, names: tuple[str, ...], before: Flags, shares: Floats, treatment: str, outcome: str, source: Source
    ) -> AdjustmentSets:
        outcome_first = before[:, names.index(outcome)]
        kept = ~outcome_first & (shares > 0)
        no_effect = float(shares[outcome_first].sum())
        first = np.einsum("s,sv->v", shares[outcome_first], before[outcome_first])
        return cls(treatment, outcome, names, before[kept], shares[kept], source, no_effect, first)

    @cached_property
    def adjusted(self) -> dict[str, float]:
        """For each variable that is ever adjusted for, the weight of the sets where it is."""
        shares = np.einsum("s,sv->v", self.weights, self.members)
        return {name: share for name, share in zip(self.names, shares.tolist(), strict=True) if share > 0}

    def usual(self, covariates: Sequence[str]) -> Flags:
        """Which of `covariates` at least half of the sets' weight adjusts for."""
        half = self.weights.sum() / 2 - 1e-9
        return np.array([self.adjusted.get(name, 0.0) >= half for name in covariates], dtype=bool)

    def distinct(self, covariates: Sequence[str]) -> tuple[Flags, Indices]:
        """The distinct sets over `covariates`, sorted, and where each set went."""
        index = {name: i for i, name in enumerate(self.names)}
        members = self.members[:, [index[name] for name in covariates if name in index]]
        packed = np.packbits(members, axis=1)
        keys = np.zeros((len(packed), max(8, packed.shape[1])), dtype=np.uint8)
        keys[:, : packed.shape[1]] = packed
        flat = keys.view(">u8").astype(np.uint64) if keys.shape[1] == 8 else keys.view(f"V{keys.shape[1]}")
        _, first, row_of = np.unique(flat.ravel(), return_index=True, return_inverse=True)
        distinct = np.zeros((len(first), len(covariates)), dtype=bool)
        distinct[:, np.array([name in index for name in covariates], dtype=bool)] = members[first]
        return distinct, row_of


def _holding(names: Collection[str], treatment: str, outcome: str, where: str) -> tuple[str, ...]:
    require_known([treatment], names, "The treatment", where)
    require_known([outcome], names, "The outcome", where)
    return tuple(sorted(names))


def _against_the_question(orders: PlausibleOrders, treatment: str, outcome: str) -> Iterator[Check]:
    """How strongly the answers put the outcome first, unless the knowledge settles that."""
    if not orders.settles(treatment, outcome) and (share := orders.chance_by_answers(outcome, treatment)) >= TAIL:
        about = {"treatment": treatment, "outcome": outcome}
        yield Check("source/outcome first", share > _AGAINST_THE_QUESTION, {"share": share}, about)


def _doubts_about_orders(orders: OrderDistribution, sampling_error: float) -> Iterator[Check]:
    if not orders.complete:
        yield Check("source/cut short", True)
    if not orders.converged:
        yield Check("source/not converged", True)
    elif sampling_error:
        yield Check("source/sampled", figures={"error": sampling_error})
