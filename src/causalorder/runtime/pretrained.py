"""Loading a causal language model from the Hugging Face hub or a folder, quietly and with clear errors."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from causalorder.errors import InputError, MissingExtraError, ModelError
from causalorder.runtime import progress

_LONGEST_WAIT = 86_400
"""Seconds. Some mirrors advise a timeout of decades, which overflows the system call that waits for a connection."""


def load_pretrained(name_or_folder: str | Path, *, device: str = "auto", **model_options: Any) -> tuple[Any, Any]:
    """The model, ready for inference on `device`, and its tokenizer.

    On a CPU the weights are float32, because half precision is several times slower on most processors.
    `model_options` go to ``AutoModelForCausalLM.from_pretrained``. Code that comes with a model is never run.
    """
    place = chosen_device(device)
    name = str(Path(name_or_folder).expanduser()) if str(name_or_folder).startswith("~") else str(name_or_folder)
    options = {"dtype": "float32" if place == "cpu" else "auto", **model_options}
    cap_hub_timeout()
    with _quiet():
        if Path(name).is_dir() or _is_cached(name):
            try:
                return _load(name, place, options, local_files_only=True)
            except InputError:
                if Path(name).is_dir():  # an incomplete cache is mended below
                    raise
        _announce_download(name)
        with progress.task(f"Downloading {name}") as advance:
            advance(0)
            return _load(name, place, options, local_files_only=False)


def cap_hub_timeout() -> None:
    """Bring ``HF_HUB_ETAG_TIMEOUT`` within what the hub's client can wait for."""
    from huggingface_hub import constants

    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _LONGEST_WAIT)


def chosen_device(device: str) -> str:
    """Resolve "auto" to a GPU if there is one, and refuse a device that this machine lacks."""
    if find_spec("torch") is None or find_spec("transformers") is None:
        raise MissingExtraError("Running a model in this process", "local")
    import torch

    present = {"cuda": torch.cuda.device_count(), "mps": int(torch.backends.mps.is_available()), "cpu": 1}
    if device == "auto":
        return next(kind for kind, count in present.items() if count)
    kind, _, number = device.partition(":")
    if kind not in present or (number and not number.isdecimal()):
        raise InputError(f"The device {device!r} is unknown; choose auto, cpu, cuda, cuda:NUMBER or mps.")
    if int(number or 0) >= present[kind]:
        raise InputError(f"PyTorch finds no {device} device on this machine; use the device auto or cpu.")
    return "cpu" if kind == "cpu" else device


def context_length(model: Any) -> int | None:
    """The most tokens that a loaded model takes, if it states a limit."""
    return getattr(model.config.get_text_config(), "max_position_embeddings", None)


def opens_thinking(tokenizer: Any, prompt: Sequence[int]) -> bool:
    """Whether the chat template left the prompt inside a block of thinking."""
    return tokenizer.decode(prompt[-4:]).strip().endswith("<think>")


def _load(name: str, device: str, options: dict[str, Any], *, local_files_only: bool) -> tuple[Any, Any]:
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    source = {"local_files_only": local_files_only, "trust_remote_code": False}
    try:
        loaded: Any = AutoModelForCausalLM.from_pretrained(name, output_loading_info=True, **source, **options)
        tokenizer = AutoTokenizer.from_pretrained(name, **source)
        model, loading = loaded[0].to(device), loaded[1]
    except MemoryError, torch.OutOfMemoryError:
        raise ModelError(f"The model {name} does not fit in the memory of {device}; choose a smaller one.") from None
    except Exception as error:  # each file format fails with an error class of its own
        raise InputError(
            f"{name} could not be loaded as a causal language model ({_first_line(error)}); "
            "name a decoder-only model or its folder."
        ) from error
    if loading["missing_keys"]:
        raise InputError(f"{name} lacks some weights of a causal language model; name a decoder-only model.")
    return model.eval().requires_grad_(False), tokenizer


def _is_cached(name: str) -> bool:
    from huggingface_hub import try_to_load_from_cache

    try:
        return isinstance(try_to_load_from_cache(name, "config.json"), str)
    except ValueError:
        return False


def _announce_download(name: str) -> None:
    from huggingface_hub import constants

    try:
        size = _download_bytes(name)
    except Exception as error:  # the hub's client passes on the errors of its HTTP library
        raise InputError(
            f"The model {name!r} is not a folder and could not be fetched from Hugging Face ({_first_line(error)}); "
            "check the name and the network, and set HF_TOKEN for a gated model."
        ) from error
    shown = f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"
    progress.notice(f"Downloading {name} ({shown}) to {constants.HF_HUB_CACHE}. This happens once.")


def _download_bytes(name: str) -> int:
    from huggingface_hub import HfApi, constants, get_hf_file_metadata, hf_hub_url
    from huggingface_hub.errors import HfHubHTTPError

    try:  # most small models are one file, and mirrors that list no files still answer this
        url = hf_hub_url(name, "model.safetensors")
        return get_hf_file_metadata(url, timeout=constants.HF_HUB_ETAG_TIMEOUT).size or 0
    except HfHubHTTPError:
        files = HfApi().model_info(name, files_metadata=True).siblings or []
    sizes = (
        sum(file.size or 0 for file in files if file.rfilename.startswith(stem) and file.rfilename.endswith(ending))
        for stem, ending in (("model", ".safetensors"), ("pytorch_model", ".bin"))
    )
    return next(filter(None, sizes), 0)


def _first_line(error: Exception) -> str:
    return (str(error).strip().splitlines() or [type(error).__name__])[0][:200].rstrip(". ")


@contextmanager
def _quiet() -> Iterator[None]:
    """Silence the loaders' logs and bars, and put the caller's settings back afterwards."""
    from transformers.utils import logging as chatter

    hub = logging.getLogger("huggingface_hub")
    verbosity, hub_level, bars = chatter.get_verbosity(), hub.level, chatter.is_progress_bar_enabled()
    chatter.set_verbosity(logging.CRITICAL)
    hub.setLevel(logging.CRITICAL)
    chatter.disable_progress_bar()
    try:
        yield
    finally:
        chatter.set_verbosity(verbosity)
        hub.setLevel(hub_level)
        if bars:
            chatter.enable_progress_bar()
