"""Pair scores in and out: square tables, long tables, NumPy arrays, and our own JSON, which loses nothing."""

import json
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from causalorder.answers.knowledge import Knowledge
from causalorder.answers.scores import Exchange, PairScores
from causalorder.data.cells import loosely
from causalorder.data.numbers import readings
from causalorder.errors import InputError
from causalorder.io.files import FilePath, decode, parsing, reading, write_atomically
from causalorder.io.sheets import Sheet, has_headers, read_sheet
from causalorder.io.tables import rows_format, write_rows
from causalorder.runtime.names import checked_names, require_known

CAUSE_HEADERS = ("cause", "from", "source", "parent")
EFFECT_HEADERS = ("effect", "to", "target", "child")
_SCORE_HEADERS = ("score", "probability", "value", "weight")
_FORMAT = "causalorder-scores"
_VERSION = 1


def read_scores(path: FilePath) -> PairScores:
    """Read scores from our JSON, a square table, a long table of cause, effect and score, or an .npy array."""
    with reading(path) as file:
        suffix = file.suffix.lower()
        if suffix == ".json":
            with parsing("scores in JSON"):
                return _from_json(json.loads(decode(file.read_bytes())))
        if suffix == ".npy":
            return _from_array(file)
        sheet = read_sheet(file, has_headers(CAUSE_HEADERS, EFFECT_HEADERS, _SCORE_HEADERS))
        if label_column(sheet) is None:
            cause, effect, score = map(sheet.find, (CAUSE_HEADERS, EFFECT_HEADERS, _SCORE_HEADERS))
            if cause is not None and effect is not None and score is not None:
                return _from_long(sheet, cause, effect, score)
        return PairScores(*square_of(sheet))


def write_scores(scores: PairScores | pd.DataFrame, path: FilePath) -> None:
    """Write everything as .json, or the matrix alone as .csv, .tsv or .xlsx, blank where a pair was not asked."""
    scores = PairScores.from_frame(scores)
    cells = np.where(np.isnan(scores.values), np.array(None), scores.values).tolist()
    if Path(path).suffix.lower() != ".json":
        write_rows([["", *scores.names], *([name, *row] for name, row in zip(scores.names, cells, strict=True))], path)
        return
    document = {
        "format": _FORMAT,
        "version": _VERSION,
        "names": scores.names,
        "scores": cells,
        "counts": None if scores.counts is None else scores.counts.tolist(),
        "knowledge": {key: value for key, value in asdict(scores.knowledge).items() if key != "free"},
        "provenance": dict(scores.provenance),
        "exchanges": [
            {"cause": cause, "effect": effect, "answers": [vars(exchange) for exchange in exchanges]}
            for (cause, effect), exchanges in sorted(scores.exchanges.items())
        ],
    }
    fields = (f"{json.dumps(key)}: {json.dumps(value, default=_plain)}" for key, value in document.items())
    write_atomically(path, "{\n" + ",\n".join(fields) + "\n}\n")


def check_scores_name(path: FilePath | None) -> None:
    """Refuse, before long work, a name that `write_scores` cannot write. None is skipped."""
    if path is not None and Path(path).suffix.lower() != ".json":
        rows_format(path)


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else dict(value)


def label_column(sheet: Sheet) -> int | None:
    """The column that repeats the names in the header, as that of a square table does."""
    headers = [loosely(name) for name in sheet.header]
    if 0 < len(sheet.rows) < len(headers) and (len(sheet.rows) > 1 or not headers[0]):
        for column in dict.fromkeys([0, *(i for i, name in enumerate(headers) if not name), len(headers) - 1]):
            if Counter(map(loosely, sheet.texts(column))) <= Counter(headers[:column] + headers[column + 1 :]):
                return column
    return None


