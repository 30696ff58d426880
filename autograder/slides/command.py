"""`autograder slides`. It imports its work as it runs, so --help is quick."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from autograder.course.folder import Course
from autograder.course.syllabus import Syllabus
from autograder.wording import counted, printable
from regkit.common.resources import bundled
from regkit.errors import RegkitError


def slides(
    names: Annotated[
        list[str] | None, typer.Argument(help="Decks, such as 4 or workshop. All by default.")
    ] = None,
    copy: Annotated[
        bool, typer.Option("--copy", help="Only copy their sources into slides/, to edit.")
    ] = False,
) -> None:
    """Make slides/: for each chapter a notebook to present, a page to read, and your notes."""
    from autograder.slides.making import FOLDER, decks_named, make_deck

    syllabus, failed = Syllabus(_course()), False
    paths = decks_named(syllabus, names or [])
    if copy:
        for path in paths:
            typer.echo(f"{syllabus.copy(path)} Edit it, and run `autograder slides {path.stem}`.")
        return
    for path in paths:
        try:
            screens, kept = make_deck(path, syllabus)
        except RegkitError as error:
            typer.echo(error, err=True)
            if path.parent.parent == bundled("course"):
                advice = f"To edit this deck, run `autograder slides {path.stem} --copy`."
                typer.echo(f"  {advice}", err=True)
            failed = True
            continue
        size = f"{counted(len(screens), 'slide')}, {sum(s.minutes for s in screens):g} minutes"
        typer.echo(printable(f"{FOLDER}/{path.stem}.ipynb: {size}"))
        if kept:
            typer.echo(printable(f"  You had edited that notebook. Your copy is now {kept.name}."))
    if not find_spec("jupyterlab_slideshow"):
        typer.echo("To present them, first run: pip install jupyterlab-slideshow")
    if failed:
        raise typer.Exit(1)


def _course() -> Course:
    """A workshop's teacher needs no course folder."""
    try:
        return Course.find()
    except RegkitError:
        return Course(Path.cwd())
