"""From each row's influence to standard errors, for every estimator: the sandwich, with or without clusters."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from causalorder.effects.design.design import Design
from causalorder.effects.estimators.protocol import Fit, Influence
from causalorder.numerics.arrays import Flags, Floats, Indices, by_cluster

_CELLS_IN_A_BLOCK = 1 << 15
"""Sets times rows. Each step on a block this size stays in the processor's cache."""


class Moments(NamedTuple):
    """Estimates with their sampling variances, a row for each adjustment set.

    Attributes:
        values: The mean outcome under the reference, then each contrast's difference from it. NaN if not estimable.
        variances: Their variances. The reference's is there only if the outcome has ratios.
        covariances: Their covariances with the reference's mean, likewise.
        freedom: Degrees of freedom for intervals.
    """

    values: Floats
    variances: Floats
    covariances: Floats
    freedom: Indices

    @classmethod
    def of(cls, design: Design, fit: Fit, *, classical: bool) -> Moments:
        """By the estimator's own `classical` formula, or else from the influences (HC1, or CR1 with clusters)."""
        freedom = np.maximum(design.n_rows - fit.parameters, 1)
        variances, covariances = np.zeros((2, *fit.values.shape))
        if classical:
            variances[:, 1:] = fit.classical_variances
            return cls(fit.values, variances, covariances, freedom)
        for reference, differences in _independent_parts(design, fit):
            variances[:, 1:] += np.vecdot(differences, differences)
            if reference is not None:
                variances[:, :1] += np.vecdot(reference, reference)
                covariances[:, 1:] += np.vecdot(differences, reference)
        factor, freedom = _small_sample(design, freedom)
        if fit.freedom is not None:
            freedom = np.minimum(freedom, fit.freedom)
        return cls(fit.values, variances * factor[:, None], covariances * factor[:, None], freedom)

    @classmethod
    def of_no_effect(cls, design: Design, width: int) -> Moments:
        """One row, in which every difference is exactly zero."""
        values, variances, covariances = np.zeros((3, 1, width))
        values[:, 0] = design.centres[-1]
        return cls(values, variances, covariances, np.ones(1, dtype=np.int64))

    @classmethod
    def joined(cls, parts: Sequence[Moments]) -> Moments:
        """The rows of all `parts`, in order."""
        return cls(*(np.concatenate(arrays) for arrays in zip(*parts, strict=True)))

    def take(self, rows: Indices) -> Moments:
        """These rows."""
        return Moments(self.values[rows], self.variances[rows], self.covariances[rows], self.freedom[rows])

    def first(self, width: int) -> Moments:
        """The first values of each row."""
        return Moments(self.values[:, :width], self.variances[:, :width], self.covariances[:, :width], self.freedom)

    @property
    def means(self) -> Floats:
        """The mean outcome under the reference, and under each other treatment."""
        return np.column_stack([self.values[:, 0], self.values[:, :1] + self.values[:, 1:]])

    @property
    def estimable(self) -> Flags:
        """True for each set under which the data give an estimate."""
        return np.isfinite(self.values[:, -1])


def cluster_totals(design: Design, fit: Fit) -> Influence:
    """Each cluster's influence, scaled so that its squares sum to the variances of `Moments`."""
    factor = _small_sample(design, np.maximum(design.n_rows - fit.parameters, 1))[0]
    reference, differences = fit.influence(slice(None))
    scale, starts = np.sqrt(factor)[:, None, None], design.cluster_starts
    return Influence(
        None if reference is None else scale * by_cluster(reference, starts), scale * by_cluster(differences, starts)
    )


def _independent_parts(design: Design, fit: Fit) -> Iterator[Influence]:
    """The influence of rows or clusters, a block at a time, and then that of extrapolating."""
    for rows, starts in _blocks(design, _CELLS_IN_A_BLOCK // len(fit.values)):
        reference, differences = fit.influence(rows)
        yield Influence(None if reference is None else by_cluster(reference, starts), by_cluster(differences, starts))
    if fit.extrapolation is not None:
        yield fit.extrapolation


def _blocks(design: Design, size: int) -> Iterator[tuple[slice, Indices | None]]:
    """Blocks of about `size` rows that split no cluster, with where the clusters start in each."""
    size = max(size, 1)
    if (starts := design.cluster_starts) is None:
        yield from ((slice(row, row + size), None) for row in range(0, design.n_rows, size))
        return
    edges = np.append(starts, design.n_rows)
    firsts = np.flatnonzero(np.diff(starts // size, prepend=-1)).tolist()
    for first, end in pairwise([*firsts, len(starts)]):
        yield slice(edges[first], edges[end]), starts[first:end] - starts[first]


def _small_sample(design: Design, freedom: Indices) -> tuple[Floats, Indices]:
    """The usual factor on a sandwich variance, and the degrees of freedom left."""
    if design.cluster_starts is None:
        return design.n_rows / freedom, freedom
    clusters = len(design.cluster_starts)
    rows = np.maximum(design.n_rows - 1, freedom)
    return clusters / (clusters - 1) * rows / freedom, np.full_like(freedom, clusters - 1)
