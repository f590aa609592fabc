"""From descriptions of variables to pair scores."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any, TypedDict

import numpy as np
import pandas as pd

from causalorder import __version__
from causalorder.answers.knowledge import Knowledge, Pair, checked_knowledge
from causalorder.answers.scores import PairScores
from causalorder.answers.variables import Variables
from causalorder.ask.calls import Model
from causalorder.ask.inference.local import EMBEDDED_NOTICE, LocalModel
from causalorder.ask.models import ModelChoice, open_models
from causalorder.ask.planning import AskingPlan, Cost, DryRunSession
from causalorder.ask.pooling import pool_scores
from causalorder.ask.protocols import paper, triplets
from causalorder.ask.protocols.controls import ask_controls, control_sentence, require_pass
from causalorder.ask.protocols.direct import VOTES, Questions, Verdict, ask_directly
from causalorder.ask.protocols.documents import Documents
from causalorder.ask.protocols.wordings import WORDINGS
from causalorder.ask.servers.server import ServerModel
from causalorder.ask.session import Budget, Session
from causalorder.ask.settings import Settings
from causalorder.ask.store import AnswerStore, store_path
from causalorder.errors import InputError
from causalorder.runtime.arguments import settings_among, suggests_keywords
from causalorder.runtime.audience import option
from causalorder.runtime.names import listed

MAX_CHARACTERS = 2000  # a longer description is a pasted document
MAX_QUESTIONS = 1_000_000  # more is a slip, and would cost days or real money

_PROTOCOLS = {
    "default": (ask_directly, WORDINGS),
    "paper": (paper.ask_as_in_paper, (paper.QUESTION,)),
    "triplets": (triplets.ask_triplets, (triplets.QUESTION,)),
}

type Described = Variables | Mapping[str, str] | pd.DataFrame


class AskingOptions(TypedDict, total=False):
    """The keywords of `ask_pairs`, as a dict."""

    model: ModelChoice
    context: str | None
    protocol: str
    reason: bool
    documents: str | PathLike[str] | None
    controls: bool
    votes: int | None
    temperature: float | None
    seed: int
    base_url: str | None
    api_key_env: str | None
    concurrency: int | None
    timeout: float
    device: str
    precision: str
    store: str | PathLike[str] | bool | None
    offline: bool
    max_calls: int | None


@dataclass(frozen=True)
class _Job:
    questions: Questions
    knowledge: Knowledge
    settings: Settings
    store: AnswerStore
    models: list[Model]


@suggests_keywords
def ask_pairs(
    variables: Described,
    model: ModelChoice = None,
    context: str | None = None,
    knowledge: Knowledge | None = None,
    *,
    protocol: str = "default",
    reason: bool = False,
    documents: str | PathLike[str] | None = None,
    controls: bool = True,
    votes: int | None = None,
    temperature: float | None = None,
    seed: int = 0,
    base_url: str | None = None,
    api_key_env: str | None = None,
    concurrency: int | None = None,
    timeout: float = 600.0,
    device: str = "auto",
    precision: str = "auto",
    store: str | PathLike[str] | bool | None = None,
    offline: bool = False,
    max_calls: int | None = None,
) -> PairScores:
    """Ask a language model, for every ordered pair of variables, whether the first causes the second.

    Only the descriptions, the context and passages from `documents` are sent. Every reply is stored as it arrives,
    so a repeated or resumed run asks only what is missing.

    Args:
        variables: ``{name: description}``, or a table with `name`, `description` and optionally `tier`.
        model: "hf:NAME_OR_FOLDER", "openai:NAME" or "ollama:NAME"; a list of them to pool; None for the embedded one.
        context: The field, such as "epidemiology".
        knowledge: Pairs that it orders are not asked, and are NaN in the result.

    `causalorder.ask.Settings` describes the other keywords.

    Raises:
        InputError: The variables or options cannot be used.
        ModelError: The server fails, the model fails the control questions, or many replies are unreadable.
    """
    with _prepared(variables, model, context, knowledge, settings_among(locals(), Settings), dry=False) as job:
        budget = Budget(job.settings.max_calls)
        parts = []
        while job.models:  # an in-process model is let go before the next one loads
            session = Session(job.models.pop(0), job.store, job.settings, budget)
            tested = None
            if job.settings.controls and job.questions.pairs:
                tested = ask_controls(session)
                require_pass(session.model.name, tested)
                session.unreadable = 0
            verdicts = _PROTOCOLS[job.settings.protocol][0](session, job.questions)
            parts.append(_scores(job, session, verdicts, tested))
            if not job.settings.offline:
                job.store.record(parts[-1])
        return pool_scores(parts)


@suggests_keywords
def plan_asking(
    variables: Described,
    model: ModelChoice = None,
    context: str | None = None,
    knowledge: Knowledge | None = None,
    *,
    protocol: str = "default",
    reason: bool = False,
    documents: str | PathLike[str] | None = None,
    controls: bool = True,
    votes: int | None = None,
    temperature: float | None = None,
    seed: int = 0,
    base_url: str | None = None,
    api_key_env: str | None = None,
    concurrency: int | None = None,
    timeout: float = 600.0,
    device: str = "auto",
    precision: str = "auto",
    store: str | PathLike[str] | bool | None = None,
    offline: bool = False,
    max_calls: int | None = None,
) -> AskingPlan:
    """What `ask_pairs` would spend with the same arguments. No model is loaded and no server is called."""
    with _prepared(variables, model, context, knowledge, settings_among(locals(), Settings), dry=True) as job:
        cost, most, stored = Cost(), Cost(), 0
        for one in job.models:
            probabilities = one.dialect.probabilities if isinstance(one, ServerModel) else True
            hoped = _dry_run(job, one, probabilities is not False)
            cost, stored = cost + hoped.cost, stored + hoped.reused
            most += (_dry_run(job, one, False) if probabilities is None else hoped).cost
        names, pairs = len(job.questions.descriptions), len(job.questions.pairs)
        return AskingPlan(pairs, names * (names - 1) - pairs, stored, cost, most)


@contextmanager
def _prepared(
    described: Described,
    model: ModelChoice,
    context: str | None,
    knowledge: Knowledge | None,
    settings: Settings,
    *,
    dry: bool,
) -> Iterator[_Job]:
    variables = Variables.of(described)
    names = variables.names
    known = variables.knowledge | checked_knowledge(knowledge, names, "the variables")
    if context is not None and not isinstance(context, str):
        raise InputError(f'context must be text, such as "epidemiology", not {type(context).__name__}.')
    context = " ".join((context or "").split()) or None
    for name, text in (*variables.descriptions.items(), ("the context", context or "")):
        if len(text) > MAX_CHARACTERS:
            raise InputError(f"The text for {name!r} is over {MAX_CHARACTERS:,} characters long; shorten it.")
    ordered = known.precedence(names)
    open_cells = ~(ordered | ordered.T | np.eye(len(names), dtype=bool))
    _check_size(int(open_cells.sum()), len(names), settings)
    pairs = [(names[i], names[j]) for i, j in np.argwhere(open_cells).tolist()]

    path = None if settings.store is False else store_path(None if settings.store is True else settings.store)
    if settings.offline and path is not None and not path.is_file():
        raise InputError(f"There is no answer store at {path} to replay; name one, or leave out {option('offline')}.")
    with closing(AnswerStore(None if dry and path is not None and not path.exists() else path)) as store:
        models = open_models(model, settings, store)
        documents = None if settings.documents is None else Documents(settings.documents)
        yield _Job(Questions(pairs, variables.descriptions, context, documents), known, settings, store, models)


def _check_size(pairs: int, names: int, settings: Settings) -> None:
    count = pairs * (settings.votes or (VOTES if settings.protocol == "paper" else len(WORDINGS)))
    if settings.protocol == "triplets":
        count = math.comb(names, 3)
    if count > MAX_QUESTIONS:
        raise InputError(
            f"That would be {count:,} questions and the limit is {MAX_QUESTIONS:,}; "
            "choose fewer variables, or settle pairs with tiers."
        )


def _dry_run(job: _Job, model: Model, probabilities: bool) -> DryRunSession:
    rehearsal = DryRunSession(model, job.store, job.settings, Budget(None))
    if probabilities:
        rehearsal.stand_in = replace(rehearsal.stand_in, tokens=[("Yes", {"Yes": 0.0})])
    if job.settings.controls and job.questions.pairs:
        ask_controls(rehearsal)
    _PROTOCOLS[job.settings.protocol][0](rehearsal, job.questions)
    return rehearsal


def _scores(job: _Job, session: Session, verdicts: dict[Pair, Verdict], controls: dict[str, Any] | None) -> PairScores:
    names = tuple(job.questions.descriptions)
    index = {name: i for i, name in enumerate(names)}
    values, counts = np.full((len(names), len(names)), np.nan), np.zeros((len(names), len(names)), dtype=np.int64)
    for (cause, effect), verdict in verdicts.items():
        # Without a readable reply a pair is tied, since any other number would invent a direction.
        score = verdicts[effect, cause].score if verdict.score is None else verdict.score
        values[index[cause], index[effect]] = 0.5 if score is None else score
        counts[index[cause], index[effect]] = sum(one.yes is not None for one in verdict.exchanges)
    settings = job.settings
    provenance = {
        "model": session.model.name,
        "source": session.model.identity,
        "date": session.date[:10],
        "protocol": settings.protocol,
        "context": job.questions.context,
        "wordings": list(_PROTOCOLS[settings.protocol][1]),
        "descriptions": dict(job.questions.descriptions),
        "reason": settings.reason,
        "documents": settings.documents is not None,
        "seed": int(settings.seed),
        "controls": controls,
        "calls": session.calls,
        "reused": session.reused,
        "unreadable": session.unreadable,
        "version": __version__,
        "notes": list(_notes(job, session, verdicts, controls)),
    }
    exchanges = {pair: verdict.exchanges for pair, verdict in verdicts.items()}
    return PairScores(names, values, job.knowledge, counts, provenance, exchanges)


def _notes(
    job: _Job, session: Session, verdicts: dict[Pair, Verdict], controls: dict[str, Any] | None
) -> Iterator[str]:
    model = session.model
    if not verdicts:
        yield "Knowledge settles every pair, so no model was asked."
        return
    if isinstance(model, LocalModel) and model.is_embedded:
        yield EMBEDDED_NOTICE
    if controls is None:
        yield f"The control questions were skipped, so nothing shows that {model.name} can tell cause from effect."
    else:
        yield f"{control_sentence(model.name, controls)}."
    if session.unreadable:
        fate = "counted as half a vote" if job.settings.protocol == "paper" else "left out"
        yield f"Replies that could not be read, each {fate}: {session.unreadable:,}."
    if silent := [f"{cause} -> {effect}" for (cause, effect), verdict in verdicts.items() if verdict.score is None]:
        yield f"No reply could be read for {listed(silent)}, so each is tied with its reverse."
    if job.settings.protocol == "triplets" and not any(verdict.score for verdict in verdicts.values()):
        yield "The triplets kept no edge, so these scores favour no order over another."
    described = job.questions.descriptions
    uses = Counter(described.values())
    if alike := [name for name, text in described.items() if uses[text] > 1]:
        yield f"The model cannot tell variables with one description apart: {listed(alike)}."
    if job.questions.documents:
        cited = sum(bool(verdict.exchanges[0].citations) for verdict in verdicts.values())
        yield f"The documents had passages for {cited:,} of {len(verdicts):,} ordered pairs."
