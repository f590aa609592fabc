"""Excel and OpenDocument workbooks, as rows of text like those of a delimited file."""

import io
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from causalorder.data.cells import SPACES
from causalorder.data.numbers import number_text
from causalorder.errors import InputError
from causalorder.io.files import check_size, parsing
from causalorder.runtime import progress

SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
MAX_WORKBOOK_MB = 100  # it unpacks to many times this


def read_rows(file: Path) -> Iterator[tuple[int, list[str]]]:
    """The numbered rows of the first visible sheet that holds a table, without the blank ones."""
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    check_size(file.stat().st_size, MAX_WORKBOOK_MB)
    with parsing("a workbook"), CalamineWorkbook.from_path(file) as book:
        names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in names)
        sheet = next((sheet for sheet in sheets if sheet.width > 1), None) or book.get_sheet_by_index(
            0, load_merged_cells=False
        )
        rows = sheet.to_python(skip_empty_area=False)
    if len(names) > 1:
        progress.notice(f"{file.name} has {len(names)} sheets; reading {sheet.name!r}.")
    for number, row in enumerate(rows, 1):
        if any(cells := [_text(cell) for cell in row]):
            yield number, cells


def _text(cell: object) -> str:
    if not isinstance(cell, float):
        return str(cell).strip(SPACES)
    return number_text(cell).removesuffix(".0")


def workbook_bytes(rows: Iterable[Sequence[object]]) -> bytes:
    """An .xlsx file in which all text is text, never a formula."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.utils.exceptions import IllegalCharacterError

    book = Workbook(write_only=True)
    sheet = book.create_sheet()

    def as_text(text: str) -> object:
        try:
            cell = WriteOnlyCell(sheet, text)
        except IllegalCharacterError:
            raise InputError(f"Excel cannot hold the control characters in {text!r}; write a .csv file.") from None
        cell.data_type = "s"
        return cell

    for row in [[as_text(value) if isinstance(value, str) else value for value in row] for row in rows]:
        sheet.append(row)
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()
