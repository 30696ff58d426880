"""The student's side, on the class's machine and on a laptop."""

import hashlib
import json
import sys
from dataclasses import replace

import nbformat
import pandas as pd
import pytest
from nbformat.v4 import new_code_cell, new_notebook
from typer.testing import CliRunner

import regkit as rk
from autograder.collection.exchange import collect_exchange
from regkit.assignment.buttons import press_feedback, press_hand_in
from regkit.assignment.manifest import Manifest
from regkit.assignment.rehearsal import Rehearsal, notebook_at
from regkit.cli import app
from tests.term.classroom import answered, autograder, download, fetch, new_course, sample_of


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    folder = tmp_path_factory.mktemp("class") / "stats"
    course = new_course(folder, students=("ada01", "007"), timezone="America/Chicago")
    autograder(course, "due", "quiz", "2099-03-02 17:00")
    return course


def submit(*arguments):
    return CliRunner().invoke(app, ["submit", *map(str, arguments)])


def test_the_class_server_knows_the_student_and_shows_the_deadline(
    course, tmp_path, monkeypatch, capsys
):
    monkeypatch.setenv("JUPYTERHUB_USER", "ada01")
    folder = fetch(course, tmp_path)
    pd.testing.assert_frame_equal(rk.my_data(folder=folder)["sample"], sample_of(course, "ada01"))
    deadline = "Due Monday 2 March 2099, 17:00 (America/Chicago time)"
    assert deadline in capsys.readouterr().out
    assert deadline in (folder / "quiz.ipynb").read_text(encoding="utf-8")


def test_on_a_laptop_the_id_is_typed_and_a_wrong_one_is_caught(course, tmp_path, monkeypatch):
    monkeypatch.setenv("JUPYTERHUB_USER", "ada01")
    folder = download(course, tmp_path)
    mine = rk.my_data(" ADA01 ", folder=folder)["sample"]
    pd.testing.assert_frame_equal(mine, sample_of(course, "ada01"))
    with pytest.raises(rk.RegkitError, match="Type your id"):
        rk.my_data("", folder=folder)
    with pytest.raises(rk.RegkitError, match="no data for the id '7'.*leading zeros"):
        rk.my_data(7, folder=folder)
    (folder / "class-data.zip").unlink()
    with pytest.raises(rk.RegkitError, match="unpack the whole"):
        rk.my_data("007", folder=folder)


def test_validate_does_not_call_a_blank_answer_a_success(monkeypatch):
    monkeypatch.setenv("NBGRADER_VALIDATING", "1")
    exec("rk.record('slope', 'number')", {"rk": rk, "slope": 2.0})
    with pytest.raises(rk.RegkitError, match="Replace the"):
        exec("rk.record('slope', 'number')", {"rk": rk, "slope": ...})


def test_a_rehearsal_finds_what_works_only_here_and_hands_nothing_in(course, tmp_path):
    elsewhere = tmp_path / "mine.csv"
    elsewhere.write_text("y\n1\n2\n")
    spread = f"import pandas\nspread = pandas.read_csv({str(elsewhere)!r}).y.std()"
    notebook = answered(course, "007", slope="slope = deleted", spread=spread, meaning=None)
    next(cell for cell in notebook.cells if cell.id == "top-answer").source = "top = 0.5"
    notebook.cells.append(new_code_cell("import helper"))
    folder = download(course, tmp_path, notebook)
    (folder / "helper.py").write_text("")

    result = submit(folder)
    assert "Nothing was handed in" in str(result.exception)
    assert not (folder / "upload").exists()
    assert "Your answer for slope fails with NameError" in result.output
    assert f"Your answer for spread: {elsewhere} is a path on this computer" in result.output
    assert "top should be one label" in result.output
    assert "does not have the package helper" in result.output
    assert "Not answered yet: meaning." in result.output

    assert submit(folder, "--anyway").exit_code == 0
    assert (folder / "upload" / "quiz-007.ipynb").is_file()


def test_a_slow_cell_is_found(course, tmp_path):
    slow = answered(course, "007")
    slow.cells.insert(0, new_code_cell("import time\ntime.sleep(600)"))
    folder = download(course, tmp_path, slow)
    hasty = replace(Manifest.read(folder), limits={"cell_seconds": 2})
    (folder / "assignment.json").write_bytes(hasty.dumps())
    assert rk.rehearse(folder).faults == [
        "The cell that begins `import time` ran for more than 2 seconds, "
        "so it will fail on the grader."
    ]


