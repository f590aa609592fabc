"""Running every method on every graph, and laying the figures out as the paper's two tables."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from causalorder import datasets, io
from causalorder.answers.scores import PairScores
from causalorder.ask import AskingOptions, ask_pairs
from causalorder.datasets import Dataset
from causalorder.errors import InputError, ModelError
from causalorder.evaluate import measures
from causalorder.orders import optimal_orders
from causalorder.runtime import progress
from causalorder.runtime.names import checked_names, require_known
from causalorder.simulate import simulate

Mechanism = Literal["linear", "nonlinear"]

_COLUMNS = ["graph", "data", "method", "measure", "value", "spread"]
_TABLES = {
    "Orders from text": ("text", ["Triplets D_top", "MATS D_top", "Plausible D_top", "MATS Brier", "Plausible Brier"]),
    "Graphs from {} data": ("data", ["PC D_top", "PC SHD", "NOTEARS D_top", "NOTEARS SHD", "MATS+PC SHD", "Joint SHD"]),
    "Effects from {} data": (
        "data",
        ["MPDAG identified", "MPDAG error", "MATS error", "Plausible error", "MATS coverage", "Plausible coverage"],
    ),
}
_MEMORISED = "A model may have memorised published graphs, so expect it to do worse on a new study."


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """What `evaluate_model` measured.

    Attributes:
        figures: A row for each graph, kind of data, method and measure. `value` is the mean over runs and seeds, and
            `spread` the mean standard deviation within the class of orders or graphs that the method returned.
        edges: The number of true edges in each graph.
        notes: Sentences that go with the figures.
    """

    figures: pd.DataFrame
    edges: Mapping[str, int]
    notes: tuple[str, ...]

    def tables(self, column: Literal["value", "spread"] = "value") -> dict[str, pd.DataFrame]:
        """The paper's tables by title, a row for each graph. The last row sums distances and averages the rest."""
        tables = {}
        labelled = self.figures.assign(label=self.figures["method"] + " " + self.figures["measure"])
        for title, (source, labels) in _TABLES.items():
            for data, rows in labelled[labelled["label"].isin(labels)].groupby("data"):
                if (data == "text") == (source == "text"):
                    table = rows.pivot(index="graph", columns="label", values=column)
                    table = table.reindex([g for g in self.edges if g in table.index])
                    table = table[[label for label in labels if label in table]].rename_axis(columns=None)
                    table.loc["All"] = [self._overall(table[label]) if column == "value" else 0.0 for label in table]
                    tables[title.format(data)] = table
        return tables

    def summary(self) -> str:
        """The figure to choose a model by, in a sentence."""
        wrong, edges = self.tables()["Orders from text"].loc["All", "MATS D_top"], sum(self.edges.values())
        return (
            f"The best orders reverse {wrong:.1f} of {edges} true edges ({wrong / edges:.0%}); guessing reverses half."
        )

    def to_dict(self) -> dict[str, Any]:
        """The result as JSON values."""
        tables = {title: table.to_dict("index") for title, table in self.tables().items()}
        return {
            "summary": self.summary(),
            "tables": tables,
            "figures": self.figures.to_dict("records"),
            "notes": self.notes,
        }

    def __repr__(self) -> str:
        tables = [f"{title}\n{table.round(3).to_string()}" for title, table in self.tables().items()]
        return "\n\n".join([*tables, self.summary(), *self.notes])

    def _overall(self, column: pd.Series) -> float:
        if str(column.name).endswith(("D_top", "SHD")):
            return float(column.sum(skipna=False))
        if str(column.name).endswith("Brier"):
            return float((column * pd.Series(self.edges)).sum() / sum(self.edges.values()))
        return float(column.mean())


