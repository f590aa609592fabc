"""Asking: a server with 50 ms of latency beside the openai client, and in-process models beside plain batches."""

import asyncio
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import permutations
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

import causalorder as co
from benchmarks.harness import Row, Timing, command, timed
from causalorder.ask import plan_asking, pool_scores
from causalorder.ask.calls import Reply, Request
from causalorder.ask.inference.local import EMBEDDED_MODEL, LocalModel
from causalorder.ask.protocols.documents import Documents
from causalorder.ask.protocols.wordings import WORDINGS, conversation
from causalorder.ask.servers.dialect import Dialect
from tests.loopback import quantities

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TOPICS = (
    "heavy rain",
    "muddy footpaths",
    "sales of rubber boots",
    "visitors to the park",
    "the ranger's overtime",
    "takings at the cafe",
    "litter on the lawns",
    "a council grant",
)
Call = Callable[[], Any]


@contextmanager
def loopback(latency: float) -> Iterator[str]:
    """The address of a server in a process of its own."""
    arguments = [sys.executable, "-m", "tests.loopback", str(latency)]
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        yield process.stdout.readline().strip()


def requests_for(descriptions: list[str]) -> list[Request]:
    """The questions that `ask_pairs` asks."""
    pairs = permutations(descriptions, 2)
    return [Request(conversation(wording, *pair, None)) for pair in pairs for wording in WORDINGS]


def ours_served(url: str, size: int, store: Path, function: Callable[..., Any] = co.ask_pairs) -> Call:
    """Ask about `size` variables with the store on."""
    options = {"model": "openai:m", "base_url": url, "controls": False}
    co.ask_pairs(quantities(2), store=False, **options)
    return lambda: bool(function(quantities(size), store=store, **options))


def openai_client(url: str, calls: int, in_flight: int) -> Call:
    """The same requests through the official client, which stores nothing."""
    import openai

    bodies = [Dialect().body("m", request) for request in requests_for(list(quantities(30).values()))[:calls]]

    async def ask_all(some: list[dict[str, Any]]) -> None:
        waiting = iter(some)
        async with openai.AsyncOpenAI(base_url=url, api_key="none") as client:

            async def work() -> None:
                for body in waiting:
                    await client.chat.completions.create(**body)

            await asyncio.gather(*(work() for _ in range(in_flight)))

    asyncio.run(ask_all(bodies[:2]))
    return lambda: asyncio.run(ask_all(bodies))


def ours_in_process(name: str, size: int) -> Call:
    """The probabilities of Yes, in the order of `requests_for`."""
    model = LocalModel(name, device="cpu")
    model.load()
    pairs = list(permutations(TOPICS[:size], 2))

    def ask() -> list[float]:
        scores = co.ask_pairs({topic: topic for topic in TOPICS[:size]}, model, controls=False, store=False)
        return [exchange.yes for pair in pairs for exchange in scores.exchanges[pair]]

    return ask


def plain_model(name: str) -> tuple[Any, Any]:
    """A model and its tokenizer, set up for padded batches."""
    from causalorder.runtime.pretrained import load_pretrained

    model, tokenizer = load_pretrained(name, device="cpu")
    tokenizer.padding_side = "left"
    return model, tokenizer


def plain_batches(name: str, size: int, calls: int, examples: bool) -> Call:
    """Padded batches of 16 in float32, with or without the worked examples."""
    import torch

    model, tokenizer = plain_model(name)
    asked = [r.messages if examples else (r.messages[0], r.messages[-1]) for r in requests_for(list(TOPICS[:size]))]
    chats = [[{"role": role, "content": text} for role, text in messages] for messages in asked[:calls]]
    words = [tokenizer.encode(word)[0] for word in ("Yes", "No")]

    @torch.inference_mode()
    def ask() -> list[float]:
        shares = []
        for start in range(0, len(chats), 16):
            batch = tokenizer.apply_chat_template(
                chats[start : start + 16], add_generation_prompt=True, padding=True, return_tensors="pt"
            )
            shares += model(**batch, logits_to_keep=1, use_cache=False).logits[:, -1, words].softmax(-1)[:, 0].tolist()
        return shares

    return ask


def writing_requests(size: int) -> list[Request]:
    """The questions of `--reason` in one wording."""
    pairs = permutations(TOPICS[:size], 2)
    return [Request(conversation(WORDINGS[0], *pair, None, reason=True), "reasoning", 200, 1.0) for pair in pairs]


def ours_writing(name: str, size: int) -> Call:
    """The number of tokens written."""
    model = LocalModel(name, device="cpu")
    tokenizer = model.load()[1]
    replies: dict[int, Reply] = {}

    def write() -> int:
        model.answer(writing_requests(size), SimpleNamespace(spend=lambda: None, deliver=replies.__setitem__))
        return sum(len(tokenizer.encode(reply.text)) for reply in replies.values())

    return write


def plain_writing(name: str, size: int) -> Call:
    """The same from ``generate``, as one padded batch in float32."""
    import torch

    model, tokenizer = plain_model(name)
    asked = writing_requests(size)
    chats = [[{"role": role, "content": text} for role, text in request.messages] for request in asked]

    def write() -> int:
        torch.manual_seed(0)
        batch = tokenizer.apply_chat_template(chats, add_generation_prompt=True, padding=True, return_tensors="pt")
        written = model.generate(**batch, do_sample=True, top_k=0, max_new_tokens=asked[0].max_tokens)
        return int((written[:, batch["input_ids"].shape[1] :] != tokenizer.pad_token_id).sum())

    return write


