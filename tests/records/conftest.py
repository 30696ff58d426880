import shutil

import pytest
import typer
from typer.testing import CliRunner

from autograder.term import record_commands
from autograder.term.commands import collect
from autograder.term.grade_commands import excuse, grades, scores
from tests.records.school import School, make_course


@pytest.fixture(scope="session")
def blank_course(tmp_path_factory):
    return make_course(tmp_path_factory.mktemp("blank"))


@pytest.fixture
def school(blank_course, tmp_path, monkeypatch):
    shutil.copytree(blank_course, tmp_path / "course")
    monkeypatch.chdir(tmp_path / "course")
    return School(tmp_path / "course")


@pytest.fixture
def run(school):
    app = typer.Typer()
    for name in "roster", "due", "extend", "accept", "export", "status", "report":
        app.command()(getattr(record_commands, name))
    for command in collect, scores, excuse, grades:
        app.command()(command)
    return lambda *words: (
        CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False).output
    )
