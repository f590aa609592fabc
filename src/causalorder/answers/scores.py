"""Pair scores: how strongly a source says that each variable causes each other one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from causalorder.answers.knowledge import Knowledge, Pair, checked_knowledge
from causalorder.errors import InputError
from causalorder.runtime.display import Displayable
from causalorder.runtime.names import checked_names, require_known


@dataclass(frozen=True)
class Exchange:
    """One question behind a score, and what came back."""

    question: str
    reply: str
    yes: float | None
    """The probability of Yes, or the vote; None when the reply was unreadable."""
    citations: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False, repr=False)
class PairScores(Displayable):
    """A square matrix of scores in which row causes column. Build one with `ask_pairs` or `from_frame`.

    Attributes:
        names: The variables, sorted.
        values: The scores, read-only. The diagonal is 0, and a pair that was not asked is NaN.
        knowledge: What settled the pairs that were not asked. It applies wherever these scores are used.
        counts: Readable answers behind each score, when known.
        provenance: Model, date, wordings and the like, as JSON values.
        exchanges: The questions and replies for each ``(cause, effect)``, when known.
    """

    names: tuple[str, ...]
    values: NDArray[np.float64]
    knowledge: Knowledge = field(default_factory=Knowledge)
    counts: NDArray[np.int64] | None = None
    provenance: Mapping[str, Any] = field(default_factory=dict)
    exchanges: Mapping[Pair, tuple[Exchange, ...]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        names = checked_names(self.names, "the scores")
        if not names:
            raise InputError("The scores have no variables; give a square table with names on both sides.")
        by_name = sorted(range(len(names)), key=names.__getitem__)
        values = np.asarray(self.values, dtype=np.float64)[by_name][:, by_name]
        np.fill_diagonal(values, 0.0)
        values.flags.writeable = False
        object.__setattr__(self, "names", tuple(names[i] for i in by_name))
        object.__setattr__(self, "values", values)
        if self.counts is not None:
            object.__setattr__(self, "counts", np.asarray(self.counts, dtype=np.int64)[by_name][:, by_name])
        if (huge := np.abs(values) > 1e300).any():
            cause, effect = self._first(huge)
            raise InputError(f"The score for {cause!r} causing {effect!r} is infinite; give a finite number.")

    @classmethod
    def from_frame(cls, frame: PairScores | pd.DataFrame) -> PairScores:
        """Read a square DataFrame, aligning its rows with its columns by name. `PairScores` pass through."""
        if isinstance(frame, PairScores):
            return frame
        if not isinstance(frame, pd.DataFrame):
            raise InputError(f"scores must be PairScores or a square pandas DataFrame, not {type(frame).__name__}.")
        if frame.shape[0] != frame.shape[1]:
            raise InputError(
                f"The scores have {frame.shape[0]} rows and {frame.shape[1]} columns; "
                "give a square table with the same names on both sides."
            )
        columns = checked_names(frame.columns.tolist(), "the scores' columns")
        rows = checked_names(frame.index.tolist(), "the scores' rows")
        require_known(rows, columns, "The scores' row", "their columns")
        row_of = {name: i for i, name in enumerate(rows)}
        return cls(columns, _numbers(frame.to_numpy()[[row_of[name] for name in columns]], columns))

    def to_frame(self) -> pd.DataFrame:
        """The scores as a square DataFrame in which row causes column."""
        return pd.DataFrame(self.values, index=list(self.names), columns=list(self.names), copy=True)

    def restricted_to(self, names: Sequence[str]) -> PairScores:
        """The scores, knowledge and replies among some of the variables."""
        require_known(names, self.names, "The variable", "the scores")
        wanted = set(names)
        kept = np.array([name in wanted for name in self.names])
        return replace(
            self,
            names=tuple(sorted(wanted)),
            values=self.values[kept][:, kept],
            knowledge=self.knowledge.restricted_to(sorted(wanted)),
            counts=None if self.counts is None else self.counts[kept][:, kept],
            exchanges={pair: said for pair, said in self.exchanges.items() if wanted.issuperset(pair)},
        )

    def settled(self, knowledge: Knowledge | None = None) -> tuple[NDArray[np.float64], Knowledge]:
        """The matrix without gaps, and all the knowledge that binds it.

        An empty cell is an error unless knowledge orders its pair. It then counts as 0, which moves no order's rank.
        """
        known = checked_knowledge(knowledge, self.names, "the scores")
        if self.knowledge:
            known = known | self.knowledge
        empty = np.isnan(self.values)
        if not empty.any():
            return self.values, known
        ordered = known.precedence(self.names)
        if (open_cells := empty & ~ordered & ~ordered.T).any():
            cause, effect = self._first(open_cells)
            raise InputError(
                f"The score for {cause!r} causing {effect!r} is empty; "
                "fill it in, or give knowledge that says which of the two comes first."
            )
        return np.where(empty, 0.0, self.values), known

    def __repr__(self) -> str:
        return f"PairScores of {len(self.names)} variables (row causes column)\n{self.to_frame().round(2)}"

    def _first(self, cells: NDArray[np.bool_]) -> Pair:
        row, column = np.argwhere(cells)[0]
        return self.names[row], self.names[column]


def _numbers(cells: NDArray[Any], names: tuple[str, ...]) -> NDArray[np.float64]:
    if cells.dtype == np.float32:  # through its digits, so that 0.1 + 0.2 still ties with 0.3
        return cells.astype(str).astype(np.float64)
    if cells.dtype.kind in "biuf":
        return cells.astype(np.float64, copy=False)
    np.fill_diagonal(cells, 0)
    numbers = np.asarray(pd.to_numeric(pd.Series(cells.ravel()), errors="coerce"), dtype=float).reshape(cells.shape)
    for row, column in np.argwhere(np.isnan(numbers) & ~pd.isna(cells)):
        if str(cells[row, column]).strip():
            raise InputError(
                f"The score for {names[row]!r} causing {names[column]!r} is {cells[row, column]!r}; give a number."
            )
    return numbers
