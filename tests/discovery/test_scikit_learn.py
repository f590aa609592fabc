"""The learners against scikit-learn's own checks on estimators."""

import pytest
from sklearn.utils.estimator_checks import estimator_checks_generator

from causalorder import NOTEARS, PC, OrderedPC, OrderSearch

DO_NOT_APPLY = {
    "check_complex_data": "refused, in our own words",
    "check_estimators_empty_data_messages": "refused, in our own words",
    "check_fit2d_1sample": "refused, in our own words",
    "check_array_api_input": "the learners take tables, and are not written for other array libraries",
}
CASES = [
    pytest.param(learner, check, id=f"{type(learner).__name__}-{check.func.__name__}")
    for kind in (PC(), NOTEARS(), OrderSearch(), OrderedPC(["0"]))  # an array's first column is called "0"
    for learner, check in estimator_checks_generator(kind)
    if check.func.__name__ not in DO_NOT_APPLY
]


@pytest.mark.parametrize(("learner", "check"), CASES)
def test_the_learner_passes(learner, check):
    if isinstance(learner, OrderedPC) and check.func.__name__.startswith("check_n_features_in"):
        learner = OrderedPC(
            list("01" if check.func.__name__ == "check_n_features_in" else "0123")
        )  # it uses only these
    check(learner)
