"""How many rows an estimate rests on."""

from collections.abc import Iterator

import numpy as np

from causalorder.effects.design.design import Design
from causalorder.effects.design.rows import FEW_ROWS
from causalorder.effects.design.treatments import Arms
from causalorder.effects.method import Method
from causalorder.runtime.check import Check

FEW = 30
"""With fewer rows, events or clusters than this, robust intervals cover clearly less than they claim."""


def row_checks(design: Design, asked: Method, method: Method) -> Iterator[Check]:
    """The rows used and dropped, how they were weighted, and a warning if some group is very small."""
    sample = design.sample
    figures = {"used": sample.rows_given - sample.rows_dropped, "dropped": sample.rows_dropped}
    about = {"blanks": sample.blanks, "weighted": method.weights is not None}
    yield Check("rows", sample.rows_dropped > FEW_ROWS * sample.rows_given, figures, about)
    if method.weights is not None and method.sampling_weights is None:
        yield Check("weights/frequency", figures={"people": design.n_rows}, about={"column": method.weights})
    elif method.weights is not None:
        weights = sample.table.numbers(method.weights)
        whole = bool((weights == np.floor(weights)).all())
        yield Check("weights/sampling", whole and design.n_rows < FEW, about={"column": method.weights, "whole": whole})
    if asked.estimator == "auto" and method.estimator != "auto" and asked.errors != "classical":
        yield Check("size/plain model", about={"estimator": method.estimator})
    smallest = min(_sizes(design), key=lambda check: check.figures["count"], default=None)
    if smallest is not None and smallest.figures["count"] < FEW and method.errors == "robust":
        yield smallest


def _sizes(design: Design) -> Iterator[Check]:
    treatment, outcome = design.treatment, design.outcome
    if isinstance(treatment, Arms):
        for level, count in zip(treatment.levels, np.bincount(treatment.codes).tolist(), strict=True):
            yield Check("size/arm", True, {"count": count}, {"treatment": treatment.name, "level": level})
    if outcome.is_binary:
        events = int(outcome.values.sum())
        yield Check("size/events", True, {"count": min(events, design.n_rows - events)}, {"outcome": outcome.name})
    if design.cluster_starts is not None:
        yield Check("size/clusters", True, {"count": len(design.cluster_starts)})
