"""What an estimator is: something that fits adjustment sets, and says how much each row influences each estimate.

An estimate's error is the sum of its rows' influences. So `inference` finds standard errors, with or without clusters,
once for every estimator.
"""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple, Protocol

import numpy as np

from causalorder.effects.design.design import Design
from causalorder.effects.design.population import POPULATIONS, Population
from causalorder.effects.estimators.assignment import Assignment
from causalorder.effects.method import Method
from causalorder.numerics.arrays import Flags, Floats, Indices


class Influence(NamedTuple):
    """Some rows' influence, by set, value and row.

    Attributes:
        reference: On the mean under the reference. It may be None if the outcome has no ratios.
        differences: On each contrast's difference from that.
    """

    reference: Floats | None
    differences: Floats


@dataclass(frozen=True, eq=False)
class Fit:
    """The estimates under some adjustment sets, a row for each.

    Attributes:
        values: The mean outcome under the reference, then each contrast's difference from it. NaN if not estimable.
        parameters: How many coefficients the residuals have paid for.
        influence: Gives the influence of a run of rows. It is asked for in blocks, since the whole may be large.
        classical_variances: Of the differences, if the estimator has a formula for equal noise in all rows.
        extrapolation: The influence of errors in the model that no row can show, in place of rows.
        freedom: Degrees of freedom for the intervals, where they are fewer than the rows or clusters leave.
    """

    values: Floats
    parameters: Indices
    influence: Callable[[slice], Influence]
    classical_variances: Floats | None = None
    extrapolation: Influence | None = None
    freedom: Indices | None = None


class Estimator(Protocol):
    """Fits adjustment sets on one design. The constructor refuses what it could not fit under any set."""

    leans_on: ClassVar[Literal["outcome", "treatment", "either"]]
    """Whose model must be right. The checks look hardest at that."""
    takes_learners: ClassVar[bool] = False
    takes_interactions: ClassVar[bool] = False
    takes_many_levels: ClassVar[bool] = False
    """Whether it reads a category of many levels from the sample, and needs no indicators for it."""
    has_classical_errors: ClassVar[bool] = False
    draws_folds: ClassVar[bool] = False
    """If so, it gets the rows in an order that their values set."""
    is_linear_in_dose: ClassVar[bool] = True
    """Whether the effect of two more units is twice that of one."""
    compares_doses: ClassVar[bool] = False
    """Whether it compares two doses, rather than adding a unit to each."""
    keeps_to_support: ClassVar[bool] = False
    """Whether it answers for another population where the data cannot support the one that was asked for."""
    corrects_regression: ClassVar[bool] = False
    """Whether it fits few sets, and gives the others their regression estimate plus the correction that those show."""
    keeps_risks_in_range: ClassVar[bool] = False
    """Whether its risks, and so the intervals of their differences, stay within what is possible."""
    finds_curves: ClassVar[bool] = False
    """Whether it needs no `squares`."""
    packages: ClassVar[tuple[str, ...]] = ()
    """Those that it fits with, beyond NumPy and SciPy, for a report to give their versions."""

    design: Design
    method: Method

    def __init__(self, design: Design, method: Method) -> None:
        self.design, self.method = design, method

    @classmethod
    def stand_in(cls, design: Design, method: Method) -> Method | None:
        """The options with another estimator, if that one should do this design."""
        return None

    @property
    def population(self) -> Population:
        """Whom the effect is about."""
        return POPULATIONS[self.method.population]

    @property
    def curve_doses(self) -> Floats:
        """Doses whose differences from the reference it gives after the contrast, for a dose-response curve."""
        return np.zeros(0)

    @property
    def width(self) -> int:
        """The number of values for each set."""
        return 1 + len(self.design.treatment.contrasts) + len(self.curve_doses)

    def assignment(self, members: Flags) -> Assignment:
        """Its model of the treatment under one set, or a plain one if it has none. The checks read this."""
        return Assignment.plain(self.design, members, self.population)

    @abstractmethod
    def description(self) -> str:
        """The method's name and models, to open a sentence."""

    @abstractmethod
    def fit(self, members: Flags) -> Fit:
        """Fit the sets in the rows of `members`, which are over the design's covariates."""

    @abstractmethod
    def most_sets(self) -> int:
        """How many sets it fits in a few seconds. More are drawn by weight."""


class SetFit(NamedTuple):
    """Under one set: the mean outcome under each level of treatment, and each row's influence on those.

    `extrapolation` is like the influence, with a column for each error in the model that no row can show.
    """

    means: Floats
    influence: Floats
    parameters: int = 0
    extrapolation: Floats | None = None
    freedom: int | None = None


class OneSetAtATime(Estimator):
    """An estimator that shares no work between sets. It needs only `leans_on`, `description` and `fit_set`."""

    @abstractmethod
    def fit_set(self, members: Flags) -> SetFit | None:
        """Fit one set, or give None if it has no estimate. A dose has two levels: as observed, and one unit more."""

    def fit(self, members: Flags) -> Fit:
        shape = len(members), self.width
        values, influence = np.full(shape, np.nan), np.zeros((*shape, self.design.n_rows))
        parameters = np.zeros(len(members), dtype=np.int64)
        unseen, freedom = np.zeros((*shape, self.width)), np.full(len(members), self.design.n_rows)
        for row, one in enumerate(map(self.fit_set, members)):
            if one is not None:
                values[row], influence[row], parameters[row] = one.means, one.influence, one.parameters
                freedom[row] = one.freedom or self.design.n_rows
                if one.extrapolation is not None:  # as few columns as give the same covariances
                    factor = np.asarray(np.linalg.qr(one.extrapolation.T, mode="r"))
                    unseen[row, :, : len(factor)] = factor.T
        for array in (values, influence, unseen):
            array[:, 1:] -= array[:, :1]

        def of_rows(rows: slice) -> Influence:
            return Influence(influence[:, :1, rows], influence[:, 1:, rows])

        return Fit(values, parameters, of_rows, extrapolation=Influence(unseen[:, :1], unseen[:, 1:]), freedom=freedom)

    def most_sets(self) -> int:
        """A fit of a plain model takes about a tenth of a microsecond a cell."""
        return int(np.clip(2e7 / self.design.columns.size, 50, 300))
