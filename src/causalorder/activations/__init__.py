"""Recording, patching and attributing the heads and MLPs of a Hugging Face transformer, through hooks.

Every module here but `components`, `prompts` and `loading` imports torch.
"""
