"""The errors that the package raises on purpose. Each message is one sentence naming the cause and the fix."""


class CausalOrderError(Exception):
    """Base of every error that the command line shows without a traceback."""


class InputError(CausalOrderError, ValueError):
    """A file, table or argument cannot be used as given."""


class ModelError(CausalOrderError, RuntimeError):
    """A language model or its server cannot give usable answers."""


class MissingExtraError(CausalOrderError, ImportError):
    """A feature needs an optional dependency."""

    def __init__(self, feature: str, extra: str) -> None:
        super().__init__(
            f'{feature} needs the extra "{extra}": in a clone of causalorder, run pip install ".[{extra}]".'
        )
