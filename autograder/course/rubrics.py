"""Rubrics, and how each hand mark was reached, in tables of our own beside nbgrader's.

They are in the gradebook, so that a mark and its reasons change in one transaction. Values are
shares of the question's points, so they stay right when the points change. nbgrader's score is
always the mark: a decision only explains it, and only while the two agree.
"""

import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sql
from nbgrader import api
from sqlalchemy import Column, Float, Integer, String, Table, Text
from sqlalchemy.orm import Session

from autograder.course.folder import Course
from autograder.course.marks import by_student, graded_cells, question_name
from regkit.errors import RegkitError

FORMAT = 1
_TABLES = sql.MetaData()
VERSION = Table("regkit_format", _TABLES, Column("format", Integer, primary_key=True))
RUBRICS = Table(
    "regkit_rubric", _TABLES, Column("id", String(32), primary_key=True), Column("value", Text)
)
DECISIONS = Table(
    "regkit_decision", _TABLES, Column("id", String(32), primary_key=True), Column("value", Text)
)
# The answer that each marker has open, and until when that keeps the others off it.
CLAIMS = Table(
    "regkit_claim",
    _TABLES,
    Column("marker", String(128), primary_key=True),
    Column("grade", String(32)),
    Column("until", Float(53)),
)
LOG = Table(
    "regkit_log",
    _TABLES,
    Column("id", Integer, primary_key=True),
    Column("time", sql.DateTime),
    # Tells a request that is sent again from a new one.
    Column("request", String(64), index=True),
    *(Column(name, Text) for name in ("marker", "assignment", "question", "student")),
    *(Column(name, Text) for name in ("change", "reason", "undo")),
)


@dataclass(frozen=True)
class Line:
    id: str
    text: str
    # Negative for a deduction.
    share: float
    # Its text in the assignment's source; empty if it was added at the desk.
    origin: str = ""

    def cost(self, tick: float) -> float:
        """The share of the points that is lost on this line."""
        return self.share * (1 - tick) if self.share > 0 else -self.share * tick


@dataclass(frozen=True)
class Decision:
    marker: str
    # The grader's digest of the answer that was judged.
    answer: str
    # By line, how much of it applies, from 0 to 1. A line that was added later is not here.
    ticks: dict[str, float] = field(default_factory=dict)
    adjustment: float = 0
    # The value for this student of each number that the lines quote.
    quoted: dict[str, str] = field(default_factory=dict)
    # A regrade fixes the share, whatever becomes of the lines.
    regrade: float | None = None
    reason: str = ""

    @classmethod
    def loads(cls, stored: str | None) -> "Decision | None":
        return cls(**json.loads(stored)) if stored else None


@dataclass(frozen=True)
class Rubric:
    lines: tuple[Line, ...] = ()
    # The rubric in the assignment's source, when the lines were last taken from it.
    source: str = ""

    @classmethod
    def loads(cls, stored: str | None) -> "Rubric":
        fields = json.loads(stored or '{"lines": [], "source": ""}')
        return cls(tuple(Line(**line) for line in fields["lines"]), fields["source"])

    @property
    def quotes(self) -> bool:
        """Whether a line has a number that differs by student."""
        return any("{eval}" in line.text for line in self.lines)

    def score(self, decision: Decision, points: float) -> float:
        share = decision.regrade
        if share is None:
            ticked = (line.share * decision.ticks.get(line.id, 0) for line in self.lines)
            share = sum(ticked) + decision.adjustment
        return round(points * min(max(share, 0), 1), 6)

    def explains(
        self, decision: Decision | None, score: float | None, points: float, answer: str = ""
    ) -> bool:
        """False once the mark was changed in formgrader, or is for another `answer`."""
        if decision is None or score is None or answer not in ("", decision.answer):
            return False
        return math.isclose(score, self.score(decision, points), abs_tol=1e-3)


@dataclass(frozen=True)
class Reasons:
    """What a student is told about a hand mark."""

    # Each line that cost them something, with its cost in points.
    missed: list[tuple[str, float]] = field(default_factory=list)
    adjustment: float = 0
    regrade: str = ""
    # The whole rubric, where the mark was not given line by line.
    wanted: list[str] = field(default_factory=list)


