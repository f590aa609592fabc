"""Small boosted trees, by LightGBM, on what a cross-fitted model has left.

The covariates are binned once. All folds grow in step, and stop together when their held-out loss stops falling, so no
row decides its own prediction.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from causalorder.effects.models.features import Features, Singles
from causalorder.effects.models.ridge import CrossFitted
from causalorder.effects.models.target import Prediction, Target
from causalorder.errors import CausalOrderError
from causalorder.numerics.arrays import Indices
from causalorder.runtime.workers import in_threads

_FEWEST_ROWS = 200
"""With fewer, a tree's leaves are too small to add anything to the splines."""
_MOST_ROWS = 100_000
"""For a fold to learn from. More cost time, and improve these small trees little."""
_TREES_IN_A_TURN, _MOST_TURNS = 10, 30
_LEAST_GAIN = 1e-3
"""A turn that takes off a smaller share of the loss is the last."""
_OBJECTIVES = {"identity": "regression", "logit": "binary", "log": "poisson"}
_SETTINGS = {
    "num_leaves": 8,
    "learning_rate": 0.15,
    "min_data_in_leaf": 20,
    "lambda_l2": 5.0,
    "max_bin": 63,
    "metric": "none",
    "num_threads": 1,  # so that sums keep their order; the folds run side by side instead
    "force_row_wise": True,
    "deterministic": True,
    "verbosity": -1,
}


def boosted(features: Features, target: Target, start: CrossFitted, held_out: Prediction) -> Prediction | None:
    """`start`, whose predictions are `held_out`, with trees added; or None if they do not improve it."""
    if len(target.values) < _FEWEST_ROWS:
        return None
    lightgbm = _lightgbm()
    treatment = [] if target.settings is None else list(target.treatment.astype(np.float32))
    table = np.column_stack([*features.lines, *treatment])
    settings = _SETTINGS | {"objective": _OBJECTIVES[target.link.name]}
    binned = lightgbm.Dataset(table, target.values, weight=target.weights, params=settings).construct()
    if not any(binned.feature_num_bin(column) > 1 for column in range(table.shape[1])):
        return None
    tested = [_thinned(np.flatnonzero(target.folds == fold)) for fold in range(target.n_folds)]
    start_values = held_out.at(target.treatment)
    scores = [start_values[rows] for rows in tested]

    def booster(fold: int) -> Any:
        rows = _thinned(np.flatnonzero(target.folds != fold))
        training = binned.subset(rows.tolist()).construct()
        training.set_init_score(start.fitted(target, fold, rows))
        return lightgbm.Booster(settings, training)

    def grow(fold: int) -> None:
        boosters[fold].reset_parameter({"verbosity": -1})  # LightGBM keeps this for each thread
        before = boosters[fold].current_iteration()
        for _ in range(_TREES_IN_A_TURN):
            boosters[fold].update()
        if boosters[fold].current_iteration() > before:
            scores[fold] += boosters[fold].predict(table[tested[fold]], before, raw_score=True, num_threads=1)

    def loss() -> float:
        misses = (
            (target.values[rows] - target.link.mean(score), rows) for rows, score in zip(tested, scores, strict=True)
        )
        return sum(float(target.weights[rows] @ miss**2) for miss, rows in misses)

    folds = range(target.n_folds)
    boosters, losses = in_threads(booster, folds), [loss()]
    while len(losses) <= _MOST_TURNS and (len(losses) < 2 or losses[-1] < losses[-2] * (1 - _LEAST_GAIN)):
        in_threads(grow, folds)
        losses.append(loss())
    if not (trees := int(np.argmin(losses)) * _TREES_IN_A_TURN):
        return None
    return _with_trees(held_out, target, table, boosters, trees)


def _with_trees(start: Prediction, target: Target, table: Singles, boosters: Sequence[Any], trees: int) -> Prediction:
    settings = np.zeros((1, 0)) if target.settings is None else target.settings
    added = np.empty((len(settings), len(table)))

    def predict(fold: int) -> None:
        rows = np.flatnonzero(target.folds == fold)
        part = table[rows]
        for arm, setting in enumerate(settings):
            part[:, part.shape[1] - len(setting) :] = setting
            added[arm, rows] = boosters[fold].predict(part, num_iteration=trees, raw_score=True, num_threads=1)

    in_threads(predict, range(len(boosters)))
    if target.settings is None:
        return Prediction(start.at_zero + added[0], start.slopes)
    at_zero, *slopes = np.linalg.solve(np.column_stack([np.ones(len(settings)), settings]), added)
    return Prediction(start.at_zero + at_zero, start.slopes + slopes)


def _thinned(rows: Indices) -> Indices:
    return rows[:: math.ceil(len(rows) / _MOST_ROWS)]


def _lightgbm() -> Any:
    try:
        import lightgbm
    except OSError as error:
        raise CausalOrderError(
            "The default estimator needs the OpenMP library for LightGBM; run `brew install libomp` on macOS, or "
            "install libgomp1 on Linux."
        ) from error
    return lightgbm
