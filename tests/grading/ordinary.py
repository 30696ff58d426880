"""An ordinary nbgrader course, made with nbgrader's own code, and ways to hand work in to it."""

import copy
import os
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from unittest import mock

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from nbgrader.api import Gradebook
from nbgrader.converters import GenerateAssignment

from autograder.course.folder import Course

KERNEL = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
# nbgrader looks for alembic, and Jupyter for python, on the PATH.
PATH = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
_blank_gradebook = []


def cell(grade_id, source, make=new_code_cell, points=None, **flags):
    meta = {"grade": False, "solution": False, "locked": False, "task": False, **flags}
    meta |= {"grade_id": grade_id, "schema_version": 3}
    return make(
        source, metadata={"nbgrader": meta | ({} if points is None else {"points": points})}
    )


def answer(name, solution):
    return cell(name, f"### BEGIN SOLUTION\n{solution}\n### END SOLUTION", solution=True)


def check(name, points, source):
    return cell(name, source, points=points, grade=True, locked=True)


def written(name, points):
    return cell(name, "Because.", new_markdown_cell, points, grade=True, solution=True)


def master_cells():
    hidden = "### BEGIN HIDDEN TESTS\nassert square(-3) == 9\n### END HIDDEN TESTS"
    return [
        new_markdown_cell("# Homework"),
        cell("setup", "import numpy as np\nx = np.loadtxt('data.csv')", locked=True),
        new_markdown_cell("Write square."),
        answer("square", "def square(n):\n    return n * n"),
        check("test-square", 2, f"assert square(2) == 4\n{hidden}"),
        new_markdown_cell("Find the mean."),
        answer("mean", "mean = x.mean()"),
        check("test-mean", 3, "assert np.allclose(mean, x.mean())"),
        new_markdown_cell("Find the largest."),
        answer("largest", "largest = x.max()"),
        check("test-largest", 4, "assert abs(largest - np.loadtxt('data.csv').max()) < 1e-9"),
        new_markdown_cell("Say how sure you are."),
        answer("sure", "sure = 1"),
        check("test-sure", 1, "sure"),
        written("why", 5),
    ]


RIGHT = {
    "square": "def square(n):\n    return n ** 2",
    "mean": "mean = sum(x) / len(x)",
    "largest": "largest = max(x)",
    "sure": "sure = 1",
    "why": "It is so.",
}
FULL = {"test-square": 2, "test-mean": 3, "test-largest": 4, "test-sure": 1, "why": None}


def make_course(root, notebooks=None, files=None, config=""):
    source = root / "source" / "hw1"
    source.mkdir(parents=True)
    (root / "nbgrader_config.py").write_text(f"c = get_config()\n{config}")
    for name, text in ({"data.csv": "1\n2\n6\n"} | (files or {})).items():
        (source / name).write_text(text)
    course = Course(root)
    for name, cells in (notebooks or {"hw1": master_cells()}).items():
        write_master(course, cells, name)
    if not _blank_gradebook:
        # Making one takes a second.
        with mock.patch.dict(os.environ, PATH=PATH):
            Gradebook(course.coursedir.db_url).close()
        _blank_gradebook.append((root / "gradebook.db").read_bytes())
    (root / "gradebook.db").write_bytes(_blank_gradebook[0])
    directory = Course(root).coursedir
    directory.assignment_id = "hw1"
    GenerateAssignment(coursedir=directory, config=course.config).start()
    return course


def write_master(course, cells, name="hw1"):
    notebook = new_notebook(cells=cells, metadata=KERNEL)
    nbformat.write(notebook, course.folder("source", "hw1") / f"{name}.ipynb")


def worked(course, answers=RIGHT, name="hw1", **changes):
    notebook = nbformat.read(course.folder("release", "hw1") / f"{name}.ipynb", as_version=4)
    for grade_id, source in (answers | changes).items():
        notebook.cells[position(notebook, grade_id)].source = source
    return notebook


def position(notebook, grade_id):
    return [c.metadata.get("nbgrader", {}).get("grade_id") for c in notebook.cells].index(grade_id)


def inserted(notebook, after, new):
    notebook.cells.insert(position(notebook, after) + 1, copy.deepcopy(new))
    return notebook


def submit(course, student, files, timestamp="2030-01-01 12:00:00 UTC"):
    """Hand in a notebook, or a dict of notebooks and texts by file name."""
    folder = course.folder("submitted", "hw1", student)
    shutil.rmtree(folder, ignore_errors=True)
    files = {"hw1.ipynb": files} if "cells" in files else files
    for name, content in ({"timestamp.txt": timestamp} | files).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str) else nbformat.v4.writes(content)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def query(course, sql):
    with closing(sqlite3.connect(course.root / "gradebook.db")) as database:
        return database.execute(sql).fetchall()


def by_cell(course, table, columns):
    """Rows of the gradebook, by student and cell, read without any of our code."""
    rows = query(
        course,
        f"""select a.student_id, c.name, {columns} from {table} g
        join base_cell c on c.id = g.cell_id join submitted_notebook n on n.id = g.notebook_id
        join submitted_assignment a on a.id = n.assignment_id""",
    )
    found = {}
    for student, name, *values in rows:
        found.setdefault(student, {})[name] = values[0] if len(values) == 1 else tuple(values)
    return found


def scores(course):
    return by_cell(course, "grade", "auto_score")


def whole_gradebook(course):
    grades = "auto_score, manual_score, needs_manual_grade, a.timestamp, late_submission_penalty"
    return by_cell(course, "grade", grades), by_cell(
        course, "comment", "auto_comment, manual_comment"
    )


def copied(course, root):
    shutil.copytree(course.root, root)
    return Course(root)
