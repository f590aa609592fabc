"""`ask` against real servers, started here on 127.0.0.1 with the small test model."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import numpy as np
import pytest
import urllib3

import causalorder as co
from causalorder.ask.wordings import WORDINGS
from tests.ask.llama_file import write_gguf

pytestmark = pytest.mark.local

VARIABLES = {"rain": "heavy rain", "mud": "muddy paths", "boots": "sales of boots"}


@contextmanager
def running(log, *command):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    arguments = [*map(str, command), "--host", "127.0.0.1", "--port", str(port)]
    with log.open("w") as output, subprocess.Popen(arguments, stdout=output, stderr=output) as process:
        try:
            deadline = time.monotonic() + 300
            while not is_healthy(port):
                assert process.poll() is None, log.read_text()[-2000:]
                assert time.monotonic() < deadline
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()


def is_healthy(port):
    try:
        return urllib3.request("GET", f"http://127.0.0.1:{port}/health", retries=False).status == 200
    except urllib3.exceptions.HTTPError:
        return False


def test_llama_server_gives_logprobs_that_agree_with_the_same_model_in_process(small_model, tmp_path):
    program = os.environ.get("LLAMA_SERVER") or shutil.which("llama-server")
    if not program:
        pytest.skip("llama-server is absent; .ci/llama-server.sh installs it and prints the value for LLAMA_SERVER")
    pytest.importorskip("gguf")
    file = tmp_path / "model.gguf"
    write_gguf(*small_model.load(), file)
    with running(tmp_path / "log", program, "--model", file, "--ctx-size", 2048, "--threads", 1) as url:
        served = co.ask_pairs(VARIABLES, "openai:small", base_url=url, controls=False)
    file.unlink()
    own = co.ask_pairs(VARIABLES, small_model, controls=False)
    assert served.provenance["calls"] == 6 * len(WORDINGS)
    for pair, exchanges in own.exchanges.items():
        np.testing.assert_allclose([e.yes for e in served.exchanges[pair]], [e.yes for e in exchanges], atol=0.01)
    assert np.ptp([e.yes for exchanges in own.exchanges.values() for e in exchanges]) > 0.1


def test_transformers_serve_is_asked_by_votes(small_model, tmp_path):
    for package in ("fastapi", "uvicorn", "openai"):
        pytest.importorskip(package, reason="transformers[serving] is not installed")
    name = small_model.name.removeprefix("hf:")
    command = sys.executable, "-m", "transformers.cli.transformers", "serve", name, "--dtype", "float32"
    with running(tmp_path / "log", *command) as url:
        two = dict(list(VARIABLES.items())[:2])
        scores = co.ask_pairs(two, f"openai:{name}", base_url=url, controls=False, votes=4)
    assert scores.provenance["calls"] == 8
    assert scores.counts.sum() >= 6
    assert {exchange.yes for exchange in scores.exchanges["rain", "mud"]} <= {0.0, 1.0, None}
