"""An analysed effect, for a person at a terminal."""

from typing import TYPE_CHECKING

from causalorder.cli.terminal import heading, say, table

if TYPE_CHECKING:
    from causalorder.effects import Effect, EffectAnalysis

_SETS_SHOWN = 6


def show_analysis(analysis: "EffectAnalysis") -> None:
    """Print the headline, the other answers, the adjustment sets, what to check next and the checks."""
    effect = analysis.headline
    heading(f"The effect of {effect.treatment} on {effect.target}")
    say(f"{effect.headline}\n\nEstimand: {effect.estimand}\nMethod: {effect.methods}\n")
    _show_answers(analysis)
    _show_sets(effect)
    if analysis.questions:
        heading("What to check next")
    for number, question in enumerate(analysis.questions, 1):
        say(f"{number}. {question}" + f" Figures are for {question.contrast}." * (len(effect.contrasts) > 1))
        for answer in (question.before, question.after):
            say(f"   {answer}\n     Add to the knowledge file:  {answer.line}")
    heading("Checks")
    for check in analysis.checks:
        say(f"- {'Warning: ' * check.warning}{check}")


def _show_answers(analysis: "EffectAnalysis") -> None:
    from causalorder.effects.wording import figure

    rows = []
    for key, effect in analysis.answers.items():
        for summary in effect.summaries if key == "headline" else effect.summaries[: len(effect.contrasts)]:
            first = summary is effect.summaries[0]
            spreads = [f"{value:.3g}" for value in (summary.sampling_error, summary.order_doubt)]
            shown = figure(summary.estimate, summary.low, summary.high) + " sign changes" * summary.sign_change
            if effect.outcome_first > 1 - 1e-12:
                shown = "no effect, by assumption"
            rows.append([effect.over * first, f"{summary.measure}, {summary.contrast}", shown, *spreads])
    table(
        ["Over", f"Measure{analysis.headline.of_event}", "Estimate (95% interval)", "Sampling error", "Order doubt"],
        rows,
    )
    ratios = any(summary.is_ratio for summary in analysis.headline.summaries)
    say(
        "\nMore rows would shrink the sampling error; only knowing the order would shrink the order doubt. "
        f"Both are standard deviations{', on the log scale for a ratio' * ratios}."
    )
    if analysis.best is not None:
        say("The best orders and the MPDAG (the graph of the pairs' directions) take every score at its word.")
    for reason in analysis.reasons.values():
        say(reason)


def _show_sets(effect: "Effect") -> None:
    from causalorder.effects.wording import figure, percent
    from causalorder.runtime.names import listed

    frame = effect.to_frame(most=_SETS_SHOWN)
    heading("Adjustment sets" if effect.n_sets <= _SETS_SHOWN else f"The heaviest of {effect.n_sets:,} adjustment sets")
    rows = []
    for row in frame.to_dict("records"):
        names = f"({effect.outcome} comes first)" if row["outcome_first"] else listed(row["adjustment"], 12)
        shown = figure(row["estimate"], row["low"], row["high"])
        if row["outcome_first"]:
            shown = "no effect, by assumption"
        lead = [percent(row["weight"]), names or "(nothing)"] if row["contrast"] == effect.contrasts[0] else ["", ""]
        rows.append([*lead, f"{row['contrast']}: " * (len(effect.contrasts) > 1) + shown])
    table(["Weight", "Adjusted for", f"{effect.measure.capitalize()}{effect.of_event} (95% interval)"], rows)
