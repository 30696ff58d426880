"""Find the table in a CSV, TSV or xlsx file, and give its cells as text."""

import codecs
import csv
import io
import re
import unicodedata
import warnings
import zipfile
from collections import Counter
from dataclasses import dataclass
from datetime import datetime, time
from itertools import islice
from pathlib import Path
from typing import Any

from regkit.errors import RegkitError, RegkitWarning

MAX_BYTES = 500_000_000
_SAMPLE_ROWS = 200
_NUMBER = re.compile(r"[-+]?[\d.,]*\d([eE][-+]?\d+)?")
TOTAL = re.compile(r"(grand )?(totals?|sum|average|mean):?", re.IGNORECASE)
_LOOKALIKES = str.maketrans("\u00a0\u202f\u2009", "   ", "\u200b\ufeff") | {
    full_width: full_width - 0xFEE0
    for full_width in range(0xFF0D, 0xFF5B)
    if chr(full_width).isalnum()
}

Line = tuple[int, list[str]]


@dataclass(frozen=True)
class Grid:
    path: Path
    header: list[str]
    rows: list[list[str]]
    # Where each row is in the file, counting from 1.
    lines: list[int]
    # Empty for a workbook.
    separator: str
    encoding: str


def read_grid(
    path: str | Path,
    encoding: str | None = None,
    *,
    header_line: int | None = None,
    sheet: str | None = None,
    first_bytes: int | None = None,
) -> Grid:
    path = Path(path).expanduser()
    content = _content(path)
    if first_bytes:
        content = content[: content.rfind(b"\n", 0, first_bytes) + 1]
    if content.startswith(b"PK\x03\x04"):
        separator, encoding, found = "", "utf-8", _sheet_rows(path, content, sheet)
    else:
        text, encoding = _text(path, content, encoding)
        separator, found = _text_rows(path, text)
    lines = [(number, row) for number, row in found if any(row) and row[0][:3] != "```"]
    if header_line is not None:
        lines = [line for line in lines if line[0] >= header_line]
    if not lines:
        raise RegkitError(f"{path} holds no table: it is empty.")
    start = 0 if header_line else _header_position(path, lines)
    header, body = lines[start][1], _without_footer(path, lines[start], lines[start + 1 :])
    # Files joined end to end, and paged reports, repeat their header.
    body = [line for line in body if line[1] != header]
    header, rows = _squared(path, header, body)
    return Grid(path, header, rows, [number for number, _ in body], separator, encoding)


