"""What a search over orders returns."""

from dataclasses import dataclass

from causalorder.numerics.arrays import Flags, Indices


@dataclass(frozen=True)
class Found:
    """An order, each child's terms, and the cost that the data give them."""

    order: Indices
    terms: Flags
    cost: float
    finished: bool = True
