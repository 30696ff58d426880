"""The learner's command line."""

import os
from pathlib import Path
from typing import Annotated

import typer

from regkit.assignment.command import submit
from regkit.assignment.jupyter_settings import prepare_lab
from regkit.checks.progress import standings
from regkit.common import terminal
from regkit.common.resources import STATE_FOLDER, enclosing_workspace
from regkit.errors import RegkitError
from regkit.workspace.folder import RECORD_FILE
from regkit.workspace.in_class import update_course
from regkit.workspace.lab import open_lab

DEFAULT_FOLDER = Path("my-course")

app = typer.Typer(
    help="An interactive regression course in Jupyter.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
Folder = Annotated[
    Path | None,
    typer.Argument(help=f"Your folder of notebooks: the one you are in, or {DEFAULT_FOLDER}."),
]
Edition = Annotated[
    Path | None, typer.Option(help="The edition.zip from your instructor; it is remembered.")
]


def _chosen(folder: Path | None) -> Path:
    # JupyterLab's terminal can start outside the folder that JupyterLab shows.
    shown = Path(os.environ.get("JUPYTER_SERVER_ROOT", "."))
    return folder or enclosing_workspace() or enclosing_workspace(shown) or DEFAULT_FOLDER


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def lab(
    context: typer.Context,
    folder: Folder = None,
    exchange: Annotated[
        Path | None, typer.Option(help="Your class's exchange folder; it is remembered.")
    ] = None,
    edition: Edition = None,
) -> None:
    """Open the course in JupyterLab. Further options, such as --port=8890, go to Jupyter."""
    options = context.args
    if folder and str(folder).startswith("-"):
        folder, options = None, [str(folder), *options]
    init(folder, edition)
    prepare_lab(_chosen(folder), exchange)
    open_lab(_chosen(folder), options)


@app.command()
def init(folder: Folder = None, edition: Edition = None) -> None:
    """Copy the notebooks to a folder. Notebooks that you have changed are never overwritten."""
    changes, notes = update_course(_chosen(folder), edition)
    if changes.foreign:
        typer.echo(f"{_chosen(folder)} holds a course that was handed to you. It is left as it is.")
        return
    added, updated = len(changes.added), len(changes.updated)
    typer.echo(f"The course is in {_chosen(folder)} ({added} notebooks added, {updated} updated).")
    for note in notes:
        typer.echo(note)
    for path in changes.offered:
        typer.echo(f"A new version of a file that you changed is beside yours: {path}")
    for path in changes.removed:
        typer.echo(f"Removed, because it has left the course and you never changed it: {path}")


@app.command()
def progress(folder: Folder = None) -> None:
    """Show the exercises that you have passed."""
    rows = standings(_chosen(folder))
    below = [path.parents[1] for path in sorted(Path().glob(f"*/{STATE_FOLDER}/{RECORD_FILE}"))]
    if not rows and not folder and len(below) == 1:
        rows = standings(below[0])
    if not rows:
        example = " or ".join(f'`regkit progress "{path}"`' for path in below or [Path("FOLDER")])
        raise RegkitError(f"{folder or Path.cwd()} holds no course. Name your folder: {example}.")
    width = max(len(row.notebook) for row in rows)
    for row in rows:
        bar = ("#" * (10 * row.passed // row.exercises)).ljust(10, ".")
        still_open = f"  tried, not yet passed: {', '.join(row.open)}" if row.open else ""
        typer.echo(f"{row.notebook:{width}}  {bar} {row.passed:2} of {row.exercises:2}{still_open}")
    passed, exercises = sum(r.passed for r in rows), sum(r.exercises for r in rows)
    typer.echo(f"{passed} of {exercises} exercises passed.")


app.command()(submit)


@app.command()
def doctor() -> None:
    """Find what is wrong with this installation."""
    from regkit.workspace.doctor import examine

    findings = examine()
    for subject, faults in findings.items():
        typer.echo(f"{subject}: {'FAULT' if faults else 'no fault found'}")
        for fault in faults:
            typer.echo(f"  {fault.cause}\n  Remedy: {fault.remedy}")
    if any(findings.values()):
        raise typer.Exit(1)


def main() -> None:
    terminal.run(app)
