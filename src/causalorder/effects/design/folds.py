"""Folds for cross-fitting, in which each row is predicted by models that never saw it."""

import numpy as np

from causalorder.effects.design.design import Design
from causalorder.effects.design.treatments import Arms
from causalorder.errors import InputError
from causalorder.numerics.arrays import Indices


def folds_of(design: Design, count: int, seed: int) -> Indices:
    """Each row's fold. Clusters stay whole, and each arm is spread evenly if that allows."""
    starts, treatment = design.cluster_starts, design.treatment
    units = design.n_rows if starts is None else len(starts)
    if units < count:
        raise InputError(f"There are {count} folds for {units} rows or clusters; choose fewer folds.")
    shuffled = np.random.default_rng(seed).permutation(units)
    if starts is None and isinstance(treatment, Arms):
        shuffled = shuffled[np.argsort(treatment.codes[shuffled], kind="stable")]
    elif starts is not None and isinstance(treatment, Arms):
        lowest, highest = (ends.reduceat(treatment.codes, starts) for ends in (np.minimum, np.maximum))
        if (lowest == highest).all():  # whole clusters were treated
            shuffled = shuffled[np.argsort(lowest[shuffled], kind="stable")]
    folds = np.empty(units, dtype=np.intp)
    folds[shuffled] = np.arange(units) % count
    if starts is not None:
        folds = np.repeat(folds, np.diff(starts, append=design.n_rows))
    if isinstance(treatment, Arms) and any(np.ptp(folds[arm]) == 0 for arm in treatment.inside):
        raise InputError(
            f"A level of {treatment.name!r} has too few rows or clusters to cross-fit; "
            "group rare levels, or choose another estimator."
        )
    return folds
