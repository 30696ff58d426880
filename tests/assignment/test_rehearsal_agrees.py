"""On damaged and odd notebooks, the rehearsal foresees what the grader does."""

import copy

import pytest
from nbformat.v4 import new_code_cell

import regkit as rk
from tests.term.classroom import answered, autograder, download, fetch, hand_in, new_course, scores

POINTS = {"slope": 4, "spread": 2, "top": 1}


def cell(notebook, name):
    return next(cell for cell in notebook.cells if cell.id == name)


def pasted(notebook):
    # Jupyter copies the label too. The last that was worked is the answer.
    twin = copy.deepcopy(cell(notebook, "slope-answer"))
    twin.id, cell(notebook, "slope-answer").source = "twin", "slope = ..."
    notebook.cells.insert(notebook.cells.index(cell(notebook, "slope-answer")), twin)


def stripped(notebook):
    for number, each in enumerate(notebook.cells):
        each.metadata, each.id = {}, f"cell-{number}"


def moved(notebook):
    notebook.cells.append(notebook.cells.pop(notebook.cells.index(cell(notebook, "top-answer"))))


def deleted(notebook):
    notebook.cells = [c for c in notebook.cells if c.id not in ("my-data", "spread")]


def imported(notebook):
    cell(notebook, "my-data").source += "\nimport statistics"
    cell(notebook, "spread-answer").source = "spread = statistics.stdev(sample.y)"


def edited(notebook):
    cell(notebook, "my-data").source = "mine = sample = rk.my_data(student_id)['sample']"
    cell(notebook, "spread-answer").source = "spread = mine.y.std()"


def widget(notebook):
    habits = "%pip install ipympl\nimport ipympl\n%matplotlib widget\n"
    cell(notebook, "slope-answer").source = habits + cell(notebook, "slope-answer").source


def crashed(notebook):
    cell(notebook, "slope-answer").source = "import os\nos._exit(1)"
    cell(notebook, "top-answer").source = "top = 0.5"


def asking(notebook):
    notebook.cells.append(new_code_cell("1 / 0", metadata={"tags": ["skip-execution"]}))
    cell(notebook, "spread-answer").source = "spread = float(input())"


# With the questions that lose their points.
CASES = {
    pasted: [],
    stripped: [],
    moved: [],
    deleted: [],
    imported: [],
    edited: ["spread"],
    widget: [],
    crashed: ["slope", "top"],
    asking: ["spread"],
}


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    students = [damage.__name__ for damage in CASES]
    course = new_course(tmp_path_factory.mktemp("class") / "stats", students)
    notebooks = {damage: answered(course, damage.__name__) for damage in CASES}
    for damage, notebook in notebooks.items():
        damage(notebook)
        hand_in(course, damage.__name__, notebook)
    autograder(course, "collect", "quiz")
    autograder(course, "grade", "quiz", fails=None)
    return course, notebooks


@pytest.mark.parametrize("damage", CASES)
def test_the_rehearsal_names_just_the_questions_that_lose_points(graded, damage, tmp_path):
    course, notebooks = graded
    earned = scores(course, damage.__name__)
    assert [name for name in POINTS if earned[name] < POINTS[name]] == CASES[damage]

    rehearsal = rk.rehearse(download(course, tmp_path, notebooks[damage]))
    assert rehearsal.unanswered == [] and rehearsal.student == damage.__name__
    assert len(rehearsal.faults) == len(CASES[damage]), rehearsal
    for name, fault in zip(CASES[damage], rehearsal.faults, strict=True):
        assert name in fault


def test_on_the_class_server_the_rehearsal_knows_the_student(graded, tmp_path, monkeypatch):
    course, _ = graded
    monkeypatch.setenv("JUPYTERHUB_USER", "moved")
    rehearsal = rk.rehearse(fetch(course, tmp_path, answered(course)))
    assert (rehearsal.student, rehearsal.faults) == ("moved", [])
