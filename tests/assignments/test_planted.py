"""Every assignment, on simulated students: what is planted is found, and copying does not pay."""

import ast
import json
import os
from dataclasses import replace
from functools import cache
from itertools import permutations

import numpy as np
import pytest

from autograder.assignments.keys import keys_for, marking_guides
from autograder.authoring.solving import draw_tables, solve
from autograder.authoring.source import Code, Prose, read_source
from regkit.assignment.tables import pack, unpack
from regkit.checks.grade import Status, grade
from regkit.checks.report import report
from regkit.sources.blocks import Text
from regkit.sources.evaluating import close_figures, run
from tests.needs import ROOT

CLASS = int(os.environ.get("REGKIT_STUDENTS", 150))
FEW, ENOUGH_FOR_EVERY_MISTAKE = 12, 40
PATHS = sorted((ROOT / "course" / "assignments").glob("*.md"))
pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(scope="module", params=PATHS, ids=lambda path: path.stem)
def source(request):
    return read_source(request.param)


def drawn(source, student):
    tables, truths = draw_tables(source, np.random.default_rng(student))
    return pack(tables), truths


@cache
def keys_of(source, student):
    return keys_for(source, drawn(source, student)[0])


def names(code, use):
    nodes = ast.walk(ast.parse(code))
    return {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, use)}


def cut_down(source, wanted):
    """The source without mistakes, messages, or any figure or solution that `wanted` can spare."""
    needed, kept = set(wanted), []
    for cell in reversed(source.cells):
        if isinstance(cell, Code):
            if not cell.alt or needed & names(cell.text, ast.Store):
                needed |= names(cell.text, ast.Load)
                kept.append(cell)
        elif not isinstance(cell, Prose) and cell.kind != "written" and cell.name in needed:
            needed |= names(cell.solution, ast.Load)
            kept.append(replace(cell, mistakes=(), success=Text(), explanation=Text()))
    return replace(source, cells=tuple(reversed(kept)))


def handed_in(source, student, part):
    """The grades of a notebook, run top to bottom, with each exercise's `part` as its answer."""
    keys, namespace, grades = keys_of(source, student), unpack(drawn(source, student)[0]), {}
    for cell in source.cells:
        if isinstance(cell, Code) and not cell.hidden:
            run(cell.text, namespace, source.path)
        elif not isinstance(cell, Code | Prose) and cell.kind != "written":
            run(Text(getattr(cell, part), cell.line), namespace, source.path)
            sent = json.dumps(report(namespace[cell.name], keys[cell.name].question))
            grades[cell.name] = grade(json.loads(sent), keys[cell.name])
        close_figures()
    return grades


def test_it_has_eight_to_thirteen_questions_with_a_plot_and_a_written_one(source):
    assert 8 <= len(source.exercises) <= 13
    assert "plot" in {key.question.kind for key in keys_of(source, 0).values()}
    guides = marking_guides(source, drawn(source, 0)[0])
    assert guides
    assert not any("{eval}" in guide for guide in guides.values())


def test_the_solutions_find_what_was_planted_for_every_student(source):
    planted = drawn(source, 0)[1].keys() & {exercise.name for exercise in source.exercises}
    assert planted
    short, found = cut_down(source, planted), {name: set() for name in planted}
    for student in range(CLASS):
        packed, truths = drawn(source, student)
        keys = solve(short, unpack(packed))
        for name in planted:
            truth = report(truths[name], keys[name].question)
            assert grade(truth, keys[name]).status is Status.RIGHT, (student, name, truths[name])
            found[name].add(json.dumps(truth))
    assert [name for name in planted if len(found[name]) == 1] == []


@pytest.mark.parametrize("student", range(3))
def test_solutions_earn_full_marks(source, student):
    grades = handed_in(source, student, "solution")
    assert {name: result for name, result in grades.items() if result.credit != 1} == {}


def test_blanks_earn_nothing(source):
    grades = handed_in(source, 0, "starter")
    assert {(result.status, result.credit) for result in grades.values()} == {(Status.BLANK, 0)}


def test_every_mistake_gets_its_own_message_for_some_student(source):
    routes = {(x.name, route.name): route for x in source.exercises for route in x.mistakes}
    unseen = set(routes)
    for student in range(ENOUGH_FOR_EVERY_MISTAKE):
        for name, key in keys_of(source, student).items():
            assert len({mistake.message for mistake in key.mistakes}) == len(key.mistakes), name
            for mistake in key.mistakes:
                result = grade(mistake.expected, key)
                assert (result.mistake, result.message) == (mistake.name, mistake.message)
                assert result.credit == routes[name, mistake.name].credit < 1
                unseen.discard((name, mistake.name))
        if not unseen:
            break
    assert unseen == set()


def test_a_neighbours_answers_earn_next_to_nothing(source):
    points = {x.name: x.points for x in source.exercises if x.kind != "written"}
    pairs = list(permutations([keys_of(source, student) for student in range(FEW)], 2))
    copied = {
        name: worth * np.mean([grade(lent[name].expected, own[name]).credit for lent, own in pairs])
        for name, worth in points.items()
    }
    assert sum(copied.values()) < 0.15 * sum(points.values()), copied
