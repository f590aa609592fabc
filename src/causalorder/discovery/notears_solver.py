"""Minimise least squares plus an L1 penalty subject to ``h(W) = trace(exp(W * W)) - d = 0``.

The outer loop is the augmented Lagrangian of Zheng et al. (2018). Its subproblems are solved by proximal Newton steps:
with the exponential held fixed, the constraint is a ridge penalty on each weight, so the local model is an elastic net
on the covariance, which coordinate descent solves. A line search on the true objective makes every step a descent.

``W * W`` is sparse and has no negative entry, so its exponential is summed as a series, without cancellation, at a cost
of (non-zero weights) x d for each term.

The point reached is seldom the best one nearby. `polish` fixes its order, which makes the constraint hold exactly, and
then reverses edges while that lowers the same objective, in the spirit of Wei, Gao and Yu (2020).
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from causalorder.runtime import progress
from causalorder.runtime.compiled import kernel
from causalorder.runtime.deadline import Deadline

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

_H_TOLERANCE = 1e-8  # as in the paper
_LAST_RHO_EXPONENT = 20  # beyond it the loss is lost in the penalty's rounding error
_MOST_ROUNDS = 100  # as in the paper's code
_MOST_STEPS = 200  # a backstop: the least gain ends a descent first
_MOST_SWEEPS = 100  # likewise
_LEAST_GAIN = 1e-5  # of one variable's loss; smaller gains move no weight near the threshold
_HOPELESS_H = 1e8  # a step this far into cycles is refused before its exponential overflows
_STRONG = 0.1
"""Only weights of this size are reversed, or kept forward while another is."""


@dataclass(frozen=True)
class Problem:
    """`penalty` is each weight's L1 cost, infinite where the edge is not allowed.

    `fixed_arcs` is added to ``W * W``, so that a path against a known ordering counts as a cycle.
    """

    covariance: Floats
    penalty: Floats
    fixed_arcs: Floats


@dataclass(frozen=True)
class Point:
    """Weights, with the penalised loss, the constraint, and the transposed exponential, which gives h's gradient."""

    weights: Floats
    loss: float
    h: float
    returns: Floats

    @classmethod
    def at(cls, problem: Problem, weights: Floats) -> Point:
        """Evaluate `weights`."""
        walks = exponential_less_identity(weights * weights + problem.fixed_arcs)
        residual = np.eye(len(weights)) - weights
        used = weights != 0
        loss = 0.5 * np.vdot(residual, problem.covariance @ residual) + problem.penalty[used] @ np.abs(weights[used])
        return cls(weights, float(loss), float(np.trace(walks)), walks.T.copy())

    @property
    def acyclic(self) -> bool:
        """Whether the constraint is met."""
        return self.h <= _H_TOLERANCE

    def objective(self, alpha: float, rho: float) -> float:
        """The augmented Lagrangian."""
        return self.loss + self.h * (alpha + 0.5 * rho * self.h) if self.h < _HOPELESS_H else np.inf


def solve(problem: Problem, deadline: Deadline) -> Point:
    """The last point reached by `deadline`."""
    point = Point.at(problem, np.zeros_like(problem.covariance))
    alpha, exponent, last_h = 0.0, 0, np.inf
    with progress.task("Removing cycles", _LAST_RHO_EXPONENT) as advance:
        for _ in range(_MOST_ROUNDS):
            rho = 10.0**exponent
            point = _minimise(problem, _off_the_saddle(problem, point), alpha, rho, deadline, advance)
            if point.acyclic or exponent == _LAST_RHO_EXPONENT or deadline.passed:
                break
            if point.h > 0.25 * last_h:
                exponent += 1
                advance(1)
            else:
                alpha, last_h = alpha + rho * point.h, point.h
    return point


def polish(
    problem: Problem, start: Point, places: NDArray[np.intp], precedence: Flags, deadline: Deadline
) -> tuple[Floats, bool]:
    """The best weights that follow the order `places`, or a better order near it, and whether `deadline` passed."""
    size = len(places)
    nothing, negligible = np.zeros((size, size)), _LEAST_GAIN * start.loss / size

    def refit(weights: Floats, places: NDArray[np.intp], busy: Flags) -> tuple[Floats, float]:
        forward = places[:, None] < places
        penalty, weights = np.where(forward, problem.penalty, np.inf), weights * forward
        return weights, _descend(problem.covariance, penalty, nothing, nothing, weights, busy, negligible)

    weights, improved = start.weights, True
    with progress.task("Reversing edges") as advance:
        while improved:
            weights, improved = refit(weights, places, np.ones(size, bool))[0], False
            for cause, effect in np.argwhere((np.abs(weights) >= _STRONG) & ~precedence):
                if deadline.passed:
                    return weights, True
                advance(1)
                moved = _reversed(places, (np.abs(weights) >= _STRONG) | precedence, cause, effect)
                if moved is not None:
                    busy = moved != places
                    (weights, loss), (trial, trial_loss) = refit(weights, places, busy), refit(weights, moved, busy)
                    if trial_loss < loss - 100 * negligible:
                        weights, places, improved = trial, moved, True
    return weights, deadline.passed


