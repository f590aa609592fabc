"""Descriptions of variables, from a variables table, a code book, a REDCap dictionary or a data file's labels."""

import html
import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from causalorder.answers.knowledge import Knowledge
from causalorder.answers.variables import Variables, numbered_tiers
from causalorder.data.cells import folded
from causalorder.errors import InputError
from causalorder.io import labelled
from causalorder.io.files import MAX_DATA_MB, MAX_TEXT_MB, FilePath, check_size, reading
from causalorder.io.sheets import Sheet, has_headers, read_sheet
from causalorder.io.tables import chosen, read_header
from causalorder.runtime.names import checked_names, listed, require_known

NAME_HEADERS = (
    *("name", "names", "variablename", "varname", "variablefieldname", "fieldname", "columnname"),
    *("variable", "variables", "var", "field", "column", "node"),
)
TIER_HEADERS = ("tier", "tiers")
_DESCRIPTION_HEADERS = (
    *("description", "descriptions", "variabledescription", "desc", "definition", "meaning"),
    *("label", "labels", "variablelabel", "varlabel", "fieldlabel"),
)


def read_variables(path: FilePath, columns: Sequence[str] | None = None) -> Variables:
    """Read names, descriptions and any tiers.

    Args:
        path: A table of `name`, `description` and perhaps `tier`, a two-column code book, a REDCap dictionary, or a
            Stata, SPSS or SAS file with variable labels.
        columns: Keep only these variables.
    """
    with reading(path, MAX_DATA_MB) as file:
        entries, tiers = _entries(file, columns)
        if columns is not None:
            require_known(columns, [name for name, _ in entries], "The variable", "this file")
            kept = set(columns)
            entries = [entry for entry in entries if entry[0] in kept]
        names = checked_names([name for name, _ in entries], "the variables")
        if file.suffix.lower() in labelled.FORMATS and (bare := [name for name, label in entries if not label]):
            raise InputError(
                f"There is no label for {listed(bare)}; choose other columns, "
                "or run `causalorder init` on this file and fill in the descriptions."
            )
        return Variables(dict(entries), tiers.restricted_to(names))


def variables_template(path: FilePath, columns: Sequence[str] | None = None) -> pd.DataFrame:
    """A variables table for the columns of a data file, with any labels that it holds as descriptions."""
    with reading(path, MAX_DATA_MB) as file:
        labels = labelled.read_labels(file) if file.suffix.lower() in labelled.FORMATS else {}
        names = chosen(read_header(file), columns)
    return pd.DataFrame({"name": names, "description": [labels.get(name, "") for name in names], "tier": ""})


def tiers_of(sheet: Sheet, name_column: int) -> Knowledge:
    """The knowledge in a table's `tier` column, if it has one."""
    if (column := sheet.find(TIER_HEADERS)) is None:
        for header in sheet.header:
            if re.match(r"tiers?\b", header, re.I) or sorted(folded(header)) == sorted("tier"):
                raise InputError(f"The column {header!r} looks meant for tiers; head it tier, or rename it.")
        return Knowledge()
    return numbered_tiers(sheet.texts(name_column), sheet.numbers(column).tolist())


def _entries(file: Path, columns: Sequence[str] | None) -> tuple[list[tuple[str, str]], Knowledge]:
    if file.suffix.lower() in labelled.FORMATS:
        return list(labelled.read_labels(file).items()), Knowledge()
    check_size(file.stat().st_size, MAX_TEXT_MB)
    sheet = read_sheet(file, has_headers(NAME_HEADERS, _DESCRIPTION_HEADERS))
    name, description = sheet.find(NAME_HEADERS), sheet.find(_DESCRIPTION_HEADERS)
    if len(sheet.header) == 2 and sheet.find(TIER_HEADERS) is None:
        if name is None and description is None and columns is not None:
            # Only named rows are kept, so it does not matter whether the first row is a header.
            return [(sheet.header[0], sheet.header[1]), *zip(sheet.texts(0), sheet.texts(1), strict=True)], Knowledge()
        if description is not None:
            name = 1 - description
        elif name is not None:
            description = 1 - name
    if name is None or description is None:
        raise InputError(
            f"The header is {listed(map(repr, sheet.header), 4):.200}; a variables table needs a header with name and "
            "description, and `causalorder init DATA` writes one."
        )
    entries = list(zip(sheet.texts(name), sheet.texts(description), strict=True))
    if sheet.find(["fieldlabel"]) is not None and (kind := sheet.find(["fieldtype"])) is not None:
        entries = _redcap_entries(sheet, entries, kind)
    return entries, tiers_of(sheet, name)


def _redcap_entries(sheet: Sheet, fields: list[tuple[str, str]], kind_column: int) -> list[tuple[str, str]]:
    """The columns that REDCap exports: one for each box of a checkbox field, and none for descriptive text."""
    choices = sheet.texts(sheet.find(["choicescalculationsorsliderlabels", "selectchoicesorcalculations"]))
    entries = []
    for (name, markup), kind, options in zip(fields, sheet.texts(kind_column), choices, strict=True):
        label = html.unescape(re.sub(r"</?[A-Za-z][^<>]*>", " ", markup))
        if kind != "descriptive":
            entries.append((name, label))
        if kind == "checkbox":
            for code, _, choice in (option.partition(",") for option in options.split("|") if option):
                entries.append((f"{name}___{re.sub(r'[^a-z0-9]', '_', code.strip().lower())}", f"{label}: {choice}"))
    return entries
