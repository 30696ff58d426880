"""Grading again: what is skipped, what is rescored, and what a person entered."""

import contextlib
import os

import nbformat
import pytest
from nbgrader.converters import Autograde

from autograder.course.folder import Course
from autograder.grading import batch, submission
from autograder.grading.outcome import OUTCOME_FILE, Condition, read_outcome
from autograder.results.standing import standings
from autograder.sandbox.confined import Sandbox
from regkit.errors import RegkitError
from tests.grading import ordinary
from tests.grading.needs import require_confinement
from tests.grading.ordinary import FULL, by_cell, check, master_cells, scores, submit, worked


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    """A graded course with a manual mark and a comment. One fork server serves all the tests."""
    require_confinement()
    with contextlib.closing(Sandbox()) as sandbox, pytest.MonkeyPatch.context() as patch:

        class Borrowed(Sandbox):
            def __init__(self, *settings):
                self.launch, self.close = sandbox.launch, lambda: None

        patch.setattr(batch, "Sandbox", Borrowed)
        course = ordinary.make_course(tmp_path_factory.mktemp("marked"))
        for student in "ann", "bob":
            submit(course, student, worked(course))
        grade(course)
        with course.gradebook() as gradebook:
            mark = gradebook.find_grade("why", "hw1", "hw1", "ann")
            mark.manual_score, mark.needs_manual_grade = 4, False
            gradebook.find_comment("why", "hw1", "hw1", "ann").manual_comment = "Well put."
            gradebook.db.commit()
        yield course


@pytest.fixture
def course(marked, tmp_path):
    return ordinary.copied(marked, tmp_path / "course")


def grade(course, **options):
    return batch.grade_assignment(course, "hw1", jobs=1, **options)


def by_hand(course):
    mark = by_cell(course, "grade", "manual_score, needs_manual_grade")["ann"]["why"]
    return (*mark, by_cell(course, "comment", "manual_comment")["ann"]["why"])


def test_unchanged_work_is_skipped(course):
    assert grade(course).unchanged == {"ann", "bob"}
    submit(course, "bob", worked(course, sure="sure = 0.5"))
    assert grade(course).unchanged == {"ann"}
    assert scores(course)["bob"] == FULL | {"test-sure": 0.5}


def test_forced_grading_keeps_a_manual_mark_and_does_not_flag_it(course):
    assert grade(course, force=True).unchanged == set()
    assert by_hand(course) == (4, False, "Well put.")


def test_a_blank_resubmission_is_rescored_and_its_manual_mark_flagged(course):
    submit(course, "ann", worked(course, {}), "2030-02-02 00:00:00 UTC")
    assert "review in formgrader:\n  ann" in str(grade(course))
    assert scores(course)["ann"] == dict.fromkeys(FULL, 0)
    assert by_hand(course) == (4, True, "On your earlier answer: Well put.")
    assert by_cell(course, "grade", "a.timestamp")["ann"]["why"].startswith("2030-02-02")


@pytest.mark.parametrize(("change", "flagged"), [("why", True), ("mean", False)])
def test_only_a_changed_answer_is_flagged(course, change, flagged):
    submit(course, "ann", worked(course, **{change: "mean = 3"}))
    assert grade(course).outcomes["ann"].needs_review == flagged
    assert by_hand(course) == (4, flagged, "On your earlier answer: " * flagged + "Well put.")


def test_tests_added_corrected_and_removed_after_grading(course):
    cells = [c for c in master_cells() if c.source != "sure"]
    cells[4].source = "assert square(2) == 5"
    ordinary.write_master(course, [*cells, check("test-new", 7, "assert square(0) == 0")])
    grade(course)
    expected = {name: score for name, score in FULL.items() if name != "test-sure"}
    assert scores(course)["ann"] == expected | {"test-square": 0, "test-new": 7}
    assert by_hand(course) == (4, False, "Well put.")
    assert (course.folder("release", "hw1") / "hw1.ipynb").is_file()
    with course.gradebook() as gradebook:
        assert gradebook.find_submission("hw1", "ann").max_score == 21


def test_a_question_with_manual_marks_is_not_dropped(course):
    ordinary.write_master(course, master_cells()[:-1])
    with pytest.raises(RegkitError, match=r"why is no longer in the master.*\(ann\)"):
        grade(course)
    assert by_hand(course) == (4, False, "Well put.")


def test_a_gradebook_that_lost_its_scores_is_filled_again(course):
    with course.gradebook() as gradebook:
        gradebook.remove_submission("hw1", "bob")
    assert grade(course).unchanged == {"ann"}
    assert scores(course)["bob"] == FULL


def test_a_fault_in_one_submission_is_reported_and_tried_again(course, monkeypatch):
    submit(course, "cat", worked(course))
    with monkeypatch.context() as patch:
        patch.setattr(submission, "choose", lambda *_: 1 / 0)
        outcome = grade(course).outcomes["cat"]
    assert outcome.state is Condition.UNREADABLE and "ZeroDivisionError" in outcome.cause
    assert grade(course).unchanged == {"ann", "bob"}
    assert scores(course)["cat"] == FULL


def test_mistyped_names_are_refused(course):
    with pytest.raises(RegkitError, match="hw9 has not been released.*hw1"):
        batch.grade_assignment(course, "hw9")
    with pytest.raises(RegkitError, match="from anne"):
        grade(course, students=["anne"])


def test_unconfined_grading_needs_no_fork(course, monkeypatch):
    monkeypatch.delattr(os, "fork")
    submit(course, "bob", worked(course, mean="import os; os._exit(1)"))
    batch.grade_assignment(course, "hw1", force=True, unconfined=True)
    assert scores(course) == {"ann": FULL, "bob": FULL | {"test-mean": 0}}


def test_nbgrader_autograde_runs_the_same_confined_code(course):
    config = "from autograder.grading.plugin import configure\nconfigure(get_config())"
    (course.root / "nbgrader_config.py").write_text(config)
    # As a run that was killed leaves it.
    (course.folder("autograded", "hw1", "bob") / OUTCOME_FILE).unlink()
    submit(course, "ann", {"hw1 (1).ipynb": worked(course)}, "2030-02-02 00:00:00 UTC")
    submit(course, "bob", worked(course, sure=f"open('{course.root}/gradebook.db'); sure = 1"))
    submit(course, "cat", {"hw1.ipynb": '{"cells": ['})
    course, directory = Course(course.root), Course(course.root).coursedir
    directory.assignment_id = "hw1"
    Autograde(coursedir=directory, config=course.config).start()
    expected = {"ann": FULL, "bob": FULL | {"test-sure": 0}, "cat": dict.fromkeys(FULL)}
    assert scores(course) == expected
    assert read_outcome(course, "hw1", "cat").state is Condition.UNREADABLE
    assert read_outcome(course, "hw1", "ann").state is Condition.REPAIRED
    assert by_hand(course) == (4, False, "Well put.")
    assert grade(course).unchanged == {"ann", "cat"}, "bob lacked a path, so is tried again"


def test_a_changed_test_withholds_the_scores_and_a_run_of_the_master_does_not(course):
    path = course.folder("source", "hw1") / "hw1.ipynb"
    master = nbformat.read(path, 4)
    code = [cell for cell in master.cells if cell.cell_type == "code"]

    def score():
        nbformat.write(master, path)
        return standings(course, "hw1").students["ann"].score

    code[-1].execution_count = 7
    assert (before := score()) is not None
    code[-1].source += "\n# Reworded."
    assert score() is None
    grade(course)
    assert score() == before
