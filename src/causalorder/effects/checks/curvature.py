"""Whether the outcome is as straight as a linear model takes it to be."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from causalorder.effects.design.design import Design
from causalorder.effects.design.treatments import Dose
from causalorder.runtime.check import Check

_CURVED = 3.5
"""Standard errors. Chance gives this once in 2,000, so testing every column raises few false alarms."""


def curves(design: Design, members: NDArray[np.bool_]) -> Iterator[Check]:
    """A robust score test of adding each column's square to the outcome's linear model."""
    terms = np.flatnonzero(members[design.owner])
    lines = np.concatenate([np.ones((1, design.n_rows)), design.columns[terms], design.columns[design.treated]])
    once = np.flatnonzero(np.bincount(design.owner[terms])[design.owner[terms]] == 1)  # not squared, nor a category
    tested = {design.terms[terms[j]]: j + 1 for j in once.tolist()}
    if isinstance(design.treatment, Dose):
        tested[design.treatment.name] = -1
    targets = np.concatenate([lines[list(tested.values())] ** 2, design.columns[-1:]])
    weighted = lines * design.weights
    left = targets - np.linalg.lstsq(weighted @ lines.T, weighted @ targets.T)[0].T @ lines
    scores = left[:-1] * (left[-1] * design.weights)
    new = design.mean(left[:-1] ** 2) > 1e-8  # the square of a two-valued column is a line
    strong = np.abs(scores.sum(axis=1)) > _CURVED * np.linalg.norm(scores, axis=1)
    if curved := [name for name, found in zip(tested, new & strong, strict=True) if found]:
        about = {"treatment": design.treatment.name, "outcome": design.outcome.name, "columns": curved}
        yield Check("curvature", True, about=about)
