"""The analyst's choices of estimator, measure and standard errors, checked before any work."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields
from typing import Any, Protocol, TypedDict, runtime_checkable

from causalorder.errors import InputError
from causalorder.runtime.arguments import checked_whole, checked_workers
from causalorder.runtime.names import require_known

MEASURE_CHOICES = ("difference", "risk-ratio", "odds-ratio")
ERRORS = ("auto", "classical", "robust")
LEARNERS = ("linear", "boosting", "forest")
_SPELLINGS = {"standardization": "standardisation", "aipw": "doubly-robust", "risk-difference": "difference"}
_FEWEST_SETS = 5
"""The error of drawing sets is judged from the draws, which takes a few."""


@runtime_checkable
class Learner(Protocol):
    """A scikit-learn regressor or classifier."""

    def fit(self, X: Any, y: Any) -> Any: ...


@dataclass(frozen=True, kw_only=True)
class Method:
    """The options of `estimate_effect` and `analyse_effect`, which take them as keywords.

    Attributes:
        estimator: "regression", "standardisation", "ipw" (inverse probability weighting) or "doubly-robust".
        measure: For a binary outcome, which of "difference", "risk-ratio" and "odds-ratio" leads. All are reported.
        errors: "classical" or "robust". "auto" is classical for unweighted regression of a continuous outcome,
            unless robust errors are over 10% larger there, and robust otherwise.
        cluster: The column that names each row's cluster, for clustered errors.
        weights: The column of sampling weights.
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

    estimator: str = "regression"
    measure: str = "difference"
    errors: str = "auto"
    cluster: str | None = None
    weights: str | None = None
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
        for name, column in (("cluster", self.cluster), ("weights", self.weights)):
            if not isinstance(column, str | None):
                raise InputError(f"{name} must be the name of a column of the data; add it as a column.")
        for name in sorted(set(self.categorical) & set(self.continuous)):
            raise InputError(f"The column {name!r} is declared both categorical and continuous; choose one.")
        checked_whole("folds", self.folds, 2)
        checked_whole("random_state", self.random_state, 0)
        checked_workers(self.n_jobs)
        if self.max_sets is not None:
            checked_whole("max_sets", self.max_sets, _FEWEST_SETS)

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
    def design_columns(self) -> list[str]:
        """The columns that describe how the rows were sampled."""
        return [name for name in (self.weights, self.cluster) if name is not None]


class EstimationOptions(TypedDict, total=False):
    """The fields of `Method`, as a dict."""

    estimator: str
    measure: str
    errors: str
    cluster: str | None
    weights: str | None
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


def _choice(option: str, given: object, choices: Collection[str]) -> str:
    require_known([_spelt(given)], choices, f"The {option}", "the choices")
    return _spelt(given)


def _learner(option: str, model: object) -> str | Learner:
    if isinstance(model, str):
        return _choice("learner", model, LEARNERS)
    if isinstance(model, type) or not isinstance(model, Learner):
        raise InputError(f"{option} must be a scikit-learn learner such as Ridge(), not {model!r:.60}.")
    return model


def _names(option: str, names: Any) -> tuple[str, ...]:
    if names is None or names is False:
        return ()
    if not isinstance(names, Collection):
        raise InputError(f"{option} must be a list of column names, not {names!r}.")
    return (names,) if isinstance(names, str) else tuple(sorted({str(name) for name in names}))
