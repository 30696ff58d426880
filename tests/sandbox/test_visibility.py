import pickle
import sys
from pathlib import Path

import pytest

import regkit
from autograder.sandbox.confined import Sandbox
from autograder.sandbox.linux import confine, landlock, visibility
from regkit.common.resources import bundled
from regkit.errors import RegkitError


def may(rules, path, right=landlock.READ_FILE):
    return any(Path(path).is_relative_to(root) and rights & right for root, rights in rules)


def test_regkit_and_its_data_are_readable_but_not_the_rest_of_a_checkout():
    rules = visibility.readable([], [])
    package = Path(regkit.__file__).resolve().parent
    assert may(rules, package / "errors.py")
    assert may(rules, bundled("datasets") / "LICENSE.md")
    assert not may(rules, bundled("course") / "assignments" / "hw2.md")
    assert not may(rules, bundled("notebooks") / ".regkit" / "keys")
    assert not may(rules, package.parent / ".git" / "objects")


def test_a_wheels_solutions_are_cut_out_of_site_packages(tmp_path, monkeypatch):
    packages = tmp_path / "site-packages"
    inside = packages / "regkit" / "bundled"
    for folder in inside / "course", inside / "notebooks", inside / "datasets", packages / "numpy":
        folder.mkdir(parents=True)
    (packages / "shortcut").symlink_to(inside / "course")
    monkeypatch.setattr(visibility, "bundled", lambda name: inside / name)
    monkeypatch.syspath_prepend(packages)
    rules = visibility.readable([str(tmp_path)], [])
    assert may(rules, packages / "numpy" / "a.py") and may(rules, inside / "datasets" / "a.csv")
    assert may(rules, packages, landlock.LIST)
    for hidden in inside / "course", inside / "notebooks", packages / "shortcut":
        assert not may(rules, hidden / "a.md")


def test_a_course_that_is_its_own_venv_shows_only_the_libraries(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "nbgrader_config.py").touch()
    rules = visibility.readable([str(tmp_path)], [])
    assert may(rules, tmp_path / "lib" / "numpy.py")
    assert not may(rules, tmp_path / "secret.txt")
    assert not may(rules, tmp_path / "nbgrader_config.py")
    assert not may(rules, tmp_path / "submitted", landlock.LIST)


@pytest.mark.parametrize(
    ("system", "release", "container", "advised", "not_advised"),
    [
        ("win32", "11", False, "inside WSL 2", "container"),
        ("darwin", "24.1.0", False, "Linux container", "WSL"),
        ("linux", "4.4.0-19041-Microsoft", False, "--set-version", "--update"),
        ("linux", "5.10.16.3-microsoft-standard-WSL2", False, "wsl --update", "WSL 2"),
        ("linux", "5.4.0-150-generic", True, "5.13 or later", "container"),
        ("linux", "6.8.0-45-generic", False, "lsm=", "or later"),
        ("linux", "6.8.0-45-generic", True, "its host", "in a Linux container"),
    ],
)
def test_a_refusal_advises_what_fits_the_machine(
    monkeypatch, system, release, container, advised, not_advised
):
    with monkeypatch.context() as patch, pytest.raises(RegkitError) as refusal:
        patch.setattr(landlock, "version", lambda: 0)
        patch.setattr(sys, "platform", system)
        patch.setattr(confine.platform, "release", lambda: release)
        patch.setattr(confine.os.path, "exists", lambda path: container)
        Sandbox()
    message = str(pickle.loads(pickle.dumps(refusal.value)))
    assert advised in message and not_advised not in message
    assert "--scheduler" in message and "--unconfined" in message


def test_a_workers_refusal_does_not_advise_a_worker():
    message = str(confine.NoConfinement("it has no Landlock", "upgrade it", on_worker=True))
    assert "on a worker" in message and "--scheduler" not in message
