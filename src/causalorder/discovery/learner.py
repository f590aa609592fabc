"""What the four learners share: checking the data and the knowledge, and presenting the graph."""

from collections.abc import Mapping, Sequence
from copy import copy
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.utils import Tags

from causalorder.answers.knowledge import Knowledge, checked_knowledge
from causalorder.answers.scores import PairScores
from causalorder.data.schema import ColumnTypes, Schema
from causalorder.data.table import DataTable
from causalorder.discovery.bootstrap import EdgeFrequencies, check_settings, edge_frequencies, on_cluster
from causalorder.errors import InputError
from causalorder.graphs.graph import CausalGraph, HoldsGraph
from causalorder.runtime.check import Check, sentences
from causalorder.runtime.display import Displayable, words

FEWEST_ROWS = 5
"""Fisher's z has no spread with fewer than four rows, and one more allows a test given a third variable."""


class Learner(HoldsGraph, Displayable, BaseEstimator):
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
        checks_: What a reader of the graph should know. `notes_` has it in sentences.
    """

    method: ClassVar[str] = ""
    """The name that ``causalorder discover --method`` takes."""

    _reads_missing_cells: ClassVar[bool] = False
    """Otherwise rows with a missing cell are dropped before `_learn`."""

    _is_resample = False
    """True in the copies that `bootstrap` fits, which need not check their own arrows by resampling."""

    knowledge: Knowledge | None
    column_types: ColumnTypes

    def fit(self, X: Any, y: None = None) -> Self:
        """Learn from `X`, a pandas or Polars DataFrame or an array, with one row for each observation."""
        return self.fit_table(*self.checked_input(X))

    def checked_input(self, data: Any) -> tuple[DataTable, Knowledge, list[Check]]:
        """The table to learn from, the knowledge that binds it, and checks on what was left out."""
        schema = Schema.of(data).declaring(self.column_types)
        known = checked_knowledge(self.knowledge, schema.names, "the data")
        answers = self.answers()
        variables = None if answers is None else answers.names
        typed_by_name = self.column_types if isinstance(self.column_types, Mapping) else {}
        table = DataTable.of(schema, columns=variables, keep=[*known.names, *typed_by_name])
        checks = [
            Check("columns/set aside", about={"column": name, "as": reason}) for name, reason in table.set_aside.items()
        ]
        if variables is not None and (unused := sorted(set(schema.names) - set(variables))):
            checks.append(Check("columns/without scores", about={"columns": unused}))
            known = known.restricted_to(table.names)
        if not table.names:
            raise InputError("The data have no column that can be a variable; give measurements, or declare types.")
        if (gaps := table.missing) and not self._reads_missing_cells:
            rows, table = table.n_rows, table.complete()
            figures = {"dropped": rows - table.n_rows, "rows": rows}
            checks.append(Check("blanks/dropped", figures=figures, about={"columns": list(gaps)}))
        if table.n_rows < FEWEST_ROWS:
            fix = f"leave out a column with many gaps, such as {max(gaps, key=gaps.__getitem__)!r}" if gaps else None
            raise InputError(
                f"The data have {table.n_rows} usable rows and at least {FEWEST_ROWS} are needed; {fix or 'give more'}."
            )
        table.check_informative()
        return table, known, checks

    def fit_table(self, table: DataTable, knowledge: Knowledge, checks: Sequence[Check] = ()) -> Self:
        """Learn from what `checked_input` gave, or from a resample of it, in which a column may be constant."""
        self.checks_ = list(checks)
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
        table, knowledge, checks = self.checked_input(X)
        refit = partial(_refitted, clone(self), knowledge)
        with on_cluster(scheduler):
            self.fit_table(table, knowledge, checks)
            self.bootstrap_ = edge_frequencies(refit, table, n_resamples, random_state, n_jobs)
        if late := self.bootstrap_.timed_out:
            self.checks_.append(Check("time/resamples", figures={"resamples": late}))
        return self.bootstrap_

    def summary(self) -> str:
        """One sentence on what was found."""
        return words("learner", self)

    @property
    def notes_(self) -> list[str]:
        """`checks_` in sentences."""
        return sentences(self.checks_)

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

    def answers(self) -> PairScores | None:
        """The pair scores that the learner was given. They also choose the columns to use."""
        return None

    def _learn(self, table: DataTable, knowledge: Knowledge) -> CausalGraph:
        """Check the settings, find the graph over `table.names`, and append to `checks_`."""
        raise NotImplementedError

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _repr_html_(self) -> str:
        return super()._repr_html_() if "causal_graph_" in vars(self) else self._repr_html_inner()

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        # scikit-learn's own bundle would show the settings in place of the graph.
        return {"text/plain": repr(self), "text/html": self._repr_html_()}


def _refitted(learner: Learner, knowledge: Knowledge, resample: DataTable) -> tuple[CausalGraph, bool]:
    fitted = copy(learner)
    fitted._is_resample = True
    fitted.fit_table(resample, knowledge)
    return fitted.causal_graph_, fitted.timed_out_
