"""``python -m benchmarks.accuracy.circuits [patching] [observation]``: what each method recovers in GPT-2 small."""

import sys
from itertools import product

import pandas as pd

from causalorder.activations.components import Patch
from causalorder.activations.loading import load_transformer
from causalorder.activations.patching import Patcher
from causalorder.activations.recording import activation_table
from causalorder.circuits import CircuitSettings, find_circuits
from causalorder.circuits.by_observation import by_observation
from causalorder.circuits.candidate import Candidate, leading_heads
from causalorder.circuits.comparison import compare
from causalorder.circuits.finding import DEFAULT_MODEL
from causalorder.circuits.references import PUBLISHED
from causalorder.circuits.tasks import task_of
from causalorder.circuits.validation import Gap
from causalorder.graphs.graph import CausalGraph

SEEDS = (0, 1, 2)
SCORES = ("head_auroc", "f1_at_k", "head_precision", "head_recall", "edge_precision", "edge_recall", "shd", "empty_shd")


def show(title: str, rows: list[dict], keys: list[str]) -> None:
    """Print the means over seeds as a Markdown table."""
    means = pd.DataFrame(rows).groupby(keys, sort=False).mean().astype(float).reset_index()
    print(f"\n### {title}\n\n| {' | '.join(means.columns)} |\n{'|---' * means.shape[1]}|")
    for row in means.itertuples(index=False):
        print(f"| {' | '.join(f'{cell:z.2f}' if isinstance(cell, float) else str(cell) for cell in row)} |", flush=True)


def patching() -> None:
    """The default method with its default settings, on each built-in task."""
    runs = [find_circuits(list(PUBLISHED), random_state=seed) for seed in SEEDS]
    rows = [
        row | {"seed": seed} for seed, run in zip(SEEDS, runs, strict=True) for row in run.to_frame().to_dict("records")
    ]
    show("Each run", rows, ["task", "method", "seed"])
    show("Means", [{key: value for key, value in row.items() if key != "seed"} for row in rows], ["task", "method"])
    rows = [
        {"task": circuit.task, "reference": one.reference.name} | {score: getattr(one, score) for score in SCORES}
        for run in runs
        for circuit in run
        for one in circuit.comparisons
    ]
    show("Against the references", rows, ["task", "reference"])


def observation() -> None:
    """Every learner on IOI, beside a ranking that learns no graph. Only faithfulness is validated, to save passes."""
    transformer, rows = load_transformer(DEFAULT_MODEL), []
    grid = transformer.grid
    for seed in SEEDS:
        settings = CircuitSettings(n_prompts=400, random_state=seed)
        prompts = task_of("ioi").prompts(transformer.encode, settings)
        clean, corrupt = (activation_table(transformer, prompts.discovery, corrupt=form) for form in (False, True))
        fresh = Patcher(transformer, prompts.validation)
        for signal, size, method in product(
            ("clean", "difference"), (40, 400), ("notears", "pc", "search", "no graph")
        ):
            table = (clean if signal == "clean" else clean - corrupt)[:size]
            if method == "no graph":
                spread = table.std() if signal == "clean" else table.pow(2).mean() ** 0.5
                found = Candidate(spread, leading_heads(spread, None), CausalGraph(grid.names), ())
            else:
                found = by_observation(method, signal, table, grid, settings)
            core, full = (compare(found, reference) for reference in PUBLISHED["ioi"])
            alone = fresh.logit_differences(Patch(frozenset(grid.heads).difference(found.heads)))
            rows.append(
                {"signal": signal, "prompts": size, "method": method, "heads": len(found.heads)}
                | {"kept": Gap.of(fresh).share(*alone), "auroc_15": core.head_auroc, "f1_at_15": core.f1_at_k}
                | {"auroc_26": full.head_auroc, "f1_at_26": full.f1_at_k, "edge_precision": full.edge_precision}
                | {"shd": full.shd, "whole_shd": full.whole_shd}
            )
    show("Observation alone, on IOI", rows, ["signal", "prompts", "method"])


if __name__ == "__main__":
    for study in sys.argv[1:] or ["patching", "observation"]:
        {"patching": patching, "observation": observation}[study]()
