"""The commands of this package. Each imports its work when it runs, to keep --help quick."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from autograder.course.folder import Course
from autograder.wording import counted, figure, printable
from regkit.common.messages import listing

Name = Annotated[str, typer.Argument(help="The assignment, such as hw1.")]
AnyName = Annotated[str | None, typer.Argument(help="The assignment; all of them if left out.")]
Student = Annotated[str, typer.Argument(help="The student's id or email.")]
To = Annotated[Path | None, typer.Option(help="The file to write: .csv or .xlsx.")]
Into = Annotated[Path | None, typer.Option(help="Your LMS's gradebook download.")]
Column = Annotated[str | None, typer.Option(help="Its column for these scores.")]
Encoding = Annotated[
    str | None, typer.Option(help="The table's encoding, such as cp1250, if it is not UTF-8.")
]


def roster(
    file: Annotated[Path | None, typer.Argument(help="A class list: CSV, TSV or xlsx.")] = None,
    id_column: Annotated[str | None, typer.Option(help="The column of students' ids.")] = None,
    encoding: Encoding = None,
) -> None:
    """Add the students in a class list, or show the roster."""
    from autograder.assignments.release import refresh
    from autograder.course.people import Directory
    from autograder.lms.roster import import_roster

    course = Course.find()
    if file:
        say(import_roster(course, file, id_column, encoding).summary())
        if names := refresh(course):
            say([f"Brought the release of {', '.join(names)} up to date."])
    else:
        people = Directory.of(course).people.values()
        say(f"{p.id}\t{p.first_name} {p.last_name}\t{p.email}" for p in people)
        say([f"{counted(len(people), 'student')} on the roster."])


def due(
    name: AnyName = None,
    when: Annotated[
        list[str] | None, typer.Argument(help='Such as "2027-03-05 17:00", or "none".')
    ] = None,
) -> None:
    """Set an assignment's deadline, or show deadlines and extensions."""
    from autograder.assignments.assignment import open_assignment
    from autograder.assignments.release import set_due
    from autograder.course.deadlines import deadline_text, due_dates
    from autograder.course.records import read_records

    course = Course.find()
    if name and when:
        set_due(course, name, " ".join(when))
    for each in [name] if name else due_dates(course):
        say([f"{each}: {deadline_text(course, each)}"])
        extended = read_records(course).extensions.get(each, {})
        say(f"  {student}: {deadline_text(course, each, student)}" for student in extended)
    if name and when and open_assignment(course, name).needs_renewing():
        say([f"Brought the release of {name} up to date."])


def extend(
    name: Name,
    student: Student,
    until: Annotated[list[str], typer.Argument(help='A date, a span such as "2 days", or "none".')],
) -> None:
    """Give one student longer, before or after they hand in."""
    from autograder.course import deadlines

    course = Course.find()
    moment = deadlines.extend(course, name, student, " ".join(until))
    say([f"{name} is due from {student} by {deadlines.local_text(course, moment)}."])
    say(["Tell them so: extensions are private, and notebooks show the class's deadline."])


def accept(
    name: Name,
    student: Annotated[str | None, typer.Argument(help="The student's id or email.")] = None,
    score: Annotated[float | None, typer.Option(help="Give this final score instead.")] = None,
    days_late: Annotated[int | None, typer.Option(min=0, help="Count it this late.")] = None,
    everyone: Annotated[
        bool, typer.Option("--all", help="Settle everyone whose lateness is in doubt.")
    ] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Take back what you accepted.")] = False,
) -> None:
    """Let a score that needs a look stand, or set a score or lateness by hand."""
    from autograder.results import accepting

    if everyone == bool(student) or (everyone and (undo or score is not None)):
        raise typer.BadParameter("Name one student, or give --all. --score and --undo are for one.")
    if not student:
        settled, left = accepting.accept_times(Course.find(), name, days_late)
        say([f"{name}: settled the lateness of {counted(len(settled), 'student')}."])
        if left:
            say([f"Still in doubt: {listing(left)}. `autograder status {name}` says why."])
        return
    if undo:
        now = accepting.withdraw_ruling(Course.find(), name, student)
    else:
        now = accepting.accept(Course.find(), name, student, score, days_late)
    waiting = f"{now.state} ({printable(now.note)})" if now.note else now.state
    result = waiting if now.score is None else figure(now.score)
    say([f"{name}, {now.person.id}: {result}."])


def export(
    name: AnyName = None,
    to: To = None,
    into: Into = None,
    column: Column = None,
    scale: Annotated[
        bool, typer.Option("--scale", help="Rescale to that column's points.")
    ] = False,
    out_of: Annotated[
        float | None, typer.Option(min=0, help="Those points, if the file does not say.")
    ] = None,
    encoding: Encoding = None,
) -> None:
    """Write the scores, or fill them into a download from your LMS."""
    from autograder.results.export import EXPORTS, export_scores, left_empty
    from autograder.results.lms_export import fill_in, filled_path

    course = Course.find()
    if into:
        to = to or filled_path(course, into)
        say([*fill_in(course, name, into, to, column, scale, out_of, encoding), f"Upload {to}"])
    elif column or scale or out_of or encoding:
        raise typer.BadParameter("--column, --scale, --out-of and --encoding go with --into FILE.")
    else:
        to = to or course.root / EXPORTS / f"{name or 'scores'}.csv"
        tables = export_scores(course, name, to)
        say([*(line for table in tables for line in left_empty(table)), f"Wrote {to}"])


def status(name: AnyName = None) -> None:
    """Show what is left to do, and the next command."""
    from autograder.results.status import status_lines

    say(status_lines(Course.find(), name))


def report(
    name: Name, to: Annotated[Path | None, typer.Option(help="The HTML file to write.")] = None
) -> None:
    """Write a page on how the class did, and what to teach again."""
    from autograder.results.export import EXPORTS
    from autograder.results.report import write_report

    course = Course.find()
    to = to or course.root / EXPORTS / f"{name}-report.html"
    write_report(course, name, to)
    say([f"Wrote {to}"])


def say(lines: Iterable[str]) -> None:
    for line in lines:
        typer.echo(line)
