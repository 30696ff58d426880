"""The commands for the term's grades. Each imports its work as it runs, so --help is quick."""

from pathlib import Path
from typing import Annotated

import typer

from autograder.course.folder import Course
from autograder.term.record_commands import Column, Encoding, Into, Name, Student, To, say


def scores(
    name: Annotated[str, typer.Argument(help="A name for these scores, such as midterm.")],
    file: Annotated[Path, typer.Argument(help="A sheet with ids and scores: CSV, TSV or xlsx.")],
    out_of: Annotated[float | None, typer.Option(min=0, help="The full score.")] = None,
    column: Annotated[str | None, typer.Option(help="The column of scores.")] = None,
    encoding: Encoding = None,
) -> None:
    """Keep the scores of a paper exam, for the term's grades."""
    from autograder.results.paper_scores import import_scores

    say(import_scores(Course.find(), name, file, out_of, column, encoding))


def excuse(
    name: Name,
    student: Student,
    undo: Annotated[bool, typer.Option("--undo", help="Count it again.")] = False,
) -> None:
    """Leave an assignment or an exam out of one student's grade."""
    from autograder.results import paper_scores

    student = paper_scores.excuse(Course.find(), name, student, undo)
    say([f"{name} counts for {student}." if undo else f"{student} is excused from {name}."])


def grades(
    to: To = None,
    missing_as_zero: Annotated[
        bool, typer.Option("--missing-as-zero", help="Count missing work as 0 once it is due.")
    ] = False,
    so_far: Annotated[
        bool, typer.Option("--so-far", help="Leave out the items that have no scores yet.")
    ] = False,
    into: Into = None,
    column: Column = None,
    letters: Annotated[
        bool, typer.Option("--letters", help="Fill that column with letters, not per cents.")
    ] = False,
    encoding: Encoding = None,
) -> None:
    """Work out the term's grades, by the scheme in course.toml."""
    from autograder.results.export import EXPORTS
    from autograder.results.lms_export import fill_in_grades, filled_path
    from autograder.results.term_grades import export_grades, term_grades

    if bool(into) != bool(column) or (not into and (letters or encoding)):
        raise typer.BadParameter("For an LMS, give both --into FILE and --column NAME.")
    course = Course.find()
    term = term_grades(course, missing_as_zero, so_far)
    if into and column:
        to = to or filled_path(course, into)
        lines = fill_in_grades(course, term, into, to, column, letters, encoding)
        say([*term.summary(), *lines, f"Upload {to}"])
    else:
        export_grades(term, to := to or course.root / EXPORTS / "grades.csv")
        say([*term.summary(), f"Wrote {to}"])
