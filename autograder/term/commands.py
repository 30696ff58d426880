"""The commands of the assignment cycle. Each imports its work as it runs, so --help is quick."""

import os
import shlex
import stat
from pathlib import Path
from typing import Annotated

import typer

from autograder.course.exchange import exchange_root
from autograder.course.folder import Course
from autograder.term.record_commands import Encoding, Name
from autograder.wording import counted, listed, printable


def _typed(path: Path) -> str:
    """A path as it must be typed in a terminal."""
    return f'"{path}"' if os.name == "nt" else shlex.quote(str(path))


def init(
    folder: Annotated[Path, typer.Argument(help="A new folder for the course.")],
    timezone: Annotated[str, typer.Option(help="For deadlines: America/Chicago, say.")] = "UTC",
    exchange: Annotated[
        Path | None,
        typer.Option(help="On a shared machine, a folder that students can reach."),
    ] = None,
    course_id: Annotated[
        str | None, typer.Option("--id", help="The course's name; the folder's by default.")
    ] = None,
) -> None:
    """Make a new course, with its own secret."""
    from autograder.term.creating import bundled_assignments, create_course

    create_course(folder, exchange, timezone, course_id)
    names = ", ".join(path.stem for path in bundled_assignments())
    typer.echo(f"Made the course {folder}, with {names}. Keep it private, and back it up.")
    typer.echo(f"Next: cd {_typed(folder)}, then `autograder roster FILE` with your class list.")
    typer.echo("`autograder edition` makes the one file that your students install.")


def release(name: Name) -> None:
    """Give an assignment out. Run it again after a change: students keep their data."""
    from autograder.assignments.assignment import open_assignment
    from autograder.assignments.generating import inventory
    from autograder.assignments.release import release as release_assignment

    course = Course.find()
    released = release_assignment(course, name)
    if released.students is None:
        typer.echo(f"Released {name}.")
    elif released.students:
        size, new = counted(len(released.students), "student"), len(released.new)
        typer.echo(f"Released {name}, with data for {size} ({new} new).")
    else:
        typer.echo(f"Released {name}. Nobody has data until you run `autograder roster FILE`.")
    typer.echo("\n".join(map(printable, inventory(released.files, released.withheld))))
    typer.echo(f"For an LMS, upload {open_assignment(course, name).handout_path}")
    if (exchange := exchange_root(course)) and not exchange.is_relative_to(course.root):
        typer.echo(f"On this machine, students run: regkit lab --exchange {_typed(exchange)}")
        if closed := [f for f in exchange.parents if not f.stat().st_mode & stat.S_IXOTH]:
            typer.echo(f"Check that they can get there: {closed[-1]} is not open to every account.")


def collect(
    name: Name,
    download: Annotated[
        Path | None, typer.Argument(help="The zip or folder from your LMS; else the exchange.")
    ] = None,
    worksheet: Annotated[
        Path | None, typer.Option(help="Moodle's grading worksheet, which says who was late.")
    ] = None,
    encoding: Encoding = None,
) -> None:
    """Take in each student's latest submission."""
    from autograder.collection.download import collect_archive
    from autograder.collection.exchange import collect_exchange

    course = Course.find()
    if download or worksheet:
        found = collect_archive(course, name, download, worksheet, encoding)
    else:
        found = collect_exchange(course, name)
    counts = f"{len(found.new)} new, {len(found.updated)} newer, {len(found.unchanged)} as before"
    typer.echo("\n".join([f"Collected {name}: {counts}.", *map(printable, found.notes)]))
    if found.new or found.updated or found.unchanged:
        typer.echo(f"Next: autograder grade {name}")
    elif not (download or worksheet):
        typer.echo(f"For work handed in to an LMS: autograder collect {name} DOWNLOAD.zip")


def mark(
    name: Annotated[str, typer.Argument(help="The assignment to begin at.")] = "",
    question: Annotated[str, typer.Argument(help="Its question to begin at.")] = "",
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="As last time by default; 0 is any.")
    ] = None,
    ip: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Only print the address.")
    ] = False,
) -> None:
    """Open the marking desk: mark written answers, settle held work, and regrade."""
    from autograder.marking.server import serve

    serve(Course.find(), name, question, ip, port, browser=not no_browser)


def formgrader(
    options: Annotated[
        list[str] | None, typer.Argument(help="After --, options for Jupyter.")
    ] = None,
) -> None:
    """Open JupyterLab in the course. There, choose Nbgrader > Formgrader."""
    from regkit.workspace.lab import open_lab

    course = Course.find()
    # Formgrader reads the configuration of the folder that it starts in.
    os.chdir(course.root)
    open_lab(course.root, options or [], start="/lab")


def feedback(
    name: Name,
    unfinished: Annotated[
        bool, typer.Option("--unfinished", help="Also return work that is not fully marked.")
    ] = False,
    close: Annotated[
        bool, typer.Option("--close", help="Take no more work, and show the right answers.")
    ] = False,
) -> None:
    """Write each student's page of feedback, and return it."""
    from autograder.feedback.returning import return_feedback

    course = Course.find()
    result = return_feedback(course, name, unfinished, close)
    typer.echo(f"Wrote feedback for {counted(len(result.written), 'student')}.")
    if result.closed is not None:
        later = f"Once nobody may hand in any more: autograder feedback {name} --close"
        shown = "It shows the right answers, so work collected from now on is held for a look."
        typer.echo(shown if result.closed else f"It leaves out the right answers. {later}")
    if result.through_exchange:
        typer.echo(f"{len(result.through_exchange)} can fetch it in the Assignment List.")
    if result.archive:
        typer.echo(f"For an LMS, the pages are in {result.archive}")
    if result.held:
        typer.echo("\n".join(listed(result.held, "Held back, ")))
        typer.echo(f"`autograder status {name}` says what they wait for. See also --unfinished.")


def hub(
    folder: Annotated[Path, typer.Argument(help="Where to put it, outside the course.")],
) -> None:
    """Write a JupyterHub configuration for this course."""
    from autograder.term.hub import write_hub

    typer.echo("\n".join(write_hub(Course.find(), folder)))


def demo(
    folder: Annotated[Path, typer.Argument(help="A new folder for the simulated course.")],
    students: Annotated[int, typer.Option(min=1, max=5000, help="The size of the class.")] = 10,
    assignment: Annotated[str, typer.Option(help="The assignment that they do.")] = "hw2",
) -> None:
    """Take a simulated class through the cycle. It prints the scores."""
    from autograder.term.demo import run_demo

    run_demo(folder, students, assignment, typer.echo)


def study(
    assignment: Annotated[str, typer.Argument(help="Such as hw2, or the path of a source.")],
    answers: Annotated[
        bool, typer.Option("--answers", help="Show the right answers in the feedback.")
    ] = False,
) -> None:
    """Set yourself an assignment, or grade it. The first run puts it in this folder."""
    from autograder.term.study import study as study_alone

    typer.echo(study_alone(assignment, Path.cwd(), answers))
