"""Coverage of the default estimator under many shapes of confounding, beside that of regression.

Run with ``python -m benchmarks.accuracy.shapes [--rows N] [--samples N] [SHAPE ...]``.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.special import expit

from causalorder import estimate_effect

_SCALES = {"dose": lambda t: t, "skewed": np.exp, "floored": lambda t: np.maximum(t, 0)}


def _normal(rng, rows):
    return pd.DataFrame(rng.normal(size=(rows, 5)), columns=list("abcde"))


def _with(**columns):
    return lambda rng, rows: _normal(rng, rows).assign(**{name: draw(rng, rows) for name, draw in columns.items()})


def _kang_and_schafer(x):
    """What the analyst sees in Kang and Schafer (2007): four twisted versions of the confounders."""
    seen = [np.exp(x.a / 2), x.b / (1 + np.exp(x.a)) + 10, (x.a * x.c / 25 + 0.6) ** 3, (x.b + x.d + 20) ** 2]
    return pd.DataFrame(dict(zip("abcd", seen, strict=True)))


@dataclass(frozen=True)
class Shape:
    """How the covariates `x` pull on the treatment `t`, and the outcome's mean given both."""

    pull: Callable
    mean: Callable
    covariates: Callable = _normal
    treatment: str = "binary"
    outcome: str = "continuous"
    seen: Callable = lambda x: x
    options: dict = field(default_factory=dict)

    def sample(self, rows, seed):
        rng = np.random.default_rng(seed)
        x = self.covariates(rng, rows)
        pull = np.asarray(self.pull(x))
        if self.treatment in _SCALES:
            t = _SCALES[self.treatment](pull + rng.normal(size=rows))
        else:
            t = np.digitize(pull + rng.logistic(size=rows), [0] if self.treatment == "binary" else [-0.7, 0.7])
        mean = np.asarray(self.mean(x, t))
        y = {
            "continuous": lambda: mean + rng.normal(size=rows),
            "heavy": lambda: mean + rng.standard_t(3, size=rows) * (0.5 + np.abs(x.a) / 2),
            "binary": lambda: rng.binomial(1, mean),
            "count": lambda: rng.poisson(mean),
        }[self.outcome]()
        return self.seen(x).assign(t=t.astype(str) if self.treatment == "arms" else t, y=y)

    def truth(self, rows=2_000_000):
        """The first contrast, over the population that the options name."""
        x = self.covariates(np.random.default_rng(0), rows)
        reference, other = self.options.get("contrast", (0, 1))
        chance = expit(self.pull(x))
        tilts = {"all": None, "treated": chance, "untreated": 1 - chance, "overlap": chance * (1 - chance)}
        effects = self.mean(x, other) - self.mean(x, reference)
        return np.average(effects, weights=tilts[self.options.get("population", "all")])


def _codes(levels):
    bumps = np.cos(2.4 * np.arange(levels + 1))
    return Shape(
        lambda x: 0.8 * bumps[x.g],
        lambda x, t: x.a + bumps[x.g],
        _with(g=lambda rng, n: rng.integers(1, levels + 1, n)),
    )


def _linear_pull(x):
    return 0.6 * x.a + 0.4 * x.b - 0.3 * x.c


def _varying(population):
    return Shape(_linear_pull, lambda x, t: t * (1 + x.a) + x.a + x.b**2, options={"population": population})


_FLAG = _with(s=lambda rng, rows: rng.binomial(1, 0.3, rows))
_WIDE = 50
_FADING = 1 / np.arange(1, _WIDE + 1)
_DOSES = {"treatment": "dose", "options": {"contrast": (-1, 1)}}

