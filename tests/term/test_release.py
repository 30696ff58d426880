import shutil

import nbformat
import pandas as pd
import pytest
from nbformat.v4 import new_code_cell, new_notebook
from nbgrader.apps import NbGraderAPI

import regkit as rk
from autograder.assignments.release import release
from autograder.term.creating import create_course
from tests.term.classroom import (
    autograder,
    download,
    edit_source,
    enroll,
    fetch,
    new_course,
    sample_of,
)
from tests.term.leaks import assert_no_leak, given_out


def test_formgraders_buttons_release_the_data_and_nothing_private(tmp_path):
    course = new_course(tmp_path / "stats", released=False)
    shutil.copy(course.root / "assignments/quiz.md", course.folder("source", "quiz") / "old.md")
    formgrader = NbGraderAPI(config=course.config)
    assert formgrader.get_source_assignments() == {"quiz"}
    assert formgrader.generate_assignment("quiz")["success"]
    assert formgrader.release_assignment("quiz")["success"]
    before = sample_of(course, "ada01")

    edit_source(course, "What does the slope mean?", "Say what the slope means.")
    assert formgrader.unrelease("quiz")["success"]
    assert formgrader.generate_assignment("quiz")["success"]
    assert formgrader.release_assignment("quiz")["success"]
    assert "Say what the slope means." in given_out(course)
    assert "slope = ..." in given_out(course)
    assert_no_leak(course, "quiz")
    mine = rk.my_data("ada01", folder=fetch(course, tmp_path))["sample"]
    pd.testing.assert_frame_equal(mine, before)


def test_data_follow_from_the_secret_and_the_id(tmp_path):
    one, same = new_course(tmp_path / "one"), new_course(tmp_path / "same", students=["ben02"])
    other = create_course(tmp_path / "other", sources=[one.root / "assignments/quiz.md"])
    enroll(other, "ben02")
    release(other, "quiz")
    assert sample_of(one, "ben02").equals(sample_of(same, "ben02"))
    assert not sample_of(one, "ben02").equals(sample_of(one, "ada01"))
    assert not sample_of(one, "ben02").equals(sample_of(other, "ben02"))


def test_data_are_frozen_and_a_late_student_gets_some(tmp_path):
    course = new_course(tmp_path / "stats")
    early, before = fetch(course, tmp_path / "early"), sample_of(course, "ada01")
    edit_source(course, "rng.uniform(1, 9)", "rng.normal(50)")
    release(course, "quiz")
    (tmp_path / "roster.csv").write_text("id\nada01\nben02\ncy03\n")
    autograder(course, "roster", tmp_path / "roster.csv")

    for folder in early, download(course, tmp_path / "laptop"):
        assert rk.my_data("ada01", folder=folder)["sample"].equals(before)
        assert len(rk.my_data("cy03", folder=folder)["sample"]) == 12


def test_what_a_student_fetches_does_not_grow_with_the_class(tmp_path):
    def fetched_bytes(name, size):
        new_course(tmp_path / name, students=[f"s{number}" for number in range(size)])
        outbound = tmp_path / "exchange" / name / "outbound"
        return sum(path.stat().st_size for path in outbound.rglob("*") if path.is_file())

    assert fetched_bytes("small", 1) == fetched_bytes("large", 70)
    assert len(list((tmp_path / "exchange/large/personal/quiz").iterdir())) == 71


def test_a_faulty_source_names_its_line_and_leaves_the_release(tmp_path):
    course = new_course(tmp_path / "stats")
    edit_source(course, "std(ddof=1)", "sdt()")
    assert "quiz.md:46: AttributeError" in autograder(course, "release", "quiz", fails=True)
    assert (course.folder("release", "quiz") / "quiz.ipynb").is_file()
    assert "Did you mean 'quiz'" in autograder(course, "release", "quizz", fails=True)


def test_an_ordinary_assignment_is_cleared_and_its_text_source_withheld(tmp_path):
    course = new_course(tmp_path / "stats", released=False)
    folder = course.folder("source", "ps1")
    folder.mkdir()
    marks = {"grade": False, "solution": True, "locked": False, "grade_id": "a", "task": False}
    cell = new_code_cell("x = 6 * 7", metadata={"nbgrader": {**marks, "schema_version": 3}})
    nbformat.write(new_notebook(cells=[cell]), folder / "p1.ipynb")
    (folder / "p1.md").write_text("x = 6 * 7")
    for backup in "p1.md~", "p1.ipynb.bak", "p1.html":
        (folder / backup).write_text("### BEGIN SOLUTION\nx = 6 * 7")
    (folder / "README.md").write_text("Read me first.")
    autograder(course, "release", "ps1")
    text = given_out(course)
    assert "YOUR CODE HERE" in text and "Read me first." in text and "6 * 7" not in text


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--timezone", "PST8"], "not a time zone"),
        (["--id", "a/b"], "letters, digits"),
        (["--exchange", "."], "holds other things"),
    ],
)
def test_init_refuses_bad_options_before_making_anything(tmp_path, options, words):
    assert words in autograder(tmp_path, "init", "stats", *options, fails=True)
    assert not (tmp_path / "stats").exists()


def test_init_keeps_the_course_private_and_never_overwrites_one(tmp_path):
    autograder(tmp_path, "init", "stats")
    secret = (tmp_path / "stats/secret.txt").read_text()
    assert (tmp_path / "stats").stat().st_mode & 0o077 == 0
    assert "is not empty" in autograder(tmp_path, "init", "stats", fails=True)
    assert (tmp_path / "stats/secret.txt").read_text() == secret
    assert "autograder init" in autograder(tmp_path, "release", "hw2", fails=True)
