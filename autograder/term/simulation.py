"""Simulated students: fill in a released notebook and hand it in, as a student would."""

import copy
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

import nbformat
import numpy as np
from nbformat import NotebookNode
from nbgrader.auth import Authenticator
from nbgrader.coursedir import CourseDirectory
from nbgrader.exchange.default import ExchangeSubmit

from autograder.authoring.source import Source
from autograder.course.exchange import exchange_root
from autograder.course.folder import Course
from regkit.assignment.exchange import SILENT
from regkit.assignment.protocol import ANSWER_SUFFIX, ID_CELL, grade_id

WRITTEN = "This is a simulated answer."


def simulated_ids(count: int) -> list[str]:
    return [f"sim{number:03}" for number in range(1, count + 1)]


def solutions(source: Source) -> dict[str, str]:
    return {x.name: WRITTEN if x.kind == "written" else x.solution for x in source.exercises}


def attempts(source: Source, rng: np.random.Generator) -> dict[str, str]:
    """One student's answers: mostly right, with some named mistakes and a few left blank."""
    skill, answers = rng.beta(5, 2), solutions(source)
    for exercise in source.exercises:
        if exercise.kind == "written" or rng.random() < skill:
            continue
        if exercise.mistakes and rng.random() < 0.85:
            answers[exercise.name] = exercise.mistakes[rng.integers(len(exercise.mistakes))].code
        else:
            del answers[exercise.name]
    return answers


def worked(released: NotebookNode, answers: Mapping[str, str], student: str = "") -> NotebookNode:
    """A copy of the notebook with the answers, given by exercise, typed in."""
    notebook = copy.deepcopy(released)
    for cell in notebook.cells:
        name = grade_id(cell) or ""
        if name == ID_CELL:
            cell.source = f"student_id = {student!r}"
        elif name and cell.metadata.nbgrader.solution:
            cell.source = str(answers.get(name.removesuffix(ANSWER_SUFFIX), cell.source))
    return notebook


def released_notebook(course: Course, name: str) -> NotebookNode:
    return nbformat.read(course.folder("release", name) / f"{name}.ipynb", as_version=4)


def submit_as(
    course: Course, name: str, student: str, notebook: NotebookNode, cache: Path | None = None
) -> Path:
    """Hand in with nbgrader's own code, and return the submission's folder in the exchange."""
    with tempfile.TemporaryDirectory() as home:
        shutil.copytree(course.folder("release", name), Path(home, name))
        nbformat.write(notebook, Path(home, name, f"{name}.ipynb"))
        submit = ExchangeSubmit(
            coursedir=CourseDirectory(config=course.config, assignment_id=name, student_id=student),
            authenticator=Authenticator(),
            root=str(exchange_root(course)),
            assignment_dir=home,
            cache=str(cache or Path(home, "cache")),
            log=SILENT,
        )
        submit.start()
    return Path(submit.inbound_path, submit.assignment_filename)
