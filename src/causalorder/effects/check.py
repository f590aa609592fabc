"""One finding about an estimate."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any


@dataclass(frozen=True)
class Check:
    """A plain sentence, with the figures behind it. `warning` marks those that weaken the estimate."""

    topic: str
    text: str
    warning: bool = False
    figures: Mapping[str, float] = field(default_factory=dict, hash=False)

    def to_dict(self) -> dict[str, Any]:
        """The check as JSON values."""
        return asdict(self)

    def __str__(self) -> str:
        return self.text


def beyond_headline(checks: Iterable[Check]) -> list[Check]:
    """The warnings to show beside a headline, which already tells of orders with the outcome first."""
    return [check for check in checks if check.warning and check.topic != "outcome first"]
