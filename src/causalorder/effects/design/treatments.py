"""The kinds of treatment: arms that are compared with a reference, or a dose."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar, TypeAlias

import numpy as np

from causalorder.data.encoding import indicators
from causalorder.data.table import DataTable
from causalorder.effects.design.levels import levels_of, position
from causalorder.errors import InputError
from causalorder.numerics.arrays import Flags, Floats, Indices

MOST_ARMS = 30
"""Beyond this the contrasts cannot be read, and the column is more likely an identifier."""


@dataclass(frozen=True, eq=False)
class Arms:
    """A treatment of categories. `levels` has the reference first, and `codes` is each row's position there."""

    name: str
    levels: tuple[str, ...]
    codes: Indices

    @property
    def contrasts(self) -> tuple[str, ...]:
        """The name of each comparison."""
        return tuple(f"{level} vs {self.levels[0]}" for level in self.levels[1:])

    @property
    def inside(self) -> Flags:
        """For each arm, its rows."""
        return indicators(self.codes, len(self.levels))

    @property
    def terms(self) -> Flags:
        """The treatment's columns in a model."""
        return self.inside[1:]


@dataclass(frozen=True, eq=False)
class Dose:
    """A treatment that is an amount."""

    name: str
    values: Floats

    levels: ClassVar[tuple[str, ...]] = ()
    contrasts: ClassVar[tuple[str, ...]] = ("per unit",)

    @property
    def terms(self) -> Floats:
        """The treatment's column in a model."""
        return self.values[None]


Treatment: TypeAlias = Arms | Dose


def treatment_of(table: DataTable, name: str, reference: object) -> Treatment:
    """The treatment, by the type that the schema gave its column."""
    levels = levels_of(table, name, "treatment", reference)
    if not levels:
        return Dose(name, table.numbers(name))
    if len(levels) > MOST_ARMS:
        raise InputError(
            f"The treatment {name!r} has {len(levels):,} categories and the limit is {MOST_ARMS}; group them."
        )
    first = 0 if reference is None else position(reference, levels, f"The reference of {name!r}")
    codes = table.codes(name)
    return Arms(
        name,
        (levels[first], *levels[:first], *levels[first + 1 :]),
        np.where(codes == first, 0, codes + (codes < first)),
    )
