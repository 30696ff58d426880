"""Read one assignment's marks from the gradebook, in a few queries for the whole class."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from nbgrader import api
from sqlalchemy.orm import Query, Session


@dataclass(frozen=True)
class GradedCell:
    name: str
    points: float
    manual: bool


@dataclass
class Marked:
    timestamp: datetime | None
    extension: timedelta | None
    # None is a mark that a person has yet to give, or to confirm after a resubmission.
    marks: dict[str, float | None] = field(default_factory=dict)
    # What nbgrader's own late plugin took off, by notebook.
    penalties: dict[str, float] = field(default_factory=dict)


def by_student(session: Session, row: type[api.Grade | api.Comment], *columns: Any) -> Query:
    """Grades or comments: the student's id, then these columns of the row or of its submission."""
    work, notebook = api.SubmittedAssignment, api.SubmittedNotebook
    query = session.query(work.student_id, *columns).select_from(row)
    return query.join(notebook, notebook.id == row.notebook_id).join(
        work, work.id == notebook.assignment_id
    )


def read_marks(session: Session, name: str) -> tuple[list[GradedCell], dict[str, Marked]]:
    questions = {cell.id: _question(cell) for cell in graded_cells(session, name)}
    work, notebook, grade = api.SubmittedAssignment, api.SubmittedNotebook, api.Grade
    assignment = session.query(api.Assignment.id).filter(api.Assignment.name == name).scalar()
    handed_in = session.query(work.student_id, work.timestamp, work.extension)
    students = {row[0]: Marked(*row[1:]) for row in handed_in.filter_by(assignment_id=assignment)}
    scores = grade.auto_score, grade.manual_score, grade.extra_credit, grade.needs_manual_grade
    rows = by_student(
        session, grade, notebook.id, notebook.late_submission_penalty, grade.cell_id, *scores
    ).filter(work.assignment_id == assignment)
    for student, notebook_id, penalty, cell, auto, manual, extra, waiting in rows:
        if cell in questions:
            given = auto if manual is None else manual
            mark = None if waiting or given is None else given + (extra or 0)
            students[student].marks[questions[cell].name] = mark
            students[student].penalties[notebook_id] = penalty or 0
    return list(questions.values()), students


def read_comments(session: Session, name: str) -> dict[tuple[str, str], dict[str, str]]:
    """What markers wrote, by student and notebook, then by cell."""
    cell, words = api.BaseCell, api.Comment.manual_comment
    rows = (
        by_student(session, api.Comment, api.Notebook.name, cell.name, words)
        .join(cell, cell.id == api.Comment.cell_id)
        .join(api.Notebook, api.Notebook.id == cell.notebook_id)
        .filter(api.Notebook.assignment.has(name=name), words != "")
    )
    found: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for student, notebook, cell_name, comment in rows:
        found[student, notebook][cell_name] = comment
    return found


def graded_cells(session: Session, name: str) -> list[api.GradeCell | api.TaskCell]:
    notebooks = session.query(api.Notebook).join(api.Assignment).filter(api.Assignment.name == name)
    ordered = notebooks.order_by(api.Notebook.name)
    return [cell for notebook in ordered for cell in (*notebook.grade_cells, *notebook.task_cells)]


def question_name(cell: api.GradeCell | api.TaskCell) -> str:
    """The grade id, after its notebook's name if the assignment has several."""
    several = len(cell.notebook.assignment.notebooks) > 1
    return f"{cell.notebook.name}/{cell.name}" if several else cell.name


def _question(cell: api.GradeCell | api.TaskCell) -> GradedCell:
    is_answer = any(cell.name == answer.name for answer in cell.notebook.solution_cells)
    return GradedCell(question_name(cell), cell.max_score, is_answer or type(cell) is api.TaskCell)
