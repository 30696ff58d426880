"""Run a saved assignment afresh, as the grader will, and say what would go wrong."""

import os
import sys
from dataclasses import dataclass, field, replace
from pathlib import Path

from regkit.assignment.answers import login
from regkit.assignment.cell import Cell, unanswered
from regkit.assignment.delivery import other_files
from regkit.assignment.manifest import CLASS_DATA_FILE, MANIFEST_FILE, OWN_DATA_FILE, Manifest
from regkit.assignment.portability import obstacles
from regkit.assignment.protocol import (
    ANSWER_SUFFIX,
    ANSWER_TYPE,
    DATA_CELL,
    IDENTITY_TYPE,
    PROBLEM_TYPE,
    failure,
    shown,
)
from regkit.assignment.rebuilding import rebuild
from regkit.errors import RegkitError
from regkit.kernel.habits import COSMETIC
from regkit.kernel.job import UNREACHED, Job, Step, StepResult
from regkit.kernel.limits import Limits


@dataclass
class Rehearsal:
    heading: str
    # Things that would cost marks for work that has been done.
    faults: list[str] = field(default_factory=list)
    unanswered: list[str] = field(default_factory=list)
    student: str = ""

    def __repr__(self) -> str:
        lines = [self.heading, *(f"- {fault}" for fault in self.faults)]
        if not self.faults:
            lines.append("It runs from top to bottom. This does not say that answers are right.")
        if self.unanswered:
            lines.append(f"Not answered yet: {', '.join(self.unanswered)}.")
        return "\n".join(lines)


def rehearse(path: str | Path = ".") -> Rehearsal | None:
    """Run your saved assignment in a fresh kernel, and find what would fail on the grader.

    It finds errors, cells that take too long, answers that are missing or of the wrong form, and
    files or packages that the grader lacks. It has no keys, and changes nothing.

    Parameters
    ----------
    path
        The assignment's folder or notebook. Save the notebook first.

    Returns
    -------
    Rehearsal
        With the lists `faults` and `unanswered`; None when the grader itself runs this cell.

    Examples
    --------
    >>> import regkit as rk
    >>> rk.rehearse("no-such-assignment")  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    regkit.errors.RegkitError: There is no assignment.json in ...
    """
    path = Path(path)
    manifest = Manifest.read(path.parent if path.suffix == ".ipynb" else path)
    if manifest.unattended or os.environ.get("NBGRADER_EXECUTION"):
        return None
    # Jupyter names the notebook that it started this kernel for.
    running = path / Path(os.environ.get("JPY_SESSION_NAME", "")).name
    return run_rehearsal(notebook_at(running if _is_copy(running) else path))


def notebook_at(path: Path) -> Path:
    """The notebook that a path names, or that an assignment's folder holds."""
    if path.suffix != ".ipynb":
        name, notebooks = Manifest.read(path).name, sorted(path.glob("*.ipynb"))
        copies = list(filter(_is_copy, notebooks)) or notebooks
        if len({copy.read_bytes() for copy in copies}) > 1:
            raise RegkitError(
                f"There are several versions of {name}: {', '.join(map(str, copies))}. Name the "
                "one that holds your work, or move the others away."
            )
        path = copies[0] if copies else path / f"{name}.ipynb"
    if not path.is_file():
        raise RegkitError(f"There is no {path}. Name the notebook that holds your work.")
    return path.resolve()


def _is_copy(path: Path) -> bool:
    return path.suffix == ".ipynb" and path.is_file() and b"rk.my_data(" in path.read_bytes()


def run_rehearsal(path: Path) -> Rehearsal:
    """Read, rebuild and run the notebook by the grader's own steps, but without confinement."""
    # Imported late: the grader runs the cell `rk.rehearse()` in every notebook, and needs none.
    from regkit.assignment.notebook_file import Unreadable, read_cells
    from regkit.kernel.runner import run_job
    from regkit.kernel.unconfined import Unconfined

    manifest = Manifest.read(path.parent).latest()
    try:
        cells = rebuild(manifest.master, read_cells(path)).cells
    except Unreadable as error:
        raise RegkitError(
            f"{path.name} cannot be read: {error}. Open it and save it again."
        ) from error
    rehearsal = Rehearsal(f"Ran {path.name} as it was saved on {manifest.saved_time(path)}.")

    files, running = _files(path.parent, manifest), [cell for cell in cells if cell.runs]
    job = Job([Step(cell.source) for cell in running], files, Limits().changed(manifest.limits))
    run = run_job(job, Unconfined({"JUPYTERHUB_USER": login()} if manifest.exchange else {}))
    own = (name.partition("/")[0].partition(".")[0] for name in [*files, *run.files])
    modules = {*manifest.modules, *sys.stdlib_module_names, *COSMETIC, *own}
    _inspect(cells, dict(zip(running, run.results, strict=True)), modules, rehearsal)
    return rehearsal


def _files(folder: Path, manifest: Manifest) -> dict[str, bytes]:
    """What the grader will have: through an LMS, that is the data and the instructor's files."""
    if manifest.exchange:
        files = other_files(folder)
    else:
        names = CLASS_DATA_FILE, OWN_DATA_FILE, *manifest.files
        files = {name: (folder / name).read_bytes() for name in names if (folder / name).is_file()}
    return files | {MANIFEST_FILE: replace(manifest, unattended=True).dumps()}


def _inspect(
    cells: list[Cell], results: dict[Cell, StepResult], modules: set[str], rehearsal: Rehearsal
) -> None:
    blank, failed = unanswered(cells), set()
    for cell in cells:
        name = cell.grade_id
        if name in blank and cell.kind != "code":
            rehearsal.unanswered.append(name)
        if cell not in results:
            continue
        if not cell.is_instructors:
            found = obstacles(cell.source, modules)
            rehearsal.faults += [f"{_place(cell)}: {sentence}" for sentence in found]
        stopped, ran = results[cell].stopped, vars(results[cell])
        if error := failure(ran) or stopped:
            failed.add(name)
            what = (
                f"{stopped}, so it will fail on the grader." if stopped else f"fails with {error}"
            )
            rehearsal.faults.append(f"{_place(cell)} {what}")
            if name == DATA_CELL or stopped == UNREACHED:
                # Every later fault would follow from this one.
                return
        if identity := shown(ran, IDENTITY_TYPE):
            rehearsal.student = identity["id"]
        reported = shown(ran, ANSWER_TYPE)
        if reported is None or name + ANSWER_SUFFIX in failed:
            continue
        if reported["form"] == "blank":
            rehearsal.unanswered.append(name)
        elif problem := shown(ran, PROBLEM_TYPE):
            rehearsal.faults.append(problem["message"])


def _place(cell: Cell) -> str:
    if cell.grade_id.endswith(ANSWER_SUFFIX):
        return f"Your answer for {cell.grade_id.removesuffix(ANSWER_SUFFIX)}"
    if cell.grade_id == DATA_CELL:
        return "The cell that loads your data"
    return f"The cell that begins `{cell.source.strip().splitlines()[0][:50]}`"
