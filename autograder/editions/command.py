"""`autograder edition`. It imports its work as it runs, so --help is quick."""

from typing import Annotated

import typer

from autograder.course.folder import SETTINGS_FILE, Course
from autograder.course.syllabus import Syllabus
from autograder.wording import counted, printable
from regkit.errors import RegkitError
from regkit.sources.names import named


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
    known = (syllabus := Syllabus(course)).readings()
    lines = [syllabus.copy(known[name]) for name in named(word, known, "The course has no {}")]
    return [*lines, "Edit it, and run `autograder edition`."]


def _list(course: Course, word: str) -> list[str]:
    from autograder.authoring.source import read_source

    known = Syllabus(course).with_exercises()
    sources = [read_source(known[name]) for name in named(word, known, "The course has no {}")]
    return [f"{f'{s.slug}/{x.name}':40} {x.title}" for s in sources for x in s.exercises]
