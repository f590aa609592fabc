"""An effect: the forest plot over adjustment sets, what to check next, and the checks."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property, partial
from typing import TYPE_CHECKING

from causalorder.effects import Effect, EffectAnalysis, Method
from causalorder.orders import PlausibleOrders
from causalorder.report import figures
from causalorder.report.blocks import Block, Bullets, Page, Picture, Section, Table
from causalorder.report.pages import effect_tables as tables
from causalorder.report.pages.composed import Part, composed
from causalorder.report.pages.orders import OrdersView
from causalorder.report.pages.view import (
    Drawings,
    Settings,
    View,
    brief_page,
    knowledge_settings,
    options_text,
)
from causalorder.report.wording.effects import POPULATIONS, beyond_headline, effect_given, measure_label
from causalorder.report.wording.numbers import figure, joined, numbers, percent
from causalorder.runtime.names import listed

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SETS, _MOST_CONTRASTS, _MOST_NAMES = 12, 4, 100  # what fits in half a page
_SETS_PRINTED = 6  # keeps the answer on the screen
_LONGEST_LABEL = 66  # two lines beside the forest plot
_ASSUMED = "no effect, by assumption"


class EffectView(View):
    """One effect, or an analysis with several answers."""

    def __init__(self, result: Effect | EffectAnalysis) -> None:
        self.result = result
        self.analysis = result if isinstance(result, EffectAnalysis) else None
        self.effect = effect = result.headline if isinstance(result, EffectAnalysis) else result
        self.answers = [effect] if self.analysis is None else list(self.analysis.answers.values())
        self.title = f"The effect of {effect.treatment} on {effect.target}"
        self.roles = {effect.treatment: "Treatment", effect.outcome: "Outcome"}
        self.contrasts = effect.contrasts[:_MOST_CONTRASTS]
        self.shown = min(effect.n_sets, _SETS // len(self.contrasts))
        self.sets = effect.to_frame(most=self.shown).to_dict("records")
        self._drawn_sets = [row for row in self.sets if row["contrast"] == self.contrasts[0]]

    @cached_property
    def orders(self) -> OrdersView | None:
        """The orders behind the effect, if they came from scores."""
        if self.analysis is None or self.analysis.best_orders is None:
            return None
        plausible = self.analysis.orders if isinstance(self.analysis.orders, PlausibleOrders) else None
        return OrdersView(self.analysis.best_orders, plausible, self.roles)

    def page(self) -> Page:
        return composed([self.part()] if self.orders is None else [self.orders.part(leading=False), self.part()])

    def part(self) -> Part:
        """The effect's share of a page."""
        blocks: list[Block] = [
            self._estimand(),
            tables.inclusion(self.effect),
            self._picture(),
            self._answers_table(),
            self._about_answers(),
        ]
        if self._labels != [self._members(row["adjustment"]) for row in self._drawn_sets]:
            sets = self._sets_table("The adjustment sets that are drawn", self.shown)
            members = [row[:3] for row in sets.rows if row[0]]  # the plot has the estimates
            blocks.append(Table(sets.title, sets.headers[:3], sets.kinds[:3], members))
        effect = self.effect
        blocks += [tables.curve_picture(effect), tables.subgroups(effect), tables.side_by_side(effect)]
        return Part(
            sections=[Section("The effect", blocks)],
            checks=[self.checks(), tables.arms(effect), tables.balance(effect)],
            cautions=self.cautions(),
            methods=self.methods(),
            settings=self.settings(),
            title=self.title,
            lead=self.effect.headline,
            questions=self.questions(),
            packages=effect.estimator.packages,
        )

    def text(self) -> list[Section]:
        effect = self.effect
        answer: list[Block] = [
            effect.headline,
            self._estimand(),
            self._estimator(),
            tables.inclusion(effect),
            self._answers_table(),
            self._about_answers(),
        ]
        sets = (
            "Adjustment sets"
            if effect.n_sets <= _SETS_PRINTED
            else f"The heaviest of {effect.n_sets:,} adjustment sets"
        )
        return [
            Section(
                self.title, [*answer, tables.curve_table(effect), tables.subgroups(effect), tables.side_by_side(effect)]
            ),
            Section(sets, [self._sets_table("", _SETS_PRINTED)]),
            Section("What to check next", self.questions() if self.result.questions else []),
            Section("Checks", [self.checks(), tables.arms(effect)]),
        ]

    def brief(self) -> Page:
        questions = map(str, self.result.questions[:1])
        return brief_page(
            self.effect.headline,
            self._picture(),
            tables.subgroups(self.effect),
            tables.side_by_side(self.effect),
            *questions,
            cautions=self.cautions(),
        )

    def drawings(self) -> Drawings:
        curve: Drawings = (
            {} if self.effect.dose_response is None else {"dose-response": partial(tables.curve_figure, self.effect)}
        )
        return {"forest": self._forest} | curve | (self.orders.drawings() if self.orders else {})

    def cautions(self) -> list[str]:
        """The checks that weaken the headline."""
        return [check.text for check in beyond_headline(self.effect.checks)]

    def questions(self) -> list[Block]:
        """What to check next."""
        asked: list[Block] = []
        for question in self.result.questions:
            rows = []
            for answer in (question.before, question.after):
                shown = effect_given(answer)
                rows.append((f"{answer.early} comes before {answer.late}", percent(answer.share), shown, answer.line))
            headers = ["If", "Weight", "The effect becomes", "Add to the knowledge file"]
            note = f"Figures are for {question.contrast}." if len(self.effect.contrasts) > 1 else ""
            asked.append(Table(str(question), headers, "tnnc", rows, note))
        if self.effect.source.source == "given set":
            return []
        return asked or ["No single question about the order would move the estimate by much."]

    def checks(self) -> Bullets:
        """Every check, warnings first."""
        warnings = [check.text for check in self.result.checks if check.warning]
        return Bullets([check.text for check in self.effect.checks if not check.warning], warnings)

    def methods(self) -> list[str]:
        """How the effect was estimated."""
        effect = self.effect
        among = "" if effect.population == "all" else f", among {POPULATIONS[effect.population]},"
        opening = (
            f"The effect of {effect.treatment} on {effect.target}{among} was estimated from {effect.rows_used:,} rows"
        )
        if effect.n_sets == 1 and not effect.is_assumed:
            names = self.sets[0]["adjustment"]
            adjusted = f"adjusting for {listed(names, len(names))}" if names else "without adjustment"
            return [f"{opening}, {adjusted}.", self._estimator(), "The 95% interval assumes no unmeasured confounding."]
        presupposed = ""
        if effect.source.source in ("plausible orders", "allowed orders") and not effect.is_assumed:
            presupposed = f", and that {effect.treatment} precedes {effect.outcome}"
        drawn = ", of which a weighted draw was fitted" if any(one.draw_error for one in effect.summaries) else ""
        return [
            f"{opening}, once for each adjustment set from {effect.over} ({effect.n_sets:,} in all{drawn}).",
            self._estimator(),
            "The interval is the central 95% of the weighted mixture of the sets' sampling distributions, and assumes "
            f"no unmeasured confounding{presupposed}.",
        ]

    def settings(self) -> Settings:
        """What is needed to estimate it again."""
        chosen, usual = self.effect.method, Method()
        options = dict(vars(chosen))
        seed = options.pop("random_state")
        options = {name: v for name, v in options.items() if name == "estimator" or v != vars(usual)[name]}
        known = None if self.analysis is None or self.analysis.orders is None else self.analysis.orders.knowledge
        settings = {"Estimation": options_text(options), "Seed for estimation": str(seed)}
        return {**(knowledge_settings(known) if known else {}), **settings}

    def _picture(self) -> Picture:
        effect = self.effect
        fitted = self._drawn_sets
        held = percent(min(1, sum(row["weight"] for row in fitted)))
        note = joined(
            "A diamond spans an interval that allows for both sampling error and the choice of adjustment set. "
            "A square is one set, larger for more weight. The dashed line is no effect.",
            f"The {len(fitted)} heaviest of {effect.n_sets:,} sets are drawn, with {held} of the weight."
            if len(fitted) < effect.n_sets
            else "",
            f"Only the first {len(self.contrasts)} contrasts are drawn." if self.contrasts != effect.contrasts else "",
            "See the checks for a warning on another answer." if self.result.checks != effect.checks else "",
        )
        return Picture(self._forest(), "The effect under each adjustment set", note)

    def _forest(self) -> Figure:
        label = measure_label(self.effect, self.effect.measure)
        return figures.forest.draw(list(self._rows()), label, is_ratio=self.effect.leading_measure.is_ratio)

    def _rows(self) -> Iterator[figures.forest.Row | str]:
        for column, contrast in enumerate(self.contrasts):
            yield f"{self.effect.treatment}: {contrast}"
            for answer in self.answers:
                if answer.measure == self.effect.measure:
                    one = answer.summaries[column]
                    ends = (one.estimate, one.low, one.high)
                    yield figures.forest.Row(
                        f"Over {answer.over}",
                        _said(answer, *ends),
                        *ends,
                        "headline" if answer is self.effect else "answer",
                    )
            yield "Adjusted for"
            rows = [row for row in self.sets if row["contrast"] == contrast]
            for row, label in zip(rows, self._labels, strict=True):
                ends = (row["estimate"], row["low"], row["high"])
                text = _ASSUMED if row["outcome_first"] else figure(*ends)
                weight = percent(row["weight"]).replace("under ", "<").replace("over ", ">")
                yield figures.forest.Row(label, text, *ends, "set", row["weight"], weight)
            if len(rows) < self.effect.n_sets:
                one = self.effect.summaries[column]
                label = f"All {self.effect.n_sets:,} sets: the middle 95% of their estimates"
                text = " to ".join(numbers(one.order_low, one.order_high))
                yield figures.forest.Row(label, text, one.order_low, one.order_low, one.order_high, "range")

    @cached_property
    def _labels(self) -> list[str]:
        """Each set by its members or, if any list is long, by how it differs from the heaviest."""
        sets = [row["adjustment"] for row in self._drawn_sets]
        labels = [self._members(names) for names in sets]
        if max(map(len, labels)) <= _LONGEST_LABEL:
            return labels
        number, base = next(((k, names) for k, names in enumerate(sets, 1) if names is not None), (0, ()))
        for k, names in enumerate(sets, 1):
            if names is None or len(labels[k - 1]) <= _LONGEST_LABEL // 2:
                labels[k - 1] = f"Set {k}: {labels[k - 1]}"
                continue
            changes = [f"+\u00a0{v}" for v in names if v not in base] + [
                f"\u2212\u00a0{v}" for v in base if v not in names
            ]
            text = f"Set {k}: set {number} {' '.join(changes)}"
            labels[k - 1] = text if changes and len(text) <= _LONGEST_LABEL else f"Set {k}: {len(names):,} variables"
        return labels

    def _members(self, names: tuple[str, ...] | None) -> str:
        return f"({self.effect.outcome} comes first)" if names is None else listed(names, _MOST_NAMES) or "(nothing)"

    def _estimand(self) -> Block:
        return f"What is estimated: {self.effect.estimand[0].lower()}{self.effect.estimand[1:]}"

    def _estimator(self) -> str:
        return f"The estimator: {self.effect.methods[0].lower()}{self.effect.methods[1:]}"

    def _about_answers(self) -> str:
        if self.analysis is None:
            return ""
        terms = "The best orders and the MPDAG (the graph of the pairs' directions) take every score at its word."
        return joined("" if self.analysis.best is None else terms, *self.analysis.reasons.values())

    def _sets_table(self, title: str, most: int) -> Table:
        effect, rows = self.effect, []
        for position, row in enumerate(effect.to_frame(most=most).to_dict("records")):
            number, contrast = divmod(position, len(effect.contrasts))
            lead = (
                ["", "", ""]
                if contrast
                else [str(number + 1), percent(row["weight"]), self._members(row["adjustment"])]
            )
            shown = _ASSUMED if row["outcome_first"] else figure(row["estimate"], row["low"], row["high"])
            rows.append([*lead, f"{row['contrast']}: {shown}" if len(effect.contrasts) > 1 else shown])
        headers = ["Set", "Weight", "Adjusted for", f"{measure_label(effect, effect.measure)} (95% interval)"]
        return Table(title, headers, "nntn", rows)

    def _answers_table(self) -> Table:
        effect, rows = self.effect, []
        for answer in self.answers:
            for one in answer.summaries if answer is effect else answer.summaries[: len(answer.contrasts)]:
                rows.append(
                    (
                        answer.over.removeprefix("the ") if one is answer.summaries[0] else "",
                        f"{one.measure}, {one.contrast}",
                        _said(answer, one.estimate, one.low, one.high),
                        f"{one.sampling_error:.3g}",
                        f"{one.order_doubt:.3g}{'*' if one.sign_change else ''}",
                    )
                )
        if self.answers == [effect] and effect.source.source == "given set":
            headers = [measure_label(effect, "measure"), "Estimate (95% interval)", "Standard error"]
            logged = "A ratio's standard error is that of its logarithm." if effect.design.outcome.is_binary else ""
            return Table("The estimate", headers, "tnn", [row[1:4] for row in rows], logged)
        scale = ", on the log scale for a ratio" if any(one.is_ratio for one in effect.summaries) else ""
        note = joined(
            "More rows would shrink the sampling error; only knowing the order would shrink the order doubt.",
            f"Both are standard deviations{scale}.",
            "* The sign depends on the order." if any(answer.sign_change for answer in self.answers) else "",
        )
        title, doubts = "Two sources of uncertainty", ["Sampling error", "Order doubt"]
        if len(effect.summaries) == 1:
            headers = ["Over", f"{measure_label(effect, effect.measure)} (95% interval)", *doubts]
            return Table(title, headers, "tnnn", [(row[0], *row[2:]) for row in rows], note)
        return Table(
            title, ["Over", measure_label(effect, "measure"), "Estimate (95% interval)", *doubts], "ttnnn", rows, note
        )


def _said(answer: Effect, estimate: float, low: float, high: float) -> str:
    return _ASSUMED if answer.is_assumed else figure(estimate, low, high)
