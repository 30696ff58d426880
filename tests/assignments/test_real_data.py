"""The guide's recipes for real data, and what an author is told when a source is wrong."""

import contextlib
import re

import pytest

import regkit as rk
from autograder.assignments.release import release
from tests.needs import ROOT
from tests.term.classroom import (
    answered,
    autograder,
    download,
    edit_source,
    fetch,
    hand_in,
    new_course,
    sample_of,
    scores,
)

GUIDE = (ROOT / "docs/authoring.md").read_text(encoding="utf-8").partition("## Real data")[2]
FOR_ALL, SAMPLED = re.findall(r"````markdown\n(.+?)````\n", GUIDE, re.DOTALL)[:2]
QUESTION = """
:::{exercise} total
Add up the flow of the {eval}`len(rivers)` rivers.
```{solution}
total = rivers["flow"].sum()
```
```{success}
That is all the water.
```
:::
"""


def rivers_course(tmp_path, cell):
    course = new_course(tmp_path / "stats", released=False)
    (course.root / "assignments/quiz.md").write_text(f"# Rivers\n\n{cell}{QUESTION}")
    rows = "".join(f"r{n},{n}\n" for n in range(200))
    (course.root / "source/quiz/rivers.csv").write_text(f"name,flow\n{rows}")
    return course


def test_one_file_serves_the_class_and_nobody_types_an_id(tmp_path, capsys):
    course = rivers_course(tmp_path, FOR_ALL)
    assert "rivers.csv" in release(course, "quiz").files
    for folder in download(course, tmp_path / "laptop"), fetch(course, tmp_path / "server"):
        assert "student_id" not in (folder / "quiz.ipynb").read_text(encoding="utf-8")
        with contextlib.chdir(folder):
            rk.my_data(personal=False)
        rk.my_question("total")
        assert "the 200 rivers" in capsys.readouterr().out
    hand_in(course, "ada01", answered(course, total="total = 199 * 200 / 2"))
    autograder(course, "collect", "quiz")
    assert "needs a look" not in autograder(course, "grade", "quiz", "--jobs", "1")
    assert scores(course, "ada01") == {"total": 1}

    edit_source(course, FOR_ALL, SAMPLED)
    for command in "release", "grade":
        said = autograder(course, command, "quiz", fails=True)
        assert "released with no personal data, and now draws rivers" in said
        assert "delete the folder personal/quiz/" in said


def test_each_student_gets_a_sample_and_not_the_file(tmp_path):
    course = rivers_course(tmp_path, SAMPLED.replace('{"rivers"', '{"sample"'))
    edit_source(
        course, QUESTION, QUESTION.replace("(rivers)", "(sample)").replace("rivers[", "sample[")
    )
    assert "rivers.csv" in release(course, "quiz").withheld
    ada, ben = (sample_of(course, student) for student in ("ada01", "ben02"))
    assert len(ada) == ada["name"].nunique() == 80 and set(ada["name"]) != set(ben["name"])

    edit_source(course, "    return", "    sample = sample.assign(depth=1)\n    return")
    edit_source(course, '["flow"]', '["depth"]')
    assert "fail on a student's" in autograder(course, "release", "quiz", fails=True)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("```{success}\nThat one is highest.\n```\n", "", "add\n```{success}\n(a sentence"),
        ("def draw(", "def make(", "must define the function draw(rng)"),
        (', {"slope": secret_slope}', "", 'return {"sample": table}, {}'),
        ("import numpy", ":tags: [draw]\nimport numpy", "Join it to the one at line 3"),
        ("```{rubric}\n- 3: speaks of the conditional mean.\n```\n", "", "Add one, with lines"),
    ],
)
def test_an_authoring_error_says_what_to_do(tmp_path, old, new, said):
    course = new_course(tmp_path / "stats", released=False)
    edit_source(course, old, new)
    assert said in autograder(course, "release", "quiz", fails=True)
