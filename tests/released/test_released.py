"""What was released keeps working: the manual's examples, and the files that users stored.

Each folder here is named after a released commit, and holds what that commit wrote.
"""

import ast
import inspect
import json
import re
import shlex
import shutil
from functools import reduce
from pathlib import Path

import pytest
import typer

import causalorder as co
from causalorder.cli.app import app
from tests.loopback import quantities
from tests.manual import PAGES, examples_in, page_case, run_in, runnable

RELEASE = Path(__file__).parent / "58e7080"
_, *_PARTS = re.split(r"<!-- page (.+) -->", (RELEASE / "manual.md").read_text("utf-8"))
RELEASED_PAGES = dict(zip(_PARTS[::2], _PARTS[1::2], strict=True))


def pages_that_changed():
    """The released pages, less those whose examples test_docs.py runs because today's manual still has them."""
    current = [runnable(page.read_text("utf-8")) for page in PAGES]
    pages = {name: runnable(text) for name, text in RELEASED_PAGES.items()}
    return [page_case(name, found) for name, found in pages.items() if found not in current or name == "effects.md"]


@pytest.mark.parametrize("examples", pages_that_changed())
def test_released_examples_run(examples, tmp_path, monkeypatch):
    run_in(tmp_path, examples, monkeypatch)


def needing_a_large_model(language):
    found = (example for text in RELEASED_PAGES.values() for example in examples_in(text))
    return "\n".join(e.code for e in found if e.needs_a_large_model and e.language == language)


def test_commands_that_need_a_large_model_still_parse():
    lines = needing_a_large_model("sh").replace("\\\n", " ").splitlines()
    commands = [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("causalorder")]
    assert len(commands) >= 6
    for name, *arguments in commands:
        typer.main.get_command(app).commands[name].make_context(name, arguments)


def test_calls_that_need_a_large_model_still_fit_their_signatures():
    calls = [node for node in ast.walk(ast.parse(needing_a_large_model("python"))) if isinstance(node, ast.Call)]
    ours = [call for call in calls if re.fullmatch(r"co(\.\w+)+", ast.unparse(call.func))]
    assert len(ours) >= 8
    for call in ours:
        function = reduce(getattr, ast.unparse(call.func).split(".")[1:], co)
        inspect.signature(function).bind(*call.args, **{keyword.arg: None for keyword in call.keywords})


def test_released_scores_open_whole(tmp_path):
    scores = co.io.read_scores(RELEASE / "scores.json")
    assert scores.to_frame().loc["v0", "v1"] == 0.8375
    assert scores.knowledge == co.Knowledge(before=[("v0", "v2")], forbidden=[("v2", "v1")])
    co.io.write_scores(scores, tmp_path / "again.json")
    assert json.loads((tmp_path / "again.json").read_text()) == json.loads((RELEASE / "scores.json").read_text())


def test_a_released_store_answers_every_question_that_it_was_asked(tmp_path):
    store, saved = shutil.copy(RELEASE / "answers.sqlite", tmp_path), co.io.read_scores(RELEASE / "scores.json")
    replayed = co.ask_pairs(
        quantities(3),
        model="openai:scripted",
        base_url=saved.provenance["source"].rpartition(" ")[2],
        context="a test",
        knowledge=saved.knowledge,
        store=store,
        controls=False,
        offline=True,
    )
    assert (replayed.provenance["calls"], replayed.provenance["reused"]) == (0, 12)
    assert replayed.to_frame().equals(saved.to_frame()) and replayed.exchanges == saved.exchanges
    records = co.ask.stored_answers("v0", "v1", store=store)
    assert {(r.cause, r.effect): r.exchanges for r in records} == {
        pair: saved.exchanges[pair] for pair in (("v0", "v1"), ("v1", "v0"))
    }
