"""From a sample and the options to an estimator on its design."""

from dataclasses import replace

from causalorder.effects.design.design import Design
from causalorder.effects.design.sample import Sample
from causalorder.effects.design.treatments import Arms, Dose, Treatment
from causalorder.effects.estimators import estimator_for
from causalorder.effects.estimators.protocol import Estimator
from causalorder.effects.method import Method
from causalorder.errors import InputError
from causalorder.runtime.audience import option


def chosen_estimator(sample: Sample, method: Method, like: Treatment | None) -> Estimator:
    """The estimator that `method` names, or the one that stands in for it, on its design.

    A subgroup's treatment is made `like` the whole's, so that it makes the same comparisons.
    """
    kind = estimator_for(method)
    ordered = sample.in_standard_order() if kind.draws_folds else sample
    design = Design.of(ordered, method, takes_many_levels=kind.takes_many_levels)
    if isinstance(design.treatment, Dose) and method.population != "all":
        raise InputError(
            f"The treatment {sample.treatment!r} is an amount, so nobody is untreated; drop the population, "
            f"or make it categorical with {option('categorical')}."
        )
    if isinstance(design.treatment, Arms) and method.contrast is not None:
        raise InputError(
            f"The treatment {sample.treatment!r} has levels, not doses; drop the contrast, and choose the "
            f"level to compare with by {option('reference')}."
        )
    if (other := kind.stand_in(design, method)) is not None:
        if isinstance(like, Dose) and like.ends is not None:
            raise InputError("There are too few rows for a dose-response curve; merge subgroups, or use regression.")
        return chosen_estimator(sample, other, like)
    if isinstance(like, Dose):
        own = replace(like, values=design.sample.table.numbers(like.name))
        own.check_reaches(like.ends or ())
        design = replace(design, treatment=own)
    elif like is not None and like.levels != design.treatment.levels:
        raise InputError(f"Some level of {like.name!r} has no rows; merge subgroups or levels.")
    return kind(design, method)
