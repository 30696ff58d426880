"""An edition, from the instructor's course to a right answer in the student's own install."""

import json
import os
import re
import subprocess
import sys
import zipfile

from tests.needs import ROOT
from tests.term.classroom import autograder

PIP = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-index", "--no-compile"]
REGKIT = "from regkit.cli import main; main()"
DROPPED = ["06-weighted-least-squares", "14-serial-correlation", "15-mixed-models"]


def edit(path, *pairs):
    text = path.read_text(encoding="utf-8")
    for old, new in pairs:
        assert old in text
        text = text.replace(old, new)
    path.write_text(text, encoding="utf-8")


def test_an_edition_is_installed_updated_and_answered(tmp_path):
    def run(code, *arguments, folder="."):
        environment = os.environ | {"PYTHONPATH": str(tmp_path / "installed")}
        command, where = [sys.executable, "-c", code, *arguments], tmp_path / folder
        done = subprocess.run(command, cwd=where, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    course, work = tmp_path / "stats", tmp_path / "my-course"
    handout, chapter = course / "handouts/edition.zip", course / "chapters/00-start-here.md"
    autograder(tmp_path, "init", "stats")
    autograder(course, "edition", "--copy", "0")
    edit(course / "course.toml", ('# chapters = ["0-13", 16]', 'chapters = "0-5, 7-13, 16-99"'))
    edit(
        chapter,
        ("What is the mean stopping distance", "What is the longest stopping distance"),
        ('mean_distance = cars["dist"].mean()', 'mean_distance = cars["dist"].max()'),
    )
    assert "hw7 asks about section 14." in autograder(course, "edition")

    target = ["--no-build-isolation", "--target", tmp_path / "installed"]
    subprocess.run([*PIP, *target, handout], check=True)
    with zipfile.ZipFile(handout) as archive:
        given = [archive.read(name) for name in archive.namelist()]
    given += [path.read_bytes() for path in tmp_path.glob("installed/**/*.md")]
    assert not [text for text in given if b":tags: [draw]\n" in text or b"```{rubric}" in text]
    assert b"```{rubric}" in (ROOT / "course/assignments/hw1.md").read_bytes()
    assert not list(tmp_path.glob("installed/regkit/bundled/course/slides"))

    assert "the edition for stats" in run(REGKIT, "init")
    names = {path.stem for path in work.glob("chapters/*")}
    assert sorted({p.stem for p in ROOT.glob("notebooks/chapters/*")} - names) == DROPPED
    assert not (work / "cases/pigs.ipynb").exists()
    assert "(cases/more-problems.ipynb)" in (work / "contents.ipynb").read_text(encoding="utf-8")
    assert (work / "cases/more-problems.ipynb").exists()
    for path in work.rglob("*.ipynb"):
        assert not any(f"{name}.ipynb" in path.read_text(encoding="utf-8") for name in DROPPED)

    # The student works in two chapters. One then changes, and the other is dropped with a third.
    mine = {}
    for name in "00-start-here", "16-smoothing":
        path = work / f"chapters/{name}.ipynb"
        edit(path, (" = ...", " = 'my work'"))
        mine[path] = path.read_bytes()
    edit(chapter, ("the longest", "the shortest"), ('cars["dist"].max()', 'cars["dist"].min()'))
    edit(course / "course.toml", ("7-13, 16-99", "7-12"))
    autograder(course, "edition")
    said = run(REGKIT, "init", "--edition", handout)
    assert "00-start-here-new.ipynb" in said and "13-logistic-regression.ipynb" in said
    assert {path: path.read_bytes() for path in mine} == mine
    assert not (work / "chapters/13-logistic-regression.ipynb").exists()
    # The older edition, which is still the installed one, does not come back.
    assert "(0 notebooks added, 0 updated)" in run(REGKIT, "init")

    new = json.loads((work / "chapters/00-start-here-new.ipynb").read_bytes())["cells"]
    (cell,) = ("".join(cell["source"]) for cell in new if cell["id"] == "mean_distance-answer")
    # R: range(cars$dist) is 2 to 120.
    answers = f"""
import regkit as rk
assert "installed" in rk.__file__
{cell.replace("...", "2")}
rk.check("00-start-here/mean_distance", 120)
rk.check("00-start-here/mean_distance", 2)
print(rk.drill(4))
"""
    said = run(answers, folder="my-course/chapters")
    # Each version of the notebook has its own key.
    assert re.findall(r"^(Right|Not yet)\.", said, re.M) == ["Right", "Right", "Not yet"]
    assert "Question 1" in said
    progress = run(REGKIT, "progress")
    assert "\n1 of " in progress and "16-smoothing" in progress and "13-logistic" not in progress
