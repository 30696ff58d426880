"""Which of an assignment's files students, the keys and the grader see."""

import json
import zipfile

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from autograder.assignments.data import packed_data
from autograder.assignments.keys import marking_guides
from autograder.assignments.source import source_of
from autograder.authoring.withheld import sort_files
from autograder.course.folder import Course
from tests.grading import ordinary
from tests.grading.needs import require_confinement
from tests.term.classroom import answered, autograder, hand_in, new_course, scores
from tests.term.leaks import given_out

OWN = """\
# Own data

```{code-cell}
:tags: [draw]
import pandas as pd

def draw(rng):
    return {"sample": pd.read_csv("d.csv")}, {}
```

```{code-cell}
import pandas as pd
from helper import twice

d = pd.read_csv("d.csv")
```

:::{exercise} total
Add up x, twice.

```{solution}
total = twice(int(d["x"].sum())) + int(sample["x"].sum())
```
```{success}
Yes.
```
:::

:::{exercise} why
:kind: written
Why?

```{solution}
It is {eval}`total`. ![](sketch.png)
```
```{rubric}
- 1: any reason.
```
:::
"""


def fill(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text if isinstance(text, str) else nbformat.writes(text))


@pytest.fixture
def own(tmp_path):
    """A course whose data add up to 6, with a stale copy in its root."""
    course = new_course(tmp_path / "stats", sources=[])
    helper = "def twice(n):\n    return 2 * n"
    files = {"d.csv": "x\n1\n5\n", "helper.py": helper, "sketch.png": "", "solutions.py": "a = 1"}
    fill(course.folder("source", "own"), files)
    stale = {"d.csv": "x\n100\n", "helper.py": helper.replace("2", "3")}
    fill(course.root, {"assignments/own.md": OWN, **stale})
    return course


def test_keys_draws_and_guides_use_the_files_that_students_get(own, monkeypatch):
    require_confinement()
    monkeypatch.syspath_prepend(own.root)
    said = autograder(own, "release", "own")
    assert "Students get:\n  assignment.json\n  d.csv\n  helper.py\n  own.ipynb\n" in said
    assert "sketch.png: only a model answer" in said and "solutions.py: named like" in said
    guides = marking_guides(source_of(own, "own"), packed_data(own, "own", "ada01"))
    assert "It is 18." in guides["why"]
    hand_in(own, "ada01", answered(own, name="own", total="total = 18"), name="own")
    hand_in(
        own, "ben02", answered(own, name="own", total="import solutions\ntotal = 18"), name="own"
    )
    autograder(own, "collect", "own")
    autograder(own, "grade", "own")
    assert [scores(own, student, "own")["total"] for student in ("ada01", "ben02")] == [1, 0]

    fill(own.folder("source", "own"), {"d.csv": "x\n7\n"})
    assert "not the file that students got" in autograder(own, "grade", "own", fails=True)


def test_a_file_that_students_lack_cannot_make_a_key(own):
    (own.folder("source", "own") / "d.csv").unlink()
    assert "source/own/" in autograder(own, "release", "own", fails=True)
    assert "source/own/" in autograder(own, "build", "own", "--course", ".", fails=True)


def test_build_and_study_find_an_assignments_own_files(own, tmp_path):
    assert "built own" in autograder(own, "build", "own", "--course", ".")
    fill(tmp_path / "home", {"d.csv": "x\n100\n"})
    autograder(tmp_path / "home", "study", own.root / "assignments/own.md")
    assert (tmp_path / "home/own/d.csv").read_text() == "x\n1\n5\n"
    assert not (tmp_path / "home/own/solutions.py").exists()
    hidden = Course(tmp_path / "home/.self-study")
    nbformat.write(
        answered(hidden, name="own", total="total = 18"), tmp_path / "home/own/own.ipynb"
    )
    assert "You have 1 of 1" in autograder(tmp_path / "home", "study", "own")


SOLUTION = "slope = np.polyfit(table['speed'], table['distance'], 1)[0]"


def master():
    hidden = """\
assert pd.read_csv("results.csv").shape
### BEGIN HIDDEN TESTS
from reference import fit
assert fit("extra.csv") == open(f"hidden/case{1}.txt").read()
assert all(map(fit, glob("cases/*.txt")))
### END HIDDEN TESTS"""
    why = ordinary.written("why", 1)
    why.source = "Because ![](plot.png) and <img src='img/both.png'>"
    return [
        new_markdown_cell(
            "See [the sheet](answer%20sheet.docx), ![](img/both.png) and a plot. Load "
            "survey_answers.csv. solutions.py is posted next week."
        ),
        new_code_cell("import tools\nkeys = pd.read_csv('keys.csv')  # not answers.csv"),
        ordinary.answer("a", f"table = pd.read_csv('survey_answers.csv')\n{SOLUTION}"),
        ordinary.answer("b", f"{SOLUTION}\ntable.to_csv('results.csv')"),
        ordinary.answer("c", "marks = pd.read_csv('grades.csv')"),
        ordinary.check("t", 1, hidden),
        why,
    ]


