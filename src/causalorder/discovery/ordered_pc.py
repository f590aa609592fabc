"""PC's edges, directed by orders from text: the MATS+PC of Baldo, Ferreira and Assaad."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from causalorder.answers.knowledge import Knowledge
from causalorder.answers.scores import PairScores
from causalorder.data.table import DataTable
from causalorder.discovery.independence.choice import TestSetting
from causalorder.discovery.pc import SkeletonLearner
from causalorder.errors import InputError
from causalorder.graphs.graph import REQUIRED, CausalGraph, SharedGraph
from causalorder.numerics.arrays import named_pairs
from causalorder.orders import BestOrders, OrderDistribution, PlausibleOrders, Shares, optimal_orders, plausible_orders
from causalorder.runtime.check import Check
from causalorder.runtime.display import words
from causalorder.runtime.names import checked_names

_GRAPHS_IN_JSON = 100  # they can number millions


class OrderedPC(SkeletonLearner):
    """Take the edges from PC's tests, and every direction from the orders. The data never overrule an order.

    An edge on which the orders disagree is undirected in `causal_graph_`, and `graphs_` has each DAG that they give.

    Args:
        orders: Best or plausible orders, scores whose best orders are then found, or one order as a list of names.
            Only these variables are used.
        alpha: An edge is removed when a test's p-value is above this.
        knowledge: Binds the result, as does the orders' own. Orders that break it are found anew under it.
        test, column_types, max_depth, time_limit: As for `PC`.

    Attributes:
        orders_: The orders that directed the edges.

    >>> from causalorder.simulate import simulate
    >>> data = simulate([("smoking", "tar"), ("tar", "cough")]).data
    >>> [str(edge) for edge in OrderedPC(["smoking", "tar", "cough"]).fit(data).causal_graph_.edges]
    ['smoking -> tar', 'tar -> cough']
    """

    method = "ordered-pc"

    def __init__(
        self,
        orders: OrderDistribution | PairScores | pd.DataFrame | Sequence[str] | None = None,
        alpha: float = 0.05,
        knowledge: Knowledge | None = None,
        *,
        test: TestSetting = "auto",
        column_types: Mapping[str, str] | str | None = None,
        max_depth: int | None = None,
        time_limit: float | None = 60,
    ) -> None:
        super().__init__(
            alpha, knowledge, test=test, column_types=column_types, max_depth=max_depth, time_limit=time_limit
        )
        self.orders = orders

    @cached_property
    def graphs_(self) -> list[SharedGraph]:
        """The distinct DAGs with their shares, most common first. They are counted on first use."""
        settled = [edge for edge in self.causal_graph_.edges if edge.directed]
        return [
            SharedGraph(CausalGraph(self.causal_graph_.nodes, [*settled, *self._arrows(pattern)]), share)
            for pattern, share in self._patterns.items()
        ]

    @property
    def sampling_error_(self) -> float:
        """0 when `graphs_` is exact. With too many to count they come from drawn orders, and rare ones are missing."""
        return self._patterns.sampling_error

    def to_dict(self) -> dict[str, Any]:
        """The result as JSON values. Each of the 100 most common graphs lists how it directs the undirected edges."""
        return super().to_dict() | {
            "graph_count": None if self.sampling_error_ else len(self._patterns),
            "sampling_error": self.sampling_error_,
            "graphs": [
                {"share": share, "arrows": [list(arrow) for arrow in self._arrows(pattern)]}
                for pattern, share in islice(self._patterns.items(), _GRAPHS_IN_JSON)
            ],
        }

    def summary(self) -> str:
        """What was found, and how many graphs that leaves."""
        return words("ordered pc", self)

    @property
    def n_graphs_(self) -> int:
        """The length of `graphs_`, without building them."""
        return len(self._patterns)

    def shared_graphs(self) -> list[SharedGraph]:
        """`graphs_`."""
        return self.graphs_

    @cached_property
    def _open_pairs(self) -> list[tuple[str, str]]:
        return [(edge.cause, edge.effect) for edge in self.causal_graph_.edges if not edge.directed]

    @cached_property
    def _patterns(self) -> Shares[tuple[bool, ...]]:
        return self.orders_.orientations(self._open_pairs) if self._open_pairs else Shares({(): 1.0})

    def _arrows(self, pattern: tuple[bool, ...]) -> list[tuple[str, str]]:
        return [(a, b) if forward else (b, a) for (a, b), forward in zip(self._open_pairs, pattern, strict=True)]

    def answers(self) -> PairScores:
        """The scores behind the orders. One order stands for scores that agree with it."""
        if isinstance(self.orders, OrderDistribution):
            return self.orders.scores
        if isinstance(self.orders, list | tuple):
            names = checked_names(self.orders, "the order")
            return PairScores(names, np.triu(np.ones((len(names), len(names)))))
        if isinstance(self.orders, PairScores | pd.DataFrame):
            return PairScores.from_frame(self.orders)
        raise InputError(f"OrderedPC needs orders, as from optimal_orders(scores), not {type(self.orders).__name__}.")

    def _learn(self, table: DataTable, knowledge: Knowledge) -> CausalGraph:
        for counted_on_first_use in ("graphs_", "_patterns", "_open_pairs"):
            self.__dict__.pop(counted_on_first_use, None)
        given = self.orders if isinstance(self.orders, OrderDistribution) else None
        self.knowledge_ = knowledge = knowledge | (self.answers() if given is None else given).knowledge
        skeleton, names = self._skeleton(table, knowledge), table.names
        self._describe(skeleton, table)
        one_way = skeleton.adjacent & ~skeleton.allowed.T & ~skeleton.precedence
        binding = knowledge | Knowledge(before=named_pairs(names, one_way))
        orders = optimal_orders(self.answers(), binding, self.time_limit) if given is None else given
        if (broken := (one_way | skeleton.precedence) & _can_precede(orders).T).any():
            self.checks_.append(Check("orders/found anew", about={"pairs": named_pairs(names, broken)}))
            if isinstance(orders, PlausibleOrders):
                orders = plausible_orders(
                    orders.scores, binding, sharpness=orders.sharpness, time_limit=self.time_limit
                )
            else:
                orders = optimal_orders(orders.scores, binding, self.time_limit)
        self.orders_ = orders
        if isinstance(orders, BestOrders) and orders.count is None:
            self.checks_.append(Check("orders/not counted", about={"orders": orders}))
        graph = CausalGraph.from_matrix(names, skeleton.adjacent & _can_precede(orders))
        required = set(knowledge.required)
        edges = [replace(e, note=REQUIRED) if (e.cause, e.effect) in required else e for e in graph.edges]
        return CausalGraph(names, edges)


def _can_precede(orders: OrderDistribution) -> np.ndarray:
    """True where some order may have the row before the column."""
    if isinstance(orders, BestOrders):
        return orders.agreed_graph().matrix()
    return ~orders.knowledge.precedence(orders.names).T
