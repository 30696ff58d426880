"""A small course for the tests of the assignment cycle."""

import os
import shutil
import zipfile
from pathlib import Path

import nbformat
from typer.testing import CliRunner

from autograder.assignments.release import release
from autograder.assignments.source import frozen_path, source_of
from autograder.course.folder import Course
from autograder.term.creating import create_course
from autograder.term.simulation import released_notebook, solutions, submit_as, worked
from regkit.assignment.tables import unpack
from regkit.errors import RegkitError

QUIZ = Path(__file__).with_name("quiz.md")
SECRET = "5eed" * 16


def new_course(folder, students=("ada01", "ben02"), released=True, sources=(QUIZ,), **options):
    options.setdefault("exchange", folder.parent / "exchange")
    course = create_course(folder, sources=list(sources), **options)
    (folder / "secret.txt").write_text(SECRET)
    enroll(course, *students)
    for source in sources if released else ():
        release(course, source.stem)
    return course


def enroll(course, *students):
    with course.gradebook() as gradebook:
        for student in students:
            gradebook.add_student(student)


def sample_of(course, student):
    return unpack(frozen_path(course, "quiz", student).read_bytes())["sample"]


def answered(course, student_id="", name="quiz", **changes):
    """The released notebook with every solution typed in, but for `changes`; None is blank."""
    answers = solutions(source_of(course, name)) | changes
    answers = {exercise: text for exercise, text in answers.items() if text is not None}
    return worked(released_notebook(course, name), answers, student_id)


def hand_in(course, student, notebook, stamp=None, name="quiz", cache=None):
    folder = submit_as(course, name, student, notebook, cache)
    if stamp:
        (folder / "timestamp.txt").write_text(stamp)
        folder = folder.rename(folder.with_name(f"{student}+{name}+{stamp}+{folder.name[-12:]}"))
    return folder


def fetch(course, home, notebook=None):
    """A student's copy from the exchange, with `notebook` saved in it."""
    manifest_folder = course.folder("release", "quiz")
    return _saved(shutil.copytree(manifest_folder, home / "quiz"), notebook)


def download(course, home, notebook=None):
    """A student's copy from the LMS, with `notebook` saved in it."""
    with zipfile.ZipFile(course.root / "handouts" / "quiz.zip") as archive:
        archive.extractall(home)
    return _saved(home / "quiz", notebook)


def _saved(folder, notebook):
    if notebook:
        nbformat.write(notebook, folder / "quiz.ipynb")
    return folder


def edit_source(course, old, new):
    path = course.root / "assignments" / "quiz.md"
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


def autograder(where, *arguments, fails=False):
    """Run a command in a folder, as typed, and return what it printed."""
    from autograder.cli import app

    before = Path.cwd()
    os.chdir(where.root if isinstance(where, Course) else where)
    try:
        result = CliRunner().invoke(app, list(map(str, arguments)))
    finally:
        os.chdir(before)
    if result.exception and not isinstance(result.exception, RegkitError | SystemExit):
        raise result.exception
    output = f"{result.output}{result.exception or ''}"
    assert fails is None or bool(result.exit_code) == fails, output
    return output


def scores(course, student, name="quiz"):
    with course.gradebook() as gradebook:
        (notebook,) = gradebook.find_submission(name, student).notebooks
        return {grade.name: grade.auto_score for grade in notebook.grades}
