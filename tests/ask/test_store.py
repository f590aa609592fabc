"""The answer store across crashes and processes."""

import json
import os
import signal
import sqlite3
import subprocess
import sys
from collections import Counter
from contextlib import closing

import numpy as np
import pytest

import causalorder as co
from causalorder.ask import store, store_path
from causalorder.ask.calls import Reply, Request
from causalorder.ask.protocols.wordings import WORDINGS
from tests.loopback import question_in, with_logprobs, with_votes


def start(server, variables, *options):
    command = [sys.executable, "-m", "causalorder", "ask", variables, *server.options, "--no-controls", "--json"]
    return subprocess.Popen(
        [*map(str, command), *options],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),  # a background job ignores it
    )


@pytest.mark.skipif(os.name != "posix", reason="This platform has no POSIX signals")
@pytest.mark.parametrize(("sent", "most_repeats"), [("SIGKILL", 16), ("SIGINT", 0)])
def test_an_ended_run_repeats_only_what_was_in_flight(serve, variables_file, sent, most_repeats):
    def script(body):
        if server.calls == 150:
            process.send_signal(getattr(signal, sent))
        return with_logprobs(body)

    server = serve(script, latency=0.05)
    process = start(server, variables_file(14), "--concurrency", "16")
    _, complaints = process.communicate()
    total = 14 * 13 * len(WORDINGS)
    assert process.returncode != 0
    assert "Traceback" not in complaints
    assert 150 <= server.calls < total
    server.latency = 0
    resumed = server.ask(14)
    assert total <= server.calls <= total + most_repeats
    assert max(Counter(map(question_in, server.bodies)).values()) <= 2
    np.testing.assert_array_equal(resumed.values, serve().ask(14, store=False).values)


def test_two_processes_share_a_new_store_and_agree(serve, variables_file):
    server = serve(with_votes, latency=0.01)
    variables = variables_file(5)
    outputs = [process.communicate() for process in [start(server, variables), start(server, variables)]]
    first, second = (json.loads(out)["scores"] for out, _ in outputs)
    third = server.ask(5)
    assert first == second == third.values.tolist()
    assert third.provenance["calls"] == 0


def test_the_same_name_on_another_server_is_another_model(serve):
    serve().ask()
    assert serve().ask().provenance["reused"] == 0


def test_the_place_of_the_store(serve, monkeypatch, tmp_path):
    server = serve()
    server.ask(store=False)
    assert not list(tmp_path.iterdir())
    server.ask(store=tmp_path / "new" / "mine.db")
    assert [path.name for path in tmp_path.rglob("*.*")] == ["mine.db"]
    assert store_path() == tmp_path / "answers.sqlite"
    monkeypatch.delenv("CAUSALORDER_STORE")
    assert store_path().parts[-2:] == ("causalorder", "answers.sqlite")


def test_a_store_is_migrated_forward_and_never_backward(tmp_path, monkeypatch):
    path, request = tmp_path / "store.db", Request((("user", "Why?"),))
    key = store.request_key("m", request)
    with closing(store.AnswerStore(path)) as old:
        old.add(key, "m", request, Reply("Yes"))
    with monkeypatch.context() as later:
        later.setattr(store, "MIGRATIONS", (*store.MIGRATIONS, ("CREATE TABLE later (x)",)))
        with closing(store.AnswerStore(path)) as new:
            assert new.replies([key])[key][0].text == "Yes"
    with pytest.raises(co.InputError, match="newer"):
        store.AnswerStore(path)


def test_other_files_are_refused_and_left_alone(tmp_path):
    (tmp_path / "data.csv").write_text("a,b\n1,2\n" * 50)
    with closing(sqlite3.connect(tmp_path / "other.db")) as other:
        other.execute("CREATE TABLE patients (id)")
    for path in list(tmp_path.iterdir()):
        before = path.read_bytes()
        with pytest.raises(co.InputError, match="name another file"):
            store.AnswerStore(path)
        assert path.read_bytes() == before
