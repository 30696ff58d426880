"""`autograder bank` and `autograder exam`. Each imports its work as it runs, so --help is quick."""

from pathlib import Path
from typing import Annotated

import typer

from autograder.course.folder import Course
from autograder.wording import printable
from regkit.errors import RegkitError


def exam(
    name: Annotated[str, typer.Argument(help="A name for the exam, such as midterm.")],
    chapters: Annotated[
        str | None, typer.Option(help="What it covers, such as 1-8, or 2,5,4/remedy.")
    ] = None,
    without: Annotated[str | None, typer.Option(help="Chapters or questions to leave out.")] = None,
    questions: Annotated[
        int | None, typer.Option(min=1, help="How many questions; 20 by default.")
    ] = None,
    versions: Annotated[
        int | None, typer.Option(min=1, max=26, help="How many versions; 3 by default.")
    ] = None,
    about: Annotated[
        str | None, typer.Option(help="Ask each student about their work on this assignment.")
    ] = None,
) -> None:
    """Make papers to print, their keys, and a sheet for the scores, in exams/NAME/."""
    from autograder.exams.making import exam_about, exam_from_bank

    course = Course.find()
    if not about:
        lines = exam_from_bank(course, name, chapters, without, questions, versions)
    elif chapters or without or questions or versions:
        raise typer.BadParameter("--about takes no other option.")
    else:
        lines = exam_about(course, name, about)
    typer.echo("\n".join(map(printable, lines)))


def bank(
    names: Annotated[
        list[str] | None,
        typer.Argument(help="Chapters (4, 04-leverage), or questions (4/cooks). All by default."),
    ] = None,
    draws: Annotated[int, typer.Option(min=1, help="How often to draw each question.")] = 200,
    pages: Annotated[
        Path | None, typer.Option(help="Also write paper.html and key.html in this folder.")
    ] = None,
    copies: Annotated[int, typer.Option(min=1, max=26, help="Draws of each on those pages.")] = 2,
) -> None:
    """Check that each question of the bank has one clear right answer, and show it as printed."""
    import numpy as np

    from autograder.authoring.running import unattended
    from autograder.exams.checking import check_question
    from autograder.exams.printing import Item, Paper, page
    from regkit.bank.drawing import draw
    from regkit.bank.reading import FOLDER, bank_files, select
    from regkit.common.saving import write_whole

    questions = select(bank_files(Path("course", FOLDER), Path(FOLDER)), names or ())
    sound = []
    for question in questions:
        try:
            advice = check_question(question, draws)
        except RegkitError as error:
            typer.echo(error, err=True)
        else:
            sound.append(question)
            typer.echo("; but ".join([f"{question.label}: {draws} clear draws", *advice]))
    if pages and sound:
        with unattended():
            rng = np.random.default_rng()
            items = [Item.of(draw(question, rng)) for question in sound for _ in range(copies)]
        for name, keys in ("paper.html", False), ("key.html", True):
            write_whole(pages / name, page([Paper("Question bank", "Preview", items)], keys))
        typer.echo(f"Wrote {pages / 'paper.html'} and {pages / 'key.html'}")
    if len(sound) < len(questions):
        raise typer.Exit(1)
