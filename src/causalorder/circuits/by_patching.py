"""The default method: rank by edge attribution patching, then size the circuit by real patching.

It starts from the heads that hold most of the attributed effect, whatever their sign. If they reach the target
faithfulness, bisection drops the weakest. If not, the circuit grows in rounds by the heads whose return would help it
most, as the gradient at the patched model tells. That finds what a ranking alone misses: early heads that are
redundant in the whole model, but without which the circuit's later heads fail. The number of passes is logarithmic
in the number of heads either way.
"""

from bisect import bisect_left
from collections.abc import Sequence

import numpy as np

from causalorder.activations.attribution import LOGITS, edge_attributions, restoration_gains
from causalorder.activations.components import Patch
from causalorder.activations.patching import Patcher
from causalorder.circuits.candidate import Candidate, leading_heads, ranked_heads
from causalorder.circuits.settings import CircuitSettings
from causalorder.circuits.validation import Gap
from causalorder.graphs.graph import CausalGraph, Edge
from causalorder.runtime import progress
from causalorder.runtime.check import Check


def by_patching(patcher: Patcher, settings: CircuitSettings) -> Candidate:
    """Find a circuit on the patcher's prompts."""
    gap = Gap.of(patcher)
    attributions = edge_attributions(patcher, settings.steps)
    effects, between = attributions.sum(axis=1), attributions.drop(columns=LOGITS).to_numpy()
    names = patcher.transformer.grid.names
    strong = np.argwhere((np.abs(between) >= settings.edge_share * abs(gap.size)) & (between != 0))
    graph = CausalGraph(names, [Edge(names[i], names[j], weight=float(between[i, j])) for i, j in strong])

    start = leading_heads(effects, settings.max_heads)
    with progress.task("Sizing the circuit") as advance:
        heads, reached = _grown(patcher, gap, start, settings, advance)
        if reached and len(heads) == len(start):
            heads = _shrunk(patcher, gap, start, settings.target, advance)
    checks = () if reached else (Check("circuit/short of target", figures={"target": settings.target}),)
    return Candidate(effects, tuple(head for head in ranked_heads(effects) if head in heads), graph, checks)


def _grown(
    patcher: Patcher, gap: Gap, start: Sequence[str], settings: CircuitSettings, advance: progress.Advance
) -> tuple[Sequence[str], bool]:
    """The first circuit that reaches the target, or else the best within `max_heads`; and which of the two it is."""
    everything = frozenset(patcher.transformer.grid.heads)
    heads, tried = list(start), []
    while len(heads) < len(everything):
        differences, gains = restoration_gains(patcher, everything.difference(heads))
        advance(1)
        missing = settings.target - gap.share(differences)
        if missing <= 0:
            return heads, True
        tried.append((missing, heads))
        if len(heads) == settings.max_heads:
            return min(tried)[1], False
        gains = (gains / gap.size).sort_values(ascending=False, kind="stable")
        needed = 1 + int((gains.clip(lower=0).cumsum() < missing).sum())
        step = min(max(needed, len(heads) // 8), max(2, len(heads) // 4))  # gains hold only near this circuit
        heads = [*heads, *gains.index[:step]][: settings.max_heads]
    return heads, True


def _shrunk(
    patcher: Patcher, gap: Gap, heads: Sequence[str], target: float, advance: progress.Advance
) -> Sequence[str]:
    """A shortest start of `heads` that bisection finds to reach the target."""
    everything = frozenset(patcher.transformer.grid.heads)

    def is_enough(size: int) -> bool:
        advance(1)
        return gap.share(*patcher.logit_differences(Patch(everything.difference(heads[:size])))) >= target

    return heads[: bisect_left(range(len(heads)), True, lo=1, key=is_enough)]
