"""The analyst's choices of estimator, measure and standard errors, checked before any work."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

from causalorder.errors import InputError
from causalorder.runtime.arguments import checked_whole, checked_workers
from causalorder.runtime.names import require_known

ESTIMATORS = ("regression", "standardisation", "ipw", "doubly-robust")
MEASURES = ("difference", "risk-ratio", "odds-ratio")
ERRORS = ("auto", "classical", "robust")
LEARNERS = ("linear", "boosting", "forest")
_SPELLINGS = {"standardization": "standardisation", "aipw": "doubly-robust", "risk-difference": "difference"}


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
    reference: object = None
    event: object = None
    outcome_model: Any = "linear"
    treatment_model: Any = "linear"
    folds: int = 5
    max_sets: int | None = None
    n_jobs: int = 1
    random_state: int = 0

    def __post_init__(self) -> None:
        for option, choices in (("estimator", ESTIMATORS), ("measure", MEASURES), ("errors", ERRORS)):
            object.__setattr__(self, option, _choice(option, getattr(self, option), choices))
        for option in ("squares", "interactions", "categorical"):
            if (names := getattr(self, option)) is not True or option != "interactions":
                object.__setattr__(self, option, _names(option, names))
        for option in ("cluster", "weights"):
            if not isinstance(getattr(self, option), str | None):
                raise InputError(f"{option} must be the name of a column of the data; add it as a column.")
        for option in ("outcome_model", "treatment_model"):
            if isinstance(model := getattr(self, option), str):
                object.__setattr__(self, option, _choice("learner", model, LEARNERS))
            elif isinstance(model, type) or not hasattr(model, "fit"):
                raise InputError(f"{option} must be a scikit-learn learner such as Ridge(), not {model!r:.60}.")
        for option, least in (("folds", 2), ("max_sets", 5), ("random_state", 0)):
            if option != "max_sets" or self.max_sets is not None:
                checked_whole(option, getattr(self, option), least)
        checked_workers(self.n_jobs)
        if self.uses_learners and self.estimator != "doubly-robust":
            raise InputError('Only the estimator "doubly-robust" uses learners; choose it, or give none.')
        if self.interactions and self.estimator in ("ipw", "doubly-robust"):
            raise InputError(f'The estimator "{self.estimator}" takes no interactions; drop them, or standardise.')

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "Method":
        """The method that these keywords describe, refusing one that is not an option."""
        known = [field.name for field in fields(cls)]
        for name, value in options.items():
            if name not in known and isinstance(value, str) and _SPELLINGS.get(value, value) in ESTIMATORS:
                raise InputError(f"There is no option {name!r}; did you mean estimator={value!r}?")
        require_known(options, known, "The option", "those for estimating an effect")
        return cls(**options)

    @property
    def uses_learners(self) -> bool:
        """Whether scikit-learn fits either model."""
        return not all(isinstance(m, str) and m == "linear" for m in (self.outcome_model, self.treatment_model))


def _choice(option: str, given: object, choices: Collection[str]) -> str:
    word = str(given).strip().lower().replace("_", "-").replace(" ", "-")
    word = _SPELLINGS.get(word, word)
    require_known([word], choices, f"The {option}", "the choices")
    return word


def _names(option: str, names: Any) -> tuple[str, ...]:
    if names is None or names is False:
        return ()
    if not isinstance(names, Collection):
        raise InputError(f"{option} must be a list of column names, not {names!r}.")
    return (names,) if isinstance(names, str) else tuple(sorted({str(name) for name in names}))