def retrieval(folder: Path, paragraphs: int) -> Call:
    """Index made-up prose, and find the passages for all pairs of 30 variables."""
    rng = np.random.default_rng(0)
    words = np.array(["".join(letters) for letters in rng.choice(list("abcdefghijklmnopqr"), (5000, 6))])
    folder.mkdir()
    (folder / "text.md").write_text("\n\n".join(" ".join(rng.choice(words, 60)) for _ in range(paragraphs)))
    import bm25s  # noqa: F401

    def search() -> None:
        documents = Documents(folder)
        for pair in permutations(words[:30], 2):
            documents.about(*pair)

    return search


def pooling(size: int) -> Call:
    """Pool five matrices."""
    rng = np.random.default_rng(0)
    parts = [co.PairScores(tuple(quantities(size)), rng.random((size, size))) for _ in range(5)]
    return lambda: bool(pool_scores(parts))


def scaled(timing: Timing, factor: float) -> Timing:
    """A peer's time for the whole job, from a part of it."""
    return replace(timing, seconds=timing.seconds * factor)


def server_rows(folder: Path) -> Iterator[Row]:
    """Calls, growth, replays and the commands."""
    calls = 30 * 29 * len(WORDINGS)
    size = f"30 variables, {calls:,} calls"
    with loopback(0.05) as url:
        ours = timed(ours_served, url, 30, folder / "30.db")
        note = f"{calls / ours.seconds:,.0f} calls a second"
        one_by_one = scaled(timed(openai_client, url, 60, 1), calls / 60)
        yield Row(
            "ask_pairs, 50 ms server", size, ours, "sequential loop", one_by_one, note=f"{note}; peer from 60 calls"
        )
        yield Row("ask_pairs, 50 ms server", size, ours, "openai, 64 at once", timed(openai_client, url, calls, 64))
    with loopback(0.0) as url:
        small, large = (timed(ours_served, url, count, folder / f"instant{count}.db") for count in (30, 100))
        note = f"100 variables are 11.4 times the pairs and peak at {large.peak_mb:,.0f} MB"
        peer = timed(openai_client, url, calls, 64)
        growth = large.seconds / small.seconds * 10 / (9900 / 870)
        yield Row("ask_pairs, instant server", size, small, "openai, 64 at once", peer, growth, note)
        store = folder / "instant100.db"
        yield Row("ask_pairs, all stored", "100 variables", timed(ours_served, url, 100, store))
        yield Row("plan_asking", "100 variables", timed(ours_served, url, 100, folder / "none.db", plan_asking))
        table = folder / "variables.csv"
        table.write_text("name,description\n" + "".join(f"{k},{v}\n" for k, v in quantities(30).items()))
        asking = "ask", table, "--model", "openai:m", "--base-url", url, "--store", folder / "command.db"
        yield Row("causalorder ask", "30 variables and controls", command(*asking))
        yield Row("causalorder ask, all stored", "30 variables and controls", command(*asking))
        yield Row("causalorder answers", "store of 100 variables", command("answers", "v1", "v2", "--store", store))


def model_rows(name: str, size: int, peer_calls: int) -> Iterator[Row]:
    """One in-process model. Loading is not timed."""
    calls = size * (size - 1) * len(WORDINGS)
    feature, shown = f"ask_pairs, {name.partition('/')[2]}", f"{size} variables, {calls} questions"
    ours, same = timed(ours_in_process, name, size), timed(plain_batches, name, size, peer_calls, True)
    gap = np.abs(np.subtract(ours.value[:peer_calls], same.value)).max()
    note = f"peer from {peer_calls} questions; probabilities differ by at most {gap:.3f}"
    yield Row(feature, shown, ours, "plain batches", scaled(same, calls / peer_calls), note=note)
    bare = scaled(timed(plain_batches, name, size, 16, False), calls / 16)
    yield Row(feature, shown, ours, "plain batches, no worked examples", bare, note="peer from 16 questions")


def writing_row(name: str, size: int) -> Row:
    """Whole replies. Samples differ in length, so the peer's time is scaled to as many tokens as ours."""
    ours, peer = timed(ours_writing, name, size), timed(plain_writing, name, size, cutoff=1200)
    return Row(
        f"reasoned replies, {name.partition('/')[2]}",
        f"{size * (size - 1)} replies, {ours.value:,} tokens",
        ours,
        "generate, one batch",
        scaled(peer, ours.value / peer.value),
        note=f"peer scaled from {peer.value:,} tokens",
    )


def rows() -> Iterator[Row]:
    """Every timing."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        yield from server_rows(folder)
        small, large = (timed(retrieval, folder / f"text{count}", count) for count in (2_000, 20_000))
        yield Row("documents", "2,000 passages, 870 pairs", small, growth=large.seconds / small.seconds)
    yield Row("pool_scores", "5 matrices of 100 variables", timed(pooling, 100, repeats=5))
    yield from model_rows(SMALL_MODEL, 8, 16)
    yield from model_rows(EMBEDDED_MODEL, 8, 3)
    yield from (writing_row(name, 5) for name in (SMALL_MODEL, EMBEDDED_MODEL))