def worded(line: Line, quoted: dict[str, str]) -> str:
    text = line.text
    for expression, value in quoted.items():
        text = text.replace(expression, value)
    return text


def has_tables(session: Session) -> bool:
    if not sql.inspect(session.connection()).has_table(VERSION.name):
        return False
    if (session.scalar(sql.select(sql.func.max(VERSION.c.format))) or 0) > FORMAT:
        raise RegkitError("The gradebook's rubrics are from a newer regkit. Upgrade regkit.")
    return True


def make_tables(session: Session) -> None:
    has_tables(session)
    _TABLES.create_all(session.connection())
    if session.scalar(sql.select(VERSION)) is None:
        session.execute(VERSION.insert().values(format=FORMAT))
    session.commit()


def read_reasons(
    session: Session, name: str, answers: dict[str, dict[str, dict[str, str]]]
) -> dict[tuple[str, str], dict[str, Reasons]]:
    """By student and notebook, then by cell. `answers` has the digests, by the same three."""
    found: dict[tuple[str, str], dict[str, Reasons]] = defaultdict(dict)
    for cell, rubric, student, score, decision in _hand_marks(session, name):
        points, notebook = cell.max_score, cell.notebook.name
        answer = answers.get(student, {}).get(notebook, {}).get(cell.name, "")
        decision = decision if rubric.explains(decision, score, points, answer) else None
        found[student, notebook][cell.name] = _reasons(rubric, decision, score, points)
    return found


def costly_lines(course: Course, name: str, students: set[str]) -> dict[str, Counter[str]]:
    """By question, how many of these students lost points on each line of its rubric."""
    found: dict[str, Counter[str]] = defaultdict(Counter)
    with course.gradebook() as gradebook:
        for cell, rubric, student, score, decision in _hand_marks(gradebook.db, name):
            stands = rubric.explains(decision, score, cell.max_score)
            if decision and stands and decision.regrade is None and student in students:
                found[question_name(cell)].update(
                    re.sub(r"\{eval\}`[^`]*`", "…", line.text)
                    for line in rubric.lines
                    if line.id in decision.ticks and line.cost(decision.ticks[line.id])
                )
    return found


def read_rubric(session: Session, cell: str) -> Rubric:
    return Rubric.loads(session.scalar(sql.select(RUBRICS.c.value).filter_by(id=cell)))


def _hand_marks(
    session: Session, name: str
) -> Iterator[tuple[Any, Rubric, str, float, Decision | None]]:
    """Each standing hand mark, after its cell, rubric and student."""
    grade = api.Grade
    query = (
        by_student(session, grade, grade.manual_score, DECISIONS.c.value)
        .outerjoin(DECISIONS, DECISIONS.c.id == grade.id)
        .filter(grade.manual_score.is_not(None), grade.needs_manual_grade.is_not(True))
    )
    for cell in graded_cells(session, name) if has_tables(session) else ():
        rubric, marks = read_rubric(session, cell.id), query.filter(grade.cell_id == cell.id).all()
        # The desk has no rubric of its own until somebody marks by it.
        for student, score, stored in marks if any(row[2] for row in marks) else ():
            yield cell, rubric, student, score, Decision.loads(stored)


def _reasons(rubric: Rubric, decision: Decision | None, score: float, points: float) -> Reasons:
    lines = rubric.lines if score < points else ()
    if decision is None or decision.regrade is not None:
        # The numbers that a line quotes are known only for a mark that was given by the lines.
        wanted = [line.text for line in lines if line.share > 0 and "{eval}" not in line.text]
        return Reasons(regrade=decision.reason if decision else "", wanted=wanted)
    missed = []
    for line in lines:
        tick = decision.ticks.get(line.id, 0)
        if cost := points * line.cost(tick):
            label = "" if line.share < 0 else "Partly missed: " if tick else "Missed: "
            missed.append((label + worded(line, decision.quoted), cost))
    return Reasons(missed, points * decision.adjustment)
