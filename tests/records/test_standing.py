import os
import shutil
import time
from pathlib import Path

import nbformat
import pytest

from autograder.grading import outcome
from autograder.results.standing import State, standings
from regkit.errors import RegkitError
from tests.grading.ordinary import check


def scores(school):
    return {k: s.score for k, s in standings(school.course, "hw1").students.items()}


def test_late_work_loses_a_share_for_each_day_begun(school, run):
    school.policy("percent_per_day = 10\ngrace_minutes = 5\nmax_days = 3")
    assert "Fri 5 Mar 2027, 17:00 PST" in run("due", "hw1", "2027-03-05", "5pm")
    school.grade("grace", (3, 5, 0), "2027-03-05 17:05:00-08:00")
    school.grade("one", (3, 5, 0), "2027-03-06 01:06:00 UTC")
    school.grade("two", (3, 5, 0), "2027-03-07 01:06:00 UTC")
    school.grade("floor", (1, 0, 0), "2027-03-08 00:00:00 UTC")
    school.grade("four", (3, 5, 2), "2027-03-09 01:00:01 UTC")
    assert scores(school) == {"grace": 8, "one": 7, "two": 6, "floor": 0, "four": 0}
    run("extend", "hw1", "two", "1 day")
    run("extend", "hw1", "four", "2027-03-09")
    assert (scores(school)["two"], scores(school)["four"]) == (7, 10)
    run("extend", "hw1", "four", "none")
    assert scores(school)["four"] == 0


def test_an_extension_keeps_the_clock_time_and_makes_no_submission(school, run):
    run("roster", school.file("list.csv", "id\nann\n"))
    run("due", "hw1", "2027-03-12 17:00")
    assert "Mon 15 Mar 2027, 17:00 PDT" in run("extend", "hw1", "ann", "3", "days")
    assert standings(school.course, "hw1").students["ann"].state is State.MISSING
    with pytest.raises(RegkitError, match="Did you mean 'ann'"):
        run("extend", "hw1", "anne", "3 days")
    with pytest.raises(RegkitError, match="no assignment hw9"):
        run("due", "hw9", "2027-03-12")


@pytest.mark.parametrize("line", ["percent = 10", 'percent_per_day = "10%"', "max_days = -1"])
def test_a_mistyped_policy_is_refused(school, line):
    school.policy(line)
    with pytest.raises(RegkitError, match="course.toml"):
        scores(school)


def test_a_held_score_stands_once_accepted_until_the_work_changes(school, run):
    doubt = {"state": outcome.Condition.NEEDS_A_LOOK, "cause": "the kernel died"}
    school.grade("ann", (3, 0, 2), **doubt)
    assert scores(school) == {"ann": None}
    run("accept", "hw1", "ann")
    assert scores(school) == {"ann": 5}
    school.grade("ann", (3, 5, 2), "2027-03-02 12:00:00 UTC", **doubt)
    assert scores(school) == {"ann": None}


def test_missing_work_gets_zero_only_when_the_instructor_says_so(school, run):
    run("roster", school.file("list.csv", "id\nann\n"))
    with pytest.raises(RegkitError, match="--score"):
        run("accept", "hw1", "ann")
    run("accept", "hw1", "ann", "--score", 0)
    assert scores(school) == {"ann": 0}
    school.hand_in("ann")
    assert scores(school) == {"ann": None}


def test_stopped_grading_and_a_later_edit_are_noticed(school, run):
    school.grade("ann", (3, 5, 2))
    # Stock nbgrader records no edition, so the tests in its notebook are compared.
    master = Path("source/hw1/hw1.ipynb")
    for path in Path("autograded/ann/hw1/hw1.ipynb"), master:
        nbformat.write(nbformat.v4.new_notebook(cells=[check("slope", 3, "assert b > 0")]), path)
    os.utime(master, (time.time() + 5,) * 2)
    assert scores(school) == {"ann": 10}
    master.write_text(master.read_text().replace("b > 0", "b < 0"))
    os.utime(master, (time.time() + 5,) * 2)
    assert scores(school) == {"ann": None}
    master.write_text(master.read_text().replace("b < 0", "b > 0"))
    shutil.rmtree("autograded/ann")
    assert scores(school) == {"ann": None}


def test_status_names_each_next_step(school, run):
    def step():
        return run("status").splitlines()[-1].removeprefix("Next: autograder ")

    assert step() == "roster FILE"
    run("roster", school.file("list.csv", "id\nann\n"))
    assert step() == "collect hw1"
    school.hand_in("ann")
    assert step() == "grade hw1"
    school.grade("ann", (3, 5, None))
    assert step().startswith("mark")
    school.grade("ann", (3, 5, 1))
    assert step() == "feedback hw1"
    (sent := school.course.folder("feedback", "hw1", "ann")).mkdir(parents=True)
    (sent / "timestamp.txt").write_bytes(b"2027-03-01 12:00:00 UTC")
    assert step() == "export"


def test_ruling_on_lateness_accepts_no_other_doubt_and_drops_no_score(school, run):
    school.policy("percent_per_day = 10")
    school.grade("ann", (3, 0, 2), state=outcome.Condition.NEEDS_A_LOOK, cause="a classmate's id")
    assert "a classmate's id" in run("accept", "hw1", "ann", "--days-late", 1)
    assert run("accept", "hw1", "ann") == "hw1, ann: 4.\n"
    run("accept", "hw1", "ann", "--score", 9)
    assert run("accept", "hw1", "ann", "--days-late", 2) == "hw1, ann: 9.\n"
