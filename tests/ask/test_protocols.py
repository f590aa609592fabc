"""The paper's protocol, triplets, reasoning and documents."""

import itertools
import re

import numpy as np
import pytest

import causalorder as co
from causalorder.ask import plan_asking
from causalorder.ask.protocols.documents import Documents
from causalorder.ask.protocols.wordings import WORDINGS
from tests.loopback import belief, completion, pair_in, question_in


def test_the_paper_spends_21_calls_a_pair_and_gives_half_a_vote_for_nonsense(serve):
    def script(body):
        question = question_in(body)
        if "rephrased" in question:
            sentence = re.search(r"sentence: (.*)", question)[1]
            return completion("Here you are:\n" + "\n".join(f"{n}. Take {n}: {sentence}" for n in range(1, 21)))
        if re.match("Take [12]:", question):
            return completion("Hard to say")
        return completion("(A) Yes" if belief(*pair_in(body)) > 0.5 else "(B) No")

    server = serve(script)
    plan = server.ask(2, using=plan_asking, protocol="paper")
    scores = server.ask(2, protocol="paper", context="physics")
    assert server.calls == plan.cost.calls == 2 * 21
    np.testing.assert_allclose(scores.values, [[0, 19 / 20], [1 / 20, 0]])
    assert scores.provenance["unreadable"] == 4
    assert len({exchange.question for exchange in scores.exchanges["v0", "v1"]}) == 20
    assert not any("logprobs" in body for body in server.bodies)


def drawing(edges_of):
    """A server that draws ``edges_of(numbers)`` on the quantities of each question."""

    def script(body):
        letter = {int(n): name for name, n in re.findall(r"([ABC]): quantity (\d+)", question_in(body))}
        edges = [f"{letter[a]} -> {letter[b]}" for a, b in edges_of(set(letter)) if {a, b} <= set(letter)]
        return completion(f"Some reasoning, such as C -> A.\n<answer>{', '.join(edges) or 'none'}</answer>")

    return script


def edges_in(scores):
    return set(map(tuple, np.argwhere(scores.values == 1).tolist()))


def test_triplets_recover_a_graph_by_majority(serve):
    truth = {(3, 0), (0, 1), (3, 1), (1, 4)}
    server = serve(drawing(lambda group: {(1, 0), (2, 0)} if group == {0, 1, 2} else truth))
    assert edges_in(server.ask(5, protocol="triplets")) == truth
    assert server.calls == 10


def test_a_tie_between_triplets_goes_to_one_pairwise_question(serve):
    server = serve(drawing(lambda group: {(0, 1)} if group == {0, 1, 2} else {(1, 0)}))
    assert edges_in(server.ask(4, protocol="triplets")) == {(1, 0)}
    assert server.calls == 4 + 1


def test_a_cycle_loses_its_least_certain_edge(serve):
    server = serve(drawing(lambda group: {(0, 1), (1, 2)} | (set() if group == {0, 1, 2} else {(2, 0)})))
    assert edges_in(server.ask(5, protocol="triplets")) == {(0, 1), (1, 2)}


def test_triplets_skip_what_knowledge_settles(serve):
    server = serve(drawing(lambda group: set(itertools.combinations(sorted(group), 2))))
    scores = server.ask(4, protocol="triplets", knowledge=co.Knowledge(tiers=[["v0"], ["v1"], ["v2", "v3"]]))
    assert (server.calls, edges_in(scores)) == (2, {(2, 3)})


def test_reasoning_is_scored_by_its_last_line(serve):
    def script(body):
        final = "Yes" if belief(*pair_in(body)) > 0.5 else "No"
        return completion(f"Yes, one might think so. No, wait.\nAnswer: {final}", reasoning="Hmm")

    server = serve(script)
    scores = server.ask(2, reason=True)
    assert scores.values.tolist() == [[0, 1], [0, 0]]
    assert server.calls == 2 * len(WORDINGS)
    assert "Hmm" in scores.exchanges["v0", "v1"][0].reply


@pytest.fixture
def folder(tmp_path):
    from matplotlib.figure import Figure

    root = tmp_path / "papers"
    (root / "notes").mkdir(parents=True)
    (root / "notes" / "tar.md").write_text("# Notes\n\nGardens need rain.\n\nSmoking leaves tar in the lungs.\n")
    (root / "chinese.txt").write_text("长期吸烟会导致肺癌。", encoding="utf-8")
    (root / "rows.txt").write_text("id,smoking,tar\nP17,yes,high\nP18,no,low\n")
    (root / "rows.csv").write_text("P19 smoking tar")
    figure = Figure()
    figure.text(0.1, 0.5, "Tar deposits lead to tumours.")
    figure.savefig(root / "review.pdf")
    return root


def test_passages_are_sent_with_their_citations_and_data_rows_are_not(serve, folder):
    server = serve()
    scores = server.ask({"s": "smoking", "t": "tar", "c": "tumours", "x": "xylophones"}, documents=folder)
    assert scores.exchanges["s", "t"][0].citations[0] == "notes/tar.md, line 5"
    assert scores.exchanges["c", "t"][0].citations == scores.exchanges["t", "c"][0].citations
    assert scores.exchanges["c", "t"][0].citations[0] == "review.pdf, page 1"
    sent = "".join(map(question_in, server.bodies))
    assert "Tar deposits lead to tumours." in sent
    assert not re.search("P1[789]|Gardens", sent)


def test_passages_are_found_in_scripts_without_spaces(folder):
    assert [passage.citation for passage in Documents(folder).about("吸烟", "肺癌")] == ["chinese.txt, line 1"]


def test_long_text_is_cut_into_passages_without_loss(tmp_path):
    text = " ".join(f"Sentence {'x' * (n % 7)} about rain." for n in range(60)) + " Snow " * 150
    (tmp_path / "long.txt").write_text(text)
    passages = [passage.text for passage in Documents(tmp_path).passages]
    assert " ".join(passages).split() == text.split()
    assert max(map(len, passages)) <= 600


def test_unusable_documents_are_named(tmp_path):
    with pytest.raises(co.InputError, match="does not exist"):
        Documents(tmp_path / "absent")
    with pytest.raises(co.InputError, match="no readable text"):
        Documents(tmp_path)
    (tmp_path / "broken.pdf").write_text("not a PDF")
    with pytest.raises(co.InputError, match=r"broken\.pdf"):
        Documents(tmp_path)
