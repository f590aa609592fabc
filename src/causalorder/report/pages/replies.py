"""The scores, questions and replies that the page's script shows for a chosen pair, within a budget."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from causalorder.answers.scores import Exchange, PairScores
from causalorder.report import figures
from causalorder.report.blocks import (
    Block,
    Facts,
    PairPanel,
    Section,
)
from causalorder.report.wording.numbers import arrow, joined, percent

if TYPE_CHECKING:
    from causalorder.ask.store import PairRecord

MOST_VARIABLES = 300  # beyond this a cell is too small to click
MOST_CHARACTERS = 3_000_000  # keeps the page small enough to send by mail
_LONGEST_TEXT = 5000  # about a screen
_CHARACTERS_FOR_AN_EXCHANGE = 24


class _Texts(dict[str, int]):
    """Numbers each distinct text, so that the page holds it once."""

    characters = 0

    def __missing__(self, text: str) -> int:
        self.characters += len(text)
        return self.setdefault(text, len(self))


def pair_panel(
    scores: PairScores, order: Sequence[str], shares: pd.DataFrame | None, among: str, marked: Collection[str]
) -> PairPanel:
    """The panel for heat maps whose rows are in `order`. `shares` is the precedence `among` some orders."""
    values = scores.to_frame().loc[list(order), list(order)].to_numpy()
    rows, columns = np.triu_indices(len(order), 1)
    margins = (values - values.T)[rows, columns]
    special = np.array([name in marked for name in order])
    ranked = np.lexsort((margins, ~(special[rows] | special[columns]), np.isnan(margins)))
    pairs = list(zip(rows[ranked].tolist(), columns[ranked].tolist(), strict=True))
    answered = [(a, b) for a, b in pairs if {(order[a], order[b]), (order[b], order[a])} & scores.exchanges.keys()]
    texts, replies, kept = _Texts(), {}, 0
    for a, b in answered:
        if texts.characters > MOST_CHARACTERS:
            break
        kept += 1
        for cause, effect in ((a, b), (b, a)):
            if said := Counter(scores.exchanges.get((order[cause], order[effect]), ())):
                replies[f"{cause},{effect}"] = [_entry(exchange, times, texts) for exchange, times in said.items()]
    content: dict[str, Any] = {
        "names": [figures.sheet.printable(name) for name in order],
        "scores": [[None if value != value else float(f"{value:.3g}") for value in row] for row in values.tolist()],
        "shares": None if shares is None else [[texts[percent(v)] for v in row] for row in shares.to_numpy().tolist()],
        "among": among,
        "replies": replies,
        "start": pairs[0],
    }
    note = "Click a cell of a heat map, or choose two variables, to see a pair."
    if not answered:
        note = joined(note, "These scores hold no replies; those saved as .json keep them.")
    elif kept < len(answered):
        which = "those of the treatment and the outcome, then " if marked else ""
        note = joined(
            note,
            f"To keep the page small, it holds the replies for {kept:,} of {len(answered):,} pairs: {which}those that "
            "least support the order shown. The command causalorder answers shows any pair.",
        )
    return PairPanel(content | {"texts": [figures.sheet.printable(text) for text in texts]}, note)


def record_section(record: PairRecord) -> Section:
    """Each question behind one score, with its replies. Identical votes are shown once, with their number."""
    blocks: list[Block] = [f"{record.model}, {record.protocol} protocol, {record.date}"]
    for question, said in groupby(Counter(record.exchanges).items(), key=lambda item: item[0].question):
        exchanges = list(said)
        sources = [f"[{number}] {citation}" for number, citation in enumerate(exchanges[0][0].citations, 1)]
        replies = ["{}  [{}]".format(*_reply(exchange, times)) for exchange, times in exchanges]
        blocks.append(Facts({"Q": [question, *sources], "A": replies}))
    return Section(f"{record.cause} {arrow()} {record.effect}: score {record.score:.2f}", blocks)


def _reply(exchange: Exchange, times: int) -> tuple[str, str]:
    """A reply, and how it was read."""
    reading = "unreadable" if exchange.yes is None else f"support for Yes {exchange.yes:.2f}"
    return exchange.reply.strip() or "(empty)", f"{reading}, {times} times" if times > 1 else reading


def _entry(exchange: Exchange, times: int, texts: _Texts) -> list[int]:
    parts = [exchange.question, *_reply(exchange, times)]
    texts.characters += _CHARACTERS_FOR_AN_EXCHANGE
    return [texts[_shortened(text)] for text in (*parts, *exchange.citations)]


def _shortened(text: str) -> str:
    """Cut from the middle, because a long question ends with what was asked and a long reply with its answer."""
    if (excess := len(text) - _LONGEST_TEXT) <= 0:
        return text
    return f"{text[: _LONGEST_TEXT // 2]}\n[{excess:,} characters left out]\n{text[-_LONGEST_TEXT // 2 :]}"
