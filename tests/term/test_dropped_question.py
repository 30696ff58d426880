"""Work that was begun before the instructor skipped a question."""

import nbformat
import pytest

from autograder.assignments.release import release
from autograder.course.folder import Course
from autograder.grading.answers import answer_digests
from regkit.assignment.manifest import Manifest
from regkit.assignment.notebook_file import read_cells
from regkit.assignment.rebuilding import rebuild
from tests.term.classroom import answered, edit_source, new_course

GIVEN = ["count = 0", "count += 1", "count *= 2", "count += 3"]
LAST = """
:::{exercise} lowest
Store the least `y` as `lowest`.
```{solution}
lowest = sample["y"].min()
```
```{success}
Yes.
```
:::
"""


@pytest.mark.parametrize("skipped", ["spread", "lowest"])
def test_honest_work_is_run_as_it_was_written_and_needs_no_repair(tmp_path, skipped):
    course = new_course(tmp_path / "stats", ["ada01"], released=False)
    cells = "".join(f"```{{code-cell}}\n{code}\n```\n\n" for code in GIVEN)
    edit_source(course, ":::{exercise} top", f"{cells}:::{{exercise}} top")
    edit_source(course, "conditional mean.\n```\n:::\n", f"conditional mean.\n```\n:::\n{LAST}")
    release(course, "quiz")
    nbformat.write(answered(course, slope=None), path := tmp_path / "quiz.ipynb")

    def rebuilt():
        return rebuild(Manifest.read(course.folder("source", "quiz")).master, read_cells(path))

    before = rebuilt()
    settings = course.root / "course.toml"
    skip = f'[edition]\nskip = ["quiz/{skipped}"]'
    settings.write_text(settings.read_text().replace("[edition]", skip))
    release(Course(course.root), "quiz")
    after = rebuilt()

    assert after.repairs == {}
    was, now = ([cell.source for cell in x.cells if cell.runs] for x in (before, after))
    assert now == [code for code in was if not code.startswith(f'rk.record("{skipped}"')]
    # So hand marks stand.
    assert answer_digests(after.cells).items() < answer_digests(before.cells).items()
