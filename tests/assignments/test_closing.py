"""Follow-through as the class meets it, and when feedback may show the right answers."""

import shutil
import statistics
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from autograder.assignments.assignment import open_assignment
from autograder.assignments.source import frozen_path
from autograder.course.folder import Course
from autograder.results.item_analysis import analyze_items
from autograder.results.standing import State, standings
from autograder.wording import basis
from regkit.assignment.tables import unpack
from tests.term.classroom import answered, autograder, hand_in, new_course, scores
from tests.term.test_feedback import page_of, words_of

SHOWN = "The right answer for your data is"


def days_ago(days):
    return f"{datetime.now(UTC) - timedelta(days=days):%Y-%m-%d %H:%M}"


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    home, source = tmp_path_factory.mktemp("closing"), Path(__file__).with_name("chain.md")
    course = new_course(home / "stats", sources=[source])
    slips = {"spread": 'spread = sample["y"].var()', "degree": "degree = 3", "note": None}
    hand_in(course, "ada01", answered(course, name="chain", **slips), name="chain")
    autograder(course, "collect", "chain")
    autograder(course, "grade", "chain")
    return course


@pytest.fixture
def course(graded, tmp_path):
    return Course(shutil.copytree(graded.root, tmp_path / "stats"))


def feedback(course, *options):
    autograder(course, "feedback", "chain", "--unfinished", *options)
    return words_of(page_of(course, "ada01", "chain", "chain"))


def test_the_marks_the_page_the_report_and_the_guide_follow_the_student(course):
    lost = {name for name, score in scores(course, "ada01", "chain").items() if not score}
    assert lost == {"spread", "degree", "note"}
    assert "Right, given your degree of 3." in feedback(course)
    items = analyze_items(standings(course, "chain"), None)
    assert {item.question.name for item in items if item.causes} == {"spread", "degree"}
    assert "a cubic" in open_assignment(course, "chain").guides("ada01")["note"]


def test_the_report_words_a_mistake_for_the_class_and_not_for_one_student(course):
    table = standings(course, "chain")
    marks, given = table.students["ada01"].outcome.marks, "your power of 2"
    words = marks["spread"].message
    marks["spread"] = replace(marks["spread"], given=given, message=basis(given) + words)
    (item,) = (x for x in analyze_items(table, None) if x.question.name == "spread")
    assert [cause.message for cause in item.causes] == [words] != [""]


def test_without_a_deadline_only_the_instructor_closes_it(course):
    y = unpack(frozen_path(course, "chain", "ada01").read_bytes())["sample"]["y"]
    right = f"{statistics.stdev(y):.6g}"
    page = feedback(course)
    assert SHOWN not in page and right not in page and "the answer is 2" not in page
    page = feedback(course, "--close")
    assert f"The grader got {statistics.variance(y):.6g} {SHOWN} {right}" in page
    assert "the answer is 2" in page
    assert SHOWN in feedback(course)


def test_it_stays_open_while_late_work_can_earn_marks(course):
    autograder(course, "due", "chain", days_ago(9))
    assert SHOWN not in feedback(course)
    settings = course.root / "course.toml"
    settings.write_text(settings.read_text().replace("# max_days", "max_days"))
    autograder(course, "extend", "chain", "ben02", days_ago(5))
    assert SHOWN not in feedback(course)
    autograder(course, "extend", "chain", "ben02", "none")
    assert SHOWN in feedback(course)


def test_it_cannot_be_closed_during_somebodys_extension(course):
    autograder(course, "due", "chain", days_ago(9))
    autograder(course, "extend", "chain", "ben02", days_ago(-2))
    assert "on time until" in autograder(course, "feedback", "chain", "--close", fails=True)
    assert SHOWN not in feedback(course)


def test_work_that_comes_after_the_right_answers_is_held(course):
    feedback(course, "--close")
    autograder(course, "grade", "chain", "--force")
    assert standings(course, "chain").students["ada01"].state is State.FINAL
    hand_in(course, "ada01", answered(course, name="chain", note=None), name="chain")
    autograder(course, "collect", "chain")
    autograder(course, "grade", "chain", fails=None)
    standing = standings(course, "chain").students["ada01"]
    assert standing.state is State.NEEDS_A_LOOK and "shown the right answers" in standing.note
    autograder(course, "accept", "chain", "ada01")
    assert standings(course, "chain").students["ada01"].score == 12
