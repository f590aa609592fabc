"""Getting a `Transformer` from a name, a folder or a model that is already in memory."""

from __future__ import annotations

from contextlib import suppress
from importlib.util import find_spec
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from causalorder.errors import InputError, MissingExtraError
from causalorder.runtime.pretrained import cap_hub_timeout, load_pretrained

if TYPE_CHECKING:
    from causalorder.activations.transformer import Transformer


def load_transformer(model: Any, device: str = "auto") -> Transformer:
    """Accept ``NAME``, ``hf:NAME``, a folder, or a ``(model, tokenizer)`` pair, which stays on its own device."""
    if find_spec("torch") is None or find_spec("transformers") is None:
        raise MissingExtraError("Finding circuits", "local")
    from causalorder.activations.transformer import Transformer, check_architecture

    if isinstance(model, tuple | list) and len(model) == 2:
        return Transformer(*model)
    if not isinstance(model, str | PathLike):
        raise InputError(f"model must be a name, a folder or a (model, tokenizer) pair, not a {type(model).__name__}.")
    name = str(model).removeprefix("hf:")
    if name.startswith(("openai:", "ollama:")):
        raise InputError(f"A server shows no activations, so {name!r} cannot be used; name a Hugging Face model.")
    options = {"dtype": "float32"}  # attributions are small differences, which half precision loses
    if (config := _config(name)) is not None:
        check_architecture(config)  # before any weights are fetched
        if getattr(config, "activation_function", None) == "gelu_new":
            options["activation_function"] = "gelu_pytorch_tanh"  # the same function in one kernel
    return Transformer(*load_pretrained(name, device=device, **options))


def _config(name: str) -> Any:
    """The model's configuration, or None if it cannot be read, for which `load_pretrained` will give the reason."""
    from transformers import AutoConfig

    cap_hub_timeout()
    source = Path(name).expanduser() if name.startswith("~") else name
    for local_files_only in (True, False):
        with suppress(OSError, ValueError):
            return AutoConfig.from_pretrained(source, local_files_only=local_files_only, trust_remote_code=False)
    return None
