"""The whole job, from Python and from the command line: on a small random model, and on GPT-2."""

import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from causalorder import InputError, find_circuit
from causalorder.activations.components import place
from causalorder.activations.loading import load_transformer
from causalorder.circuits import CircuitSettings, find_circuits, record_activations
from causalorder.circuits.tasks import task_of
from causalorder.circuits.validation import Gap
from causalorder.io import read_graph
from tests.activations import tiny

TABLE = pd.DataFrame(tiny.ROWS, columns=["clean", "corrupt", "right", "wrong"])
local = pytest.mark.local


@pytest.fixture(scope="module")
def small():
    pytest.importorskip("torch")
    return tiny.model("llama"), tiny.tokenizer()


@pytest.fixture(scope="module")
def gpt2():
    pytest.importorskip("torch")
    return load_transformer("openai-community/gpt2", "cpu")


@pytest.fixture
def files(small, tmp_path):
    for part in small:
        part.save_pretrained(tmp_path / "model")
    TABLE.to_csv(tmp_path / "letters.csv", index=False)
    return tmp_path


def plainly_patched(transformer, pair, heads, *, corrupt=False):
    edits = {}
    for head in heads:
        merge = transformer.layers[place(head)[0]].merge
        edit = tiny.with_head(transformer, place(head)[1], tiny.seen_by(transformer, pair, merge, corrupt=not corrupt))
        earlier = edits.get(merge, lambda results: results)
        edits[merge] = lambda results, edit=edit, earlier=earlier: edit(earlier(results))
    return tiny.plain_run(transformer, pair, corrupt=corrupt, inputs=edits)


@local
def test_validation_is_real_patching_on_held_out_rows(small):
    other = TABLE.assign(clean="e " + TABLE["clean"], corrupt="e " + TABLE["corrupt"])[:4]
    circuit, transformer = find_circuit(TABLE, model=small, second_template=other, max_heads=3), load_transformer(small)
    prompts = task_of(TABLE, other).prompts(transformer.encode, CircuitSettings())
    assert len(prompts.discovery) == 12 == len(set(prompts.validation).difference(prompts.discovery))
    rest = set(transformer.grid.heads).difference(circuit.heads)

    def run(pairs, heads=(), **form):
        return np.array([plainly_patched(transformer, pair, heads, **form) for pair in pairs])

    def share(pairs, heads):
        return (run(pairs, heads) - run(pairs, corrupt=True)).sum() / (run(pairs) - run(pairs, corrupt=True)).sum()

    fresh, found = prompts.validation, circuit.validation
    assert len(circuit.heads) <= 3
    assert circuit.faithfulness == pytest.approx(share(fresh, rest), abs=1e-3)
    assert found.lost == pytest.approx(1 - share(fresh, circuit.heads), abs=1e-3)
    assert found.second_template == pytest.approx(share(prompts.second, rest), abs=1e-3)
    changed = (run(fresh) > 0) & (run(fresh, corrupt=True) < 0)
    assert found.interchange_pairs == changed.sum() > 0
    assert found.interchange_accuracy == np.mean(run(fresh, circuit.heads, corrupt=True)[changed] > 0)
    assert len(set(found.random_kept)) == len(set(found.random_lost)) == 3


def test_the_interval_of_a_share_covers_the_truth_19_times_in_20():
    random, covered = np.random.default_rng(0), 0
    for _ in range(1000):
        corrupt, gap = random.normal(size=40), random.normal(3, 1.5, size=40)
        low, high = Gap(corrupt + gap, corrupt).interval(corrupt + 0.7 * gap + random.normal(size=40))
        covered += low < 0.7 < high
    assert 930 <= covered <= 970


@local
def test_neither_the_order_of_rows_nor_a_reference_changes_the_circuit(small):
    plain = find_circuit(TABLE, model=small).to_dict()
    other = find_circuit(TABLE.iloc[::-1, ::-1], model=small, reference=["L0H1", ("L1H0", "L2H2")]).to_dict()
    assert (plain.pop("comparisons"), other.pop("comparisons")[0]["empty_shd"]) == ([], 1)
    assert plain == other


@local
def test_a_higher_target_takes_more_heads(small):
    sizes = [len(find_circuit(TABLE, model=small, target=target).heads) for target in (0.05, 0.999)]
    assert sizes[0] < sizes[1]


@local
def test_recording_keeps_a_table_in_its_order(small):
    forward, backward = (record_activations(rows, model=small, signal="difference") for rows in (TABLE, TABLE[::-1]))
    assert forward.shape == (24, 15)
    np.testing.assert_allclose(forward, backward[::-1], atol=1e-5)


@local
@pytest.mark.parametrize(
    ("row", "message"),
    [
        (("a b to", "a to", "a", "b"), "row 2 of the task the clean prompt has 3 tokens and the corrupt one 2"),
        (("a to", "a to", "a", "b"), "row 2 of the task the two prompts are the same"),
        (("a to", "b to", "a", "a b"), "row 2 of the task the answers 'a' and 'a b' differ in no token"),
        (("a to", "b to", None, "a"), "row 2 of the task the cell under 'right' is blank"),
        (("a " * 40, "b " * 40, "a", "b"), "row 2 of the task the prompts have 41 tokens; shorten them to 32"),
    ],
)
def test_a_bad_row_is_named(small, row, message):
    with pytest.raises(InputError, match=message):
        find_circuit(pd.DataFrame([tiny.ROWS[0], row], columns=TABLE.columns), model=small)


