"""Write tables for a spreadsheet, so that a name such as =1+1 stays text."""

import csv
import io
import re
from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path

from autograder.wording import figure
from regkit.common.saving import write_whole
from regkit.errors import RegkitError

Cell = str | float | None
Rows = Sequence[Sequence[Cell]]
# A lone dash is Moodle's "no grade".
_FORMULA = re.compile(r"(?!-[\d.,]*$)\s*[-=+@]|[\t\r]")


def csv_bytes(rows: Rows, encoding: str = "utf-8-sig") -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(map(_as_text, row) for row in rows)
    return text.getvalue().encode(encoding)


def _as_text(cell: Cell) -> str:
    if not isinstance(cell, str):
        return figure(cell)
    return f"'{cell}" if _FORMULA.match(cell) else cell


def xlsx_bytes(sheets: dict[str, Rows]) -> bytes:
    import openpyxl
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
    from openpyxl.utils import get_column_letter

    book, content = openpyxl.Workbook(write_only=True), io.BytesIO()

    def typed(value: Cell) -> object:
        if not isinstance(value, str):
            return value
        cell = WriteOnlyCell(page, ILLEGAL_CHARACTERS_RE.sub("", value))
        cell.data_type = "s"
        return cell if value else None

    for title, rows in sheets.items():
        page = book.create_sheet(re.sub(r"[][\\/*?:]", "-", title)[:31])
        page.freeze_panes = "B2"
        for place, column in enumerate(zip_longest(*rows), 1):
            longest = max((len(cell) for cell in column if isinstance(cell, str)), default=0)
            page.column_dimensions[get_column_letter(place)].width = min(max(longest, 8), 40) + 3
        for row in rows:
            page.append([*map(typed, row)])
    book.save(content)
    return content.getvalue()


def save(path: Path, content: bytes) -> None:
    try:
        write_whole(path, content)
    except OSError as error:
        raise RegkitError(
            f"Cannot write {path}: {error.strerror}. Close it if it is open, or name another file."
        ) from error
