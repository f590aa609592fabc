"""Simulated studies whose effects are known, shared by the tests of effects."""

import numpy as np
import pandas as pd
from scipy.special import expit

from causalorder import estimate_effect
from causalorder.effects import AdjustmentSets

ORDER = ["a", "b", "g", "t", "y"]


class Sets:
    """Sets of predecessors with chosen shares. `effect_of` takes one in place of orders."""

    def __init__(self, names, shares):
        self.names, self.shares = sorted(names), shares

    def adjustment_sets(self):
        shares = {frozenset(members): share for members, share in self.shares.items()}
        return AdjustmentSets.from_sets(shares, self.names, "t", "y", "given orders")


def study(rows=600, treatment="binary", outcome="continuous", seed=0):
    """Confounders a, b and the category g; the effect of t on a continuous y is 1 (for "high", 2)."""
    rng = np.random.default_rng(seed)
    a, b, g = rng.normal(size=rows), rng.normal(50, 10, rows), rng.choice(["p", "q", "r"], rows)
    pull = 0.6 * a + 0.02 * (b - 50) + 0.5 * (g == "q")
    dose = {
        "binary": 1.0 * (rng.random(rows) < expit(pull)),
        "continuous": 0.6 * pull + rng.normal(size=rows),
        "categorical": np.digitize(pull + rng.logistic(size=rows), [-0.5, 0.8]),
    }[treatment]
    mean = dose + a - 0.7 * (g == "r")
    y = mean + rng.normal(size=rows) if outcome == "continuous" else 1 * (rng.random(rows) < expit(mean / 2 - 0.5))
    t = pd.Categorical.from_codes(dose, ["none", "low", "high"]) if treatment == "categorical" else dose
    design = {"w": rng.uniform(0.3, 3, rows), "site": rng.integers(40, size=rows)}
    return pd.DataFrame({"a": a, "b": b, "g": g, "t": t, "y": y, **design})


def many_sets(variables=8, rows=400, seed=0):
    """Correlated covariates, with every subset of them as an adjustment set of random weight."""
    rng = np.random.default_rng(seed)
    names = [f"x{i}" for i in range(variables)]
    data = pd.DataFrame(rng.normal(size=(rows, variables)) + 0.3 * rng.normal(size=(rows, 1)), columns=names)
    data["t"] = data[names].sum(axis=1) * 0.2 + rng.normal(size=rows)
    data["y"] = data["t"] + data[names] @ rng.normal(size=variables) + rng.normal(size=rows)
    weights = rng.dirichlet(np.full(2**variables, 0.5))
    shares = {tuple(n for i, n in enumerate(names) if bits >> i & 1): w for bits, w in enumerate(weights)}
    return data, Sets([*names, "t", "y"], shares)


def effect_of(data, orders=ORDER, estimator="regression", **options):
    orders = orders.adjustment_sets() if isinstance(orders, Sets) else orders
    return estimate_effect(data, treatment="t", outcome="y", orders=orders, estimator=estimator, **options)


def said(result, topic):
    return " ".join(check.text for check in result.checks if check.topic == topic)