def test_files_are_sorted_by_their_names_contents_and_uses(tmp_path):
    given = {"tools.py": "open('secret_words.txt')", "secret_words.txt": "", "keys.csv": ""}
    given |= dict.fromkeys(["answer sheet.docx", "img/both.png", "survey_answers.csv"], "")
    given |= dict.fromkeys(
        ["grades.csv", "README.md", "data/monkeys.csv", "resolution.txt", "notes.pdf"], ""
    )
    private = ["solutions.py", "answers.csv", "key.pdf", "HW1_AnswerKey.docx", "Solutions/a.txt"]
    private += ["hw1_sol.R", "rubric.md", "hw1.pdf", "data.csv.bak", ".env", "plot.png"]
    private += ["results.csv", "reference.py", "extra.csv", "hidden/case1.txt", "cases/a.txt"]
    withheld = dict.fromkeys(private, "") | {"scratch.py": f"import numpy as np\n{SOLUTION}\n"}
    withheld |= dict.fromkeys(["hw1-solved.ipynb", "hw1-Copy1.ipynb"], new_notebook(cells=master()))
    withheld["mine.ipynb"] = new_notebook(cells=[new_code_cell(SOLUTION)])
    litter = dict.fromkeys(
        ["__pycache__/solutions.pyc", ".ipynb_checkpoints/a.py", ".DS_Store"], ""
    )
    notebooks = {
        "hw1.ipynb": new_notebook(cells=master()),
        "answers.ipynb": new_notebook(cells=[ordinary.written("essay", 1)]),
        "reading.ipynb": new_notebook(cells=[new_markdown_cell("Read on.")]),
    }
    fill(tmp_path, given | withheld | litter | notebooks)
    result = sort_files(tmp_path)
    assert set(result.notebooks) == notebooks.keys()
    assert set(result.given) == given.keys()
    assert result.withheld.keys() == withheld.keys()
    needed = {"reference.py", "extra.csv", "hidden/case1.txt", "cases/a.txt", "plot.png"}
    assert set(result.for_grader) == needed


def test_what_the_master_wrote_stays_and_what_it_read_goes_out(tmp_path):
    cells = [
        new_code_cell("for n in names:\n    load(f'data/{n}.csv')"),
        ordinary.answer(
            "a", "x = pd.read_csv(Path('in') / 'd.csv').to_numpy()\nout = 'fit.png'\nsavefig(out)"
        ),
        ordinary.answer("b", "t.to_csv(\n    'b.csv',\n)\nt.to_csv(f'part{k}.csv')"),
        new_code_cell("json.dump(x, open('mine.json', 'w'))\nPath('n.txt').write_text(x)"),
    ]
    given = {"data/teachers.csv", "in/d.csv", "dissolution.csv"}
    kept = {"fit.png", "b.csv", "part1.csv", "mine.json", "n.txt"}
    kept |= {"HWSolutions.pdf", "labsolutions.pdf", "HW1.pdf"}
    fill(tmp_path, dict.fromkeys(given | kept, "") | {"hw1.ipynb": new_notebook(cells=cells)})
    result = sort_files(tmp_path)
    assert (set(result.given), set(result.withheld), result.for_grader) == (given, kept, [])


def test_a_file_that_only_the_draw_reads_stays(own):
    (own.folder("source", "own") / "truth.csv").write_text("x\n5\n")
    path = own.root / "assignments" / "own.md"
    path.write_text(
        path.read_text().replace(
            '"sample": pd.read_csv("d.csv")', '"sample": pd.read_csv("truth.csv")'
        )
    )
    assert "truth.csv: only the draw" in autograder(own, "release", "own")
    assert not (own.folder("release", "own") / "truth.csv").exists()


def test_nothing_that_a_solution_left_in_the_notebook_goes_out(tmp_path):
    course = new_course(tmp_path / "stats", sources=[])
    why = ordinary.written("why", 1)
    why.source = "![](attachment:ask%20it.png)\nBEGIN SOLUTION\n![](attachment:a.png)\nEND SOLUTION"
    why.attachments = {"ask it.png": {"image/png": "SHOWN"}, "a.png": {"image/png": "LEAK"}}
    why.metadata["user_expressions"] = [{"result": "LEAK"}]
    scheme = "Do it.\nBEGIN MARK SCHEME\n![](attachment:b.png)\nEND MARK SCHEME"
    task = ordinary.cell("task", scheme, new_markdown_cell, 1, task=True, locked=True)
    task.attachments = {"b.png": {"image/png": "LEAK"}}
    code = ordinary.answer("a", "a = 1")
    code.outputs = [new_output("stream", text="LEAK")]
    metadata = ordinary.KERNEL | {"widgets": {"state": "LEAK"}}
    notebook = new_notebook(cells=[why, task, code], metadata=metadata)
    fill(course.folder("source", "ps1"), {"p1.ipynb": notebook})
    autograder(course, "release", "ps1")
    assert "SHOWN" in given_out(course) and "LEAK" not in given_out(course)
    with zipfile.ZipFile(course.root / "handouts/ps1.zip") as handout:
        nbformat.validate(json.loads(handout.read("ps1/p1.ipynb")))


def test_hidden_tests_find_their_files_and_students_get_none(tmp_path):
    require_confinement()
    course = new_course(tmp_path / "stats", sources=[])
    hidden = (
        "### BEGIN HIDDEN TESTS\nimport solutions\nassert a == solutions.a\n### END HIDDEN TESTS"
    )
    cells = [ordinary.answer("a", "a = 42"), ordinary.check("t", 2, hidden)]
    notebook = new_notebook(cells=cells, metadata=ordinary.KERNEL)
    files = {"hw1.ipynb": notebook, "hw1-solved.ipynb": notebook, "answers.csv": "42"}
    fill(
        course.folder("source", "hw1"),
        files | {"solutions.py": "a = int(open('answers.csv').read())"},
    )
    autograder(course, "release", "hw1")
    assert [path.name for path in course.folder("release", "hw1").iterdir()] == ["hw1.ipynb"]
    ordinary.submit(course, "ada01", ordinary.worked(course, {"a": "a = 6 * 7"}))
    autograder(course, "grade", "hw1")
    assert scores(course, "ada01", "hw1") == {"t": 2}
    assert [path.name for path in course.masters("hw1")] == ["hw1.ipynb"]
