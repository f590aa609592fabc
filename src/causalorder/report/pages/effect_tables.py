"""What stands beside an effect: its subgroups, the other estimators, the dose-response curve, and the diagnostics."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from causalorder.effects import Effect
from causalorder.report import figures
from causalorder.report.blocks import Block, Picture, Table, first_of
from causalorder.report.wording.effects import POPULATIONS, measure_label, subgroup_label
from causalorder.report.wording.numbers import figure, joined, percent
from causalorder.runtime.names import listed

if TYPE_CHECKING:
    from matplotlib.figure import Figure


_MOST_TERMS = 15  # a third of a page; the worst balanced come first
_CERTAIN = 0.01  # so little weight cannot move an end of the interval
_MOST_NAMES = 40  # a few lines
_POINTS_PRINTED = 6  # enough to see the shape
_ESTIMATORS = {
    "crude": "Crude (unadjusted)",
    "regression": "Regression",
    "ipw": "Inverse probability weighting",
    "auto": "Default",
}


def inclusion(effect: Effect) -> Block:
    """Each variable's chance of being adjusted for, with the certain ones together. One set needs no such table."""
    if effect.n_sets == 1:
        return ""
    shares = effect.inclusion.drop(list(effect.design.sample.unmeasured), errors="ignore")
    always, never = shares.index[shares > 1 - _CERTAIN], shares.index[shares < _CERTAIN]
    rows = [(str(name), percent(share)) for name, share in shares.drop([*always, *never]).items()]
    if len(always):
        rows.insert(0, (listed(always, _MOST_NAMES), percent(float(shares[always].min()))))
    if len(never):
        rows.append((listed(never, _MOST_NAMES), percent(float(shares[never].max()))))
    return Table("What is adjusted for", ["Variable", "Weight of the sets that hold it"], "tn", rows)


def subgroups(effect: Effect) -> Table:
    """The effect in each subgroup, and their differences, in the leading measure."""
    rows = [
        (subgroup_label(effect, one), f"{one.rows:,}", one.contrast, figure(one.estimate, one.low, one.high))
        for one in effect.subgroups
        if one.measure == effect.measure
    ]
    headers = ["Subgroup", "Rows", "Contrast", f"{measure_label(effect, effect.measure)} (95% interval)"]
    return Table(f"By {effect.method.by}", headers, "tntn", rows)


def side_by_side(effect: Effect) -> Block:
    """The other estimators' answers, if they were asked for."""
    if not effect.method.compare:
        return ""
    rows = [
        (_ESTIMATORS[name], POPULATIONS.get(population, ""), "" if pd.isna(contrast) else contrast, figure(*ends))
        for name, population, contrast, *ends in effect.side_by_side.itertuples(index=False)
    ]
    headers = ["Estimator", "For", "Contrast", f"{measure_label(effect, effect.measure)} (95% interval)"]
    return Table("Side by side", headers, "tttn", rows, "All use the same rows.")


def curve_figure(effect: Effect) -> Figure:
    """The dose-response curve."""
    curve, ends = effect.dose_response, effect.design.treatment.ends
    assert curve is not None and ends is not None
    return figures.dose_response.draw(curve, effect.treatment, _mean_label(effect), ends)


def curve_picture(effect: Effect) -> Block:
    """The same for a page, if there is one."""
    if effect.dose_response is None:
        return ""
    note = "If everyone had each dose. The band is a 95% interval at each, and the dashed lines are the doses compared."
    return Picture(curve_figure(effect), "Dose and response", note)


def curve_table(effect: Effect) -> Block:
    """A few points of the curve, if there is one."""
    if (curve := effect.dose_response) is None:
        return ""
    spaced = np.linspace(0, len(curve) - 1, _POINTS_PRINTED).round()
    some = curve[curve.index.isin(spaced) | curve["dose"].isin(effect.design.treatment.ends or ())]
    rows = [(f"{dose:.4g}", figure(*ends)) for dose, *ends in some.itertuples(index=False)]
    return Table(
        "Dose and response",
        [f"If everyone's {effect.treatment} were", f"{_mean_label(effect)} (95% interval)"],
        "nn",
        rows,
    )


def arms(effect: Effect) -> Block:
    """Each arm's size and propensities."""
    if effect.diagnostics is None or not effect.is_adjusted or not effect.design.treatment.levels:
        return ""
    rows = [
        (
            f"{effect.treatment} = {level}",
            f"{arm['rows']:,.0f}",
            f"{arm['effective_size']:,.1f}",
            *(f"{arm[quantile]:.3f}" for quantile in ("minimum", "25%", "median", "75%", "maximum")),
        )
        for level, arm in effect.diagnostics.arms.iterrows()
    ]
    headers = ["Arm", "Rows", "Effective size", "Least propensity", "25%", "Median", "75%", "Greatest"]
    note = (
        f"The effective size is that once weighted to {POPULATIONS[effect.population]}. The propensity is the "
        f"chance of any level but {effect.design.treatment.levels[0]}."
    )
    return Table("The arms", headers, "tnnnnnnn", rows, note)


def balance(effect: Effect) -> Block:
    """Each covariate's imbalance before and after weighting."""
    if effect.diagnostics is None:
        return ""
    table = effect.diagnostics.balance.sort_values("before", key=abs, ascending=False, kind="stable")
    rows = [(str(term), f"{before:z.2f}", f"{after:z.2f}") for term, before, after in table[:_MOST_TERMS].itertuples()]
    kind = (
        "Differences between arms, in pooled standard deviations."
        if effect.design.treatment.levels
        else f"Correlations with {effect.treatment}."
    )
    weights = "The weights are those of the treatment's model alone."
    note = joined(kind, weights, first_of(_MOST_TERMS, len(table), "terms", "diagnostics.balance"))
    return Table("Balance", ["Covariate", "Before weighting", "After"], "tnn", rows, note)


def _mean_label(effect: Effect) -> str:
    return f"{'Risk' if effect.design.outcome.is_binary else 'Mean'} of {effect.target}"
