"""Item analysis: how hard each question was, what it told apart, and how it was got wrong."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from autograder.course.marks import GradedCell
from autograder.results.standing import Standing, Standings, State

# With fewer students, a correlation is mostly chance.
FEWEST_TO_CORRELATE = 10


@dataclass(frozen=True)
class ItemStatistics:
    question: GradedCell
    marked: int
    # The mean share of its points that students earned.
    earned: float | None
    # The correlation of its mark with the total of the other questions.
    discrimination: float | None
    section: str


@dataclass(frozen=True)
class CommonMistake:
    question: str
    name: str
    students: int
    message: str
    section: str


def trusted(table: Standings) -> list[Standing]:
    """Those whose marks describe their work. Lateness is no part of this."""
    return [s for s in table.having(State.FINAL) + table.having(State.UNMARKED) if s.marks]


def analyze_items(table: Standings) -> list[ItemStatistics]:
    students = trusted(table)
    questions = [question for question in table.questions if question.points > 0]
    marks = np.array([[s.marks[q.name] for q in questions] for s in students], dtype=float)
    marks = marks.reshape(len(students), len(questions))
    # A question still being marked would favour, in the total, those marked first.
    complete = ~np.isnan(marks).any(axis=0)
    total = marks[:, complete].sum(axis=1)
    sections = {n: m.section for s in students if s.outcome for n, m in s.outcome.marks.items()}
    items = []
    for question, column, counted in zip(questions, marks.T, complete, strict=True):
        known = ~np.isnan(column)
        own, rest = column[known], (total - column * counted)[known]
        varies = len(own) >= FEWEST_TO_CORRELATE and min(np.ptp(own), np.ptp(rest)) > 1e-9
        earned = float(own.mean() / question.points) if len(own) else None
        correlation = float(np.corrcoef(own, rest)[0, 1]) if varies else None
        items.append(
            ItemStatistics(question, len(own), earned, correlation, sections.get(question.name, ""))
        )
    return items


def common_mistakes(table: Standings) -> list[CommonMistake]:
    outcomes = [standing.outcome for standing in trusted(table) if standing.outcome]
    made = [(q, mark) for outcome in outcomes for q, mark in outcome.marks.items() if mark.mistake]
    example = {(question, mark.mistake): mark for question, mark in made}
    counts = Counter((question, mark.mistake) for question, mark in made)
    return [
        CommonMistake(key[0], key[1] or "", count, example[key].message, example[key].section)
        for key, count in counts.most_common()
    ]
