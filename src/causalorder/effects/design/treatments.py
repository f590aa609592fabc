"""The kinds of treatment: arms that are compared with a reference, or a dose."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from causalorder.data.encoding import indicators
from causalorder.data.table import DataTable
from causalorder.effects.design.levels import levels_of, position
from causalorder.errors import InputError
from causalorder.numerics.arrays import Flags, Floats, Indices
from causalorder.runtime.audience import option

MOST_ARMS = 30
"""Beyond this the contrasts cannot be read, and the column is more likely an identifier."""
_USUAL_ENDS = (0.1, 0.9)
"""Far enough apart for a precise contrast, and with rows on both sides of each."""


@dataclass(frozen=True, eq=False)
class Arms:
    """A treatment of categories. `levels` has the reference first, and `codes` is each row's position there."""

    name: str
    levels: tuple[str, ...]
    codes: Indices

    ends: ClassVar[None] = None
    per_unit: ClassVar[bool] = False
    units: ClassVar[float] = 1.0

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
    """A treatment that is an amount.

    Attributes:
        ends: The two doses that are compared, the reference first. Without them, everyone gets one more unit.
        per_unit: Whether the effect between the ends is given for each unit of the way.
    """

    name: str
    values: Floats
    ends: tuple[float, float] | None = None
    per_unit: bool = True

    levels: ClassVar[tuple[str, ...]] = ()

    @property
    def contrasts(self) -> tuple[str, ...]:
        """The name of the one comparison."""
        if self.ends is None:
            return ("per unit",)
        reference, other = self.ends
        return (
            f"per unit from {reference:.10g} to {other:.10g}" if self.per_unit else f"{other:.10g} vs {reference:.10g}",
        )

    @property
    def units(self) -> float:
        """What the effect between the ends is divided by."""
        return self.ends[1] - self.ends[0] if self.ends is not None and self.per_unit else 1.0

    def check_reaches(self, doses: Sequence[float]) -> None:
        """Refuse doses that nobody came up to."""
        lowest, highest = self.values.min(), self.values.max()
        if not all(lowest <= dose <= highest for dose in doses):
            raise InputError(
                f"The contrast leaves the range of {self.name!r}, which is {lowest:g} to {highest:g}; "
                f"choose doses within it with {option('contrast')}."
            )

    def compared(self, contrast: tuple[float, float] | None, weights: Floats) -> Dose:
        """With the analyst's two doses, or else round ones near the 10th and 90th percentiles.

        Those are given per unit, unless a unit is wider than they are.
        """
        lowest, highest = float(self.values.min()), float(self.values.max())
        if contrast is not None:
            self.check_reaches(contrast)
            return replace(self, ends=contrast, per_unit=False)
        low, high = np.quantile(self.values, _USUAL_ENDS, weights=weights, method="inverted_cdf").tolist()
        if low == high:  # most rows have one dose, so that is compared with the middle of the others
            low, high = sorted([low, float(np.quantile(self.values[self.values != low], 0.5, method="nearest"))])
        decimals = 1 - math.floor(math.log10(high - low))
        step = 10.0**-decimals
        low, high = round(low, decimals) + 0.0, round(high, decimals) + 0.0
        if low < lowest:
            low = round(low + step, decimals)
        if high > highest:
            high = round(high - step, decimals)
        return replace(self, ends=(low, high), per_unit=high - low >= 1)

    @property
    def terms(self) -> Floats:
        """The treatment's column in a model."""
        return self.values[None]


type Treatment = Arms | Dose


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