def _content(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise RegkitError(f"{path} is over {MAX_BYTES // 10**6} MB. Use pandas.read_csv.")
        return path.read_bytes()
    except FileNotFoundError:
        raise RegkitError(f"There is no file {path.resolve()}. Check its name.") from None
    except OSError as error:
        raise RegkitError(f"Cannot read {path}: {error.strerror}.") from error


def _text(path: Path, content: bytes, encoding: str | None) -> tuple[str, str]:
    encoding = encoding or "utf-8"
    try:
        return plain(content.decode(encoding)), codecs.lookup(encoding).name
    except LookupError:
        raise RegkitError(f"There is no encoding {encoding!r}. Check its spelling.") from None
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise RegkitError(
            f'{path}, line {line}: this is not {encoding} text. Save the file as "CSV UTF-8", or '
            "name its encoding with the encoding option: cp1252 (Western Europe), cp1250 "
            "(Central Europe), utf-16 or another."
        ) from None


def plain(text: str) -> str:
    """One spelling for text that looks the same, so that it makes one level of a factor."""
    return text if text.isascii() else unicodedata.normalize("NFC", text).translate(_LOOKALIKES)


def _text_rows(path: Path, text: str) -> tuple[str, list[Line]]:
    # Excel's hint. Blanking it keeps the line numbers.
    hint = re.match(r'"?sep=(.)"?(?=[\r\n])', text)
    text = text[hint.end() :] if hint else text
    separator = hint[1] if hint else max("\t;,|: ", key=lambda s: _fit(text[:100_000], s))
    reader = _reader(text, separator)
    rows: list[Line] = []
    try:
        rows.extend((reader.line_num, list(map(str.strip, row))) for row in reader)
    except csv.Error as error:
        line = rows[-1][0] + 1 if rows else 1
        raise RegkitError(f"{path}, line {line}: a quotation mark is out of place.") from error
    for (before, _), (number, row) in zip([(0, []), *rows], rows, strict=False):
        if number - before > 1 and number == rows[-1][0] and text.count('"') % 2 and row[-1]:
            raise RegkitError(f"{path}, line {before + 1}: a quotation mark is never closed.")
    return separator, rows


def _reader(text: str, separator: str) -> Any:
    lines = io.StringIO(text, newline=None)
    return csv.reader(
        map(str.strip, lines) if separator == " " else lines,
        delimiter=separator,
        skipinitialspace=True,
    )


def _fit(sample: str, separator: str) -> float:
    """The share of rows that a separator cuts to one width, if that width is more than 1."""
    try:
        rows = [row for row in islice(_reader(sample, separator), _SAMPLE_ROWS) if any(row)]
    except csv.Error:
        return 0
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        # A single column: any separator that does not occur will serve.
        return 0.3 if separator == "\t" else 0
    width, count = widths.most_common(1)[0]
    first = next(row for row in rows if len(row) == width)
    if separator in ", " and all(map(_NUMBER.fullmatch, first)) and len(rows[0]) == 1:
        return 0
    if separator == ":":
        return 0.5 if count == len(rows) and width > 2 else 0
    if separator == " ":
        # Names have spaces too, so believe it only of columns of numbers under a full header.
        numeric = len(rows[-1]) == width and any(map(_NUMBER.fullmatch, rows[-1]))
        return 0.4 if numeric and count >= len(rows) - 1 and len(rows[0]) > 1 else 0
    # Decimal commas cut rows evenly too, so a comma has to do clearly better.
    return count / len(rows) * (0.6 if separator == "," else 1) + 0.31 * (count > 1)


def _sheet_rows(path: Path, content: bytes, sheet: str | None) -> list[Line]:
    import openpyxl

    try:
        if sum(i.file_size for i in zipfile.ZipFile(io.BytesIO(content)).infolist()) > MAX_BYTES:
            raise RegkitError(f"{path} unpacks to over {MAX_BYTES // 10**6} MB. Save it as CSV.")
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            pages = {
                page.title: _page_rows(page)
                for page in book.worksheets
                if (page.title == sheet if sheet else page.sheet_state == "visible")
            }
    except (zipfile.BadZipFile, KeyError, ValueError, OSError, SyntaxError) as error:
        raise RegkitError(f"{path} is not an xlsx workbook. Save it as CSV or xlsx.") from error
    if sheet and not pages:
        raise RegkitError(f"{path} has no sheet {sheet!r}. It has: {', '.join(book.sheetnames)}.")
    tables = [name for name, rows in pages.items() if sum(_filled(r) > 1 for _, r in rows) > 1]
    if len(tables) > 1:
        raise RegkitError(
            f"{path} has tables on several sheets: {', '.join(tables)}. Save the one you want as "
            "CSV or, in rk.read_table, name it with sheet=."
        )
    return pages[tables[0]] if tables else max(pages.values(), key=len, default=[])


def _page_rows(page: Any) -> list[Line]:
    page.reset_dimensions()
    return [(number, [*map(_cell_text, row)]) for number, row in enumerate(page.iter_rows(), 1)]


def _cell_text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        value = int(value)
    if type(value) is int and re.fullmatch("0+", cell.number_format or ""):
        # An id whose leading zeros are only in the cell's format.
        return str(value).zfill(len(cell.number_format))
    return "" if value is None else plain(str(value)).strip()


def _filled(row: list[str]) -> int:
    return len(row) - row.count("")


def _header_position(path: Path, lines: list[Line]) -> int:
    """The first row as full as most, so that titles above it are passed over."""
    rows = [row for _, row in lines[:_SAMPLE_ROWS]]
    counts = Counter(_filled(row) for row in rows if _filled(row) > 1) or Counter([1])
    usual = max(counts, key=lambda width: (counts[width], width))
    position = next(i for i, row in enumerate(rows) if _filled(row) >= usual)
    numbers = [bool(_NUMBER.fullmatch(cell)) for cell in rows[position] if cell]
    if position:
        # The header is the row above if it only lacks a name, as over R's row names.
        above = rows[position - 1]
        lacks_first = not above[0] and _filled(above) == usual - 1
        if lacks_first or (any(numbers) and _filled(above) >= max(2, usual / 2)):
            return position - 1
    if all(numbers):
        raise RegkitError(
            f"{path}, line {lines[position][0]}: the table starts with numbers, not with the names "
            "of its columns. Add a row of names or, in rk.read_table, give header_line=."
        )
    return position


def _without_footer(path: Path, header: Line, body: list[Line]) -> list[Line]:
    """Leave out a row of totals, and lone notes below a gap."""
    end = len(body)
    while end and _filled(header[1]) > 1 and _filled(body[end - 1][1]) == 1:
        end -= 1
    gaps = [i for i in range(max(end, 1), len(body)) if body[i][0] > body[i - 1][0] + 1]
    end = next((i for i in gaps if all(" " in max(row) for _, row in body[i:])), len(body))
    label, *rest = [*filter(None, body[end - 1][1])] if end > 1 else [""]
    if TOTAL.fullmatch(label) and rest and all(map(_NUMBER.fullmatch, rest)):
        end -= 1
    if end < len(body):
        message = f"{path.name}: left out the totals or notes from line {body[end][0]} on."
        warnings.warn(message, RegkitWarning, stacklevel=4)
    return body[:end]


def _squared(path: Path, header: list[str], body: list[Line]) -> tuple[list[str], list[list[str]]]:
    """Make all rows one width, without the columns that hold nothing."""
    one_more = body and all(len(row) == len(header) + 1 and row[-1] for _, row in body)
    if one_more and len({row[0] for _, row in body}) == len(body) and path.suffix.lower() != ".csv":
        # R's write.table puts no name over its row names.
        header = ["", *header]
    width = len(header)
    for number, row in body:
        if len(row) != width:
            if any(row[width:]):
                raise RegkitError(
                    f"{path}, line {number}: there are {len(row)} values under {width} names. "
                    "Put quotation marks round a value that holds the separator, or name the "
                    "extra column."
                )
            row[:] = row[:width] + [""] * (width - len(row))
    rows = [row for _, row in body]
    used = [i for i, name in enumerate(header) if name or any(row[i] for row in rows)]
    if len(used) < width:
        return [header[i] for i in used], [[row[i] for i in used] for row in rows]
    return header, rows
