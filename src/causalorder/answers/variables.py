"""Variables as the analyst describes them: a name, a description in words, and perhaps a tier."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import pandas as pd

from causalorder.answers.knowledge import Knowledge
from causalorder.errors import InputError
from causalorder.runtime.names import checked_names


@dataclass(frozen=True)
class Variables:
    """Descriptions by name, sorted, with the knowledge that a `tier` column gave."""

    descriptions: Mapping[str, str]
    knowledge: Knowledge = field(default_factory=Knowledge)

    def __post_init__(self) -> None:
        names = checked_names(self.descriptions, "the variables")
        if len(names) < 2:
            raise InputError(f"An order needs at least two variables, and {len(names)} were given; add more.")
        texts = {}
        for name, description in zip(names, self.descriptions.values(), strict=True):
            texts[name] = " ".join(_text(description).split())
            if not texts[name]:
                raise InputError(f"The variable {name!r} has a blank description; say in words what it measures.")
        object.__setattr__(self, "descriptions", dict(sorted(texts.items())))
        self.knowledge.check(names)

    @property
    def names(self) -> tuple[str, ...]:
        """The names, sorted."""
        return tuple(self.descriptions)

    @classmethod
    def of(cls, variables: Variables | Mapping[str, str] | pd.DataFrame) -> Variables:
        """Accept ``{name: description}``, or a pandas or Polars table of `name`, `description` and `tier`."""
        if isinstance(variables, Variables):
            return variables
        if isinstance(variables, Mapping):
            return cls(variables)
        if not hasattr(variables, "columns"):
            raise InputError(f"variables must be a {{name: description}} dict or a table, not {variables!r:.60}.")
        columns = {str(header).strip().casefold(): list(variables[header]) for header in variables.columns}
        for needed in ("name", "description"):
            if needed not in columns:
                raise InputError(f"The variables table has no {needed!r} column; it needs name and description.")
        names = checked_names([_text(name) for name in columns["name"]], "the variables")
        tiers = Knowledge()
        if "tier" in columns:
            tiers = numbered_tiers(names, map(_tier, names, columns["tier"], strict=True))
        return cls(dict(zip(names, columns["description"], strict=True)), tiers)


def numbered_tiers(names: Iterable[str], numbers: Iterable[float]) -> Knowledge:
    """Tiers from a number for each name. Lower is earlier, and NaN is in no tier."""
    members: dict[float, list[str]] = {}
    for name, number in zip(names, numbers, strict=True):
        if not math.isnan(number):
            members.setdefault(number, []).append(name)
    return Knowledge([members[number] for number in sorted(members)])


def _text(cell: object) -> str:
    return "" if pd.isna(cell) is True else str(cell).strip()


def _tier(name: str, cell: object) -> float:
    text = _text(cell)
    number = float(pd.to_numeric(text, errors="coerce"))
    if text and math.isnan(number):
        raise InputError(f"The tier of {name!r} is {text!r}; give a number (lower is earlier) or leave it blank.")
    return number
