"""Commands typed in another folder than the one that they are about."""

from pathlib import Path

import pytest
from typer.testing import CliRunner

from regkit.assignment.locating import locate
from regkit.cli import app
from regkit.errors import RegkitError
from regkit.workspace.folder import update_folder


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.delenv("JUPYTER_SERVER_ROOT", raising=False)
    for name in ("stats/.regkit/keys", "stats/chapters", "stats/hw1/figures", "stats/hw2"):
        (tmp_path / name).mkdir(parents=True)
    for name in ("hw1", "hw2"):
        (tmp_path / "stats" / name / "assignment.json").touch()
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    "here", [".", "stats", "stats/hw1", "stats/hw1/figures", "stats/hw2", "stats/chapters"]
)
def test_submit_finds_the_assignment_from_any_folder(home, here, monkeypatch):
    monkeypatch.chdir(here)
    assert locate(Path("hw1")).resolve() == home / "stats/hw1"
    assert locate(Path("hw1.ipynb")).resolve() == home / "stats/hw1/hw1.ipynb"


def test_submit_never_guesses(home):
    with pytest.raises(RegkitError, match=r"(?s)no assignment hw3.*submit .*hw1.*hw2"):
        locate(Path("hw3"))
    with pytest.raises(RegkitError, match="Name one of these"):
        locate(Path())
    (home / "old/hw1").mkdir(parents=True)
    (home / "old/hw1/assignment.json").touch()
    with pytest.raises(RegkitError, match="Several folders hold hw1"):
        locate(Path("hw1"))


def test_progress_finds_the_one_course_below_and_names_several(home):
    update_folder(home / "stats")
    assert "exercises passed" in CliRunner().invoke(app, ["progress"]).output
    update_folder(home / "again")
    assert '`regkit progress "again"` or' in str(CliRunner().invoke(app, ["progress"]).exception)
