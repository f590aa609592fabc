"""The promises of the architecture: public keywords, one wording layer, and tests that cannot be skipped quietly."""

import ast
import inspect
import os
import re
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import causalorder as co
from causalorder.circuits.settings import CircuitSettings
from causalorder.report.wording import PARTS
from causalorder.report.wording.checks import SENTENCES

ROOT = Path(__file__).parents[1]
SOURCES = {path: ast.parse(path.read_text("utf-8")) for path in (ROOT / "src").rglob("*.py")}


def first_arguments_of(function):
    """The texts that the source passes first to `function`."""
    calls = (node for tree in SOURCES.values() for node in ast.walk(tree) if isinstance(node, ast.Call))
    firsts = (call.args[0] for call in calls if ast.unparse(call.func) == function and call.args)
    return {first.value for first in firsts if isinstance(first, ast.Constant)}


def test_every_check_and_part_has_its_words():
    assert len(first_arguments_of("Check")) > 50
    assert first_arguments_of("Check") <= SENTENCES.keys()
    assert first_arguments_of("words") == PARTS.keys()


@pytest.mark.parametrize(
    ("function", "settings"),
    [
        (co.estimate_effect, co.effects.Method),
        (co.analyse_effect, co.effects.Method),
        (co.ask_pairs, co.ask.Settings),
        (co.ask.plan_asking, co.ask.Settings),
        (co.find_circuit, CircuitSettings),
        (co.find_circuits, CircuitSettings),
    ],
)
def test_public_functions_list_their_settings_with_the_same_defaults(function, settings):
    parameters = inspect.signature(function).parameters
    assert all(p.kind != p.VAR_KEYWORD and p.annotation is not p.empty for p in parameters.values())
    assert {f.name: parameters[f.name].default for f in fields(settings)} == {
        f.name: f.default for f in fields(settings)
    }


def test_the_dicts_of_run_study_have_the_same_keys():
    assert list(co.effects.EstimationOptions.__annotations__) == [field.name for field in fields(co.effects.Method)]
    asking = ["model", "context", *(field.name for field in fields(co.ask.Settings))]
    assert list(co.ask.AskingOptions.__annotations__) == asking


def test_io_exports_only_readers_and_writers():
    assert all(name.startswith(("read_", "write_")) for name in co.io.__all__)


def test_each_reader_is_told_only_what_they_can_use(cli, tmp_path):
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"t": rng.integers(2, size=200), "y": rng.choice(["died", "survived"], 200)})
    data.to_csv(tmp_path / "data.csv", index=False)
    (tmp_path / "known.txt").write_text("t before y")
    question = "--treatment", "t", "--outcome", "y", "--knowledge", tmp_path / "known.txt"
    shown = cli("effect", tmp_path / "data.csv", *question, "--report", tmp_path / "page.html").out
    assert "give --event" in shown
    assert "For the other level" not in (tmp_path / "page.html").read_text("utf-8")
    analysis = co.analyse_effect(data, treatment="t", outcome="y", knowledge=co.Knowledge(before=[("t", "y")]))
    for text in (repr(analysis), analysis._repr_html_(), str(analysis.to_dict())):
        assert "give event=" in text and "--event" not in text


def test_no_option_of_the_command_line_is_named_outside_it_but_for_its_own_audience():
    for path, tree in SOURCES.items():
        if "cli" not in path.parts:
            errors = [node for node in ast.walk(tree) if isinstance(node, ast.Raise)]
            texts = [ast.unparse(error) for error in errors if "terminal=" not in ast.unparse(error)]
            assert [text for text in texts if re.search(" --[a-z]", re.sub("`.*?`", "", text))] == []


def test_a_skip_for_missing_data_fails_when_skips_are_forbidden(tmp_path):
    test = "tests/io/test_tables.py::test_public_tables_match_pandas"
    environment = os.environ | {"CAUSALORDER_TEST_DATA": str(tmp_path / "absent")}
    runs = [
        subprocess.run([sys.executable, "-m", "pytest", test, *more], cwd=ROOT, env=environment, capture_output=True)
        for more in ([], ["--forbid-skips"])
    ]
    assert [run.returncode for run in runs] == [0, 1]
