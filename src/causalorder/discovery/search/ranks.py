"""Which columns to read by rank, because only their scale of measurement is bent.

Curves and the shape of the noise direct an edge by assuming that noise is *added* to an effect. A skewed scale, an
outlier or a floor breaks that, and makes the wrong direction fit far better: if Y is ``exp(X + noise)``, then X is a
curve of Y plus noise. Such a column says as much about its neighbours when it is replaced by its normal scores and
given straight lines and Gaussian noise, which favour no direction. So each column that is not Gaussian is tried both
ways among its neighbours, and keeps its own values only if they explain clearly more.
"""

from collections.abc import Collection

import numpy as np

from causalorder.data.table import DataTable
from causalorder.discovery.search.insertion import search_by_insertion
from causalorder.numerics.arrays import Flags, Floats
from causalorder.runtime.deadline import Deadline
from causalorder.scoring.data import Score
from causalorder.scoring.features import Features, by_rank

_NOT_GAUSSIAN = 16.0  # of the Jarque-Bera statistic, which a Gaussian column passes about once in 1,000
_MOST_NEIGHBOURS = 8  # keeps each trial search quick
_CLEARLY_MORE, _CLEARLY_MORE_PER_ROW = 5.0, 0.02  # in BIC; mere misfit gains in proportion to the rows


def columns_to_rank(sample: DataTable, deadline: Deadline) -> list[str]:
    """The continuous columns whose ranks explain about as much as their values."""
    oddness = {name: _jarque_bera(sample.numbers(name)) for name in sample.names if name not in sample.labels}
    suspects = sorted((name for name in oddness if oddness[name] > _NOT_GAUSSIAN), key=lambda name: -oddness[name])
    if not suspects:
        return []
    ranked = by_rank(sample, suspects)
    dag = _explained(sample, (), deadline)[1] | _explained(ranked, suspects, deadline)[1]
    nearness = (dag | dag.T) * (2 + np.abs(ranked.correlation)) + (dag.astype(np.float32) @ dag.T > 0)
    np.fill_diagonal(nearness, 4)
    bent = list(suspects)
    # Starting with all of them ranked spares a bent column from being judged beside another.
    for name in suspects:
        row = nearness[sample.names.index(name)]
        near = [sample.names[i] for i in np.argsort(-row, kind="stable")[: 1 + _MOST_NEIGHBOURS] if row[i]]
        others = [other for other in bent if other in near and other != name]
        local = sample.select(near)
        as_ranks, as_values = (
            _explained(by_rank(local, chosen), chosen, deadline)[0] for chosen in ([name, *others], others)
        )
        if as_values > as_ranks + _CLEARLY_MORE + _CLEARLY_MORE_PER_ROW * sample.n_rows:
            bent.remove(name)
    return sorted(bent)


def flexible_columns(table: DataTable, ranked: Collection[str]) -> Flags:
    """True for the columns that may have a curve, and noise of any shape."""
    return ~table.discrete & np.array([name not in ranked for name in table.names])


def _explained(table: DataTable, ranked: Collection[str], deadline: Deadline) -> tuple[float, Flags]:
    """How much better than no graph a quick search's graph scores, and that graph."""
    nothing, flexible = np.zeros((len(table.names),) * 2, dtype=bool), flexible_columns(table, ranked)
    features = Features.of(table, table, np.flatnonzero(flexible).tolist())
    score = Score.of(table, features, nothing, nothing, 1.0, shapes=flexible)
    found = search_by_insertion(score, nothing, np.zeros(nothing.shape), tries=0, deadline=deadline)
    return found.explained(score), score.dag(found.terms)


def _jarque_bera(column: Floats) -> float:
    centred = column - column.mean()
    z = centred / (np.sqrt(centred @ centred / len(column)) or 1.0)
    squares = z * z
    return float(((squares @ z) ** 2 / 6 + (squares @ squares - 3 * len(z)) ** 2 / 24) / len(z))
