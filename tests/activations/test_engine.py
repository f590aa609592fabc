"""Recording, patching and attribution, against one unpacked prompt at a time through the whole model."""

import numpy as np
import pytest

from causalorder.activations.components import CLEAN, CORRUPT, Patch, place
from causalorder.activations.loading import load_transformer
from causalorder.activations.prompts import pack
from causalorder.errors import InputError
from tests.activations import tiny
from tests.activations.tiny import plain_run, seen_by, with_head

pytestmark = pytest.mark.local
torch = pytest.importorskip("torch")

from causalorder.activations.attribution import edge_attributions, restoration_gains  # noqa: E402
from causalorder.activations.patching import Patcher  # noqa: E402
from causalorder.activations.recording import activation_table, record  # noqa: E402
from causalorder.activations.transformer import ARCHITECTURES  # noqa: E402


@pytest.fixture(params=ARCHITECTURES)
def transformer(request):
    return load_transformer((tiny.model(request.param), tiny.tokenizer()))


@pytest.fixture
def pairs(transformer):
    return [transformer.encode(row, "a row") for row in tiny.UNEVEN_ROWS]


@pytest.fixture
def near_pair(transformer):
    """A pair whose two forms nearly agree, so that first-order estimates are nearly exact."""
    embeddings = transformer.model.double().get_input_embeddings().weight
    a, b = tiny.WORDS.index("a"), tiny.WORDS.index("b")
    embeddings[b] = torch.lerp(embeddings[a], embeddings[b], 0.001)
    return transformer.encode(("then a c d to", "then b c d to", "e", "f"), "a row")


def test_heads_plus_bias_equal_the_attention_output(transformer, pairs):
    (batch,) = transformer.batches(pairs[-1:])
    recording = record(transformer, batch, corrupt=False)
    for layer, results in zip(transformer.layers, recording.heads, strict=True):
        writes = transformer.head_writes(layer, results)
        bias = 0 if layer.merge.bias is None else layer.merge.bias
        assert len(writes) == 4
        output = seen_by(transformer, pairs[-1], layer.attention, output=True)[0][0]
        torch.testing.assert_close(writes.sum(0) + bias, output, atol=1e-4, rtol=1e-4)


def test_short_and_long_prompts_give_the_same_alone_and_batched(transformer, pairs):
    together = activation_table(transformer, pairs, corrupt=False)
    alone = [activation_table(transformer, [pair], corrupt=False).iloc[0] for pair in pairs]
    assert list(together.columns[:6]) == ["L0H0", "L0H1", "L0H2", "L0H3", "MLP0", "L1H0"]
    np.testing.assert_allclose(together, alone, atol=1e-4)


def test_direct_attributions_and_constants_add_up_to_the_logit_difference(transformer, pairs):
    pair, norm = pairs[-1], transformer.final_norm
    final = seen_by(transformer, pair, norm)[0, -1]
    constant = seen_by(transformer, pair, transformer.layers[0].attention_norm)[0, -1]
    if isinstance(norm, torch.nn.LayerNorm):
        constant = constant + sum(layer.merge.bias for layer in transformer.layers)
        read = (constant - constant.mean()) / final.std(correction=0) * norm.weight + norm.bias
    else:
        read = constant / final.square().mean().sqrt() * norm.weight
    logits = transformer.model.lm_head(read)
    total = (
        activation_table(transformer, [pair], corrupt=False).to_numpy().sum() + logits[pair.right] - logits[pair.wrong]
    )
    assert float(total) == pytest.approx(plain_run(transformer, pair), abs=1e-4)


def test_patching_nothing_and_everything_give_the_clean_and_the_corrupt_logits(transformer, pairs):
    grid = transformer.grid
    clean, corrupt = ([plain_run(transformer, pair, corrupt=form) for pair in pairs] for form in (False, True))
    patches = {
        CLEAN: clean,
        CORRUPT: corrupt,
        Patch(frozenset(grid.names)): corrupt,
        Patch(frozenset(grid.heads)): corrupt,
        Patch(frozenset(grid.names), into_corrupt=True): clean,
    }
    assert np.abs(np.subtract(clean, corrupt)).min() > 1e-3
    np.testing.assert_allclose(Patcher(transformer, pairs).logit_differences(*patches), [*patches.values()], atol=1e-4)


def test_a_patch_of_a_head_and_an_mlp_is_exact_in_any_batches(transformer, pairs):
    mlp, merge = transformer.layers[0].mlp, transformer.layers[1].merge
    expected = []
    for pair in pairs:
        head = with_head(transformer, 2, seen_by(transformer, pair, merge, corrupt=True))
        output = seen_by(transformer, pair, mlp, output=True, corrupt=True)
        expected.append(plain_run(transformer, pair, inputs={merge: head}, outputs={mlp: output.expand_as}))
    patch = Patch(frozenset({"MLP0", "L1H2"}))
    np.testing.assert_allclose(Patcher(transformer, pairs).logit_differences(patch)[0], expected, atol=1e-4)
    cramped = Patcher(transformer, pairs, batches=pack(pairs, 4), kept_bytes=0)
    np.testing.assert_allclose(cramped.logit_differences(patch)[0], expected, atol=1e-4)


