"""What every estimator returns, and the sandwich that turns each row's influence into standard errors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from causalorder.effects.sample import Floats, Sample


class Fits(NamedTuple):
    """One row for each adjustment set.

    Attributes:
        values: The mean outcome at the reference, then each contrast's difference from it. NaN if not estimable.
        variances: Their variances. The reference's is meaningful for a binary outcome only.
        covariances: Their covariances with the reference's mean, likewise.
        freedom: Degrees of freedom for intervals.
    """

    values: Floats
    variances: Floats
    covariances: Floats
    freedom: NDArray[Any]

    @classmethod
    def joined(cls, parts: Sequence[Fits]) -> Fits:
        """The rows of all `parts`, in order."""
        return cls(*(np.concatenate(arrays) for arrays in zip(*parts, strict=True)))

    @classmethod
    def from_means(cls, sample: Sample, means: Floats, influence: Floats, parameters: int = 0) -> Fits:
        """One set's fit, from the mean outcome under each level of treatment and each row's influence on those."""
        values, influence = means.copy(), influence.copy()
        values[1:] -= values[0]
        influence[1:] -= influence[0]
        variances, covariances = moments(influence[None], sample.cluster_starts)
        factor, freedom = small_sample(sample, np.array([max(sample.n_rows - parameters, 1)]))
        return cls(values[None], variances * factor, covariances * factor, freedom)

    @classmethod
    def failed(cls, sample: Sample) -> Fits:
        """The fit of a set under which the effect cannot be estimated."""
        nothing = np.full((1, len(sample.contrasts) + 1), np.nan)
        return cls(nothing, nothing, nothing, np.ones(1, dtype=np.int64))


def moments(influence: Floats, cluster_starts: NDArray[np.intp] | None) -> tuple[Floats, Floats]:
    """Sum over clusters the square of each value's influence, and its product with the first's."""
    if cluster_starts is not None:
        influence = np.add.reduceat(influence, cluster_starts, axis=-1)
    squares = np.vecdot(influence, influence)
    return squares, squares if influence.shape[1] == 1 else np.vecdot(influence, influence[:, :1])


def small_sample(sample: Sample, freedom: NDArray[Any]) -> tuple[Floats, NDArray[Any]]:
    """The usual factor on a sandwich variance (HC1, or CR1 with clusters), and the degrees of freedom left."""
    if sample.cluster_starts is None:
        return sample.n_rows / freedom, freedom
    clusters = len(sample.cluster_starts)
    rows = np.maximum(sample.n_rows - 1, freedom)
    return clusters / (clusters - 1) * rows / freedom, np.full_like(freedom, clusters - 1)
