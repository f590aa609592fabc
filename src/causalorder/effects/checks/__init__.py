"""The checks on an estimate. Each gives a code and figures, which `report.wording.effect_checks` puts into words."""

from collections.abc import Iterator, Sequence

from causalorder.effects.adjustment import AdjustmentSets
from causalorder.effects.checks import comparability, disputes, orders, rows, sensitivity
from causalorder.effects.diagnostics import Diagnostics
from causalorder.effects.fitted import FittedSets
from causalorder.effects.fitting import Fitter
from causalorder.effects.mixture import Summary
from causalorder.runtime.check import Check


def all_checks(
    fitter: Fitter, source: AdjustmentSets, sets: FittedSets, summaries: Sequence[Summary], heaviest: Diagnostics | None
) -> Iterator[Check]:
    """Every check that applies. Overlap and balance are those of the `heaviest` set that has an estimate."""
    design = fitter.design
    yield from rows.row_checks(design, fitter.asked, fitter.method)
    yield from orders.order_checks(design, source, sets, summaries[: len(design.treatment.contrasts)])
    yield from disputes.dispute_checks(fitter, source)
    yield from orders.subgroup_checks(source, fitter.method.by)
    if heaviest is not None:
        several = int(sets.estimated.sum()) > 1
        yield from comparability.overlap_and_balance(fitter.estimator, heaviest, among_several=several)
        yield from sensitivity.e_values(fitter, sets, summaries)
