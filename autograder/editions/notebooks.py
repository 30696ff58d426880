"""A class's notebooks. Ours are used as they were built; what the instructor changed is built."""

import json
import posixpath
import re
import tempfile
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from pathlib import Path

import nbformat

from autograder.assignments.source import source_of
from autograder.authoring.build import build_source, navigation
from autograder.authoring.notebook import relink
from autograder.authoring.passages import names, of_source
from autograder.authoring.skipping import without
from autograder.authoring.source import Source, read_source
from autograder.authoring.withheld import contents, has_marked_solutions, listing
from autograder.course.folder import SOURCES, Course
from autograder.course.syllabus import WHERE, Syllabus
from autograder.editions import checking
from autograder.editions.contents import contents_page, rows
from regkit.bank.reading import FOLDER as BANK
from regkit.bank.reading import read_bank
from regkit.checks.keyfile import dump_keys, key_path
from regkit.common.class_edition import LEFT_OUT
from regkit.common.folders import write_files
from regkit.common.resources import STATE_FOLDER, bundled
from regkit.errors import RegkitError
from regkit.sources.blocks import SourceError

# The only folders of a course from which anything goes into its edition.
PAGES, DATA, DRILLS = "pages", "data", "drills"
_OPEN = ("chapters", "cases", PAGES, DATA)


@dataclass(frozen=True)
class Notebooks:
    files: dict[str, bytes]
    chapters: list[str]
    cases: list[str]
    # The files of the instructor's that went in, and what they should know.
    own: list[str]
    notes: list[str]


def class_notebooks(course: Course, report: Callable[[str], object]) -> Notebooks:
    syllabus = Syllabus(course)
    skips, chosen, own_pages = syllabus.skips(), syllabus.chapters(), syllabus.sources(PAGES)
    placed = {case for name, row in rows().items() if name in chosen for case in row.cases}
    unneeded = {case for row in rows().values() for case in row.cases} - placed
    whole = {x: syllabus.sources(x) for x in ("chapters", "cases")}
    our_pages = {p.stem: p for p in bundled("course").glob("*.md") if p.stem != "LICENSE"}
    paths = {f"chapters/{name}": path for name, path in chosen.items()} | our_pages | own_pages
    for name, path in whole["cases"].items():
        if (name not in unneeded or not _is_ours(path)) and "" not in skips.get(name, ()):
            paths[f"cases/{name}"] = path
    left_out = {f"{x}/{name}" for x in whole for name in whole[x]} - paths.keys()

    faults: list[RegkitError] = []
    sources = {}
    for page, path in paths.items():
        try:
            source = without(read_source(path), skips.get(path.stem, ()))
            sources[page] = source if _is_ours(path) else with_data(page, source, course)
        except RegkitError as error:
            faults.append(error)
    assignments = []
    for path in sorted((course.root / SOURCES).glob("*.md")):
        try:
            assignments.append(source_of(course, path.stem))
        except RegkitError as error:
            # An assignment that is half written must not hold up the chapters.
            faults += [error] if path.stem in skips else []
    _refuse(faults)
    chapters, cases = (
        {s.slug: s for page, s in sources.items() if page.startswith(f"{x}/")} for x in whole
    )
    data = {
        checking.target(page, name): content
        for page, source in sources.items()
        for name, content in source.files.items()
    }
    faults += checking.numbering_faults(chapters)
    slugs: dict[str, Source] = {}
    for page, source in sources.items():
        if (other := slugs.setdefault(source.slug, source)) is not source:
            faults.append(SourceError(source.path, 1, f"{other.path} has this name. Rename yours"))
        if not _is_ours(source.path):
            faults += checking.link_faults(page, source, {*paths, *left_out, *data})
            faults += checking.reference_faults(source, chapters)
    _refuse(faults)

    files = dict(data)
    with tempfile.TemporaryDirectory() as scratch:
        stage = Path(scratch)
        write_files(stage, {f"{page}.md": path.read_bytes() for page, path in paths.items()})
        if "contents" not in own_pages:
            titles = ({name: s.title for name, s in group.items()} for group in (chapters, cases))
            text = contents_page(course.coursedir.course_id, *titles)
            (stage / "contents.md").write_text(text, encoding="utf-8")
            sources["contents"] = read_source(stage / "contents.md")
        for page, source in sources.items():
            notebook, keys = _built(page, source, source.slug in skips, report)
            links = navigation(stage / f"{page}.md", stage)
            files[f"{page}.ipynb"] = _linked(notebook, page, links, left_out)
            files |= {key_path(Path(), source.slug).as_posix(): keys} if keys else {}

    drills = [p for p in sorted((course.root / DRILLS).glob("[!.]*.md")) if read_bank(p)]
    files |= {f"{STATE_FOLDER}/{BANK}/{path.name}": path.read_bytes() for path in drills}
    own = [path for path in (*paths.values(), *drills) if not _is_ours(path)]
    notes = [
        f"chapters/{name}.md is not among the chapters {WHERE}, so it is left out."
        for name, path in whole["chapters"].items()
        if name not in chosen and not _is_ours(path)
    ]
    return Notebooks(
        files,
        list(chapters),
        list(cases),
        [*(path.relative_to(course.root).as_posix() for path in own), *data],
        [*notes, *checking.advice(chapters, assignments)],
    )


