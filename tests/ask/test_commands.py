"""`ask`, `answers` and `pool` on the command line."""

import numpy as np
import pytest

from causalorder import io
from tests.loopback import completion


@pytest.mark.parametrize("name", ["scores.csv", "scores.json"])
def test_ask_writes_the_scores_that_the_library_gives(cli, serve, variables_file, tmp_path, name):
    server = serve()
    result = cli("ask", variables_file(3), *server.options, "-o", tmp_path / name)
    assert "24 of 24 control pairs" in result.out
    np.testing.assert_array_equal(io.read_scores(tmp_path / name).values, server.ask(3).values)


def test_a_dry_run_calls_nobody_and_writes_nothing(cli, serve, variables_file, tmp_path):
    server = serve()
    arguments = "ask", variables_file(3), *server.options, "-o", tmp_path / "scores.csv"
    plan = cli(*arguments, "--dry-run", "--json").json
    assert "prompt tokens" in cli(*arguments, "--dry-run").out
    assert (server.calls, (tmp_path / "scores.csv").exists()) == (0, False)
    assert cli(*arguments, "--json").json["calls"] == plan["calls"] == server.calls


def test_the_output_may_be_neither_the_input_nor_the_store(cli, serve, variables_file, tmp_path):
    server, variables = serve(), variables_file(2)
    for output in (variables, tmp_path / "answers.sqlite"):
        assert "would be lost" in cli("ask", variables, *server.options, "-o", output).err
    assert server.calls == 0


def test_answers_shows_the_same_from_the_store_and_from_a_file(cli, serve, variables_file, tmp_path):
    assert "run causalorder ask first" in cli("answers", "v0", "v1").err
    server = serve(lambda body: completion("Yes, \x1b[31m[bold]surely"))
    cli("ask", variables_file(3), *server.options, "--no-controls", "-o", tmp_path / "s.json")
    shown = cli("answers", "v0", "v2").out
    assert shown == cli("answers", "v0", "v2", "--scores", tmp_path / "s.json").out
    assert all(part in shown for part in ("v0 -> v2: score 1.00", "v2 -> v0", "quantity 2", "[bold]surely"))
    assert "\x1b" not in shown
    assert [len(record["exchanges"]) for record in cli("answers", "v0", "v2", "--json").json["answers"]] == [20, 20]
    assert "did you mean 'v2'" in cli("answers", "v0", "v22").err


def test_pool_averages_files(cli, tmp_path):
    (tmp_path / "a.csv").write_text(",x,y\nx,0,1\ny,0,0\n")
    (tmp_path / "b.csv").write_text(",y,x\ny,0,1\nx,0.5,0\n")
    assert cli("pool", tmp_path / "a.csv", tmp_path / "b.csv", "-o", tmp_path / "c.json").code == 0
    assert io.read_scores(tmp_path / "c.json").values.tolist() == [[0, 0.75], [0.5, 0]]
    assert "no replies" in cli("answers", "x", "y", "--scores", tmp_path / "c.json").err


def test_a_name_that_cannot_be_written_is_refused_before_any_work(cli, serve, variables_file, tmp_path):
    server, output = serve(), tmp_path / "s.parquet"
    for command in ("ask", "run"):
        assert "cannot be written" in cli(command, variables_file(3), *server.options, "-o", output).err
    assert server.calls == 0
    assert "cannot be written" in cli("pool", tmp_path / "absent.csv", "-o", output).err
    assert "cannot be saved" in cli("circuit", "--model", tmp_path, "--plot", tmp_path / "grid.jpg").err


def test_the_next_step_works_with_tiers(cli, serve, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = "".join(f"v{i},quantity {i},{min(i, 1)}\n" for i in range(3))
    (tmp_path / "v.csv").write_text(f"name,description,tier\n{rows}")
    hint = cli("ask", "v.csv", *serve().options, "-o", "s.csv").out.split("Next: causalorder ")[1]
    assert cli(*hint.split(), "--json").json
