"""Changes and mishaps after marking: each leaves a score that the instructor can defend."""

import csv

import nbformat
import pytest
from nbgrader.converters import Autograde, GenerateFeedback, NbGraderException

from autograder.course.folder import Course
from autograder.grading import submission
from autograder.term.buttons import ReleaseFeedback
from tests.grading.needs import require_confinement
from tests.grading.ordinary import by_cell, copied, position, whole_gradebook
from tests.term.classroom import answered, autograder, edit_source, hand_in, new_course, scores

EARLY, LATER = "2099-01-01 00:00:00.000000 UTC", "2099-01-02 00:00:00.000000 UTC"


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    """Ada has 4 + 2 + 1 automatic points, 1.5 of 3 by hand, and two comments."""
    require_confinement()
    root = tmp_path_factory.mktemp("marked") / "stats"
    course = new_course(root, exchange=root / "exchange")
    settings = root / "course.toml"
    settings.write_text(settings.read_text().replace(str(root / "exchange"), "exchange"))
    hand_in(course, "ada01", answered(course), EARLY)
    take_in(course)
    with course.gradebook() as gradebook:
        grade = gradebook.find_grade("meaning", "quiz", "quiz", "ada01")
        grade.manual_score, grade.needs_manual_grade = 1.5, False
        for cell in "slope-answer", "spread-answer":
            gradebook.find_comment(cell, "quiz", "quiz", "ada01").manual_comment = "Neat."
        gradebook.db.commit()
    return course


@pytest.fixture
def course(marked, tmp_path):
    return copied(marked, tmp_path / "stats")


def take_in(course):
    autograder(course, "collect", "quiz")
    return autograder(course, "grade", "quiz")


def exported(course, student="ada01"):
    autograder(course, "export", "quiz")
    with (course.root / "exports" / "quiz.csv").open(encoding="utf-8-sig") as file:
        (row,) = (row for row in csv.DictReader(file) if row["student"] == student)
    return f"{row['score']} of {row['out of']}" if row["score"] else row["state"]


@pytest.mark.parametrize(("points", "score"), [(2, "8 of 9"), (8, "11 of 15")])
def test_a_hand_mark_keeps_its_share_when_the_points_change(course, points, score):
    autograder(course, "accept", "quiz", "ben02", "--score", 10)
    edit_source(course, ":points: 3", f":points: {points}")
    assert exported(course) == "not yet graded"
    autograder(course, "release", "quiz")
    autograder(course, "grade", "quiz")
    assert exported(course) == score
    assert exported(course, "ben02") == "needs a look"


def test_code_added_to_a_given_cell_is_run(course):
    notebook = answered(course, spread="spread = statistics.stdev(heights)")
    (given,) = (cell for cell in notebook.cells if cell.source == "import numpy as np")
    given.source = "%matplotlib inline\nimport numpy as np, statistics\nheights = sample['y']"
    hand_in(course, "ben02", notebook)
    assert "Code added to a locked cell" in take_in(course)
    assert scores(course, "ben02") == {"slope": 4, "spread": 2, "top": 1, "meaning": None}


def test_a_line_that_the_instructor_took_out_is_not_run_as_the_students(course):
    edit_source(course, "import numpy as np\n", "import numpy as np\nsample['y'] *= 2\n")
    autograder(course, "release", "quiz")
    hand_in(course, "ben02", answered(course))
    edit_source(course, "sample['y'] *= 2\n", "")
    autograder(course, "release", "quiz")
    take_in(course)
    assert scores(course, "ben02")["slope"] == 4


def test_a_comment_on_replaced_work_says_so(course):
    hand_in(course, "ada01", answered(course, spread="spread = 0.5"), LATER)
    take_in(course)
    autograder(course, "grade", "quiz", "--force")
    comments = by_cell(course, "comment", "manual_comment")["ada01"]
    assert comments["spread-answer"] == "On your earlier answer: Neat."
    assert comments["slope-answer"] == "Neat."


