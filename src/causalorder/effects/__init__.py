"""The effect of a treatment on an outcome, adjusted for whatever precedes the treatment in each causal order."""

from causalorder.effects.analysis import EffectAnalysis, analyse_effect
from causalorder.effects.check import Check
from causalorder.effects.effect import Effect, estimate_effect
from causalorder.effects.method import Method
from causalorder.effects.mixture import Summary
from causalorder.effects.questions import Question

__all__ = ["Check", "Effect", "EffectAnalysis", "Method", "Question", "Summary", "analyse_effect", "estimate_effect"]
