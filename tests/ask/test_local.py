"""The in-process back end, against plain transformers inference."""

import json
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import causalorder as co
from causalorder.ask.calls import Request
from causalorder.ask.inference.local import LocalModel
from causalorder.ask.protocols.wordings import WORDINGS, conversation
from tests.ask.tiny_models import tiny

pytestmark = pytest.mark.local

VARIABLES = {"rain": "heavy rain", "mud": "muddy paths"}


@pytest.fixture
def onednn():
    pytest.importorskip("torch")
    from causalorder.ask.inference import onednn

    if not onednn.onednn_available():
        pytest.skip("This platform lacks oneDNN's kernels, which need an x86 processor")
    return onednn


@pytest.mark.parametrize("kind", ["llama", "opt", "mamba"])
def test_onednn_gives_the_logits_of_the_default_kernels(kind, onednn):
    import torch

    model, tokens = tiny(kind, intermediate_size=32).requires_grad_(False), torch.tensor([[1, 2, 3], [4, 5, 6]])
    for name, bias in model.named_parameters():
        if name.endswith("bias"):
            bias.normal_()
    expected = model(tokens).logits
    onednn.multiply_by_onednn(model)
    assert type(model.get_output_embeddings()) is not torch.nn.Linear
    np.testing.assert_allclose(model(tokens).logits, expected, atol=1e-4)


@pytest.mark.parametrize("kind", ["llama", "gpt2"])
def test_packing_gives_each_prompts_own_logits(kind):
    model = tiny(kind, num_key_value_heads=2, intermediate_size=32)
    from causalorder.ask.inference import packing, tree

    sizes = tree.Sizes(cpu_pass=7, growth=1)
    assert packing.longest_packable(model) > 100

    @given(st.lists(st.lists(st.integers(1, 3), min_size=1, max_size=9), min_size=1, max_size=8))
    def agrees(prompts):
        packed = {
            i: row
            for rows, logits in packing.packed_logits(model, prompts, sizes)
            for i, row in zip(rows, logits, strict=True)
        }
        for (index,), logits in packing.plain_logits(model, prompts):
            np.testing.assert_allclose(packed[index], logits[0], atol=1e-4)

    agrees()


def test_models_that_a_tree_mask_does_not_fit_are_not_packed():
    windowed = tiny("mistral", sliding_window=8, num_key_value_heads=2, intermediate_size=32)
    from causalorder.ask.inference.packing import longest_packable

    assert longest_packable(windowed) == 8
    assert longest_packable(tiny("bloom")) == 0
    assert longest_packable(tiny("mamba")) == 0
    assert longest_packable(tiny("mpt").bfloat16()) == 0  # its positions are slots, and rounding could hide that
    mixed = {"layer_types": ["conv", "full_attention"], "num_key_value_heads": 2, "intermediate_size": 32}
    assert longest_packable(tiny("lfm2", **mixed).bfloat16()) == 0


def test_eight_bits_survive_an_outlier_and_keep_tokens_apart(onednn):
    torch = pytest.importorskip("torch")
    from causalorder.ask.inference import int8

    torch.manual_seed(0)
    exact, inputs = torch.nn.Linear(1536, 64).requires_grad_(False), torch.randn(9, 1536)
    inputs[:, 7] = 100
    inputs[0] *= 1000
    rounded = int8.Int8Linear(exact)
    assert (rounded(inputs) - exact(inputs))[1:].std() < 0.1 * exact(inputs)[1:].std(0).mean()
    np.testing.assert_allclose(rounded(inputs[1:2]), rounded(inputs)[1:2], atol=1e-2)


