"""Variable names: checking them, and putting them in sentences."""

import difflib
from collections import Counter
from collections.abc import Collection, Iterable

from causalorder.errors import InputError

MAX_VARIABLES = 2000  # every engine holds matrices of all pairs


def checked_names(labels: Iterable[object], where: str) -> tuple[str, ...]:
    """Return the labels as text, refusing blanks, repeats and more than `MAX_VARIABLES`."""
    names = tuple("" if label is None or label != label else str(label) for label in labels)
    if len(names) > MAX_VARIABLES:
        raise InputError(
            f"There are {len(names):,} variables in {where} and the limit is {MAX_VARIABLES:,}; choose fewer."
        )
    for position, name in enumerate(names, 1):
        if not name.strip():
            raise InputError(f"Variable number {position} in {where} has no name; give it one.")
    if repeated := [name for name, times in Counter(names).items() if times > 1]:
        raise InputError(f"The name {repeated[0]!r} occurs more than once in {where}; give each variable its own.")
    return names


def require_known(wanted: Iterable[str], known: Collection[str], role: str, where: str) -> None:
    """Refuse the first of `wanted` that is not `known`, suggesting the nearest name.

    >>> require_known(["smokng"], ["age", "smoking"], "The treatment", "the data")
    Traceback (most recent call last):
    causalorder.errors.InputError: The treatment 'smokng' is not in the data; did you mean 'smoking'?
    """
    present = set(known)
    for name in wanted:
        if name not in present:
            folded = {str(other).casefold(): other for other in sorted(present, key=str)}
            nearest = difflib.get_close_matches(str(name).casefold(), folded, n=1)
            fix = f"did you mean {folded[nearest[0]]!r}?" if nearest else f"choose from {listed(folded.values())}."
            raise InputError(f"{role} {name!r} is not in {where}; {fix}")


def listed(names: Iterable[str], most: int = 8) -> str:
    """Join names for a sentence, cutting a long list short."""
    words = list(names)
    if len(words) > most:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(count: int, noun: str) -> str:
    """A count with its noun, as in "1 edge" and "2 edges"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
