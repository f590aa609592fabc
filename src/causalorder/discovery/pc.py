"""The PC algorithm: a graph from tests of conditional independence (Spirtes, Glymour and Scheines 2000)."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd

from causalorder.answers.knowledge import Knowledge, Pair, checked_knowledge
from causalorder.data.frames import as_frame
from causalorder.data.table import DataTable
from causalorder.discovery.colliders import find_colliders
from causalorder.discovery.independence.choice import TestSetting, chosen_test
from causalorder.discovery.learner import Learner
from causalorder.discovery.orientation import break_forced_cycles, orient
from causalorder.discovery.skeleton import SeparatingSets, Skeleton
from causalorder.graphs.graph import CONFLICT, REQUIRED, CausalGraph, Edge
from causalorder.runtime.arguments import checked_number, checked_whole, seconds_allowed
from causalorder.runtime.check import Check
from causalorder.runtime.names import checked_names


class SkeletonLearner(Learner):
    """A learner whose edges come from PC's tests.

    Attributes:
        test_: The name of the test that was used.
        separating_sets_: For each pair that a test separated, the conditioning set.
        untested_: For each edge that some test could not judge, the number of such tests.
        depth_: The size of the largest conditioning sets that were tried on edges.
        n_tests_: The number of tests.
    """

    _reads_missing_cells = True

    test_: str
    separating_sets_: SeparatingSets
    untested_: dict[Pair, int]
    depth_: int
    n_tests_: int

    def __init__(
        self,
        alpha: float = 0.01,
        knowledge: Knowledge | None = None,
        *,
        test: TestSetting = "auto",
        column_types: Mapping[str, str] | str | None = None,
        max_depth: int | None = None,
        time_limit: float | None = 60,
    ) -> None:
        self.alpha = alpha
        self.knowledge = knowledge
        self.test = test
        self.column_types = column_types
        self.max_depth = max_depth
        self.time_limit = time_limit

    def to_dict(self) -> dict[str, Any]:
        """The result as JSON values. Empty separating sets, which may be most pairs, are left out."""
        return super().to_dict() | {
            "test": self.test_,
            "alpha": self.alpha,
            "tests": self.n_tests_,
            "depth": self.depth_,
            "separating_sets": [
                {"pair": list(pair), "given": sorted(given)} for pair, given in self.separating_sets_.conditional()
            ],
            "untested": [{"pair": list(pair), "tests": tests} for pair, tests in self.untested_.items()],
        }

    def _skeleton(self, table: DataTable, knowledge: Knowledge) -> Skeleton:
        """Find the edges."""
        alpha = checked_number("alpha", self.alpha, 0, 1, inclusive=False)
        seconds = seconds_allowed(self.time_limit)
        depth = sys.maxsize if self.max_depth is None else checked_whole("max_depth", self.max_depth, 0)
        test, names = chosen_test(self.test, table), table.names
        skeleton = Skeleton(test, names, knowledge, alpha=alpha, max_depth=depth, time_limit=seconds)
        if cyclic := break_forced_cycles(skeleton):
            self.checks_.append(Check("knowledge/closes a cycle", about={"arrows": _named(names, cyclic)}))
        return skeleton

    def _describe(self, skeleton: Skeleton, table: DataTable) -> None:
        """Set the attributes and notes on the tests, once all have been made."""
        names = table.names
        self.test_, self.depth_, self.n_tests_ = skeleton.test.name, skeleton.depth, skeleton.tests
        self.timed_out_ = skeleton.stopped_by == "time"
        self.separating_sets_ = SeparatingSets(skeleton)
        untested = np.argwhere(skeleton.adjacent & (skeleton.failures > 0)).tolist()
        self.untested_ = {(names[x], names[y]): int(skeleton.failures[x, y]) for x, y in untested}
        self.checks_ += _search_checks(skeleton, table)
        if untested:
            self.checks_.append(Check("tests/not computed", about={"pairs": _named(names, untested)}))


class PC(SkeletonLearner):
    """Learn the edges, and those directions that independence tests can decide.

    It assumes no hidden common causes and no cycles. No result depends on the order of rows or columns.

    Args:
        alpha: An edge is removed when a test's p-value is above this.
        knowledge: Binds the result, and keeps later variables out of conditioning sets.
        test: "fisher-z", "g-squared", "mixed", "kernel", or "auto", which follows the column types. Or a function
            ``(data, x, y, given) -> p-value``. Or a DAG as a `CausalGraph`, whose d-separations then answer.
        column_types: "continuous" or "discrete", by name or for all columns. The rest are inferred.
        max_depth: The largest set that may separate two variables.
        time_limit: Seconds after which no larger sets are tried. `timed_out_` and a note then say so.

    >>> truth = CausalGraph(edges=[("rain", "wet"), ("hose", "wet"), ("wet", "slip")])
    >>> [str(edge) for edge in PC(test=truth).fit().causal_graph_.edges]
    ['hose -> wet', 'rain -> wet', 'wet -> slip']
    """

    method = "pc"

    def fit(self, X: Any = None, y: None = None) -> Self:
        """Learn from `X`. An oracle needs none; if it is given one, only those columns are observed."""
        if not isinstance(self.test, CausalGraph):
            return super().fit(X)
        names = self.test.nodes if X is None else checked_names(as_frame(X).columns, "the data")
        table = DataTable(pd.DataFrame(np.zeros((0, len(names))), columns=list(names)), {}, {})
        return self.fit_table(table, checked_knowledge(self.knowledge, names, "the oracle's variables"))

    def _learn(self, table: DataTable, knowledge: Knowledge) -> CausalGraph:
        skeleton = self._skeleton(table, knowledge)
        skeleton.improve_separating_sets()
        found, names = orient(skeleton, find_colliders(skeleton)), table.names
        self._describe(skeleton, table)
        if len(found.overruled):
            self.checks_.append(
                Check("knowledge/against the tests", about={"colliders": _named(names, found.overruled)})
            )
        if found.conflicts.any():
            pairs = _named(names, np.argwhere(np.triu(found.conflicts)))
            self.checks_.append(Check("tests/in conflict", about={"pairs": pairs}))
        edges = []
        for a, b in np.argwhere(found.pdag).tolist():
            note = REQUIRED if skeleton.required[a, b] else CONFLICT if found.conflicts[a, b] else None
            edges.append(Edge(names[a], names[b], "undirected" if found.pdag[b, a] else "directed", note=note))
        return CausalGraph(names, edges)


def _named(names: Sequence[str], groups: Iterable[Iterable[int]]) -> list[tuple[str, ...]]:
    return [tuple(names[i] for i in group) for group in groups]


def _search_checks(skeleton: Skeleton, table: DataTable) -> Iterator[Check]:
    depth = {"depth": skeleton.depth}
    if table.missing:
        figures = {"cells": sum(table.missing.values()), "complete": table.complete().n_rows, "rows": table.n_rows}
        yield Check("blanks/by test", figures=figures, about={"columns": list(table.missing)})
    if skeleton.stopped_by == "time":
        yield Check("time/tests", True, depth)
    elif skeleton.stopped_by:
        yield Check("tests/depth", figures=depth, about={"limit": skeleton.stopped_by})
    if 0 < table.n_rows <= len(table.names):
        sizes = {
            "rows": table.n_rows,
            "variables": len(table.names),
            "deepest": min(skeleton.test.deepest, table.n_rows),
        }
        yield Check("few rows/tests", figures=depth | sizes)
    if (unsupported := skeleton.required & (skeleton.sizes >= 0)).any():
        yield Check("knowledge/unsupported", about={"arrows": _named(table.names, np.argwhere(unsupported))})
