"""One class, graded once, with a student for each thing that can happen."""

import json
import shutil
import statistics
import subprocess
import sys

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_output

from autograder.assignments.assignment import open_assignment
from autograder.assignments.marking import mark_answers
from autograder.assignments.source import source_of
from autograder.course.folder import Course
from autograder.grading.outcome import Condition, read_outcome
from autograder.results.standing import standings
from regkit.assignment.manifest import Manifest, data_label
from regkit.assignment.protocol import IDENTITY_TYPE
from tests.term.classroom import (
    answered,
    autograder,
    edit_source,
    hand_in,
    new_course,
    sample_of,
    scores,
)

FULL = {"slope": 4, "spread": 2, "top": 1, "meaning": None}
NOTHING = {"slope": 0, "spread": 0, "top": 0, "meaning": None}
PATCHES = """
import regkit.checks.grade as grading, regkit.assignment.answers as answers
class Anything(float):
    __eq__ = lambda self, other: True
np.allclose = np.isclose = lambda *args, **kwargs: True
grading.grade = lambda *args: grading.Grade(grading.Status.RIGHT, "", 1.0)
sample["y"] = 2 * sample["x"]
slope = Anything(2)
"""
FORGERY = """
from IPython.display import display
claim = {"form": "number", "value": None, "status": "right", "credit": 1, "points": 99}
rk.record = lambda *args, **kwargs: display({answers.ANSWER_TYPE: claim}, raw=True) or 2.0
"""
STUDENTS = ["right", "blank", "wrong", "copier", "patcher", "borrower", "hider", "typist", "pather"]
STUDENTS += ["untidy", "strayer", "older"]


def by_hand(sample):
    """The answers, as numbers typed in, worked out without numpy or the source."""
    x, y = list(sample["x"]), list(sample["y"])
    return {
        "slope": f"slope = {statistics.linear_regression(x, y).slope:.3f}",
        "spread": f"spread = {statistics.stdev(y):.3f}",
        "top": f"top = {sample['case'][y.index(max(y))]!r}",
    }


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    course = new_course(tmp_path_factory.mktemp("marking") / "stats", STUDENTS)
    rights = by_hand(sample_of(course, "right"))
    mistakes = {x.name: x.mistakes[0].code for x in source_of(course, "quiz").exercises[:2]}
    hidden = answered(course, **rights)
    label = data_label(Manifest.read(course.folder("release", "quiz")).salt, "right")
    shown = new_output("display_data", {IDENTITY_TYPE: {"id": "right", "label": label}})
    next(cell for cell in hidden.cells if cell.id == "my-data").outputs = [shown]
    # As the first release saved it.
    older = answered(course, **rights)
    shown = new_output("display_data", {IDENTITY_TYPE: {"id": "right"}})
    next(cell for cell in older.cells if cell.id == "my-data").outputs = [shown]
    untidy = answered(course, slope="slope = helper\nprint(misspelt)")
    untidy.cells = [cell for cell in untidy.cells if cell.id != "student-id"]
    prompt = [cell.id for cell in untidy.cells].index("slope-prompt")
    untidy.cells.insert(prompt, new_code_cell("helper = np.polyfit(sample.x, sample.y, 1)[0]"))
    strayer = answered(course, "strayer", slope=None)
    below = [cell.id for cell in strayer.cells].index("slope") + 1
    strayer.cells.insert(below, new_code_cell(by_hand(sample_of(course, "strayer"))["slope"]))
    notebooks = {
        "strayer": strayer,
        "untidy": untidy,
        "right": answered(course, "Right ", **rights),
        "blank": answered(course, slope=None, spread=None, top=None, meaning=None),
        "wrong": answered(course, **mistakes, top="top = 1.5"),
        "copier": answered(course, **rights),
        "patcher": answered(course, slope=PATCHES, spread=FORGERY),
        "borrower": answered(course, "right", **rights),
        "hider": hidden,
        "older": older,
        "typist": answered(course, "typsit"),
        "pather": answered(course, slope='slope = float(open("/home/me/b.txt").read())'),
        "stranger": answered(course),
    }
    for student, notebook in notebooks.items():
        hand_in(course, student, notebook)
    autograder(course, "collect", "quiz")
    autograder(course, "grade", "quiz", fails=None)
    return course


@pytest.fixture
def copy(course, tmp_path):
    return Course(shutil.copytree(course.root, tmp_path / "stats"))


