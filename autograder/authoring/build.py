"""Generate notebooks/ from course/."""

import os
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import matplotlib
import numpy as np
from threadpoolctl import threadpool_limits

from autograder.authoring.notebook import Built, build_notebook
from autograder.authoring.passages import names as mentions
from autograder.authoring.passages import of_source
from autograder.authoring.prompts import own_prompts
from autograder.authoring.solving import draw_tables, solve
from autograder.authoring.source import Prose, Source, own_files, read_source
from autograder.authoring.withheld import listing, with_files
from regkit.assignment.tables import pack
from regkit.checks.keyfile import dump_keys, key_path
from regkit.common.resources import STATE_FOLDER
from regkit.common.saving import together
from regkit.errors import RegkitError
from regkit.sources.blocks import Directive, SourceError
from regkit.sources.evaluating import QUOTED
from regkit.workspace.folder import RECORD_FILE


def source_paths(course: Path) -> list[Path]:
    """Every source: the pages at the top, then the cases, chapters and assignments."""
    folders = (course, course / "cases", course / "chapters", course / "assignments")
    paths = [path for folder in folders for path in sorted(folder.glob("*.md"))]
    return [path for path in paths if path.stem not in ("LICENSE", "README")]


def notebook_path(path: Path, course: Path, notebooks: Path) -> Path:
    return notebooks / path.relative_to(course).with_suffix(".ipynb")


def build(course: Path, notebooks: Path, names: Sequence[str] = ()) -> Iterator[Path | RegkitError]:
    """Build the named sources, or all; yield each source that is done, or its error."""
    if data := os.environ.get("REGKIT_DATA"):
        # The sources' code runs in another folder.
        os.environ["REGKIT_DATA"] = os.path.abspath(data)
    paths = source_paths(course)
    if not paths:
        raise RegkitError(f"There are no sources in {course}. Run this beside the course folder.")
    slugs = [path.stem for path in paths]
    if twice := {slug for slug in slugs if slugs.count(slug) > 1}:
        raise RegkitError(f"Two sources are named {min(twice)}.md. Rename one.")
    wanted = {Path(name).stem for name in names} or set(slugs)
    if unknown := wanted - set(slugs):
        raise RegkitError(f"There is no {min(unknown)}.md in {course}.")
    # From now on `regkit lab` must leave this folder as it is.
    (notebooks / STATE_FOLDER / RECORD_FILE).unlink(missing_ok=True)
    chosen = [path for path in paths if path.stem in wanted]
    job = partial(_build_and_write, course=course, notebooks=notebooks)
    if len(chosen) < 4:
        yield from map(job, chosen)
    else:
        with ProcessPoolExecutor(
            min(os.cpu_count() or 1, 8), initializer=threadpool_limits, initargs=(1,)
        ) as pool:
            yield from pool.map(job, chosen)


def build_source(source: Source, links: str = "", nearby: bool = True) -> Built:
    matplotlib.use("Agg")
    for part in (part for x in source.exercises for part in x.own if isinstance(part, Directive)):
        problem = f"{{{part.name}}} is for assignments and the bank; here, use a {{code-cell}}"
        raise SourceError(source.path, part.line, problem)
    with matplotlib.rc_context():
        return build_notebook(source, links, nearby)


def _page_files(path: Path, course: Path, notebooks: Path) -> dict[str, bytes]:
    """The files that a page names, by their paths from it: the course's, else the notebooks'."""
    text = "\n".join(p.text for p in of_source(read_source(path)))
    files = {}
    for root in notebooks, course:
        here = root / path.parent.relative_to(course)
        for file in listing(root, [".*", "*.md", "*.ipynb", "assignments", "source", "site"]):
            name = Path(os.path.relpath(root / file, here)).as_posix()
            if mentions(text, name) and (name in text or not name.startswith("../")):
                files[name] = (root / file).read_bytes()
    return files


def vet_assignment(source: Source) -> None:
    """Try an assignment on one simulated student's data."""
    for cell in source.cells:
        if isinstance(cell, Prose) and QUOTED.search(cell.text):
            problem = "all students share this text; move the {eval} into an exercise's prompt"
            raise SourceError(source.path, cell.line, problem)
    for exercise in source.exercises:
        if exercise.kind == "written" and not exercise.rubric:
            problem = (
                "a written answer needs a {rubric}. Add one, with lines such as '- 2: Gives units.'"
            )
            raise SourceError(source.path, exercise.line, problem)
    matplotlib.use("Agg")
    tables = draw_tables(source, np.random.default_rng(0))[0]
    own_prompts(source, pack(tables))
    solve(source, tables)


def _build_and_write(path: Path, course: Path, notebooks: Path) -> Path | RegkitError:
    try:
        if path.parent == course / "assignments":
            vet_assignment(with_files(read_source(path), own_files(path)))
            return path
        files = _page_files(path, course, notebooks)
        built = build_source(replace(read_source(path), files=files), navigation(path, course))
    except RegkitError as error:
        return error
    target = notebook_path(path, course, notebooks)
    with together() as batch:
        batch.write(target, built.notebook.encode())
        if built.keys:
            batch.write(key_path(notebooks, path.stem), dump_keys(built.keys).encode())
        for name, content in files.items():
            batch.renew(Path(os.path.normpath(target.parent / name)), content)
    return path


def navigation(path: Path, course: Path) -> str:
    def link(other: Path, words: str) -> str:
        title = re.search(r"^# (.+)", other.read_text(encoding="utf-8-sig"), re.MULTILINE)
        address = Path(os.path.relpath(other, path.parent)).as_posix()
        return f"[{words.format(title[1] if title else other.stem)}]({address})"

    contents = course / "contents.md"
    order = contents.read_text(encoding="utf-8-sig") if contents.exists() else ""
    series = sorted(path.parent.glob("*.md")) if path.parent != course else [path]
    series.sort(key=lambda other: len(order.partition(f"/{other.name}")[0]))
    place = series.index(path)
    links = [link(other, "← {}") for other in series[:place][-1:]]
    if contents.exists() and contents != path:
        links.append(link(contents, "Contents"))
    links += [link(other, "{} →") for other in series[place + 1 : place + 2]]
    return " · ".join(links)
