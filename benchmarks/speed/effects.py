"""Effects beside statsmodels and DoubleML: many sets, each estimator, the whole analysis and the command."""

import tempfile
from itertools import compress
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import Row, Timing, command, python, timed

COVARIATES = 20
PEER_SETS = 100
"""A peer's loop is timed on this many sets and scaled up, since its sets cost alike."""


def _study(rows, covariates=COVARIATES, seed=0):
    rng = np.random.default_rng(seed)
    names = [f"x{i:02}" for i in range(covariates)]
    x = rng.normal(size=(rows, covariates)) + 0.3 * rng.normal(size=(rows, 1))
    t = 1.0 * (x @ rng.normal(0, 0.2, covariates) + rng.logistic(size=rows) > 0)
    y = t + x @ rng.normal(0, 0.3, covariates) + rng.normal(size=rows)
    extra = {"t": t, "y": y, "event": 1.0 * (y > 1), "site": rng.integers(200, size=rows)}
    return pd.DataFrame(x, columns=names).assign(**extra), names


def _sets(names, count):
    """Distinct sets of about half the covariates; a single set holds them all."""
    if count == 1:
        return [names]
    masks = np.random.default_rng(1).choice(2 ** len(names), count, replace=False)
    return [list(compress(names, mask >> np.arange(len(names)) & 1)) for mask in masks]


