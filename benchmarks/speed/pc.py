"""PC under each test, OrderedPC, the bootstrap and `causalorder discover`, beside causal-learn."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import causalorder as co
from benchmarks.harness import PUBLIC_DATA, Row, command, python, timed
from causalorder.simulate import random_dag, simulate

PEER = "causal-learn"
PEER_SCRIPT = """import sys, pandas
from causallearn.search.ConstraintBased.PC import pc
print(pc(pandas.read_csv(sys.argv[1]).to_numpy(), 0.01, show_progress=False).G)"""

# Our test, and the fastest of causal-learn's that serves. It has none for mixed columns but the kernel ones.
TESTS = {
    "linear": ("auto", "fisherz"),
    "child": ("auto", "gsq"),
    "discrete": ("auto", "gsq"),
    "missing": ("auto", "mv_fisherz"),
    "mixed": ("auto", "rcit"),
    "nonlinear": ("kernel", "rcit"),
}


def data(kind, variables, rows=1000):
    """Rows from a random graph with 2 edges for each variable."""
    if kind == "child":
        return pd.read_csv(PUBLIC_DATA / "tables" / "child_discrete.csv")
    mechanism = "nonlinear" if kind == "nonlinear" else "linear"
    frame = simulate(random_dag(variables, random_state=variables), rows, mechanism=mechanism).data
    if kind == "missing":
        return frame.mask(np.random.default_rng(0).random(frame.shape) < 0.05)
    for name in {"discrete": frame.columns, "mixed": frame.columns[::2]}.get(kind, ()):
        frame[name] = np.digitize(frame[name], [-0.5, 0.5])
    return frame


def ours(kind, variables, rows=1000):
    frame, learner = data(kind, variables, rows), co.PC(test=TESTS[kind][0])
    learner.fit(frame.iloc[:500, :6])
    return lambda: learner.fit(frame).timed_out_


def peer_fit(values, test="fisherz", alpha=0.01):
    from causallearn.search.ConstraintBased.PC import pc

    return pc(values, alpha, test, show_progress=False).G.graph


def peer(kind, variables, rows=1000):
    values = data(kind, variables, rows).to_numpy()
    peer_fit(values[:200, :2], TESTS[kind][1])
    return lambda: peer_fit(values, TESTS[kind][1]).size


def covariance(variables, rows):
    values = data("linear", variables, rows).to_numpy()
    return lambda: np.cov(values, rowvar=False).size


def oracle(variables, by_peer):
    import networkx as nx
    from causallearn.search.ConstraintBased.PC import pc

    dag = random_dag(variables)
    if by_peer:
        values, truth = simulate(dag).data.to_numpy(), nx.DiGraph(dag.matrix())
        return lambda: pc(values, 0.5, "d_separation", true_dag=truth, show_progress=False).G.graph.size
    co.PC(test=random_dag(5)).fit()
    return lambda: co.PC(test=dag).fit().timed_out_


def ordered(variables, by_peer):
    """From ready orders. The peer only finds its graph, which the orders would then have to direct."""
    frame = data("linear", variables)
    if by_peer:
        peer_fit(frame.to_numpy()[:, :2])
        return lambda: peer_fit(frame.to_numpy(), alpha=0.05).size
    rank = np.arange(variables) // 2
    orders = co.optimal_orders(pd.DataFrame(1.0 * (rank[:, None] < rank), frame.columns, frame.columns))
    co.OrderedPC(orders).fit(frame.head(50))
    return lambda: len(co.OrderedPC(orders).fit(frame).graphs_)


def bootstrap(resamples, workers):
    """With no workers, a loop over the peer."""
    frame = data("linear", 20)
    if not workers:
        peer_fit(frame.to_numpy()[:, :2])
        return lambda: len([peer_fit(frame.sample(frac=1, replace=True).to_numpy()) for _ in range(resamples)])
    co.PC().fit(frame)
    return lambda: co.PC().bootstrap(frame, resamples, n_jobs=workers).n_resamples


def hub(limit):
    values = np.random.default_rng(0).standard_normal((1000, 101))
    values[:, 1:] += values[:, :1]
    co.PC().fit(values[:, :5])
    return lambda: co.PC(time_limit=limit).fit(values).depth_


def _fit(feature, kind, variables, rows=1000, *, cutoff=20.0, grow=None):
    """`grow` is what to take ten times of."""
    mine = timed(ours, kind, variables, rows, repeats=5)
    larger = {"variables": (10 * variables, rows), "rows": (variables, 10 * rows)}.get(grow)
    growth = larger and timed(ours, kind, *larger).seconds / mine.seconds
    theirs = timed(peer, kind, variables, rows, cutoff=cutoff) if cutoff else None
    size = f"{variables:,} variables, {rows:,} rows"
    note = "stopped at its time limit" if mine.value else f"growth in {grow}" if grow else ""
    return Row(feature, size, mine, f"{PEER} {TESTS[kind][1]}", theirs, growth, note)


def rows():
    yield _fit("PC, Fisher z", "linear", 10, grow="variables")
    yield _fit("PC, Fisher z", "linear", 100, cutoff=60, grow="variables")
    yield _fit("PC, Fisher z", "linear", 1000, cutoff=0)
    million, one_covariance = timed(ours, "linear", 50, 10**6, repeats=3), timed(covariance, 50, 10**6, repeats=3)
    yield Row("PC, Fisher z", "50 variables, 1,000,000 rows", million, "numpy.cov alone", one_covariance)
    if PUBLIC_DATA.is_dir():
        yield _fit("PC, G-squared, Child", "child", 20, 10_000)
    yield _fit("PC, G-squared", "discrete", 30, 5000, grow="rows")
    yield _fit("PC, 5% of cells missing", "missing", 20, grow="variables")
    yield _fit("PC, mixed test", "mixed", 10, cutoff=10, grow="variables")
    yield _fit("PC, kernel test", "nonlinear", 8, cutoff=10, grow="rows")
    mine, theirs = timed(oracle, 12, False, repeats=3), timed(oracle, 12, True, cutoff=10)
    yield Row("PC, oracle", "12 variables", mine, f"{PEER} d_separation", theirs)
    stopped = timed(hub, 5)
    note = f"complete to sets of {stopped.value}"
    yield Row("PC, time limit of 5 s", "a hub with 100 neighbours", stopped, note=note)
    mine, theirs = timed(ordered, 30, False, repeats=5), timed(ordered, 30, True)
    yield Row("OrderedPC with all its graphs", "30 variables, 32,768 best orders", mine, f"{PEER} PC alone", theirs)
    mine, tenfold = timed(bootstrap, 20, 1, repeats=3), timed(bootstrap, 200, 1)
    theirs = timed(bootstrap, 20, 0, cutoff=20)
    growth = tenfold.seconds / mine.seconds
    yield Row("Bootstrap of PC", "20 variables, 20 resamples", mine, f"{PEER} in a loop", theirs, growth)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "data.csv")
        for variables in (10, 60, 1000):
            data("linear", variables).to_csv(path, index=False)
            mine = command("discover", path, "--method", "pc", "--json")
            theirs = python("-c", PEER_SCRIPT, path) if variables < 100 else None
            yield Row("`discover --method pc`", f"{variables:,} variables, 1,000 rows", mine, f"{PEER} script", theirs)
