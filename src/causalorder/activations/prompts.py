"""Pairs of a clean and a corrupt prompt as tokens, packed so that no token is padding and none is computed twice.

A batch is one sequence that holds a trie: pairs share a node for as long as both their clean and their corrupt tokens
agree, so no patch can tell them apart there. A mask lets each node attend to its own ancestors only.
"""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from causalorder.errors import InputError

MAX_TOKENS = 1024  # GPT-2's context; memory grows with the square of a prompt

Row = tuple[str, str, str, str]
"""A clean prompt, a corrupt prompt, the right answer and the wrong answer."""


@dataclass(frozen=True, order=True)
class Pair:
    """Two prompts of equal length, and the two tokens whose logits are compared after them."""

    clean: tuple[int, ...]
    corrupt: tuple[int, ...]
    right: int
    wrong: int
    whole_answers: bool = True
    """False when an answer goes on past the token that is compared."""


def encode(tokenizer: Any, row: Row, where: str, limit: int) -> Pair:
    """Tokenise one row of a task. Answers of several tokens are compared at the first token in which they differ."""
    clean, corrupt, right, wrong = row
    start = [] if tokenizer.bos_token_id is None else [tokenizer.bos_token_id]

    def tokens(text: str) -> list[int]:
        ids = tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"]
        return ids if ids[:1] == start else start + ids

    clean, corrupt = clean.rstrip(" "), corrupt.rstrip(" ")  # a space belongs to the token that follows it
    clean_ids, corrupt_ids = tokens(clean), tokens(corrupt)
    if len(clean_ids) != len(corrupt_ids):
        raise InputError(
            f"In {where} the clean prompt has {len(clean_ids) - len(start)} tokens and the corrupt one "
            f"{len(corrupt_ids) - len(start)}; patching pairs them by position, so reword one to the other's length."
        )
    if clean_ids == corrupt_ids:
        raise InputError(f"In {where} the two prompts are the same; change what decides the answer in the corrupt one.")
    answers = []
    for answer in (right, wrong):
        ids = tokens(_continued(clean, answer))
        if ids[: len(clean_ids)] != clean_ids:
            raise InputError(
                f"In {where} the answer {answer!r} merges with the prompt's last token; "
                "end the prompt earlier and move the rest into both answers."
            )
        answers.append(ids[len(clean_ids) :])
    fork = next((i for i, (a, b) in enumerate(zip(*answers, strict=False)) if a != b), None)
    if fork is None:
        raise InputError(f"In {where} the answers {right!r} and {wrong!r} differ in no token; give two that do.")
    if len(clean_ids) + fork > limit:
        raise InputError(f"In {where} the prompts have {len(clean_ids) + fork:,} tokens; shorten them to {limit:,}.")
    shared = answers[0][:fork]
    whole = all(len(answer) == fork + 1 for answer in answers)
    return Pair((*clean_ids, *shared), (*corrupt_ids, *shared), answers[0][fork], answers[1][fork], whole)


def _continued(prompt: str, answer: str) -> str:
    """The prompt and its answer, with a space between them where a writer would put one."""
    last, first = prompt[-1], answer[0]
    joined = (
        not first.isalnum()
        or last.isspace()
        or (last.isdigit() and first.isdigit())
        or unicodedata.east_asian_width(last) in "WF"
    )
    return prompt + answer if joined else f"{prompt} {answer}"


@dataclass(frozen=True, eq=False)
class Batch:
    """Some pairs as one trie. Arrays over its nodes come first, then arrays over its pairs."""

    clean: NDArray[np.int64]
    corrupt: NDArray[np.int64]
    positions: NDArray[np.int64]
    parents: NDArray[np.int64]
    rows: NDArray[np.int64]
    """Where each pair stood in the list that was packed."""
    ends: NDArray[np.int64]
    right: NDArray[np.int64]
    wrong: NDArray[np.int64]

    def visible(self) -> NDArray[np.bool_]:
        """True where the row's node may attend to the column's."""
        seen = np.eye(len(self.parents), dtype=bool)
        for node, parent in enumerate(self.parents):
            if parent >= 0:
                seen[node] |= seen[parent]
        return seen


def pack(pairs: Sequence[Pair], nodes: int) -> list[Batch]:
    """Batches of about `nodes` tokens each. A prompt that is longer has a batch to itself."""
    rows = sorted(range(len(pairs)), key=lambda row: list(zip(pairs[row].clean, pairs[row].corrupt, strict=True)))
    return list(_batches(pairs, rows, nodes))


def _batches(pairs: Sequence[Pair], rows: Sequence[int], nodes: int) -> Iterator[Batch]:
    trie: dict[tuple[int, int, int, int], int] = {}
    members = []
    for row in rows:
        pair, node = pairs[row], -1
        for position, (clean, corrupt) in enumerate(zip(pair.clean, pair.corrupt, strict=True)):
            node = trie.setdefault((clean, corrupt, position, node), len(trie))
        members.append((row, node, pair.right, pair.wrong))
        if len(trie) >= nodes or row == rows[-1]:
            yield Batch(*np.array(list(trie)).T.copy(), *np.array(members).T.copy())
            trie, members = {}, []
