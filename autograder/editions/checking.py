"""What must hold between the sources of an edition: their links, numbers and prerequisites."""

import posixpath
import re
from collections.abc import Collection, Iterator
from urllib.parse import unquote

from autograder.authoring.skipping import NUMBERED, line_of, words
from autograder.authoring.source import Prose, Source
from autograder.course.syllabus import WHERE
from autograder.editions.contents import rows
from regkit.common.messages import listing, suggestion
from regkit.sources.blocks import SourceError
from regkit.sources.names import number_of

# A link within the course: its words, its file, and any place in that file.
LINK = re.compile(r"\[([^][]*)\]\((?![a-z]+:)([^)\s#]+)(#[^)\s]*)?\)")
_CODE = re.compile(r"(`+).+?\1|(\$+).+?\2", re.DOTALL)


def target(page: str, link: str) -> str:
    """Where a link leads, from the top of the course. A page has no suffix."""
    path = posixpath.normpath(posixpath.join(posixpath.dirname(page), unquote(link)))
    return re.sub(r"\.(md|ipynb)$", "", path)


def link_faults(page: str, source: Source, known: Collection[str]) -> Iterator[SourceError]:
    for text in words(source):
        for link in LINK.finditer(_CODE.sub(lambda code: re.sub(".", " ", code[0]), text)):
            if (wanted := target(page, link[2])) not in known:
                advice = suggestion(wanted, known, "Correct it, or put that file in the course.")
                problem = f"the link to {link[2]} leads nowhere. {advice}"
                yield SourceError(source.path, line_of(text, link.start()), problem)


def numbering_faults(chapters: dict[str, Source]) -> Iterator[SourceError]:
    first: dict[int, Source] = {}
    for name, source in chapters.items():
        if (number := number_of(name)) is None:
            yield SourceError(source.path, 1, f"begin its name with its number: 20-{name}.md, say")
            continue
        if (other := first.setdefault(number, source)) is not source:
            problem = f"{other.slug} is chapter {number} too. Renumber yours, or name one {WHERE}"
            yield SourceError(source.path, 1, problem)
        if number and not source.title.startswith(f"{number}. "):
            yield SourceError(source.path, source.cells[0].line, f"begin the title '# {number}. '")
        for place, (stated, line) in enumerate(_sections(source), 1):
            if stated != f"{number}.{place}":
                yield SourceError(source.path, line, f"number this {number}.{place}, not {stated}")
                break


def reference_faults(source: Source, chapters: dict[str, Source]) -> Iterator[SourceError]:
    """Exercises and sections that a text cites by number, in the edition's chapters."""
    by_number = {str(number_of(name)): chapter for name, chapter in chapters.items()}
    for text in words(source):
        for found in (*NUMBERED.finditer(text), *re.finditer(r"\b[Ss]ection\s(\d+)\.(\d+)", text)):
            if chapter := by_number.get(found[1]):
                there = _sections(chapter) if found[0][0] in "Ss" else chapter.exercises
                if int(found[2]) > len(there):
                    problem = f"there is no {found[0]}: chapter {found[1]} has {len(there)}"
                    yield SourceError(source.path, line_of(text, found.start()), problem)


def advice(chapters: dict[str, Source], assignments: list[Source]) -> Iterator[str]:
    """What rests on something that the class will not have. The instructor may teach it anyway."""
    numbers, ours = {number_of(name) for name in chapters}, rows()
    dropped = {number_of(name) for name in ours if name not in chapters}
    for name in (name for name in chapters if name in ours):
        if missing := [number for number in ours[name].needs if number in dropped]:
            yield f"{name} builds on chapter {listing(missing)}, which is left out."
    sections = {stated for chapter in chapters.values() for stated, _ in _sections(chapter)}
    for source in assignments:
        cited = {x.name: m for x in source.exercises if (m := re.match(r"(\d+)\.\d+", x.section))}
        lost = {name: m[0] for name, m in cited.items() if m[0] not in sections}
        if lost and not any(int(m[1]) in numbers for m in cited.values()):
            yield f"{source.slug} is wholly about chapters that are left out."
        elif lost:
            skips = ", ".join(f'"{source.slug}/{name}"' for name in lost)
            yield (
                f"{source.slug} asks about section {listing(sorted(set(lost.values())), 12)}, "
                f"which students will not have. If you set it, skip {skips}."
            )


def _sections(source: Source) -> list[tuple[str, int]]:
    prose = [cell for cell in source.cells if isinstance(cell, Prose)]
    return [(m[1], cell.line) for cell in prose if (m := re.match(r"## (\d+\.\d+) ", cell.text))]