def evaluate_model(
    graphs: Iterable[str | PathLike[str] | Dataset] | None = None,
    *,
    recorded: str | PathLike[str] | None = None,
    match: str = "*",
    asking: AskingOptions | None = None,
    triplets: bool = False,
    mechanisms: Sequence[Mechanism] = ("linear", "nonlinear"),
    n_rows: int = 1000,
    n_seeds: int = 5,
    random_state: int = 0,
) -> Evaluation:
    """Score a model's answers on known graphs, alone and joined with simulated data.

    Args:
        graphs: What `datasets.load` takes, or its results. By default, the 11 graphs of the paper.
        recorded: A folder of score files to use in place of asking: ``GRAPH.csv``, or any number of runs in
            ``GRAPH/recorded/`` or ``GRAPH/``.
        match: A pattern that picks among such runs, such as ``"gpt*"``.
        asking: Keywords for `ask_pairs`, such as `model`.
        triplets: Also ask by the triplet method, which takes long replies.
        mechanisms: The kinds of data to simulate; none, to judge the answers alone.
        n_rows, n_seeds, random_state: The size and number of the simulated tables, and the first one's seed.
    """
    chosen = datasets.available(paper_only=True) if graphs is None else [graphs] if isinstance(graphs, str) else graphs
    studies = [graph if isinstance(graph, Dataset) else datasets.load(graph) for graph in chosen]
    checked_names([study.name for study in studies], "the graphs")
    if not studies or n_seeds < 1 or not all(study.graph.edges for study in studies):
        raise InputError("There is nothing to evaluate; give at least one seed, and graphs that each have an edge.")
    for study in studies:  # a cycle or a bad setting shows here, before any question is paid for
        simulate(study.graph, n_rows, mechanism=mechanisms[0] if mechanisms else "linear", random_state=random_state)
    rows: list[tuple[Any, ...]] = []
    notes = [_MEMORISED] if any(study.citation for study in studies) else []
    with progress.task("Evaluating graphs", len(studies)) as advance:
        for study in studies:
            runs = [_ask(study, asking)] if recorded is None else _recorded(study, Path(recorded), match)
            notes += [note for scores in runs for note in scores.provenance.get("notes", ())]
            rows += _measured(study, runs, mechanisms, n_rows, range(random_state, random_state + n_seeds))
            if triplets:
                try:
                    rival = optimal_orders(_ask(study, {**(asking or {}), "protocol": "triplets"}))
                    rows += [(study.name, "text", *figure) for figure in measures.of_orders("Triplets", rival, study)]
                except ModelError as error:
                    triplets = False
                    notes.append(f"The triplet method stopped at {study.name}. {error}")
            advance(1)
    figures = pd.DataFrame(rows, columns=_COLUMNS).groupby(_COLUMNS[:4], sort=False, as_index=False).mean()
    return Evaluation(figures, {study.name: len(study.graph.edges) for study in studies}, tuple(dict.fromkeys(notes)))


def _ask(study: Dataset, asking: AskingOptions | None) -> PairScores:
    options: AskingOptions = {**(asking or {})}
    options["context"] = options.get("context") or study.field
    return ask_pairs(study.variables, **options)


def _recorded(study: Dataset, folder: Path, match: str) -> list[PairScores]:
    inside = folder / study.name
    inside = inside / "recorded" if (inside / "recorded").is_dir() else inside
    candidates = [*inside.glob(match), *inside.glob(f"{match}.*"), *folder.glob(f"{study.name}.*")]
    paths = sorted({path for path in candidates if path.suffix.lower() in (".csv", ".json")})
    if not paths:
        raise InputError(
            f"{folder} has no scores for {study.name} that match {match!r}; add them, or name other graphs."
        )
    runs = [io.read_scores(path) for path in paths]
    for path, scores in zip(paths, runs, strict=True):
        require_known(study.variables.names, scores.names, "The variable", str(path))
    return [scores.restricted_to(study.variables.names) for scores in runs]


def _measured(
    study: Dataset, runs: list[PairScores], mechanisms: Sequence[Mechanism], n_rows: int, seeds: range
) -> Iterator[tuple[Any, ...]]:
    solved = [optimal_orders(scores) for scores in runs]
    for best in solved:
        for method, orders in (("MATS", best), ("Plausible", best.plausible())):
            yield from ((study.name, "text", *figure) for figure in measures.of_orders(method, orders, study))
    for mechanism in mechanisms:
        for seed in seeds:
            truth = simulate(study.graph, n_rows, mechanism=mechanism, random_state=seed)
            figures = list(measures.of_data(truth))
            for best in solved:
                figures += measures.of_both(best, truth)
                if study.treatment and study.outcome:
                    figures += measures.of_effect(best, truth, study.treatment, study.outcome)
            yield from ((study.name, mechanism, *figure) for figure in figures)
