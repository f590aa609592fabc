"""The triplet method of Vashishtha et al. (arXiv 2310.15117), with prompts of our own.

The model draws a graph on every three variables. Each triple votes on its pairs: one way, the other, or no edge.
The commonest vote wins, and a tie goes to one pairwise question. If the winning edges form a cycle, all edges up to
the lowest certainty that leaves none are dropped. A kept edge scores 1 and everything else 0, so the best orders
are exactly the topological orders of the result.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import combinations, permutations

from causalorder.answers.knowledge import Pair
from causalorder.answers.scores import Exchange
from causalorder.ask.calls import Message, Reply, Request
from causalorder.ask.protocols.direct import Questions, Verdict, exchange
from causalorder.ask.protocols.wordings import EXAMPLES, inert
from causalorder.ask.reading import visible_text
from causalorder.ask.session import Session

QUESTION = "Which of these variables cause which?"
_TASK = (
    "You draw causal graphs without cycles.{field} Reason briefly, then list the edges between <answer> tags, each as "
    "cause -> effect. A variable may have no edge; write none if there is no edge at all."
)
_REPLY_TOKENS = 300  # a short reason and three edges
_ANSWER = re.compile(r"<answer>((?:(?!<answer>).)*?)</answer>", re.DOTALL | re.IGNORECASE)
_ARROW = re.compile(r"\b([ABC])\b[^\w\n,;>]*(?:->|→)\W*?(?=([ABC])\b)")


def ask_triplets(session: Session, questions: Questions) -> dict[Pair, Verdict]:
    """Score each pair 1 if the method keeps that edge, and otherwise 0."""
    described = questions.descriptions
    wanted = set(questions.pairs)
    names = sorted(described, key=lambda name: (described[name], name))  # the model reads no names
    votes: dict[Pair, Counter[Pair | None]] = {pair: Counter() for pair in combinations(names, 2) if pair in wanted}
    exchanges: dict[Pair, list[Exchange]] = defaultdict(list)

    def poll(groups: Sequence[tuple[str, ...]], title: str) -> Iterable[tuple[Pair, Pair | None]]:
        temperature, seed = session.settings.temperature_or(0.0), str(session.settings.seed)
        preamble = _preamble(questions.context)
        prompts = [(*preamble, ("user", _question([described[name] for name in group]))) for group in groups]
        requests = [Request(prompt, "text", _REPLY_TOKENS, temperature, seed) for prompt in prompts]
        for group, request, reply in zip(groups, requests, session.ask(requests, title, _edges), strict=True):
            drawn = _edges(reply)
            edges = {(group[i], group[j]) for i, j in drawn or () if max(i, j) < len(group)}
            for pair in permutations(group, 2):
                forward, backward = pair in edges, pair[::-1] in edges
                readable = drawn is not None and not (forward and backward)
                exchanges[pair].append(exchange(request, reply, float(forward) if readable else None))
                if readable and pair in votes:
                    yield pair, pair if forward else pair[::-1] if backward else None

    triples = [triple for triple in combinations(names, 3) if not wanted.isdisjoint(combinations(triple, 2))]
    for pair, choice in poll(triples, "Asking triplets"):
        votes[pair][choice] += 1
    winners = {pair: _sole_winner(counts) for pair, counts in votes.items()}
    tied = [pair for pair, winner in winners.items() if not winner]
    winners |= {pair: [choice] for pair, choice in poll(tied, "Breaking ties")}
    certainty = {edge: _certainty(votes[pair]) for pair, winner in winners.items() for edge in winner if edge}
    kept = _without_cycles(certainty)
    return {pair: Verdict(float(pair in kept), tuple(exchanges[pair])) for pair in questions.pairs}


def _question(descriptions: Sequence[str]) -> str:
    return inert(
        "\n".join([QUESTION, *(f"{letter}: {text}" for letter, text in zip("ABC", descriptions, strict=False))])
    )


def _preamble(context: str | None) -> tuple[Message, ...]:
    (frost, pipes), (revising, mark), _, (sting, swelling), (birth, _), *_ = EXAMPLES
    return (
        ("system", _TASK.format(field=f" The field is {inert(context)}." if context else "")),
        ("user", _question([pipes, frost, "a call to a plumber"])),
        ("assistant", "Frost bursts pipes, and burst pipes need a plumber.\n<answer>B -> A, A -> C</answer>"),
        ("user", _question([sting, birth])),
        ("assistant", "Neither one changes the other.\n<answer>none</answer>"),
        ("user", _question([swelling, mark, revising])),
        ("assistant", "Revising raises the mark. The hand is unrelated.\n<answer>C -> B</answer>"),
    )


def _edges(reply: Reply) -> set[tuple[int, int]] | None:
    """The edges of the last answer, by position in the question; None if there is no list."""
    answers = _ANSWER.findall(visible_text(reply))
    if not answers:
        return None
    edges = {("ABC".index(a), "ABC".index(b)) for a, b in _ARROW.findall(answers[-1])}
    return edges if edges or "none" in answers[-1].lower() else None


def _sole_winner(counts: Counter[Pair | None]) -> list[Pair | None]:
    most = max(counts.values(), default=0)
    leaders = [choice for choice, count in counts.items() if count == most]
    return leaders if len(leaders) == 1 else []


def _certainty(counts: Counter[Pair | None]) -> float:
    shares = sorted(count / counts.total() for count in counts.values()) or [1 / 3] * 3
    return 1 / (1e-4 - sum(share * math.log2(share) for share in shares))


def _without_cycles(certainty: Mapping[Pair, float]) -> set[Pair]:
    for threshold in sorted(set(certainty.values())):
        kept = {edge for edge, weight in certainty.items() if weight >= threshold}
        sorter: TopologicalSorter[str] = TopologicalSorter()
        for cause, effect in kept:
            sorter.add(effect, cause)
        try:
            sorter.prepare()
        except CycleError:
            continue
        return kept
    return set()
