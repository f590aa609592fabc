"""Circuits on the terminal."""

from causalorder.circuits import Circuit, Circuits
from causalorder.cli import terminal

_EDGES_SHOWN = 10
_SCORES = {
    "head_auroc": "Head AUROC",
    "f1_at_k": "Head F1@k",
    "head_precision": "Head precision",
    "head_recall": "Head recall",
    "edge_precision": "Edge precision",
    "edge_recall": "Edge recall",
    "shd": "SHD",
    "empty_shd": "SHD of the empty graph",
    "skeleton_shd": "Skeleton SHD",
    "whole_shd": "SHD of all edges found",
}


def show_circuits(circuits: Circuits) -> None:
    """Print each circuit, and a table of them all if there are several."""
    for circuit in circuits:
        _show_circuit(circuit)
    if len(circuits) > 1:
        frame = circuits.to_frame()
        terminal.heading("Side by side")
        headers = [name.replace("_", " ").capitalize() for name in frame.columns]
        terminal.table(headers, ([_cell(value) for value in row] for row in frame.itertuples(index=False)))


def _show_circuit(circuit: Circuit) -> None:
    terminal.heading(f"{circuit.task}: {circuit.method}")
    terminal.say(circuit.summary())
    heads = ", ".join(f"{head} {circuit.effects[head]:+.2f}" for head in circuit.heads)
    terminal.say(f"\nHeads, with their effects in logits:\n  {heads}")
    if edges := circuit.edges[:_EDGES_SHOWN]:
        unit = "in logits" if circuit.method == "patching" else "standardised"
        terminal.say(f"\nHeaviest edges, {unit} (--json lists all):")
        terminal.say("\n".join(f"  {edge!s:<18} {edge.weight:+.2f}" for edge in edges))
    _show_list("Validation by activation patching", circuit.validation.sentences())
    _show_list("Comparison", [comparison.sentence() for comparison in circuit.comparisons])
    if circuit.comparisons:
        scores = {label: [getattr(one, key) for one in circuit.comparisons] for key, label in _SCORES.items()}
        terminal.say()
        terminal.table(
            ["", *(comparison.reference.name for comparison in circuit.comparisons)],
            ([label, *map(_cell, row)] for label, row in scores.items() if row[0] is not None),
        )
    _show_list("Notes", list(circuit.notes))


def _show_list(title: str, sentences: list[str]) -> None:
    if sentences:
        terminal.say("\n- ".join([f"\n{title}:", *sentences]))


def _cell(value: object) -> str:
    if value is None or value != value:
        return "-"
    return f"{value:z.2f}" if isinstance(value, float) else str(value)
