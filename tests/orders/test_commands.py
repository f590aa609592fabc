"""`causalorder order` and `causalorder compare`."""

import math
import re

import numpy as np
import pytest

from tests.orders import oracle


@pytest.fixture
def cycle(tmp_path):
    oracle.arrows("ABC", ["AB", "BC", "CA"]).to_csv(tmp_path / "scores.csv")
    return tmp_path / "scores.csv"


def test_a_cycle_gives_three_orders_and_is_shown(cli, cycle):
    assert "A -> B -> C -> A" in cli("order", cycle, "--explain").out
    result = cli("order", cycle, "--json", "--explain", "--identify", "A", "B", "--consistent-with", "A,B,C").json
    assert (result["score"], result["count"], result["proved"]) == (2, 3, True)
    assert result["orders"] == [list("ABC"), list("BCA"), list("CAB")]
    assert result["identification"]["status"] == "unidentified"
    assert result["consistency"] == {"consistent": False, "strictly": False}
    assert [edge["directed"] for edge in result["semi_complete_graph"] + result["mpdag"]] == [True] * 3 + [False] * 3


def test_knowledge_binds_and_what_it_overrules_is_shown(cli, cycle, tmp_path):
    (tmp_path / "known.txt").write_text("B before A\n")
    shown = cli("order", cycle, "--knowledge", tmp_path / "known.txt", "--reverse", "B", "C").out
    assert "B > C > A" in shown
    assert re.search(r"A before B +1 +100% +knowledge", shown)
    assert "Putting C before B costs 1 of the score" in shown


def test_json_holds_a_huge_count_and_100_orders(cli, tmp_path):
    oracle.frame(np.zeros((30, 30))).to_csv(tmp_path / "tied.csv")
    result = cli("order", tmp_path / "tied.csv", "--json").json
    assert (result["count"], len(result["orders"])) == (math.factorial(30), 100)


@pytest.mark.parametrize(
    ("text", "cause"), [(",A,B\nA,0,\nB,1,0\n", "'A' causing 'B'"), (",A,B,C\nA,0,1,1\nB,0,0,1\n", "has no row")]
)
def test_bad_scores_get_one_sentence(cli, tmp_path, text, cause):
    (tmp_path / "bad.csv").write_text(text)
    outcome = cli("order", tmp_path / "bad.csv")
    assert (outcome.code, outcome.out, outcome.err.count("\n")) == (1, "", 1)
    assert cause in outcome.err


def test_compare_graphs_and_orders(cli, cycle, tmp_path):
    (tmp_path / "true.csv").write_text("cause,effect\nA,B\nB,C\n")
    (tmp_path / "learned.csv").write_text("cause,effect\nB,A\nB,C\nA,C\n")
    result = cli("compare", tmp_path / "learned.csv", tmp_path / "true.csv", "--json").json
    assert (result["shd"], result["d_top"], result["precision"], result["recall"]) == (2, 1, 1 / 3, 1 / 2)
    assert "0.67 ± 0.47" in cli("compare", cycle, tmp_path / "true.csv", "--orders").out
