"""The protocol of Baldo, Ferreira and Assaad (arXiv 2412.14019), with the prompts of their Tables 3 and 4.

The model rephrases each question, each rephrasing gets one sampled vote, and an unreadable reply is half a vote.
"""

import re
from statistics import fmean

from causalorder.answers.knowledge import Pair
from causalorder.ask.calls import Reply, Request
from causalorder.ask.protocols.direct import VOTES, Questions, Verdict, exchange
from causalorder.ask.protocols.wordings import inert
from causalorder.ask.reading import visible_text, vote
from causalorder.ask.session import Session

QUESTION = "Is {cause} a cause of {effect}?"
_REPHRASE = (
    "Provide me with {count} rephrased versions of the following sentence: {sentence}\n"
    "The rephrased sentences should preserve the semantic meaning, even if absurd, of the original one.\n"
    "The answers should be in the following format:\n"
    "1. rephrased sentence 1\n2. rephrased sentence 2\n3. rephrased sentence 3"
)
_ROLE = (
    "You are an expert{field}.\nThe task is to provide causal relationships between the variables.\n"
    "Keep your answers concise and to the point."
)
_VOTE = "{question}\n(A) Yes\n(B) No\nThe answer is:"
_LISTED = re.compile(r"^[^\S\n]*\d+[.)][^\S\n]+(\S.*)$", re.MULTILINE)


def ask_as_in_paper(session: Session, questions: Questions) -> dict[Pair, Verdict]:
    """Score each pair by its share of Yes votes."""
    count, seed = session.settings.votes or VOTES, session.settings.seed
    temperature = session.settings.temperature_or(0.1)
    role = ("system", _ROLE.format(field=f" in the field of {inert(questions.context)}" if questions.context else ""))
    described = questions.descriptions
    sentences = [inert(QUESTION.format(cause=described[a], effect=described[b])) for a, b in questions.pairs]
    lists = session.ask(
        [
            Request(
                (("user", _REPHRASE.format(count=count, sentence=sentence)),),
                "text",
                count * (12 + len(sentence.encode()) // 4),
                temperature,
                str(seed),
            )
            for sentence in sentences
        ],
        "Rephrasing",
        None,
    )
    requests = []
    for sentence, reply in zip(sentences, lists, strict=True):
        wordings = _rephrasings(reply) or [sentence]
        for draw in range(count):  # a list that came out short is gone through again
            question = ("user", _VOTE.format(question=inert(wordings[draw % len(wordings)])))
            requests.append(Request((role, question), "text", temperature=temperature, draw=f"{seed}.{draw}"))
    replies = session.ask(requests, "Voting", vote)
    exchanges = [
        exchange(request, reply, None if (said := vote(reply)) is None else float(said))
        for request, reply in zip(requests, replies, strict=True)
    ]
    groups = (exchanges[start : start + count] for start in range(0, len(exchanges), count))
    return {
        pair: Verdict(fmean(0.5 if one.yes is None else one.yes for one in group), tuple(group))
        for pair, group in zip(questions.pairs, groups, strict=True)
    }


def _rephrasings(reply: Reply) -> list[str]:
    listed = [line.strip() for line in _LISTED.findall(visible_text(reply))]
    whole = listed[:-1] if reply.finish == "length" else listed
    return [line for line in whole if not line.lower().startswith("rephrased sentence")]
