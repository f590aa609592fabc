"""The estimators. A new one is a file here that follows `protocol`, and a line in `ESTIMATORS`."""

from causalorder.effects.estimators.auto import Auto
from causalorder.effects.estimators.doubly_robust import DoublyRobust
from causalorder.effects.estimators.protocol import Estimator
from causalorder.effects.estimators.regression import Regression
from causalorder.effects.estimators.standardisation import Standardisation
from causalorder.effects.estimators.weighting import Weighting
from causalorder.effects.method import Method
from causalorder.errors import InputError
from causalorder.runtime.names import listed, require_known

ESTIMATORS: dict[str, type[Estimator]] = {
    "auto": Auto,
    "regression": Regression,
    "standardisation": Standardisation,
    "ipw": Weighting,
    "doubly-robust": DoublyRobust,
}


def estimator_for(method: Method) -> type[Estimator]:
    """The estimator that `method` names, if it takes the other options there."""
    require_known([method.estimator], ESTIMATORS, "The estimator", "the choices")
    chosen = ESTIMATORS[method.estimator]
    if method.uses_learners and not chosen.takes_learners:
        takers = listed(f'"{name}"' for name, kind in ESTIMATORS.items() if kind.takes_learners)
        raise InputError(f"Only the estimator {takers} uses learners; choose it, or give none.")
    if method.interactions and not chosen.takes_interactions:
        raise InputError(f'The estimator "{method.estimator}" takes no interactions; drop them, or standardise.')
    if method.contrast is not None and not chosen.compares_doses:
        raise InputError(
            f'The estimator "{method.estimator}" gives an effect per unit; drop the contrast, or use the default.'
        )
    return chosen