@local
def test_answers_of_several_tokens_are_compared_where_they_part(small):
    longer = TABLE.assign(right="e " + TABLE["right"] + " f", wrong="e " + TABLE["wrong"])
    moved = TABLE.assign(clean=TABLE["clean"] + " e", corrupt=TABLE["corrupt"] + " e")
    circuit, same = (find_circuit(table, model=small) for table in (longer, moved))
    assert (circuit.ranking, circuit.faithfulness) == (same.ranking, same.faithfulness)
    assert any("24 of 24 prompts an answer has several tokens" in note for note in circuit.notes)


def test_a_file_is_read_as_text(tmp_path):
    (tmp_path / "task.csv").write_text('Clean prompt,Corrupt prompt,Right answer,Wrong answer\n"a, b",a c,07,True\n')
    assert task_of(tmp_path / "task.csv").rows == {"row 1 (line 2) of task.csv": ("a, b", "a c", "07", "True")}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--tasks", "ioy"], "did you mean 'ioi'"),
        (["--method", "pc", "notaers"], "did you mean 'notears'"),
        (["--method", "acdc"], "The method 'acdc'"),
        (["--tasks", "absent.csv"], "no such file"),
        (["--n-prompts", 0], "n_prompts must be a whole number"),
        (["--alpha", 0.05], "alpha has no effect except on pc"),
        (["--method", "pc", "--test", "fishr"], "The test 'fishr'"),
        (["--target", 80], "target must be a number between 0 and 1"),
        (["--tasks", "ioi", "sva", "--reference", "known.csv"], "belongs to one task"),
        (["--tasks", "ioi", "sva", "-o", "circuit.dot"], "writes one graph"),
    ],
)
def test_bad_options_are_refused_before_a_model_is_loaded(cli, tmp_path, arguments, message):
    outcome = cli("circuit", *arguments, "--model", tmp_path)
    assert outcome.code == 1
    assert message in outcome.err


def test_importing_circuits_loads_no_torch():
    subprocess.run(
        [sys.executable, "-c", "import sys, causalorder.circuits; assert 'torch' not in sys.modules"], check=True
    )


@local
def test_the_command_takes_several_words_after_a_flag(cli, files):
    TABLE[:20].to_csv(files / "fewer.csv", index=False)
    tasks, methods = [files / "letters.csv", files / "fewer.csv"], ["patching", "notears", "pc", "search"]
    results = cli("circuit", "--tasks", *tasks, "--method", *methods, "--model", files / "model", "--json").json[
        "results"
    ]
    assert [(one["task"], one["method"]) for one in results] == [(t.stem, m) for t in tasks for m in methods]
    for one in results:
        sizes = [abs(one["effects"][name]) for name in one["ranking"]]
        assert len(sizes) == 15
        assert sizes == sorted(sizes, reverse=True)
        assert isinstance(one["faithfulness"], float)
        assert all(edge["directed"] and edge["weight"] for edge in one["edges"])


@local
def test_the_command_writes_a_circuit_and_reads_it_as_a_reference(cli, files):
    command = ["circuit", "--tasks", files / "letters.csv", "--model", files / "model"]
    (found,) = cli(*command, "-o", files / "found.dot", "--json").json["results"]
    assert set(found["heads"]) <= set(read_graph(files / "found.dot").nodes)
    shown = cli(*command, "--method", "patching", "pc", "--reference", files / "found.dot").out
    assert "Against found.dot: recovered" in shown
    assert "Side by side" in shown
    (files / "other.csv").write_text("cause,effect\nL0H0,L9H6\n")
    assert "'L9H6' is not in the model" in cli(*command, "--reference", files / "other.csv").err


@local
def test_the_picture_outlines_the_circuit_and_marks_the_reference(small):
    from matplotlib.patches import Rectangle

    from causalorder.report.figures.circuit_grid import draw as circuit_grid

    circuits = find_circuits([TABLE], methods=["patching", "pc", "search"], model=small, reference=["L2H1", "MLP0"])
    figure = circuit_grid(circuits)
    figure.savefig(io.BytesIO(), format="svg")
    axes = figure.subfigs[0].axes[0]
    boxes = {tuple(np.round(patch.get_center()).astype(int)) for patch in axes.patches if isinstance(patch, Rectangle)}
    assert boxes == {place(head)[::-1] for head in circuits[0].heads}
    assert axes.lines[-1].get_xydata().tolist() == [[1, 2], [4, 0]]


@local
@pytest.mark.parametrize("task", ["ioi", "sva", "greater-than"])
def test_built_in_prompts_are_seeded_distinct_and_whole(gpt2, task):
    first, again, other = (task_of(task).prompts(gpt2.encode, CircuitSettings(random_state=seed)) for seed in (0, 0, 1))
    assert first == again != other
    assert len({pair.clean for pair in (*first.discovery, *first.validation, *first.second)}) == 120
    assert not first.cautions()


@local
def test_gpt2_gives_up_its_ioi_circuit(gpt2):
    circuit = find_circuit("ioi", model=(gpt2.model, gpt2.tokenizer), n_prompts=20, n_validation=16, n_random=1)
    core, found = circuit.comparisons[0], circuit.validation
    assert len(circuit.ranking) == 156
    assert core.head_auroc >= 0.95
    assert core.f1_at_k >= 0.7
    assert len(circuit.heads) <= 30
    assert min(found.kept, found.lost) > 0.6
    assert max(*found.random_kept, *found.random_lost) < 0.5
