"""`autograder hub`, short of starting the hub."""

import os
import sys
import sysconfig
import tempfile
from pathlib import Path

import pytest

from autograder.term import hub
from autograder.term.hub import is_marker, own_copies
from tests.needs import ROOT
from tests.term.classroom import autograder, new_course

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="a hub needs Unix accounts")


def program(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)


@pytest.fixture
def course(tmp_path, monkeypatch):
    """With pip's proxy first on the PATH, and stand-ins for Node and its proxy after it."""
    program(tmp_path / "pip/configurable-http-proxy", "exit 1")
    program(tmp_path / "node/configurable-http-proxy", "echo 5.3.0")
    program(tmp_path / "node/node", '#!/bin/sh\n. "$1"')
    monkeypatch.setenv("PATH", f"{tmp_path / 'pip'}{os.pathsep}{tmp_path / 'node'}")
    stock = sysconfig.get_path
    scripts = {"scripts": str(tmp_path / "pip")}
    monkeypatch.setattr(sysconfig, "get_path", lambda x, *more: scripts.get(x) or stock(x, *more))
    # Stands in for the class's environment, and says where its course/ is.
    program(tmp_path / "env/bin/python", f"#!/bin/sh\necho {tmp_path / 'env/course'}")
    for name in "hub", "other":
        (tmp_path / name).mkdir()
        (tmp_path / name / "env").symlink_to(tmp_path / "env")
    monkeypatch.setattr(hub, "own_copies", list)
    return new_course(tmp_path / "stats", released=False)


def test_the_node_proxy_is_named_in_full_or_asked_for(course, tmp_path):
    autograder(course, "hub", tmp_path / "hub")
    command = [str(tmp_path / "node" / name) for name in ("node", "configurable-http-proxy")]
    assert f"PROXY = {command}" in (tmp_path / "hub/jupyterhub_config.py").read_text()

    (tmp_path / "node/configurable-http-proxy").unlink()
    said = autograder(course, "hub", tmp_path / "other", fails=True)
    assert "npm install -g configurable-http-proxy" in said
    assert os.listdir(tmp_path / "other") == ["env"]


def test_no_hub_is_made_while_students_could_read_a_solution(course, tmp_path, monkeypatch):
    assert "edition.zip[hub]" in autograder(course, "hub", tmp_path / "bare", fails=True)
    assert ROOT in own_copies()
    with tempfile.TemporaryDirectory(dir="/tmp") as clone:
        monkeypatch.setattr(hub, "own_copies", lambda: [Path(clone)])
        autograder(course, "hub", tmp_path / "hub")
        os.chmod(clone, 0o755)
        assert f"chmod 700 {clone}" in autograder(course, "hub", tmp_path / "hub", fails=True)
    (tmp_path / "env/course/assignments").mkdir(parents=True)
    assert "holds the solutions" in autograder(course, "hub", tmp_path / "hub", fails=True)


def test_an_edited_file_is_kept(course, tmp_path):
    folder = tmp_path / "hub"
    for _ in range(2):
        assert "local_config.py" not in autograder(course, "hub", folder)
    for name in "jupyterhub_config.py", "local_config.py":
        (folder / name).write_text("# mine")
    said = autograder(course, "hub", folder)
    (kept,) = folder.glob("jupyterhub_config.py.*")
    assert str(kept) in said and "local_config.py" in said
    assert kept.read_text() == (folder / "local_config.py").read_text() == "# mine"


def test_a_folder_that_students_cannot_enter_is_named(course, tmp_path):
    tmp_path.chmod(0o700)
    assert "not open to every account" in autograder(course, "hub", tmp_path / "hub")


@pytest.mark.parametrize(
    ("line", "valid"),
    [
        ('markers = [" Kim", "lou"]', True),
        ('markers = "kim"', False),
        ('marker = ["kim"]', False),
        ('markers = ["kim", 7]', False),
        ("markers = [kim]", False),
    ],
)
def test_markers_are_a_list_of_accounts(course, tmp_path, line, valid):
    assert not is_marker(course.root, "kim")
    with (course.root / "course.toml").open("a") as settings:
        settings.write(f"\n[hub]\n{line}\n")
    said = autograder(course, "hub", tmp_path / "hub", fails=not valid)
    assert ("Markers: kim, lou." if valid else "course.toml") in said
    assert is_marker(course.root, "kim") == valid
    assert not is_marker(course.root, "ki")