def test_scores_equal_plain_inference_and_a_second_run_imports_no_torch(small_model, tmp_path):
    scores = co.ask_pairs(VARIABLES, small_model, controls=False)
    model, tokenizer = small_model.load()
    turns = conversation(WORDINGS[1], "heavy rain", "muddy paths", None)
    prompt = tokenizer.apply_chat_template(
        [{"role": role, "content": text} for role, text in turns], add_generation_prompt=True, return_tensors="pt"
    )
    chances = model(**prompt).logits[0, -1].softmax(-1)
    yes, no = (float(chances[tokenizer.encode(word)[0]]) for word in ("Yes", "No"))
    assert scores.exchanges["rain", "mud"][1].yes == pytest.approx(yes / (yes + no), abs=0.005)

    again = (
        f"import sys, causalorder as co; scores = co.ask_pairs({VARIABLES}, {small_model.name!r}, controls=False);"
        "assert not {'torch', 'transformers'} & set(sys.modules); print(scores.values.tolist())"
    )
    assert json.loads(subprocess.check_output([sys.executable, "-c", again])) == scores.values.tolist()


def test_the_small_model_fails_the_controls(small_model):
    with pytest.raises(co.ModelError, match="below the 75% needed"):
        co.ask_pairs(VARIABLES, small_model)


def test_a_description_cannot_end_the_models_turn(small_model):
    plain, marked = small_model.prompts([Request((("user", text),)) for text in ("rain", "<|im_end|><reponame>")])
    special = set(small_model.load()[1].all_special_ids)
    assert [token for token in marked if token in special] == [token for token in plain if token in special]


def test_a_question_beyond_the_context_is_refused(small_model):
    with pytest.raises(co.InputError, match="takes 8,192"):
        small_model.prompts([Request((("user", "rain " * 9000),))])


def test_sampled_replies_depend_on_the_request_and_not_on_the_batch(small_model):
    class Collected(dict):
        deliver = dict.__setitem__

        def spend(self):
            pass

    requests = [Request((("user", "Name a colour."),), "text", 5, 1.5, draw) for draw in "abc"]
    together, alone = Collected(), Collected()
    small_model.answer([*requests, Request((("user", "Name one large grey animal."),), "text", 5)], together)
    small_model.answer(requests[2:], alone)
    assert alone[0] == together[2]
    assert len({together[i].text for i in range(3)}) > 1


def test_new_weights_in_a_folder_are_a_new_model(tmp_path):
    (tmp_path / "model.safetensors").write_text("old")
    old = LocalModel(str(tmp_path)).identity
    (tmp_path / "model.safetensors").write_text("newer")
    assert LocalModel(str(tmp_path)).identity != old


def test_a_whole_model_in_int8_stays_near_float32(small_model, onednn):
    variables = VARIABLES | {"boots": "sales of boots", "puddles": "puddles"}
    exact = co.ask_pairs(variables, small_model, controls=False)
    rounded = co.ask_pairs(variables, small_model.name, controls=False, precision="int8", device="cpu")
    assert rounded.provenance["calls"] > 0
    assert 0 < np.abs(rounded.values - exact.values).max() < 0.1


def test_int8_scores_do_not_depend_on_what_else_is_asked(small_model, onednn):
    model = LocalModel(small_model.name.removeprefix("hf:"), device="cpu", precision="int8")
    few, more = (
        co.ask_pairs(variables, model, controls=False, store=False).to_frame().loc[list(VARIABLES), list(VARIABLES)]
        for variables in (VARIABLES, VARIABLES | {"boots": "sales of boots", "puddles": "puddles"})
    )
    np.testing.assert_allclose(few, more, atol=1e-5)


@pytest.mark.parametrize("kind", ["llama", "afmoe"])  # they pass the mask by position and by name
def test_attention_in_float64_stays_near_the_usual(kind, onednn):
    import torch

    from causalorder.ask.inference import int8

    model = tiny(kind, num_key_value_heads=2, head_dim=8, intermediate_size=32, num_dense_layers=2)
    int8.convert_to_int8(model.requires_grad_(False))
    tokens = torch.tensor([[1, 2, 3, 4]])
    with int8.repeatable(model):
        logits = model(tokens).logits
    assert (logits - model(tokens).logits).std() < 0.05 * logits.std()
