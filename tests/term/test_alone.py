"""The demonstration and self-study, which each need one person only."""

import re
import subprocess
import sys

import nbformat

from autograder.course.folder import Course
from tests.term.classroom import QUIZ, answered, autograder


def test_the_demo_prints_scores_for_a_simulated_class(tmp_path):
    output = autograder(tmp_path, "demo", "trial", "--students", 2)
    assert "Simulated scores" in output
    assert re.findall(r"(sim\d+) +[\d.]+ / \d+", output) == ["sim001", "sim002"]
    course = Course(tmp_path / "trial")
    assert (course.folder("feedback", "hw2", "sim002") / "hw2.html").is_file()


def test_one_command_sets_an_assignment_and_then_grades_it(tmp_path):
    assert "quiz.ipynb" in autograder(tmp_path, "study", QUIZ)
    notebook, page = tmp_path / "quiz/quiz.ipynb", tmp_path / "quiz/feedback.html"
    course = Course(tmp_path / ".self-study")
    nbformat.write(answered(course, top=None, meaning=None), notebook)
    assert "You have 6 of 7 points" in autograder(tmp_path, "study", "quiz")
    assert "conditional mean" not in page.read_text(encoding="utf-8"), "not before it is tried"

    nbformat.write(answered(course), notebook)
    work = notebook.read_bytes()
    assert "You have 7 of 7 points" in autograder(tmp_path / "quiz", "study", "quiz")
    assert "conditional mean" in page.read_text(encoding="utf-8")
    assert notebook.read_bytes() == work


def test_self_study_leaves_somebody_elses_folder_alone(tmp_path):
    (tmp_path / "hw2").mkdir()
    assert "not set by this command" in autograder(tmp_path, "study", "hw2", fails=True)


def test_help_imports_nothing_heavy():
    code = "import sys, autograder.cli; print({'numpy', 'nbgrader'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
