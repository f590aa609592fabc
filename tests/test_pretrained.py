"""Loading models from the hub or a folder."""

import sys
from contextlib import nullcontext

import pytest

from causalorder.errors import InputError, MissingExtraError
from causalorder.runtime import pretrained, progress

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def test_without_the_extra_the_error_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(MissingExtraError, match=r"pip install .*\[local\]"):
        pretrained.load_pretrained(SMALL)


@pytest.mark.local
def test_the_size_is_told_first_and_the_model_loads_quietly_in_float32(monkeypatch, capfd):
    torch = pytest.importorskip("torch")
    events = []

    class Watcher:
        notice = events.append

        def task(self, description, total):
            events.append("download")
            return nullcontext(lambda steps: None)

    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *names: None)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_ETAG_TIMEOUT", 1_500_000_000)  # as some mirrors advise
    with progress.watching(Watcher()):
        model, _ = pretrained.load_pretrained(SMALL, device="cpu")
    assert "(269 MB)" in events[0]
    assert events[1:] == ["download"]
    assert (model.dtype, model.training) == (torch.float32, False)
    assert capfd.readouterr() == ("", "")


@pytest.mark.local
def test_what_is_not_a_model_or_a_device_is_one_sentence(tmp_path):
    pytest.importorskip("torch")
    for name, device, message in [
        (tmp_path, "cpu", "could not be loaded"),
        (tmp_path / "absent", "cpu", "is not a folder"),
        (SMALL, "gpu", "choose auto"),
        (SMALL, "cuda:99", "finds no cuda:99"),
    ]:
        with pytest.raises(InputError, match=message) as refused:
            pretrained.load_pretrained(name, device=device)
        assert "\n" not in str(refused.value)