def _scores(names):
    """Noisy votes on an order with the treatment in the middle and the outcome last."""
    order = [*names[: len(names) // 2], "t", *names[len(names) // 2 :], "y"]
    chances = np.where(np.triu(np.ones((len(order), len(order))), 1), 0.55, 0.4)
    return pd.DataFrame(np.random.default_rng(2).binomial(20, chances) / 20, index=order, columns=order)


def ours(rows, count, options):
    from causalorder import estimate_effect

    data, names = _study(rows)
    outcome = options.get("outcome", "y")
    orders = [[*before, "t", *sorted(set(names) - set(before)), outcome] for before in _sets(names, count)]
    arguments = {"treatment": "t", "estimator": "regression", "outcome": outcome, "max_sets": max(count, 5), **options}
    estimate_effect(data[:1000], orders=orders[:1], **arguments)
    return lambda: estimate_effect(data, orders=orders, **arguments).estimate


def peer(rows, count, options):
    import statsmodels.api as sm

    data, names = _study(rows)
    data["one"] = 1.0
    errors = {"cov_type": "HC1"} if options.get("errors") == "robust" else {}
    if "cluster" in options:
        errors = {"cov_type": "cluster", "cov_kwds": {"groups": data.site.to_numpy()}}

    def regression(data, before):
        return sm.OLS(data.y.to_numpy(), data[["t", "one", *before]].to_numpy()).fit(**errors).conf_int()

    def ipw(data, before):
        t = data.t.to_numpy()
        chance = sm.Logit(t, data[["one", *before]].to_numpy()).fit(disp=0).predict()
        weights = t / chance + (1 - t) / (1 - chance)
        return sm.WLS(data.y.to_numpy(), data[["t", "one"]].to_numpy(), weights).fit(cov_type="HC0").conf_int()

    def standardisation(data, before):
        fit = sm.Logit(data.event.to_numpy(), data[["t", "one", *before]].to_numpy()).fit(disp=0, cov_type="HC0")
        return fit.get_margeff(dummy=True).conf_int()

    def doubly_robust(data, before):
        learners = (linear_model.LinearRegression(), linear_model.LogisticRegression())
        if "outcome_model" in options:
            learners = (
                ensemble.HistGradientBoostingRegressor(max_depth=3),
                ensemble.HistGradientBoostingClassifier(max_depth=3),
            )
        return doubleml.DoubleMLIRM(doubleml.DoubleMLData(data, "y", "t", before), *learners).fit().confint()

    fits = {"regression": regression, "ipw": ipw, "standardisation": standardisation, "doubly-robust": doubly_robust}
    if (fit := fits[options.get("estimator", "regression")]) is doubly_robust:
        import doubleml
        from sklearn import ensemble, linear_model
    sets = _sets(names, count)
    if "cluster" not in options:
        fit(data[:1000], sets[0])
    return lambda: len([fit(data, before) for before in sets])


def analysis(rows, variables, estimator):
    from causalorder.effects import analyse_effect

    data, names = _study(rows, variables - 2)
    analyse_effect(data[:200], treatment="t", outcome="y", scores=_scores(names[:4]), estimator=estimator)

    def call():
        found = analyse_effect(data, treatment="t", outcome="y", scores=_scores(names), estimator=estimator)
        return found.to_dict()["n_sets"]

    return call


def from_graph(rows, neighbours, estimator):
    from causalorder import CausalGraph, estimate_effect

    data, names = _study(rows)
    nodes = [*names[:neighbours], "t", "y"]
    adjacency = 1 - np.eye(len(nodes))
    adjacency[-1] = 0
    graph = CausalGraph.from_matrix(nodes, adjacency)
    estimate_effect(data, treatment="t", outcome="y", orders=nodes, estimator=estimator)
    return lambda: estimate_effect(data, treatment="t", outcome="y", orders=graph, estimator=estimator).n_sets


def _loop(rows, count, options, sample=PEER_SETS):
    timing = timed(peer, rows, min(count, sample), options, repeats=5 if count == 1 and rows < 10_000 else 1)
    return Timing(timing.seconds * count / min(count, sample), timing.peak_mb)


_SCRIPT = """
import sys, pandas, statsmodels.api as sm
data = pandas.read_csv(sys.argv[1]).assign(one=1.0)
print(sm.OLS(data.y, data.filter(regex="^(t|one|x.*)$")).fit().conf_int().loc["t"])
"""


def _commands():
    from causalorder.io.knowledge import knowledge_line

    with tempfile.TemporaryDirectory() as folder:
        table, knowledge, scores = (Path(folder, name) for name in ("data.csv", "knowledge.txt", "scores.csv"))
        question = ("effect", table, "--treatment", "t", "--outcome", "y", "--estimator", "regression")
        for count in (2000, 100_000):
            data, names = _study(count, 8)
            data.to_csv(table, index=False)
            knowledge.write_text("\n".join([*(knowledge_line(name, "t") for name in names), knowledge_line("t", "y")]))
            _scores(names).to_csv(scores)
            script = python("-c", _SCRIPT, table, repeats=3)
            for flag, path in (("--knowledge", knowledge), ("--scores", scores)):
                timing = command(*question, flag, path, repeats=3)
                note = "the script fits one set and makes no checks"
                yield Row(
                    f"`effect {flag}` by regression",
                    f"{count:,} rows, 10 variables",
                    timing,
                    "statsmodels script",
                    script,
                    note=note,
                )


def on_acic(method):
    from benchmarks.accuracy import acic

    data = acic.table(6)[0]
    acic.METHODS[method](data[:1000])
    return lambda: acic.METHODS[method](data)[0]


def flexible(method, rows):
    from benchmarks.accuracy import acic

    data, names = _study(rows)
    data = data[[*names, "t", "y"]]
    acic.METHODS[method](data[:1000])
    return lambda: acic.METHODS[method](data)[0]


def _default():
    from benchmarks.accuracy.cohorts import nhefs

    name, doubleml = "The default estimator", "DoubleML, LightGBM"
    timings = [timed(on_acic, method, repeats=5) for method in ("auto", "doubleml")]
    yield Row(name, "An ACIC table: 4,802 rows, 58 covariates", timings[0], doubleml, timings[1])
    for size in (2000, 100_000, 1_000_000):
        timings = [timed(flexible, method, size, repeats=5 if size < 10_000 else 1) for method in ("auto", "doubleml")]
        yield Row(name, f"{size:,} rows, {COVARIATES} covariates", timings[0], doubleml, timings[1])
    timing = timed(analysis, 2000, 30, "auto")
    growth = timed(analysis, 20_000, 30, "auto").seconds / timing.seconds
    yield Row("Whole analysis, 30 variables", f"2,000 rows, {timing.value:,} sets", timing, growth=growth)
    with tempfile.TemporaryDirectory() as folder:
        data, treatment, outcome, adjust = nhefs()
        data.to_csv(table := Path(folder, "nhefs.csv"), index=False)
        question = ("--treatment", treatment, "--outcome", outcome, "--adjust", ",".join(adjust))
        yield Row(
            "`effect --adjust`", "NHEFS: 1,566 rows, 9 covariates", command("effect", table, *question, repeats=5)
        )


def rows():
    yield from _default()
    boosting = {"estimator": "doubly-robust", "outcome_model": "boosting", "treatment_model": "boosting"}
    cases = [
        ("Regression", {}, 2000, 1),
        ("Regression", {}, 100_000, 1),
        ("Regression", {}, 100_000, 1000),
        ("Regression, robust errors", {"errors": "robust"}, 100_000, 1000),
        ("Regression, clustered errors", {"cluster": "site"}, 100_000, 1000),
        ("Inverse probability weighting", {"estimator": "ipw"}, 20_000, 50),
        ("Logistic standardisation", {"estimator": "standardisation", "outcome": "event"}, 20_000, 50),
        ("Doubly robust, linear models", {"estimator": "doubly-robust"}, 20_000, 20),
        ("Doubly robust, boosting", boosting, 5000, 1),
    ]
    for feature, options, size, count in cases:
        timing = timed(ours, size, count, options, repeats=3)
        growth = timed(ours, 10 * size, count, options).seconds / timing.seconds
        name = "DoubleML" if options.get("estimator") == "doubly-robust" else "statsmodels loop"
        note = f"peer scaled up from {PEER_SETS} sets" if count > PEER_SETS else ""
        yield Row(
            feature,
            f"{size:,} rows, {count:,} set{'s' if count > 1 else ''}",
            timing,
            name,
            _loop(size, count, options),
            growth,
            note,
        )
    one_set = _loop(2000, PEER_SETS, {}).seconds / PEER_SETS
    larger = [(f"Whole analysis by regression, {count} variables", analysis, count) for count in (10, 20, 30)]
    for feature, job, argument in (*larger, ("Regression over a graph's parent sets", from_graph, 12)):
        timing = timed(job, 2000, argument, "regression")
        growth = timed(job, 20_000, argument, "regression").seconds / timing.seconds
        size, loop = f"2,000 rows, {timing.value:,} sets", Timing(one_set * timing.value)
        yield Row(feature, size, timing, "statsmodels loop", loop, growth, "peer scaled up, and given the sets")
    yield from _commands()
