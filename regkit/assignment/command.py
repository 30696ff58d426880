"""`regkit submit`."""

from pathlib import Path
from typing import Annotated

import typer

from regkit.errors import RegkitError


def submit(
    assignment: Annotated[
        Path, typer.Argument(help="The assignment's folder or notebook, such as hw2.")
    ] = Path("."),
    check: Annotated[bool, typer.Option("--check", help="Check it, and hand nothing in.")] = False,
    anyway: Annotated[bool, typer.Option("--anyway", help="Hand it in without the check.")] = False,
) -> None:
    """Check an assignment in a fresh run, then hand it in or make the file to upload."""
    from regkit.assignment.delivery import hand_in, typed_id
    from regkit.assignment.locating import locate
    from regkit.assignment.rehearsal import notebook_at, run_rehearsal

    notebook = notebook_at(locate(assignment))
    student = typed_id(notebook.read_bytes())
    if check or not anyway:
        rehearsal = run_rehearsal(notebook)
        typer.echo(f"{rehearsal}\n")
        if check:
            raise typer.Exit(bool(rehearsal.faults))
        if rehearsal.faults:
            raise RegkitError(
                "Nothing was handed in. Correct these problems and save, or hand it in as it is "
                "with --anyway."
            )
        student = rehearsal.student
    typer.echo(hand_in(notebook, student))
