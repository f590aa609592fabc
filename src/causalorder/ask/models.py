"""From a model's name to the back end that serves it."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from causalorder.ask.calls import Model
from causalorder.ask.inference.local import EMBEDDED_MODEL, LocalModel
from causalorder.ask.servers.endpoint import OPENAI_URL, Endpoint
from causalorder.ask.servers.server import ServerModel
from causalorder.ask.settings import Settings
from causalorder.ask.store import AnswerStore
from causalorder.errors import InputError
from causalorder.runtime.audience import option

ModelChoice = str | Model | Sequence[str | Model] | None
_OLLAMA_PORT = 11434
_OLLAMA_FIXES = {
    "missing": "has no such model ({}); `ollama list` shows what it has, and `ollama pull NAME` fetches another",
    "outage": "gives no answer ({}); check OLLAMA_HOST and that `ollama serve` is running, then run again",
}


class _Service(NamedTuple):
    """What sets one kind of server apart."""

    usual_url: Callable[[], str]
    concurrency: int
    fixes: Mapping[str, str]


def open_models(choice: ModelChoice, settings: Settings, store: AnswerStore) -> list[Model]:
    """One back end for each distinct model. Nothing is loaded and nobody is called."""
    chosen = list(choice) if isinstance(choice, list | tuple) else [choice]
    chosen = [f"hf:{EMBEDDED_MODEL}" if one is None else one for one in chosen or [None]]
    kinds = {one.partition(":")[0] for one in chosen if isinstance(one, str)}
    addressed = "openai" if "openai" in kinds else "ollama"  # the kind that the address and the key are meant for
    models = [one if isinstance(one, Model) else _open(one, addressed, settings, store) for one in chosen]
    if (settings.base_url or settings.api_key_env) and addressed not in kinds:
        raise InputError("A base URL or a key is given but no model on a server; give the model as openai:NAME.")
    return list({model.identity: model for model in models}.values())


def _open(name: object, addressed: str, settings: Settings, store: AnswerStore) -> Model:
    kind, _, rest = str(name).partition(":")
    if kind not in ("hf", *_SERVICES) or not rest.strip():
        raise InputError(f"The model {name!r} is not understood; write hf:NAME_OR_FOLDER, openai:NAME or ollama:NAME.")
    if kind == "hf":
        return LocalModel(rest, device=settings.device, precision=settings.precision)
    base_url, key = (settings.base_url, settings.api_key_env) if kind == addressed else (None, None)
    service = _SERVICES[kind]
    endpoint = Endpoint(base_url or service.usual_url(), key)
    concurrency = settings.concurrency or service.concurrency
    return ServerModel(
        str(name), endpoint, store, concurrency=concurrency, timeout=settings.timeout, fixes=service.fixes
    )


def _openai_url() -> str:
    if os.environ.get("OPENAI_BASE_URL", "").rstrip("/") not in ("", OPENAI_URL):
        raise InputError(
            "OPENAI_BASE_URL is set, so it is unclear which server the key is meant for; "
            f"name the server with {option('base_url')} and its key's variable with {option('api_key_env')}."
        )
    return OPENAI_URL


def _ollama_url() -> str:
    host = os.environ.get("OLLAMA_HOST", "").strip().rstrip("/") or "localhost"
    if "://" not in host:
        host = f"http://{host}" if host.rpartition(":")[2].isdecimal() else f"http://{host}:{_OLLAMA_PORT}"
    return f"{host}/v1"


_SERVICES = {
    "openai": _Service(_openai_url, 64, {}),
    "ollama": _Service(_ollama_url, 8, _OLLAMA_FIXES),  # it answers one call at a time
}
