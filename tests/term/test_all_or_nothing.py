"""A command that is refused, killed or out of space leaves the old state or the new one."""

import errno
import itertools
import os
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest
from nbgrader.apps import NbGraderAPI

from autograder import cli
from autograder.assignments.release import release, set_due
from autograder.authoring.withheld import contents, listing
from autograder.course.folder import Course
from regkit import cli as learners_cli
from regkit.assignment.delivery import hand_in as deliver
from regkit.common import saving, terminal
from tests.term.classroom import autograder, edit_source, enroll, fetch, new_course


def state(folder):
    """Every stored file, and the deadlines and questions in the gradebook."""
    files = contents(folder, listing(folder, ["*.lock", "*.db", "*.zip"]))
    with closing(sqlite3.connect(folder / "stats/gradebook.db")) as db:
        rows = db.execute("select name, duedate from assignment").fetchall()
        rows += db.execute("select max_score from grade_cells order by 1").fetchall()
    return files, rows


@pytest.fixture
def course(tmp_path):
    return new_course(tmp_path / "live/stats")


@pytest.mark.filterwarnings("ignore:Object of type .* not in session")
def test_a_refused_release_changes_nothing_by_any_route(course, tmp_path):
    with course.gradebook() as gradebook:
        gradebook.add_submission("quiz", "ada01")
        gradebook.find_grade("meaning", "quiz", "quiz", "ada01").manual_score = 2
        gradebook.db.commit()
    edit_source(course, "{exercise} meaning", "{exercise} sense")
    before = state(course.root.parent)
    assert "a person entered" in autograder(course, "release", "quiz", fails=True)
    assert state(course.root.parent) == before
    result = NbGraderAPI(config=course.config).generate_assignment("quiz")
    assert not result["success"] and "a person entered" in result["error"]
    assert state(course.root.parent) == before


def test_a_late_joiner_gets_data_though_the_release_was_deleted(course, tmp_path):
    shutil.rmtree(course.folder("release", "quiz"))
    (tmp_path / "roster.csv").write_text("id\ncy03\n")
    autograder(course, "roster", tmp_path / "roster.csv")
    assert (course.root / "personal/quiz/cy03.json.gz").is_file()
    assert listing(course.folder("release", "quiz")) == ["assignment.json", "quiz.ipynb"]


def failing(monkeypatch, function, turn, failure):
    stock, calls = getattr(saving, function), itertools.count()

    def sometimes(*arguments):
        if next(calls) == turn:
            failure()
        return stock(*arguments)

    monkeypatch.setattr(saving, function, sometimes)


def no_space():
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


CHANGES = {
    "release": lambda course: release(course, "quiz"),
    "due": lambda course: set_due(course, "quiz", "2099-01-01"),
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_a_disk_that_fills_at_any_file_changes_nothing(course, monkeypatch, change):
    edit_source(course, ":points: 4", ":points: 5")
    enroll(course, "cy03")
    before = state(course.root.parent)
    with monkeypatch.context() as patch:
        fills = []
        for turn in itertools.count():
            patch.undo()
            failing(patch, "_fill", turn, lambda: fills.append(1) or no_space())
            try:
                change(course)
            except OSError:
                assert state(course.root.parent) == before
                assert not list(course.root.parent.rglob(saving.DRAFTS))
            else:
                break
    assert len(fills) > 8 and state(course.root.parent) != before


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_after_a_kill_the_next_command_finds_all_or_nothing(course, tmp_path, monkeypatch, change):
    edit_source(course, ":points: 4", ":points: 5")
    enroll(course, "cy03")
    live, saved = course.root.parent, shutil.copytree(course.root.parent, tmp_path / "saved")
    before = state(live)
    change(course)
    after = state(live)
    for function, turn in [("_fill", 3), *(("_put", turn) for turn in range(1, 7))]:
        shutil.rmtree(live)
        shutil.copytree(saved, live)
        if not (child := os.fork()):
            try:
                failing(monkeypatch, function, turn, lambda: os._exit(9))
                change(course)
            finally:
                os._exit(0)
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 9
        assert (course.folder("release", "quiz") / "quiz.ipynb").stat().st_size
        Course.find(course.root)
        assert state(live) in (before, after), (function, turn)
    change(course)
    assert state(live) == after


def run(monkeypatch, capsys, app, *arguments):
    monkeypatch.setattr(sys, "argv", ["program", *map(str, arguments)])
    with pytest.raises(SystemExit) as ending:
        terminal.run(app)
    return ending.value.code, capsys.readouterr().err


@pytest.mark.parametrize("app", [cli.app, learners_cli.app], ids=["autograder", "regkit"])
def test_init_on_a_full_disk_says_so_and_can_be_run_again(tmp_path, monkeypatch, capsys, app):
    with monkeypatch.context() as patch:
        failing(patch, "_fill", 7, no_space)
        code, said = run(monkeypatch, capsys, app, "init", tmp_path / "new")
    assert code == 1 and said.count("\n") == 1
    assert f"No space left on device: {tmp_path / 'new'}" in said and "Free some space" in said
    assert run(monkeypatch, capsys, app, "init", tmp_path / "new") == (0, "")


def test_a_damaged_gradebook_gives_one_message(course, monkeypatch, capsys):
    (course.root / "gradebook.db").write_text("not a gradebook, " * 20)
    monkeypatch.chdir(course.root)
    code, said = run(monkeypatch, capsys, cli.app, "status")
    assert code == 1 and said.count("\n") == 1 and "Restore it from your backup" in said


def test_half_a_submission_never_reaches_the_exchange(course, tmp_path, monkeypatch):
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path / "jupyter"))
    notebook = fetch(course, tmp_path) / "quiz.ipynb"
    inbound = Path(course.root.parent, "exchange/stats/inbound")
    with monkeypatch.context() as patch:
        failing(patch, "_fill", 2, no_space)
        with pytest.raises(Exception, match=r"Nothing was handed in\. No space left"):
            deliver(notebook)
    assert not list(inbound.iterdir())
    deliver(notebook)
    assert len(list(inbound.glob("*/timestamp.txt"))) == 1
