"""Several models' or runs' scores as one matrix."""

import operator
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from causalorder.answers.knowledge import Pair
from causalorder.answers.scores import Exchange, PairScores
from causalorder.errors import InputError
from causalorder.runtime.names import require_known


def pool_scores(sources: Iterable[PairScores | pd.DataFrame], *, weights: Sequence[float] | None = None) -> PairScores:
    """The mean of several score matrices over the same variables, each counting the same unless `weights` differ.

    A source has a say on a pair only if it scored both directions. The knowledge of all the sources applies.

    >>> one = pd.DataFrame([[0, 1.0], [0, 0]], index=["a", "b"], columns=["a", "b"])
    >>> pool_scores([one, one, one.T], weights=[2, 1, 1]).values.tolist()
    [[0.0, 0.75], [0.25, 0.0]]
    """
    if isinstance(sources, PairScores | pd.DataFrame) or not (parts := [PairScores.from_frame(s) for s in sources]):
        raise InputError("Pooling needs a list of scores; write pool_scores([first, second]).")
    shares = np.ones(len(parts)) if weights is None else np.asarray(weights, dtype=float)
    if shares.shape != (len(parts),) or not (np.isfinite(shares) & (shares > 0)).all():
        raise InputError(f"The weights are {weights!r}; give one positive number for each of the {len(parts)} sources.")
    names = parts[0].names
    for number, part in enumerate(parts, 1):
        require_known(names, part.names, "The variable", f"source {number} of the pool")
        require_known(part.names, names, "The variable", "source 1 of the pool")
        part.settled()
    if len(parts) == 1:
        return parts[0]
    stack = np.stack([part.values for part in parts])
    weight = shares[:, None, None] * ~np.isnan(stack + stack.transpose(0, 2, 1))
    with np.errstate(invalid="ignore"):  # sorted, so that the order of the sources cannot move the last digit
        values = np.sort(np.nan_to_num(stack) * weight, axis=0).sum(0) / np.sort(weight, axis=0).sum(0)
    exchanges: dict[Pair, tuple[Exchange, ...]] = defaultdict(tuple)
    for part in parts:
        for pair, found in part.exchanges.items():
            exchanges[pair] += found
    counts = [part.counts for part in parts if part.counts is not None]
    return PairScores(
        names,
        values,
        reduce(operator.or_, (part.knowledge for part in parts)),
        np.sum(counts, axis=0) if len(counts) == len(parts) else None,
        _provenance([dict(part.provenance) for part in parts], shares.tolist()),
        dict(exchanges),
    )


def _provenance(sources: list[dict[str, Any]], weights: list[float]) -> dict[str, Any]:
    def joined(key: str) -> str | None:
        return " + ".join(dict.fromkeys(str(source[key]) for source in sources if source.get(key))) or None

    def merged(key: str) -> list[str]:
        return list(dict.fromkeys(item for source in sources for item in source.get(key) or ()))

    controls = [source["controls"] for source in sources if source.get("controls")]
    return {
        **{key: joined(key) for key in ("model", "protocol", "context")},
        "date": max(filter(None, (source.get("date") for source in sources)), default=None),
        "wordings": merged("wordings"),
        "controls": min(controls, key=operator.itemgetter("accuracy"), default=None),  # the weakest model's
        **{key: sum(source.get(key) or 0 for source in sources) for key in ("calls", "reused", "unreadable")},
        "notes": [f"These scores are the mean of {len(sources)} sources.", *merged("notes")],
        "weights": weights,
        "sources": sources,
    }
