"""Writing replies in a tree and in batches, against one uncached forward pass for each token."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from causalorder import ModelError
from causalorder.ask.calls import Request
from tests.ask.tiny_models import tiny

pytestmark = pytest.mark.local
torch = pytest.importorskip("torch")
pytest.importorskip("transformers")

from causalorder.ask.inference import generating, packing, tree  # noqa: E402

ENDS = [0, 4]
JOBS = st.lists(
    st.tuples(st.lists(st.integers(1, 3), min_size=1, max_size=9), st.integers(1, 25), st.sampled_from([0, 0.3, 2])),
    min_size=1,
    max_size=7,
)


def drafts(jobs, ends=ENDS):
    return [
        generating.Draft(position, Request((), "text", limit, temperature, str(position)), prompt, limit, ends)
        for position, (prompt, limit, temperature) in enumerate(jobs)
    ]


def results(finished):
    return sorted((draft.position, draft.tokens, draft.finish) for draft in finished)


@torch.inference_mode()
def token_by_token(model, draft, ends=ENDS):
    tokens = []
    while len(tokens) < draft.limit:
        logits = model(torch.tensor([draft.prompt + tokens]), use_cache=False).logits[0, -1]
        if (token := int((logits + draft.noise(len(logits))).argmax())) in ends:
            return draft.position, tokens, "stop"
        tokens.append(token)
    return draft.position, tokens, "length"


def passes_of(model):
    """The number of tokens and of slots in each forward pass from now on."""
    shapes = []
    model.register_forward_pre_hook(
        lambda _, __, given: shapes.append(given["attention_mask"].shape[-2:]), with_kwargs=True
    )
    return shapes


@pytest.mark.parametrize("kind", ["llama", "gpt2"])
def test_each_reply_is_the_one_that_its_prompt_gets_alone(kind):
    model = tiny(kind, num_key_value_heads=2, intermediate_size=32)
    sizes = tree.Sizes(cpu_pass=7, growth=1, in_hand=60)

    @settings(max_examples=20)
    @given(JOBS)
    def agrees(jobs):
        expected = [token_by_token(model, draft) for draft in drafts(jobs)]
        assert results(generating.written_in_tree(model, drafts(jobs), sizes)) == expected
        assert results(generating.written_in_batches(model, drafts(jobs), ENDS, 1024, sizes)) == expected

    agrees()


def test_a_model_that_no_tree_fits_writes_in_batches():
    model, jobs = tiny("bloom"), [([1, 2, 3], 6, 1), ([2], 5, 0), ([3, 3], 6, 2)]
    expected = [token_by_token(model, draft) for draft in drafts(jobs)]
    assert results(generating.written_in_batches(model, drafts(jobs), ENDS, 1024)) == expected


def test_a_reply_that_repeats_itself_takes_fewer_passes_than_tokens():
    model, jobs = tiny("gptj", rotary_dim=2), [([1, 2, 3], 120, 0)]
    expected = [token_by_token(model, draft, []) for draft in drafts(jobs, [])]
    passes = passes_of(model)
    assert results(generating.written_in_tree(model, drafts(jobs, []))) == expected
    assert len(passes) < 90


def test_a_short_reply_is_handed_over_before_a_long_one_is_done():
    model = tiny("gpt2")
    passes = passes_of(model)
    first = next(generating.written_in_tree(model, drafts([([1], 50, 1), ([2], 2, 1)], [])))
    assert (first.position, len(passes)) == (1, 2)


def test_memory_does_not_grow_with_the_number_of_replies():
    small = tree.Sizes(in_hand=100)
    model, rng = tiny("gpt2"), np.random.default_rng(0)
    passes = passes_of(model)
    jobs = [(rng.integers(1, 32, 10).tolist(), 10, 1) for _ in range(100)]
    assert len(list(generating.written_in_tree(model, drafts(jobs), small))) == 100
    assert max(slots for _, slots in passes) <= 110


def test_noise_samples_in_proportion_to_the_tempered_probabilities():
    (draft,), chances = drafts([([1], 1, 0.5)]), torch.tensor([0.5, 0.3, 0.2])
    picks = (chances.log() + draft.noise(60_000).view(-1, 3)).argmax(1)
    np.testing.assert_allclose(picks.bincount() / 20_000, chances**2 / (chances**2).sum(), atol=0.01)


LONGROPE = {"rope_type": "longrope", "short_factor": [1.0] * 4, "long_factor": [9.0] * 4, "rope_theta": 100.0}


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("mistral", {"sliding_window": 12, "max_position_embeddings": 24}),
        ("phi3", {"rope_parameters": LONGROPE, "original_max_position_embeddings": 12, "max_position_embeddings": 24}),
        ("gpt2", {"n_positions": 24}),
    ],
)
def test_replies_heed_the_models_spans_but_not_its_penalties(kind, settings):
    model = tiny(kind, num_key_value_heads=2, intermediate_size=32, **settings)
    model.generation_config.update(eos_token_id=None, no_repeat_ngram_size=1)
    prompts, limits = [[1, 2, 3], list(range(1, 15))], [6, 30]
    requests = [Request((), "text", limit, 0, str(position)) for position, limit in enumerate(limits)]
    tokenizer = SimpleNamespace(eos_token_id=None, decode=str)
    replies = dict(generating.generated(model, tokenizer, requests, prompts, limits, packing.longest_packable(model)))
    for draft in drafts([(prompts[0], 6, 0), (prompts[1], 10, 0)]):
        assert replies[draft.position].text == str(token_by_token(model, draft, [])[1])


def test_padding_counts_towards_the_size_of_a_batch():
    small = tree.Sizes(in_hand=100)
    model, sizes = tiny("bloom"), []
    model.get_input_embeddings().register_forward_pre_hook(lambda _, given: sizes.append(given[0].numel()))
    assert (
        len(list(generating.written_in_batches(model, drafts([([1], 2, 0)] * 9 + [([1] * 60, 2, 0)]), [], 99, small)))
        == 10
    )
    assert max(sizes) <= 100


def test_an_overflow_stops_the_run_before_it_spoils_other_replies():
    model = tiny("gpt2").requires_grad_(False)
    model.transformer.wpe.weight[3] = torch.inf
    with pytest.raises(ModelError, match="overflow"):
        next(generating.written_in_tree(model, drafts([([1], 1, 0), ([2] * 5, 5, 0)])))
