"""Make the students' version of an assignment with nbgrader's steps.

nbgrader's own loop deletes the release before it starts, and again if a step fails. This makes the
new one in memory, and stores nothing until all of it is known to be sound.
"""

import contextlib
import copy
import fnmatch
from collections.abc import Iterator
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbgrader import preprocessors
from nbgrader.converters import GenerateAssignment
from sqlalchemy.orm import scoped_session, sessionmaker

from autograder.assignments.ordinary import Assignment, Files
from autograder.assignments.scrubbing import make_step, scrub
from autograder.authoring.withheld import contents, listing
from autograder.course.questions import sync_cells
from regkit.common.saving import Batch
from regkit.errors import RegkitError


@contextlib.contextmanager
def generating(
    assignment: Assignment, batch: Batch, converter: GenerateAssignment
) -> Iterator[tuple[Files, dict[str, str]]]:
    """Draft source/NAME and release/NAME, and yield the latter's files and the withheld ones.

    The gradebook changes when the block has succeeded.
    """
    source, release = assignment.folder, assignment.release_folder
    sorting = assignment.sorted_files()
    if not sorting.notebooks:
        raise RegkitError(f"There is no notebook in {source}.")
    prepared = assignment.prepare()
    files = contents(source, sorting.given) | prepared

    saved: dict[str, NotebookNode] = {}
    for file in sorting.notebooks:
        if fnmatch.fnmatch(Path(file).stem, converter.coursedir.notebook_id):
            master = prepared.get(file) or (source / file).read_bytes()
            files[file] = _convert(master, source / file, converter, saved)
        elif (release / file).is_file():
            files[file] = (release / file).read_bytes()

    converter.notebooks = [str(source / file) for file in sorting.notebooks]
    converter.run_pre_convert_hook()
    for file, content in prepared.items():
        batch.renew(source / file, content)
    draft_release(assignment, files, batch)
    yield files, sorting.withheld
    batch.seal()
    if not converter.no_database:
        _record(assignment, sorting.notebooks, saved, converter.create_assignment)


def draft_release(assignment: Assignment, files: Files, batch: Batch) -> None:
    course, folder = assignment.course, assignment.release_folder
    shared = course.coursedir.groupshared
    mode = course.config.GenerateAssignment.get("permissions", 664 if shared else 644)
    if contents(folder, listing(folder)) != files:
        batch.write_folder(folder, files, int(str(mode), 8), 0o2770 if shared else 0)


def _convert(
    master: bytes, path: Path, converter: GenerateAssignment, saved: dict[str, NotebookNode]
) -> bytes:
    """The students' notebook. What the gradebook must know of its cells is put in `saved`."""
    names = {"student": ".", "assignment": path.parent.name, "notebook": path.stem}
    resources = {
        "unique_key": path.stem,
        "metadata": {"name": path.stem, "path": str(path.parent)},
        "nbgrader": names | {"db_url": converter.coursedir.db_url},
    }
    try:
        notebook = nbformat.reads(master.decode(), as_version=4)
        with contextlib.chdir(converter.coursedir.root):
            for listed in converter.preprocessors:
                step = make_step(listed, converter, notebook)
                if isinstance(step, preprocessors.SaveCells):
                    saved[path.stem] = copy.deepcopy(notebook)
                else:
                    notebook, resources = step(notebook, resources)
    except Exception as error:
        cause = " ".join(str(error).split())
        raise RegkitError(f"{path} cannot be released: {cause}") from error
    return (nbformat.writes(scrub(notebook)) + "\n").encode()


def _record(
    assignment: Assignment, files: list[str], saved: dict[str, NotebookNode], create: bool
) -> None:
    name = assignment.name
    with assignment.course.gradebook() as gradebook, gradebook.engine.begin() as connection:
        # One transaction: the gradebook's own commits count only when this block has succeeded.
        joined = sessionmaker(connection, join_transaction_mode="rollback_only")
        gradebook.db.remove()
        gradebook.db = scoped_session(joined)
        if not create and name not in [known.name for known in gradebook.assignments]:
            raise RegkitError(f"There is no assignment {name} in the gradebook.")
        record = gradebook.update_or_create_assignment(name)
        before, now = {n.name for n in record.notebooks}, {Path(file).stem for file in files}
        if before != now and record.submissions:
            raise RegkitError(
                f"Work on {name} has been graded, so its notebooks must stay as they were: "
                f"{', '.join(sorted(before))}. They would now be {', '.join(sorted(now))}."
            )
        for dropped in before - now:
            gradebook.remove_notebook(dropped, name)
        for notebook, cells in saved.items():
            sync_cells(gradebook, name, notebook, cells)


def inventory(files: Files, withheld: dict[str, str]) -> list[str]:
    lines = ["Students get:", *(f"  {file}" for file in sorted(files))]
    if withheld:
        lines.append("Kept back (to hand one out, rename it or link to it from the assignment):")
        lines += [f"  {file}: {reason}" for file, reason in withheld.items()]
    return lines
