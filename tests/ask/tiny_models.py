"""Real architectures with small random weights."""

import pytest

SIZES = {"vocab_size": 32, "hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4}


def tiny(kind, **settings):
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(kind, **SIZES, initializer_range=0.3, pad_token_id=0, **settings)
    return transformers.AutoModelForCausalLM.from_config(config).eval()
