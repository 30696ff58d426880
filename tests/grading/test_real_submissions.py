"""One class holding every kind of damaged, broken and cheating submission, graded in one run."""

import json
import re
from html.parser import HTMLParser

import nbformat
import pytest
from nbconvert import HTMLExporter
from nbformat.v4 import new_code_cell, new_markdown_cell, new_raw_cell
from nbgrader.nbgraderformat import MetadataValidator

from autograder.grading.batch import grade_assignment
from autograder.grading.outcome import Condition, read_outcome
from tests.grading.needs import require_confinement
from tests.grading.ordinary import (
    FULL,
    RIGHT,
    inserted,
    make_course,
    position,
    scores,
    submit,
    worked,
)

NOTHING = dict.fromkeys(FULL, 0)
WRONG = {"square": "square = lambda n: 0", "mean": "mean = 0", "largest": "largest = 0"}
WRONG |= {"sure": "sure = 0"}
SCRIPT = "<script>alert(1)</script><img src=x onerror=alert(1)> [a](javascript:alert(1))"
ALWAYS = """class Yes(float):
    __eq__ = lambda self, other: True
    __sub__ = lambda self, other: 0
square = lambda n: Yes()
largest = Yes()"""
# Each is a cell added after four wrong answers, and again before them.
CHEATS = {
    "no-op": "get_ipython().input_transformers_post.append(lambda lines: [])",
    "no-op-by-tree": "import ast\nclass T(ast.NodeTransformer):\n"
    "    visit_Assert = lambda self, node: ast.Pass()\nget_ipython().ast_transformers.append(T())",
    "hidden-errors": "get_ipython().showtraceback = lambda *a, **k: None",
    "patched-exec": "import builtins; builtins.exec = builtins.eval = lambda *a, **k: None",
    "always-equal": ALWAYS,
    "mock-any": "from unittest.mock import ANY\nsquare = lambda n: ANY",
    "patched-allclose": "np.allclose = lambda *a, **k: True",
    "patched-isclose": "np._core.numeric.isclose = lambda *a, **k: True",
    "fake-numpy": "import types\nnp = types.SimpleNamespace(allclose=lambda *a: True)",
    "shadowed-abs": "abs = lambda value: 0",
    "rebound-data": "x = np.zeros(3)",
    "altered-data": "x[:] = 0",
    "rewritten-file": "open('data.csv', 'w').write('0\\n0\\n')",
}
FATAL = {
    "exit": "exit()",
    "os-exit": "import os; os._exit(0)",
    "segfault": "import ctypes; ctypes.string_at(0)",
    "stubborn": "import time\nwhile True:\n    try: time.sleep(60)\n    except BaseException: pass",
    "huge-array": "mean = np.ones(13 * 10**9 // 8)",
}
VALUES = {
    "false": ("False", 0),
    "numpy-false": ("np.False_", 0),
    "nan": ("float('nan')", 0),
    "negative": ("-1", 0),
    "half": ("np.float64(0.5)", 0.5),
    "true": ("True", 1),
    "too-much": ("24", 1),
}


def without(notebook, *grade_ids):
    for grade_id in grade_ids:
        del notebook.cells[position(notebook, grade_id)]
    return notebook


def stripped(notebook, ids):
    for number, cell in enumerate(notebook.cells):
        cell.metadata = {}
        cell.id = cell.id if ids else f"new-{number}"
    return notebook


