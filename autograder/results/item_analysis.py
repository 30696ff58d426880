"""Item analysis: how hard each question was, what it told apart, and how it was got wrong."""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np

from autograder.authoring.exercise import heading
from autograder.authoring.source import Source
from autograder.course.marks import GradedCell
from autograder.results.standing import Standing, Standings, State
from autograder.wording import basis

# With fewer students, a correlation is mostly chance.
FEWEST_TO_CORRELATE = 10
_UNNAMED = {"blank": "not answered", "shape": "no usable answer"}


@dataclass(frozen=True)
class ItemStatistics:
    question: GradedCell
    marked: int
    # The mean share of its points that students earned.
    earned: float | None
    # The correlation of its mark with the total of the other questions.
    discrimination: float | None
    # As students saw them.
    title: str
    section: str
    # How many students earned half of its points or less, and why, with the commonest first.
    failed: int
    causes: list["Cause"]


@dataclass(frozen=True)
class Cause:
    name: str
    students: int
    # What one of them was told.
    message: str


def trusted(table: Standings) -> list[Standing]:
    """Those whose marks describe their work. Lateness is no part of this."""
    return [s for s in table.having(State.FINAL) + table.having(State.UNMARKED) if s.marks]


def analyze_items(table: Standings, source: Source | None = None) -> list[ItemStatistics]:
    students = trusted(table)
    questions = [question for question in table.questions if question.points > 0]
    marks = np.array([[s.marks[q.name] for q in questions] for s in students], dtype=float)
    marks = marks.reshape(len(students), len(questions))
    # A question still being marked would favour, in the total, those marked first.
    complete = ~np.isnan(marks).any(axis=0)
    total = marks[:, complete].sum(axis=1)
    sections = {n: m.section for s in students if s.outcome for n, m in s.outcome.marks.items()}
    titles = {}
    for number, exercise in enumerate(source.exercises if source else (), 1):
        titles[exercise.name] = heading(exercise, f"Question {number}")
        sections[exercise.name] = exercise.section
    items = []
    for question, column, counted in zip(questions, marks.T, complete, strict=True):
        known = ~np.isnan(column)
        own, rest = column[known], (total - column * counted)[known]
        varies = len(own) >= FEWEST_TO_CORRELATE and min(np.ptp(own), np.ptp(rest)) > 1e-9
        earned = float(own.mean() / question.points) if len(own) else None
        correlation = float(np.corrcoef(own, rest)[0, 1]) if varies else None
        failed = [
            s for s, mark in zip(students, column, strict=True) if mark <= question.points / 2
        ]
        labels = titles.get(question.name, question.name), sections.get(question.name, "")
        causes = _causes(question, failed)
        items.append(
            ItemStatistics(question, len(own), earned, correlation, *labels, len(failed), causes)
        )
    order = list(titles)
    return sorted(
        items, key=lambda i: order.index(i.question.name) if i.question.name in order else 0
    )


def _causes(question: GradedCell, failed: list[Standing]) -> list[Cause]:
    counts, messages = Counter[str](), {}
    for standing in failed:
        mark = standing.outcome.marks.get(question.name) if standing.outcome else None
        if mark is None:
            continue
        if not math.isclose(mark.points, standing.marks[question.name] or 0, abs_tol=1e-6):
            name = "mark set by hand"
        elif mark.mistake:
            name = mark.mistake.replace("-", " ")
            messages[name] = mark.message.removeprefix(basis(mark.given))
        else:
            name = _UNNAMED.get(mark.status, "another wrong answer")
        counts[name] += 1
    return [Cause(name, count, messages.get(name, "")) for name, count in counts.most_common()]
