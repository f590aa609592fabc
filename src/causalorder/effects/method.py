"""The analyst's choices of estimator, measure and standard errors, checked before any work."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, fields
from numbers import Real
from typing import Any, Protocol, TypedDict, runtime_checkable

from causalorder.errors import InputError
from causalorder.runtime.arguments import checked_whole, checked_workers
from causalorder.runtime.audience import option
from causalorder.runtime.names import require_known

MEASURE_CHOICES = ("difference", "risk-ratio", "odds-ratio")
POPULATION_CHOICES = ("all", "treated", "untreated", "overlap")
WEIGHT_KINDS = ("sampling", "frequency")
ERRORS = ("auto", "classical", "robust")
LEARNERS = ("linear", "boosting", "forest")
_SPELLINGS = {
    "standardization": "standardisation",
    "aipw": "doubly-robust",
    "risk-difference": "difference",
    "default": "auto",
    "everyone": "all",
    "ate": "all",
    "att": "treated",
    "atu": "untreated",
    "atc": "untreated",
    "ato": "overlap",
}
FEWEST_SETS = 5
"""The error of drawing sets is judged from the draws, which takes a few."""


type Codes = Mapping[str, float | str | Sequence[float | str]]
"""One value or several, for each of some columns."""


@runtime_checkable
class Learner(Protocol):
    """A scikit-learn regressor or classifier."""

    def fit(self, X: Any, y: Any) -> Any: ...


@dataclass(frozen=True, kw_only=True)
class Method:
    """The options of `estimate_effect` and `analyse_effect`, which take them as keywords.

    Attributes:
        estimator: "auto", which is doubly robust over flexible models; or "regression", "standardisation", "ipw"
            (inverse probability weighting) or "doubly-robust".
        population: Whom the effect is about: "all", "treated", "untreated" or "overlap". Where the data cannot
            support that, "auto" answers for one that they can, and says so.
        by: A discrete column. The effect is also estimated in each of its subgroups, and those are compared.
        adjust: The variables to adjust for, if they are known. No order is then needed.
        contrast: For a continuous treatment and "auto", the two doses to compare, the reference first.
        compare: Also show the crude, regression, weighted and default estimates side by side.
        measure: For a binary outcome, which of "difference", "risk-ratio" and "odds-ratio" leads. All are reported.
        errors: "classical" or "robust". "auto" is classical for unweighted regression of a continuous outcome,
            unless robust errors are over 10% larger there, and robust otherwise.
        cluster: The column that names each row's cluster, for clustered errors.
        weights: The column of weights.
        weight_kind: "sampling", or "frequency" if each row stands for that many identical people.
        missing_codes: Values that stand for a blank, by column, such as ``{"age": [999]}``.
        keep_values: Values that look like such codes but are real numbers, likewise.
        squares: Covariates that also enter squared.
        interactions: Covariates that the effect may vary with, or True for all. Regression becomes standardisation.
        categorical: Columns of numbers that stand for categories.
        continuous: Columns of a few whole numbers that are amounts. Such a covariate is otherwise read as categories.
        reference: The treatment's level that the others are compared with. The default is the first.
        event: The outcome's level whose risk is estimated. The default is the second of two.
        outcome_model: For "doubly-robust": a scikit-learn learner, or "linear", "boosting" or "forest".
        treatment_model: Likewise.
        folds: Folds for cross-fitting.
        max_sets: Fit at most this many adjustment sets, drawn by weight. The default follows the cost of one fit.
        n_jobs: Worker processes for estimators other than regression; -1 is all cores. Results do not depend on it.
        random_state: Seed for drawn sets, folds and learners.
    """

    estimator: str = "auto"
    population: str = "all"
    by: str | None = None
    adjust: Sequence[str] | None = None
    contrast: tuple[float, float] | None = None
    compare: bool = False
    measure: str = "difference"
    errors: str = "auto"
    cluster: str | None = None
    weights: str | None = None
    weight_kind: str = "sampling"
    missing_codes: Codes | None = None
    keep_values: Codes | None = None
    squares: Sequence[str] = ()
    interactions: Sequence[str] | bool = ()
    categorical: Sequence[str] = ()
    continuous: Sequence[str] = ()
    reference: object = None
    event: object = None
    outcome_model: str | Learner = "linear"
    treatment_model: str | Learner = "linear"
    folds: int = 5
    max_sets: int | None = None
    n_jobs: int = 1
    random_state: int = 0

    def __post_init__(self) -> None:
        tidied = {
            "estimator": _spelt(self.estimator),
            "population": _choice("population", self.population, POPULATION_CHOICES),
            "adjust": None if self.adjust is None else _names("adjust", self.adjust),
            "contrast": _two_doses(self.contrast),
            "weight_kind": _choice("kind of weight", self.weight_kind, WEIGHT_KINDS),
            "missing_codes": _codes("missing_codes", self.missing_codes),
            "keep_values": _codes("keep_values", self.keep_values),
            "measure": _choice("measure", self.measure, MEASURE_CHOICES),
            "errors": _choice("errors", self.errors, ERRORS),
            "squares": _names("squares", self.squares),
            "interactions": self.interactions is True or _names("interactions", self.interactions),
            "categorical": _names("categorical", self.categorical),
            "continuous": _names("continuous", self.continuous),
            "outcome_model": _learner("outcome_model", self.outcome_model),
            "treatment_model": _learner("treatment_model", self.treatment_model),
        }
        for name, value in tidied.items():
            object.__setattr__(self, name, value)
        for name, column in (("cluster", self.cluster), ("weights", self.weights), ("by", self.by)):
            if not isinstance(column, str | None):
                raise InputError(f"{name} must be the name of one column of the data, not a {type(column).__name__}.")
        for name in sorted(set(self.categorical) & set(self.continuous)):
            raise InputError(f"The column {name!r} is declared both categorical and continuous; choose one.")
        for name, values in (self.keep_values or {}).items():
            if both := set(map(str, _several(values))) & set(
                map(str, _several((self.missing_codes or {}).get(name, ())))
            ):
                raise InputError(
                    f"The value {min(both)} of {name!r} is both a missing code and to be kept; choose one."
                )
        if self.weight_kind == "frequency" and self.weights is None:
            raise InputError(f"Frequency weights need a column of counts; name it with {option('weights')}.")
        checked_whole("folds", self.folds, 2)
        checked_whole("random_state", self.random_state, 0)
        checked_workers(self.n_jobs)
        if self.max_sets is not None:
            checked_whole("max_sets", self.max_sets, FEWEST_SETS)

    @classmethod
    def of(cls, options: EstimationOptions) -> Method:
        """The method that these keywords describe, refusing one that is not an option."""
        require_known(options, [field.name for field in fields(cls)], "The option", "those for estimating an effect")
        return cls(**options)

    @property
    def uses_learners(self) -> bool:
        """Whether scikit-learn fits either model."""
        return (self.outcome_model, self.treatment_model) != ("linear", "linear")

    @property
    def column_types(self) -> dict[str, str]:
        """The types that these options declare."""
        amounts = [*self.continuous, *([] if self.weights is None else [self.weights])]
        return dict.fromkeys(self.categorical, "discrete") | dict.fromkeys(amounts, "continuous")

    @property
    def as_amounts(self) -> list[str]:
        """The covariates that are to be squared or to interact, which makes a few whole numbers amounts."""
        return [*self.squares, *(() if isinstance(self.interactions, bool) else self.interactions)]

    @property
    def sampling_weights(self) -> str | None:
        """The column of weights, unless they are frequencies, which only repeat rows."""
        return self.weights if self.weight_kind == "sampling" else None

    @property
    def named_columns(self) -> list[str]:
        """Every column that must be read for these options, beside those of the orders."""
        return [*self.design_columns, *(self.adjust or ()), *(self.missing_codes or ())]

    @property
    def design_columns(self) -> list[str]:
        """The columns that describe how the rows were sampled, or how to divide them."""
        return [name for name in (self.weights, self.cluster, self.by) if name is not None]


class EstimationOptions(TypedDict, total=False):
    """The fields of `Method`, as a dict."""

    estimator: str
    population: str
    by: str | None
    adjust: Sequence[str] | None
    contrast: tuple[float, float] | None
    compare: bool
    measure: str
    errors: str
    cluster: str | None
    weights: str | None
    weight_kind: str
    missing_codes: Codes | None
    keep_values: Codes | None
    squares: Sequence[str]
    interactions: Sequence[str] | bool
    categorical: Sequence[str]
    continuous: Sequence[str]
    reference: object
    event: object
    outcome_model: str | Learner
    treatment_model: str | Learner
    folds: int
    max_sets: int | None
    n_jobs: int
    random_state: int


def _spelt(given: object) -> str:
    word = str(given).strip().lower().replace("_", "-").replace(" ", "-")
    return _SPELLINGS.get(word, word)


def _choice(name: str, given: object, choices: Collection[str]) -> str:
    require_known([_spelt(given)], choices, f"The {name}", "the choices")
    return _spelt(given)


def _learner(name: str, model: object) -> str | Learner:
    if isinstance(model, str):
        return _choice("learner", model, LEARNERS)
    if isinstance(model, type) or not isinstance(model, Learner):
        raise InputError(f"{name} must be a scikit-learn learner such as Ridge(), not {model!r:.60}.")
    return model


def _two_doses(contrast: Any) -> tuple[float, float] | None:
    if contrast is None:
        return None
    doses = _several(contrast)
    are_numbers = all(isinstance(dose, Real) and math.isfinite(dose) for dose in doses)
    if not are_numbers or len(doses) != 2 or doses[0] == doses[1]:
        raise InputError(f"contrast must be two different numbers, the reference dose first, not {contrast!r}.")
    return float(doses[0]), float(doses[1])


def _several(values: Any) -> tuple[Any, ...]:
    return tuple(values) if isinstance(values, Collection) and not isinstance(values, str) else (values,)


def _codes(name: str, codes: Any) -> Codes | None:
    if not isinstance(codes, Mapping | None):
        raise InputError(f'{name} must be a dict such as {{"age": [999]}}, not {codes!r}.')
    if not codes:
        return None
    return {str(column): _several(values) for column, values in codes.items()}


def _names(name: str, names: Any) -> tuple[str, ...]:
    if names is None or names is False:
        return ()
    if not isinstance(names, Collection):
        raise InputError(f"{name} must be a list of column names, not {names!r}.")
    return (names,) if isinstance(names, str) else tuple(sorted({str(name) for name in names}))
