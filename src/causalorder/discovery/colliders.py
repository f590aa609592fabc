"""The triples that the tests show to be colliders.

``x -> middle <- y`` needs more than the middle's absence from the set that separates x and y: adding it must make them
dependent. If they stay independent, the data are too weak to tell, and the triple decides nothing.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from causalorder.discovery.independence.base import Questions
from causalorder.discovery.skeleton import Skeleton
from causalorder.runtime import progress

_CELLS_IN_A_BLOCK = 1 << 20  # bounds memory, whatever the number of triples


def find_colliders(skeleton: Skeleton) -> NDArray[np.int32]:
    """A row ``x, middle, y`` for each. At the deadline it gives those found so far, and marks the skeleton."""
    test, found = skeleton.test, [np.zeros((0, 3), dtype=np.int32)]
    with progress.task("Testing colliders") as advance:
        for candidates in _candidates(skeleton):
            for start in range(0, len(candidates), test.first_batch):
                if len(found) > 1 and skeleton.deadline.passed:
                    skeleton.stopped_by = "time"
                    return np.concatenate(found)
                questions = candidates[start : start + test.first_batch]
                p_values = test.p_values(test.scores(questions), questions.shape[1] - 2)
                found.append(questions[p_values <= skeleton.alpha][:, [0, -1, 1]])
                skeleton.tests += len(questions)
                advance(len(questions))
    return np.concatenate(found)


def _candidates(skeleton: Skeleton) -> Iterator[Questions]:
    """``x, y, *given, middle`` for each unshielded triple whose separating set lacks the middle, in batches."""
    apart = np.triu(~skeleton.adjacent & (skeleton.sizes >= 0))
    one_way = ~skeleton.allowed  # the edge can only point into the row; two such edges leave nothing to learn
    edges = np.argwhere(skeleton.adjacent)
    step = _CELLS_IN_A_BLOCK // max(len(apart), 1)
    for start in range(0, len(edges), step):
        middle, x = edges[start : start + step].T
        edge, y = np.nonzero(skeleton.adjacent[middle] & apart[x] & ~(one_way[middle] & one_way[middle, x][:, None]))
        middle, x = middle[edge], x[edge]
        sizes = skeleton.sizes[x, y]
        for size in np.unique(sizes).tolist():
            rows = sizes == size
            given = skeleton.pool[skeleton.starts[x[rows], y[rows]][:, None] + np.arange(size)]
            questions = np.column_stack([x[rows], y[rows], given, middle[rows]]).astype(np.int32)
            yield questions[(given != questions[:, -1:]).all(axis=1)]
