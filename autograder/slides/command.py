"""`autograder slides`. It imports its work as it runs, so --help is quick."""

from pathlib import Path
from typing import Annotated

import typer

from autograder.course.folder import Course
from autograder.course.syllabus import Syllabus
from regkit.errors import RegkitError


def slides(
    names: Annotated[
        list[str] | None, typer.Argument(help="Decks, such as 4 or workshop. All yours by default.")
    ] = None,
) -> None:
    """Make slides/: for each chapter a notebook to present, a page to read, and your notes."""
    from autograder.slides.making import FOLDER, make_deck, material_of, sources_in
    from regkit.bank.reading import chapters_named

    root = Path.cwd()
    decks, material, failed = sources_in(root, FOLDER), material_of(root), False
    if not decks:
        raise RegkitError("A class's edition holds no slides. Run this with your own regkit.")
    taught = [name for name in decks if name not in Syllabus(Course(root)).dropped()]
    for name in [found for word in names or taught for found in chapters_named(decks, word)]:
        try:
            screens, kept = make_deck(decks[name], material, root / FOLDER)
        except RegkitError as error:
            typer.echo(error, err=True)
            failed = True
            continue
        minutes = sum(screen.minutes for screen in screens)
        typer.echo(f"{FOLDER}/{name}.ipynb: {len(screens)} slides, {minutes:g} minutes")
        if kept:
            typer.echo(f"  You had edited that notebook. Your copy is now {kept.name}.")
    if failed:
        raise typer.Exit(1)
