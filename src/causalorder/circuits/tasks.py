"""Tasks, built in or from a table, and their split into prompts to find a circuit on and prompts to test it on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from random import Random
from typing import Any

import pandas as pd

from causalorder.activations.prompts import Pair, Row
from causalorder.circuits.settings import MAX_PROMPTS, CircuitSettings
from causalorder.circuits.templates import TEMPLATES, Template
from causalorder.data.cells import folded
from causalorder.data.frames import as_frame
from causalorder.errors import InputError
from causalorder.io import read_table
from causalorder.io.files import reading
from causalorder.io.sheets import read_sheet
from causalorder.runtime.check import Check
from causalorder.runtime.names import listed, require_known

DEFAULT_PROMPTS = 40  # enough to rank the heads in half a minute on a processor
_MISSES = 2000  # draws in a row that give nothing new, after which a template counts as used up
_HEADERS = {
    "clean": ("clean", "clean prompt"),
    "corrupt": ("corrupt", "corrupt prompt", "corrupted", "corrupted prompt"),
    "right": ("right", "right answer", "correct", "correct answer", "answer"),
    "wrong": ("wrong", "wrong answer", "incorrect", "incorrect answer"),
}

Encoder = Callable[[Row, str], Pair]
"""Tokenises a row. The second argument says where the row stands, for errors."""


@dataclass(frozen=True)
class Prompts:
    """Three sets that share no pair. `second` follows another template, and is empty if there is none."""

    discovery: Sequence[Pair]
    validation: Sequence[Pair]
    second: Sequence[Pair]
    checks: tuple[Check, ...] = ()

    def cautions(self) -> list[Check]:
        """What in these prompts changes the meaning of the results."""
        pairs = [*self.discovery, *self.validation]
        counts = {
            "prompts/long answers": sum(not pair.whole_answers for pair in pairs),
            "prompts/last token": sum(pair.clean[-1] != pair.corrupt[-1] for pair in pairs),
        }
        return [Check(code, figures={"count": count, "prompts": len(pairs)}) for code, count in counts.items() if count]


@dataclass(frozen=True)
class BuiltInTask:
    """A task whose prompts are drawn as needed. Draws that do not suit the model's tokenizer are skipped."""

    name: str
    template: Template

    def prompts(self, encode: Encoder, settings: CircuitSettings) -> Prompts:
        """Seeded prompts. Those for validation are drawn first, so they do not change with `n_prompts`."""
        random, seen = Random(settings.random_state), set[tuple[int, ...]]()

        def draw(count: int, *, second: bool) -> list[Pair]:
            pairs: list[Pair] = []
            misses = 0
            while len(pairs) < count:
                try:
                    pair = encode(self.template(random, second), self.name)
                except InputError:
                    pair = None
                if pair is not None and pair.clean not in seen:
                    seen.add(pair.clean)
                    pairs.append(pair)
                    misses = 0
                elif (misses := misses + 1) == _MISSES:
                    raise InputError(
                        f"The task {self.name} gives only {len(pairs):,} different prompts that suit this model's "
                        f"tokenizer, and {count:,} are needed; ask for fewer, or give a table of your own."
                    )
            return pairs

        validation, second = (draw(settings.n_validation or DEFAULT_PROMPTS, second=form) for form in (False, True))
        return Prompts(draw(settings.n_prompts or DEFAULT_PROMPTS, second=False), validation, second)


@dataclass(frozen=True)
class TableTask:
    """The user's rows, each under the words that say where it stands."""

    name: str
    rows: dict[str, Row]
    second_rows: dict[str, Row]

    def pairs(self, encode: Encoder) -> list[Pair]:
        """Every row, in the table's order."""
        return [encode(row, where) for where, row in self.rows.items()]

    def prompts(self, encode: Encoder, settings: CircuitSettings) -> Prompts:
        """A seeded split that does not depend on the order of the rows."""
        pairs = sorted(set(self.pairs(encode)))
        Random(settings.random_state).shuffle(pairs)
        if len(pairs) < 2:
            raise InputError(f"The task {self.name} needs rows to find a circuit on and others to test it; add rows.")
        found_on = settings.n_prompts or max(1, len(pairs) - (settings.n_validation or len(pairs) // 2))
        checks = []
        if repeats := len(self.rows) - len(pairs):
            checks.append(Check("prompts/repeated", figures={"rows": repeats}))
        if found_on + (settings.n_validation or 1) > len(pairs):
            found_on = len(pairs) - len(pairs) // 2
            checks.append(Check("prompts/few", figures={"rows": len(pairs)}))
        second = {encode(row, where) for where, row in self.second_rows.items()}.difference(pairs)
        validation = pairs[found_on:][: settings.n_validation]
        return Prompts(pairs[:found_on], validation, sorted(second), tuple(checks))


def task_of(task: Any, second_template: Any = None) -> BuiltInTask | TableTask:
    """Accept the name of a built-in task, a table, or the path of one."""
    if isinstance(task, str) and task in TEMPLATES:
        if second_template is not None:
            raise InputError(f"The task {task} has its own second template; give one only with a table of your own.")
        return BuiltInTask(task, TEMPLATES[task])
    if isinstance(task, str) and not Path(task).suffix and not Path(task).exists():
        require_known([task], TEMPLATES, "The task", "the built-in tasks, and is no file")
    name = Path(task).stem if isinstance(task, str | PathLike) else "table"
    return TableTask(
        name, _rows(task, "the task"), {} if second_template is None else _rows(second_template, "the second template")
    )


def _rows(table: Any, role: str) -> dict[str, Row]:
    if isinstance(table, str | PathLike):
        with reading(table) as file:
            if file.suffix.lower() != ".parquet":
                sheet = read_sheet(file)  # as text, for "07" and "True" are answers and not values
                cells = [sheet.texts(column) for column in range(len(sheet.header))]
                places = [f"row {row} (line {line}) of {file.name}" for row, line in enumerate(sheet.lines, 1)]
                return _checked(dict(zip(sheet.header, cells, strict=True)), places, role)
        table = read_table(table)
    frame = as_frame(table)
    columns = {name: ["" if pd.isna(cell) is True else str(cell) for cell in column] for name, column in frame.items()}
    return _checked(columns, [f"row {row} of {role}" for row in range(1, len(frame) + 1)], role)


def _checked(columns: dict[str, list[str]], places: list[str], role: str) -> dict[str, Row]:
    by_header = {folded(header): cells for header, cells in columns.items()}
    chosen = []
    for field, aliases in _HEADERS.items():
        header = next((folded(alias) for alias in aliases if folded(alias) in by_header), None)
        if header is None:
            raise InputError(f"The table of {role} has no column {field!r}; it needs {listed(_HEADERS)}.")
        chosen.append(by_header[header])
    if not 0 < len(places) <= 2 * MAX_PROMPTS:
        raise InputError(f"The table of {role} has {len(places):,} rows; give from 1 to {2 * MAX_PROMPTS:,}.")
    rows = dict(zip(places, zip(*chosen, strict=True), strict=True))
    for where, row in rows.items():
        for field, cell in zip(_HEADERS, row, strict=True):
            if not cell.strip(" "):
                raise InputError(f"In {where} the cell under {field!r} is blank; fill it in.")
    return rows
