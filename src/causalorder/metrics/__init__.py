"""How far a learned order or graph is from the true graph."""

from causalorder.metrics.distances import Accuracy, Spread, d_top, edit_distance, precision_recall, shd

__all__ = ["Accuracy", "Spread", "d_top", "edit_distance", "precision_recall", "shd"]
