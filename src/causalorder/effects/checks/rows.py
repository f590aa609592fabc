"""How many rows an estimate rests on."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from causalorder.effects.design.design import Design
from causalorder.effects.design.rows import FEW_ROWS
from causalorder.effects.design.treatments import Arms
from causalorder.effects.method import Method
from causalorder.runtime.check import Check

FEW = 30
"""With fewer rows, events or clusters than this, robust intervals cover clearly less than they claim."""


def row_checks(design: Design, method: Method) -> Iterator[Check]:
    """The rows used and dropped, and a warning if some group is very small."""
    used, dropped = design.n_rows, design.rows.given - design.n_rows
    about = {"blanks": design.rows.blanks, "weighted": method.weights is not None}
    yield Check("rows", dropped > FEW_ROWS * design.rows.given, {"used": used, "dropped": dropped}, about)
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
    if design.rows.cluster_starts is not None:
        yield Check("size/clusters", True, {"count": len(design.rows.cluster_starts)})
