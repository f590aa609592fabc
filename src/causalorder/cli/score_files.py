"""Delivering scores: to a file, to the terminal, and with the command that comes next."""

import shlex
from pathlib import Path

import numpy as np

from causalorder import io
from causalorder.answers.scores import PairScores
from causalorder.cli import terminal
from causalorder.cli.rendering import show
from causalorder.errors import InputError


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
        show(scores)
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
