"""The wheel, built from the sdist and used away from the checkout, in an ASCII locale."""

import os
import subprocess
import sys
import zipfile

import pytest

from tests.needs import ROOT


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    place = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", place, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(place.glob("*.whl"))) as wheel:
        wheel.extractall(place / "installed")
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    environment = os.environ | ascii_only | {"PYTHONPATH": str(place / "installed")}

    def run(code, *arguments, folder="."):
        command = [sys.executable, "-c", code, *arguments]
        done = subprocess.run(command, cwd=place / folder, env=environment, capture_output=True)
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout.decode()

    assert "installed" in run("import regkit.common.resources as r; print(r.bundled('course'))")
    return run


def test_a_learner_copies_the_course_and_passes_an_exercise(run):
    regkit = "from regkit.cli import main; main()"
    assert f"{len(list(ROOT.glob('notebooks/**/*.ipynb')))} notebooks added" in run(regkit, "init")
    work = """
import regkit as rk
rk.check("04-leverage/cutoff", 4 / len(rk.load("hills")))
assert rk.applets.leverage().to_svg().startswith("<svg")
assert len(rk.catalog()) > 40
"""
    assert "Right." in run(work, folder="my-course/chapters")
    assert "\n1 of " in run(regkit, "progress")


def test_an_instructor_runs_the_demo(run):
    scores = run("from autograder.cli import main; main()", "demo", "class", "--students", "2")
    assert "sim001" in scores and "sim002" in scores
