"""Testing a circuit by real activation patching, on prompts that played no part in finding it.

A patched head gives, at every position, its result on the other form of the prompt. MLPs are always recomputed.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from causalorder.activations.components import CLEAN, CORRUPT, Patch
from causalorder.circuits.settings import CircuitSettings
from causalorder.errors import InputError
from causalorder.runtime import progress
from causalorder.runtime.check import Check
from causalorder.runtime.display import words

if TYPE_CHECKING:
    from causalorder.activations.patching import Patcher

Differences = NDArray[np.float64]
_NO_GAP = 1e-6  # the rounding error of float32 logits


@dataclass(frozen=True, eq=False)
class Gap:
    """The logit differences on the clean and the corrupt prompts: the behaviour that a circuit is to explain."""

    clean: Differences
    corrupt: Differences

    @classmethod
    def of(cls, patcher: Patcher) -> Gap:
        """Measure it, refusing prompts on which there is nothing to explain."""
        gap = cls(*patcher.logit_differences(CLEAN, CORRUPT))
        if not abs(gap.size) > _NO_GAP:
            raise InputError(
                "The model favours the right answer no differently on the corrupt prompts than on the clean ones, "
                "so there is nothing to explain; corrupt what decides the answer."
            )
        return gap

    @property
    def size(self) -> float:
        """The mean of clean less corrupt."""
        return float(np.mean(self.clean - self.corrupt))

    @property
    def is_clear(self) -> bool:
        """Whether it is positive beyond sampling error."""
        return self.size > _margin(self.clean - self.corrupt)

    def share(self, patched: Differences) -> float:
        """How far `patched` lies from corrupt (0) towards clean (1), as a ratio of means."""
        return float(np.mean(patched - self.corrupt)) / self.size

    def interval(self, patched: Differences) -> tuple[float, float]:
        """A 95% interval for `share`, by the delta method."""
        share = self.share(patched)
        margin = _margin(patched - self.corrupt - share * (self.clean - self.corrupt)) / abs(self.size)
        return share - margin, share + margin


def _margin(values: Differences) -> float:
    count = len(values)
    return float(stdtrit(count - 1, 0.975) * values.std(ddof=1) / count**0.5) if count > 1 else np.inf


@dataclass(frozen=True)
class Validation:
    """What interventions say of a circuit. Shares are of the gap between the clean and the corrupt logit difference.

    Attributes:
        n_prompts: The number of fresh prompts.
        clean: Their mean logit difference, right answer less wrong.
        corrupt: The same for their corrupt forms.
        accuracy: The share of clean prompts on which the whole model prefers the right answer.
        clear_gap: Whether clean exceeds corrupt beyond sampling error. If not, the shares mean little.
        kept: The share left when every head outside the circuit is corrupt: the faithfulness.
        kept_interval: Its 95% interval over prompts.
        lost: The share gone when only the circuit's heads are corrupt.
        random_kept: `kept` for each random circuit with as many heads.
        random_lost: `lost` for each of them.
        interchange_accuracy: Of the pairs on which the model gives the right answer when clean and the wrong one when
            corrupt, the share on which the circuit's clean heads turn the corrupt run to the right answer.
        interchange_pairs: The number of those pairs. With none, the accuracy is None.
        second_template: `kept` on a second template, if there is one.
        second_clear_gap: `clear_gap` on the second template.
    """

    n_prompts: int
    clean: float
    corrupt: float
    accuracy: float
    clear_gap: bool
    kept: float
    kept_interval: tuple[float, float]
    lost: float
    random_kept: tuple[float, ...]
    random_lost: tuple[float, ...]
    interchange_accuracy: float | None
    interchange_pairs: int
    second_template: float | None
    second_clear_gap: bool | None

    def sentences(self) -> list[str]:
        """The findings in words."""
        return words("validation", self).splitlines()

    def cautions(self) -> list[Check]:
        """Reasons not to trust the circuit."""
        if not self.clear_gap:
            return [Check("circuit/no gap", True)]
        if self.kept_interval[0] <= np.mean(self.random_kept):
            return [Check("circuit/like random", True)]
        return []


def validate(heads: Sequence[str], fresh: Patcher, second: Patcher | None, settings: CircuitSettings) -> Validation:
    """Patch `heads`, the rest of the heads, and random sets of the same size."""
    everything, random = fresh.transformer.grid.heads, Random(settings.random_state)
    circuits = [heads, *(random.sample(everything, len(heads)) for _ in range(settings.n_random))]
    alone = [Patch(frozenset(everything).difference(circuit)) for circuit in circuits]
    without = [Patch(frozenset(circuit)) for circuit in circuits]
    with progress.task("Validating", len(fresh.pairs) + (len(second.pairs) if second else 0)) as advance:
        interchange = Patch(frozenset(heads), into_corrupt=True)
        *_, restored = fresh.logit_differences(CLEAN, CORRUPT, *alone, *without, interchange, advance=advance)
        elsewhere = second.logit_differences(CLEAN, CORRUPT, alone[0], advance=advance) if second else None
    gap, second_gap = Gap.of(fresh), Gap.of(second) if second else None
    kept = [gap.share(differences) for differences in fresh.logit_differences(*alone)]
    lost = [1 - gap.share(differences) for differences in fresh.logit_differences(*without)]
    changed = (gap.clean > 0) & (gap.corrupt < 0)
    return Validation(
        n_prompts=len(fresh.pairs),
        clean=float(gap.clean.mean()),
        corrupt=float(gap.corrupt.mean()),
        accuracy=float(np.mean(gap.clean > 0)),
        clear_gap=gap.is_clear,
        kept=kept[0],
        kept_interval=gap.interval(*fresh.logit_differences(alone[0])),
        lost=lost[0],
        random_kept=tuple(kept[1:]),
        random_lost=tuple(lost[1:]),
        interchange_accuracy=float(np.mean(restored[changed] > 0)) if changed.any() else None,
        interchange_pairs=int(changed.sum()),
        second_template=second_gap.share(elsewhere[-1]) if second_gap and elsewhere else None,
        second_clear_gap=second_gap.is_clear if second_gap else None,
    )
