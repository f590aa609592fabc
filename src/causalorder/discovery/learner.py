"""What the four learners share: checking the data and the knowledge, and presenting the graph."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator

from causalorder.answers.knowledge import Knowledge, checked_knowledge
from causalorder.data.table import DataTable, as_frame
from causalorder.discovery.bootstrap import EdgeFrequencies, check_settings, edge_frequencies, on_cluster
from causalorder.errors import InputError
from causalorder.graphs.graph import CausalGraph
from causalorder.runtime.display import Displayable
from causalorder.runtime.names import counted, listed

FEWEST_ROWS = 5


class Learner(Displayable, BaseEstimator):
    """A scikit-learn estimator that learns a graph. A subclass takes `knowledge` and `column_types`, and has `_learn`.

    Attributes:
        causal_graph_: The graph.
        adjacency_matrix_: The graph as a 0/1 DataFrame in the data's column order. Row causes column, and an edge
            that is not directed is 1 both ways.
        column_types_: "continuous" or "discrete" for each variable.
        set_aside_: Columns that were not taken as variables, each with the reason.
        rows_used_: The number of rows that were read.
        knowledge_: All the knowledge that bound the search.
        timed_out_: Whether the time limit cut the search short. `_learn` sets it.
        bootstrap_: What `bootstrap` found, or None.
        notes_: Sentences on what a reader of the graph should know.
    """

    method: ClassVar[str]
    """The name that ``causalorder discover --method`` takes."""

    _reads_missing_cells: ClassVar[bool] = False
    """Otherwise rows with a missing cell are dropped before `_learn`."""

    knowledge: Knowledge | None
    column_types: Mapping[str, str] | str | None

    def fit(self, X: Any, y: None = None) -> Self:
        """Learn from `X`, a pandas or Polars DataFrame or an array, with one row for each observation."""
        return self.fit_table(*self.checked_input(X))

    def checked_input(self, data: Any) -> tuple[DataTable, Knowledge, list[str]]:
        """The table to learn from, the knowledge that binds it, and notes on what was left out."""
        frame = as_frame(data)
        known = checked_knowledge(self.knowledge, frame.columns.tolist(), "the data")
        variables = self._variables()
        table = DataTable.of(frame, columns=variables, column_types=self.column_types, keep=known.names)
        notes = [
            f"The column {name!r} was set aside as {reason}; declare its type to use it."
            for name, reason in table.set_aside.items()
        ]
        if variables is not None and (unused := sorted(set(frame.columns) - set(variables))):
            notes.append(f"Columns without scores were not used: {listed(unused)}.")
            known = known.restricted_to(table.names)
        if not table.names:
            raise InputError("The data have no column that can be a variable; give measurements, or declare types.")
        if (gaps := table.missing) and not self._reads_missing_cells:
            rows, table = table.n_rows, table.complete()
            notes.append(f"{rows - table.n_rows:,} of {rows:,} rows were dropped for missing cells in {listed(gaps)}.")
        if table.n_rows < FEWEST_ROWS:
            fix = f"leave out a column with many gaps, such as {max(gaps, key=gaps.__getitem__)!r}" if gaps else None
            raise InputError(
                f"The data have {table.n_rows} usable rows and at least {FEWEST_ROWS} are needed; {fix or 'give more'}."
            )
        table.check_informative()
        return table, known, notes

    def fit_table(self, table: DataTable, knowledge: Knowledge, notes: Sequence[str] = ()) -> Self:
        """Learn from what `checked_input` gave, or from a resample of it, in which a column may be constant."""
        self.notes_ = list(notes)
        self.knowledge_ = knowledge
        self.timed_out_ = False
        self.bootstrap_: EdgeFrequencies | None = None
        self.causal_graph_ = self._learn(table, knowledge)
        self.adjacency_matrix_ = self.causal_graph_.to_frame(table.columns)
        self.column_types_ = {name: table.types[name] for name in table.columns}
        self.set_aside_ = dict(table.set_aside)
        self.rows_used_ = table.n_rows
        self.feature_names_in_ = np.array(table.columns, dtype=object)
        self.n_features_in_ = len(table.columns)
        return self

    def bootstrap(
        self,
        X: Any,
        n_resamples: int = 100,
        *,
        random_state: int = 0,
        n_jobs: int | None = None,
        scheduler: str | None = None,
    ) -> EdgeFrequencies:
        """Fit to `X`, then to resamples of its rows, and count how often each edge and direction appears.

        `n_jobs` is the number of joblib workers, and `scheduler` the address of a Dask cluster to use instead.
        """
        check_settings(n_resamples, random_state, n_jobs)
        table, knowledge, notes = self.checked_input(X)
        with on_cluster(scheduler):
            self.fit_table(table, knowledge, notes)
            self.bootstrap_ = edge_frequencies(self, table, knowledge, n_resamples, random_state, n_jobs)
        if late := self.bootstrap_.timed_out:
            self.notes_.append(f"The time limit cut short {late:,} of the resamples, so their shares may not repeat.")
        return self.bootstrap_

    def summary(self) -> str:
        """One sentence on what was found."""
        kinds = Counter("conflict" if edge.note == "conflict" else edge.kind for edge in self.causal_graph_.edges)
        words = {"directed": "oriented", "undirected": "undetermined", "conflict": "in conflict"}
        parts = listed(f"{kinds[kind]:,} {word}" for kind, word in words.items() if kinds[kind])
        rows = f" in {self.rows_used_:,} rows" if self.rows_used_ else ""
        return (
            f"{type(self).__name__} found {counted(kinds.total(), 'edge')} among "
            f"{counted(self.n_features_in_, 'variable')}{rows}{': ' if parts else ''}{parts}."
        )

    def to_dict(self) -> dict[str, Any]:
        """The result as JSON values. A subclass adds its own keys."""
        return {
            "method": self.method,
            "variables": list(self.causal_graph_.nodes),
            "edges": [edge.to_dict() for edge in self.causal_graph_.edges],
            "column_types": dict(sorted(self.column_types_.items())),
            "set_aside": self.set_aside_,
            "rows_used": self.rows_used_,
            "timed_out": self.timed_out_,
            "notes": self.notes_,
            "bootstrap": self.bootstrap_ and self.bootstrap_.to_dict(),
        }

    def _variables(self) -> Sequence[str] | None:
        """The columns to use, where scores or orders fix them."""
        return None

    def _learn(self, table: DataTable, knowledge: Knowledge) -> CausalGraph:
        """Check the settings, find the graph over `table.names`, and append to `notes_`."""
        raise NotImplementedError

    def _repr_html_(self) -> str:
        return super()._repr_html_() if hasattr(self, "causal_graph_") else self._repr_html_inner()

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        # scikit-learn's own bundle would show the settings in place of the graph.
        return {"text/plain": repr(self), "text/html": self._repr_html_()}