def _is_ours(path: Path) -> bool:
    return bundled("course") in (path.parent, path.parent.parent)


def _refuse(faults: list[RegkitError]) -> None:
    if faults:
        raise RegkitError("\n".join([*map(str, faults), "No edition was made."]))


def with_data(page: str, source: Source, course: Course) -> Source:
    """With the files that it names, by their paths from it."""
    if source.draw or any(exercise.rubric and exercise.section for exercise in source.exercises):
        problem = f"students would get this assignment's answers. Move it to {SOURCES}/"
        raise SourceError(source.path, source.draw.line if source.draw else 1, problem)
    text, files = "\n".join(passage.text for passage in of_source(source)), {}
    for folder in _OPEN:
        root = course.root / folder
        for file in listing(root, [".*", "*.md", "*.ipynb"]):
            place = file if folder == PAGES else f"{folder}/{file}"
            name = posixpath.relpath(f"/{place}", f"/{posixpath.dirname(page)}")
            if names(text, name) and (name in text or not name.startswith("../")):
                if has_marked_solutions(root / file):
                    raise SourceError(source.path, 1, f"this names {name}, which holds solutions")
                files[name] = contents(root, [file])[file]
    return replace(source, files=files)


def _built(
    page: str, source: Source, changed: bool, report: Callable[[str], object]
) -> tuple[str, bytes]:
    """The notebook and its keys."""
    if _is_ours(source.path) and not changed:
        keys = key_path(bundled("notebooks"), source.slug)
        notebook = (bundled("notebooks") / f"{page}.ipynb").read_text(encoding="utf-8")
        return notebook, keys.read_bytes() if keys.is_file() else b""
    if source.exercises:
        report(f"Building {source.slug}")
    built = build_source(source)
    return built.notebook, dump_keys(built.keys).encode() if built.keys else b""


def _linked(notebook: str, page: str, links: str, left_out: Collection[str]) -> bytes:
    """With links to its new neighbours, and none to what is left out."""

    def mended(link: re.Match[str]) -> str:
        gone = checking.target(page, link[2]) in left_out
        return link[1] + LEFT_OUT if gone else link[0]

    stored = json.loads(notebook)
    cells = [cell for cell in stored["cells"] if cell["id"] != "navigation"]
    if links:
        cells.append(nbformat.v4.new_markdown_cell(f"---\n\n{relink(links)}", id="navigation"))
    for cell in (cell for cell in cells if cell["cell_type"] == "markdown"):
        cell["source"] = checking.LINK.sub(mended, "".join(cell["source"])).splitlines(True)
    text = json.dumps(stored | {"cells": cells}, indent=1, sort_keys=True, ensure_ascii=False)
    return f"{text}\n".encode()
