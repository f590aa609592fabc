"""Real results to show."""

from functools import cache
from graphlib import TopologicalSorter

import pandas as pd

from benchmarks.votes import noisy
from causalorder import Knowledge
from causalorder.simulate import random_dag, simulate
from causalorder.study import run_study
from tests.loopback import Loopback, with_logprobs

MARKUP = [
    "<script>alert(1)</script>",
    "=SUM(A1)",
    '"><img src=x onerror=alert(1)>',
    r"$\frac{a$ & $b^2$",
    "</svg><b>年齢</b>",
]
_WORDS = ["age", "income", "body_mass_index", "sleep hours", "systolic blood pressure", "sex", "statin_use"]


def names(count):
    return [f"{_WORDS[i % len(_WORDS)]}{f'_{i}' if i >= len(_WORDS) else ''}" for i in range(count)]


def rows(labels, count=300):
    """Simulated data whose columns are in a causal order."""
    graph = random_dag(len(labels), 1.5, random_state=1)
    order = TopologicalSorter({v: [e.cause for e in graph.edges if e.effect == v] for v in graph.nodes})
    return simulate(graph, count).data[list(order.static_order())].set_axis(list(labels), axis=1)


def votes(labels):
    return pd.DataFrame(noisy(len(labels), 1).to_numpy() / 20, list(labels), list(labels))


def asked_study(labels, script=with_logprobs, model="openai:m", **asking):
    """The whole job with replies, from a server that believes in the order of `labels`."""
    described = {name: f"quantity {i}" for i, name in enumerate(labels)}
    with Loopback(script) as server:
        asking |= {"model": model, "base_url": server.url, "store": False}
        known = Knowledge(before=[labels[:2]])
        return run_study(
            described, rows(labels), treatment=labels[2], outcome=labels[-1], knowledge=known, asking=asking
        )


@cache
def study(count):
    """With replies for few variables, and from simulated votes for more."""
    labels = names(count)
    if count <= 8:
        return asked_study(labels)
    described, question = dict.fromkeys(labels, "a quantity"), {"treatment": labels[2], "outcome": labels[-1]}
    return run_study(described, rows(labels), scores=votes(labels), time_limit=1, **question)
