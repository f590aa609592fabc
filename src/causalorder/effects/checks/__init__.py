"""The checks on an estimate. Each gives a code and figures, which `report.wording.effect_checks` puts into words."""

from collections.abc import Iterator, Sequence

from causalorder.effects.adjustment import AdjustmentSets
from causalorder.effects.checks import comparability, curvature, orders, rows, sensitivity
from causalorder.effects.fitting import FittedSets, Fitter
from causalorder.effects.mixture import Summary
from causalorder.runtime.check import Check


def all_checks(
    fitter: Fitter, source: AdjustmentSets, sets: FittedSets, summaries: Sequence[Summary]
) -> Iterator[Check]:
    """Every check that applies. Those that need a model of their own look at the heaviest adjustment set."""
    design, estimator = fitter.design, fitter.estimator
    yield from rows.row_checks(design, fitter.method)
    yield from orders.order_checks(design, source, sets, summaries[: len(design.treatment.contrasts)])
    if not len(fitted := sets.members[sets.estimated]):
        return
    yield from comparability.overlap_and_balance(estimator, fitted[0], among_several=len(fitted) > 1)
    if estimator.leans_on == "outcome" and not design.outcome.is_binary:
        yield from curvature.curves(design, fitted[0])
    yield from sensitivity.e_values(fitter, sets, summaries)
