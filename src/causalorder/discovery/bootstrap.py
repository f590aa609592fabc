"""How often each edge and direction comes back when the rows are resampled.

Resample k depends only on the seed, on k, and on the rows as a set, and each fit runs on one thread. So the counts are
the same on any number of workers, here or on a cluster.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import joblib
import numpy as np
import pandas as pd

from causalorder.data.table import DataTable
from causalorder.errors import InputError, MissingExtraError
from causalorder.graphs.graph import CausalGraph
from causalorder.runtime import progress
from causalorder.runtime.arguments import checked_whole, checked_workers
from causalorder.runtime.display import Displayable
from causalorder.runtime.workers import each

Refit = Callable[[DataTable], tuple[CausalGraph, bool]]
"""Learns a graph from one resample, and says whether its time limit cut that short."""

MOST_RESAMPLES = 100_000
"""Shares are then within a third of a point, so more is a slip."""
_FEWEST_JOBS = 20
"""So that progress shows, even with one worker."""


@dataclass(frozen=True, eq=False, repr=False)
class EdgeFrequencies(Displayable):
    """Shares of the resamples in which edges appeared.

    Attributes:
        adjacency: Symmetric: the pair was joined by any edge.
        direction: The edge was an arrow from row to column.
        n_resamples: The number of fits behind the shares.
        timed_out: How many of them met their time limit, and so depend on the machine's speed.
        random_state: The seed of the resamples.
    """

    adjacency: pd.DataFrame
    direction: pd.DataFrame
    n_resamples: int
    timed_out: int
    random_state: int

    def to_frame(self) -> pd.DataFrame:
        """A row for each pair that was ever joined, most frequent first. `forward` is the share of ``a -> b``."""
        adjacent, arrows, names = self.adjacency.to_numpy(), self.direction.to_numpy(), self.adjacency.columns
        a, b = np.nonzero(np.triu(adjacent))
        frame = pd.DataFrame({"a": names[a], "b": names[b], "adjacent": adjacent[a, b]})
        frame["forward"], frame["backward"] = arrows[a, b], arrows[b, a]
        rest = np.rint((adjacent[a, b] - arrows[a, b] - arrows[b, a]) * self.n_resamples)
        frame["undirected"] = np.abs(rest) / self.n_resamples
        return frame.sort_values("adjacent", ascending=False, kind="stable", ignore_index=True)

    def to_dict(self) -> dict[str, Any]:
        """The result as JSON values."""
        return {
            "resamples": self.n_resamples,
            "seed": self.random_state,
            "timed_out": self.timed_out,
            "pairs": self.to_frame().to_dict("records"),
        }

    def __repr__(self) -> str:
        return f"Edge frequencies over {self.n_resamples:,} resamples\n{self.to_frame().round(2)}"


def check_settings(n_resamples: Any, random_state: Any, n_jobs: Any) -> None:
    """Refuse settings that `edge_frequencies` cannot use."""
    checked_whole("The number of resamples", n_resamples, 1, MOST_RESAMPLES)
    checked_whole("random_state", random_state, 0)
    if n_jobs is not None:
        checked_workers(n_jobs)


def edge_frequencies(
    refit: Refit, table: DataTable, n_resamples: int, random_state: int, n_jobs: int | None
) -> EdgeFrequencies:
    """Call `refit` on resamples of `table`, on joblib's current back end."""
    table = table.in_standard_order()
    workers = min(joblib.effective_n_jobs(n_jobs), n_resamples)
    shares = np.array_split(np.arange(n_resamples), min(n_resamples, max(_FEWEST_JOBS, 4 * workers)))
    jobs = [(refit, table, random_state, share) for share in shares]
    adjacency, direction = np.zeros((2, len(table.names), len(table.names)))
    index, timed_out = {name: i for i, name in enumerate(table.names)}, 0
    with progress.task("Resampling", n_resamples) as advance:
        for (counts, late), share in zip(each(_count_edges, jobs, n_jobs), shares, strict=True):
            for (cause, effect, directed), count in counts.items():
                adjacency[index[cause], index[effect]] += count
                direction[index[cause], index[effect]] += count * directed
            timed_out += late
            advance(len(share))
    names = list(table.names)
    frames = (pd.DataFrame(cells / n_resamples, names, names) for cells in (adjacency + adjacency.T, direction))
    return EdgeFrequencies(next(frames), next(frames), int(n_resamples), timed_out, int(random_state))


def _count_edges(
    refit: Refit, table: DataTable, seed: int, resamples: np.ndarray
) -> tuple[Counter[tuple[str, str, bool]], int]:
    counts: Counter[tuple[str, str, bool]] = Counter()
    timed_out = 0
    with progress.watching(None):
        for resample in resamples.tolist():
            rows = np.random.default_rng([seed, resample]).integers(table.n_rows, size=table.n_rows)
            graph, late = refit(table.take(np.sort(rows)))
            counts.update((edge.cause, edge.effect, edge.directed) for edge in graph.edges)
            timed_out += late
    return counts, timed_out


@contextmanager
def on_cluster(address: str | None) -> Iterator[None]:
    """Within the block, joblib sends its work to the Dask scheduler at `address`, if there is one."""
    if address is None:
        yield
        return
    try:
        from distributed import Client
    except ImportError:
        raise MissingExtraError("A Dask scheduler", "cluster") from None
    try:
        client = Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address!r}; start one, or correct the address.") from error
    with client, joblib.parallel_config(backend="dask", n_jobs=-1):
        yield
