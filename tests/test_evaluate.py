"""The published graphs, and `evaluate`."""

import networkx as nx
import pandas as pd
import pytest

import causalorder as co
from causalorder import datasets
from causalorder.numerics.bitsets import transitive_closure


def test_the_published_graphs_are_dags_with_an_effect_to_find():
    assert len(datasets.available()) == 14
    assert sum(len(datasets.load(name).graph.edges) for name in datasets.available(paper_only=True)) == 67
    for study in map(datasets.load, datasets.available()):
        graph = study.graph.to_networkx()
        assert nx.is_directed_acyclic_graph(graph)
        assert nx.has_path(graph, study.treatment, study.outcome)
        assert study.citation and study.field
        assert len(set(study.variables.descriptions.values())) == len(graph)


def test_their_edges_are_the_published_ones(public_data):
    for name in datasets.available():
        assert datasets.load(name).graph == datasets.load(public_data / "studies" / name).graph


def test_recorded_answers_give_the_known_d_top(cli, public_data):
    result = cli(
        "evaluate", "--recorded", public_data / "studies", "--match", "gpt-4.1-nano_t0.1", "--no-data", "--json"
    )
    assert result.json["tables"]["Orders from text"]["All"]["MATS D_top"] == pytest.approx(5.0)


def test_perfect_and_reversed_answers_bound_the_tables(cli, tmp_path):
    study = datasets.load("cancer")
    names = list(study.graph.nodes)
    perfect = pd.DataFrame(transitive_closure(study.graph.matrix()) * 1.0, index=names, columns=names)
    (tmp_path / "cancer").mkdir()
    perfect.to_csv(tmp_path / "cancer" / "right.csv")
    perfect.T.to_csv(tmp_path / "cancer" / "wrong.csv")
    right, wrong = (
        co.evaluate_model(
            "cancer", recorded=tmp_path, match=run, mechanisms=["linear"], n_seeds=1, n_rows=5000
        ).tables()
        for run in ("right", "wrong")
    )
    assert [tables["Orders from text"].at["All", "MATS D_top"] for tables in (right, wrong)] == [0, 4]
    assert right["Effects from linear data"].at["cancer", "MATS error"] < 0.05
    assert wrong["Graphs from linear data"].at["cancer", "MATS+PC SHD"] >= 8
    assert right["Graphs from linear data"].at["cancer", "Joint SHD"] == 0
    shown = cli("evaluate", "cancer", "--recorded", tmp_path, "--seeds", 1).out
    assert "Effects from nonlinear data" in shown
    assert "memorised" in shown
    assert "reverse 2.0 of 4 true edges" in shown


def test_a_folder_is_the_users_own_graph(tmp_path):
    (tmp_path / "variables.csv").write_text("name,description\nrain,rainfall\nmud,muddy paths\nowl,owls\n")
    (tmp_path / "graph.dagitty").write_text("dag { rain [exposure]; mud [outcome]; rain -> mud }")
    study = datasets.load(tmp_path)
    assert (study.treatment, study.outcome, study.graph.nodes) == ("rain", "mud", ("mud", "owl", "rain"))


def test_a_misspelt_graph_gets_the_nearest_name(cli):
    assert "did you mean 'sachs'" in cli("evaluate", "sacks").err
