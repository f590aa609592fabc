"""The columns and rows that a question needs. Every adjustment set and estimator is fitted on these same rows."""

import math
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches

import numpy as np
import pandas as pd

from causalorder.data.row_order import order_by_ranks
from causalorder.data.schema import Schema
from causalorder.data.table import DataTable
from causalorder.effects.adjustment import AdjustmentSets
from causalorder.effects.design.missing_codes import refuse_missing_codes
from causalorder.effects.design.rows import (
    not_worth_their_blanks,
    repeated,
    selection_checks,
    usable_rows,
)
from causalorder.effects.method import Method
from causalorder.errors import InputError
from causalorder.numerics.arrays import Indices
from causalorder.numerics.intervals import TAIL
from causalorder.runtime.check import Check
from causalorder.runtime.names import require_known

MOST_SUBGROUPS = 12
"""With more, some would differ by chance alone."""
_ALIKE = 0.8
"""The share of matching letters from which two names are taken for one: a slip in a name of five letters."""
_ROWS_IN_A_DIGEST = 20_000
"""Enough to tell any two columns apart that a model could."""


@dataclass(frozen=True)
class Roles:
    """The parts that variables play. `adjusted` has the weight with which each is adjusted for, if it ever is."""

    treatment: str
    outcome: str
    names: frozenset[str]
    adjusted: Mapping[str, float]

    @classmethod
    def of(cls, answers: Sequence[AdjustmentSets]) -> Roles:
        """All that any of several answers to one question needs."""
        adjusted: dict[str, float] = {}
        for answer in answers:
            adjusted |= {name: max(share, adjusted.get(name, 0.0)) for name, share in answer.adjusted.items()}
        names = frozenset(name for answer in answers for name in answer.names)
        return cls(answers[0].treatment, answers[0].outcome, names, adjusted)


@dataclass(frozen=True, eq=False, repr=False)
class Sample:
    """Complete rows of typed columns.

    Attributes:
        covariates: The measured variables that some set adjusts for, sorted.
        numeric: The columns whose numbers are amounts, or could be.
        clusters: Each row's cluster.
        subgroups: The column `by`, alone. Its blanks cost the whole no rows.
        rows_given, rows_dropped: The table's rows, and those left out for a blank or a weight of zero.
        blanks: Missing cells by column, among the columns that cost rows.
        unmeasured: Variables that precede the treatment in some set, but are not in the data.
        checks: What the analyst should know about how the columns were read.
    """

    table: DataTable
    treatment: str
    outcome: str
    covariates: tuple[str, ...]
    numeric: frozenset[str]
    clusters: Indices | None
    subgroups: DataTable | None
    rows_given: int
    rows_dropped: int
    blanks: Mapping[str, int]
    unmeasured: tuple[str, ...]
    checks: tuple[Check, ...]

    @classmethod
    def of(cls, data: object, roles: Roles, method: Method) -> Sample:
        """Keep the rows that are complete in every column that is needed."""
        treatment, outcome, adjusted = roles.treatment, roles.outcome, roles.adjusted
        schema = declared_for(data, treatment, outcome, method)
        require_known(
            method.as_amounts, roles.names - {treatment, outcome}, "The covariate", "the variables being ordered"
        )
        measured = sorted(adjusted.keys() & schema.names)
        read = [treatment, outcome, *measured, *([] if method.weights is None else [method.weights])]
        table = DataTable.of(schema, columns=read)
        optional = {name: adjusted[name] for name in measured if name != method.weights}
        skipped = not_worth_their_blanks(table, optional)
        covariates = tuple(name for name in measured if name not in skipped)
        table = table.select(set(read) - set(skipped)) if skipped else table
        numeric = frozenset(name for name in table.names if name not in table.labels or schema[name].is_numeric)
        check_for_codes(table, sorted(numeric - {method.weights}), method)

        checks = list(selection_checks(table, treatment, outcome, covariates, adjusted, method.event))
        checks += _unused_columns(roles.names, set(schema.names) - set(method.design_columns))
        if skipped:
            checks.append(Check("reading/blanks", figures={"weight": TAIL}, about={"columns": skipped}))
        if treatment not in (*table.labels, *method.continuous) and schema.undeclared().is_coded(treatment):
            checks.append(Check("reading/as a dose", True, about={"treatment": treatment}))

        clusters = None if method.cluster is None else pd.factorize(schema.cells(method.cluster), sort=True)[0]
        rows, blanks = usable_rows(table, clusters, method)
        dropped = table.n_rows - len(rows)
        unmeasured = tuple(sorted(adjusted.keys() - set(measured)))
        whole = cls(
            table,
            treatment,
            outcome,
            covariates,
            numeric,
            clusters,
            None if method.by is None else DataTable.of(schema, columns=[method.by]),
            table.n_rows,
            dropped,
            blanks,
            unmeasured,
            tuple(checks),
        )
        if method.weight_kind == "frequency" and method.weights is not None:
            return whole.take(repeated(rows, table.numbers(method.weights)[rows], method.weights))
        return whole.take(rows) if dropped else replace(whole, table=table.by_column())

    def take(self, rows: Indices) -> Sample:
        """These rows."""
        clusters = None if self.clusters is None else self.clusters[rows]
        subgroups = None if self.subgroups is None else self.subgroups.take(rows)
        return replace(self, table=self.table.take(rows).by_column(), clusters=clusters, subgroups=subgroups)

    def divided(self, by: str) -> dict[str, Sample]:
        """The rows of each level of the column that makes the subgroups."""
        if by in (self.treatment, self.outcome):
            raise InputError(
                f"The subgroups cannot be those of {by!r} itself; choose something that came before the treatment."
            )
        table = self.subgroups
        if table is None or not table.labels or not 2 <= len(levels := table.levels(by)) <= MOST_SUBGROUPS:
            raise InputError(
                f"Subgroups need a column of 2 to {MOST_SUBGROUPS} categories, and {by!r} is not one; group its values."
            )
        return {str(level): self.take(np.flatnonzero(table.codes(by) == code)) for code, level in enumerate(levels)}

    def in_standard_order(self) -> Sample:
        """The rows in an order that their values set, so that folds do not depend on how they came."""
        return self.take(order_by_ranks(self.table, (self.outcome, self.treatment)))

    def by_content(self, names: Sequence[str]) -> list[str]:
        """Some columns in an order that their ranks set, so that what they are called breaks no tie."""
        rows = slice(None, None, math.ceil(self.table.n_rows / _ROWS_IN_A_DIGEST))
        return sorted(
            names, key=lambda name: zlib.crc32(np.argsort(self.table.numbers(name)[rows], kind="stable").tobytes())
        )


