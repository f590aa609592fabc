"""PC against d-separation, against causal-learn, and on inputs that break similar tools."""

import pickle
from contextlib import contextmanager
from itertools import permutations

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from causalorder import PC, InputError, Knowledge
from causalorder.graphs.meek import cpdag
from causalorder.runtime import progress
from causalorder.simulate import random_dag, simulate
from tests.discovery.pc_cases import as_graph, chain, collider, drawn, hidden, noise, some_dag, union_of_equivalent_dags


def noted(learner, words):
    return any(words in note for note in learner.notes_)


def arrows(learner):
    return [(edge.cause, edge.effect) for edge in learner.causal_graph_.edges if edge.directed]


def test_the_oracle_gives_the_true_cpdag_of_1000_dags():
    rng = np.random.default_rng(0)
    for _ in range(1000):
        dag = some_dag(rng, rng.integers(2, 10))
        assert (PC(test=as_graph(dag)).fit().causal_graph_.matrix() == cpdag(dag)).all()


def test_the_oracle_with_true_knowledge_is_sound_and_complete():
    rng = np.random.default_rng(0)
    for trial in range(1500):
        dag = some_dag(rng, rng.integers(3, 7))
        names = as_graph(dag).nodes
        order = [names[i] for i in nx.topological_sort(nx.DiGraph(dag))]
        pairs = [(names[a], names[b]) for a, b in np.argwhere(rng.random(dag.shape) < 0.25) if a != b]
        edges = {(edge.cause, edge.effect) for edge in as_graph(dag).edges}
        known = [
            Knowledge(tiers=np.split(np.array(order), np.sort(rng.integers(0, len(dag), 2)))),
            Knowledge(required=edges & set(pairs), forbidden=set(pairs) - edges),
            Knowledge(before=[(a, b) for a, b in pairs if order.index(a) < order.index(b)]),
        ][trial % 3]
        found = PC(test=as_graph(dag), knowledge=known).fit()
        matrix = found.causal_graph_.matrix()
        possible = union_of_equivalent_dags(dag, known.allowed_edges(names), known.precedence(names))
        assert ((matrix | matrix.T) == (dag | dag.T)).all()
        assert (matrix == possible).all()
        assert found.notes_ == []


def test_an_ordering_of_distant_variables_orients_an_edge():
    truth = as_graph(np.array([[0, 0, 0], [1, 0, 1], [0, 0, 0]]))
    known = Knowledge(before=[("v0", "v2")], forbidden=[("v0", "v1")])
    assert drawn(PC(test=truth, knowledge=known).fit()) == ["v1 -> v0", "v1 -> v2"]


def peer_skeleton(frame, test):
    peer = pytest.importorskip("causallearn.search.ConstraintBased.PC")
    return peer.pc(frame.to_numpy(), 0.01, test, stable=True, show_progress=False).G.graph != 0


def skeleton(learner):
    return (learner.adjacency_matrix_ + learner.adjacency_matrix_.T).to_numpy() > 0


@pytest.mark.parametrize("seed", range(4))
def test_the_continuous_skeleton_equals_causal_learns(seed):
    frame = simulate(random_dag(12, random_state=seed), random_state=seed).data
    assert (skeleton(PC().fit(frame)) == peer_skeleton(frame, "fisherz")).all()


@pytest.mark.parametrize(("name", "extra_edges"), [("asia", 2), ("child", 0)])
def test_the_discrete_skeleton_equals_causal_learns_but_for_tests_without_freedom(public_data, name, extra_edges):
    frame = pd.read_csv(public_data / "tables" / f"{name}_discrete.csv")
    found = PC().fit(frame)
    ours, theirs = skeleton(found), peer_skeleton(frame, "gsq")
    assert (ours >= theirs).all()
    extra = {tuple(sorted(frame.columns[pair])) for pair in np.argwhere(ours & ~theirs)}
    assert len(extra) == extra_edges and extra <= set(found.untested_)


def test_chain_and_collider():
    found = PC().fit(chain())
    assert drawn(found) == ["A -- B", "B -- C"]
    assert found.separating_sets_ == {("A", "C"): {"B"}} and found.separating_sets_["C", "A"] == {"B"}
    assert found.adjacency_matrix_.to_numpy().tolist() == [[0, 1, 0], [1, 0, 1], [0, 1, 0]]
    found = PC().fit(collider()[["C", "B", "A"]])
    assert found.adjacency_matrix_.to_dict("list") == {"C": [0, 0, 0], "B": [1, 0, 1], "A": [0, 0, 0]}
    assert found.adjacency_matrix_.columns.tolist() == ["C", "B", "A"]


