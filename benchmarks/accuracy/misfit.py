"""``python -m benchmarks.accuracy.misfit``: OrderSearch beside PC on data that its model does not fit."""

import networkx as nx
import numpy as np
import pandas as pd

import causalorder as co
from benchmarks.accuracy import headline_studies as studies
from benchmarks.harness import PUBLIC_DATA
from causalorder.simulate import random_dag

KINDS = ("unequal noise", "counts", "products", "pooled conditions")
_FIXED_AT_BIRTH = {"age", "sex", "male", "gender", "race", "black", "hisp", "white", "ethnicity"}


def simulated(kind, rows, seed, variables=10):
    """A table and its graph."""
    rng, graph = np.random.default_rng(seed), random_dag(variables, 1.6, random_state=seed)
    values, conditions = np.zeros((rows, variables)), rng.integers(6, size=rows)
    for v in nx.topological_sort(nx.DiGraph(graph.matrix())):
        parents = values[:, graph.matrix()[:, v]]
        mean = parents @ (rng.uniform(0.3, 1, parents.shape[1]) * rng.choice([-1, 1], parents.shape[1]))
        noise = rng.normal(0, rng.uniform(0.5, 1.5), rows)
        if kind == "unequal noise":
            column = mean + noise * np.exp(0.8 * np.tanh(mean))
        elif kind == "counts":
            column = rng.poisson(np.exp(1.5 + 0.5 * np.clip(mean, -4, 4)))
        elif kind == "products":
            column = mean + noise + (0.6 * parents[:, 0] * parents[:, 1] if parents.shape[1] > 1 else 0)
        else:
            column = mean + noise + (rng.normal(0, 2, 6) * (rng.random(6) < 0.3))[conditions]
        values[:, v] = (column - column.mean()) / column.std()
    return pd.DataFrame(values, columns=graph.nodes), graph


def sachs(folder=PUBLIC_DATA):
    tables = folder / "tables"
    data = co.io.read_table(tables / "sachs.2005.continuous.txt")
    return data, co.io.read_graph(tables / "sachs.2005.ground.truth.graph.txt")


def errors(cases):
    """Mean SHD of PC and of OrderSearch."""
    learners = co.PC(), co.OrderSearch()
    return np.mean([[co.metrics.shd(one.fit(data), graph).mean for one in learners] for data, graph in cases], axis=0)


def arrows_in_time(learner_for):
    """On the real cohorts: the arrows that run forwards in time, and those that run backwards."""
    steps = []
    for name in [*studies.COHORT_NAMES, "nhefs_wide", *studies.OTHER_COHORTS]:
        study = studies.cohort(name, 0)
        names = study.data.columns.drop("wt82", errors="ignore")  # the sum of two other columns
        times = dict.fromkeys(names, 3) | dict.fromkeys(study.adjust, 1) | dict.fromkeys(_FIXED_AT_BIRTH, 0)
        times |= {study.treatment: 2, study.outcome: 4}
        edges = learner_for(study.scores.loc[names, names]).fit(study.data[names]).causal_graph_.edges
        steps += [times[edge.effect] - times[edge.cause] for edge in edges if edge.directed]
    return sum(step > 0 for step in steps), sum(step < 0 for step in steps)


def main():
    print("| Data | Rows | PC | OrderSearch |\n" + "|---" * 4 + "|")
    for kind in KINDS:
        for rows in (1500, 8000):
            found = errors(simulated(kind, rows, seed) for seed in range(100, 110))
            print("| {} | {:,} | {:.1f} | {:.1f} |".format(kind, rows, *found), flush=True)
    print("| Sachs | 7,466 | {:.1f} | {:.1f} |".format(*errors([sachs()])))
    print("\n| Learner | Forwards | Backwards |\n" + "|---" * 3 + "|")
    learners = {"PC": lambda _: co.PC(), "OrderSearch": lambda _: co.OrderSearch(), "With scores": co.OrderSearch}
    for name, learner_for in learners.items():
        print("| {} | {} | {} |".format(name, *arrows_in_time(learner_for)), flush=True)


if __name__ == "__main__":
    main()
