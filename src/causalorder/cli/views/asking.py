"""Scores, dry runs and replies in the terminal."""

from __future__ import annotations

import shlex
import textwrap
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from causalorder import io
from causalorder.cli import terminal
from causalorder.errors import InputError
from causalorder.runtime.names import counted

if TYPE_CHECKING:
    from causalorder.answers.scores import PairScores
    from causalorder.ask import AskingPlan
    from causalorder.ask.store import PairRecord

_PAIRS_SHOWN = 15


def show_asking(scores: PairScores) -> None:
    """Who was asked, at what cost, and the notes that go with every run."""
    facts = scores.provenance
    if facts.get("model") and facts.get("date"):
        reused = facts.get("reused", 0)
        terminal.say(
            f"Answers from {facts['model']}: {counted(facts.get('calls', 0), 'call')} made, "
            f"{reused:,} {'reply' if reused == 1 else 'replies'} taken from the store."
        )
    for note in facts.get("notes", ()):
        terminal.say(note)


def show_scores(scores: PairScores, most: int = _PAIRS_SHOWN) -> None:
    """The pairs with the clearest direction."""
    values = scores.values
    margins = values - values.T
    cells = np.argwhere((margins > 0) | np.triu(margins == 0, 1))
    if not len(cells):
        return
    clearest = cells[np.argsort(-margins[tuple(cells.T)], kind="stable")[:most]]
    terminal.say("\nScores (the model's support for each direction, from 0 to 1), clearest first:")
    terminal.table(
        ["A", "B", "A causes B", "B causes A"],
        [(scores.names[i], scores.names[j], f"{values[i, j]:.2f}", f"{values[j, i]:.2f}") for i, j in clearest],
    )
    if len(cells) > most:
        terminal.say(f"... and {len(cells) - most:,} more pairs.")


def deliver_scores(
    scores: PairScores, output: Path | None, *, as_json: bool, knowledge_file: Path | None = None
) -> None:
    """Write the scores if a file is named, and print them. `knowledge_file` may be where their knowledge came from."""
    loses_knowledge = output is not None and output.suffix.lower() != ".json" and np.isnan(scores.values).any()
    if output is not None:
        io.write_scores(scores, output)
    if as_json:
        terminal.say_json(
            {"names": scores.names, "scores": scores.values, "counts": scores.counts, **scores.provenance}
        )
    else:
        show_asking(scores)
        show_scores(scores)
        if output is None:
            terminal.say("\nSave them with -o FILE.")
        elif loses_knowledge and not _settles_blanks(knowledge_file, scores):
            terminal.say(f"\nWrote {output}. Next: repeat this with -o {_quoted(output.with_suffix('.json'))}")
        else:
            known = f" --knowledge {_quoted(knowledge_file)}" if loses_knowledge else ""
            terminal.say(f"\nWrote {output}. Next: causalorder order {_quoted(output)}{known}")
    if loses_knowledge:
        terminal.tell(
            f"Pairs that knowledge settles are blank in {output}, so give --knowledge wherever you use it, "
            "or write .json, which keeps the knowledge."
        )


def _settles_blanks(file: Path | None, scores: PairScores) -> bool:
    if file is None:
        return False
    try:
        ordered = io.read_knowledge(file).precedence(scores.names)
    except InputError:
        return False
    return bool((ordered | ordered.T)[np.isnan(scores.values)].all())


def _quoted(path: Path | None) -> str:
    return shlex.quote(str(path))


def show_plan(plan: AskingPlan, *, as_json: bool = False) -> None:
    """What a run would spend."""
    if as_json:
        terminal.say_json(plan.to_dict())
    else:
        terminal.say("\n".join(plan.summary()))


def show_answers(records: Sequence[PairRecord]) -> None:
    """Each question with its replies. Identical votes are shown once, with their number."""
    for record in records:
        terminal.heading(f"{record.cause} -> {record.effect}: score {record.score:.2f}")
        terminal.say(f"{record.model}, {record.protocol} protocol, {record.date}")
        question = None
        for exchange, times in Counter(record.exchanges).items():
            if exchange.question != question:
                question = exchange.question
                terminal.say(f"\n{_labelled('Q: ', question)}")
                for number, citation in enumerate(exchange.citations, 1):
                    terminal.say(f"   [{number}] {citation}")
            reading = "unreadable" if exchange.yes is None else f"Yes: {exchange.yes:.2f}"
            repeats = f", {times} times" if times > 1 else ""
            terminal.say(_labelled("A: ", f"{exchange.reply.strip() or '(empty)'}  [{reading}{repeats}]"))


def _labelled(label: str, text: str) -> str:
    return label + textwrap.indent(text, " " * len(label)).lstrip()
