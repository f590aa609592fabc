"""The options that choose a model and say how to ask it, declared once for every command that asks."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from causalorder.cli.option_groups import Command, with_group
from causalorder.cli.options import Device, Seed

Asking = dict[str, Any]
"""Keyword arguments for `ask_pairs` and `plan_asking`."""

DryRun = Annotated[bool, typer.Option("--dry-run", help="Count the calls and tokens, and ask nothing.")]
StoreFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="The answer store. Default: CAUSALORDER_STORE, or one in your data folder."),
]


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text)


def _declared(
    model: Annotated[
        list[str] | None,
        _option("NAME", "hf:NAME_OR_FOLDER, openai:NAME or ollama:NAME. Repeat to pool. Default: the embedded model."),
    ] = None,
    context: Annotated[str | None, _option("FIELD", 'The field of study, such as "epidemiology".')] = None,
    base_url: Annotated[str | None, _option("URL", "The address of an OpenAI-compatible server.")] = None,
    api_key_env: Annotated[str | None, _option("VAR", "The environment variable that holds the server's key.")] = None,
    protocol: Annotated[str, _option("NAME", "default, paper (rephrasings and votes) or triplets.")] = "default",
    reason: Annotated[bool, typer.Option("--reason", help="Have the model think first, then answer.")] = False,
    documents: Annotated[Path | None, _option("FOLDER", "Send passages from these .txt, .md and .pdf files.")] = None,
    controls: Annotated[bool, typer.Option(help="Stop if the model fails the control questions.")] = True,
    votes: Annotated[
        int | None, _option("N", "Sampled replies per ordered pair, without logprobs. Default: 20.")
    ] = None,
    temperature: Annotated[float | None, _option("T", "For sampled replies. Default: the protocol's own.")] = None,
    store: StoreFile = None,
    offline: Annotated[bool, typer.Option("--offline", help="Use only stored replies.")] = False,
    max_calls: Annotated[int | None, _option("N", "Stop rather than make more calls than this.")] = None,
    concurrency: Annotated[int | None, _option("N", "The most calls in flight. Default: 64, or 8 for Ollama.")] = None,
    timeout: Annotated[float, _option("SECONDS", "How long to wait for one reply.")] = 600.0,
    device: Device = "auto",
    precision: Annotated[str, _option("NAME", "Of an in-process model: auto, float32 or int8.")] = "auto",
    seed: Seed = 0,
) -> None:
    """Only its signature is used."""


def with_model_options(*, without: tuple[str, ...] = ()) -> Callable[[Command], Command]:
    """Give a command these options. Its keyword-only `asking` gets them as keywords for `ask_pairs`."""
    return with_group("asking", _declared, dict, without)
