"""Weighing orders by the answers and the data together, without letting the data mislead.

The data's model is a sparse graph with no hidden causes. Real tables often are not that, and the model then prefers a
wrong order by hundreds of nats. So it is believed only as far as it agrees with the answers. The Bayes factor

    mean likelihood of orders weighted by the answers / mean likelihood of all orders

is large if the orders that fit the data are those that the answers favour, and small if they are not, however strongly
the data prefer them. The joint weights are mixed with the answers' own in the ratio of that factor to 1. If the factor
is larger when the answers are doubted, the surplus goes to joint weights with that doubt. So data that agree narrow the
orders, a lone conflict widens them, and data that conflict throughout are set aside.

For a question about two variables, the factor is that of the variables nearest to them in the data. Otherwise agreement
in one part of a study would buy belief in another, where the model may be wrong.
"""

from typing import NamedTuple

import numpy as np

_NEGLIGIBLE = 0.002
"""A part with a smaller share cannot move the end of an interval, and is not computed."""


class Weighing(NamedTuple):
    """The shares of the answers `alone`, of the `joint` weights, and of those with the answers `doubted`."""

    alone: float
    joint: float
    doubted: float
    log_factor: float

    @classmethod
    def of(cls, usual: float, in_dispute: float) -> Weighing:
        """From the two logarithms of Bayes factors."""
        larger = max(usual, in_dispute)
        alone, joint, total = np.exp(np.array([0, usual, larger]) - max(larger, 0))
        shares = np.array([alone, joint, total - joint]) / (alone + total)
        shares[shares < _NEGLIGIBLE] = 0
        alone, joint, doubted = (shares / shares.sum()).tolist()
        return cls(alone, joint, doubted, larger)