def _reversed(places: NDArray[np.intp], arcs: Flags, cause: int, effect: int) -> NDArray[np.intp] | None:
    """The order with `effect`, and its ancestors after `cause`, just before `cause`. None if other arcs forbid it."""
    pulled = np.arange(len(places)) == effect
    for node in np.argsort(places)[places[effect] : places[cause] : -1]:
        if pulled[node]:
            if node != effect and arcs[cause, node]:
                return None
            pulled |= arcs[:, node] & (places > places[cause])
    if places[effect] < places[cause]:
        return None
    return np.argsort(np.lexsort((places, np.where(pulled, places[cause] - 0.5, places))))


def _off_the_saddle(problem: Problem, point: Point) -> Point:
    """Halve one of two equal, opposite edges. Descent alone would shrink both to nothing."""
    size = np.abs(point.weights)
    tied = np.tril(np.abs(size - size.T) < 1e-3 * size)
    return Point.at(problem, np.where(tied, point.weights / 2, point.weights)) if tied.any() else point


def _minimise(
    problem: Problem, point: Point, alpha: float, rho: float, deadline: Deadline, advance: progress.Advance
) -> Point:
    length = 1.0
    for _ in range(_MOST_STEPS):
        value = point.objective(alpha, rho)
        negligible = _LEAST_GAIN * value / len(point.weights)
        ridge = 2 * (alpha + rho * point.h) * point.returns
        slope = 2 * np.sqrt(rho) * point.weights * point.returns
        target = point.weights.copy()
        _descend(problem.covariance, problem.penalty, ridge, slope, target, np.ones(len(target), bool), negligible)
        length = min(1.0, 2 * length)
        while True:
            trial = Point.at(problem, point.weights + length * (target - point.weights))
            gain = value - trial.objective(alpha, rho)
            if gain >= 0:
                break
            length /= 2
            if length < 1e-12:
                return point
        point = trial
        advance(0)
        if gain <= negligible * length or deadline.passed:
            break
    return point


@kernel
def exponential_less_identity(arcs: Floats) -> Floats:
    """``exp(arcs) - I`` for a matrix without negative entries. Gives up early once the trace is hopeless."""
    size = len(arcs)
    starts, columns = np.zeros(size + 1, np.int64), np.empty(size * size, np.int32)
    for i in range(size):
        starts[i + 1] = starts[i]
        for j in range(size):
            if arcs[i, j] > 0:
                columns[starts[i + 1]] = j
                starts[i + 1] += 1
    total, term, following = arcs.copy(), arcs.copy(), np.empty((size, size))
    for power in range(2, 1000):
        large, trace = 0, 0.0
        for i in range(size):
            for j in range(size):
                following[i, j] = 0.0
            for entry in range(starts[i], starts[i + 1]):
                k = columns[entry]
                factor = arcs[i, k] / power
                for j in range(size):
                    following[i, j] += factor * term[k, j]
            for j in range(size):
                total[i, j] += following[i, j]
                large += following[i, j] > 1e-16 + 1e-10 * total[i, j]
            trace += total[i, i]
        if large == 0 or not trace < _HOPELESS_H:
            break
        term, following = following, term
    return total


@kernel
def _descend(
    covariance: Floats, penalty: Floats, ridge: Floats, slope: Floats, weights: Floats, busy: Flags, negligible: float
) -> float:
    """Move the `busy` columns of `weights` towards the minimum of the local model; return their penalised loss.

    The model adds ``ridge * W**2 / 2`` and ``(slope . change)**2 / 2`` to the loss. ``pull[j, i]`` is the covariance
    of variable i with the residual of variable j.
    """
    size = len(weights)
    pull, settled = np.empty((size, size)), np.empty(size, np.bool_)
    for j in range(size):
        settled[j] = not busy[j]
        for k in range(size if busy[j] else 0):
            pull[j, k] = covariance[j, k]
        for i in range(size if busy[j] else 0):
            weight = weights[i, j]
            for k in range(size if weight != 0 else 0):
                pull[j, k] -= weight * covariance[i, k]
    along = 0.0
    for _ in range(_MOST_SWEEPS):
        for j in range(size):
            gain = 0.0
            for i in range(0 if settled[j] else size):
                old = weights[i, j]
                if old == 0 and abs(pull[j, i]) <= penalty[i, j]:
                    continue
                stiffness = covariance[i, i] + slope[i, j] ** 2
                force = pull[j, i] + stiffness * old - slope[i, j] * along
                stiffness += ridge[i, j]
                change = np.sign(force) * max(abs(force) - penalty[i, j], 0.0) / stiffness - old
                weights[i, j] += change
                along += slope[i, j] * change
                gain += stiffness * change**2
                for k in range(size):
                    pull[j, k] -= change * covariance[i, k]
            settled[j] = gain <= 1e-3 * negligible
    loss = 0.0
    for j in range(size):
        for i in range(size if busy[j] else 0):
            loss += 0.5 * ((i == j) - weights[i, j]) * pull[j, i]
            loss += penalty[i, j] * abs(weights[i, j]) if weights[i, j] != 0 else 0.0
    return loss
