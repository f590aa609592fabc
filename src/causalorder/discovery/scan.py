"""One level of PC: for each wanted pair, the conditioning set of a given size with the highest p-value.

Every set is tried, with no stop at the first that separates. So the winner does not depend on the order of the
variables, and the number of tests is known in advance, which gives true progress and an early word when a level cannot
finish in time. Questions are written out in batches of about a twentieth of a second, whatever the test.
"""

import math
import time
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from causalorder.discovery.independence.base import IndependenceTest, Questions
from causalorder.runtime import progress
from causalorder.runtime.compiled import kernel
from causalorder.runtime.deadline import Deadline

_BATCH_SECONDS = 0.05  # keeps Ctrl-C and the time limit prompt
_LARGEST_BATCH = 1 << 16  # bounds memory; the cost of a call is negligible by then


@dataclass(frozen=True)
class Level:
    """For each pair ``x < y``: its best set, that set's p-value (NaN if it had none), and how many tests failed."""

    x: NDArray[np.intp]
    y: NDArray[np.intp]
    sets: NDArray[np.int32]
    p_values: NDArray[np.float64]
    failures: NDArray[np.int64]
    tests: int


def scan(
    test: IndependenceTest, wanted: NDArray[np.bool_], candidates: NDArray[np.bool_], size: int, deadline: Deadline
) -> Level | None:
    """Test each `wanted` pair (a symmetric matrix) given every `size` of the `candidates` of either end.

    Gives None if that cannot be done by `deadline`.
    """
    x, y = np.nonzero(np.triu(wanted))
    pair_of = np.empty(wanted.shape, dtype=np.int32)
    pair_of[x, y] = pair_of[y, x] = np.arange(len(x))
    scores, failures = np.full(len(x), np.nan), np.zeros(len(x), dtype=np.int64)
    sets = np.zeros((len(x), size), dtype=np.int32)
    targets, pool = _listed(wanted), _listed(candidates)
    counts = zip(np.diff(targets[0]).tolist(), np.diff(pool[0]).tolist(), strict=True)
    total = sum(pairs * math.comb(choices, size) for pairs, choices in counts)
    place = np.array([0, 0, *range(size)], dtype=np.int64)
    buffer = np.empty((min(total, _LARGEST_BATCH), size + 2), dtype=np.int32)
    batch, done, tests, start = min(test.first_batch, _LARGEST_BATCH), 0, 0, time.monotonic()
    with progress.task(f"Testing independence given {size}", total) as advance:
        while done < total:
            before = time.monotonic()
            if deadline.passed and (done or size):  # the first batch of the first level is always tried
                return None
            if _is_hopeless(done, total, before - start, deadline):
                return None
            steps = min(batch, total - done)
            questions = buffer[: _next_questions(*targets, *pool, candidates, place, steps, buffer)]
            _keep_best(questions, test.scores(questions), pair_of, scores, sets, failures)
            done, tests = done + steps, tests + len(questions)
            advance(steps)
            if time.monotonic() - before > _BATCH_SECONDS:
                batch = max(batch // 2, 1)
            elif len(questions):
                batch = min(2 * batch, _LARGEST_BATCH)
    return Level(x, y, sets, test.p_values(scores, size), failures, tests)


def _is_hopeless(done: int, total: int, seconds_spent: float, deadline: Deadline) -> bool:
    """Whether the rest would take over three times what is left. The pace of the first second proves little."""
    return seconds_spent > 1 and (total - done) * seconds_spent > 3 * done * deadline.left


def load_kernels(test: IndependenceTest) -> None:
    """Compile or load all that `scan` will call, by running it on nothing."""
    questions, nowhere = np.zeros((0, 2), dtype=np.int32), np.zeros((1, 1), dtype=bool)
    counts = np.zeros(2, dtype=np.int64)
    _next_questions(*_listed(nowhere), *_listed(nowhere), nowhere, counts, 0, questions)
    _keep_best(questions, test.scores(questions), questions, np.zeros(0), questions, counts)


def _listed(matrix: NDArray[np.bool_]) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    """Where each row starts in the list of all True columns, and that list."""
    cells, width = np.flatnonzero(matrix), len(matrix)
    return np.searchsorted(cells, np.arange(width + 1) * width), (cells % width).astype(np.int32)


@kernel
def _next_questions(
    target_starts: NDArray[np.int64],
    targets: NDArray[np.int32],
    pool_starts: NDArray[np.int64],
    pool: NDArray[np.int32],
    candidates: NDArray[np.bool_],
    place: NDArray[np.int64],
    steps: int,
    questions: Questions,
) -> int:
    """Take `steps` through all (x, set, y) from `place`, and write out those that are new. Gives their number.

    `place` holds x, the rank of y among x's targets, and the ranks of the set's members among x's candidates.
    """
    size, written = len(place) - 2, 0
    x, target = place[0], place[1]
    while steps:
        choices, pairs = pool_starts[x + 1] - pool_starts[x], target_starts[x + 1] - target_starts[x]
        if choices < size or pairs == 0:
            x += 1
            continue
        while steps and target < pairs:
            y = targets[target_starts[x] + target]
            steps, target = steps - 1, target + 1
            asked_from_y, holds_y = y < x, False
            for k in range(size):
                member = pool[pool_starts[x] + place[2 + k]]
                questions[written, 2 + k] = member
                asked_from_y = asked_from_y and candidates[y, member]
                holds_y |= member == y
            questions[written, 0], questions[written, 1] = x, y
            written += not (asked_from_y or holds_y)
        if target == pairs:
            target, k = 0, size - 1
            while k >= 0 and place[2 + k] == choices - size + k:
                k -= 1
            if k < 0:
                x += 1
            else:
                place[2 + k] += 1
            for later in range(k + 1, size):
                place[2 + later] = place[1 + later] + 1 if later else 0
    place[0], place[1] = x, target
    return written


@kernel
def _keep_best(
    questions: Questions,
    new_scores: NDArray[np.float64],
    pair_of: NDArray[np.int32],
    scores: NDArray[np.float64],
    sets: NDArray[np.int32],
    failures: NDArray[np.int64],
) -> None:
    for t in range(len(questions)):
        pair = pair_of[questions[t, 0], questions[t, 1]]
        if np.isnan(new_scores[t]):
            failures[pair] += 1
        elif not new_scores[t] <= scores[pair]:
            scores[pair] = new_scores[t]
            for k in range(sets.shape[1]):
                sets[pair, k] = questions[t, 2 + k]
