"""Each assignment that we ship, as released and as graded in the sandbox."""

import sys

import pytest

from autograder.assignments.source import source_of
from autograder.grading.outcome import Condition, read_outcome
from autograder.term.creating import bundled_assignments
from autograder.term.simulation import released_notebook
from regkit.assignment.manifest import Manifest
from regkit.assignment.portability import obstacles
from tests.term.classroom import answered, autograder, hand_in, new_course, scores
from tests.term.leaks import assert_no_leak


@pytest.mark.parametrize("path", bundled_assignments(), ids=lambda path: path.stem)
def test_nothing_leaks_and_solutions_earn_everything_and_blanks_nothing(tmp_path, path):
    name, course = path.stem, new_course(tmp_path / "stats", sources=[path])
    assert_no_leak(course, name)

    hand_in(course, "ada01", answered(course, name=name), name=name)
    hand_in(course, "ben02", released_notebook(course, name), name=name)
    autograder(course, "collect", name)
    autograder(course, "grade", name)
    exercises = source_of(course, name).exercises
    full = {x.name: None if x.kind == "written" else x.points for x in exercises}
    assert scores(course, "ada01", name) == full
    assert scores(course, "ben02", name) == dict.fromkeys(full, 0)
    for student in "ada01", "ben02":
        outcome = read_outcome(course, name, student)
        assert (outcome.state, outcome.notes) == (Condition.GRADED, [])
    assert {mark.status for mark in outcome.marks.values()} == {"blank"}

    modules = Manifest.read(course.folder("release", name)).modules
    code = "\n".join(x.solution for x in exercises if x.kind != "written")
    assert list(obstacles(code, {*modules, *sys.stdlib_module_names})) == []