def test_another_picture_under_the_same_name_waits_for_the_marker(course):
    notebook = answered(course)
    written = notebook.cells[position(notebook, "meaning")]
    written.attachments = {"image.png": {"image/png": "AAAA"}}
    hand_in(course, "ada01", notebook, LATER)
    take_in(course)
    assert exported(course) == "not yet marked"


def test_work_replaced_by_hand_is_not_final_until_it_is_graded(course):
    path = course.folder("submitted", "quiz", "ada01") / "quiz.ipynb"
    nbformat.write(answered(course, spread=None), path)
    assert exported(course) == "not yet graded"
    autograder(course, "grade", "quiz")
    assert exported(course) == "6.5 of 10"


@pytest.mark.parametrize("secret", [None, "ab" * 32])
def test_without_the_secret_nothing_is_graded_or_changed(course, secret):
    before, path = whole_gradebook(course), course.root / "secret.txt"
    path.write_text(secret) if secret else path.unlink()
    assert "Restore it" in autograder(course, "grade", "quiz", "--force", fails=True)
    with pytest.raises(NbGraderException, match="Restore it"):
        autograde(course, force=True)
    assert whole_gradebook(course) == before
    assert exported(course) == "8.5 of 10"


def test_a_failure_of_the_grader_does_not_replace_a_result(course, monkeypatch):
    monkeypatch.setattr(submission, "choose", lambda *_: 1 / 0)
    assert "ada01: Grading failed" in autograder(course, "grade", "quiz", "--force", fails=True)
    assert exported(course) == "8.5 of 10"


def test_work_that_lacked_a_path_is_graded_again_when_it_is_there(course, tmp_path):
    (outside := tmp_path / "shared").mkdir()
    (outside / "one.txt").write_text("1")
    code = f"spread = sample['y'].std() * int(open('{outside}/one.txt').read())"
    hand_in(course, "ben02", answered(course, spread=code, meaning=None))
    take_in(course)
    assert exported(course, "ben02") == "needs a look"
    assert "1 unchanged" in autograder(course, "grade", "quiz")
    autograder(course, "accept", "quiz", "ben02")
    assert "2 unchanged" in autograder(course, "grade", "quiz")
    assert "1 unchanged" in autograder(course, "grade", "quiz", "--readable", outside)
    assert "2 unchanged" in autograder(course, "grade", "quiz")
    assert exported(course, "ben02") == "7 of 10"


def autograde(course, execute=True, **options):
    course = Course(course.root)
    course.config.Execute.enabled, course.coursedir.assignment_id = execute, "quiz"
    Autograde(coursedir=course.coursedir, config=course.config, **options).start()


def test_nbgraders_autograde_follows_a_corrected_key_and_runs_nothing_if_told_not_to(course):
    edit_source(course, "std(ddof=1)", "var()")
    with pytest.raises(NbGraderException, match="Nothing was run"):
        autograde(course, execute=False)
    assert scores(course, "ada01")["spread"] == 2
    autograde(course)
    assert exported(course) == "6.5 of 10"


def test_nbgraders_feedback_buttons_send_only_finished_work_with_its_present_score(course):
    hand_in(course, "ben02", answered(course))
    take_in(course)
    course.coursedir.assignment_id = "quiz"
    GenerateFeedback(coursedir=course.coursedir, config=course.config).start()
    assert list(course.folders("feedback", "quiz")) == ["ada01"]
    autograder(course, "accept", "quiz", "ada01", "--score", 6)
    ReleaseFeedback(coursedir=course.coursedir, config=course.config).start()
    (page,) = course.root.glob("exchange/*/feedback/*.html")
    assert "6 / 10" in page.read_text("utf-8")


def test_extra_credit_waits_for_review_when_its_answer_changes(course):
    with course.gradebook() as gradebook:
        gradebook.find_grade("spread", "quiz", "quiz", "ada01").extra_credit = 2
        gradebook.db.commit()
    hand_in(course, "ada01", answered(course, spread=None), LATER)
    take_in(course)
    assert exported(course) == "not yet marked"
