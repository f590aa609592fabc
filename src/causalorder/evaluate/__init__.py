"""Judging a model, and the methods that use its answers, on graphs that are known."""

from causalorder.evaluate.evaluation import Evaluation, evaluate_model

__all__ = ["Evaluation", "evaluate_model"]