def test_ends_that_are_independent_with_or_without_the_middle_make_no_collider():
    def test(data, x, y, given):
        return (0.5 if given else 0.9) if (x, y) == ("A", "C") else 0.0

    assert drawn(PC(test=test).fit(chain())) == ["A -- B", "B -- C"]


def test_a_pair_forbidden_both_ways_makes_no_collider():
    found = PC(knowledge=Knowledge(forbidden=[("A", "C"), ("C", "A")])).fit(chain())
    assert drawn(found) == ["A -- B", "B -- C"]
    assert ("A", "C") not in found.separating_sets_


def test_a_required_edge_is_kept_and_marked():
    found = PC(knowledge=Knowledge(required=[("A", "C")])).fit(chain())
    assert [(str(edge), edge.note) for edge in found.causal_graph_.edges] == [
        ("A -- B", None),
        ("A -> C", "required"),
        ("B -- C", None),
    ]
    assert noted(found, "would have removed it: A -> C")


def test_tiers_win_over_a_collider_and_the_contradiction_is_noted():
    found = PC(knowledge=Knowledge(tiers=[["B"], ["A", "C"]])).fit(collider())
    assert drawn(found) == ["B -> A", "B -> C"]
    assert noted(found, "contradict") and noted(found, "A -> B <- C")


def test_forbidden_directions_never_force_a_cycle():
    known = Knowledge(forbidden=[("B", "A"), ("C", "B"), ("A", "C")])
    found = PC(knowledge=known).fit(chain().assign(C=lambda rows: rows.C + 0.2 * rows.A))
    assert drawn(found) == ["A -> B", "B -> C"]
    assert noted(found, "closes a cycle: C -> A")


def test_a_hidden_cause_is_one_conflict_in_every_column_order():
    frame = hidden()
    (graph,) = {PC().fit(frame[list(order)]).causal_graph_ for order in permutations("ABCD")}
    assert [(str(edge), edge.note) for edge in graph.edges] == [
        ("A -> B", None),
        ("B -- C", "conflict"),
        ("D -> C", None),
    ]


def test_dense_graphs_with_few_rows_and_hidden_causes_give_no_cycle_and_obey_knowledge():
    for seed in range(100):
        frame = simulate(random_dag(16, 3, random_state=seed), 100, random_state=seed).data.iloc[:, 3:]
        known = Knowledge(before=[frame.columns[[i, i + 1 + seed % 3]].tolist() for i in range(seed % 8)])
        found = PC(alpha=0.3, knowledge=known).fit(frame)
        assert nx.is_directed_acyclic_graph(nx.DiGraph([*arrows(found), *known.before]))
        assert (found.causal_graph_.matrix() <= known.allowed_edges(found.causal_graph_.nodes)).all()


@pytest.mark.parametrize("test", ["fisher-z", "g-squared", "mixed", "kernel"])
def test_names_units_and_the_order_of_rows_change_nothing(test):
    frame = simulate(random_dag(7), 300).data
    if test != "fisher-z":
        cut = frame.columns if test == "g-squared" else frame.columns[:3]
        frame[cut] = np.digitize(frame[cut], [-0.5, 0.5])
    frame = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.02)
    names = dict(zip(frame.columns, "dgbfaec", strict=True))
    first = PC(0.05, test=test).fit(frame)
    second = PC(0.05, test=test).fit(frame.rename(columns=names).sample(frac=1, random_state=0) * 1000 + 7)
    assert first.causal_graph_.edges
    assert (first.adjacency_matrix_.to_numpy() == second.adjacency_matrix_.to_numpy()).all()
    for (a, b), given in first.separating_sets_.items():
        assert second.separating_sets_[names[a], names[b]] == {names[z] for z in given}


@pytest.mark.parametrize("codes", [[0, 1, 2], [1, 0, 2], ["b", "a", "c"]])
def test_a_category_counts_under_any_coding(codes):
    group = np.random.default_rng(1).integers(0, 3, 2000)
    found = PC().fit(pd.DataFrame({"G": np.array(codes)[group], "Y": 2.0 * (group == 1) + noise(1)[0]}))
    assert (drawn(found), found.test_) == (["G -- Y"], "mixed")
    assert found.column_types_ == {"G": "discrete", "Y": "continuous"}


