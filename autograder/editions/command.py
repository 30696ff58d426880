"""`autograder edition`. It imports its work as it runs, so --help is quick."""

from typing import Annotated

import typer

from autograder.course.folder import SETTINGS_FILE, SOURCES, Course
from autograder.course.syllabus import Syllabus, named
from autograder.wording import counted, printable
from regkit.common.saving import write_whole
from regkit.errors import RegkitError


def edition(
    copy: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Only copy one of our chapters or cases here, to edit."),
    ] = None,
    names: Annotated[
        str | None,
        typer.Option("--list", metavar="NAME", help="Only list what can be skipped in NAME."),
    ] = None,
) -> None:
    """Make handouts/edition.zip, the one file that your students install."""
    course = Course.find()
    if not course.settings:
        raise RegkitError(f"An edition needs {SETTINGS_FILE}. Make a course: `autograder init`.")
    lines = _copy(course, copy) if copy else _list(course, names) if names else _make(course)
    typer.echo("\n".join(map(printable, lines)))


def _make(course: Course) -> list[str]:
    from autograder.editions.handout import handout_path, make_edition, posted_path

    made = make_edition(course, typer.echo)
    size = f"{counted(len(made.chapters), 'chapter')} and {counted(len(made.cases), 'case')}"
    lines = [f"Made {handout_path(course)}, with {size}."]
    if dropped := sorted(Syllabus(course).dropped()):
        lines.append(f"Left out: {', '.join(dropped)}.")
    if made.own:
        lines += ["From your folder, students get:", *(f"  {file}" for file in made.own)]
    lines += [f"Note: {note}" for note in made.notes]
    lines.append("Students run: pip install --prefer-binary edition.zip, and then: regkit lab")
    if posted := posted_path(course):
        lines.append(f"On this machine, they get it from {posted} when JupyterLab next starts.")
    return lines


def _copy(course: Course, word: str) -> list[str]:
    syllabus, lines = Syllabus(course), []
    known = syllabus.sources("chapters") | syllabus.sources("cases")
    for path in (known[name] for name in named(word, known)):
        own = course.root / path.parent.name / path.name
        if not (had := own.exists()):
            write_whole(own, path.read_bytes())
        lines.append(f"{'You already have' if had else 'Made'} {own.relative_to(course.root)}.")
    return [*lines, "Edit it, and run `autograder edition`."]


def _list(course: Course, word: str) -> list[str]:
    from autograder.authoring.source import read_source

    syllabus = Syllabus(course)
    known = syllabus.sources("chapters") | syllabus.sources("cases")
    known |= {path.stem: path for path in (course.root / SOURCES).glob("*.md")}
    sources = [read_source(known[name]) for name in named(word, known)]
    return [f"{f'{s.slug}/{x.name}':40} {x.title}" for s in sources for x in s.exercises]
