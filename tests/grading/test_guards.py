"""Data are guarded against tampering only where no honest answer would change them."""

import pytest

from autograder.assignments.guards import find_protection
from regkit.assignment.cell import MasterCell


def protection(solution):
    sources = ["import numpy as np\nrows = [3, 1]", solution, "assert np.sum(rows) == sum(rows)"]
    flags = [{"locked": True}, {"solution": True}, {"grade": True}]
    cells = [
        MasterCell("code", source, source, "", {"nbgrader": {"grade_id": "x", **flag}})
        for source, flag in zip(sources, flags, strict=True)
    ]
    return find_protection(cells, sources, {"data.csv"}, {"data.csv"})


def test_what_the_model_answer_only_reads_is_guarded():
    found = protection("total = np.mean(rows) + len(open('data.csv').read())")
    assert found.given == ("rows",)
    assert found.guards.builtins == ("sum",)
    assert found.guards.files == ("data.csv",)
    assert found.guards.attributes == ("np.sum",)


@pytest.mark.parametrize(
    "solution",
    [
        "rows = sorted(rows)",
        "rows.sort()",
        "rows[0] = 2",
        "rows += [2]",
        "last = rows.pop()",
        "alias = rows",
        "def f(items): ...\nresult = f(rows)",
        "# No model answer.\nraise NotImplementedError()",
    ],
)
def test_what_it_may_change_is_not(solution):
    assert protection(solution).given == ()


def test_nor_is_a_builtin_that_it_defines_or_a_file_that_it_may_write():
    assert protection("def sum(items): return items").guards.builtins == ()
    assert protection("open('data.csv', 'a').write('1')").guards.files == ()