def square_of(sheet: Sheet) -> tuple[tuple[str, ...], NDArray[np.float64]]:
    """The names and numbers of a square table, aligned by name. The diagonal and columns of remarks are ignored."""
    labels = label_column(sheet)
    if labels is None and (len(sheet.rows) != len(sheet.header) - 1 or not sheet.rows):
        raise InputError(
            f"There are {len(sheet.rows)} rows and {len(sheet.header) - 1} columns after the first; give a square "
            "table with the same names in its header and first column, or columns headed cause, effect and score."
        )
    names = checked_names(sheet.texts(labels or 0), "the rows")
    others = [i for i in range(len(sheet.header)) if i != (labels or 0)]
    unmatched = dict(zip(checked_names([sheet.header[i] for i in others], "the header"), others, strict=True))
    column_of = {name: unmatched.pop(name) for name in names if name in unmatched}
    for name in names:
        if name not in column_of:
            alike = [other for other in unmatched if loosely(other) == loosely(name)]
            require_known([name], [name] if len(alike) == 1 else list(unmatched), "The row", "the header")
            column_of[name] = unmatched.pop(alike[0])
    for name, column in unmatched.items():
        if any(map(readings, sheet.texts(column))):
            raise InputError(f"The column {name!r} has no row of that name; add the row or remove the column.")
    size, columns = len(names), [column_of[name] for name in names]
    cells = [row[column] for row in sheet.rows for column in columns]
    cells[:: size + 1] = [""] * size
    values = sheet.as_numbers(cells, lambda i: f"for {names[i // size]!r} causing {names[i % size]!r}")
    return names, values.reshape(size, size)


def _from_long(sheet: Sheet, cause: int, effect: int, score: int) -> PairScores:
    causes, effects = sheet.texts(cause), sheet.texts(effect)
    names = checked_names(dict.fromkeys(causes + effects), "the scores")
    index = {name: i for i, name in enumerate(names)}
    cells = np.array([index[a] * len(names) + index[b] for a, b in zip(causes, effects, strict=True)], dtype=int)
    given = sheet.numbers(score)
    values = np.full(len(names) ** 2, np.nan)
    values[cells] = given
    for row in np.flatnonzero((values[cells] != given) & ~np.isnan(given)):
        raise InputError(
            f"The score for {causes[row]!r} causing {effects[row]!r} on line {sheet.lines[row]} differs from another "
            "for that pair; keep one."
        )
    return PairScores(names, values.reshape(len(names), len(names)))


def _from_array(file: Path) -> PairScores:
    with parsing("a NumPy array"):
        array = np.load(file, mmap_mode="r", allow_pickle=False)
        if array.ndim != 2 or array.shape[0] != array.shape[1] or array.dtype.kind not in "biuf":
            raise InputError(f"The array is {array.dtype} with shape {array.shape}; give a square array of numbers.")
    return PairScores(tuple(map(str, range(len(array)))), array)


def _from_json(document: Any) -> PairScores:
    if not isinstance(document, dict) or document.get("format") != _FORMAT:
        raise InputError("This JSON does not hold scores; give a file that `causalorder ask` wrote, or a CSV table.")
    if document["version"] != _VERSION:
        raise InputError(f"These scores are in format version {document['version']!r}; upgrade causalorder.")
    names = checked_names(document["names"], "the scores")
    values = np.array(document["scores"], dtype=float)
    counts = None if document.get("counts") is None else np.array(document["counts"], dtype=np.int64)
    if any(matrix is not None and matrix.shape != (len(names),) * 2 for matrix in (values, counts)):
        raise InputError(f"The scores do not have a row and a column for each of {len(names)} names; write them again.")
    exchanges = {
        (pair["cause"], pair["effect"]): tuple(
            Exchange(answer["question"], answer["reply"], answer["yes"], tuple(answer.get("citations", ())))
            for answer in pair["answers"]
        )
        for pair in document.get("exchanges", ())
    }
    knowledge = Knowledge(**document.get("knowledge", {}))
    return PairScores(names, values, knowledge, counts, dict(document.get("provenance", {})), exchanges)
