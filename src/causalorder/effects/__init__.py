"""The effect of a treatment on an outcome, adjusted for whatever precedes the treatment in each causal order.

Orders and graphs become `adjustment` sets, and the table becomes a `design`. One of the `estimators` fits the sets,
`inference` turns each row's influence into errors, `mixture` makes one answer of them, and `checks` look at that.
"""

from causalorder.effects.adjustment import AdjustmentSets
from causalorder.effects.analysis import EffectAnalysis, analyse_effect
from causalorder.effects.effect import Effect, estimate_effect
from causalorder.effects.method import EstimationOptions, Method
from causalorder.effects.mixture import Summary
from causalorder.effects.questions import Question
from causalorder.effects.subgroups import Subgroup
from causalorder.runtime.check import Check

__all__ = [
    "AdjustmentSets",
    "Check",
    "Effect",
    "EffectAnalysis",
    "EstimationOptions",
    "Method",
    "Question",
    "Subgroup",
    "Summary",
    "analyse_effect",
    "estimate_effect",
]
