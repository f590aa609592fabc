"""Passages from the user's own documents, ranked by BM25 for each pair of variables."""

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from causalorder.errors import InputError
from causalorder.io.files import read_text
from causalorder.runtime import progress

PASSAGES_A_PAIR = 3  # these fit a small model's context beside the examples
MAX_BYTES = 500_000_000  # the index is held in memory
_ENDINGS = (".txt", ".md", ".markdown", ".pdf")
_PASSAGE = re.compile(r"\S.{0,599}(?:(?<=[.!?。])(?=\s|$|(?<=。))|$)|\S.{0,599}(?=\s)|\S.{0,599}")
_PARAGRAPH = re.compile(r"(?:[^\S\n]*\S.*\n?)+")
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"  # scripts that put no space between words
_WORD = re.compile(rf"(?=([{_UNSPACED}]{{2}}))|([^\W{_UNSPACED}]{{2,}})")
_STEM_LETTERS = 6  # joins most inflections of a word, without a stemmer for each language


@dataclass(frozen=True)
class Passage:
    """A few sentences and where they stand."""

    text: str
    citation: str


class Documents:
    """The text, Markdown and PDF files under a folder. Other files, and so data tables, are never opened."""

    def __init__(self, folder: str | PathLike[str]) -> None:
        import bm25s
        from bm25s.stopwords import STOPWORDS_EN

        root = Path(folder).expanduser()
        if not root.is_dir():
            raise InputError(f"The documents folder {root} does not exist; name a folder of .txt, .md or .pdf files.")
        files = sorted(path for path in root.rglob("*") if _is_document(path, root))
        if sum(path.stat().st_size for path in files) > MAX_BYTES:
            raise InputError(f"The documents in {root} exceed {MAX_BYTES // 10**6} MB; keep the relevant ones.")
        self._common = set(STOPWORDS_EN)
        self.passages: list[Passage] = []
        with progress.task("Reading documents", len(files)) as advance:
            for path in files:
                found = list(_passages(path, path.relative_to(root).as_posix()))
                if not found:
                    progress.notice(f"{path} is left out, since it has no prose: it is empty, scanned or a table.")
                self.passages += found
                advance(1)
        words = [self._words(passage.text) for passage in self.passages]
        if not any(words):
            raise InputError(f"The folder {root} has no readable text; put .txt, .md or .pdf files with prose in it.")
        self._index = bm25s.BM25()
        self._index.index(words, show_progress=False)
        self._matches: dict[str, dict[int, float]] = {}

    def about(self, first: str, second: str) -> list[Passage]:
        """The best passages for two descriptions, in either order. Those that touch on both come first."""
        one, other = self._matching(first), self._matching(second)
        both = sorted(one.keys() & other.keys(), key=lambda i: (-one[i] * other[i], i))
        singles = sorted(i for matches in (one, other) for i in list(matches)[:1])
        return [self.passages[i] for i in list(dict.fromkeys(both + singles))[:PASSAGES_A_PAIR]]

    def _matching(self, description: str) -> dict[int, float]:
        if description not in self._matches:
            known = [word for word in self._words(description) if word in self._index.vocab_dict]
            self._matches[description] = {}
            if known:
                scores = self._index.get_scores(known)
                best = (-scores).argsort(kind="stable")[:1000]
                self._matches[description] = {int(i): float(scores[i]) for i in best if scores[i] > 0}
        return self._matches[description]

    def _words(self, text: str) -> list[str]:
        """Words cut to their first letters, which serves as a stemmer in any language."""
        words = (pair or word for pair, word in _WORD.findall(text.casefold()))
        return [word.removesuffix("s")[:_STEM_LETTERS] for word in words if word not in self._common]


def _is_document(path: Path, root: Path) -> bool:
    hidden = any(part.startswith(".") for part in path.relative_to(root).parts)
    inside = path.resolve().is_relative_to(root.resolve())
    return path.suffix.lower() in _ENDINGS and path.is_file() and inside and not hidden


def _passages(path: Path, name: str) -> Iterator[Passage]:
    if path.suffix.lower() == ".pdf":
        blocks = [(text, f"{name}, page {number}") for number, text in enumerate(_pages(path), 1)]
    else:
        text, line, seen, blocks = read_text(path), 1, 0, []
        for paragraph in _PARAGRAPH.finditer(re.sub(r"(?m)^[^\S\n]+", "", text)):
            line += paragraph.string.count("\n", seen, paragraph.start())
            seen = paragraph.start()
            if not _is_table(paragraph.group()):
                blocks.append((paragraph.group(), f"{name}, line {line}"))
    for block, citation in blocks:
        for passage in _PASSAGE.findall(" ".join(block.split())):
            yield Passage(passage, citation)


def _is_table(block: str) -> bool:
    """Whether lines look like rows of data saved as text, which must not be sent."""
    lines = block.splitlines()
    if len(lines) < 3:
        return False
    delimited = any(
        len({line.count(mark) for line in lines}) == 1 and re.search(pattern, lines[1])
        for mark, pattern in ((",", r",\S"), (";", r";\S"), ("\t", r"\t"), ("|", r"\|"))
    )
    cells = re.split(r"[\s,;|]+", block)
    return delimited or sum(cell.lstrip("-")[:1].isdigit() for cell in cells) > len(cells) / 3


def _pages(path: Path) -> list[str]:
    from pypdf import PdfReader

    log = logging.getLogger("pypdf")
    level = log.level
    log.setLevel(logging.CRITICAL)
    try:
        return [page.extract_text().encode(errors="replace").decode() for page in PdfReader(path).pages]
    except Exception as error:  # a damaged file can fail anywhere in the parser
        raise InputError(f"The PDF file {path} cannot be read ({error}); mend it or take it out.") from error
    finally:
        log.setLevel(level)
