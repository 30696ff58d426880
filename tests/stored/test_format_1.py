"""Folders that the first release wrote open whole. make_format_1.py says how they were made.

Never make the archive again: it stands for what users have on their disks.
"""

import contextlib
import csv
import os
import subprocess
import sys
import tarfile
from pathlib import Path

import nbformat
import pytest
from typer.testing import CliRunner

import regkit as rk
from autograder.course.folder import Course
from tests.grading.needs import require_confinement
from tests.grading.ordinary import PATH, by_cell, whole_gradebook
from tests.term.classroom import answered, autograder, hand_in

# Worked out by hand from the answers and marks in make_format_1.py.
FINAL = {
    ("quiz", "s1"): 4 + 2 + 1 + 3,
    ("quiz", "s2"): 4 + 2 + 1 + 2 - 1,  # a minute late
    ("quiz", "s3"): 4 + 1 + 0.5 + 1,  # within an extension
    ("quiz", "s4"): 4 + 0 + 1 + 2,  # accepted
    ("quiz", "s5"): 1 + 2 + 1 + 0,
    ("hw1", "s1"): 2 + 3 + 4 + 1 + 4,
    ("hw1", "s2"): 2 + 0 + 4 + 1 + 5,
    ("hw2", "s1"): 20 - 1,
    ("hw2", "s2"): 7,  # set by hand
}
NAMES = "quiz", "hw1", "hw2"


@pytest.fixture
def stored(tmp_path):
    with tarfile.open(Path(__file__).with_name("format-1.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="tar")
    return tmp_path


@pytest.fixture
def course(stored):
    return Course(stored / "course")


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def finals(course):
    autograder(course, "export", "--to", course.root / "now.csv")
    table = rows(course.root / "now.csv")
    return {(n, row["student"]): float(row[n]) for row in table for n in NAMES if row[n]}


def by_hand(course):
    marks = by_cell(course, "grade", "manual_score, needs_manual_grade")
    return marks, by_cell(course, "comment", "manual_comment")


def nbgrader(course, *arguments):
    command = [sys.executable, "-m", "nbgrader", *arguments]
    environment = os.environ | {"PATH": PATH}
    done = subprocess.run(command, cwd=course.root, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_the_exports_are_those_that_the_release_wrote(course):
    assert finals(course) == FINAL
    for name in NAMES:
        autograder(course, "export", name, "--to", course.root / "now.csv")
        then = rows(course.root / "exports" / f"{name}.csv")
        now = rows(course.root / "now.csv")
        assert [{column: row[column] for column in then[0]} for row in now] == then


def test_every_command_opens_the_course_and_changes_no_score(course):
    require_confinement()
    before = whole_gradebook(course)
    assert "s3: Sun 8 Feb 2099, 17:00 CST" in autograder(course, "due")
    status = autograder(course, "status", "quiz")
    assert "5 final" in status and "1 not yet marked: s6" in status
    assert "without up-to-date feedback" not in status
    assert "0 new, 0 newer, 6 as before" in autograder(course, "collect", "quiz")
    for name, count in zip(NAMES, (6, 2, 1), strict=True):
        assert f"{count} unchanged" in autograder(course, "grade", name)
        autograder(course, "feedback", name)
        autograder(course, "report", name)
    assert whole_gradebook(course) == before
    assert finals(course) == FINAL
    page = (course.folder("feedback", "quiz", "s1") / "quiz.html").read_text("utf-8")
    assert "Clear and complete." in page and "10 / 10" in page


def test_releasing_and_grading_again_keeps_the_data_the_marks_and_the_scores(course):
    require_confinement()
    marks = by_hand(course)
    data = {path: path.read_bytes() for path in course.root.glob("personal/*/*")}
    for name in NAMES:
        autograder(course, "release", name)
    assert "6 unchanged" in autograder(course, "grade", "quiz")
    assert finals(course) == FINAL
    for name in NAMES:
        autograder(course, "grade", name, "--force")
    assert by_hand(course) == marks
    assert {path: path.read_bytes() for path in data} == data
    assert finals(course) == FINAL


def test_the_term_goes_on_through_nbgraders_own_commands(course):
    require_confinement()
    hand_in(course, "s7", answered(course, meaning=None), "2099-02-08 09:00:00.000000 UTC")
    for step in "collect", "autograde", "generate_feedback", "release_feedback":
        nbgrader(course, step, "quiz")
    nbgrader(course, "export")
    expected = FINAL | {("quiz", "s7"): 4 + 2 + 1 + 0 - 2}
    table = [row for row in rows(course.root / "grades.csv") if row["score"]]
    assert {(r["assignment"], r["student_id"]): float(r["score"]) for r in table} == expected
    assert finals(course) == expected


def test_a_learner_keeps_their_progress_and_their_work(stored, capsys):
    from regkit.cli import app

    folder = stored / "learner"
    chapter = folder / "chapters" / "04-leverage.ipynb"
    work = chapter.read_bytes()
    assert CliRunner().invoke(app, ["init", str(folder)]).exit_code == 0
    assert chapter.read_bytes() == work
    assert nbformat.read(chapter, 4).cells[-1].source == "My own notes."
    lines = CliRunner().invoke(app, ["progress", str(folder)]).output.splitlines()
    (line,) = (line for line in lines if line.startswith("04-leverage "))
    assert " 1 of " in line and line.endswith("ghru_r")
    with contextlib.chdir(chapter.parent):
        rk.check("04-leverage/cutoff", 4 / 35)
    assert capsys.readouterr().out.startswith("Right.")


def test_self_study_is_graded_as_before(stored):
    notebook = stored / "study" / "quiz" / "quiz.ipynb"
    work = notebook.read_bytes()
    assert "You have 6 of 7 points." in autograder(stored / "study", "study", "quiz")
    assert notebook.read_bytes() == work
    assert "divided by n" in notebook.with_name("feedback.html").read_text("utf-8")


def test_an_assignment_that_was_given_out_is_rehearsed_and_handed_in(stored):
    from regkit.cli import app

    folder = stored / "study" / "quiz"
    notebook = nbformat.read(folder / "quiz.ipynb", 4)
    cells = {cell.id: cell for cell in notebook.cells}
    # The grader puts back the one, and moves the other above the cell that records it.
    notebook.cells = [c for c in notebook.cells if c.id not in ("my-data", "slope-answer")]
    notebook.cells.append(cells["slope-answer"])
    cells["top-answer"].source = "top = ..."
    nbformat.write(notebook, folder / "quiz.ipynb")
    result = CliRunner().invoke(app, ["submit", str(folder)])
    assert result.exit_code == 0, result.output
    assert "Not answered yet: top" in result.output and "slope" not in result.output
    assert (folder / "upload" / "quiz.ipynb").is_file()
