"""`make site`: build the site from a checkout."""

import shutil
import tempfile
from collections.abc import Container
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import typer
from sphinx.cmd.build import build_main

from autograder.site.pages import reference_page, write_page
from regkit.common import terminal
from regkit.errors import RegkitError


def build_site(project: Path, out: Path, execute: Container[str] | None = None) -> None:
    """Build from the notebooks, which hold no assignment. `execute` limits which are run."""
    notebooks = project / "notebooks"
    paths = [*notebooks.glob("*.ipynb"), *notebooks.glob("[!.]*/*.ipynb")]
    names = [path.relative_to(notebooks) for path in paths]
    with tempfile.TemporaryDirectory() as scratch:
        pages = Path(scratch, "pages")
        shutil.copytree(project / "course" / "site", pages)
        shutil.copytree(project / "docs", pages / "docs")
        shutil.copy(project / "CHANGELOG.md", pages)
        shutil.copy(project / "course" / "LICENSE.md", pages)
        (pages / "docs" / "api.md").write_text(reference_page(), encoding="utf-8")
        run = [name for name in names if execute is None or name.stem in execute]
        for name in set(names) - set(run):
            write_page(name, notebooks, pages, execute=False)
        # A new process for each notebook, as each has a kernel of its own.
        with ProcessPoolExecutor(max_tasks_per_child=1) as pool:
            for job in [pool.submit(write_page, name, notebooks, pages, True) for name in run]:
                job.result()
        # MyST-NB leaves a working folder beside the one that it builds in.
        built = Path(scratch, "site")
        if build_main(["-q", "-W", "-d", f"{scratch}/trees", str(pages), str(built)]):
            raise RegkitError("Sphinx reported the faults above. Mend them and build again.")
        shutil.copytree(built, out, dirs_exist_ok=True)
    for name in names:
        (out / "_notebooks" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(notebooks / name, out / "_notebooks" / name)


app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command()
def site(out: Path = Path("site")) -> None:
    """Build the static site."""
    build_site(Path.cwd(), out)
    typer.echo(f"Open {out / 'index.html'}")


if __name__ == "__main__":
    terminal.run(app)
