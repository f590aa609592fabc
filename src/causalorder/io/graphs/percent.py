"""Percent-encoding of just the characters that a format cannot hold in a name."""

import re
from urllib.parse import unquote


class PercentCode:
    """Encodes what `pattern` matches. Decoding leaves alone any text that encoding would not have produced.

    >>> code = PercentCode(" ")
    >>> code.encoded("blood pressure"), code.decoded("blood%20pressure"), code.decoded("top%41")
    ('blood%20pressure', 'blood pressure', 'top%41')
    """

    def __init__(self, pattern: str) -> None:
        self._unfit = re.compile(rf"{pattern}|%(?=[0-9A-Fa-f]{{2}})")

    def encoded(self, name: str) -> str:
        """The name as it is written in the file."""
        return self._unfit.sub(lambda match: "".join(f"%{byte:02X}" for byte in match[0].encode()), name)

    def decoded(self, word: str) -> str:
        """The name that a word in the file stands for."""
        if "%" not in word:
            return word
        name = unquote(word)
        return name if self.encoded(name) == word else word
