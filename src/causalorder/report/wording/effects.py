"""Sentences about an effect: the answer, what is estimated and how, and what to check next."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from causalorder.report.wording.numbers import figure, joined, percent
from causalorder.runtime.audience import phrase
from causalorder.runtime.check import Check
from causalorder.runtime.names import counted, listed

if TYPE_CHECKING:
    from causalorder.effects import AdjustmentSets, Effect, EffectAnalysis, Question
    from causalorder.effects.questions import Answer
    from causalorder.study import Study


_SOURCES = {
    "plausible orders": "the plausible orders",
    "best orders": "the best orders",
    "allowed orders": "all orders that the knowledge allows",
    "given order": "the given order",
    "given orders": "the given orders",
    "graph": "the possible parents of {treatment} in the graph",
    "mpdag": "the MPDAG",
}


def over(source: AdjustmentSets) -> str:
    """What the sets come from, to follow "over"."""
    return _SOURCES[source.source].format(treatment=source.treatment)


def with_event(outcome: str, event: str | None) -> str:
    """An outcome with its event, if that needs saying."""
    return outcome if event is None else f"{outcome} = {event}"


def target(effect: Effect) -> str:
    """The outcome of an effect."""
    return with_event(effect.outcome, effect.design.outcome.stated_event)


def measure_label(effect: Effect, measure: str) -> str:
    """A measure as a heading, with the event if that needs saying."""
    stated = effect.design.outcome.stated_event is not None
    return f"{measure.capitalize()} of {target(effect)}" if stated else measure.capitalize()


def headline(effect: Effect) -> str:
    """The answer in a sentence, followed by anything that it must not be read without."""
    treatment, outcome = effect.treatment, effect.outcome
    opening = f"Over {over(effect.source)}, the effect of {treatment} on {target(effect)} is"
    if effect.is_assumed:
        return f"{opening} zero by assumption, because {outcome} comes first."
    link = " for " if effect.design.treatment.levels else " "
    leading = effect.summaries[: len(effect.contrasts)]
    figures = "; ".join(figure(s.estimate, s.low, s.high, "95% interval ") + link + s.contrast for s in leading)
    parts = [f"{opening} {'an' if effect.measure[0] == 'o' else 'a'} {effect.measure} of {figures}."]
    if effect.design.outcome.stated_event is not None and effect.method.event is None:
        other = f"For the other level of {outcome}, give"
        parts.append(phrase(python=f"{other} event=.", terminal=f"{other} --event."))
    if not effect.is_adjusted:
        parts.append(f"It is unadjusted, because no measured variable precedes {treatment}.")
    if effect.is_partly_assumed:
        parts.append(
            f"Orders with {percent(effect.outcome_first)} of the weight put {outcome} before {treatment}, "
            "and are averaged in as no effect."
        )
    if effect.sign_change:
        parts.append("The sign depends on the order.")
    return joined(*parts)


def beyond_headline(checks: Iterable[Check]) -> list[Check]:
    """The warnings to show beside a headline, which already tells of orders with the outcome first."""
    return [check for check in checks if check.warning and check.code != "outcome first"]


def estimand(effect: Effect) -> str:
    """What is being estimated."""
    treatment, levels, measure = effect.treatment, effect.design.treatment.levels, effect.leading_measure
    quantity = f"the {measure.quantity} of {with_event(effect.outcome, effect.design.outcome.event)}"
    if not levels:
        change = f"if everyone's {treatment} were one unit higher"
    else:
        level = f"{treatment} = {levels[1]}" if len(levels) == 2 else f"the named level of {treatment}"
        change = f"if everyone had {level} rather than {levels[0]}"
    rows = "rows used" if effect.method.weights is None else f"rows used, weighted by {effect.method.weights},"
    verb = f"The {'factor' if measure.is_ratio else 'amount'} by which {quantity} would change"
    return f"{verb} {change}: the total effect, in the population that the {rows} represent."


def methods(effect: Effect) -> str:
    """How it is estimated."""
    text, method = effect.estimator.description(), effect.method
    if method.squares:
        text += f", with squares of {listed(method.squares)}"
    if (starts := effect.design.rows.cluster_starts) is not None:
        return f"{text}; standard errors clustered by {method.cluster} ({len(starts):,} clusters)."
    return f"{text}; {method.errors} standard errors."


def question(asked: Question) -> str:
    """A question about the order."""
    return (
        f"Does {asked.variable} come before or after {asked.treatment}? "
        f"That settles {percent(asked.explains)} of the doubt about the order."
    )


def effect_given(given: Answer) -> str:
    """The effect that an answer would leave."""
    return "no effect" if given.low == given.high in (0, 1) else figure(given.estimate, given.low, given.high)


def answer(given: Answer) -> str:
    """One answer to a question."""
    return f"If {given.early} comes before {given.late} ({percent(given.share)} of the weight): {effect_given(given)}"


def printed_effect(effect: Effect) -> str:
    """An effect as Python prints it."""
    size = f"{counted(effect.n_sets, 'adjustment set')}, {effect.rows_used:,} rows."
    return "\n".join([headline(effect), size, *_warnings(effect.checks)])


def printed_analysis(analysis: EffectAnalysis) -> str:
    """An analysis as Python prints it."""
    lines = [*map(headline, analysis.answers.values()), *analysis.reasons.values()]
    return "\n".join([*lines, *map(question, analysis.questions[:1]), *_warnings(analysis.checks)])


def printed_study(study: Study) -> str:
    """A study as Python prints it."""
    effect = [] if study.effect is None else [headline(study.effect.headline)]
    graph = [] if study.graph is None else [study.graph.summary()]
    return "\n".join([*effect, study.orders.summary(), *graph, *study.notes, *study.scores.provenance.get("notes", ())])


def _warnings(checks: Iterable[Check]) -> list[str]:
    return [f"Warning: {check}" for check in beyond_headline(checks)]
