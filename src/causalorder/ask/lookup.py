"""Finding the questions and replies behind a score."""

from contextlib import closing
from os import PathLike

from causalorder.answers.scores import PairScores
from causalorder.ask.store import AnswerStore, PairRecord, store_path
from causalorder.errors import InputError
from causalorder.runtime.names import require_known


def stored_answers(first: str, second: str, *, store: str | PathLike[str] | None = None) -> list[PairRecord]:
    """The questions and replies behind a pair's two scores, from the latest run of each model and protocol."""
    _require_two(first, second)
    path = store_path(store)
    if not path.is_file():
        raise InputError(f"There is no answer store at {path}; run causalorder ask first, or name the store.")
    with closing(AnswerStore(path)) as opened:
        records = opened.records(first, second) + opened.records(second, first)
        if not records and (names := opened.names()):
            require_known([first, second], names, "The variable", "the store's runs")
    if not records:
        raise InputError(f"No finished run in {path} asked about {first!r} and {second!r}; name a pair that was asked.")
    return records


def answers_in(scores: PairScores, first: str, second: str) -> list[PairRecord]:
    """The same, from scores that carry their exchanges."""
    _require_two(first, second)
    require_known([first, second], scores.names, "The variable", "the scores")
    if not scores.exchanges.get((first, second)) and not scores.exchanges.get((second, first)):
        raise InputError(
            f"These scores hold no replies about {first!r} and {second!r}; "
            "give the .json file that ask wrote, and a pair that knowledge did not settle."
        )
    model, protocol, date = (str(scores.provenance.get(key, "unknown")) for key in ("model", "protocol", "date"))
    place = scores.names.index
    return [
        PairRecord(a, b, model, protocol, date, float(scores.values[place(a), place(b)]), scores.exchanges[a, b])
        for a, b in ((first, second), (second, first))
        if (a, b) in scores.exchanges
    ]


def _require_two(first: str, second: str) -> None:
    if first == second:
        raise InputError(f"Both variables are {first!r}; name two different ones.")
