"""``python -m benchmarks.accuracy.joint``: the errors of OrderSearch and NOTEARS, beside their peers.

Add ``--slow-peers`` to run gcastle and DAGMA too, which takes some ten minutes.
"""

import sys
from collections import Counter

import numpy as np
import pandas as pd

import causalorder as co
from benchmarks.harness import PUBLIC_DATA
from causalorder import io
from causalorder.graphs.meek import cpdag
from causalorder.metrics import edit_distance
from causalorder.simulate import random_dag, simulate


def paper_studies(folder=PUBLIC_DATA):
    """The paper's 11 graphs, each with the recorded scores of gpt-4.1-nano."""
    index = pd.read_csv(folder / "studies" / "index.csv")
    studies = []
    for name in index.study[index.set == "paper"]:
        scores = io.read_scores(folder / "studies" / name / "recorded" / "gpt-4.1-nano_t0.1.csv")
        edges = pd.read_csv(folder / "studies" / name / "edges.csv").iloc[:, :2].itertuples(index=False, name=None)
        studies.append((co.CausalGraph(scores.names, edges), scores))
    return studies


def _draws(studies, rows, seeds, **options):
    for seed in seeds:
        for number, (graph, scores) in enumerate(studies):
            yield graph, scores, simulate(graph, rows, random_state=100 * seed + number, **options).data


def summed_errors(studies, rows, seeds, **options):
    """SHD summed over the studies and averaged over the seeds. An undirected edge is an error."""
    totals = Counter()
    for graph, scores, data in _draws(studies, rows, seeds, **options):
        for method, learner in {
            "PC": co.PC(),
            "OrderSearch": co.OrderSearch(),
            "OrderedPC": co.OrderedPC(scores),
            "OrderSearch with scores": co.OrderSearch(scores),
        }.items():
            totals[method] += edit_distance(learner.fit(data), graph) / len(seeds)
    return totals


def cost_of_useless_scores(studies, rows, seeds, **options):
    """Summed skeleton errors without scores, and with uniform random ones."""
    rng, errors = np.random.default_rng(0), np.zeros(2)
    for graph, scores, data in _draws(studies, rows, seeds, **options):
        useless = co.PairScores(scores.names, rng.random(scores.values.shape))
        errors += [edit_distance(co.OrderSearch(given).fit(data), graph, directed=False) for given in (None, useless)]
    return errors / len(seeds)


def linear_truth(variables, seed, rows=1000):
    return simulate(random_dag(variables, random_state=seed), rows, random_state=seed)


def raw_truth(variables, seed):
    """The set-up of the NOTEARS paper."""
    graph = random_dag(variables, random_state=seed)
    return simulate(graph, weights=(0.5, 2), noise_scales=(1, 1), standardize=False, random_state=seed)


def class_errors(adjacency, truth):
    """SHD from the true CPDAG."""
    pair = (co.CausalGraph.from_matrix(truth.graph.nodes, m) for m in (adjacency, cpdag(truth.graph.matrix())))
    return edit_distance(*pair)


def dag_errors(adjacency, truth):
    return edit_distance(co.CausalGraph.from_matrix(truth.graph.nodes, adjacency), truth.graph)


def flop(data, restarts=0):
    import flopsearch

    return flopsearch.flop(data.to_numpy(), 2.0, restarts=restarts)


def gcastle(data):
    from castle.algorithms import Notears

    learner = Notears(lambda1=0.1, w_threshold=0.3)
    learner.learn(data.to_numpy(copy=True))
    return np.asarray(learner.causal_matrix)


def dagma(data):
    from dagma.linear import DagmaLinear

    return DagmaLinear("l2").fit(data.to_numpy(copy=True), lambda1=0.02)


def _adjacency(learner):
    return lambda data: learner.fit(data).adjacency_matrix_.to_numpy()


def _line(*cells):
    print("| " + " | ".join(f"{c:.1f}" if isinstance(c, float) else str(c) for c in cells) + " |", flush=True)


def _header(*cells):
    print()
    _line(*cells)
    print("|---" * len(cells) + "|")


def _text_and_data():
    studies = paper_studies()
    _header("Data", "Rows", "PC", "OrderSearch", "OrderedPC", "OrderSearch with scores", "Last two, as a ratio")
    for mechanism, noise in (("linear", "gaussian"), ("nonlinear", "gaussian"), ("linear", "uniform")):
        for rows in (500, 10_000):
            found = summed_errors(studies, rows, range(10), mechanism=mechanism, noise=noise)
            ratio = found["OrderSearch with scores"] / found["OrderedPC"]
            _line(f"{mechanism}, {noise}", f"{rows:,}", *found.values(), f"{ratio:.2f}")


def _useless_scores():
    _header("Data", "Rows", "No scores", "Random scores", "Added")
    for mechanism in ("linear", "nonlinear"):
        without, random = cost_of_useless_scores(paper_studies(), 500, range(40), mechanism=mechanism)
        _line(mechanism, 500, without, random, f"{random - without:+.2f}")


def _data_alone():
    methods = {
        "OrderSearch, linear": _adjacency(co.OrderSearch(linear=True)),
        "OrderSearch": _adjacency(co.OrderSearch()),
        "flopsearch": flop,
        "flopsearch, 5 restarts": lambda data: flop(data, 5),
    }
    _header("Variables", "Graphs", *methods)
    for variables, graphs in ((50, 20), (200, 4)):
        truths = [linear_truth(variables, 1000 + seed) for seed in range(graphs)]
        _line(variables, graphs, *(np.mean([class_errors(fit(t.data), t) for t in truths]) for fit in methods.values()))


def _notears():
    methods = {"NOTEARS, raw": _adjacency(co.NOTEARS(standardize=False)), "NOTEARS": _adjacency(co.NOTEARS())}
    methods |= {"gcastle": gcastle, "DAGMA": dagma} if "--slow-peers" in sys.argv else {}
    _header("Method", "Seed 0", "Seed 1", "Seed 2", "Mean")
    for method, fit in methods.items():
        errors = [dag_errors(fit(truth.data), truth) for truth in (raw_truth(50, seed) for seed in range(3))]
        _line(method, *errors, np.mean(errors))


if __name__ == "__main__":
    _text_and_data()
    _useless_scores()
    _data_alone()
    _notears()
