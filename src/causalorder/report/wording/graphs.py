"""Sentences about learned graphs, and for the learners' checks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING

from causalorder.graphs.graph import CONFLICT
from causalorder.report.wording.numbers import arrow, arrows
from causalorder.runtime.audience import option
from causalorder.runtime.check import Check
from causalorder.runtime.names import counted, listed

if TYPE_CHECKING:
    from causalorder.discovery.learner import Learner
    from causalorder.discovery.ordered_pc import OrderedPC


def learner(fitted: Learner) -> str:
    """What was found."""
    kinds = Counter(CONFLICT if edge.note == CONFLICT else edge.kind for edge in fitted.causal_graph_.edges)
    labels = {"directed": "oriented", "undirected": "undetermined", CONFLICT: "in conflict"}
    parts = listed(f"{kinds[kind]:,} {word}" for kind, word in labels.items() if kinds[kind])
    rows = f" in {fitted.rows_used_:,} rows" if fitted.rows_used_ else ""
    return (
        f"{type(fitted).__name__} found {counted(kinds.total(), 'edge')} among "
        f"{counted(fitted.n_features_in_, 'variable')}{rows}{': ' if parts else ''}{parts}."
    )


def ordered_pc(fitted: OrderedPC) -> str:
    """The same, with how many graphs that leaves."""
    if fitted.n_graphs_ == 1:
        return learner(fitted)
    number = counted(fitted.n_graphs_, "distinct graph")
    return f"{learner(fitted)} The orders give {'at least ' if fitted.sampling_error_ else ''}{number}."


def _sets(check: Check) -> str:
    return f"sets of up to {counted(int(check.figures['depth']), 'variable')}"


def _depth(check: Check) -> str:
    limit = f"{option('max_depth')} allows" if check.about["limit"] == "max_depth" else "the rows allow"
    return f"Edges were tested given {_sets(check)}, which is all that {limit}, so some may be indirect."


def _against_the_tests(check: Check) -> str:
    shown = listed((f"{x} {arrow()} {middle} {arrow('<-')} {y}" for x, middle, y in check.about["colliders"]), 4)
    return (
        f"The data contradict the knowledge, which was followed: the tests point to {shown}. "
        "A missed edge or a hidden common cause can also do this."
    )


SENTENCES: dict[str, Callable[[Check], str]] = {
    "columns/set aside": lambda c: (
        f"The column {c.about['column']!r} was set aside as {c.about['as']}; declare its type to use it."
    ),
    "columns/without scores": lambda c: f"Columns without scores were not used: {listed(c.about['columns'])}.",
    "columns/misfit": lambda c: (
        f"The noise of {listed(c.about['columns'])} depends on the causes, against the search's model. Near there, "
        "curves and the shape of noise direct no edge, and an arrow that goes against a score is shown undirected."
    ),
    "arrows withheld": lambda c: (
        "Shown undirected, because the direction rests on misfit or does not survive resampling: "
        f"{arrows(map(sorted, c.about['arrows']), '--')}."
    ),
    "edges dropped": lambda c: (
        "Left out, because the model misfits there and a few neighbours account for the association: "
        f"{arrows(map(sorted, c.about['edges']), '--')}."
    ),
    "columns/by rank": lambda c: (
        f"Read by rank, since their values are far from Gaussian: {listed(c.about['columns'])}."
    ),
    "columns/all by rank": lambda c: "Every amount was read by rank, since curves misfit and explain little more.",
    "columns/as amounts": lambda c: (
        f"The values of {listed(c.about['columns'])} were read as amounts, not as categories."
    ),
    "blanks/dropped": lambda c: (
        f"{c.figures['dropped']:,} of {c.figures['rows']:,} rows were dropped for missing cells in "
        f"{listed(c.about['columns'])}."
    ),
    "blanks/by test": lambda c: (
        f"{counted(int(c.figures['cells']), 'missing cell')} in {listed(c.about['columns'])}: each test used the rows "
        f"that are complete for its own variables ({c.figures['complete']:,} of {c.figures['rows']:,} rows are "
        "complete in all)."
    ),
    "time/resamples": lambda c: (
        f"The time limit cut short {c.figures['resamples']:,} of the resamples, so their shares may not repeat."
    ),
    "time/search": lambda c: (
        f"The search stopped at its time limit of {c.figures['seconds']:g} s, so this is the best graph so far; "
        "allow more time."
    ),
    "time/tests": lambda c: (
        f"The search could not finish within the time limit. Edges were tested given {_sets(c)}, so some may be "
        "indirect, and some directions may be missing; raise the limit or give knowledge."
    ),
    "time/notears": lambda c: (
        f"NOTEARS did not converge within its time limit of {c.figures['seconds']:g} s; allow more."
    ),
    "few rows/search": lambda c: (
        f"With {c.figures['rows']:,} rows, a variable's parents may use at most "
        f"{counted(int(c.figures['coefficients']), 'coefficient')}, and only strong edges can be found."
    ),
    "few rows/tests": lambda c: (
        f"There are only {c.figures['rows']:,} rows for {c.figures['variables']:,} variables, so weak edges may be "
        f"missing. Conditioning went to {_sets(c)}, and cannot pass {c.figures['deepest']:,}."
    ),
    "few rows/notears": lambda c: (
        f"With {c.figures['rows']:,} rows for {c.figures['variables']:,} variables, the penalty l1 chooses among "
        "graphs that fit equally well, so expect false edges."
    ),
    "scores overruled": lambda c: (
        f"The data overruled the scores on {counted(len(c.about['arrows']), 'edge')}: {arrows(c.about['arrows'])}."
    ),
    "knowledge/against the fit": lambda c: (
        f"The data contradict the knowledge, which was followed: they favour {arrows(c.about['arrows'], most=4)}."
    ),
    "knowledge/against the tests": _against_the_tests,
    "knowledge/closes a cycle": lambda c: (
        f"Left out, because the only direction the knowledge allows closes a cycle: {arrows(c.about['arrows'])}."
    ),
    "knowledge/unsupported": lambda c: (
        f"Required by the knowledge, though the tests would have removed it: {arrows(c.about['arrows'])}."
    ),
    "tests/not computed": lambda c: (
        "Some tests could not be computed, for lack of rows or of variation, and so removed no edge: "
        f"{arrows(c.about['pairs'], '--')}."
    ),
    "tests/in conflict": lambda c: (
        f"The tests conflict on the direction of {arrows(c.about['pairs'], '--')}; "
        "a missed edge or a hidden common cause can do this."
    ),
    "tests/depth": _depth,
    "notears/not converged": lambda c: (
        f"NOTEARS did not converge: its constraint is {c.figures['constraint']:.2g} rather than 0."
    ),
    "notears/no edges": lambda c: (
        f"No weight reached the threshold of {c.figures['threshold']:g}, which does not show that the variables are "
        f"unrelated; to find weaker edges, lower {option('threshold')} and {option('l1')}."
    ),
    "notears/undecidable": lambda c: (
        f"The correlations fit either direction of {arrows(c.about['arrows'])} equally well."
    ),
    "notears/units": lambda c: "The columns were not standardised, so other units would give another graph.",
    "orders/found anew": lambda c: (
        "The orders were found anew, because the knowledge needs "
        f"{listed((f'{a} before {b}' for a, b in c.about['pairs']), 4)}."
    ),
    "orders/not counted": lambda c: (
        f"{c.about['orders'].summary()} Some edges on which the best orders agree may be undirected."
    ),
    "graph/refused": lambda c: f"No graph was learned. {c.about['error']}",
    "graph/unmeasured": lambda c: f"Not in the data, and so not in the graph: {listed(c.about['variables'])}.",
}
