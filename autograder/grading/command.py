"""`autograder grade`."""

from typing import Annotated, Any

import typer

from regkit.errors import RegkitError


def _option(words: str, metavar: str | None = None, name: str | None = None) -> Any:
    return typer.Option(*filter(None, [name]), help=words, metavar=metavar, show_default=False)


def grade(
    name: Annotated[str, typer.Argument(help="The assignment, such as hw1.")],
    student: Annotated[list[str] | None, _option("Only this student; repeatable.", "ID")] = None,
    force: Annotated[bool, _option("Grade unchanged work again too.", name="--force")] = False,
    jobs: Annotated[
        int | None, typer.Option(min=1, help="How many to grade at once; by default, one a core.")
    ] = None,
    cap: Annotated[
        list[str] | None,
        _option(
            "Change a cap: cell_seconds, notebook_seconds, memory_mb, processes, disk_mb or "
            "output_mb; repeatable.",
            "NAME=NUMBER",
        ),
    ] = None,
    readable: Annotated[
        list[str] | None, _option("Let students' code read this path; repeatable.", "PATH")
    ] = None,
    scheduler: Annotated[
        str | None, _option("Run the notebooks on this dask cluster.", "ADDRESS")
    ] = None,
    unconfined: Annotated[
        bool, _option("Run students' code with all your own rights.", name="--unconfined")
    ] = False,
) -> None:
    """Run and score the collected notebooks. Unchanged work is skipped."""
    from autograder.course.folder import Course
    from autograder.grading.batch import grade_assignment

    summary = grade_assignment(
        Course.find(),
        name.rstrip("/\\"),
        student or (),
        force=force,
        unconfined=unconfined,
        scheduler=scheduler,
        jobs=jobs,
        caps=dict(map(_cap, cap or ())),
        readable=readable or (),
    )
    typer.echo(str(summary))
    summary.raise_failures()


def _cap(text: str) -> tuple[str, float]:
    name, _, number = text.partition("=")
    try:
        return name.strip().replace("-", "_"), float(number)
    except ValueError:
        raise RegkitError(f"Write a cap as in --cap cell_seconds=60, not {text!r}.") from None
