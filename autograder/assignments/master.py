"""The instructor's side of an assignment, made from source/ as nbgrader makes it."""

import contextlib
import copy
import hashlib
import json
from dataclasses import dataclass
from typing import Any

import nbformat
from nbgrader import preprocessors, utils
from nbgrader.api import Gradebook, MissingEntry
from nbgrader.converters import GenerateAssignment

from autograder.assignments.assignment import sorted_files
from autograder.assignments.guards import Reliance, find_reliance
from autograder.assignments.scrubbing import make_step, scrub
from autograder.authoring.withheld import contents, has_marked_solutions
from autograder.course.folder import Course
from autograder.course.questions import sync_cells
from regkit.assignment.cell import MasterCell
from regkit.assignment.manifest import MANIFEST_FILE
from regkit.errors import RegkitError

_BEFORE_SAVING = ("LockCells", "ClearSolutions", "ClearOutput", "CheckCellMetadata")
_AFTER_SAVING = ("ClearHiddenTests", "ClearMarkScheme")


@dataclass(frozen=True)
class MasterNotebook:
    name: str
    cells: list[MasterCell]
    metadata: dict[str, Any]
    reliance: Reliance


@dataclass(frozen=True)
class Master:
    notebooks: list[MasterNotebook]
    files: dict[str, bytes]
    # The files of which a student's own version is kept.
    editable: frozenset[str]

    def digest(self) -> str:
        files = {name: hashlib.sha256(data).hexdigest() for name, data in self.files.items()}
        notebooks = [
            [nb.name, repr(nb.reliance), [(c.kind, c.source, c.metadata) for c in nb.cells]]
            for nb in self.notebooks
        ]
        text = json.dumps([notebooks, files, sorted(self.editable)], sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()


def load_master(course: Course, name: str, gradebook: Gradebook, personal: bool) -> Master:
    """Read the assignment, and bring the gradebook's list of its cells up to date."""
    try:
        names = [notebook.name for notebook in gradebook.find_assignment(name).notebooks]
    except MissingEntry:
        names = []
    if not names:
        known = ", ".join(a.name for a in gradebook.assignments if a.notebooks) or "none yet"
        raise RegkitError(f"{name} has not been released. The assignments that have: {known}.")
    editable = frozenset(course.config.Autograde.get("exclude_overwriting", {}).get(name, ()))
    files = _files(course, name, personal)
    fixed = files.keys() - editable
    notebooks = [_notebook(course, name, n, gradebook, personal, files, fixed) for n in names]
    return Master(notebooks, files, editable)


def _files(course: Course, name: str, personal: bool) -> dict[str, bytes]:
    """What students got, and what hidden tests need. Students' code can read all of it."""
    source, release = course.folder("source", name), course.folder("release", name)
    sorting = sorted_files(course, name)
    # Work may rely on a file that did go out, and tests on a module whatever its comments say.
    went_out = [
        file
        for file in sorting.withheld
        if (release / file).is_file()
        and not file.endswith(".ipynb")
        and (file.endswith(".py") or not has_marked_solutions(source / file))
    ]
    made = [MANIFEST_FILE] if personal and (source / MANIFEST_FILE).is_file() else []
    files = contents(source, sorted({*sorting.given, *sorting.for_grader, *went_out, *made}))
    for file in sorting.given if personal else ():
        # The keys come from these files, and students have worked with the released ones.
        if (release / file).is_file() and (release / file).read_bytes() != files[file]:
            raise RegkitError(
                f"{source / file} is not the file that students got. Run `autograder release "
                f"{name}` to give them this one, or put back {release / file}."
            )
    return files


def _notebook(
    course: Course,
    assignment: str,
    name: str,
    gradebook: Gradebook,
    personal: bool,
    files: dict[str, bytes],
    fixed: set[str],
) -> MasterNotebook:
    path = course.folder("source", assignment) / f"{name}.ipynb"
    generator = GenerateAssignment(coursedir=course.coursedir, config=course.config)

    def apply(notebook: Any, *steps: str) -> Any:
        notebook = copy.deepcopy(notebook)
        for step in steps:
            preprocessor = make_step(getattr(preprocessors, step), generator)
            if not (personal and step == "ClearSolutions"):
                notebook, _ = preprocessor(notebook, {"nbgrader": {}})
        return notebook

    try:
        with contextlib.chdir(course.coursedir.root):
            solved = apply(nbformat.read(path, as_version=4), "IncludeHeaderFooter")
        _fill_in_autotests(solved, generator, gradebook, name, assignment)
        saved = scrub(apply(solved, *_BEFORE_SAVING, "ComputeChecksums"))
        released = apply(saved, *_AFTER_SAVING)
    except Exception as error:
        raise RegkitError(f"The master notebook {path} cannot be used: {error}") from error
    language = solved.metadata.get("kernelspec", {}).get("language", "python")
    if language.lower() != "python":
        raise RegkitError(f"{path} is in {language}. This grader runs only Python notebooks.")
    sync_cells(gradebook, assignment, name, saved)
    cells = [
        MasterCell(
            cell.cell_type,
            cell.source,
            public.source,
            cell.get("id", ""),
            cell.metadata,
            cell.get("attachments", {}),
        )
        for cell, public in zip(saved.cells, released.cells, strict=True)
    ]
    solutions = [cell.source for cell in solved.cells]
    reliance = Reliance() if personal else find_reliance(cells, solutions, set(files), fixed)
    return MasterNotebook(name, cells, saved.metadata, reliance)


def _fill_in_autotests(
    notebook: Any, generator: GenerateAssignment, gradebook: Gradebook, name: str, assignment: str
) -> None:
    """nbgrader writes these tests by running the solution, and keeps them in the gradebook."""
    marker = preprocessors.InstantiateTests(parent=generator).autotest_delimiter
    for cell in notebook.cells:
        if cell.cell_type == "code" and marker in cell.source and utils.is_grade(cell):
            grade_id = cell.metadata.nbgrader.grade_id
            cell.source = gradebook.find_source_cell(grade_id, name, assignment).source
