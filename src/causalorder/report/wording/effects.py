"""Sentences about an effect: the answer, what is estimated and how, and what to check next."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from causalorder.numerics.intervals import TAIL
from causalorder.report.wording.numbers import figure, joined, percent
from causalorder.runtime.audience import phrase
from causalorder.runtime.check import Check
from causalorder.runtime.names import counted, listed

if TYPE_CHECKING:
    from causalorder.effects import AdjustmentSets, Effect, EffectAnalysis, Question, Subgroup
    from causalorder.effects.questions import Answer
    from causalorder.study import Study


_SOURCES = {
    "plausible orders": "the plausible orders",
    "best orders": "the best orders",
    "allowed orders": "all orders that the knowledge allows",
    "given order": "the given order",
    "given orders": "the given orders",
    "given set": "the given adjustment set",
    "graph": "the possible parents of {treatment} in the graph",
    "mpdag": "the MPDAG",
}
POPULATIONS = {
    "all": "everyone",
    "treated": "the treated",
    "untreated": "the untreated",
    "overlap": "those who could have had any treatment",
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


def headline(effect: Effect, *, beside: bool = False) -> str:
    """The answer in a sentence, followed by anything that it must not be read without."""
    treatment, outcome = effect.treatment, effect.outcome
    among = "" if effect.population == "all" else f" among {POPULATIONS[effect.population]}"
    opening = f"Over {over(effect.source)}, the effect of {treatment} on {target(effect)}{among} is"
    if effect.is_assumed:
        return f"{opening} zero by assumption, because {outcome} comes first."
    link = " " if effect.design.treatment.per_unit else " for "
    leading = effect.summaries[: len(effect.contrasts)]
    figures = "; ".join(figure(s.estimate, s.low, s.high, "95% interval ") + link + s.contrast for s in leading)
    parts = [f"{opening} {'an' if effect.measure[0] == 'o' else 'a'} {effect.measure} of {figures}."]
    if effect.shortfall is not None and not beside:
        parts.insert(0, support(effect.shortfall))
    if effect.design.outcome.stated_event is not None and effect.method.event is None:
        other = f"For the other level of {outcome}, give"
        parts.append(phrase(python=f"{other} event=.", terminal=f"{other} --event."))
    if not effect.is_adjusted and effect.source.source == "given set":
        parts.append("It is unadjusted.")
    elif not effect.is_adjusted:
        parts.append(f"It is unadjusted, because no measured variable precedes {treatment}.")
    if effect.is_partly_assumed:
        parts.append(
            f"Orders with {percent(effect.outcome_first)} of the weight put {outcome} before {treatment}, "
            "and are averaged in as no effect."
        )
    if effect.sign_change:
        parts.append("The sign depends on the order.")
    return joined(*parts)


def support(check: Check) -> str:
    """That the data cannot support the effect in a population, and what to do or was done."""
    about = check.about
    whom, share = POPULATIONS[about["asked"]], percent(check.figures["share"])
    if "supported" not in about:
        return (
            f"Of {whom}, {share} had next to no chance of {about['treatment']} = {about['level']}, so for them this "
            "answer rests on the model alone."
        )
    text = (
        f"The data cannot support an effect on {whom}: {share} of them have hardly anyone like them with another "
        f"level of {about['treatment']}."
    )
    supported = POPULATIONS[about["supported"]]
    if about["moved"]:
        return f"{text} This answer is for {supported} instead."
    how = phrase(python=f' (population="{about["supported"]}")', terminal=f" (--population {about['supported']})")
    return f"{text} This figure rests on the model alone for them; the data do support an effect on {supported}{how}."


def subgroup_label(effect: Effect, subgroup: Subgroup) -> str:
    """A subgroup, or the two that are compared."""
    own = f"{effect.method.by} = {subgroup.level}"
    if subgroup.versus is None:
        return own
    how = "Ratio" if subgroup.is_ratio else "Difference"
    return f"{how}: {own} vs {subgroup.versus}"


def beyond_headline(checks: Iterable[Check]) -> list[Check]:
    """The warnings to show beside a headline, which already tells of support and of the outcome coming first."""
    return [check for check in checks if check.warning and check.topic != "support" and check.code != "outcome first"]


def estimand(effect: Effect) -> str:
    """What is being estimated."""
    treatment, measure, method = effect.design.treatment, effect.leading_measure, effect.method
    quantity = f"the {measure.quantity} of {with_event(effect.outcome, effect.design.outcome.event)}"
    who = "everyone" if effect.population == "all" else POPULATIONS[effect.population]
    if treatment.levels:
        levels = treatment.levels
        level = f"{treatment.name} = {levels[1]}" if len(levels) == 2 else f"the named level of {treatment.name}"
        change = f"if {who} had {level} rather than {levels[0]}"
    elif treatment.ends is None:
        change = f"if everyone's {treatment.name} were one unit higher"
    else:
        change = f"if everyone's {treatment.name} were {treatment.ends[1]:.10g} rather than {treatment.ends[0]:.10g}"
        if treatment.per_unit:
            change += ", for each unit of the way"
    rows = (
        "rows used" if method.weights is None else f"rows used, with {method.weights} as {method.weight_kind} weights,"
    )
    verb = f"The {'factor' if measure.is_ratio else 'amount'} by which {quantity} would change"
    within = "in" if effect.population == "all" else "within"
    return f"{verb} {change}: the total effect, {within} the population that the {rows} represent."


def methods(effect: Effect) -> str:
    """How it is estimated."""
    text, method = effect.estimator.description(), effect.method
    if method.squares and not effect.estimator.finds_curves:
        text += f", with squares of {listed(method.squares)}"
    if (starts := effect.design.cluster_starts) is not None:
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
    is_assumed = (given.low, given.high) in ((0, 0), (1, 1))
    return "no effect" if is_assumed else figure(given.estimate, given.low, given.high)


def answer(given: Answer) -> str:
    """One answer to a question."""
    return f"If {given.early} comes before {given.late} ({percent(given.share)} of the weight): {effect_given(given)}"


def printed_effect(effect: Effect) -> str:
    """An effect as Python prints it."""
    size = f"{counted(effect.n_sets, 'adjustment set')}, {effect.rows_used:,} rows."
    return "\n".join([headline(effect), *_adjusted_for(effect), *_tables(effect), size, *_warnings(effect.checks)])


def printed_analysis(analysis: EffectAnalysis) -> str:
    """An analysis as Python prints it."""
    lines = [headline(analysis.headline), *_adjusted_for(analysis.headline), *_tables(analysis.headline)]
    lines += [headline(effect, beside=True) for effect in list(analysis.answers.values())[1:]]
    lines += analysis.reasons.values()
    return "\n".join([*lines, *map(question, analysis.questions[:1]), *_warnings(analysis.checks)])


def printed_study(study: Study) -> str:
    """A study as Python prints it."""
    effect = [] if study.effect is None else [headline(study.effect.headline)]
    graph = [] if study.graph is None else [study.graph.summary()]
    return "\n".join([*effect, study.orders.summary(), *graph, *study.notes, *study.scores.provenance.get("notes", ())])


def _adjusted_for(effect: Effect) -> list[str]:
    """The variables with enough weight to move an end of the interval."""
    shares = effect.inclusion
    names = [
        name if share > 1 - TAIL else f"{name} ({percent(share)})" for name, share in shares[shares >= TAIL].items()
    ]
    return [f"Adjusted for {listed(map(str, names), most=20)}."] if names else []


def _tables(effect: Effect) -> list[str]:
    """What was asked for beside the headline: the subgroups, and the other estimators."""
    lines = [
        f"{subgroup_label(effect, one)}: {figure(one.estimate, one.low, one.high)}, {one.contrast}"
        for one in effect.subgroups
        if one.measure == effect.measure
    ]
    return (
        [*lines, effect.side_by_side.to_string(index=False, float_format="{:.4g}".format)]
        if effect.method.compare
        else lines
    )


def _warnings(checks: Iterable[Check]) -> list[str]:
    return [f"Warning: {check}" for check in beyond_headline(checks)]
