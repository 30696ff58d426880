"""`autograder build`."""

from pathlib import Path
from typing import Annotated

import typer


def build(
    names: Annotated[
        list[str] | None, typer.Argument(help="Sources to build; all by default.")
    ] = None,
    course: Annotated[Path, typer.Option(help="The folder of sources.")] = Path("course"),
    out: Annotated[Path, typer.Option(help="Where the notebooks go.")] = Path("notebooks"),
) -> None:
    """Generate the learner's notebooks and their keys from the sources, and try the assignments."""
    from autograder.authoring.build import build as build_sources

    failed = 0
    for result in build_sources(course, out, names or ()):
        failed += (is_error := not isinstance(result, Path))
        typer.echo(f"built {result.stem}" if isinstance(result, Path) else result, err=is_error)
    if failed:
        raise typer.Exit(1)
