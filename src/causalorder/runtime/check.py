"""One finding about a result, as a code and figures. `report.wording` has the sentence for each code."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from causalorder.runtime.display import words


@dataclass(frozen=True, repr=False)
class Check:
    """A finding. It prints as a sentence.

    Attributes:
        code: What was found: a topic, and where that has several findings, a slash and which one.
        warning: Whether it weakens the result.
        figures: The numbers behind it.
        about: The variables, levels and the like that it concerns.
    """

    code: str
    warning: bool = False
    figures: Mapping[str, float] = field(default_factory=dict, hash=False)
    about: Mapping[str, Any] = field(default_factory=dict, hash=False)

    @property
    def topic(self) -> str:
        """The first part of the code."""
        return self.code.partition("/")[0]

    @property
    def text(self) -> str:
        """The finding in a sentence."""
        return words("check", self)

    def to_dict(self) -> dict[str, Any]:
        """The check as JSON values."""
        facts = {"warning": self.warning, "figures": dict(self.figures)}
        return {"code": self.code, "topic": self.topic, "text": self.text, **facts}

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"<{'Warning' if self.warning else 'Check'} {self.code}: {self.text}>"


def sentences(checks: Iterable[Check]) -> list[str]:
    """The text of each."""
    return [check.text for check in checks]
