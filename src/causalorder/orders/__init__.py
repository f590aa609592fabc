"""From pair scores to orders: the best ones, the plausible ones, and what they say."""

from causalorder.orders.abstractions import (
    Identification,
    dense_mpdag,
    identify,
    is_consistent,
    order_invariant,
    semi_complete_graph,
)
from causalorder.orders.best import BestOrders, knowledge_orders, optimal_orders
from causalorder.orders.distribution import OrderDistribution, Shares
from causalorder.orders.explanations import Overruled, Tie, find_cycles, find_ties
from causalorder.orders.plausible import Dispute, PlausibleOrders, default_sharpness, plausible_orders

__all__ = [
    "BestOrders",
    "Dispute",
    "Identification",
    "OrderDistribution",
    "Overruled",
    "PlausibleOrders",
    "Shares",
    "Tie",
    "default_sharpness",
    "dense_mpdag",
    "find_cycles",
    "find_ties",
    "identify",
    "is_consistent",
    "knowledge_orders",
    "optimal_orders",
    "order_invariant",
    "plausible_orders",
    "semi_complete_graph",
]
