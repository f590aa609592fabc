"""Meek's rules against the definition of an equivalence class."""

import numpy as np
import pytest

from causalorder.graphs.meek import apply_meek_rules, cpdag
from tests.discovery.pc_cases import some_dag, union_of_equivalent_dags


def matrix(text):
    cells = np.zeros((4, 4), dtype=bool)
    for a, mark, b in text.split():
        cells["abcd".index(a), "abcd".index(b)] = True
        cells["abcd".index(b), "abcd".index(a)] = mark == "-"
    return cells


@pytest.mark.parametrize(
    "rest", ["c>a", "a>c c>b", "a-c a-d c>b d>b", "a-c a-d c>d d>b"], ids=["rule 1", "rule 2", "rule 3", "rule 4"]
)
def test_each_rule_orients_its_edge_and_no_other(rest):
    assert (apply_meek_rules(matrix(f"a-b {rest}")) == matrix(f"a>b {rest}")).all()


@pytest.mark.parametrize("with_knowledge", [False, True])
def test_cpdag_is_the_union_of_equivalent_dags(with_knowledge):
    rng = np.random.default_rng(0)
    for _ in range(150):
        dag = some_dag(rng, rng.integers(1, 7))
        allowed = dag | (rng.random(dag.shape) < 0.8) if with_knowledge else None
        assert (cpdag(dag, allowed) == union_of_equivalent_dags(dag, allowed)).all()


def test_one_arrow_runs_down_a_long_chain():
    dag = np.eye(1500, k=1, dtype=bool)
    pdag = dag | dag.T
    pdag[1, 0] = False
    assert (apply_meek_rules(pdag) == dag).all()
