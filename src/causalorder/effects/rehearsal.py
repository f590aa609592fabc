"""Meeting an analysis's faults before there are any orders."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

from causalorder.answers.knowledge import Knowledge
from causalorder.effects.effect import Effect
from causalorder.effects.fitting import Fitter
from causalorder.effects.method import Method
from causalorder.effects.predecessors import Predecessors
from causalorder.effects.rows import NEGLIGIBLE


def rehearse(
    data: Any, treatment: str, outcome: str, names: Sequence[str], knowledge: Knowledge, method: Method
) -> None:
    """Refuse the columns and options that no scores could rescue, at the cost of one unadjusted fit.

    Every column that may precede the treatment is read, but only those that must precede it cost rows.
    """
    crude = Predecessors.of([treatment, outcome], treatment, outcome)
    precedes, t, y = knowledge.precedence(names), names.index(treatment), names.index(outcome)
    if precedes[y, t]:
        sets = {frozenset([outcome]): 1.0}
    else:
        possible = frozenset(compress(names, ~precedes[t] & ~precedes[y])) - {treatment, outcome}
        sets = {possible: NEGLIGIBLE / 2} | {frozenset(compress(names, precedes[:, t])): 1.0}
    source = Predecessors.from_sets(sets, sorted(names), treatment, outcome, "the knowledge")
    fitter = Fitter(data, [source], replace(method, n_jobs=1))
    if not fitter.sample.levels:  # whether the risks of a dose stay in range depends on the adjustment
        fitter.method = replace(fitter.method, measure="difference")
    Effect.of(fitter, source if precedes[y, t] else crude)
