"""Find the table in a text file or workbook: one whole rectangle of text, or an error."""

import codecs
import csv
import io
import json
import re
import warnings
import zipfile
from dataclasses import dataclass
from pathlib import Path
from statistics import multimode
from typing import Any
from unicodedata import normalize

from regkit.common.messages import warn
from regkit.errors import InputError

MAX_BYTES = 500_000_000
# A number, date or missing value: what the name of a column is not.
is_value = re.compile(r"\W*\d[\W\deE]*|NA|NaN|-?[Ii]nf").fullmatch
_NOTE = re.compile(r"(source|notes?)\b|[#*]", re.IGNORECASE)
_WIDE = re.compile("[\u00a0\u202f\u2009\uff0d\uff0e\uff10-\uff19\uff21-\uff3a\uff41-\uff5a]")
_LAID_OUT = r'(?m)^".*"( |$)|" "|"\S[^"\n]* [^"\n]*"|\S  +\S'
# What may be one column: short phrases under one word, or labels such as plot 7 and plot 8.
_PHRASES = r' *\S+(\n *"?[^\W\d]\S*( \S+)?)+|.*(\n\D+)?\n([^\W\d]+) \d+(\n\4 \d+|\n[^\d\n]+)*'
_WAY_OUT = (
    "A value that holds the separator needs quotation marks, and a gap needs NA. Correct the "
    "file or, in rk.read_table, give header_line= or separator=."
)
Rows = list[list[str]]
Found = dict[int, list[str]]  # the cells of each line that has any


@dataclass(frozen=True)
class Grid:
    path: Path
    header: list[str]
    rows: Rows
    lines: list[int]  # where each row ends, counting from 1
    separator: str  # empty for a workbook, as is the text
    encoding: str
    text: str = ""


