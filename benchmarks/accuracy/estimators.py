"""Bias and coverage of the effect estimators in simulation, and how well drawing sets reports its own error.

Run with ``python -m benchmarks.accuracy.estimators``.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from causalorder import estimate_effect

ESTIMATORS = ("auto", "regression", "standardisation", "ipw", "doubly-robust")
ROWS = 2000
TRUTH = 1.0


class Scenario(NamedTuple):
    """How strongly a curve in the confounder `a` enters each true model. Only the default can fit it."""

    in_outcome: float
    in_treatment: float


class Performance(NamedTuple):
    bias: float
    coverage: float
    width: float


SCENARIOS = {
    "both models right": Scenario(0, 0),
    "outcome model wrong": Scenario(1, 0),
    "treatment model wrong": Scenario(0, 1),
    "both models wrong": Scenario(1, 1),
}


def simulate(scenario: Scenario, seed: int) -> pd.DataFrame:
    """A binary treatment with two skewed or normal confounders, and a constant effect."""
    rng = np.random.default_rng(seed)
    a, b = rng.triangular(-1, -1, 2, ROWS), rng.normal(size=ROWS)
    t = rng.random(ROWS) < expit(-0.8 + a + 0.4 * b + scenario.in_treatment * (0.5 - a**2))
    y = TRUTH * t + 2 * a + b + scenario.in_outcome * 5 * a**2 + rng.normal(size=ROWS)
    return pd.DataFrame({"a": a, "b": b, "t": t, "y": y})


def performance(scenario: Scenario, estimator: str, repeats: int, **options: object) -> Performance:
    """Over `repeats` fresh samples."""
    arguments = {"treatment": "t", "outcome": "y", "orders": ["a", "b", "t", "y"], "estimator": estimator, **options}
    effects = (estimate_effect(simulate(scenario, seed), **arguments) for seed in range(repeats))
    estimates, lows, highs = np.array([(effect.estimate, *effect.interval) for effect in effects]).T
    return Performance(estimates.mean() - TRUTH, np.mean((lows <= TRUTH) & (highs >= TRUTH)), np.mean(highs - lows))


def drawing(max_sets: int, repeats: int = 100) -> tuple[float, float, float]:
    """The reported and actual error of the estimate, and that of the interval's ends, against fitting every set."""
    rng = np.random.default_rng(0)
    names = [f"x{i}" for i in range(10)]
    data = pd.DataFrame(rng.normal(size=(ROWS, 10)), columns=names)
    data["t"] = rng.random(ROWS) < expit(data[names] @ rng.normal(0, 0.4, 10))
    data["y"] = data.t + data[names] @ rng.normal(0, 0.6, 10) + rng.normal(size=ROWS)
    orders = [[*rng.permutation([*names, "t"]).tolist(), "y"] for _ in range(1000)]
    arguments = {"treatment": "t", "outcome": "y", "orders": orders, "estimator": "ipw"}
    full = estimate_effect(data, max_sets=1000, **arguments)
    drawn = [estimate_effect(data, max_sets=max_sets, random_state=seed, **arguments) for seed in range(repeats)]
    reported = np.mean([effect.summaries[0].draw_error for effect in drawn])
    misses = np.array([(effect.estimate, *effect.interval) for effect in drawn]) - (full.estimate, *full.interval)
    return reported, np.sqrt(np.mean(misses[:, 0] ** 2)), np.sqrt(np.mean(misses[:, 1:] ** 2))


def main() -> None:
    print("| Scenario | Estimator | Bias | Coverage | Mean width |\n|---|---|---|---|---|")
    for name, scenario in SCENARIOS.items():
        for estimator in ESTIMATORS:
            result = performance(scenario, estimator, repeats=1000)
            print(f"| {name} | {estimator} | {result.bias:+.3f} | {result.coverage:.1%} | {result.width:.2f} |")
    print("\n| Sets fitted | Reported error | Actual error | Error of the interval's ends |\n|---|---|---|---|")
    for max_sets in (30, 100):
        print(f"| {max_sets} | " + " | ".join(f"{value:.4f}" for value in drawing(max_sets)) + " |")


if __name__ == "__main__":
    main()
