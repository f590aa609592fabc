"""OrderSearch, `simulate` and their commands, beside flopsearch, causal-learn and gcastle."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import causalorder as co
from benchmarks.accuracy.joint import class_errors, flop, linear_truth
from benchmarks.harness import Row, command, python, timed
from benchmarks.speed.pc import covariance, data
from causalorder.simulate import random_dag, simulate

PEER_SCRIPT = """import sys, pandas, flopsearch
print(flopsearch.flop(pandas.read_csv(sys.argv[1]).to_numpy(), 2.0, restarts=0))"""
GES_SCORES = {"discrete": "local_score_BDeu", "mixed": "local_score_CV_general", "nonlinear": "local_score_CV_general"}


def on_graphs(variables, graphs, restarts):
    """Ours if `restarts` is None. Gives the graphs, so that scoring them is not timed."""
    tables = [linear_truth(variables, seed).data for seed in range(graphs)]

    def fit(table):
        return co.OrderSearch(linear=True).fit(table).adjacency_matrix_ if restarts is None else flop(table, restarts)

    fit(linear_truth(20, 99).data)
    return lambda: [np.asarray(fit(table)) for table in tables]


def ours(kind, variables, rows, settings):
    frame = data(kind, variables, rows)
    for size in (4, 20):
        co.OrderSearch(**settings).fit(data(kind, size, 200))
    return lambda: co.OrderSearch(**settings).fit(frame).timed_out_


def with_scores(variables):
    frame = data("linear", variables)
    scores = pd.DataFrame(np.random.default_rng(0).random((variables, variables)), frame.columns, frame.columns)
    co.OrderSearch(scores).fit(frame.head(100))
    return lambda: co.OrderSearch(scores).fit(frame).exact_


def ges(kind, variables, rows):
    from causallearn.search.ScoreBased.GES import ges

    values = data(kind, variables, rows).to_numpy()
    return lambda: len(ges(values, GES_SCORES[kind]))


def hub(limit):
    """100 causes of one effect, which also share a hidden cause, so that the best graph is dense."""
    values = np.random.default_rng(0).standard_normal((20_000, 102))
    values[:, 2:] += values[:, :1]
    values[:, 1] += values[:, 2:].sum(axis=1)
    co.OrderSearch().fit(values[:200, :12])
    return lambda: co.OrderSearch(time_limit=limit).fit(values[:, 1:]).timed_out_


def simulation(variables, rows, by_peer):
    if not by_peer:
        return lambda: len(simulate(random_dag(variables), rows).data)
    from castle.datasets import DAG, IIDSimulation

    return lambda: len(IIDSimulation(DAG.erdos_renyi(variables, 2 * variables, (0.3, 1), seed=0), rows).X)


def _against_flop(variables, graphs, restarts):
    timings = [timed(on_graphs, variables, graphs, setting, repeats=3) for setting in (None, restarts)]
    truths = [linear_truth(variables, seed) for seed in range(graphs)]
    mine, theirs = (np.mean(list(map(class_errors, timing.value, truths, strict=True))) for timing in timings)
    size = f"{graphs} graphs of {variables} variables, 1,000 rows"
    note = f"mean SHD {mine:.1f} against {theirs:.1f}"
    return Row("OrderSearch, linear", size, timings[0], f"flopsearch, {restarts} restarts", timings[1], note=note)


def rows():
    for case in ((20, 20, 0), (50, 20, 0), (50, 20, 2), (200, 3, 0)):
        yield _against_flop(*case)
    for settings, feature in (({"linear": True}, "OrderSearch, linear"), ({}, "OrderSearch")):
        mine, tenfold = (timed(ours, "linear", size, 1000, settings) for size in (50, 500))
        yield Row(feature, "50 variables, 1,000 rows", mine, growth=tenfold.seconds / mine.seconds, note="in variables")
        million = timed(ours, "linear", 50, 10**6, settings, repeats=3)
        yield Row(feature, "50 variables, 1,000,000 rows", million, "numpy.cov alone", timed(covariance, 50, 10**6))
    for kind, variables in (("nonlinear", 8), ("discrete", 20), ("mixed", 12)):
        mine, tenfold = (timed(ours, kind, variables, count, {}) for count in (1000, 10_000))
        theirs, growth = timed(ges, kind, variables, 1000, cutoff=10), tenfold.seconds / mine.seconds
        size = f"{variables} variables, 1,000 rows"
        yield Row(f"OrderSearch, {kind}", size, mine, "causal-learn GES", theirs, growth, "growth in rows")
    for variables in (9, 50):
        mine = timed(with_scores, variables, repeats=3)
        yield Row("OrderSearch with scores", f"{variables} variables, 1,000 rows", mine, note="exact" * mine.value)
    stopped = timed(hub, 3)
    note = "stopped at the limit" if stopped.value else "finished"
    yield Row("OrderSearch, time limit of 3 s", "a hub with 100 neighbours", stopped, note=note)
    mine, theirs = (timed(simulation, 100, 10_000, by_peer, repeats=3) for by_peer in (False, True))
    growth = timed(simulation, 100, 100_000, False).seconds / mine.seconds
    yield Row("`simulate`", "100 variables, 10,000 rows", mine, "gcastle", theirs, growth)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "data.csv")
        for variables in (50, 400):
            size = f"{variables} variables, 1,000 rows"
            yield Row("`simulate` command", size, command("simulate", "--variables", variables, "-o", path))
            mine = command("discover", path, "--linear", "--json")
            yield Row("`discover --linear`", size, mine, "flopsearch script", python("-c", PEER_SCRIPT, path))