def declared_by(schema: Schema, method: Method) -> Schema:
    """The schema with the blanks and types that the options name."""
    return schema.blanking(method.missing_codes or {}).declaring(method.column_types)


def declared_for(data: object, treatment: str, outcome: str, method: Method) -> Schema:
    """The schema with the types that a question declares.

    A few whole numbers are amounts as the treatment or the outcome, and where they are to be squared or interact.
    """
    schema = Schema.of(data)
    require_known([treatment], schema.names, "The treatment", "the data")
    require_known([outcome], schema.names, "The outcome", "the data")
    require_known([*method.named_columns, *(method.keep_values or ())], schema.names, "The column", "the data")
    schema = declared_by(schema, method)
    named = [treatment, outcome, *method.as_amounts]
    return schema.declaring({name: "continuous" for name in named if name in schema.frame and schema.is_coded(name)})


def check_for_codes(table: DataTable, names: Iterable[str], method: Method) -> None:
    """Stop if any of these columns seems to hold a code for missing."""
    refuse_missing_codes({name: table.numbers(name) for name in names}, table.labels, method.keep_values or {})


def _unused_columns(ordered: frozenset[str], present: set[str]) -> Iterator[Check]:
    for name, column in lookalikes(ordered, present).items():
        yield Check("reading/lookalike", True, about={"name": name, "column": column})
    if others := sorted(present - ordered):
        yield Check("reading/unused", about={"columns": others})


def lookalikes(names: Collection[str], columns: Collection[str]) -> dict[str, str]:
    """The names that are not columns but nearly match an unused one, each with that column."""
    unused = {column.casefold(): column for column in sorted(set(columns) - set(names))}
    matches = {
        name: get_close_matches(name.casefold(), unused, 1, _ALIKE) for name in sorted(set(names) - set(columns))
    }
    return {name: unused[found[0]] for name, found in matches.items() if found}
