"""scikit-learn learners as the two models of the doubly robust estimator. Imported only when one is used."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import base
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from causalorder.errors import InputError
from causalorder.numerics.arrays import Floats


def is_classifier(model: object) -> bool:
    """Whether the analyst's own learner gives classes. One that is only named becomes whichever kind is needed."""
    return not isinstance(model, str) and base.is_classifier(model)


def check_suits(model: Any, has_classes: bool, weighted: bool) -> None:
    """Refuse a learner that cannot model its variable."""
    if isinstance(model, str):
        return
    if is_classifier(model) and not has_classes:
        raise InputError(f"{type(model).__name__} is a classifier, but its variable is an amount; give a regressor.")
    if is_classifier(model) and not hasattr(model, "predict_proba"):
        raise InputError(f"{type(model).__name__} gives no probabilities; give a classifier with predict_proba.")
    last = model[-1] if isinstance(model, Pipeline) else model
    if weighted and not has_fit_parameter(last, "sample_weight"):
        raise InputError(f"{type(last).__name__} takes no sampling weights; choose a learner that does.")


def learner_predictions(
    model: Any, seen: Floats, target: NDArray[Any], classes: int, weights: Floats | None, unseen: Floats, seed: int
) -> Floats:
    """Fit a fresh copy of `model`, and give a row of probabilities for each class, or one row of amounts."""
    model = _named(model, classes > 0) if isinstance(model, str) else model
    if not is_classifier(model):
        if not classes:
            return _fitted(model, seen, target, weights, seed).predict(unseen).reshape(1, -1)
        rest = [_fitted(model, seen, 1.0 * (target == c), weights, seed).predict(unseen) for c in range(1, classes)]
        return np.clip([1 - sum(rest), *rest], 0, 1)
    return _fitted(model, seen, target.astype(np.intp), weights, seed).predict_proba(unseen).T


def _named(name: str, classifier: bool) -> Any:
    from sklearn import ensemble

    if name == "forest":
        forest = ensemble.RandomForestClassifier if classifier else ensemble.RandomForestRegressor
        return forest(min_samples_leaf=10)
    boosting = ensemble.HistGradientBoostingClassifier if classifier else ensemble.HistGradientBoostingRegressor
    return boosting(max_depth=3)


def _fitted(model: Any, features: Floats, target: NDArray[Any], weights: Floats | None, seed: int) -> Any:
    """A fitted copy, seeded wherever it was not, and on one thread so that sums keep their order."""
    model = base.clone(model)
    for key, value in model.get_params().items():
        option = key.rpartition("__")[2]
        if option == "random_state" and value is None:
            model.set_params(**{key: seed % 2**32})
        elif option == "n_jobs" and value is not None:
            model.set_params(**{key: 1})
    if weights is None:
        return model.fit(features, target)
    prefix = f"{model.steps[-1][0]}__" if isinstance(model, Pipeline) else ""
    return model.fit(features, target, **{f"{prefix}sample_weight": weights})
