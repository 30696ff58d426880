"""Run a saved assignment afresh, as the grader will, and say what would go wrong."""

import os
import shutil
import sys
import tempfile
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from regkit.assignment.delivery import copy_other_files
from regkit.assignment.manifest import CLASS_DATA_FILE, MANIFEST_FILE, OWN_DATA_FILE, Manifest
from regkit.assignment.protocol import ANSWER_TYPE, IDENTITY_TYPE, failure, grade_id, shown
from regkit.errors import RegkitError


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
    import nbformat

    manifest = Manifest.read(path.parent).latest()
    try:
        notebook = nbformat.read(path, as_version=4)
    except (ValueError, AttributeError, nbformat.ValidationError) as error:
        raise RegkitError(f"{path.name} cannot be read. Open it and save it again.") from error
    saved = manifest.local_time(datetime.fromtimestamp(path.stat().st_mtime, UTC))
    result = Rehearsal(f"Ran {path.name} as it was saved on {saved}.")

    for code in _restore_given(notebook.cells, manifest.given):
        result.faults.append(f"Put back the cell that ended `{code.splitlines()[-1]}`.")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        folder = _stage(path.parent, Path(scratch) / manifest.name, manifest)
        if stopped := _execute(notebook, folder, manifest.cell_seconds):
            result.faults.append(stopped)
        own_modules = [file.stem for file in folder.iterdir()]
    _inspect(notebook.cells, manifest, own_modules, result)
    return result


def _restore_given(cells: list[Any], given: dict[str, str]) -> list[str]:
    """Undo edits to the given cells, as the grader will. Return those that are missing."""
    by_code = {code: name for name, code in given.items()}
    for cell in cells:
        # Some editors drop the metadata.
        name = grade_id(cell) or by_code.get(cell.source.strip()) or cell.get("id", "")
        cell.metadata["nbgrader"] = {"grade_id": name}
        cell.source = given.get(name, cell.source)
    present = set(map(grade_id, cells))
    return [code for name, code in given.items() if name not in present]


def _stage(folder: Path, copy: Path, manifest: Manifest) -> Path:
    """Copy what the grader will have: through an LMS, that is the notebook and the data."""
    if manifest.exchange:
        copy_other_files(folder, copy)
    else:
        copy.mkdir()
        for name in CLASS_DATA_FILE, OWN_DATA_FILE, *manifest.files:
            if (folder / name).is_file():
                (copy / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(folder / name, copy / name)
    (copy / MANIFEST_FILE).write_bytes(replace(manifest, unattended=True).dumps())
    return copy


def _execute(notebook: Any, folder: Path, seconds: float) -> str | None:
    """Run the cells in place. Return a sentence if the run could not finish."""
    import subprocess

    from nbclient import NotebookClient
    from nbclient.exceptions import CellTimeoutError, DeadKernelError

    started = []
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = []
    client = NotebookClient(
        notebook,
        kernel_name="python3",
        timeout=int(seconds),
        allow_errors=True,
        shutdown_kernel="immediate",
        resources={"metadata": {"path": str(folder)}},
        on_cell_execute=lambda cell, cell_index: started.append(cell),
    )
    try:
        client.execute(stderr=subprocess.DEVNULL)
    except CellTimeoutError:
        return f"{_place(started[-1])} takes more than the grader's {seconds:g} seconds."
    except DeadKernelError:
        return f"{_place(started[-1])} stops Python."
    return None


def _inspect(cells: list[Any], manifest: Manifest, own: list[str], result: Rehearsal) -> None:
    from regkit.assignment.portability import obstacles

    modules = {*manifest.modules, *sys.stdlib_module_names, *own}
    raised: set[str | None] = set()
    for cell in cells:
        name = grade_id(cell)
        if name in manifest.written and cell.source.strip() in ("", manifest.written[name]):
            result.unanswered.append(str(name))
        if cell.cell_type != "code":
            continue
        if name not in manifest.given:
            found = obstacles(cell.source, modules)
            result.faults += [f"{_place(cell)}: {sentence}" for sentence in found]
        if error := failure(cell):
            raised.add(name)
            result.faults.append(f"{_place(cell)} fails with {error}")
            if name == "my-data":
                # Every later error would follow from this one.
                return
        if identity := shown(cell, IDENTITY_TYPE):
            result.student = identity["id"]
        reported = shown(cell, ANSWER_TYPE)
        if reported is None or f"{name}-answer" in raised:
            continue
        if reported["form"] == "blank":
            result.unanswered.append(str(name))
        elif "is recorded." not in (words := shown(cell, "text/plain")):
            result.faults.append(words)


def _place(cell: Any) -> str:
    name = grade_id(cell) or ""
    if name.endswith("-answer"):
        return f"Your answer for {name.removesuffix('-answer')}"
    if name == "my-data":
        return "The cell that loads your data"
    return f"The cell that begins `{cell.source.strip().splitlines()[0][:50]}`"
