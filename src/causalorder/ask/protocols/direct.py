"""The default protocol: each ordered pair in several wordings, scored by the mean probability of Yes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from causalorder.answers.knowledge import Pair
from causalorder.answers.scores import Exchange
from causalorder.ask.calls import Reply, Request
from causalorder.ask.protocols.documents import Documents, Passage
from causalorder.ask.protocols.wordings import WORDINGS, conversation
from causalorder.ask.reading import probability_of_yes, vote
from causalorder.ask.session import Session

VOTES = 20  # as in the paper
_REASONING_TOKENS = 400  # a few sentences and the answer


@dataclass(frozen=True)
class Questions:
    """The ordered pairs to score, and what may be said about them."""

    pairs: Sequence[Pair]
    descriptions: Mapping[str, str]
    context: str | None = None
    documents: Documents | None = None
    title: str = "Asking"


@dataclass(frozen=True)
class Verdict:
    """One ordered pair's score, None if no reply could be read, and the exchanges behind it."""

    score: float | None
    exchanges: tuple[Exchange, ...]


def exchange(request: Request, reply: Reply, yes: float | None, citations: tuple[str, ...] = ()) -> Exchange:
    """The record of one call that people read."""
    said = f"<think>{reply.thinking}</think>\n{reply.text}" if reply.thinking else reply.text
    return Exchange(request.question, said, yes, citations)


def ask_directly(session: Session, questions: Questions) -> dict[Pair, Verdict]:
    """Score the pairs as the session's settings say."""
    reason = session.settings.reason
    votes = session.settings.votes or (len(WORDINGS) if reason else VOTES)
    return ask_in_wordings(session, questions, votes=votes, reason=reason)


def ask_in_wordings(session: Session, questions: Questions, *, votes: int, reason: bool) -> dict[Pair, Verdict]:
    """Ask each wording once. Where no probabilities come back, go on until the pair has `votes` replies."""
    seed, temperature = session.settings.seed, session.settings.temperature_or(1.0)
    read: Callable[[Reply], float | None] = _reasoned_vote if reason else probability_of_yes
    first = Request((), temperature=temperature)
    if reason:
        first = Request((), "reasoning", _REASONING_TOKENS, temperature, f"{seed}.0")
    requests, citations = [], []
    for pair in questions.pairs:
        cause, effect = (questions.descriptions[name] for name in pair)
        passages: list[Passage] = questions.documents.about(cause, effect) if questions.documents else []
        citations.append(tuple(passage.citation for passage in passages))
        texts = [passage.text for passage in passages]
        for wording in WORDINGS:
            messages = conversation(wording, cause, effect, questions.context, passages=texts, reason=reason)
            requests.append(replace(first, messages=messages))

    replies = session.ask(requests, questions.title, read)
    groups = [
        [exchange(r, replies[i], read(replies[i]), citations[i // len(WORDINGS)])] for i, r in enumerate(requests)
    ]
    only_votes = not any(reply.tokens for reply in replies)
    repeats = [
        (i, replace(request, draw=f"{seed}.{draw}"))
        for i, request in enumerate(requests)
        if not replies[i].tokens and (only_votes or groups[i][0].yes is not None)
        for draw in range(1, len(range(i % len(WORDINGS), votes, len(WORDINGS))))
    ]
    more = session.ask([request for _, request in repeats], f"{questions.title} (votes)", read)
    for (i, request), reply in zip(repeats, more, strict=True):
        groups[i].append(exchange(request, reply, read(reply), groups[i][0].citations))
    starts = range(0, len(groups), len(WORDINGS))
    return {pair: _verdict(groups[i : i + len(WORDINGS)]) for pair, i in zip(questions.pairs, starts, strict=True)}


def _reasoned_vote(reply: Reply) -> float | None:
    said = vote(reply, reasoned=True)
    return None if said is None else float(said)


def _verdict(groups: Sequence[Sequence[Exchange]]) -> Verdict:
    """Each wording counts the same, however many replies it has."""
    readable = ([one.yes for one in group if one.yes is not None] for group in groups)
    means = [fmean(values) for values in readable if values]
    return Verdict(fmean(means) if means else None, tuple(one for group in groups for one in group))
