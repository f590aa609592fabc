"""`ask` against real servers, started here on 127.0.0.1 with the small test model."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import numpy as np
import pytest
import urllib3

import causalorder as co
from causalorder.ask.protocols.wordings import WORDINGS
from tests.ask.llama_file import write_gguf

pytestmark = pytest.mark.local

VARIABLES = {"rain": "heavy rain", "mud": "muddy paths", "boots": "sales of boots"}
MODELFILE = '''FROM {file}
TEMPLATE """{{{{- range .Messages }}}}<|im_start|>{{{{ .Role }}}}
{{{{ .Content }}}}<|im_end|>
{{{{ end }}}}<|im_start|>assistant
"""
PARAMETER num_thread 1
'''


@pytest.fixture
def port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.fixture(scope="module")
def gguf_file(small_model, tmp_path_factory):
    pytest.importorskip("gguf")
    file = tmp_path_factory.mktemp("gguf") / "model.gguf"
    write_gguf(*small_model.load(), file)
    yield file
    file.unlink()


def installed(program):
    return shutil.which(program) or pytest.skip(f"{program} is not on the PATH; see .ci/servers.sh")


@contextmanager
def running(log, health, *command, env=None):
    arguments = list(map(str, command))
    with log.open("w") as output, subprocess.Popen(arguments, stdout=output, stderr=output, env=env) as process:
        try:
            deadline = time.monotonic() + 300
            while not is_healthy(health):
                assert process.poll() is None, log.read_text()[-2000:]
                assert time.monotonic() < deadline
                time.sleep(0.2)
            yield
        finally:
            process.terminate()  # Ollama then stops the process that holds its model
            with suppress(subprocess.TimeoutExpired):
                process.wait(20)
            process.kill()


def is_healthy(url):
    try:
        return urllib3.request("GET", url, retries=False).status == 200
    except urllib3.exceptions.HTTPError:
        return False


def assert_agrees(served, small_model):
    own = co.ask_pairs(VARIABLES, small_model, controls=False)
    assert served.provenance["calls"] == 6 * len(WORDINGS)
    for pair, exchanges in own.exchanges.items():
        np.testing.assert_allclose([e.yes for e in served.exchanges[pair]], [e.yes for e in exchanges], atol=0.01)
    assert np.ptp([e.yes for exchanges in own.exchanges.values() for e in exchanges]) > 0.1


def test_llama_server_gives_the_probabilities_of_the_same_model_in_process(small_model, gguf_file, port, tmp_path):
    url = f"http://127.0.0.1:{port}"
    command = installed("llama-server"), "--model", gguf_file, "--ctx-size", 2048, "--threads", 1
    with running(tmp_path / "log", f"{url}/health", *command, "--host", "127.0.0.1", "--port", port):
        served = co.ask_pairs(VARIABLES, "openai:small", base_url=f"{url}/v1", controls=False)
    assert_agrees(served, small_model)


def test_ollama_gives_them_too_and_names_a_missing_model(small_model, gguf_file, port, tmp_path, monkeypatch):
    program, models = installed("ollama"), tmp_path / "models"
    monkeypatch.setenv("OLLAMA_HOST", f"127.0.0.1:{port}")
    env = os.environ | {"HOME": str(tmp_path), "OLLAMA_MODELS": str(models), "OLLAMA_NO_CLOUD": "1"}
    (tmp_path / "Modelfile").write_text(MODELFILE.format(file=gguf_file))
    with running(tmp_path / "log", f"http://127.0.0.1:{port}/", program, "serve", env=env):
        subprocess.run([program, "create", "small"], cwd=tmp_path, env=env, check=True, capture_output=True)
        served = co.ask_pairs(VARIABLES, "ollama:small", controls=False)
        with pytest.raises(co.ModelError, match="ollama list"):
            co.ask_pairs(VARIABLES, "ollama:absent")
    shutil.rmtree(models)
    assert_agrees(served, small_model)


def test_transformers_serve_is_asked_by_votes(small_model, port, tmp_path):
    for package in ("fastapi", "uvicorn", "openai"):
        pytest.importorskip(package, reason="transformers[serving] is not installed")
    name = small_model.name.removeprefix("hf:")
    command = sys.executable, "-m", "transformers.cli.transformers", "serve", name, "--dtype", "float32"
    url, env = f"http://127.0.0.1:{port}", os.environ | {"HF_HUB_OFFLINE": "1"}
    small_model.load()  # so that it is in the cache
    with running(tmp_path / "log", f"{url}/health", *command, "--host", "127.0.0.1", "--port", port, env=env):
        two = dict(list(VARIABLES.items())[:2])
        scores = co.ask_pairs(two, f"openai:{name}", base_url=f"{url}/v1", controls=False, votes=4)
    assert scores.provenance["calls"] == 8
    assert scores.counts.sum() >= 6
    assert {exchange.yes for exchange in scores.exchanges["rain", "mud"]} <= {0.0, 1.0, None}