def read_grid(
    path: str | Path,
    encoding: str | None = None,
    *,
    separator: str | None = None,
    header_line: int | None = None,
    sheet: str | None = None,
) -> Grid:
    path, first = Path(path).expanduser(), header_line or 1
    if (content := read_bytes(path)).startswith(b"PK\x03\x04"):
        separator, encoding, text, lines = "", "utf-8", "", []
        found = {n: row for n, row in _sheet(path, content, sheet).items() if n >= first}
    else:
        encoding = encoding or json.detect_encoding(content)  # Which form of Unicode.
        text, encoding = _decoded(path, content, encoding), codecs.lookup(encoding).name
        lines = re.sub(r'\A(```.*|"?sep=.*)', "", re.sub(r"\n```\s*\Z", "", text)).split("\n")
        lines = [line if n >= first else "" for n, line in enumerate(lines, 1)]
        separator = separator or _separator(path, [*filter(str.strip, lines)][:200])
        found = _split(path, lines, separator)
    if not found:
        raise InputError(f"{path} holds no table: it is empty.")
    width = _width([*found.values()][:200])
    found = _without_notes(path, found, width)
    start = _header(path, found, width, separator, lines, bool(header_line))
    header = (found[start] + [""] * width)[:width]
    # Files joined end to end, and paged reports, repeat their header.
    body = {n: row for n, row in found.items() if n > start and (row != header or width == 1)}
    if odd := next((n for n, row in body.items() if len(row) != width), None):
        fault = f"there are {len(body[odd])} values under {width} names"
        raise InputError(f"{path}, line {odd}: {fault}. {_WAY_OUT}")
    rows = [header, *body.values()]
    used = [i for i in range(width) if any(row[i] for row in rows)]
    header, *rows = rows if len(used) == width else [[row[i] for i in used] for row in rows]
    return Grid(path, header, rows, list(body), separator.replace("\x1f", ","), encoding, text)


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is over {MAX_BYTES // 10**6} MB. Read it with pandas.")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path.resolve()}: {error.strerror}.") from None


def _decoded(path: Path, content: bytes, encoding: str) -> str:
    try:
        text = content.decode(encoding)
        # Most encodings accept any bytes, so a wrong one shows only as control characters.
        wrong = re.search("\0" if encoding.startswith("utf-8") else "[\0\x80-\x9f]", text)
        line = wrong and text.count("\n", 0, wrong.start()) + 1
    except LookupError:
        raise InputError(f"There is no encoding {encoding!r}. Check its spelling.") from None
    except UnicodeError as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
    if line:
        raise InputError(
            f'{path}, line {line}: this is not {encoding} text. Save the file as "CSV UTF-8", or '
            "name its encoding with the encoding option: cp1252 (Western Europe), cp1250 "
            "(Central Europe) or another."
        )
    bytewise = len(text) == len(content) and not text.isascii()
    if bytewise and "\ufffd" not in content.decode(errors="replace"):
        raise InputError(f"{path} is UTF-8, not {encoding}. Leave out the encoding option.")
    return io.IncrementalNewlineDecoder(None, translate=True).decode(_plain(text), final=True)


def _plain(text: str) -> str:
    """One spelling for text that looks the same, so that it makes one level of a factor."""
    text = normalize("NFC", text).replace("\ufeff", "").replace("\u200b", "")
    return text if text.isascii() else _WIDE.sub(lambda m: normalize("NFKC", m[0]), text)


def _split(path: Path, lines: list[str], mark: str, strict: bool = True) -> Found:
    """A space stands for any run of spaces and tabs."""
    source = (f"{x.expandtabs(1).strip() if mark == ' ' else x}\n" for x in lines)
    reader = csv.reader(source, delimiter=mark, skipinitialspace=True, strict=strict)
    rows, end = {}, 0
    try:
        for row in reader:
            joined = strict and reader.line_num > end + 1
            if joined and all(x.count(mark) >= len(row) - 1 for x in lines[end : reader.line_num]):
                raise csv.Error("two stray quotation marks have made one cell of whole rows")
            end = reader.line_num
            if any(cells := list(map(str.strip, row))):
                rows[end] = cells
    except csv.Error as error:
        fault = 'a quotation mark is out of place or never closed. Inside a value, write it as "".'
        raise InputError(f"{path}, line {end + 1}: {fault}") from error
    return rows


def _width(rows: Rows) -> int:
    return max(multimode(len(row) for row in rows if len(row) > 1), default=1)


def _values(*rows: list[str]) -> int:
    return sum(bool(is_value(cell)) for row in rows for cell in row)


def _separator(path: Path, lines: list[str]) -> str:
    """The one that best cuts rows to one width. If that table is not whole, no other is tried."""
    cuts = {mark: [*_split(path, lines, mark, strict=False).values()] for mark in "\t;|,:~ "}
    spaced, text, ranks = cuts[" "], "\n".join(lines), {}
    laid_out = _values(*spaced[1:]) > len(spaced) / 3 or re.search(_LAID_OUT, text)
    # In a lone column, these belong to times of day, decimals, people's names and units.
    inner = ":~" + "," * bool(re.fullmatch(r".*(\n([-\d.,]+|NA))+", text))
    inner += " " * bool(not laid_out or re.fullmatch(r"\w+(?!\n1 )(\n[\d.,]+ [a-z]+)+", text))
    for mark, rows in cuts.items():
        width, cut = _width(rows), [row for row in rows if len(row) > 1]
        common = len(cut) > len(rows) / 2 or (cut and all(len(r) > 1 for r in rows[1:][-2:]))
        if common and (len(rows[0]) > 1 or mark not in inner):
            whole = mark not in ": " and all(len(row) == width for row in rows[-len(cut) :])
            headed = whole and not _values(cut[0]) and _values(*cut[1:2]) > 0
            ranks[mark] = headed, sum(len(row) == width for row in rows)
    best = max(ranks, key=ranks.__getitem__, default="\x1f")
    # Cut at every space, it may be a table with empty cells; uncut, one column of phrases.
    singly = [*csv.reader(lines, delimiter=" ")] if best in " \x1f" else []
    gaps = len(set(map(len, singly))) == 1 and all(singly[0]) and not all(map(all, singly))
    doubt = gaps or (best == " " and (not laid_out or re.fullmatch(_PHRASES, text)))
    if best == "\t" and {len(row) for row in spaced} == {_width(spaced)} != {_width(cuts[best])}:
        # A stray tab among spaces, or spaces within cells?
        signs = _values(*spaced) > _values(*cuts[best]), bool(re.search(r" \t|\t |  ", text))
        best, doubt = " " if all(signs) else best, signs == (True, False)
    if doubt:
        raise InputError(
            f"{path}: its spaces may or may not separate columns. Save it as CSV or, in "
            'rk.read_table, give separator=" " if they do and separator="\\t" if not.'
        )
    return best


def _without_notes(path: Path, rows: Found, width: int) -> Found:
    """Leave out sentences below the table, from a blank line or a word such as Source."""
    numbers, first = list(rows), 0
    for at in range(len(numbers) - 1, 1, -1):
        cells, gap = [*filter(None, rows[numbers[at]])], numbers[at] > numbers[at - 1] + 1
        if width == 1 or _values(cells[:1]) or (len(rows[numbers[at]]) == width and cells[1:]):
            break
        note = " ".join(cells)
        if _NOTE.match(note) or (gap and " " in note and not _values(cells[-1:])):
            first = at
    if first:
        warn(f"{path.name}: left out the notes from line {numbers[first]} on.")
    return {number: rows[number] for number in numbers[:first]} if first else rows


def _header(path: Path, found: Found, width: int, mark: str, lines: list[str], stated: bool) -> int:
    """The line that names the columns. What is above it must plainly be no part of the table."""
    numbers, rows = list(found)[:200], list(found.values())[:200]
    used = [i for i in range(1, width) if any(len(row) == width and row[i] for row in rows)]
    for at, row in enumerate(rows):
        below, top = rows[at + 1 :] or [row], [lines[n - 1] for n in numbers[at : at + 2] if lines]
        if len(row) + 1 == width == len(below[0]) and _has_row_names(below, top, mark, at > 0):
            row.insert(0, "")
        fits = len(row) > max(used, default=0) and not any(row[width:])
        # A note can have as many words as the table has columns.
        steady = mark != " " or all(len(r) == width for r in below[:3])
        if stated or (fits and steady and all(row[i] for i in used)):
            break
    numeric, gap = max(map(_values, below[:9])), numbers[at] > numbers[at - 1] + 1
    wide = [r for r in rows[:at] if len(r) == width and sum(map(bool, r)) > 1]
    padded = all(len(r) == width for r in rows[:at])
    titles = (gap or not _values(*wide)) if numeric else not wide and (gap or padded)
    apart = gap or not at or (_values(*below) > 2 and all(map(_values, below)))
    titles &= mark != " " or (apart and _lined_up(lines[numbers[at] - 1 : numbers[-1]], row))
    titles &= mark != "," or not (at and set("\t;|:").intersection(*map("".join, rows)))
    if fits and (stated or (titles and _values(row) < (1 if at else max(numeric, 1)))):
        return numbers[at]
    fault = f"this is not a row of names, one for each of the {width} columns"
    raise InputError(f"{path}, line {numbers[0]}: {fault}. {_WAY_OUT}")


def _lined_up(lines: list[str], header: list[str]) -> bool:
    """Whether, in a table laid out by eye, no name or value with a space has shifted the rest."""
    top, first = (lines + lines)[:2]
    if header[0] and (label := first.partition(" ")[0]) and top.startswith(" " * len(label)):
        return False
    if len(set(map(len, lines))) > 1 or "  " not in top + first:
        return True
    fields = [*re.finditer(r"\S+", "".join(map(max, zip(*lines, strict=True))))]
    cells = (line[slice(*field.span())].strip() for line in lines for field in fields)
    return len(fields) == len(header) and all(" " not in x or x[0] == '"' for x in cells)


def _has_row_names(rows: Rows, top: list[str], mark: str, titled: bool) -> bool:
    """Whether the header, top[0], lacks its first name because R or pandas wrote labels there."""
    labels, indent = [row[0] for row in rows], len(top[0]) - len(top[0].lstrip(" "))
    if len(set(labels)) < len(labels) or not any(row[-1] for row in rows):
        return False
    if top[0][0] == top[1][0] == '"':
        return True
    if mark == " " and indent and top[1][0] != " ":
        return (indent >= max(map(len, labels)) or "  " not in top[0]) and _values(rows[0][:2]) > 0
    counted = mark == " " and labels == [str(i + 1) for i in range(len(labels))]
    return not titled and _values(rows[0]) > 0 and (counted or mark in "\t;|")


def _sheet(path: Path, content: bytes, name: str | None) -> Found:
    import openpyxl

    try:
        if sum(i.file_size for i in zipfile.ZipFile(io.BytesIO(content)).infolist()) > MAX_BYTES:
            raise ValueError(f"it unpacks to over {MAX_BYTES // 10**6} MB")
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            pages = {}
            for page in book.worksheets:
                if page.title == name if name else page.sheet_state == "visible":
                    page.reset_dimensions()
                    pages[page.title] = [[*map(_cell_text, row)] for row in page.iter_rows()]
    except (zipfile.BadZipFile, KeyError, ValueError, OSError, SyntaxError) as error:
        raise InputError(f"{path} is not an xlsx that can be read: {error}. Use CSV.") from error
    tables = [rows for rows in pages.values() if sum(any(r[1:]) or _values(r) for r in rows) > 1]
    if len(tables) > 1 or not pages:
        way_out = "Save the one you want as CSV or, in rk.read_table, name it with sheet=."
        raise InputError(f"{path} has the sheets {', '.join(book.sheetnames)}. {way_out}")
    rows = max(tables or pages.values(), key=len)
    width = max(map(len, rows), default=0)
    return {n: row + [""] * (width - len(row)) for n, row in enumerate(rows, 1) if any(row)}


def _cell_text(cell: Any) -> str:
    if type(cell.value) is int and re.fullmatch("0+", cell.number_format or ""):
        return str(cell.value).zfill(len(cell.number_format))  # An id, padded by its format.
    text = "" if cell.value is None else _plain(str(cell.value)).strip()
    return text.removesuffix(".0" if cell.data_type == "n" else " 00:00:00")
