"""Are plausible orders honest? Brier scores on true edges, and coverage of effect intervals, on recorded answers.

With ``--embedded`` the embedded model is asked too, which takes about half an hour unless the store has its answers.
"""

import sys
from collections.abc import Iterator

import pandas as pd

import causalorder as co
from benchmarks.harness import PUBLIC_DATA
from causalorder.simulate import simulate

STUDIES = PUBLIC_DATA / "studies"
INDEX = pd.read_csv(STUDIES / "index.csv", index_col="study")


def matrices(embedded: bool) -> Iterator[tuple[str, str, pd.DataFrame | co.PairScores]]:
    """Each score matrix, with its model and study."""
    for row in pd.read_csv(STUDIES / "expected.csv").itertuples():
        yield row.file.split("_")[0], row.study, pd.read_csv(STUDIES / row.study / "recorded" / row.file, index_col=0)
    for study in INDEX.index[(INDEX["set"] != "paper-extra") & (INDEX.variables <= 14)] if embedded else ():
        variables = pd.read_csv(STUDIES / study / "variables.csv")
        yield "embedded", study, co.ask_pairs(variables, context=INDEX.field[study])


def measure(study: str, scores: pd.DataFrame | co.PairScores, seed: int) -> Iterator[dict]:
    """Squared error and interval for the best and the plausible orders, on 2,000 fresh linear rows."""
    edges = list(pd.read_csv(STUDIES / study / "edges.csv").itertuples(index=False, name=None))
    truth = simulate(edges, 2000, random_state=seed)
    question = {"treatment": INDEX.treatment[study], "outcome": INDEX.outcome[study]}
    for kind, orders in (("best", co.optimal_orders(scores)), ("plausible", co.plausible_orders(scores))):
        shares = orders.precedence()
        row = {"orders": kind, "edges": len(edges), "error": sum(shares.loc[b, a] ** 2 for a, b in edges)}
        if pd.notna(question["treatment"]):
            low, high = co.estimate_effect(truth.data, **question, orders=orders, estimator="regression").interval
            row |= {"covered": float(low <= truth.total_effect(**question) <= high), "width": high - low}
        yield row


def main() -> None:
    """Print one row per model, set of graphs and kind of orders."""
    rows = [
        {"model": model, "graphs": study if INDEX["set"][study] == "paper-extra" else INDEX["set"][study]} | row
        for seed, (model, study, scores) in enumerate(matrices("--embedded" in sys.argv))
        for row in measure(study, scores, seed)
    ]
    print("| Model | Graphs | Orders | Matrices | Brier | Coverage | Median width |\n" + "|---" * 7 + "|")
    for key, group in pd.DataFrame(rows).groupby(["model", "graphs", "orders"]):
        brier = group.error.sum() / group.edges.sum()
        figures = f"{len(group)} | {brier:.3f} | {group.covered.mean():.0%} | {group.width.median():.2f}"
        print(f"| {' | '.join(key)} | {figures} |")


if __name__ == "__main__":
    main()