def test_a_head_that_runs_alone_in_its_layer_is_exact(transformer, pairs):
    merge = transformer.layers[1].merge
    expected = []
    for pair in pairs:
        keep = with_head(transformer, 2, seen_by(transformer, pair, merge))
        expected.append(
            plain_run(
                transformer, pair, inputs={merge: keep(seen_by(transformer, pair, merge, corrupt=True)).expand_as}
            )
        )
    patch = Patch(frozenset({"L1H0", "L1H1", "L1H3"}))
    np.testing.assert_allclose(Patcher(transformer, pairs).logit_differences(patch)[0], expected, atol=1e-4)


def test_attributions_track_exact_patching_of_components(transformer, near_pair):
    patcher = Patcher(transformer, [near_pair])
    clean, *patched = patcher.logit_differences(CLEAN, *(Patch(frozenset([name])) for name in transformer.grid.names))
    exact = (clean - patched).ravel()
    np.testing.assert_allclose(edge_attributions(patcher, 1).sum(axis=1), exact, atol=0.03 * np.abs(exact).max())


@pytest.mark.parametrize("target", ["L1H0", "L1H1", "L2H3", "MLP1"])
def test_attributions_track_exact_patching_of_edges(transformer, near_pair, target):
    """L1H0 and L1H1 share their keys and values in the grouped models, and still have edges of their own."""
    source, (index, head) = transformer.layers[0].mlp, place(target)
    layer = transformer.layers[index]
    clean, corrupt = (seen_by(transformer, near_pair, source, output=True, corrupt=form) for form in (False, True))
    shifted = {layer.mlp_norm if head is None else layer.attention_norm: lambda stream: stream + corrupt - clean}
    if head is not None:
        shifted = {
            layer.merge: with_head(transformer, head, seen_by(transformer, near_pair, layer.merge, inputs=shifted))
        }
    exact = plain_run(transformer, near_pair) - plain_run(transformer, near_pair, inputs=shifted)
    edges = edge_attributions(Patcher(transformer, [near_pair]), 1)
    assert abs(exact) > 1e-6
    assert edges.loc["MLP0", target] == pytest.approx(exact, rel=0.05, abs=4e-7)
    assert not edges.loc[target, ["L0H0", "MLP0", "L1H2", target]].any()


def test_attribution_is_a_mean_over_prompts_and_leaves_the_model_as_it_was(transformer, pairs):
    transformer.model.requires_grad_(True)
    together = edge_attributions(Patcher(transformer, pairs), 2)
    alone = sum(edge_attributions(Patcher(transformer, [pair]), 2) for pair in pairs) / len(pairs)
    np.testing.assert_allclose(together, alone, atol=1e-4)
    assert all(parameter.grad is None for parameter in transformer.model.parameters())
    assert not any(module._forward_hooks or module._forward_pre_hooks for module in transformer.model.modules())
    assert getattr(transformer.layers[0].attention, "num_key_value_groups", 2) == 2


def test_restoration_gains_track_restoring_each_head(transformer, near_pair):
    patcher, patched = Patcher(transformer, [near_pair]), frozenset(transformer.grid.heads[::2])
    differences, gains = restoration_gains(patcher, patched)
    base, *restored = patcher.logit_differences(Patch(patched), *(Patch(patched - {head}) for head in gains.index))
    exact = (restored - base).ravel()
    np.testing.assert_allclose(differences, base, atol=1e-6)
    np.testing.assert_allclose(gains, exact, atol=0.03 * np.abs(exact).max())


def test_smollm2_has_nine_heads_a_layer_and_patches_exactly():
    transformer = load_transformer("hf:HuggingFaceTB/SmolLM2-135M-Instruct", "cpu")
    rows = [
        ("The key near the tables", "The keys near the tables", "is", "are"),
        ("The war lasted from 1732 to 17", "The war lasted from 1701 to 17", "38", "31"),
    ]
    pairs = [transformer.encode(row, "a row") for row in rows]
    assert (len(transformer.grid.heads), transformer.model.config.num_key_value_heads) == (30 * 9, 3)
    assert transformer.tokenizer.decode([*pairs[1].corrupt[-3:], pairs[1].right, pairs[1].wrong]) == "17381"
    found = Patcher(transformer, pairs).logit_differences(CLEAN, Patch(frozenset(transformer.grid.heads)))
    expected = [[plain_run(transformer, pair, corrupt=form) for pair in pairs] for form in (False, True)]
    np.testing.assert_allclose(found, expected, atol=1e-3)


def test_an_unsupported_architecture_is_refused_by_name_before_its_weights_are_read(tmp_path):
    from transformers import GPTNeoXConfig

    GPTNeoXConfig().save_pretrained(tmp_path)
    with pytest.raises(InputError, match="'gpt_neox' is not supported"):
        load_transformer(tmp_path)
    with pytest.raises(InputError, match="A server shows no activations"):
        load_transformer("openai:gpt-4.1-nano")
