"""What the orders imply for an estimate: unmeasured variables, its sign, and sets that were not or cannot be fitted."""

from collections.abc import Iterator, Sequence

from causalorder.effects.adjustment import AdjustmentSets
from causalorder.effects.design.design import Design
from causalorder.effects.design.rows import NEGLIGIBLE
from causalorder.effects.fitted import FittedSets
from causalorder.effects.mixture import Summary
from causalorder.numerics.intervals import TAIL
from causalorder.runtime.check import Check


def unmeasured(design: Design, source: AdjustmentSets) -> dict[str, float]:
    """The variables that the data lack, each with the weight with which it precedes the treatment, largest first."""
    first = dict(zip(source.names, source.first_with_no_effect.tolist(), strict=True))
    shares = {name: source.adjusted[name] + first[name] for name in design.sample.unmeasured if name in source.adjusted}
    return {name: shares[name] for name in sorted(shares, key=lambda name: -shares[name]) if shares[name] >= NEGLIGIBLE}


def order_checks(
    design: Design, source: AdjustmentSets, sets: FittedSets, leading: Sequence[Summary]
) -> Iterator[Check]:
    """`leading` are the summaries in the leading measure."""
    question = {"treatment": source.treatment, "outcome": source.outcome}
    if missing := unmeasured(design, source):
        yield Check("unmeasured", max(missing.values()) >= TAIL, missing, question)
    for summary in leading:
        if summary.sign_change:
            about = question | {"contrast": summary.contrast, "event": design.outcome.stated_event}
            yield Check("sign", True, {"positive": summary.positive, "negative": summary.negative}, about)
    if source.no_effect:
        yield Check("outcome first", source.no_effect >= TAIL, {"share": source.no_effect}, question)
    if share := float(sets.weights @ ~sets.estimable):
        yield Check("not estimable", True, {"share": share}, question)
    if sets.draws is not None:
        error = max(summary.draw_error for summary in leading)
        figures = {"error": error, "fitted": int((sets.stands_for > 0).sum()), "sets": sets.total}
        # Half the sampling error would widen the interval by over a tenth.
        yield Check(
            "draws",
            error > leading[0].sampling_error / 2,
            figures,
            {"is_ratio": leading[0].is_ratio, "filled_in": not sets.stands_for.all()},
        )
    yield from source.checks


def subgroup_checks(source: AdjustmentSets, by: str | None) -> Iterator[Check]:
    """A warning if the orders put the subgroups' variable after the treatment, which may then have changed it."""
    if by is None:
        return
    if by not in source.names or source.source in ("graph", "given set"):
        if by not in source.adjusted:
            yield Check("subgroups/not adjusted", about={"by": by})
    elif (after := 1 - source.no_effect - source.adjusted.get(by, 0.0)) >= TAIL:
        yield Check("subgroups/after", True, {"share": after}, {"by": by, "treatment": source.treatment})
