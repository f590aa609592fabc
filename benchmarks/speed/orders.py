"""All best orders, against peers that find one. Each row is the total over fresh simulated matrices."""

import tempfile
from collections.abc import Callable, Iterator
from itertools import combinations
from pathlib import Path

import highspy
import numpy as np
import pandas as pd

import causalorder as co
from benchmarks.harness import PUBLIC_DATA, Row, Timing, command, python, timed, total
from benchmarks.mats import feedback_arcs, mats
from benchmarks.votes import ancestors, noisy
from causalorder import metrics
from causalorder.simulate import random_dag

SEEDS = range(100, 103)


def scores_for(size: int | str, seed: int) -> pd.DataFrame:
    """A fresh matrix of this size, or the public one of this name."""
    return noisy(size, seed) if isinstance(size, int) else pd.read_csv(PUBLIC_DATA / f"{size}.csv", index_col=0)


def ours(size: int | str, seed: int) -> Callable:
    """Every best order, counted."""
    co.optimal_orders(noisy(20, 0))
    scores = scores_for(size, seed)
    return lambda: {key: value for key, value in vars(co.optimal_orders(scores)).items() if key[0] != "_"}


def igraph_one(size: int | str, seed: int) -> Callable:
    """igraph's exact feedback arc set."""
    votes = scores_for(size, seed).to_numpy()
    margins = votes - votes.T
    return lambda: np.triu(np.maximum(votes, votes.T), 1).sum() - sum(margins[arc] for arc in feedback_arcs(margins))


def highs_one(size: int, seed: int, all_triangles: bool) -> Callable:
    """HiGHS on the integer program: with every triangle, or adding violated ones to the LP and then to the program."""
    votes = noisy(size, seed).to_numpy()

    def solve() -> float:
        rows, columns = np.triu_indices(size, 1)
        index = np.zeros((size, size), dtype=np.int32)
        index[rows, columns] = pairs = np.arange(len(rows), dtype=np.int32)
        i, j, k = np.array(list(combinations(range(size), 3))).T
        triangles = np.stack([index[i, j], index[j, k], index[i, k]], axis=1)
        model = highspy.Highs()
        model.silent()
        model.setOptionValue("mip_rel_gap", 0.0)
        model.addVars(len(pairs), np.zeros(len(pairs)), np.ones(len(pairs)))
        model.changeColsCost(len(pairs), pairs, (votes.T - votes)[rows, columns].astype(float))
        new, integer = (triangles, True) if all_triangles else (triangles[:0], False)
        while True:
            m, starts = len(new), np.arange(0, new.size, 3, dtype=np.int32)
            model.addRows(m, np.zeros(m), np.ones(m), new.size, starts, new.ravel(), np.tile([1.0, 1.0, -1.0], m))
            if integer:
                model.changeColsIntegrality(len(pairs), pairs, np.ones(len(pairs), dtype=np.uint8))
            model.run()
            x = np.array(model.getSolution().col_value)
            new = triangles[np.abs(x[triangles] @ [1, 1, -1] - 0.5) > 0.5 + 1e-6]
            if not len(new):
                if np.abs(x - x.round()).max() < 1e-6:
                    return round(votes[columns, rows].sum() - model.getObjectiveValue())
                integer = True

    return solve


def algorithm_1(size: int, seed: int) -> Callable:
    """The paper's search over feedback sets."""
    scores = noisy(size, seed)
    return lambda: len(mats(scores))


def recorded() -> Callable:
    """The median over the recorded matrices is taken by solving one per call."""
    frames = iter([pd.read_csv(path, index_col=0) for path in sorted(PUBLIC_DATA.glob("studies/*/recorded/*.csv"))])
    return lambda: co.optimal_orders(next(frames)).count


def feature(name: str, n: int) -> Callable:
    """One of the other features, warmed on a smaller input."""

    def prepared(size: int) -> Callable:
        tied, sparse, votes = pd.DataFrame(np.zeros((size, size))), ancestors(size, 0), noisy(size, 0)
        true, learned = (random_dag(size, random_state=seed) for seed in (0, 1))
        return {
            "Count, all tied": lambda: co.optimal_orders(tied).count.bit_length(),
            "Count, precedence and 1,000 draws, many ties": lambda: _all_about(co.optimal_orders(sparse)),
            "Plausible orders with precedence": lambda: co.plausible_orders(votes).precedence().size,
            "SHD and D_top": lambda: (metrics.shd(learned, true), metrics.d_top(learned, true)),
        }[name]

    prepared(min(n, 22))()
    return prepared(n)


