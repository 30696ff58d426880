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

from autograder.assignments.guards import Protection, find_protection
from autograder.assignments.ordinary import Assignment
from autograder.assignments.scrubbing import make_step, scrub
from autograder.course.questions import sync_cells
from regkit.assignment.cell import MasterCell
from regkit.errors import RegkitError

_BEFORE_SAVING = ("LockCells", "ClearSolutions", "ClearOutput", "CheckCellMetadata")
_AFTER_SAVING = ("ClearHiddenTests", "ClearMarkScheme")


@dataclass(frozen=True)
class MasterNotebook:
    name: str
    cells: list[MasterCell]
    metadata: dict[str, Any]
    protection: Protection


@dataclass(frozen=True)
class Master:
    notebooks: list[MasterNotebook]
    files: dict[str, bytes]
    # The files of which a student's own version is kept.
    editable: frozenset[str]

    def digest(self) -> str:
        files = {name: hashlib.sha256(data).hexdigest() for name, data in self.files.items()}
        notebooks = [
            [n.name, n.protection.digest_text(), [(c.kind, c.source, c.metadata) for c in n.cells]]
            for n in self.notebooks
        ]
        text = json.dumps([notebooks, files, sorted(self.editable)], sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()


def load_master(assignment: Assignment, gradebook: Gradebook) -> Master:
    """Read the assignment, and bring the gradebook's list of its cells up to date."""
    course, name = assignment.course, assignment.name
    try:
        names = [notebook.name for notebook in gradebook.find_assignment(name).notebooks]
    except MissingEntry:
        names = []
    if not names:
        known = ", ".join(a.name for a in gradebook.assignments if a.notebooks) or "none yet"
        raise RegkitError(f"{name} has not been released. The assignments that have: {known}.")
    editable = frozenset(course.config.Autograde.get("exclude_overwriting", {}).get(name, ()))
    files = assignment.grader_files()
    fixed = files.keys() - editable
    notebooks = [_notebook(assignment, n, gradebook, set(files), fixed) for n in names]
    return Master(notebooks, files, editable)


def _notebook(
    assignment: Assignment, name: str, gradebook: Gradebook, files: set[str], fixed: set[str]
) -> MasterNotebook:
    course, path = assignment.course, assignment.folder / f"{name}.ipynb"
    generator = GenerateAssignment(coursedir=course.coursedir, config=course.config)

    def apply(notebook: Any, *steps: str) -> Any:
        notebook = copy.deepcopy(notebook)
        for step in steps:
            preprocessor = make_step(getattr(preprocessors, step), generator, notebook)
            notebook, _ = preprocessor(notebook, {"nbgrader": {}})
        return notebook

    try:
        with contextlib.chdir(course.coursedir.root):
            solved = apply(nbformat.read(path, as_version=4), "IncludeHeaderFooter")
        # nbgrader writes autotests by running the solution, and keeps them in the gradebook.
        marker = preprocessors.InstantiateTests(parent=generator).autotest_delimiter
        for cell in solved.cells:
            if cell.cell_type == "code" and marker in cell.source and utils.is_grade(cell):
                grade_id = cell.metadata.nbgrader.grade_id
                cell.source = gradebook.find_source_cell(grade_id, name, assignment.name).source
        saved = scrub(apply(solved, *_BEFORE_SAVING, "ComputeChecksums"))
        released = apply(saved, *_AFTER_SAVING)
    except Exception as error:
        raise RegkitError(f"The master notebook {path} cannot be used: {error}") from error
    language = solved.metadata.get("kernelspec", {}).get("language", "python")
    if language.lower() != "python":
        raise RegkitError(f"{path} is in {language}. This grader runs only Python notebooks.")
    sync_cells(gradebook, assignment.name, name, saved)
    pairs = zip(saved.cells, released.cells, strict=True)
    cells = [MasterCell.of(cell, public.source) for cell, public in pairs]
    solutions = [cell.source for cell in solved.cells]
    protection = (
        find_protection(cells, solutions, files, fixed) if assignment.has_tests else Protection()
    )
    return MasterNotebook(name, cells, saved.metadata, protection)
