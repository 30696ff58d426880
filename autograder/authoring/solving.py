"""Compute the keys of a source by running its solutions and its named mistakes."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from autograder.authoring.exercise import Exercise, WrongRoute
from autograder.authoring.running import among, unattended
from autograder.authoring.source import Code, Prose, Source
from regkit.assignment.tables import pack, unpack
from regkit.checks.grade import Status, form_problem, grade, is_settled
from regkit.checks.keys import Key, Mistake
from regkit.checks.question import Question
from regkit.checks.report import natural_kind, report
from regkit.sources.blocks import SourceError, Text
from regkit.sources.evaluating import Namespace, blamed_on, close_figures, fill, run

Reports = dict[str, Any] | None


def draw_tables(
    source: Source, rng: np.random.Generator
) -> tuple[dict[str, pd.DataFrame], dict[str, Any]]:
    """One student's data for an assignment, and the truths planted in it."""
    if source.draw is None:
        return {}, {}
    namespace: Namespace = {}
    with among(source.files):
        run(source.draw.text, namespace, source.path)
        if not callable(namespace.get("draw")):
            problem = "a draw cell must define the function draw(rng). Add it, or remove the tag"
            raise SourceError(source.path, source.draw.line, problem)
        with blamed_on(source.path, source.draw.line):
            drawn = namespace["draw"](rng)
    match drawn:
        case dict(tables), dict(planted) if all(
            str(name).isidentifier() and isinstance(table, pd.DataFrame)
            for name, table in tables.items()
        ):
            return tables, planted
    problem = 'draw gives DataFrames, by variable, then the truths: return {"sample": table}, {}'
    raise SourceError(source.path, source.draw.line, problem)


def solve(source: Source, namespace: Namespace, reports: Reports = None) -> dict[str, Key]:
    """The keys for one student's data. A mistake that happens to give the key is left out.

    Given the student's `reports`, mistakes are only worked out where they could be needed.
    """
    with among(source.files):
        return {k.question.name: k for _, k in walk(source, namespace, reports=reports) if k}


@lru_cache(maxsize=16)
def stranger(source: Source) -> tuple[dict[str, Key], Namespace]:
    """The keys for data that no student has, and the variables and answers that go with them."""
    namespace: Namespace = dict(unpack(pack(draw_tables(source, np.random.default_rng(0))[0])))
    answers: Namespace = {}
    with unattended(), among(source.files):
        steps = walk(source, namespace, reports={}, answers=answers)
        return {key.question.name: key for _, key in steps if key}, namespace | answers


def questions(keys: dict[str, Key]) -> dict[str, Question]:
    return {name: key.question for name, key in keys.items()}


def walk(
    source: Source,
    namespace: Namespace,
    strict: bool = False,
    reports: Reports = None,
    answers: Namespace | None = None,
) -> Iterator[tuple[Prose | Code | Exercise, Key | None]]:
    """Run the cells in order, yielding each when it has run, with its key if it has one.

    Solutions run in copies of the namespace, so the text cannot come to depend on them. Each sees
    the `answers` before it. With `strict`, a mistake that cannot be told apart is an error.
    """
    answers = {} if answers is None else answers
    for cell in source.cells:
        key = None
        if isinstance(cell, Code):
            run(cell.text, namespace, source.path)
        elif isinstance(cell, Exercise) and cell.kind != "written":
            known = namespace | answers
            key, scope = solved(cell, known, source.path)
            answers[cell.name] = scope[cell.name]
            if reports is None or not is_settled(reports.get(cell.name), key):
                key = with_unearned(key, scope, known)
                for route in cell.mistakes:
                    key, _ = with_mistake(key, route, known, source.path, strict)
        yield cell, key
        close_figures()


def copies(namespace: Namespace) -> Namespace:
    """Variables that code can change in place with no effect on the notebook's."""
    copied = (pd.DataFrame, pd.Series, np.ndarray)
    return {k: v.copy() if isinstance(v, copied) else v for k, v in namespace.items()}


def _attempt(code: Text, name: str, namespace: Namespace, path: Path) -> Namespace:
    scope = copies(namespace)
    scope.pop(name, None)
    run(code, scope, path)
    close_figures()
    if name not in scope:
        raise SourceError(path, code.line, f"this code must set {name}")
    return scope


def solved(exercise: Exercise, namespace: Namespace, path: Path) -> tuple[Key, Namespace]:
    """The key without its mistakes, and the variables that the solution ended with."""
    name = exercise.name
    scope = _attempt(exercise.solution, name, namespace, path)
    kind = natural_kind(scope[name])
    if kind == "function" and not exercise.probes:
        raise SourceError(path, exercise.line, "a function needs a {probe} block of calls to try")
    if exercise.probes and kind != "function":
        kind = "state"
    options = exercise.options if kind in ("choice", "set") else ()
    question = Question(name, kind, exercise.probes, options)
    expected = _reported(scope[name], question, exercise.solution, path)
    if kind == "plot" and not (expected["points"] or expected["curves"]):
        problem = "a plot is checked by its points and curves; this has none"
        raise SourceError(path, exercise.line, problem)
    worked = f"```python\n{exercise.solution}\n```\n\n{fill(exercise.explanation, scope, path)}"
    hints = tuple(fill(hint, scope, path) for hint in exercise.hints)
    success = fill(exercise.success, scope, path)
    key = Key(question, expected, (), success, exercise.tolerance, hints, worked)
    if grade(expected, key).status is not Status.RIGHT:
        raise SourceError(path, exercise.solution.line, "this value cannot serve as a key")
    return key, scope


def with_unearned(key: Key, scope: Namespace, namespace: Namespace) -> Key:
    """Handing back a table that was given earns no part marks."""
    if key.question.kind != "table":
        return key
    answer = scope[key.question.name]
    wanted = [*answer.index.names, *answer.columns]
    given = [
        x.loc[:, x.columns.isin(wanted)] for x in namespace.values() if isinstance(x, pd.DataFrame)
    ]
    return replace(key, unearned=tuple(report(table, key.question) for table in given))


def with_mistake(
    key: Key, route: WrongRoute, namespace: Namespace, path: Path, strict: bool = False
) -> tuple[Key, Any]:
    """The key with this mistake, if it can be told apart, and the mistake's value."""
    name = key.question.name
    scope = _attempt(route.code, name, namespace, path)
    wrong = _reported(scope[name], key.question, route.code, path)
    mistake = Mistake(route.name, fill(route.message, scope, path), wrong, route.credit)
    extended = replace(key, mistakes=(*key.mistakes, mistake))
    result = grade(wrong, extended)
    if result.mistake == route.name:
        return extended, scope[name]
    if strict:
        twin = f"the mistake {result.mistake}" if result.mistake else "the solution"
        raise SourceError(path, route.code.line, f"{route.name} gives the same answer as {twin}")
    return key, scope[name]


def _reported(value: object, question: Question, code: Text, path: Path) -> dict[str, Any]:
    plain = report(value, question)
    if problem := form_problem(plain, question):
        raise SourceError(path, code.line, problem)
    return plain
