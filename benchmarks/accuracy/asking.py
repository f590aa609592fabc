"""How often a model's best orders reverse the edges of published graphs, by protocol.

``python -m benchmarks.accuracy.asking [--protocol NAME] [--model NAME] [GRAPH ...]``. Replies go to the usual answer
store, so a second run is instant. Under the default protocol, each wording is also scored alone.
"""

import argparse
from statistics import fmean

import numpy as np
import pandas as pd

import causalorder as co
from benchmarks.harness import PUBLIC_DATA
from causalorder.ask.protocols.wordings import WORDINGS

STUDIES = PUBLIC_DATA / "studies"


def reversed_edges(scores: pd.DataFrame, edges: list[tuple[str, str]]) -> float:
    """The mean number of edges that point backwards, over all best orders."""
    before = co.optimal_orders(scores).precedence()
    return float(sum(before.loc[effect, cause] for cause, effect in edges))


def one_wording(scores: co.PairScores, wording: str) -> pd.DataFrame:
    """The scores from the replies to one wording."""
    frame, described = scores.to_frame(), scores.provenance["descriptions"]
    for (cause, effect), exchanges in scores.exchanges.items():
        question = wording.format(cause=described[cause], effect=described[effect])
        answers = [one.yes for one in exchanges if one.question == question and one.yes is not None]
        frame.loc[cause, effect] = fmean(answers or [0.5])
    return frame


def without_yes_bias(scores: pd.DataFrame) -> pd.DataFrame:
    """Each score less the mean that its cause gets over all effects."""
    asked = scores.mask(np.eye(len(scores), dtype=bool))
    return asked.sub(asked.mean(axis=1), axis=0).fillna(0.0)


def main() -> None:
    """Print one row for each graph, and the totals of each set."""
    index = pd.read_csv(STUDIES / "index.csv", index_col="study")
    usual = index.index[index["set"].isin(["paper", "other"]) & (index["variables"] <= 14)]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graphs", nargs="*", default=list(usual))
    parser.add_argument("--protocol", default="default")
    parser.add_argument("--model")
    parser.add_argument("--base-url")
    chosen = vars(parser.parse_args())
    rows = {}
    for graph in chosen.pop("graphs"):
        variables = pd.read_csv(STUDIES / graph / "variables.csv")
        edges = list(pd.read_csv(STUDIES / graph / "edges.csv").itertuples(index=False, name=None))
        scores = co.ask_pairs(variables, context=index.loc[graph, "field"], controls=False, **chosen)
        variants = {"reversed": scores.to_frame()}
        if chosen["protocol"] == "default":
            variants |= {f"wording {n}": one_wording(scores, wording) for n, wording in enumerate(WORDINGS, 1)}
            variants["less Yes bias"] = without_yes_bias(scores.to_frame())
        rows[index.loc[graph, "set"], graph] = {
            "edges": len(edges),
            "replies": scores.provenance["calls"] + scores.provenance["reused"],
            "unreadable": scores.provenance["unreadable"],
            **{name: reversed_edges(frame, edges) for name, frame in variants.items()},
        }
    table = pd.DataFrame.from_dict(rows, orient="index")
    totals = table.groupby(level=0).sum()
    print(table.round(1).to_string(), end="\n\n")
    print(totals.assign(share=totals["reversed"] / totals["edges"]).round(3).to_string())


if __name__ == "__main__":
    main()
