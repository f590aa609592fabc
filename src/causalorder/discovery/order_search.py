"""Learn a graph by searching over orders, each scored by the data and, if there are any, by a model's pair scores."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from causalorder.answers.knowledge import Knowledge
from causalorder.answers.scores import PairScores
from causalorder.data.table import DataTable
from causalorder.discovery.learner import Learner
from causalorder.discovery.search.claims import Choice, Claims, Search
from causalorder.discovery.search.directions import DECISIVE, Rules, cells, decided_by_data
from causalorder.discovery.search.fit import Fit
from causalorder.discovery.search.insertion import search_by_insertion
from causalorder.discovery.search.reading import Reading
from causalorder.errors import InputError
from causalorder.graphs.graph import REQUIRED, WITHHELD, CausalGraph, Edge
from causalorder.numerics.arrays import Floats, named_pairs
from causalorder.orders.margins import Problem
from causalorder.runtime.arguments import checked_number, seconds_allowed
from causalorder.runtime.check import Check
from causalorder.runtime.deadline import Deadline
from causalorder.scoring.features import most_features


@dataclass(frozen=True)
class Overruled:
    """An arrow of the graph that the scores would have the other way.

    Attributes:
        margin: By how much the score for `effect` causing `cause` is the higher.
        by: "data" if the data alone, with any knowledge, direct the edge; "data and other scores" otherwise.
    """

    cause: str
    effect: str
    margin: float
    by: str


class OrderSearch(Learner):
    """Find the order whose best graph has the best BIC, plus the order's pair scores if there are any.

    It assumes no hidden common causes and no cycles. Continuous, discrete and mixed columns are all read. A continuous
    parent enters as a line or as a small spline, whichever BIC prefers. An edge stays undirected unless the data, the
    knowledge or the scores decide it. The search is exact for few variables, and moves one variable at a time for many.

    Args:
        scores: Pair scores, which also choose the columns to use. The data can overrule them.
        knowledge: Binds the result. The data cannot overrule it, but a note says where they disagree.
        linear: Assume straight lines and Gaussian noise. This is several times faster.
        text_weight: The log likelihood that one unit of pair score is worth. By default it is the trust that plausible
            orders put in answers that data dispute. Scores whose margins exceed 1 are first scaled down to that.
        penalty: Multiplies BIC's penalty. More gives fewer edges.
        effort: Multiplies the number of vain attempts to leave a local optimum after which an inexact search stops.
        column_types: "continuous" or "discrete", by name or for all columns. The rest are inferred.
        time_limit: Seconds after which the best graph so far is returned. `timed_out_` and a note then say so.
        random_state: The seed of those attempts.

    Attributes:
        order_: One best order found. Others may be as good.
        overruled_: The arrows that go against the scores, largest margin first.
        text_weight_: The weight that the scores had.
        curved_: The ``(cause, effect)`` pairs that were fitted by a spline.
        ranked_: The columns that were read by rank, because they are skewed or have outliers or a floor; all
            continuous ones, if the model misfits.
        misfit_: The columns whose noise depends on their parents. Near them the data do not overrule the scores.
        withheld_: The best graph's arrows that are shown undirected, because they rest on misfit or on chance.
        exact_: Whether every order was considered.
        timed_out_: Whether the time limit cut the search short.

    >>> from causalorder.simulate import simulate
    >>> data = simulate([("rain", "wet"), ("hose", "wet"), ("wet", "slip")]).data
    >>> [str(edge) for edge in OrderSearch().fit(data).causal_graph_.edges]
    ['hose -> wet', 'rain -> wet', 'wet -> slip']
    """

    method = "search"

    def __init__(
        self,
        scores: PairScores | pd.DataFrame | None = None,
        knowledge: Knowledge | None = None,
        *,
        linear: bool = False,
        text_weight: float | None = None,
        penalty: float = 1.0,
        effort: float = 1,
        column_types: Mapping[str, str] | str | None = None,
        time_limit: float | None = 60,
        random_state: int = 0,
    ) -> None:
        self.scores = scores
        self.knowledge = knowledge
        self.linear = linear
        self.text_weight = text_weight
        self.penalty = penalty
        self.effort = effort
        self.column_types = column_types
        self.time_limit = time_limit
        self.random_state = random_state

    def checked_input(self, data: Any) -> tuple[DataTable, Knowledge, list[Check]]:
        """As for any learner, adding the knowledge that came with the scores."""
        table, known, checks = super().checked_input(data)
        return table, known if self.scores is None else PairScores.from_frame(self.scores).settled(known)[1], checks

    def to_dict(self) -> dict[str, Any]:
        """The result as JSON values."""
        return super().to_dict() | {
            "order": list(self.order_),
            "overruled": [asdict(arrow) for arrow in self.overruled_],
            "text_weight": self.text_weight_,
            "curved": [list(pair) for pair in self.curved_],
            "ranked": list(self.ranked_),
            "misfit": list(self.misfit_),
            "withheld": [list(pair) for pair in self.withheld_],
            "exact": self.exact_,
            "timed_out": self.timed_out_,
        }

    def answers(self) -> PairScores | None:
        """The scores, if there are any."""
        return None if self.scores is None else PairScores.from_frame(self.scores)

    def _learn(self, table: DataTable, knowledge: Knowledge) -> CausalGraph:
        names = table.names
        deadline = Deadline.after(self.time_limit)
        tries = math.ceil(checked_number("effort", self.effort, 0, 1e6) * max(len(names), 60) / 2)
        seed = int(checked_number("random_state", self.random_state, 0, 2**64))
        preferred, margins = self._margins(knowledge, len(names))
        rules = Rules(knowledge.precedence(names), knowledge.allowed_edges(names), knowledge.required_edges(names))
        penalty = checked_number("penalty", self.penalty, 0, 1e6, inclusive=False)
        if not isinstance(self.linear, bool | np.bool_):
            raise InputError(f"linear must be True or False, not {self.linear!r}.")
        search = Search(rules, tries, deadline, seed)
        choice = search.choose(Reading.of(table, knowledge, penalty, deadline, linear=self.linear), margins)
        claims = search.claims(choice, resample=not (self.linear or self._is_resample))
        self.timed_out_ = deadline.passed or not choice.fit.found.finished
        self._record(names, choice, claims, np.where(rules.allowed.T, preferred, 0))
        self._add_checks(table, choice, claims)
        if rules.precedence.any() and not self.timed_out_:
            self._compare_with_knowledge(names, choice.fit, rules, deadline)
        edges = [
            Edge(names[a], names[b], "undirected" if claims.graph[b, a] else "directed", note=note)
            for a, b in cells(claims.dag)
            for note in [REQUIRED if rules.required[a, b] else WITHHELD if claims.withheld[a, b] else None]
        ]
        return CausalGraph(names, edges)

    def _record(self, names: Sequence[str], choice: Choice, claims: Claims, preferred: Floats) -> None:
        """Set the results. `preferred` are the scores' margins on the pairs that the knowledge leaves open."""
        self.ranked_, self.exact_ = choice.fit.reading.ranked, choice.fit.exact
        self.misfit_ = tuple(compress(names, choice.misfit | (choice.given_up or choice.fit).misfit))
        self.withheld_ = named_pairs(names, claims.withheld)
        self.curved_ = named_pairs(names, choice.fit.curves & claims.dag)
        self.order_ = tuple(names[i] for i in claims.order.tolist())
        against = [
            Overruled(names[a], names[b], float(-preferred[a, b]), by)
            for a, b in cells(claims.graph & ~claims.graph.T & (preferred < 0))
            for by in ["data and other scores" if claims.by_data[b, a] else "data"]
        ]
        self.overruled_ = tuple(sorted(against, key=lambda arrow: -arrow.margin))

    def _margins(self, knowledge: Knowledge, size: int) -> tuple[Floats, Floats]:
        """By how much the scores prefer row before column: in their own units, and in BIC's."""
        preferred, weight = np.zeros((size, size)), 0.0
        if self.scores is not None:
            problem = Problem.of(self.scores, knowledge)
            preferred, weight = np.ascontiguousarray(problem.answers), problem.trust.in_dispute
        scaled = preferred / (largest := max(np.abs(preferred).max(), 1.0))
        weight = weight * largest if self.text_weight is None else self.text_weight
        self.text_weight_ = checked_number("text_weight", weight, 0, 1e6)
        return preferred, 2 * self.text_weight_ * scaled

    def _add_checks(self, table: DataTable, choice: Choice, claims: Claims) -> None:
        fit = choice.fit
        if self.overruled_:
            arrows = [(arrow.cause, arrow.effect) for arrow in self.overruled_]
            self.checks_.append(Check("scores overruled", about={"arrows": arrows}))
        if self.misfit_:
            self.checks_.append(Check("columns/misfit", about={"columns": self.misfit_}))
        if self.withheld_:
            self.checks_.append(Check("arrows withheld", about={"arrows": self.withheld_}))
        if dropped := named_pairs(table.names, claims.dropped):
            self.checks_.append(Check("edges dropped", about={"edges": dropped}))
        if choice.given_up is not None:
            self.checks_.append(Check("columns/all by rank"))
        elif self.ranked_:
            self.checks_.append(Check("columns/by rank", about={"columns": self.ranked_}))
        if self.timed_out_:
            self.checks_.append(Check("time/search", True, {"seconds": seconds_allowed(self.time_limit)}))
        most = most_features(table.n_rows)
        if table.n_rows <= len(table.names) or (fit.found.terms @ np.diff(fit.score.model.starts)).max() >= most:
            self.checks_.append(Check("few rows/search", figures={"rows": table.n_rows, "coefficients": most}))

    def _compare_with_knowledge(self, names: Sequence[str], fit: Fit, rules: Rules, deadline: Deadline) -> None:
        """Note the arrows that the data would draw against the knowledge's orderings, were they free to."""
        score, found, no_scores = fit.score, fit.found, np.zeros(rules.required.shape)
        free = search_by_insertion(score, rules.required, no_scores, tries=0, deadline=deadline, start=found.order)
        if free.finished and free.cost < found.cost - DECISIVE / 5:
            graph = decided_by_data(score, score.dag(free.terms), ~rules.required.T)
            if arrows := named_pairs(names, graph & ~graph.T & rules.precedence.T):
                self.checks_.append(Check("knowledge/against the fit", about={"arrows": arrows}))
