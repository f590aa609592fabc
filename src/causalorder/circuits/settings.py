"""The settings of a search for circuits, checked before any model is loaded."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from causalorder.answers.knowledge import Knowledge
from causalorder.errors import InputError
from causalorder.runtime.arguments import checked_number, checked_whole
from causalorder.runtime.names import listed, require_known

METHODS = ("patching", "notears", "pc", "search")
SIGNALS = ("clean", "difference")
MAX_PROMPTS = 10_000  # more would take hours, and narrows no interval that matters
_READERS = {
    **dict.fromkeys(("target", "steps", "edge_share"), ("patching",)),
    **dict.fromkeys(("signal", "layer_order", "knowledge"), ("notears", "pc", "search")),
    **dict.fromkeys(("alpha", "test"), ("pc",)),
    **dict.fromkeys(("l1", "threshold"), ("notears",)),
}


@dataclass(frozen=True, kw_only=True)
class CircuitSettings:
    """The keyword options of `find_circuit` and `find_circuits`.

    Attributes:
        n_prompts: Prompts to find the circuit on. By default 40, or half of your own table.
        n_validation: Fresh prompts to test it on. By default 40, or the rest of your own table.
        n_random: Random circuits of the same size to test beside it.
        max_heads: The most heads that a circuit may have.
        random_state: Seeds the prompts, the split of a table and the random circuits.
        target: For patching, the faithfulness that the circuit must reach on the prompts it is found on.
        steps: For patching, the number of points at which gradients are integrated.
        edge_share: For patching, the share of the clean-corrupt gap that an edge must carry to be listed.
        signal: For the learners, "clean" attributions or their clean-corrupt "difference". By default `search` reads
            differences and the others clean attributions.
        layer_order: Whether the learners are told the order of the layers.
        knowledge: More that the learners are told, about names such as ``L9H6``.
        alpha: PC's level of significance.
        test: PC's test of independence.
        l1: NOTEARS's penalty.
        threshold: The smallest weight that NOTEARS keeps.
    """

    n_prompts: int | None = None
    n_validation: int | None = None
    n_random: int = 3
    max_heads: int | None = None
    random_state: int = 0
    target: float = 0.8
    steps: int = 3
    edge_share: float = 0.02
    signal: str | None = None
    layer_order: bool = True
    knowledge: Knowledge | None = None
    alpha: float = 0.01
    test: Any = "auto"
    l1: float = 0.1
    threshold: float = 0.3

    def __post_init__(self) -> None:
        for name in ("n_prompts", "n_validation", "max_heads"):
            if getattr(self, name) is not None:
                self._check_whole(name, 1, MAX_PROMPTS)
        self._check_whole("n_random", 1, 1000)
        self._check_whole("steps", 1, 1000)
        self._check_whole("random_state", 0, 2**63 - 1)
        checked_number("target", self.target, 0, 1)
        checked_number("edge_share", self.edge_share, 0, 1)
        checked_number("alpha", self.alpha, 0, 1, inclusive=False)
        checked_number("l1", self.l1, 0)
        checked_number("threshold", self.threshold, 0)
        if isinstance(self.test, str):
            require_known([self.test], ("auto", "fisher-z", "mixed", "kernel"), "The test", "the tests for numbers")
        if self.signal is not None:
            require_known([self.signal], SIGNALS, "The signal", "the signals")

    def check_read_by(self, methods: Collection[str]) -> None:
        """Refuse a changed setting that none of `methods` would read."""
        for name, readers in _READERS.items():
            if getattr(self, name) != getattr(CircuitSettings, name) and not set(readers).intersection(methods):
                raise InputError(
                    f"{name} has no effect except on {listed(readers)}; choose such a method, or leave it out."
                )

    def read_by(self, method: str) -> dict[str, Any]:
        """The settings that shape this method's result, apart from the numbers of prompts and random circuits."""
        names = ["random_state", "max_heads", *(name for name, readers in _READERS.items() if method in readers)]
        return {name: getattr(self, name) for name in names}

    def _check_whole(self, name: str, low: int, high: int) -> None:
        object.__setattr__(self, name, checked_whole(name, getattr(self, name), low, high))