SHAPES = {
    "linear": Shape(_linear_pull, lambda x, t: t + x.a + x.b - x.d),
    "linear, a dose": Shape(_linear_pull, lambda x, t: t + x.a + x.b - x.d, **_DOSES),
    "linear, three arms": Shape(_linear_pull, lambda x, t: t + x.a + x.b - x.d, treatment="arms"),
    "a square, binary outcome": Shape(
        lambda x: 0.8 * x.a**2 - 0.8, lambda x, t: expit(0.8 * x.a**2 - 1.5), outcome="binary"
    ),
    "a rare outcome": Shape(lambda x: 1.2 * x.a, lambda x, t: expit(1.2 * x.a - 3.5), outcome="binary"),
    "an effect that varies": Shape(lambda x: np.log(1 / 9) * (1 - x.s), lambda x, t: t * (1 + 2 * x.s) + x.s, _FLAG),
    "a number times a flag": Shape(lambda x: x.a * (2 * x.s - 1), lambda x, t: x.a * (2 * x.s - 1), _FLAG),
    "a pure product": Shape(lambda x: 0.8 * x.a * x.b, lambda x, t: t + x.a * x.b),
    "5 codes": _codes(5),
    "20 codes": _codes(20),
    "a product of three": Shape(lambda x: 0.6 * x.a * x.b * x.c, lambda x, t: t + 0.7 * x.a * x.b * x.c),
    "steps": Shape(lambda x: 1.5 * (x.a > 0.4) - (x.b < -0.7), lambda x, t: t + 2 * (x.a > 0.4) - (x.b < -0.7)),
    "a wave": Shape(lambda x: np.sin(2.5 * x.a), lambda x, t: t + np.sin(2.5 * x.a) + x.b),
    "a corner": Shape(lambda x: 2 * ((x.a > 0) & (x.b > 0)) - 0.5, lambda x, t: t + 2 * ((x.a > 0) & (x.b > 0))),
    "skewed": Shape(
        lambda x: 0.7 * np.log(x.s),
        lambda x, t: t + np.sqrt(x.s) + x.a,
        _with(s=lambda rng, n: rng.lognormal(0, 1.2, n)),
    ),
    "heavy, unequal noise": Shape(_linear_pull, lambda x, t: t + x.a + np.abs(x.b), outcome="heavy"),
    "thin overlap": Shape(lambda x: 2 * x.a + x.b, lambda x, t: t * (1 + x.a / 2) + x.a + np.exp(x.b / 2)),
    "a rare treatment": Shape(lambda x: 0.7 * x.a - 3, lambda x, t: t + x.a + x.a**2 / 2),
    "Kang and Schafer": Shape(
        lambda x: -x.a + 0.5 * x.b - 0.25 * x.c - 0.1 * x.d,
        lambda x, t: 0 * t + 2.74 * x.a + 1.37 * (x.b + x.c + x.d),
        seen=_kang_and_schafer,
    ),
    "50 covariates": Shape(
        lambda x: 0.8 * x.to_numpy() @ _FADING,
        lambda x, t: t + x.to_numpy() @ _FADING,
        lambda rng, rows: pd.DataFrame(rng.standard_normal((rows, _WIDE), np.float32)).add_prefix("x"),
    ),
    "counts": Shape(
        lambda x: 0.5 * x.a + 0.4 * x.b**2, lambda x, t: np.exp(0.3 * t + x.a / 2 + np.abs(x.b) / 3), outcome="count"
    ),
    "a curved dose": Shape(lambda x: x.a**2 / 2 + x.b / 2 - 0.5, lambda x, t: np.tanh(t) + x.a**2 + x.b, **_DOSES),
    "a dose whose effect varies": Shape(_linear_pull, lambda x, t: t * (1 + x.a / 2) + np.abs(x.b), **_DOSES),
    "a dose, binary outcome": Shape(
        lambda x: 0.5 * np.abs(x.a) + 0.4 * x.b,
        lambda x, t: expit(t / 2 + np.abs(x.a) + x.b - 1.5),
        outcome="binary",
        **_DOSES,
    ),
    "a curve that varies": Shape(lambda x: x.a, lambda x, t: np.tanh(2 * t) * (1 + x.a) + x.a, **_DOSES),
    "a skewed dose": Shape(
        lambda x: x.a / 2, lambda x, t: np.log(t) + x.a, treatment="skewed", options={"contrast": (0.3, 4)}
    ),
    "a dose that is mostly none": Shape(
        lambda x: x.a / 2 - 0.5,
        lambda x, t: 2 * (t > 0) + t / 4 + x.a,
        treatment="floored",
        options={"contrast": (0, 1)},
    ),
    "the treated": _varying("treated"),
    "the untreated": _varying("untreated"),
    "the overlap": _varying("overlap"),
}


def _fit(data, options, estimator):
    options, units = dict(options), 1
    if estimator != "auto" and "contrast" in options:
        units = np.ptp(options.pop("contrast"))
    effect = estimate_effect(data, treatment="t", outcome="y", adjust=data.columns[:-2], estimator=estimator, **options)
    return units * np.array([effect.estimate, *effect.interval])


def performance(shape, rows, samples, estimator="auto", first_seed=1):
    """The bias, the share of intervals that cover, and their mean width."""
    seeds = range(first_seed, first_seed + samples)
    fits = (delayed(_fit)(shape.sample(rows, seed), shape.options, estimator) for seed in seeds)
    estimates, lows, highs = np.array(Parallel(-1)(fits)).T
    truth = shape.truth()
    return estimates.mean() - truth, np.mean((lows <= truth) & (truth <= highs)), np.mean(highs - lows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", default=SHAPES)
    parser.add_argument("--rows", type=int, default=2000)
    parser.add_argument("--samples", type=int, default=300)
    parser.add_argument("--first-seed", type=int, default=1)
    given = parser.parse_args()
    print("| Shape | Bias | Coverage | Regression's bias | Its coverage | Width over its width |\n" + "|---" * 6 + "|")
    for name in given.shapes:
        (bias, covers, width), (its_bias, it_covers, its_width) = (
            performance(SHAPES[name], given.rows, given.samples, estimator, given.first_seed)
            for estimator in ("auto", "regression")
        )
        figures = f"{bias:+.3f} | {covers:.1%} | {its_bias:+.3f} | {it_covers:.1%} | {width / its_width:.2f}"
        print(f"| {name} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
