"""Markov chains over orders, for when there are too many to sum over, with a check that they have mixed."""

from collections.abc import Callable, Sequence

import numpy as np

from causalorder.orders.insertion import shuffle
from causalorder.orders.margins import Indices, Matrix, typical
from causalorder.runtime import progress
from causalorder.runtime.deadline import Deadline

Sweep = Callable[[Indices, int, np.random.Generator], object]
"""Moves an order in place for about that many steps per variable."""

CHAINS = 8  # enough to judge their agreement, and the error of their mean
_MIXED = 1.05  # the usual limit on split R-hat
_MOST_MOVES = 3e9  # some tens of seconds


def weighted(margins: Matrix, beta: float, order: Indices, sweeps: int, rng: np.random.Generator) -> None:
    """Sweeps under which orders occur in proportion to ``exp(beta * score)``."""
    shuffle(margins, order, max(beta, 1e-300), sweeps * len(order), rng)


class Level:
    """Sweeps that are uniform over the orders that score as well as the best order from which they start.

    Cold moves change ties alone. To cross the worse orders that can lie between two best ones, each sweep also takes
    a warm excursion, and keeps its end only if the score is back where it was. Gibbs steps are reversible, so this is
    symmetric between best orders whatever the warmth, which is therefore drawn at random rather than tuned.
    """

    def __init__(self, margins: Matrix, tolerance: float) -> None:
        self._margins, self._tolerance = margins, tolerance
        sizes = margins[(margins > 0) & np.isfinite(margins)]
        self._log_betas = np.log([0.5 / typical(margins), 4 / sizes.min()]) if len(sizes) else None

    def __call__(self, order: Indices, sweeps: int, rng: np.random.Generator) -> None:
        for _ in range(sweeps):
            excursions = [(1 / (1000 * self._tolerance or 1.0), len(order))]
            if self._log_betas is not None:
                excursions.append((float(np.exp(rng.uniform(*self._log_betas))), int((3 * len(order)) ** rng.random())))
            for beta, moves in excursions:
                trial = order.copy()
                if abs(shuffle(self._margins, trial, beta, moves, rng)) <= self._tolerance:
                    order[:] = trial


class Chains:
    """Several chains, run with ever more sweeps between draws until they agree on where each variable stands."""

    def __init__(
        self, sweep: Sweep, starts: Sequence[Indices], deadline: Deadline, seed: int = 0, most_sweeps: float = np.inf
    ) -> None:
        self._sweep, self._states = sweep, np.array(starts)
        n, rng = len(starts[0]), np.random.default_rng(seed)
        length = int(np.clip(_MOST_MOVES / 10 / (CHAINS * n * n), 8, 500))
        self._thinning = 2
        self._run(self._states, length // 4, rng, deadline.share(0.2))
        while True:
            before = deadline.left
            self.draws = self._run(self._states, length, rng, deadline)
            """Orders, by draw and chain."""
            self.r_hat = _split_r_hat(np.argsort(self.draws, axis=2))
            too_long = 4 * self._thinning * length * CHAINS * n * n > _MOST_MOVES
            if (
                self.converged
                or too_long
                or self._thinning >= most_sweeps
                or deadline.left < 4 * (before - deadline.left)
            ):
                return
            self._thinning *= 4

    @property
    def converged(self) -> bool:
        """Whether the chains agree."""
        return self.r_hat < _MIXED

    def draw(self, count: int, rng: np.random.Generator) -> Indices:
        """Fresh orders, by running on from where the chains stopped."""
        draws = self._run(self._states.copy(), -(-count // CHAINS) + 4, rng, Deadline())
        return draws[4:].reshape(-1, draws.shape[2])[:count]

    def _run(self, states: Indices, length: int, rng: np.random.Generator, deadline: Deadline) -> Indices:
        draws: list[Indices] = []
        with progress.task("Sampling orders", length) as advance:
            while len(draws) < length and (len(draws) < 4 or not deadline.passed):
                for order in states:
                    self._sweep(order, self._thinning, rng)
                draws.append(states.copy())
                advance(1)
        return np.array(draws)


class MixedChains:
    """Some such runs, each with a share."""

    def __init__(self, shares: Sequence[float], parts: Sequence[Chains]) -> None:
        self._shares, self._parts = shares, parts
        length = min(len(part.draws) for part in parts)
        counts = np.diff(np.round(np.cumsum([0, *shares]) * length)).astype(np.int64)
        spaced = (
            np.linspace(0, len(part.draws) - 1, k).astype(np.int64) for part, k in zip(parts, counts, strict=True)
        )
        self.draws = np.concatenate([part.draws[rows] for part, rows in zip(parts, spaced, strict=True)])
        self.converged = all(part.converged for part in parts)

    def draw(self, count: int, rng: np.random.Generator) -> Indices:
        """As for one."""
        counts = rng.multinomial(count, self._shares)
        return rng.permutation(np.vstack([part.draw(k, rng) for part, k in zip(self._parts, counts, strict=True)]))


def _split_r_hat(ranks: Indices) -> float:
    """Gelman and Rubin's statistic over half-chains, for the variable whose place has mixed worst."""
    half = len(ranks) // 2
    halves = np.concatenate([ranks[:half], ranks[half : 2 * half]], axis=1)
    # A variable that hardly ever moves would otherwise fail on a single visit to the next place.
    within = halves.var(axis=0, ddof=1).mean(axis=0) + 0.01
    return float(np.sqrt((half - 1) / half + halves.mean(axis=0).var(axis=0, ddof=1) / within).max())
