"""Small random models of each architecture, and a plain forward pass of one prompt to check the engine against."""

from itertools import permutations

WORDS = ["<s>", "<unk>", "a", "b", "c", "d", "e", "f", "g", "h", "to", "then", "07", "True"]
ROWS = [(f"then {x} {y} {x} to", f"then {x} {y} {z} to", y, x) for x, y, z in permutations("abcd", 3)]
UNEVEN_ROWS = [("a to", "b to", "c", "d"), *ROWS[:3], ("then a b c d e f g to", "then a b h d e f g to", "a", "e")]


def tokenizer():
    from tokenizers import Tokenizer, models, pre_tokenizers
    from transformers import PreTrainedTokenizerFast

    words = Tokenizer(models.WordLevel({word: i for i, word in enumerate(WORDS)}, unk_token="<unk>"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    return PreTrainedTokenizerFast(tokenizer_object=words, bos_token="<s>", unk_token="<unk>")


def model(kind):
    """Three layers of four heads, which share two sets of keys and values unless it is GPT-2."""
    import torch
    from transformers import AutoConfig, AutoModelForCausalLM

    sizes = {"vocab_size": len(WORDS), "hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 4}
    if kind != "gpt2":
        sizes |= {"num_key_value_heads": 2, "intermediate_size": 48, "head_dim": 16 if kind == "qwen3" else 8}
    config = AutoConfig.for_model(kind, **sizes, max_position_embeddings=32, bos_token_id=0, eos_token_id=0)
    torch.manual_seed(0)
    built = AutoModelForCausalLM.from_config(config).eval().requires_grad_(False)
    for parameter in built.parameters():  # biases and scales too, which start at 0 and 1
        parameter += 0.15 * torch.randn_like(parameter)
    return built


def plain_run(transformer, pair, *, corrupt=False, inputs=None, outputs=None):
    """One unpacked prompt through the whole model, while functions edit the `inputs` and `outputs` of modules."""
    import torch

    handles = [m.register_forward_pre_hook(lambda _, args, f=f: f(args[0])) for m, f in (inputs or {}).items()]
    handles += [m.register_forward_hook(lambda _, args, out, f=f: f(out)) for m, f in (outputs or {}).items()]
    logits = transformer.model(torch.tensor([pair.corrupt if corrupt else pair.clean])).logits[0, -1]
    for handle in handles:
        handle.remove()
    return float(logits[pair.right] - logits[pair.wrong])


def seen_by(transformer, pair, module, *, output=False, **options):
    """The input or the output of `module` in a `plain_run`."""
    seen = []
    side = "outputs" if output else "inputs"
    plain_run(transformer, pair, **options | {side: options.get(side, {}) | {module: seen.append}})
    return seen[0]


def with_head(transformer, head, source):
    """An edit of all heads' results that takes one head's from `source`."""

    def edit(results):
        width = results.shape[-1] // transformer.grid.n_heads
        edited = results.clone()
        edited[..., head * width : (head + 1) * width] = source[..., head * width : (head + 1) * width]
        return edited

    return edit
