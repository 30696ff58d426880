"""Honest work in an ordinary course gets the gradebook that nbgrader's own grader writes."""

from datetime import datetime

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell
from nbgrader.converters import Autograde

from autograder.course.folder import Course
from autograder.grading.batch import grade_assignment
from tests.grading import ordinary
from tests.grading.needs import require_confinement
from tests.grading.ordinary import answer, cell, check, submit, whole_gradebook, worked, written

CONFIG = """
c.Autograde.exclude_overwriting = {"hw1": ["mine.py"]}
c.LateSubmissionPlugin.penalty_method = "zero"
c.IncludeHeaderFooter.header = "source/header.ipynb"
c.ClearSolutions.code_stub = {"python": "pass  # to do"}
"""
FILES = {"given.py": "def twice(n):\n    return 2 * n\n", "mine.py": "VALUE = 0\n"}
FIRST = [
    new_code_cell("%matplotlib inline\nimport matplotlib.pyplot as plt\nimport given, os"),
    cell("rows", "rows = [3, 1, 2]\nimport asyncio", locked=True),
    answer("sorting", "rows.sort()"),
    check("test-sorting", 1, "assert rows == [1, 2, 3]"),
    answer("plot", "figure, ax = plt.subplots()\nax.plot(rows)"),
    check("test-plot", 1, "assert len(ax.lines) == 1\nax"),
    answer("later", "async def later():\n    return 5"),
    check("test-later", 2, "assert await later() == 5"),
    answer("sum", "def sum(items):\n    return 'mine'"),
    check("test-sum", 1, "%%time\nassert sum([]) == 'mine'"),
    check("test-own-sum", 1, "assert sum([]) == 'mine'\n0;"),
    answer("saved", "open('result.txt', 'w').write('8')"),
    check("test-module", 2, "import mine\nassert mine.VALUE == given.twice(4)"),
    check("test-setting", 1, "assert os.environ['NBGRADER_EXECUTION'] == 'autograde'"),
    cell("task", "Draw it neatly.", new_markdown_cell, 2, task=True, locked=True),
    written("why", 3),
]
SECOND = [
    answer("parts", "parts = [1, 2, 3, 4]"),
    check(
        "test-parts",
        4,
        "points = len(parts)\n### BEGIN HIDDEN TESTS\npoints - 0.5\n### END HIDDEN TESTS",
    ),
    check("test-stderr", 1, "import sys\nif len(parts) < 4: print('short', file=sys.stderr)"),
    check("test-saved", 1, "assert open('result.txt').read() == '8'"),
    cell("by-hand", "### BEGIN SOLUTION\n1\n### END SOLUTION", points=2, grade=True, solution=True),
]
GOOD = {
    "sorting": "%time rows = sorted(rows)",
    "plot": "ax = plt.gca()\nax.plot(rows)\nplt.show()",
    "later": "async def later():\n    await asyncio.sleep(0)\n    return 5",
    "sum": "from extra import sum",
    "saved": "!printf 8 > result.txt",
    "why": "Since $a<b$.",
}


@pytest.fixture(scope="module")
def courses(tmp_path_factory):
    require_confinement()
    root = tmp_path_factory.mktemp("stock")
    (root / "ours" / "source").mkdir(parents=True)
    header = nbformat.v4.new_notebook(cells=[new_code_cell("NAME = ''")])
    nbformat.write(header, root / "ours" / "source" / "header.ipynb")
    ours = ordinary.make_course(root / "ours", {"a": FIRST, "b": SECOND}, FILES, CONFIG)
    with ours.gradebook() as gradebook:
        gradebook.update_or_create_assignment("hw1", duedate=datetime(2030, 1, 2))
    good = {
        "a.ipynb": worked(ours, GOOD, "a"),
        "b.ipynb": worked(ours, {"parts": "parts = 'abcd'", "by-hand": "2"}, "b"),
        "extra.py": "sum = lambda items: 'mine'",
        "mine.py": "VALUE = 8",
        "given.py": "broken(",
    }
    submit(ours, "good", good)
    submit(ours, "partly", {"b.ipynb": worked(ours, {"parts": "parts = [1, 2]"}, "b")})
    submit(ours, "late", {"b.ipynb": good["b.ipynb"]}, "2030-01-03 00:00:00 UTC")
    stock = ordinary.copied(ours, root / "stock")
    directory = Course(stock.root).coursedir
    directory.assignment_id = "hw1"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", ordinary.PATH)
        patch.delenv("MPLBACKEND", raising=False)
        Autograde(coursedir=directory, config=stock.config).start()
    grade_assignment(ours, "hw1")
    return ours, stock


def test_the_gradebook_is_stocks(courses):
    ours, stock = courses
    assert whole_gradebook(ours)[1] == whole_gradebook(stock)[1]
    assert ordinary.scores(ours) == ordinary.scores(stock)
    assert whole_gradebook(ours)[0]["good"] == whole_gradebook(stock)[0]["good"]
    penalties = (
        "select late_submission_penalty from submitted_notebook where late_submission_penalty"
    )
    assert ordinary.query(ours, penalties) == ordinary.query(stock, penalties) == [(4.5,)]


def test_the_comparison_covers_full_partial_and_no_credit(courses):
    scores = ordinary.scores(courses[1])
    assert sum(filter(None, scores["good"].values())) == 14.5
    assert (scores["partly"]["test-parts"], scores["partly"]["test-stderr"]) == (1.5, 0)


def test_the_marker_sees_the_figure_and_the_files(courses):
    folder = courses[0].folder("autograded", "hw1", "good")
    assert "image/png" in (folder / "a.ipynb").read_text()
    assert (folder / "result.txt").read_text() == "8"