def _all_about(best: co.orders.BestOrders) -> int | None:
    best.precedence(), best.sample(1000)
    return best.count


def _side_by_side(size: int | str, peers: dict[str, tuple]) -> Iterator[Row]:
    seeds = SEEDS if isinstance(size, int) else [0]
    mine = total([timed(ours, size, seed, repeats=3) for seed in seeds])
    label = f"{len(seeds)} x {size} variables" if isinstance(size, int) else Path(size).name
    for name, (job, *options) in peers.items():
        theirs = total([timed(job, size, seed, *options, cutoff=15) for seed in seeds])
        for found, value in zip(mine.value, theirs.value, strict=True):
            assert value in (None, found["count" if job is algorithm_1 else "score"]), (name, size)
        yield Row("All best orders", label, mine, name, theirs)


def _large(size: int | str, seed: int) -> Row:
    timing = timed(ours, size, seed)
    found = timing.value
    note = f"proved, {found['count']} orders" if found["proved"] else f"gap {found['gap'] / found['score']:.2%}"
    return Row("All best orders", f"{size} variables" if isinstance(size, int) else Path(size).name, timing, note=note)


def _commands() -> Iterator[Row]:
    imports = python("-c", "import pandas, numba", repeats=7)
    with tempfile.TemporaryDirectory() as folder:
        for n in (8, 20, 50):
            noisy(n, SEEDS[0]).to_csv(path := Path(folder) / "scores.csv")
            command("order", path)
            yield Row(
                "`causalorder order`",
                f"{n} variables",
                command("order", path, repeats=7),
                "importing pandas and numba",
                imports,
            )
        cold = (
            f"import os; os.environ['NUMBA_CACHE_DIR'] = {folder!r}; from causalorder.cli.app import program; program()"
        )
        yield Row("`causalorder order`, compiling", "50 variables", python("-c", cold, "order", path))
        for n in (10, 1000):
            co.io.write_graph(random_dag(n), graph := Path(folder) / "graph.csv")
            yield Row("`causalorder compare`", f"{n} variables", command("compare", graph, graph, repeats=3))


def with_data(variables, count):
    from benchmarks.accuracy.headline_studies import simulated
    from causalorder import plausible_orders

    small, study = simulated(18, 0, rows=200), simulated(variables, 0, rows=count)
    plausible_orders(small.scores, data=small.data).precedence()
    return lambda: len(plausible_orders(study.scores, data=study.data).predecessor_sets(study.treatment))


def _with_data():
    for variables, count in ((16, 2000), (50, 2000), (50, 1_000_000), (200, 2000)):
        yield Row(
            "Plausible orders with data", f"{variables} variables, {count:,} rows", timed(with_data, variables, count)
        )


def rows() -> Iterator[Row]:
    """Every timing of the order engine."""
    igraph = {"igraph, one order": (igraph_one,)}
    triangles, cuts = {"HiGHS, all triangles": (highs_one, True)}, {"HiGHS, cuts first": (highs_one, False)}
    for size, peers in (
        (12, {"the paper's Algorithm 1": (algorithm_1,)}),
        (20, triangles | cuts),
        (30, igraph | triangles | cuts),
        (40, igraph),
        (50, cuts),
    ):
        yield from _side_by_side(size, peers)
    if PUBLIC_DATA.is_dir():
        yield from _side_by_side("ordering/noisy_30_1", igraph)
        yield Row("All best orders", "median of 194 recorded", timed(recorded, repeats=194))
    for size, seed in [(60, 100), (60, 101), (80, 100), (80, 101), (100, 100), (200, 100), (500, 100)]:
        yield _large(size, seed)
    for name, n, grows in (
        ("Count, all tied", 200, True),
        ("Count, precedence and 1,000 draws, many ties", 30, False),
        ("Plausible orders with precedence", 20, True),
        ("SHD and D_top", 100, True),
    ):
        small: Timing = timed(feature, name, n)
        yield Row(
            name,
            f"{n} variables",
            small,
            growth=timed(feature, name, 10 * n).seconds / small.seconds if grows else None,
        )
    yield from _with_data()
    yield from _commands()