def test_a_laptop_gets_the_file_to_upload_and_a_wrong_answer_is_not_given_away(
    course, tmp_path, monkeypatch
):
    # The exchange is nbgrader's, and does not run on Windows.
    monkeypatch.setitem(sys.modules, "nbgrader.exchange", None)
    notebook = answered(course, "007", slope="slope = -5", top=None)
    for cell in notebook.cells:
        # As some editors save it.
        cell.metadata = {}
    folder = download(course, tmp_path, notebook)
    result = submit(folder)
    assert result.exit_code == 0, result.output
    assert "It runs from top to bottom" in result.output
    assert "Not answered yet: top." in result.output and "slope" not in result.output
    assert "Not handed in yet. Upload this file" in result.output
    upload = folder / "upload" / "quiz-007.ipynb"
    assert upload.read_bytes() == (folder / "quiz.ipynb").read_bytes()


def test_submit_hands_in_a_renamed_copy_and_the_receipt_matches(course, tmp_path, monkeypatch):
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path / "jupyter"))
    monkeypatch.setattr("nbgrader.exchange.default.submit.get_username", lambda: "ada01")
    folder = fetch(course, tmp_path, answered(course, "ada01")).rename(tmp_path / "my work")
    (folder / "quiz.ipynb").rename(folder / "final.ipynb")
    result = submit(folder, "--anyway")
    assert "Handed in: quiz of stats" in result.output

    assert collect_exchange(course, "quiz").new == ["ada01"]
    collected = course.folder("submitted", "quiz", "ada01")
    (receipt,) = (folder / "receipts").iterdir()
    digest = hashlib.sha256((collected / "quiz.ipynb").read_bytes()).hexdigest()
    assert digest in receipt.read_text(encoding="utf-8")
    assert "final.ipynb as it was saved on" in result.output
    # Nobody else's data travels with it.
    names = {"quiz.ipynb", "assignment.json", "timestamp.txt", "submission_secret.txt"}
    assert {path.name for path in collected.iterdir()} == names


def test_an_assignment_from_a_newer_regkit_says_so(course, tmp_path):
    folder = fetch(course, tmp_path)
    (folder / "assignment.json").write_text(json.dumps({"format": 3}))
    with pytest.raises(rk.RegkitError, match="Upgrade regkit"):
        rk.my_data("ada01", folder=folder)


def test_the_blank_original_is_never_handed_in_for_a_worked_copy(course, tmp_path):
    folder = download(course, tmp_path)
    nbformat.write(new_notebook(), folder / "Untitled.ipynb")
    assert notebook_at(folder).name == "quiz.ipynb"
    nbformat.write(answered(course, "007"), copy := folder / "quiz-Copy1.ipynb")
    assert "several versions of quiz" in str(submit(folder, "--anyway").exception)
    assert submit(copy, "--anyway").exit_code == 0
    assert (folder / "upload" / "quiz-007.ipynb").read_bytes() == copy.read_bytes()


def test_the_button_stops_at_a_fault_then_makes_the_upload_if_told_to(
    course, tmp_path, monkeypatch
):
    monkeypatch.chdir(download(course, tmp_path, answered(course, "007", slope="slope = deleted")))
    stopped = press_hand_in("quiz.ipynb")
    assert stopped["anyway"] and "slope fails with NameError" in stopped["text"]
    assert not (tmp_path / "quiz" / "upload").exists()
    made = press_hand_in("quiz.ipynb", anyway=True)
    assert made["download"] == "upload/quiz-007.ipynb" and "Not handed in yet" in made["text"]
    assert "class's site" in press_feedback()["text"]


def test_after_the_deadline_the_button_asks_before_it_replaces_work(course, tmp_path, monkeypatch):
    monkeypatch.chdir(fetch(course, tmp_path))
    monkeypatch.setattr(Manifest, "is_past_due", lambda _: True)
    monkeypatch.setattr("regkit.assignment.rehearsal.run_rehearsal", lambda _: Rehearsal("Ran."))
    stopped = press_hand_in("quiz.ipynb")
    assert stopped["anyway"] and "replaces anything that you handed in" in stopped["text"]
    assert not (tmp_path / "quiz" / "receipts").exists()
    assert "no feedback here yet" in press_feedback()["title"]


def test_the_first_releases_invitation_to_write_is_still_no_answer(course, tmp_path):
    (written,) = (c for c in Manifest.read(fetch(course, tmp_path)).master if c.id == "meaning")
    assert written.is_blank("*Double-click here and write your answer.*")
    assert not written.is_blank("It is the rise.")
