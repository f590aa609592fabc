"""Circuits in GPT-2 small: recording, patching, attribution, the learners, and the whole job.

The peer is TransformerLens 4.5, timed if it can be imported. It pins transformers, so install it apart and put it on
PYTHONPATH. It has no integrated gradients, so attribution is compared at one step.
"""

import json
import tempfile
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from random import Random

from benchmarks.harness import Row, command, timed

MODEL = "openai-community/gpt2"
PROMPTS = 40
FEW = 4
CIRCUITS = 4


def _inputs(count):
    """The model, IOI prompts, and for each of some random circuits the heads outside it."""
    from causalorder.activations.loading import load_transformer
    from causalorder.circuits import CircuitSettings
    from causalorder.circuits.tasks import task_of

    transformer = load_transformer(MODEL, "cpu")
    pairs = task_of("ioi").prompts(transformer.encode, CircuitSettings(n_prompts=count, random_state=7)).discovery
    return transformer, pairs, [frozenset(Random(seed).sample(transformer.grid.heads, 118)) for seed in range(CIRCUITS)]


def ours(feature, count, keep_in=None):
    from causalorder.activations.attribution import edge_attributions
    from causalorder.activations.components import Patch
    from causalorder.activations.patching import Patcher
    from causalorder.activations.recording import activation_table

    transformer, pairs, outside = _inputs(count)

    def recording():
        table = activation_table(transformer, pairs, corrupt=False)
        if keep_in is not None:
            table.to_pickle(keep_in)

    def patching():
        Patcher(transformer, pairs).logit_differences(*map(Patch, outside))

    def attribution():
        edge_attributions(Patcher(transformer, pairs), 1)

    activation_table(transformer, pairs[:1], corrupt=False)
    return {"recording": recording, "patching": patching, "attribution": attribution}[feature]


def peer(feature, count):
    import torch
    from transformer_lens.model_bridge import TransformerBridge
    from transformer_lens.tools.analysis.attribution_patching import EdgeAttributionConfig, attribution_patch
    from transformer_lens.tools.analysis.direct_logit_attribution import direct_logit_attribution

    _, pairs, outside = _inputs(count)
    clean, corrupt, right, wrong = (
        torch.tensor([getattr(pair, field) for pair in pairs]) for field in ("clean", "corrupt", "right", "wrong")
    )
    model = TransformerBridge.boot_transformers(MODEL, device="cpu").eval()
    if feature == "recording":
        model.enable_compatibility_mode(disable_warnings=True)

    @torch.no_grad()
    def recording():
        direct_logit_attribution(model, clean, right, wrong, unit="head")

    def swap(chosen, source, results, hook):
        return torch.where(torch.tensor(chosen)[:, None], source, results)

    @torch.no_grad()
    def patching():
        names = [f"blocks.{layer}.attn.hook_z" for layer in range(12)]
        model(clean)
        _, cache = model.run_with_cache(corrupt, names_filter=names)
        for heads in outside:
            chosen = [[f"L{layer}H{head}" in heads for head in range(12)] for layer in range(12)]
            hooks = [(name, partial(swap, row, cache[name])) for name, row in zip(names, chosen, strict=True)]
            model.run_with_hooks(clean, fwd_hooks=hooks)

    def difference(row, logits):
        return logits[0, -1, right[row]] - logits[0, -1, wrong[row]]

    def attribution():
        edges = EdgeAttributionConfig(granularity="edge")
        for row in range(count):
            attribution_patch(model, clean[row : row + 1], corrupt[row : row + 1], partial(difference, row), edges)

    model(clean[:1])
    return {"recording": recording, "patching": patching, "attribution": attribution}[feature]


def learner(method, recorded):
    import pandas as pd

    from causalorder.activations.components import Grid
    from causalorder.circuits import CircuitSettings
    from causalorder.circuits.by_observation import by_observation

    table, grid, settings = pd.read_pickle(recorded), Grid(12, 12), CircuitSettings()
    by_observation(method, "clean", table[:40], grid, settings)
    return lambda: len(by_observation(method, "clean", table, grid, settings).graph.edges)


def whole(task):
    from causalorder import find_circuit

    transformer = _inputs(1)[0]
    return lambda: find_circuit(task, model=(transformer.model, transformer.tokenizer), random_state=7).faithfulness


def _beside_peer(label, feature, count, *, larger=None):
    timing = timed(ours, feature, count)
    theirs = timed(peer, feature, count, cutoff=60) if find_spec("transformer_lens") else None
    growth = larger.seconds / timing.seconds if larger else None
    return Row(label, f"{count} IOI prompts", timing, "TransformerLens", theirs, growth)


def rows():
    with tempfile.TemporaryDirectory() as folder:
        recorded = Path(folder, "activations.pickle")
        larger = timed(ours, "recording", 10 * PROMPTS, recorded)
        yield _beside_peer("Recording", "recording", PROMPTS, larger=larger)
        for method in ("notears", "pc", "search"):
            timing = timed(learner, method, recorded)
            yield Row(f"Learning with {method}", f"156 components, {10 * PROMPTS} prompts", timing)
    yield _beside_peer(f"Patching {CIRCUITS} circuits", "patching", PROMPTS)
    yield _beside_peer("Edge attribution, one step", "attribution", FEW, larger=timed(ours, "attribution", 10 * FEW))
    for task in ("sva", "greater-than"):
        timing = timed(whole, task)
        yield Row("find_circuit, validated", f"{task}, 40 prompts", timing, note=f"faithfulness {timing.value:.2f}")
    timing = command("circuit", "--tasks", "ioi", "--n-prompts", PROMPTS, "--device", "cpu", "--seed", 7, "--json")
    note = f"faithfulness {json.loads(timing.value)['results'][0]['faithfulness']:.2f}"
    yield Row("causalorder circuit, validated", f"ioi, {PROMPTS} prompts", timing, note=note)
