"""pyproject.toml against what the code imports, and the Pythons that we refuse."""

import ast
import runpy
import subprocess
import sys
import tomllib
from importlib import metadata

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.needs import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
refusal = runpy.run_path(str(ROOT / "build_backend.py"))["refusal"]


def bounds(*extras):
    lines = PROJECT["dependencies"] + [
        line for extra in extras for line in PROJECT["optional-dependencies"][extra]
    ]
    return {canonicalize_name(r.name): r.specifier for r in map(Requirement, lines) if not r.marker}


def imported(package):
    """The distributions that a package imports, anywhere in its code."""
    modules = set()
    for path in (ROOT / package).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                modules |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                modules.add(node.module)
    tops = {module.partition(".")[0] for module in modules}
    owners = metadata.packages_distributions()
    others = tops - sys.stdlib_module_names - {"regkit", "autograder"}
    return {canonicalize_name(owners.get(top, [top])[0]) for top in others}


def test_all_that_is_imported_is_declared():
    assert imported("regkit") - set(bounds()) == set()
    assert imported("autograder") - set(bounds("cluster", "hub", "site")) == set()


def test_all_that_is_declared_is_used():
    used_without_import = {"ipykernel", "tzdata"}
    assert set(bounds()) - imported("regkit") - imported("autograder") == used_without_import


def test_every_library_has_a_floor():
    for name, allowed in bounds("cluster", "hub", "site", "slides").items():
        assert any(rule.operator == ">=" for rule in allowed), name


def test_the_pinned_versions_are_allowed():
    lines = (ROOT / "constraints.txt").read_text(encoding="utf-8").splitlines()
    for name, version in (line.split("==") for line in lines if "==" in line):
        assert version in bounds("dev", "slides")[name], name


@pytest.mark.parametrize(
    ("minor", "platform", "words"),
    [
        (10, "linux-x86_64", "3.11 to 3.14, and this is Python 3.10"),
        (15, "macosx-11.0-arm64", "3.11 to 3.14, and this is Python 3.15"),
        (12, "win-arm64", "3.13 to 3.14 on Windows on ARM"),
        (13, "win32", "this is a 32-bit Python"),
    ],
)
def test_an_unsupported_python_is_named(minor, platform, words):
    assert words in refusal(minor, platform)


def test_the_conda_environment_has_a_python_that_works_everywhere():
    minor = (ROOT / "environment.yml").read_text(encoding="utf-8").partition("python=3.")[2]
    for platform in ("linux-aarch64", "macosx-11.0-x86_64", "win-amd64", "win-arm64"):
        assert refusal(int(minor.split()[0]), platform) == ""


def test_the_build_stops_on_an_unsupported_python(tmp_path):
    (tmp_path / "build_backend.py").write_bytes((ROOT / "build_backend.py").read_bytes())
    (tmp_path / "pyproject.toml").write_text('requires-python = ">=3.1,<3.3"')
    command = [sys.executable, "-c", "import build_backend"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1 and done.stderr.startswith("regkit needs a 64-bit Python 3.1 to")
