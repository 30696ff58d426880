"""nbgrader's own commands and formgrader obey our rules, in a folder of any name."""

import os
import shutil
import subprocess
import sys
from datetime import UTC, datetime

import pytest
from nbgrader.apps import NbGraderAPI

from autograder.course.deadlines import due_date
from autograder.course.folder import Course
from regkit.assignment.jupyter_settings import write_settings
from regkit.assignment.manifest import Manifest
from regkit.errors import RegkitError
from tests.grading.needs import require_confinement
from tests.term.classroom import answered, autograder, fetch, hand_in, new_course, scores


def nbgrader(where, *arguments, **environment):
    done = subprocess.run(
        [sys.executable, "-m", "nbgrader", *arguments],
        cwd=where,
        env=os.environ | {name: str(value) for name, value in environment.items()},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


def test_a_course_under_any_name_goes_through_the_cycle(tmp_path):
    require_confinement()
    parent = tmp_path / "Stats [Fall] %20301 which? {anyone} #1 *'é\""
    course = new_course(parent / "a [b]?", released=False, course_id="stats")
    (course.folder("source", "quiz") / "__pycache__").mkdir()
    nbgrader(course.root, "generate_assignment", "quiz")
    assert NbGraderAPI(config=course.config).release_assignment("quiz")["success"]
    formgrader = NbGraderAPI(config=course.config)
    assert formgrader.get_source_assignments() == formgrader.get_released_assignments() == {"quiz"}

    write_settings(parent / "settings", parent / "exchange", in_class=True)
    assert "stats quiz" in nbgrader(parent, "list", JUPYTER_CONFIG_PATH=parent / "settings")
    for student in "ada01", "ben02":
        hand_in(course, student, answered(course))
    autograder(course, "collect", "quiz")
    autograder(course, "grade", "quiz", "--student", "ada01")
    assert formgrader.autograde("quiz", "ben02")["success"]
    assert scores(course, "ada01")["slope"] == scores(course, "ben02")["slope"] == 4
    assert formgrader.get_autograded_students("quiz") == {"ada01", "ben02"}
    assert "for 2 students" in autograder(course, "feedback", "quiz", "--unfinished")
    assert list(tmp_path.iterdir()) == [parent]
    assert {path.name for path in parent.iterdir()} == {"a [b]?", "exchange", "settings"}


def test_a_gradebook_that_was_kept_outside_its_course_is_brought_in(tmp_path):
    course = new_course(tmp_path / "which?", released=False)
    shutil.move(course.root / "gradebook.db", tmp_path / "which")
    assert "2 students" in autograder(course, "roster")
    assert (course.root / "gradebook.db").is_file()


def test_a_deadline_from_formgrader_reaches_students_in_the_right_season(tmp_path):
    course = new_course(tmp_path / "stats", timezone="America/Chicago")
    fetched, formgrader = fetch(course, tmp_path), NbGraderAPI(config=Course(course.root).config)

    def edit(clock):
        # As formgrader's handler joins the two boxes of its form.
        text = f"{clock} {formgrader.get_assignment('quiz')['duedate_timezone']}"
        with formgrader.gradebook as gradebook:
            gradebook.update_or_create_assignment("quiz", duedate=text)

    # Chicago is 6 hours behind UTC in winter, and 5 from 02:00 on 8 March 2099.
    for clock, in_utc in {
        "2099-01-15T17:00:00": "2099-01-15T23:00:00+00:00",
        "2099-07-15T17:00:00": "2099-07-15T22:00:00+00:00",
        "2099-03-07T23:00:00": "2099-03-08T05:00:00+00:00",
    }.items():
        edit(clock)
        assert Manifest.read(fetched).latest().due == due_date(course, "quiz").isoformat() == in_utc
        assert formgrader.get_assignment("quiz")["duedate_notimezone"] == clock
    with pytest.raises(RegkitError, match="does not exist"):
        edit("2099-03-08T02:30")
    assert "7 March 2099, 23:00" in (course.folder("release", "quiz") / "quiz.ipynb").read_text()


def test_nbgraders_commands_move_the_deadline_and_give_a_late_joiner_data(tmp_path):
    course = new_course(tmp_path / "stats", timezone="America/Chicago")
    fetched = fetch(course, tmp_path)
    nbgrader(course.root, "db", "assignment", "add", "quiz", "--duedate=2099-01-15 17:00")
    assert due_date(course, "quiz") == datetime(2099, 1, 15, 23, tzinfo=UTC)
    assert "15 January 2099, 17:00" in Manifest.read(fetched).latest().deadline()
    nbgrader(course.root, "db", "student", "add", "cy03")
    assert (course.root / "personal/quiz/cy03.json.gz").is_file()
