"""``python -m benchmarks.accuracy.pc``: PC's graphs beside causal-learn's, and the error rates of its tests."""

import numpy as np
import pandas as pd
from causallearn.search.ConstraintBased.PC import pc

import causalorder as co
from benchmarks.harness import PUBLIC_DATA
from causalorder.data.table import DataTable
from causalorder.discovery.independence.choice import chosen_test
from causalorder.graphs.meek import cpdag
from causalorder.simulate import random_dag, simulate

GRAPHS, TRIALS = 20, 1000


def _thirds(values):
    return np.digitize(values, [-0.5, 0.5])


# Columns x, y, then the given, from independent standard normal noise.
CASES = [
    ("fisher-z", "independent", "linear in z", lambda x, y, z, w: [z + x, z + y, z]),
    ("fisher-z", "independent", "both curved in z", lambda x, y, z, w: [z**2 + x, z**2 + y, z]),
    (
        "g-squared",
        "independent",
        "3 levels each",
        lambda x, y, z, w: [_thirds((z > 0) + x), _thirds((z > 0) + y), z > 0],
    ),
    ("mixed", "independent", "x has 3 levels", lambda x, y, z, w: [_thirds(z + x), z + y, z]),
    ("mixed", "independent", "x and y have 3 levels", lambda x, y, z, w: [_thirds(z + x), _thirds(z + y), z]),
    ("mixed", "independent", "the same, two given", lambda x, y, z, w: [*_thirds([z + w + x, z + w + y]), z, w]),
    ("kernel", "independent", "both curved in z", lambda x, y, z, w: [z**2 + x, z**2 + y, z]),
    ("kernel", "independent", "z and w interact", lambda x, y, z, w: [np.sin(z + w) + x, z * w + y, z, w]),
    ("kernel", "independent", "z and w nearly fix both", lambda x, y, z, w: [z + w + x / 5, z + w + y / 5, z, w]),
    ("fisher-z", "dependent", "y has cos 2x", lambda x, y, z, w: [x, np.cos(2 * x) + z + y, z]),
    ("kernel", "dependent", "y has cos 2x", lambda x, y, z, w: [x, np.cos(2 * x) + z + y, z]),
    ("fisher-z", "dependent", "y has x / 5", lambda x, y, z, w: [x, x / 5 + z + y, z]),
    ("kernel", "dependent", "y has x / 5", lambda x, y, z, w: [x, x / 5 + z + y, z]),
]


def _peer(frame, test):
    """causal-learn's graph, with an edge that is not an arrow True both ways."""
    marks = pc(frame.to_numpy(), 0.01, test, stable=True, show_progress=False).G.graph
    return (marks != 0) & ~((marks == 1) & (marks.T == -1))


def _pairs(cells):
    return int(np.triu(cells | cells.T).sum())


def _compared(frame, dag, test):
    ours, theirs = co.PC().fit(frame).adjacency_matrix_.to_numpy(dtype=bool), _peer(frame, test)
    figures = [_pairs((ours | ours.T) != (theirs | theirs.T))]
    for graph in (ours, theirs):
        arrows = graph & ~graph.T
        figures += [_pairs(graph != cpdag(dag)), (arrows & dag).sum(), (arrows & ~dag).sum()]
    return figures


def _print_row(label, figures):
    print(f"| {label} | {' | '.join(f'{figure:.3g}' for figure in figures)} |", flush=True)


def main():
    print("| Data | Skeleton differences | SHD | True arrows | False arrows | Peer's SHD | True | False |")
    print("|---" * 8 + "|")
    for variables, rows in ((10, 1000), (30, 1000), (30, 10_000)):
        truths = [simulate(random_dag(variables, random_state=seed), rows, random_state=seed) for seed in range(GRAPHS)]
        figures = np.mean([_compared(truth.data, truth.graph.matrix(), "fisherz") for truth in truths], axis=0)
        _print_row(f"{variables} variables, {rows:,} rows", figures)
    for name in ("asia", "child") if PUBLIC_DATA.is_dir() else ():
        frame = pd.read_csv(PUBLIC_DATA / "tables" / f"{name}_discrete.csv")
        dag = co.io.read_graph(PUBLIC_DATA / "tables" / f"{name}_discrete.graph.txt").matrix(frame.columns.tolist())
        _print_row(name.title(), _compared(frame, dag, "gsq"))

    print("\n| Test | Truth | Case | 200 rows | 1,000 rows |\n" + "|---" * 5 + "|")
    rng = np.random.default_rng(0)
    for name, truth, case, equations in CASES:
        rejected = np.zeros(2)
        for _ in range(TRIALS):
            for k, rows in enumerate((200, 1000)):
                table = DataTable.of(np.array(equations(*rng.standard_normal((4, rows))), dtype=float).T)
                test, question = chosen_test(name, table), np.arange(len(table.names), dtype=np.int32)[None]
                rejected[k] += test.p_values(test.scores(question), len(table.names) - 2)[0] <= 0.05
        _print_row(f"{name} | {truth} | {case}", rejected / TRIALS)


if __name__ == "__main__":
    main()
