import os
import shutil
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import nbformat
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nbgrader.apps import NbGraderAPI

from autograder.collection.exchange import collect_exchange, read_stamp
from autograder.course.folder import Course
from autograder.results.standing import standings
from tests.term.classroom import QUIZ, answered, autograder, hand_in, new_course

ZONES = ["UTC", "America/Los_Angeles", "Asia/Shanghai", "Asia/Kathmandu", "Europe/Dublin"]


@pytest.fixture
def course(tmp_path):
    return new_course(tmp_path / "stats", timezone="America/Los_Angeles")


def collected(course, student, file):
    return (course.folder("submitted", "quiz", student) / file).read_text(encoding="utf-8")


@given(
    st.datetimes(datetime(2020, 1, 1), datetime(2035, 1, 1), timezones=st.just(UTC)),
    st.sampled_from(ZONES),
    st.booleans(),
)
def test_a_stamp_made_in_any_zone_is_read_as_its_moment(moment, zone, zone_known):
    stamp = f"{moment.astimezone(ZoneInfo(zone)):%Y-%m-%d %H:%M:%S.%f %Z}"
    written = moment + timedelta(days=30) if zone_known else moment + timedelta(seconds=40)
    assert read_stamp(stamp, [zone] if zone_known else [], written) == moment


def test_the_latest_submission_is_taken_whatever_zone_stamped_it(course):
    hand_in(course, "ada01", answered(course, top="first"), "2026-02-01 20:00:00.000000 UTC")
    hand_in(course, "BEN02", answered(course), "2026-02-02 01:30:00.000000 +0530")
    assert collect_exchange(course, "quiz").new == ["ben02", "ada01"]
    assert collected(course, "ben02", "timestamp.txt") == "2026-02-01 20:00:00.000000 UTC"

    hand_in(course, "ada01", answered(course, top="second"), "2026-02-01 13:00:00.000000 PST")
    result = collect_exchange(course, "quiz")
    assert (result.updated, result.unchanged) == (["ada01"], ["ben02"])
    assert collected(course, "ada01", "timestamp.txt") == "2026-02-01 21:00:00.000000 UTC"
    assert '"second"' in collected(course, "ada01", "quiz.ipynb")


def test_links_are_not_followed_and_a_stray_folder_stops_nobody(course):
    folder = hand_in(course, "ada01", answered(course))
    (folder / "notes.txt").symlink_to(course.root / "secret.txt")
    (folder / "more").symlink_to(course.root / "assignments")
    os.mkfifo(folder / "pipe")
    (folder.parent / "ben02+quiz+yesterday").mkdir()
    (folder.parent / "ben02+quiz+yesterday" / "timestamp.txt").touch()
    (hand_in(course, "ben02", answered(course)) / "timestamp.txt").unlink()

    output = autograder(course, "collect", "quiz")
    assert "'yesterday' is not a time" in output and "cut short" in output
    kept = {path.name for path in course.folder("submitted", "quiz", "ada01").iterdir()}
    assert kept == {"quiz.ipynb", "assignment.json", "timestamp.txt", "submission_secret.txt"}
    assert not course.folder("submitted", "quiz", "ben02").exists()


def test_an_oversized_resubmission_leaves_the_earlier_one(course):
    hand_in(course, "ada01", answered(course, top="first"))
    assert NbGraderAPI(config=course.config).collect("quiz")["success"]
    with (hand_in(course, "ada01", answered(course)) / "huge.bin").open("wb") as file:
        file.truncate(200_000_000)
    assert "over 100 MB" in collect_exchange(course, "quiz").notes[0]
    assert '"first"' in collected(course, "ada01", "quiz.ipynb")


def test_a_backdated_stamp_and_a_stranger_are_pointed_out(course):
    autograder(course, "due", "quiz", "2020-02-01 12:00")
    hand_in(course, "ada01", answered(course), "2020-02-01 10:00:00.000000 UTC")
    hand_in(course, "zed99", answered(course))
    backdated, stranger = collect_exchange(course, "quiz").notes
    assert "ada01 is stamped on time, but its files last changed after" in backdated
    assert stranger == "zed99 handed in, and is not on the roster."


def test_a_backdated_stamp_does_not_escape_the_late_policy(course):
    settings = course.root / "course.toml"
    settings.write_text(settings.read_text().replace("percent_per_day = 0", "percent_per_day = 10"))
    due = datetime.now(UTC) - timedelta(hours=60)
    autograder(course, "due", "quiz", f"{due:%Y-%m-%d %H:%M} UTC")
    autograder(course, "extend", "quiz", "ben02", "1 week")
    for student in "ada01", "ben02":
        stamp = f"{due - timedelta(hours=1):%Y-%m-%d %H:%M:%S.%f} UTC"
        hand_in(course, student, answered(course, meaning=None), stamp)
    autograder(course, "collect", "quiz")
    autograder(course, "grade", "quiz")
    students = standings(Course(course.root), "quiz").students
    assert (students["ada01"].score, students["ben02"].score) == (None, 7)
    assert "changed after its stamp, 3 days late" in students["ada01"].note
    assert "accept quiz ada01 --days-late N" in autograder(course, "status")
    assert autograder(course, "accept", "quiz", "ada01", "--days-late", 3) == "quiz, ada01: 4.\n"


def test_an_lms_download_for_another_assignment_replaces_nothing(tmp_path):
    sources = [QUIZ, shutil.copy(QUIZ, tmp_path / "exam.md")]
    course = new_course(tmp_path / "stats", sources=sources)
    for name in "quiz", "exam":
        (tmp_path / name).mkdir()
        nbformat.write(answered(course, name=name, top=name), tmp_path / name / "ada01.ipynb")
    assert "release of quiz up" in autograder(course, "due", "quiz", "2099-01-01")
    autograder(course, "collect", "quiz", tmp_path / "quiz")
    assert "it is work for exam: ada01" in autograder(course, "collect", "quiz", tmp_path / "exam")
    assert collected(course, "ada01", "quiz.ipynb") == (tmp_path / "quiz/ada01.ipynb").read_text()


def test_work_from_an_lms_is_kept_when_the_exchange_replaces_it(course, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "ada01.ipynb").write_text("sent by email")
    autograder(course, "collect", "quiz", tmp_path / "in")
    hand_in(course, "ada01", answered(course))
    assert collect_exchange(course, "quiz").updated == ["ada01"]
    (kept,) = (course.root / "earlier").rglob("*.ipynb")
    assert kept.read_text() == "sent by email"
