"""Sentences about orders."""

from __future__ import annotations

from decimal import Decimal
from typing import TYPE_CHECKING

from causalorder.report.wording.numbers import percent
from causalorder.runtime.names import listed

if TYPE_CHECKING:
    from causalorder.orders import BestOrders, Identification, PlausibleOrders


def best_orders(best: BestOrders) -> str:
    """What was found."""
    score = f"(score {best.score:.{4 if abs(best.score) < 1000 else 12}g})"
    if not best.proved:
        return f"The search stopped early: an order may score up to {best.gap:.4g} more than the best found {score}."
    if best.count is None:
        return f"The best fit to the answers is proved {score}, but the orders that share it could not be counted."
    if best.count == 1:
        return f"One order fits the answers best {score}."
    number = f"{best.count:,}" if best.count < 10**15 else f"About {Decimal(best.count):.2e}"
    return f"{number} orders fit the answers equally well, and no order fits them better {score}."


def plausible_orders(orders: PlausibleOrders) -> str:
    """How the distribution was found."""
    if orders.exact:
        how = "summed exactly"
    elif orders.converged:
        how = f"sampled, with a standard error of at most {orders.sampling_error:.3f} on each share"
    else:
        how = f"sampled, but the chains did not agree, so shares may be off by more than {orders.sampling_error:.2f}"
    data = (
        "" if orders.log_bayes_factor is None else f" and, in {percent(orders.data_share)} of the weight, to the data"
    )
    return f"All orders, weighted by their fit to the answers (sharpness {orders.sharpness:.3g}){data}, {how}."


def identification(found: Identification) -> str:
    """Why an MPDAG does or does not identify an effect."""
    if found.status == "zero":
        return f"{found.outcome} precedes {found.treatment}, so the effect is zero by assumption."
    if found.status == "adjust":
        how = (
            f"adjust for {listed(sorted(found.adjustment))}"
            if found.adjustment
            else "nothing precedes it to adjust for"
        )
        return f"Every edge at {found.treatment} is directed, so {how}."
    causes = {"lies on a cycle of answers with": found.on_cycles, "ties with": found.tied}
    why = " and ".join(f"{verb} {listed(others)}" for verb, others in causes.items() if others)
    return f"{found.treatment} {why}, so what precedes it is not known."
