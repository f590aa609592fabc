"""Sentences about circuits, and for their checks."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from causalorder.runtime.audience import option
from causalorder.runtime.check import Check
from causalorder.runtime.names import counted, listed

if TYPE_CHECKING:
    from causalorder.circuits.comparison import Comparison
    from causalorder.circuits.result import Circuit
    from causalorder.circuits.validation import Validation


def circuit(found: Circuit) -> str:
    """What was found."""
    oriented = sum(edge.directed for edge in found.edges)
    return (
        f"From {counted(found.n_prompts, 'prompt')} of {found.task}, {found.method} chose {len(found.heads):,} of "
        f"{len(found.grid.heads):,} heads in {found.model}, with {counted(len(found.edges), 'edge')} "
        f"({oriented:,} oriented, {len(found.edges) - oriented:,} undetermined) and faithfulness "
        f"{found.faithfulness:z.2f}."
    )


def validation(found: Validation) -> str:
    """What patching showed, a sentence to a line."""
    low, high = found.kept_interval
    interval = f"95% interval {low:z.2f} to {high:z.2f}; " if np.isfinite(low) else ""
    lines = [
        f"On {found.n_prompts:,} fresh prompts the logit difference is {found.clean:z.2f} clean and "
        f"{found.corrupt:z.2f} corrupt, and the model gets {found.accuracy:.0%} of the clean ones right.",
        f"Alone, the circuit keeps {found.kept:z.2f} of that gap "
        f"({interval}random circuits of its size keep {np.mean(found.random_kept):z.2f}).",
        f"Without it, {found.lost:z.2f} of the gap is lost (without a random one, {np.mean(found.random_lost):z.2f}).",
        "Interchange accuracy is undefined: corruption changes the model's answer on no prompt."
        if found.interchange_accuracy is None
        else f"Interchange accuracy is {found.interchange_accuracy:z.2f}, on the {found.interchange_pairs:,} "
        "prompts where corruption changes the model's answer.",
    ]
    if found.lost > 1:
        lines[2] += " Above 1, the logit difference falls below the corrupt one."
    if found.second_template is not None:
        caution = "" if found.second_clear_gap else ", where the model does not clearly do the task"
        lines.append(f"It keeps {found.second_template:z.2f} on a second template{caution}.")
    return "\n".join(lines)


def comparison(found: Comparison) -> str:
    """The pattern, with its evidence."""
    size = len(found.reference.heads)
    evidence = f"The circuit has {round(found.head_recall * size)} of its {size} heads"
    if found.pattern == "no better than chance":
        evidence += f", as random heads could (p = {found.chance:.2f})"
    if found.shd is not None:
        evidence += f", and an SHD of {found.shd} where the empty graph has {found.empty_shd}"
    return f"Against {found.reference.name}: {found.pattern}. {evidence}."


SENTENCES: dict[str, Callable[[Check], str]] = {
    "circuit/no gap": lambda c: (
        "The model does not clearly favour the right answer more on clean prompts than on corrupt ones, so these "
        "shares mean little; check that it can do the task, or use more prompts."
    ),
    "circuit/like random": lambda c: "Alone, this circuit keeps no more than random heads do, within sampling error.",
    "circuit/short of target": lambda c: (
        f"No circuit within {option('max_heads')} was found that reaches {c.figures['target']:g}."
    ),
    "components/learned": lambda c: c.about["learner"].summary(),
    "components/constant": lambda c: (
        f"These components never vary, and were left out: {listed(c.about['components'])}."
    ),
    "few rows/prompts": lambda c: (
        f"With {c.figures['prompts']:,} prompts for {c.figures['components']:,} components, the data cannot tell most "
        "graphs apart; read the edges as guesses, or use more prompts."
    ),
    "prompts/long answers": lambda c: (
        f"In {c.figures['count']:,} of {c.figures['prompts']:,} prompts an answer has several tokens; "
        "the two answers are compared at the first token in which they differ."
    ),
    "prompts/last token": lambda c: (
        f"In {c.figures['count']:,} of {c.figures['prompts']:,} prompts the last token is itself corrupted, so part "
        "of the gap passes through no head; read faithfulness against the random circuits."
    ),
    "prompts/repeated": lambda c: f"Rows that repeat another were left out: {c.figures['rows']:,}.",
    "prompts/few": lambda c: (
        f"The table has only {c.figures['rows']:,} different rows, so half were held out for validation."
    ),
}
