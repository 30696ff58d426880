"""Change some cells of a table's file, and leave every other byte as it was."""

import codecs
import csv
import io
import re
from collections.abc import Iterator, Mapping

from autograder.course.people import letters
from regkit.data.grid import Grid
from regkit.errors import RegkitError


def spliced(grid: Grid, changes: Mapping[tuple[int, int], str]) -> bytes:
    """The grid's file with new text at each (row, column). A workbook comes back as CSV."""
    if not grid.separator:
        rows = [
            [changes.get((i, j), cell) for j, cell in enumerate(row)]
            for i, row in enumerate(grid.rows)
        ]
        csv.writer(out := io.StringIO()).writerows([grid.header, *rows])
        return out.getvalue().encode()
    content = grid.path.read_bytes()
    # These keep a byte-order mark as a character, so it goes back only if it came.
    utf16 = "utf-16-be" if content.startswith(codecs.BOM_UTF16_BE) else "utf-16-le"
    encoding = {"utf-8-sig": "utf-8", "utf-16": utf16}.get(grid.encoding, grid.encoding)
    records = list(_records(content.decode(encoding), grid.separator))
    at_line, line = dict[int, list[str]](), 1
    for record in records:
        breaks = len(re.findall(r"\r\n?|\n", "".join(record)))
        at_line |= dict.fromkeys(range(line, line + breaks + 1), record)
        line += breaks
    places = _places(grid, [at_line[number] for number in range(1, grid.lines[0])])
    for (row, column), text in changes.items():
        record, place = at_line[grid.lines[row]], places[column]
        while len(record) <= 2 * place:
            record[-1:-1] = [grid.separator, ""]
        quoted = grid.separator in text or record[2 * place].startswith('"')
        record[2 * place] = f'"{text}"' if quoted else text
    return "".join(map("".join, records)).encode(encoding)


def _records(text: str, separator: str) -> Iterator[list[str]]:
    """Each row as it is written: a cell, what ends it, the next cell, and so on."""
    mark = re.escape(separator)
    cell = re.compile(rf'((?:\ufeff? *"(?:[^"]|"")*+")?[^{mark}\r\n]*)({mark}|\r\n?|\n|\Z)')
    record: list[str] = []
    for found in cell.finditer(text):
        record += found.groups()
        if found[2] != separator:
            if any(record):
                yield record
            record = []


def _places(grid: Grid, above: list[list[str]]) -> dict[int, int]:
    """Where each named column is in the file, which may have empty ones that the grid has not."""
    named = [column for column, title in enumerate(grid.header) if title]
    for record in above:
        titles = [re.sub(r'[\s"\ufeff]', "", cell) for cell in record[::2]]
        filled = [place for place, title in enumerate(titles) if title]
        if [letters(titles[place]) for place in filled] == [letters(grid.header[c]) for c in named]:
            return dict(zip(named, filled, strict=True))
    raise RegkitError(f"{grid.path} is not laid out as an LMS writes it. Download it again.")
