"""The estimates that papers show side by side: crude, regression, weighted, and the default."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from causalorder.effects.adjustment import AdjustmentSets
from causalorder.effects.method import Method


def rivals(method: Method, source: AdjustmentSets) -> Iterator[tuple[str, Method, AdjustmentSets]]:
    """Each one's name, options and sets. It keeps whichever of the analyst's options it takes."""
    plain = replace(method, by=None, errors="auto", outcome_model="linear", treatment_model="linear")
    linear = replace(plain, contrast=None, interactions=())
    nothing = AdjustmentSets.from_names((), source.treatment, source.outcome)
    yield "crude", replace(linear, estimator="regression", population="all"), nothing
    yield "regression", replace(linear, estimator="regression"), source
    yield "ipw", replace(linear, estimator="ipw"), source
    yield "auto", replace(plain, estimator="auto"), source
