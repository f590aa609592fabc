"""The levels of a treatment or an outcome, and the one that the analyst names."""

from collections.abc import Sequence

from causalorder.data.table import DataTable
from causalorder.errors import InputError
from causalorder.runtime.names import require_known


def levels_of(table: DataTable, name: str, role: str, named: object) -> tuple[str, ...]:
    """The levels that occur, as text. An amount has none, so none can be `named`."""
    if name in table.labels:
        return tuple(map(str, table.levels(name)))
    if named is not None:
        raise InputError(f"The {role} {name!r} is read as an amount and has no level {named!r}; make it categorical.")
    return ()


def position(level: object, levels: Sequence[str], role: str) -> int:
    """Where `level` is among `levels`, however a whole number is written."""
    text = str(level)
    if text not in levels:
        text = text.removesuffix(".0")
        require_known([text], levels, f"{role},", "its levels")
    return levels.index(text)
