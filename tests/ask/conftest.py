"""Fixtures for the tests of asking."""

from contextlib import ExitStack

import pytest

from causalorder import ask_pairs
from causalorder.ask.inference.local import LocalModel
from causalorder.ask.servers import server
from tests.loopback import Loopback, quantities, with_logprobs


class Served(Loopback):
    """A loopback server with short ways to ask it."""

    def ask(self, variables=3, *, using=ask_pairs, model="openai:m", **options):
        described = quantities(variables) if isinstance(variables, int) else variables
        return using(described, model, **{"base_url": self.url, "controls": False, **options})

    @property
    def options(self):
        return "--model", "openai:m", "--base-url", self.url


@pytest.fixture
def serve(monkeypatch):
    """Start a server that follows a script. Pauses between retries are shortened."""
    monkeypatch.setattr(server, "FIRST_PAUSE", 0.001)
    with ExitStack() as stack:
        yield lambda script=with_logprobs, **options: stack.enter_context(Served(script, **options))


@pytest.fixture
def variables_file(tmp_path):
    """Write a table of quantities, and give its path."""

    def write(count):
        path = tmp_path / "variables.csv"
        path.write_text("name,description\n" + "".join(f"{k},{v}\n" for k, v in quantities(count).items()))
        return path

    return write


@pytest.fixture(scope="session")
def small_model():
    """A real chat model that is too small to be right, loaded once."""
    pytest.importorskip("transformers")
    return LocalModel("HuggingFaceTB/SmolLM2-135M-Instruct", device="cpu")
