"""The default estimator beside regression, DoubleML and BART on the ten ACIC 2016 tables that `causallib` ships.

The covariates are real and the treatment and outcome simulated (Dorie et al. 2019), so each table's effect is known.
Run with ``python -m benchmarks.accuracy.acic [METHOD ...]``.
"""

import sys
import time
from importlib.metadata import distribution

import numpy as np
import pandas as pd

from causalorder import estimate_effect

CHOSEN_ON, CONFIRMED_ON = range(1, 6), range(6, 11)


def table(number):
    """The data, and the mean effect over its rows."""
    folder = distribution("causallib").locate_file("causallib/datasets/data/acic_challenge_2016")
    covariates, known = pd.read_csv(folder / "x.csv"), pd.read_csv(folder / f"zymu_{number}.csv")
    return covariates.assign(t=known.z, y=known.y1.where(known.z == 1, known.y0)), (known.mu1 - known.mu0).mean()


def ours(data, **options):
    effect = estimate_effect(data, treatment="t", outcome="y", adjust=data.columns[:-2], **options)
    assert effect.population == "all"
    return effect.estimate, *effect.interval


def double_ml(data):
    import doubleml
    import lightgbm

    np.random.seed(0)  # noqa: NPY002 - DoubleML draws its folds from the global generator
    learners = lightgbm.LGBMRegressor(verbose=-1), lightgbm.LGBMClassifier(verbose=-1)
    fit = doubleml.DoubleMLIRM(doubleml.DoubleMLData(pd.get_dummies(data, dtype=float), "y", "t"), *learners).fit()
    return fit.coef[0], *fit.confint().iloc[0]


def bart(data):
    """Bayesian causal forests, with the package's own propensity model."""
    import stochtree

    model = stochtree.BCFModel()
    covariates = pd.get_dummies(data.drop(columns=["t", "y"]), dtype=float).to_numpy()
    settings = {"num_gfr": 10, "num_burnin": 200, "num_mcmc": 500, "general_params": {"random_seed": 0}}
    model.sample(X_train=covariates, Z_train=data.t.to_numpy(float), y_train=data.y.to_numpy(), **settings)
    draws = model.tau_hat_train.mean(axis=0)
    return draws.mean(), *np.quantile(draws, [0.025, 0.975])


METHODS = {
    "auto": ours,
    "regression": lambda data: ours(data, estimator="regression"),
    "doubleml": double_ml,
    "bart": bart,
}


def results(method, numbers):
    """For each table: the error and the interval's width in outcome SDs, whether it covers, and the seconds."""
    rows = []
    for number in numbers:
        data, truth = table(number)
        start = time.perf_counter()
        estimate, low, high = METHODS[method](data)
        spread = data.y.std()
        rows.append(
            [(estimate - truth) / spread, (high - low) / spread, low <= truth <= high, time.perf_counter() - start]
        )
    return pd.DataFrame(rows, index=numbers, columns=["error", "width", "covers", "seconds"])


def main():
    print("| Method | RMSE, tables 1 to 5 | 6 to 10 | All | Covered | Mean width | Seconds |\n" + "|---" * 7 + "|")
    for method in sys.argv[1:] or METHODS:
        found = results(method, [*CHOSEN_ON, *CONFIRMED_ON])
        errors = (found.error[list(part)] for part in (CHOSEN_ON, CONFIRMED_ON, found.index))
        rmse = " | ".join(f"{np.sqrt(np.mean(part**2)):.3f}" for part in errors)
        print(f"| {method} | {rmse} | {found.covers.sum()} | {found.width.mean():.3f} | {found.seconds.median():.2f} |")


if __name__ == "__main__":
    main()