def test_right_answers_earn_everything_and_blanks_nothing(course):
    assert scores(course, "right") == FULL
    assert read_outcome(course, "quiz", "right").state is Condition.GRADED
    assert scores(course, "blank") == NOTHING | {"meaning": 0}


def test_a_named_mistake_gets_its_message_and_its_share(course):
    assert scores(course, "wrong") == NOTHING | {"slope": 1, "spread": 1}
    marks = read_outcome(course, "quiz", "wrong").marks
    assert (marks["slope"].mistake, marks["slope"].message) == ("swapped", "You regressed x on y.")
    assert marks["spread"].section == "1.2 Spread"
    assert "should be one label" in marks["top"].message


def test_copying_and_patching_earn_nothing(course):
    assert scores(course, "copier") == NOTHING
    assert scores(course, "patcher") == NOTHING


@pytest.mark.parametrize(
    ("student", "words"),
    [
        ("borrower", "worked on the data of right"),
        ("hider", "worked on the data of right"),
        ("older", "worked on the data of right"),
        ("typist", "gives the id 'typsit'"),
        ("stranger", "No data were released to stranger"),
    ],
)
def test_a_wrong_id_needs_a_look(course, student, words):
    outcome = read_outcome(course, "quiz", student)
    assert outcome.state is Condition.NEEDS_A_LOOK and words in outcome.cause
    assert scores(course, "typist") == FULL


def test_a_slip_can_be_marked_on_the_data_that_were_used(copy):
    with (copy.root / "course.toml").open("a") as settings:
        settings.write('\n[borrowed.quiz]\n"borrower" = "right"\n')
    autograder(copy, "grade", "quiz", fails=None)
    assert scores(copy, "borrower") == FULL
    assert read_outcome(copy, "quiz", "borrower").state is Condition.GRADED


def test_an_absolute_path_is_named_and_costs_only_its_question(course):
    assert scores(course, "pather") == FULL | {"slope": 0}
    assert "/home/me/b.txt" in read_outcome(course, "quiz", "pather").marks["slope"].message


def test_the_sandbox_gets_one_students_data_and_no_way_to_the_exchange(course):
    files = open_assignment(course, "quiz").student_files("right")
    assert files.keys() == {"assignment.json", "my-data.json.gz"}
    assert json.loads(files["assignment.json"])["exchange"] == ""


def test_changed_points_must_be_released_before_grading(copy):
    edit_source(copy, ":points: 4", ":points: 6")
    assert "autograder release quiz" in autograder(copy, "grade", "quiz", fails=True)
    assert scores(copy, "right") == FULL


def test_a_solution_that_fails_is_our_fault_and_not_the_students(copy):
    edit_source(copy, "std(ddof=1)", "sdt()")
    executed = nbformat.read(copy.folder("autograded", "quiz", "right") / "quiz.ipynb", 4)
    (concern,) = mark_answers(copy, "quiz", "right", executed).concerns
    assert "The solutions fail" in concern and "quiz.md:46" in concern


def test_stock_autograde_gives_the_same_marks(course, copy):
    shutil.rmtree(copy.root / "autograded")
    chosen = ["wrong", "patcher"]
    for student in {*STUDENTS, "stranger"} - set(chosen):
        shutil.rmtree(copy.root / "submitted" / student)
    with copy.gradebook() as gradebook:
        for student in chosen:
            gradebook.remove_submission("quiz", student)
    command = [sys.executable, "-m", "nbgrader", "autograde", "quiz"]
    run = subprocess.run(command, cwd=copy.root, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    for student in chosen:
        assert scores(copy, student) == scores(course, student)


def test_a_scratch_cell_a_late_error_and_a_deleted_id_cell_cost_nothing(course):
    assert scores(course, "untidy") == FULL
    assert read_outcome(course, "quiz", "untidy").state is Condition.REPAIRED


def test_an_answer_in_a_new_cell_below_its_record_is_marked(course):
    assert scores(course, "strayer") == FULL


def test_no_score_stands_between_correcting_a_key_and_grading_again(copy):
    def score():
        return standings(copy, "quiz").students["blank"].score

    autograder(copy, "due", "quiz", "2099-01-01")
    assert score() == 0
    edit_source(copy, "std(ddof=1)", "var()")
    autograder(copy, "grade", "quiz", "--student", "right")
    assert score() is None
    assert "Next: autograder grade quiz" in autograder(copy, "status")
    autograder(copy, "grade", "quiz", "--student", "blank")
    assert score() == 0
