"""Our contents page, cut down to a class's chapters. Its table also says what rests on what."""

import re
from dataclasses import dataclass

from regkit.common.resources import bundled
from regkit.sources.names import number_of

_ROW = re.compile(r"^\| *\d+ *\|[^|]*\(chapters/([^)]+)\.md\) *\|[^|]*\|([^|]*)\|([^|]*)\|$", re.M)
_CASE = re.compile(r"\[[^]]*\]\(cases/([^)]+)\.md\)")


@dataclass(frozen=True)
class Row:
    text: str
    # The numbers of the chapters to read first.
    needs: list[int]
    cases: list[str]


def rows() -> dict[str, Row]:
    return {
        row[1]: Row(row[0], list(map(int, re.findall(r"\d+", row[2]))), _CASE.findall(row[3]))
        for row in _ROW.finditer(_ours())
    }


def contents_page(course: str, chapters: dict[str, str], cases: dict[str, str]) -> str:
    """From the titles, by name. Our timetables are left out: the class has its own."""
    opening, *sections = re.split(r"^(?=## )", _ours(), flags=re.M)
    listed, numbers, table = rows(), set(map(number_of, chapters)), []
    for name, title in chapters.items():
        link = f"[{title.partition('. ')[2] or title}](chapters/{name}.md)"
        cells = listed[name].text.split("|")[3:6] if name in listed else ["", "", ""]
        cells[1] = ", ".join(x for x in re.findall(r"\d+", cells[1]) if int(x) in numbers)
        cells[2] = ", ".join(x[0] for x in _CASE.finditer(cells[2]) if x[1] in cases)
        table.append(f"| {number_of(name)} | {link} | {' | '.join(map(str.strip, cells))} |")
    placed = set(_CASE.findall("\n".join(table)))
    others = [f"[{title}](cases/{name}.md)" for name, title in cases.items() if name not in placed]
    parts = [
        opening.strip(),
        f"This is the edition for {course}. Chapters have the same numbers as in the whole course.",
        "## Chapters",
        "\n".join(["| | Chapter | The question | Needs | Cases |", "|---" * 5 + "|", *table]),
        f"More cases: {', '.join(others)}." if others else "",
        "A case downloads its data the first time that you run it." if placed else "",
        *re.findall(r"^To look things up.+?\n\n", _ours(), re.M | re.S),
        *(section for section in sections if section.startswith("## Credit")),
    ]
    return "\n\n".join(part.strip() for part in parts if part) + "\n"


def _ours() -> str:
    return (bundled("course") / "contents.md").read_text(encoding="utf-8")
