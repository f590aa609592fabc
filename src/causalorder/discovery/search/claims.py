"""From a table to the graph that the search is willing to claim: choose a model, then withhold what does not hold."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from causalorder.data.table import DataTable
from causalorder.discovery.search import plain
from causalorder.discovery.search.directions import Rules, by_shape, decided_by_scores, directed, near
from causalorder.discovery.search.fit import Fit
from causalorder.discovery.search.insertion import search_by_insertion
from causalorder.discovery.search.misfit import FITS_PLAINLY
from causalorder.discovery.search.reading import Reading
from causalorder.discovery.search.stability import unstable
from causalorder.numerics.arrays import Flags, Floats, Indices
from causalorder.orders.margins import ahead
from causalorder.runtime.deadline import Deadline

_MISFIT_PER_ROW = 0.02
"""Near a variable that misfits, each row adds this much to the scores' weight, as it does to what misfit can gain."""
_TRIES_IN_A_RESAMPLE = 5  # enough to leave the starting order for a neighbouring one that fits better


class Choice(NamedTuple):
    """The fit that is used.

    Attributes:
        margins: The scores' margins that it was found with.
        misfit: The variables that misfit under its reading.
        given_up: The fit with curves, if that was given up for ranks.
    """

    fit: Fit
    margins: Floats
    misfit: Flags
    given_up: Fit | None


class Claims(NamedTuple):
    """What is drawn.

    Attributes:
        dag, order: Every edge, pointing as it does in a best order.
        by_data: The graph as the data and the knowledge alone direct it.
        graph: The same with the scores, and without the `withheld` directions. An undirected edge is True both ways.
        dropped: The best graph's edges that only made up for misfit.
    """

    dag: Flags
    order: Indices
    by_data: Flags
    graph: Flags
    withheld: Flags
    dropped: Flags


@dataclass(frozen=True)
class Search:
    """A learner's settings."""

    rules: Rules
    tries: int
    deadline: Deadline
    seed: int

    def choose(self, reading: Reading, margins: Floats) -> Choice:
        """Search, and again by rank if the model misfits, and again with more weight on the scores near misfit."""
        fit, given_up = self._fit(reading, margins), None
        if plain.is_widespread(fit) and reading.shapes.any():
            by_rank = self._fit(reading.plain(), margins)
            if plain.is_enough(by_rank, fit):
                fit, given_up = by_rank, fit
        misfit, doubted = fit.misfit, near(fit.dag, fit.misfit)
        if fit.found.finished and (doubted & fit.dag & (margins < 0)).any():
            margins = np.where(doubted, margins * (1 + _MISFIT_PER_ROW * reading.table.n_rows), margins)
            fit = self._fit(fit.reading, margins)
        return Choice(fit, margins, misfit | fit.misfit, given_up)

    def claims(self, choice: Choice, *, resample: bool) -> Claims:
        """The edges and arrows of that fit which hold."""
        (fit, margins, misfit, given_up), (_, allowed, required) = choice, self.rules
        dag, order, by_data, graph = directed(fit.score, fit.found, self.rules, margins, fit.reading.kinds)
        dropped = np.zeros_like(dag)
        if plain.is_widespread(fit) and not fit.reading.shapes.any():
            dropped = dag & plain.separable(fit, self.deadline) & ~required
            dag, graph = dag & ~dropped, graph & ~dropped & ~dropped.T

        claimed = graph & ~graph.T & allowed.T & ~(decided_by_scores(dag, margins) & (margins >= 0))
        unearned = (margins < 0) & (near(dag, misfit) | (fit.p_values < FITS_PLAINLY))
        withheld = claimed & (by_shape(fit.score, fit.found, misfit) | unearned)
        if resample:
            withheld |= self._unstable(claimed & ~withheld, choice, order)

        if given_up is not None:
            missed = plain.bends(given_up) & ahead(order) & allowed & ~dag
            withheld |= missed & allowed.T & (margins <= 0)
            dag, graph, dropped = dag | missed, graph | missed, dropped & ~missed
        return Claims(dag, order, by_data, graph | withheld.T, withheld, dropped)

    def _fit(self, reading: Reading, margins: Floats) -> Fit:
        precedence = self.rules.precedence
        return Fit.of(reading, margins, precedence=precedence, tries=self.tries, deadline=self.deadline, seed=self.seed)

    def _unstable(self, arrows: Flags, choice: Choice, order: Indices) -> Flags:
        reading, margins, deadline, seed = choice.fit.reading, choice.margins, self.deadline, self.seed

        def graph_of(rows: DataTable) -> Flags:
            score, precedence = reading.score(rows), self.rules.precedence
            found = search_by_insertion(
                score, precedence, margins, tries=_TRIES_IN_A_RESAMPLE, deadline=deadline, seed=seed, start=order
            )
            return directed(score, found, self.rules, margins, reading.kinds).graph

        return unstable(arrows, reading.table, graph_of, seed, deadline)