def test_only_the_kernel_test_sees_a_curved_collider():
    a, b, c = noise(3, 1000)
    frame = pd.DataFrame({"A": a, "B": np.cos(2 * a) + np.cos(2 * c) + 0.5 * b, "C": c})
    assert drawn(PC().fit(frame)) == []
    assert drawn(PC(test="kernel").fit(frame)) == ["A -> B", "C -> B"]


def test_missing_cells_cost_only_the_tests_that_need_them():
    frame = collider().assign(D=noise(1, seed=1)[0])
    frame.loc[30:, "D"] = np.nan
    before = frame.copy()
    found = PC().fit(frame)
    assert (drawn(found), found.rows_used_) == (["A -> B", "C -> B"], 2000)
    assert noted(found, "30 of 2,000 rows")
    pd.testing.assert_frame_equal(frame, before)


def test_a_pair_never_seen_together_keeps_its_edge_and_says_why():
    frame = pd.DataFrame(noise(2).T, columns=["A", "B"])
    frame.loc[:999, "A"] = frame.loc[1000:, "B"] = np.nan
    found = PC().fit(frame)
    assert (drawn(found), found.untested_) == (["A -- B"], {("A", "B"): 1})
    assert noted(found, "could not be computed")


def test_a_function_can_be_the_test():
    def test(data, x, y, given):
        assert data.columns.tolist() == [x, y, *given] and not data.isna().any(axis=None)
        assert "D" not in data or set(data.D) == {"no", "yes"}
        return None if y == "D" else float((x, y, given) == ("A", "C", ("B",)))

    found = PC(test=test).fit(chain().head(30).assign(D=["no", "yes", None] * 10))
    assert found.separating_sets_ == {("A", "C"): {"B"}}
    assert set(found.untested_) == {("A", "D"), ("B", "D"), ("C", "D")}


def test_label_columns_are_reported_and_more_columns_than_rows_work():
    frame = pd.DataFrame(noise(20, 40)).assign(id=range(20), day=pd.date_range("2020", periods=20))
    found = PC().fit(frame)
    assert found.set_aside_ == {"day": "dates", "id": "an identifier"} and found.n_features_in_ == 40
    assert noted(found, "'id' was set aside") and noted(found, "cannot pass 16")


def test_a_hub_shows_progress_and_stops_at_a_whole_level():
    class Watcher(list):
        notice = None

        @contextmanager
        def task(self, description, total):
            yield self.append

    leaves = noise(101, 1000)
    leaves[1:] += leaves[0]
    with progress.watching(steps := Watcher()):
        found = PC(time_limit=0.5).fit(leaves.T)
    assert found.timed_out_ and noted(found, "time limit") and len(steps) > found.depth_
    assert (skeleton(found) == skeleton(shallow := PC(max_depth=found.depth_).fit(leaves.T))).all()
    assert noted(shallow, "max_depth") and not shallow.timed_out_


def test_it_is_a_scikit_learn_estimator():
    learner = clone(PC(knowledge=Knowledge(before=[("A", "B")])).set_params(alpha=0.05))
    assert "PC" in learner._repr_html_()
    copy = pickle.loads(pickle.dumps(learner.fit(chain())))
    assert drawn(copy) == ["A -> B", "B -> C"] and copy.to_dict() == learner.to_dict()


@pytest.mark.parametrize(
    ("settings", "extra", "message"),
    [
        ({}, {"K": 1.0}, "'K'"),
        ({}, {"A": lambda rows: rows.A * 1e200}, "beyond 1e"),
        ({}, {"A": lambda rows: rows.A * 1e-200}, "too small"),
        ({}, {"D": lambda rows: 2 * rows.A}, "'A' and 'D'"),
        ({"knowledge": Knowledge(before=[("a", "B")])}, {}, "did you mean 'A'"),
        ({"alpha": 1}, {}, "alpha must be a number between 0 and 1"),
        ({"max_depth": -1}, {}, "max_depth"),
        ({"time_limit": 0}, {}, "time_limit"),
        ({"test": "fisherz"}, {}, "did you mean 'fisher-z'"),
        ({"test": "g-squared"}, {}, "'A' is continuous"),
        ({"test": "fisher-z"}, {"G": list("abcd") * 500}, "'G' has 4 categories"),
        ({"test": lambda *question: 7}, {}, "gave 7"),
        ({"test": as_graph(np.ones((3, 3)) - np.eye(3))}, {}, "not in the oracle's graph"),
        ({"column_types": {"A": "discrete"}}, {}, "2,000 categories"),
    ],
)
def test_bad_input_is_refused(settings, extra, message):
    with pytest.raises(InputError, match=message):
        PC(**settings).fit(chain().assign(**extra))
