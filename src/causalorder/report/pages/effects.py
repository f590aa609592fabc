"""An effect: the forest plot over adjustment sets, what to check next, and the checks."""

from collections.abc import Iterator, Mapping
from dataclasses import fields
from functools import cached_property
from typing import TYPE_CHECKING, Any

from matplotlib.figure import Figure

from causalorder.effects import Effect, EffectAnalysis, Method
from causalorder.effects.check import beyond_headline
from causalorder.effects.wording import figure, numbers, percent
from causalorder.report.blocks import Block, Bullets, Page, Picture, Section, Table, joined
from causalorder.report.figures.forest import Row, forest
from causalorder.report.pages.study import composed
from causalorder.report.pages.view import (
    Drawings,
    Settings,
    View,
    brief_page,
    knowledge_settings,
    options_text,
)
from causalorder.runtime.names import listed

if TYPE_CHECKING:
    from causalorder.report.pages.orders import OrdersView

_SETS, _MOST_CONTRASTS, _MOST_NAMES = 12, 4, 100
_LONGEST_LABEL = 66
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

    @cached_property
    def orders(self) -> "OrdersView | None":
        """The orders behind the effect, if they came from scores."""
        if self.analysis is None or self.analysis.best_orders is None:
            return None
        from causalorder.report.pages.orders import OrdersView

        return OrdersView(self.analysis.best_orders, self.analysis.orders, self.roles)

    def page(self) -> Page:
        return composed(self.orders, None, self, ())

    def brief(self) -> Page:
        questions = map(str, self.result.questions[:1])
        return brief_page(self.effect.headline, self._picture(), *questions, cautions=self.cautions())

    def drawings(self) -> Drawings:
        return {"forest": self._forest} | (self.orders.drawings() if self.orders else {})

    def cautions(self) -> list[str]:
        """The checks that weaken the headline."""
        return [check.text for check in beyond_headline(self.effect.checks)]

    def section(self) -> Section:
        """The estimand, the forest plot and the tables behind it."""
        reasons = [] if self.analysis is None else self.analysis.reasons.values()
        terms = "The best orders and the MPDAG (the graph of the pairs' directions) take every score at its word."
        blocks: list[Block] = [
            f"What is estimated: {self.effect.estimand[0].lower()}{self.effect.estimand[1:]}",
            self._picture(),
            self._answers_table(),
            joined(terms * bool(self.orders), *reasons),
        ]
        return Section("The effect", [*blocks, self._sets_table()])

    def questions(self) -> list[Block]:
        """What to check next."""
        tables: list[Block] = []
        for question in self.result.questions:
            rows = []
            for answer in (question.before, question.after):
                none = answer.low == answer.high in (0, 1)
                shown = "no effect" if none else figure(answer.estimate, answer.low, answer.high)
                rows.append((f"{answer.early} comes before {answer.late}", percent(answer.share), shown, answer.line))
            headers = ["If", "Weight", "The effect becomes", "Add to the knowledge file"]
            note = f"Figures are for {question.contrast}." * (len(self.effect.contrasts) > 1)
            tables.append(Table(str(question), headers, "tnnc", rows, note))
        return tables or ["No single question about the order would move the estimate by much."]

    def checks(self) -> Bullets:
        """Every check, warnings first."""
        warnings = [check.text for check in self.result.checks if check.warning]
        return Bullets([check.text for check in self.effect.checks if not check.warning], warnings)

    def methods(self) -> list[str]:
        """How the effect was estimated."""
        effect = self.effect
        return [
            f"The effect of {effect.treatment} on {effect.target} was estimated from {effect.rows_used:,} rows, once "
            f"for each adjustment set from {effect.over} ({effect.n_sets:,} in all"
            + ", of which a weighted draw was fitted" * any(summary.draw_error for summary in effect.summaries)
            + ").",
            f"The estimator: {effect.methods[0].lower()}{effect.methods[1:]}",
            "The interval is the central 95% of the weighted mixture of the sets' sampling distributions, and assumes "
            "no unmeasured confounding.",
        ]

    def settings(self) -> Settings:
        """What is needed to estimate it again."""
        chosen, usual = self.effect.method, Method()
        options = {field.name: getattr(chosen, field.name) for field in fields(chosen)}
        seed = options.pop("random_state")
        options = {name: v for name, v in options.items() if name == "estimator" or v != getattr(usual, name)}
        known = getattr(self.analysis and self.analysis.orders, "knowledge", None)
        settings = {"Estimation": options_text(options), "Seed for estimation": str(seed)}
        return {**(knowledge_settings(known) if known else {}), **settings}

    def _picture(self) -> Picture:
        effect = self.effect
        fitted = [row for row in self.sets if row["contrast"] == self.contrasts[0]]
        held = percent(min(1, sum(row["weight"] for row in fitted)))
        note = joined(
            "A diamond spans an interval that allows for both sampling error and the choice of adjustment set. "
            "A square is one set, larger for more weight. The dashed line is no effect.",
            f"The {len(fitted)} heaviest of {effect.n_sets:,} sets are drawn, with {held} of the weight."
            * (len(fitted) < effect.n_sets),
            f"Only the first {len(self.contrasts)} contrasts are drawn." * (self.contrasts != effect.contrasts),
            "See the checks for a warning on another answer." * (self.result.checks != effect.checks),
        )
        return Picture(self._forest(), "The effect under each adjustment set", note)

    def _forest(self) -> Figure:
        return forest(list(self._rows()), self.effect.measure, self.effect.of_event)

    def _rows(self) -> Iterator[Row | str]:
        for column, contrast in enumerate(self.contrasts):
            yield f"{self.effect.treatment}: {contrast}"
            for answer in self.answers:
                if answer.measure == self.effect.measure:
                    one = answer.summaries[column]
                    ends = (one.estimate, one.low, one.high)
                    yield Row(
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
                yield Row(label, text, *ends, "set", row["weight"], weight)
            if len(rows) < self.effect.n_sets:
                one = self.effect.summaries[column]
                label = f"All {self.effect.n_sets:,} sets: the middle 95% of their estimates"
                text = " to ".join(numbers(one.order_low, one.order_high))
                yield Row(label, text, one.order_low, one.order_low, one.order_high, "range")

    @cached_property
    def _labels(self) -> list[str]:
        """Each set by its members or, if any list is long, by how it differs from the heaviest."""
        sets = [row["adjustment"] for row in self.sets if row["contrast"] == self.contrasts[0]]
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

    def _sets_table(self) -> Block:
        rows: list[Mapping[Any, Any]] = [row for row in self.sets if row["contrast"] == self.contrasts[0]]
        members = [self._members(row["adjustment"]) for row in rows]
        if members == self._labels:
            return ""
        cells = [(str(k), percent(row["weight"]), members[k - 1]) for k, row in enumerate(rows, 1)]
        return Table("The adjustment sets that are drawn", ["Set", "Weight", "Adjusted for"], "nnt", cells)

    def _answers_table(self) -> Table:
        ratios = any(summary.is_ratio for summary in self.effect.summaries)
        rows = [
            (
                answer.over.removeprefix("the ") * (one is answer.summaries[0]),
                f"{one.measure}, {one.contrast}",
                _said(answer, one.estimate, one.low, one.high),
                f"{one.sampling_error:.3g}",
                f"{one.order_doubt:.3g}" + "*" * one.sign_change,
            )
            for answer in self.answers
            for one in answer.summaries[: None if answer is self.effect else len(answer.contrasts)]
        ]
        note = joined(
            "More rows would shrink the sampling error; only knowing the order would shrink the order doubt.",
            f"Both are standard deviations{', on the log scale for a ratio' * ratios}.",
            "* The sign depends on the order." * any(answer.sign_change for answer in self.answers),
        )
        title = "Two sources of uncertainty"
        headers = ["Over", f"Measure{self.effect.of_event}", "Estimate (95% interval)", "Sampling error", "Order doubt"]
        if len(self.effect.summaries) == 1:
            measure = self.effect.measure.capitalize() + self.effect.of_event
            headers = [headers[0], f"{measure} (95% interval)", *headers[3:]]
            return Table(title, headers, "tnnn", [(row[0], *row[2:]) for row in rows], note)
        return Table(title, headers, "ttnnn", rows, note)


def _said(answer: Effect, estimate: float, low: float, high: float) -> str:
    return _ASSUMED if answer.outcome_first > 1 - 1e-12 else figure(estimate, low, high)
