"""Knowledge files: our own, Tetrad's, and the `tier` column of a variables table.

Ours has one statement a line, in any order, so that a line can always be appended::

    tier 1: age, sex            # a comment
    blood pressure before stroke
    require smoking -> tar
    forbid sex -> "tar, inhaled"
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import permutations, product

from causalorder.answers.knowledge import Knowledge, Pair
from causalorder.data.cells import SPACES
from causalorder.errors import InputError
from causalorder.io import workbooks
from causalorder.io.files import FilePath, decode, reading, write_atomically
from causalorder.io.sheets import Sheet, has_headers, parse_sheet, read_sheet
from causalorder.io.variables import NAME_HEADERS, TIER_HEADERS, tiers_of
from causalorder.runtime.names import checked_names

_MAX_MB = 50  # a million statements
_LONGEST_BARE_NAME = 1000  # keeps the joining of words linear in time
_TIER = re.compile(r"tier\s*(-?[0-9]{1,9})\s*:", re.I)
_FREE = re.compile(r"free\s*:", re.I)
_EDGE = re.compile(r"(require|forbid)(?:d|den|s)?(?:\s*:|\s)", re.I)
_TOKEN = re.compile(
    r"""\s*+(?:(?P<comment>\#.*)|(?P<mark>[,;]|-{1,2}>|→|before(?![^\s"“]))|(?P<name>"(?:[^"\\]|\\.)*+"|“[^”]*+”)"""
    r"""|(?P<word>(?:(?!<?-{1,2}>|<-)[^\s,;"“→])++)|(?P<other>.))""",
    re.I,
)
_BARE = re.compile(r"(?!tier|require|forbid)\w[\w.()/%+-]*(?: \w[\w.()/%+-]*)*", re.I)
_TETRAD_SECTIONS = ("addtemporal", "forbiddirect", "requiredirect", "forbiddengroup", "requiredgroup")
_FORMS = "`tier 1: a, b`, `free: a, b`, `a before b`, `require a -> b` or `forbid a -> b`"


@dataclass
class _Statements:
    tiers: defaultdict[int, list[str]] = field(default_factory=lambda: defaultdict(list))
    pairs: defaultdict[str, list[Pair]] = field(default_factory=lambda: defaultdict(list))
    free: list[str] = field(default_factory=list)

    def add(self, kind: str, early: list[str], late: list[str]) -> None:
        checked_names({*early, *late}, "one statement")
        self.pairs[kind] += product(early, late)

    def knowledge(self) -> Knowledge:
        tiers = [self.tiers[number] for number in sorted(self.tiers)]
        return Knowledge(tiers, self.pairs["before"], self.pairs["require"], self.pairs["forbid"], self.free)


def read_knowledge(path: FilePath) -> Knowledge:
    """Read our knowledge file, a Tetrad knowledge file, or a variables table with a `tier` column."""
    is_header = has_headers(NAME_HEADERS, TIER_HEADERS)
    with reading(path, _MAX_MB) as file:
        if file.suffix.lower() in workbooks.SUFFIXES:
            return _from_table(read_sheet(file, is_header))
        text = decode(file.read_bytes())
        lines = [(number, line.strip(SPACES)) for number, line in enumerate(re.split(r"\r\n?|\n", text), 1)]
        lines = [(number, line) for number, line in lines if line and not line.startswith(("#", "//"))]
        if any(line.casefold() in ("/knowledge", *_TETRAD_SECTIONS) for _, line in lines):
            return _from_tetrad(lines)
        try:
            statements = _Statements()
            for number, line in lines:
                _read_statement(number, line, statements)
        except InputError:
            if any(has_headers(NAME_HEADERS)(re.split("[,;\t|]", line)) for _, line in lines[:10]):
                return _from_table(parse_sheet(text, is_header))
            raise
        return statements.knowledge()


def knowledge_line(early: str, late: str) -> str:
    """The line of a knowledge file that puts `early` before `late`.

    >>> knowledge_line("blood pressure", "weight before surgery")
    'blood pressure before "weight before surgery"'
    """
    return f"{_spelt(early)} before {_spelt(late)}"


def write_knowledge(knowledge: Knowledge, path: FilePath) -> None:
    """Write our knowledge file."""
    lines = [f"tier {number}: {', '.join(map(_spelt, tier))}" for number, tier in enumerate(knowledge.tiers, 1)]
    if knowledge.free:
        lines.append(f"free: {', '.join(map(_spelt, knowledge.free))}")
    lines += [knowledge_line(*pair) for pair in knowledge.before]
    for verb, pairs in (("require", knowledge.required), ("forbid", knowledge.forbidden)):
        lines += [f"{verb} {_spelt(cause)} -> {_spelt(effect)}" for cause, effect in pairs]
    write_atomically(path, "".join(f"{line}\n" for line in lines))


def _spelt(name: str) -> str:
    is_bare = len(name) <= _LONGEST_BARE_NAME and _BARE.fullmatch(name)
    if is_bare and not name.endswith("-") and not re.search(r"(?:^| )before(?: |$)", name, re.I):
        return name
    return json.dumps(name, ensure_ascii=not name.isprintable())


def _read_statement(number: int, line: str, statements: _Statements) -> None:
    opening = _TIER.match(line) or _FREE.match(line) or _EDGE.match(line)
    marks, sides = _split(line[opening.end() :] if opening else line)
    if opening and opening.re is _TIER and sides and not marks:
        statements.tiers[int(opening[1])] += sides[0]
    elif opening and opening.re is _FREE and sides and not marks:
        statements.free += sides[0]
    elif opening and opening.re is _EDGE and marks == ["->"] and all(sides):
        statements.add(opening[1].casefold().replace("\u0131", "i"), *sides)
    elif not opening and marks == ["before"] and all(sides):
        statements.add("before", *sides)
    else:
        raise InputError(
            f"Line {number}, {line!r:.80}, is not understood; write {_FORMS}, "
            "with double quotes around a name that holds a comma or the word before."
        )


def _split(text: str) -> tuple[list[str], list[list[str]]]:
    """The connectives of a statement and the lists of names around them. Both are empty if it is malformed."""
    marks: list[str] = []
    sides: list[list[str]] = [[]]
    previous, start = "mark", 0
    for token in _TOKEN.finditer(text):
        kind = token.lastgroup or ""
        if kind == "comment":
            break
        if kind == "word" and previous == "word" and token.end() - start <= _LONGEST_BARE_NAME:
            sides[-1][-1] = text[start : token.end()]
        elif kind == "mark":
            if token[kind] not in ",;":
                marks.append("before" if token[kind].isalpha() else "->")
                sides.append([])
        elif kind == "other" or previous != "mark":
            return [], []
        else:
            start = token.start(kind)
            sides[-1].append(token[kind] if kind == "word" else _unquoted(token[kind]))
        previous = kind
    return marks, sides


def _unquoted(quoted: str) -> str:
    try:
        return json.loads(quoted, strict=False)
    except ValueError:  # curly quotes, or a backslash meant as itself
        return quoted[1:-1]


def _from_table(sheet: Sheet) -> Knowledge:
    if (names := sheet.find(NAME_HEADERS)) is None or sheet.find(TIER_HEADERS) is None:
        raise InputError("A table gives knowledge through columns headed name and tier; add them.")
    tiers = tiers_of(sheet, names)
    listed_names = set(filter(None, sheet.texts(names)))
    free = listed_names.difference(tiers.names)
    # A line that was suggested for the knowledge file may have been added below the table.
    sides = {cell: tuple(side.strip('" ') for side in cell.split(" before ")) for cell in free}
    before = {cell: pair for cell, pair in sides.items() if len(pair) == 2 and listed_names.issuperset(pair)}
    return tiers | Knowledge(before=sorted(before.values()), free=free - before.keys())


def _from_tetrad(lines: Iterable[tuple[int, str]]) -> Knowledge:
    """After a tier's number, * forbids edges within the tier and - forbids edges that skip the next tier."""
    statements = _Statements()
    flags: dict[int, str] = {}
    section = ""
    causes: list[str] = []
    for number, line in lines:
        words = line.split()
        if line.casefold() in ("/knowledge", *_TETRAD_SECTIONS) and not causes:
            section = line.casefold()
        elif section == "addtemporal" and (tier := re.fullmatch(r"([0-9]{1,9})([*-]*)", words[0])):
            statements.tiers[int(tier[1])] += words[1:]
            flags[int(tier[1])] = flags.get(int(tier[1]), "") + tier[2]
        elif section.endswith("direct") and len(words) == 2:
            statements.add(section.removesuffix("direct"), words[:1], words[1:])
        elif section.endswith("group") and "before" not in words:
            if causes:
                statements.add("forbid" if section == "forbiddengroup" else "require", causes, words)
            causes = [] if causes else words
        else:
            _read_statement(number, line, statements)
    if causes:
        raise InputError("The last group has a line of causes but no line of effects; add it.")
    for number, flag in flags.items():
        members = statements.tiers[number]
        if "*" in flag:
            statements.pairs["forbid"] += permutations(checked_names(set(members), "one tier"), 2)
        if "-" in flag:
            distant = [name for other, tier in statements.tiers.items() if other > number + 1 for name in tier]
            statements.add("forbid", members, distant)
    return statements.knowledge()
