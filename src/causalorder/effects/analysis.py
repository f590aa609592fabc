"""The whole analysis of one effect: a headline that allows for doubt about the order, and the answers beside it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from causalorder.answers.knowledge import Knowledge, checked_knowledge
from causalorder.answers.scores import PairScores
from causalorder.data.table import as_frame
from causalorder.effects.check import Check, beyond_headline
from causalorder.effects.effect import Effect
from causalorder.effects.fitting import Fitter
from causalorder.effects.method import Method
from causalorder.effects.predecessors import Predecessors
from causalorder.effects.questions import Question
from causalorder.effects.sample import lookalikes
from causalorder.errors import InputError
from causalorder.runtime.display import Displayable
from causalorder.runtime.names import require_known

_BESIDE = ("best", "mpdag", "graph")
_VERDICTS = {
    "adjust": "The MPDAG identifies the effect.",
    "zero": "The MPDAG rules out an effect.",
    "unidentified": "The MPDAG does not identify the effect.",
}


@dataclass(frozen=True, eq=False, repr=False)
class EffectAnalysis(Displayable):
    """Several answers to one question, all from the same rows.

    Attributes:
        headline: Over the plausible orders; without scores, over all that knowledge allows, or else over the graph.
        best: Over the best orders, if there were scores.
        mpdag: From the scores' MPDAG, if that identifies the effect.
        graph: Over the graph's possible parent sets, if a graph was given beside scores or knowledge.
        reasons: A sentence for "mpdag" on why it does or does not identify the effect, and one for any answer that
            the data could not give.
        orders: The orders behind the headline, if it is not from a graph.
        best_orders: The best orders, if there were scores.
    """

    headline: Effect
    best: Effect | None
    mpdag: Effect | None
    graph: Effect | None
    reasons: Mapping[str, str]
    orders: Any
    best_orders: Any

    @property
    def estimate(self) -> float:
        """The headline's estimate."""
        return self.headline.estimate

    @property
    def interval(self) -> tuple[float, float]:
        """The headline's 95% interval."""
        return self.headline.interval

    @property
    def estimand(self) -> str:
        """What is estimated, in words."""
        return self.headline.estimand

    @property
    def rows_used(self) -> int:
        """The rows that every answer was fitted on."""
        return self.headline.rows_used

    @property
    def answers(self) -> dict[str, Effect]:
        """The answers that there are, the headline first."""
        return {key: effect for key in ("headline", *_BESIDE) if (effect := getattr(self, key)) is not None}

    @property
    def questions(self) -> tuple[Question, ...]:
        """What to check next."""
        return self.headline.questions

    @property
    def checks(self) -> tuple[Check, ...]:
        """The headline's checks, then any warning that comes with the source of another answer."""
        headline, *others = self.answers.values()
        return (*headline.checks, *warnings_beside(headline, others))

    def to_frame(self) -> pd.DataFrame:
        """The headline's adjustment sets."""
        return self.headline.to_frame()

    def to_dict(self) -> dict[str, Any]:
        """The headline as JSON values, with the other answers under `best`, `mpdag` and `graph`."""
        result = self.headline.to_dict() | {"checks": [check.to_dict() for check in self.checks]}
        for key in _BESIDE:
            effect = getattr(self, key)
            result[key] = None if effect is None else effect.to_dict(brief=True)
        return result | {"reasons": dict(self.reasons)}

    def __repr__(self) -> str:
        lines = [effect.headline for effect in self.answers.values()]
        warnings = (f"Warning: {check}" for check in beyond_headline(self.checks))
        return "\n".join([*lines, *self.reasons.values(), *map(str, self.questions[:1]), *warnings])


def warnings_beside(headline: Effect, others: Iterable[Effect]) -> Iterator[Check]:
    """The warnings that only other answers carry, each naming its answer."""
    for effect in others:
        for note in effect.cautions:
            if note.warning and note not in headline.checks:
                yield replace(note, text=f"On the answer over {effect.over}: {note.text[0].lower()}{note.text[1:]}")


def analyse_effect(
    data: Any,
    *,
    treatment: str,
    outcome: str,
    scores: PairScores | pd.DataFrame | None = None,
    knowledge: Knowledge | None = None,
    best: Any = None,
    graph: Any = None,
    time_limit: float = 60,
    **options: Any,
) -> EffectAnalysis:
    """Estimate an effect in every way that the inputs allow, and say what to check next.

    Args:
        data, treatment, outcome, options: As for `estimate_effect`.
        scores: Pair scores. Only their variables are used; without scores, only those that `knowledge` names.
        knowledge: What is known for certain.
        best: Best orders that are already solved, in place of `scores` and `knowledge`.
        graph: A `CausalGraph` or a fitted learner, to answer from as well.
        time_limit: Seconds for finding the best orders.
    """
    method, treatment, outcome = Method.of(options), str(treatment), str(outcome)
    data = as_frame(data)
    require_known([treatment], data.columns, "The treatment", "the data")
    require_known([outcome], data.columns, "The outcome", "the data")
    sources: dict[str, Predecessors] = {}
    reasons: dict[str, str] = {}
    likely = None
    if best is not None and (scores is not None or knowledge is not None):
        raise InputError("Best orders already hold their scores and knowledge; give either best or those.")
    if best is not None or scores is not None:
        from causalorder import orders

        names = (best if scores is None else PairScores.from_frame(scores)).names
        require_known([treatment], names, "The treatment", "the scores")
        require_known([outcome], names, "The outcome", "the scores")
        best = best if scores is None else orders.optimal_orders(scores, knowledge, time_limit=time_limit)
        likely = best.plausible()
        sources = {key: Predecessors.of(of, treatment, outcome) for key, of in (("headline", likely), ("best", best))}
        found = orders.identify(orders.dense_mpdag(best.scores, best.knowledge), treatment, outcome)
        reasons["mpdag"] = f"{_VERDICTS[found.status]} {found.reason}"
        if found.status != "unidentified":
            before = frozenset([outcome] if found.status == "zero" else found.adjustment)
            sources["mpdag"] = Predecessors.from_sets({before: 1}, best.names, treatment, outcome, "the MPDAG")
    elif knowledge is not None:
        likely, sources["headline"] = _from_knowledge(knowledge, data.columns.tolist(), treatment, outcome)
    if graph is not None:
        sources["graph" if sources else "headline"] = Predecessors.of(graph, treatment, outcome)
    if not sources:
        raise InputError("Nothing says what precedes the treatment; give scores, knowledge or a graph.")
    fitter = Fitter(data, list(sources.values()), method)
    effects = {"headline": Effect.of(fitter, sources.pop("headline"))}
    for key, source in sources.items():
        try:
            effects[key] = Effect.of(fitter, source)
        except InputError as error:
            reasons[key] = f"There is no answer from {source.over}. {error}"
    answers = (effects["headline"], effects.get("best"), effects.get("mpdag"), effects.get("graph"))
    return EffectAnalysis(*answers, reasons, likely, best)


def _from_knowledge(knowledge: Knowledge, columns: list[str], treatment: str, outcome: str) -> tuple[Any, Predecessors]:
    from causalorder.orders import knowledge_orders

    names = sorted({*getattr(knowledge, "names", ()), treatment, outcome})
    # With no descriptions to vouch for it, a name that is nearly a column's is a slip, not an unmeasured variable.
    for name in lookalikes(names, columns):
        require_known([name], set(columns) - set(names), "The knowledge's variable", "the data")
    allowed = knowledge_orders(names, checked_knowledge(knowledge, names, "the data"))
    return allowed, Predecessors.of(allowed, treatment, outcome, "all orders that the knowledge allows")