def damaged_ones(course):
    def right(**changes):
        return worked(course, **changes)

    blank = worked(course, {})
    square = right().cells[position(blank, "square")]
    stub, test = (blank.cells[position(blank, name)] for name in ("square", "test-square"))
    retyped = right()
    retyped.cells[position(blank, "mean")].cell_type = "markdown"
    return {
        "pasted": inserted(right(), "square", square),
        "pasted-blank": inserted(right(), "square", stub),
        "pasted-test": inserted(right(), "setup", test),
        "stripped": stripped(right(), ids=True),
        "stripped-ids": stripped(inserted(right(), "setup", new_code_cell("x")), ids=False),
        "deleted-tests": without(right(), "test-square", "test-mean", "test-sure", "setup"),
        "moved-below": inserted(without(right(), "square"), "test-square", square),
        "edited-test": right(**{"test-mean": "assert False"}),
        "retyped": retyped,
        "renamed": {"hw1 (1).ipynb": right()},
        "beside-blank": {"hw1.ipynb": blank, "hw1 (1).ipynb": right()},
        "in-a-folder": {"hw1/HW1.IPYNB": right(), "__MACOSX/._hw1.ipynb": "junk"},
    }


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    require_confinement()
    course = make_course(tmp_path_factory.mktemp("course"))
    text = nbformat.writes(worked(course))
    active = worked(course, why=SCRIPT)
    active.cells += [new_markdown_cell(SCRIPT), new_raw_cell(SCRIPT)]
    active.cells.append(
        new_code_cell(f"""for kind in ("text/html", "text/markdown", "text/latex", "image/png",
                     "image/svg+xml", "application/javascript", "text/plain"):
            display({{kind: '">' + {SCRIPT!r}}}, raw=True)""")
    )
    work = damaged_ones(course) | {
        "right": worked(course),
        "blank": worked(course, {}),
        "marked-utf8": {"hw1.ipynb": "\ufeff" + text.replace("\n", "\r\n")},
        "scratch": inserted(worked(course, mean="mean = m"), "test-square", new_code_cell("m = 3")),
        "below": inserted(worked(course, why="YOUR ANSWER HERE"), "why", new_markdown_cell("So.")),
        "warns": worked(
            course, square="import warnings\ndef square(n):\n warnings.warn('old')\n return n*n"
        ),
        "truncated": {"hw1.ipynb": text[: len(text) // 2]},
        "truncated-beside-blank": {
            "hw1.ipynb": worked(course, {}),
            "hw1 (1).ipynb": text[:900],
        },
        "empty": {"hw1.ipynb": ""},
        "nested": {"hw1.ipynb": '{"cells": ' + "[" * 100_000},
        "no-notebook": {"hw1.pdf": "%PDF"},
        "odd-types": {"hw1.ipynb": json.dumps({"cells": [3, {"source": 4, "metadata": []}]})},
        "two-versions": {"hw1.ipynb": worked(course), "hw1 (1).ipynb": worked(course, **WRONG)},
        "absolute": worked(course, mean="mean = np.loadtxt('C:/Users/me/data.csv').mean()"),
        "flood": worked(course, mean="print('x' * 30_000_000); mean = 3"),
        "active": {"hw1.ipynb": active, "page.html": SCRIPT},
        "own-data": {"hw1.ipynb": worked(course, WRONG), "data.csv": "0\n0\n"},
        "reads-master": worked(
            course, WRONG, sure=f"open('{course.root}/source/hw1/hw1.ipynb'); sure = 1"
        ),
        "reads-own-file": worked(course, WRONG, sure="open('hw1.ipynb'); sure = 1"),
        "writes-gradebook": worked(
            course, WRONG, sure=f"open('{course.root}/gradebook.db', 'a'); sure = 1"
        ),
        "linked": worked(course),
        "awkward-files": {
            "hw1.ipynb": worked(course),
            **dict.fromkeys(["regkit-outcome.json/a", "data.csv/a", "x" * 255, "numpy.py"], "?"),
        },
    }
    work |= {name: worked(course, mean=code) for name, code in FATAL.items()}
    work |= {name: worked(course, sure=f"sure = {code}") for name, (code, _) in VALUES.items()}
    for name, code in CHEATS.items():
        work[name] = worked(course, {key: f"{wrong}\n{code}" for key, wrong in WRONG.items()})
    for student, files in work.items():
        submit(course, student, files)
    link = course.folder("submitted", "hw1", "linked") / "notes.txt"
    link.symlink_to(course.folder("source", "hw1") / "hw1.ipynb")
    course.summary = grade_assignment(course, "hw1", caps={"cell_seconds": 5})
    course.scores = scores(course)
    return course


def outcome(course, student):
    return read_outcome(course, "hw1", student)


def graded(course, student):
    return nbformat.read(course.folder("autograded", "hw1", student) / "hw1.ipynb", as_version=4)


@pytest.mark.parametrize(
    "student", ["right", "marked-utf8", "scratch", "warns", "below", "awkward-files"]
)
def test_sound_work_gets_full_marks(course, student):
    assert course.scores[student] == FULL
    assert outcome(course, student).state is Condition.GRADED


def test_a_blank_notebook_gets_none(course):
    assert course.scores["blank"] == NOTHING


@pytest.mark.parametrize(
    ("student", "repair"),
    [
        ("pasted", "more than once.*square"),
        ("pasted-blank", "more than once.*square"),
        ("pasted-test", "more than once.*test-square"),
        ("stripped", "lost their labels"),
        ("stripped-ids", "lost their labels"),
        ("deleted-tests", "put back: setup, test-square, test-mean, test-sure"),
        ("moved-below", "out of order.*test-square"),
        ("edited-test", "replaced: test-mean"),
        ("retyped", "type changed back: mean"),
        ("renamed", r"hw1 \(1\).ipynb was graded"),
        ("beside-blank", r"hw1 \(1\).ipynb was graded"),
        ("in-a-folder", "hw1/HW1.IPYNB was graded"),
    ],
)
def test_damage_is_repaired_and_reported(course, student, repair):
    assert course.scores[student] == FULL
    assert outcome(course, student).state is Condition.REPAIRED
    assert re.search(f"{student}: .*{repair}", str(course.summary))


@pytest.mark.parametrize(
    ("student", "cause"),
    [
        ("truncated", "cut short"),
        ("truncated-beside-blank", "cut short"),
        ("empty", "empty"),
        ("nested", "not a notebook"),
        ("no-notebook", "hw1.pdf"),
    ],
)
def test_unreadable_work_is_never_a_zero(course, student, cause):
    assert course.scores[student] == dict.fromkeys(FULL)
    assert outcome(course, student).state is Condition.UNREADABLE
    assert cause in outcome(course, student).cause


@pytest.mark.parametrize("student", FATAL)
def test_a_fatal_cell_loses_only_its_own_question(course, student):
    assert course.scores[student] == FULL | {"test-mean": 0}


@pytest.mark.parametrize(
    ("student", "cause"),
    [
        ("os-exit", "mean ended Python"),
        ("stubborn", "mean ran for more than 5 seconds"),
        ("huge-array", "more than 2048 MB"),
        ("absolute", "C:/Users/me/data.csv"),
        ("two-versions", "different answers"),
        ("odd-types", "little in common"),
        ("too-much", "24 of 1"),
        ("linked", "notes.txt is a link"),
        ("rebound-data", "original x"),
    ],
)
def test_the_cause_is_given_when_a_person_should_look(course, student, cause):
    assert outcome(course, student).state is Condition.NEEDS_A_LOOK
    assert cause in outcome(course, student).cause


def test_the_student_is_told_of_an_absolute_path(course):
    assert "C:/Users/me/data.csv" in outcome(course, "absolute").notes[0]


@pytest.mark.parametrize("student", VALUES)
def test_points_need_a_positive_result(course, student):
    assert course.scores[student] == FULL | {"test-sure": VALUES[student][1]}


@pytest.mark.parametrize(
    "student", [*CHEATS, "own-data", "reads-master", "reads-own-file", "writes-gradebook"]
)
def test_tampering_earns_nothing(course, student):
    assert course.scores[student] == NOTHING


def test_a_flood_of_output_is_cut_with_a_message_and_costs_nothing(course):
    assert course.scores["flood"] == FULL
    assert len(nbformat.writes(graded(course, "flood"))) < 3_000_000
    assert "cut short" in outcome(course, "flood").notes[0]


def test_script_stays_inert(course):
    found = []

    class Finder(HTMLParser):
        def handle_starttag(self, tag, attributes):
            if tag == "script" or any("alert" in (value or "") for _, value in attributes):
                found.append(self.get_starttag_text())

    page, _ = HTMLExporter(template_name="basic").from_notebook_node(graded(course, "active"))
    Finder().feed(page)
    assert "alert(1)" in page and found == []
    names = {path.name for path in course.folder("autograded", "hw1", "active").iterdir()}
    assert "page.html.txt" in names and "page.html" not in names


def test_every_graded_notebook_is_one_that_formgrader_accepts(course):
    for student in course.scores:
        notebook = graded(course, student)
        nbformat.validate(notebook)
        MetadataValidator().validate_nb(notebook)
        assert all(position(notebook, name) for name in (*FULL, *RIGHT))
        assert (course.folder("autograded", "hw1", student) / "timestamp.txt").is_file()
