"""Stata, SPSS and SAS files, which carry labels for their variables and values."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from causalorder.io.files import parsing
from causalorder.runtime import progress
from causalorder.runtime.names import listed

FORMATS = {
    ".dta": ("a Stata file", "read_dta"),
    ".sav": ("an SPSS file", "read_sav"),
    ".zsav": ("an SPSS file", "read_sav"),
    ".por": ("an SPSS portable file", "read_por"),
    ".sas7bdat": ("a SAS file", "read_sas7bdat"),
    ".xpt": ("a SAS transport file", "read_xport"),
}


def read_labels(file: Path) -> dict[str, str]:
    """Each variable's label, blank where it has none. No data are read."""
    _, facts = _read(file, metadataonly=True)
    return {name: (label or "").strip() for name, label in facts.column_names_to_labels.items()}


def read_data(file: Path, columns: list[str] | None) -> pd.DataFrame:
    """The data. A column whose values all have labels becomes categories, in the order of their codes."""
    if file.suffix.lower() == ".dta":  # pandas reads these rows four times faster
        _, facts = _read(file, metadataonly=True)
        with parsing(FORMATS[".dta"][0]):
            frame = pd.read_stata(file, columns=columns, convert_categoricals=False, preserve_dtypes=False)
    else:
        frame, facts = _read(file, usecols=columns, dates_as_pandas_datetime=True)
    for name in frame.columns:
        if labels := facts.variable_value_labels.get(name):
            frame[name] = _with_labels(frame[name], labels)
        elif pd.api.types.is_string_dtype(frame[name]):
            frame[name] = frame[name].mask(frame[name] == "")
    return frame


def _read(file: Path, **options: Any) -> tuple[pd.DataFrame, Any]:
    import pyreadstat

    kind, reader = FORMATS[file.suffix.lower()]
    if reader == "read_xport":  # the format records no encoding
        options["encoding"] = "WINDOWS-1252"
    with parsing(kind):
        return getattr(pyreadstat, reader)(str(file), **options)


def _with_labels(column: pd.Series, labels: Mapping[Any, str]) -> pd.Series:
    codes = sorted(column.dropna().unique())
    used = {code: labels[code] for code in codes if code in labels}
    if len(used) < len(codes):
        if used:
            shown = listed(f"{code} ({label})" for code, label in used.items())
            progress.notice(f"In {column.name!r}, {shown} count as ordinary values; recode any that mean missing.")
        return column
    times = Counter(used.values())
    levels = [label if times[label] == 1 else f"{label} ({code})" for code, label in used.items()]
    return column.astype(pd.CategoricalDtype(codes)).cat.rename_categories(levels)
