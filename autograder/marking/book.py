"""Every change that the desk makes to the gradebook, each with its entry in the log."""

import json
import time
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple

import sqlalchemy as sql
from nbgrader import api
from sqlalchemy.orm import Session

from autograder.course.folder import Course
from autograder.course.people import Person
from autograder.course.rubrics import (
    CLAIMS,
    DECISIONS,
    LOG,
    RUBRICS,
    VERSION,
    Decision,
    Rubric,
    read_rubric,
)
from autograder.grading.outcome import read_outcome
from autograder.marking.questions import Question
from autograder.wording import figure
from regkit.errors import RegkitError

# How long an open answer is kept for its marker after their page was last heard from.
CLAIM_SECONDS = 180
_FOLLOWS = "The rubric changed."
_GRADES, _COMMENTS = api.Grade.__table__, api.Comment.__table__
_WORK, _NOTEBOOKS = api.SubmittedAssignment.__table__, api.SubmittedNotebook.__table__


class Entry(NamedTuple):
    """What the gradebook holds on one student's answer to one question."""

    id: str
    student: str
    notebook: str
    timestamp: datetime | None
    automatic: float | None
    extra: float | None
    score: float | None
    # Unmarked, or marked before the answer changed.
    waiting: bool
    comment: str
    stored: str | None

    @property
    def decision(self) -> Decision | None:
        return Decision.loads(self.stored)

    @property
    def mark(self) -> float | None:
        return self.automatic if self.score is None else self.score


@dataclass
class Book:
    """One marker's use of the gradebook, in one transaction. The caller commits."""

    course: Course
    session: Session
    marker: str
    request: str = ""

    def lock(self) -> None:
        """Keep other writers out, so that what is read from here on stays true."""
        self.session.execute(VERSION.update().values(format=VERSION.c.format))

    def is_repeat(self) -> bool:
        """Whether this request was carried out already, and only the reply was lost."""
        return bool(self.session.scalar(sql.select(LOG.c.id).filter_by(request=self.request)))

    def cell_of(self, answer: str) -> str | None:
        return self.session.scalar(sql.select(_GRADES.c.cell_id).filter_by(id=answer))

    def entries(self, question: Question, *conditions: Any) -> dict[str, Entry]:
        grade, comment = _GRADES.c, _COMMENTS.c
        of_answer = comment.notebook_id == grade.notebook_id
        tables = (
            _GRADES.join(_NOTEBOOKS)
            .join(_WORK)
            .outerjoin(_COMMENTS, of_answer & (comment.cell_id == (question.comment_cell or "")))
            .outerjoin(DECISIONS, DECISIONS.c.id == grade.id)
        )
        query = sql.select(
            *(grade.id, _WORK.c.student_id, grade.notebook_id, _WORK.c.timestamp),
            *(grade.auto_score, grade.extra_credit, grade.manual_score, grade.needs_manual_grade),
            *(sql.func.coalesce(comment.manual_comment, ""), DECISIONS.c.value),
        )
        query = query.select_from(tables).where(grade.cell_id == question.id, *conditions)
        return {row[0]: Entry._make(row) for row in self.session.execute(query).all()}

    def entry(self, question: Question, answer: str) -> Entry:
        if entry := self.entries(question, _GRADES.c.id == answer).get(answer):
            return entry
        raise RegkitError("That answer is not in the gradebook.")

    def entry_of(self, question: Question, student: str) -> Entry | None:
        return next(iter(self.entries(question, _WORK.c.student_id == student).values()), None)

    def decided(self, question: Question) -> list[Entry]:
        """The answers that were marked at the desk."""
        return list(self.entries(question, DECISIONS.c.value.is_not(None)).values())

    def to_confirm(self, question: Question) -> list[str]:
        """The students whose work changed after a person gave it a mark."""
        flagged = _GRADES.c.needs_manual_grade, _GRADES.c.manual_score.is_not(None)
        return [entry.student for entry in self.entries(question, *flagged).values()]

    def rubric(self, question: Question) -> Rubric:
        return read_rubric(self.session, question.id)

    def state(self, question: Question, entry: Entry) -> list[Any]:
        """A mark in a form that stays true when the rubric or the points change."""
        if self.rubric(question).explains(entry.decision, entry.score, question.points):
            return [entry.stored, None, entry.waiting, entry.comment]
        share = None if entry.score is None else round(question.share(entry.score), 9)
        return [None, share, entry.waiting, entry.comment]

    def person(self, student: str) -> Person:
        known = api.Student.first_name, api.Student.last_name, api.Student.email
        row = self.session.query(*known).filter_by(id=student).first()
        first, last, email = (value or "" for value in row or (None,) * 3)
        return Person(student, first, last, email)

    def own_claim(self) -> str:
        return self.session.scalar(sql.select(CLAIMS.c.grade).filter_by(marker=self.marker)) or ""

    def claims(self) -> dict[str, str]:
        """The answers that other markers have open, and who has each."""
        live = CLAIMS.c.until > time.time(), CLAIMS.c.marker != self.marker
        rows = self.session.execute(sql.select(CLAIMS.c.grade, CLAIMS.c.marker).where(*live))
        return {row.grade: row.marker for row in rows}

    def claim(self, answer: str) -> None:
        """Keep an answer for this marker in place of their last, unless another has it open."""
        mine, now = CLAIMS.c.marker == self.marker, time.time()
        until = self.session.scalar(sql.select(CLAIMS.c.until).where(mine).filter_by(grade=answer))
        if until and until > now + CLAIM_SECONDS / 2:
            return
        self.session.execute(CLAIMS.delete().where(mine))
        if answer not in self.claims():
            row = {"marker": self.marker, "grade": answer, "until": now + CLAIM_SECONDS}
            self.session.execute(CLAIMS.insert(), row)

    def mark(
        self, question: Question, entry: Entry, decision: Decision | None, comment: str
    ) -> None:
        """Give the mark that a decision makes. With none, the present mark stands."""
        new = entry._replace(waiting=False, comment=comment)
        if decision:
            score = self.rubric(question).score(decision, question.points)
            new = new._replace(score=score, stored=json.dumps(asdict(decision)))
        if new == entry:
            return
        self._write(question, new)
        change = f"{figure(entry.mark) or 'no mark'} → {figure(new.mark)}"
        if decision and decision.regrade is not None:
            self.log(question, entry.student, f"regraded: {change}", decision.reason)
            return
        before, after = self.state(question, entry), self.state(question, new)
        undo = {"answer": entry.id, "digest": self._digest(question, entry.student)}
        self.log(question, entry.student, change, undo=undo | {"before": before, "after": after})

    def set_rubric(self, question: Question, new: Rubric, change: str = "") -> int:
        """Every mark that the lines gave follows them. Returns how many changed."""
        old, moved = self.rubric(question), 0
        self._store(RUBRICS, question.id, json.dumps(asdict(new)))
        for entry in self.decided(question):
            decision, digest = entry.decision, ""
            if not entry.waiting:
                digest = self._digest(question, entry.student)
            if not (decision and old.explains(decision, entry.score, question.points, digest)):
                # It was overruled in formgrader, and must not come to agree again by chance.
                self._store(DECISIONS, entry.id, None)
            elif (score := new.score(decision, question.points)) != entry.score:
                self._update(entry, manual_score=score)
                self.log(
                    question, entry.student, f"{figure(entry.score)} → {figure(score)}", _FOLLOWS
                )
                moved += 1
        if change:
            undo = {"before": json.dumps(asdict(old)), "after": json.dumps(asdict(new))}
            self.log(question, "", f"rubric: {change}", undo=undo)
        return moved

    def undo(self, question: Question) -> tuple[str | None, str]:
        """Take back this marker's last change to a question. Returns its answer, and a message."""
        mine = sql.select(LOG).filter_by(
            marker=self.marker, assignment=question.assignment, question=question.name
        )
        last = self.session.execute(
            mine.where(LOG.c.undo.is_not(None)).order_by(LOG.c.id.desc()).limit(1)
        ).first()
        if last is None:
            return None, "You have nothing to undo in this question."
        self.session.execute(LOG.update().filter_by(id=last.id).values(undo=None))
        step = json.loads(last.undo)
        answer = step.get("answer")
        if answer is None and (undone := self.rubric(question) == Rubric.loads(step["after"])):
            self.set_rubric(question, Rubric.loads(step["before"]))
        elif answer:
            answer = answer if self.cell_of(answer) == question.id else None
            undone = bool(answer) and self._restore(question, step)
        self.log(question, last.student, f"{'undid' if undone else 'could not undo'} {last.change}")
        if undone:
            return answer, f"Undone: {last.change}."
        return answer, f"Not undone, because it has changed again since: {last.change}."

    def log(
        self,
        about: Question | str,
        student: str,
        change: str,
        reason: str = "",
        undo: dict[str, Any] | None = None,
    ) -> None:
        """`about` is a question, or the name of an assignment."""
        where = (about, "") if isinstance(about, str) else (about.assignment, about.name)
        row = dict(zip(("assignment", "question"), where, strict=True))
        row |= {"request": self.request, "marker": self.marker, "student": student}
        row |= {"change": change, "reason": reason}
        now = datetime.now(UTC).replace(tzinfo=None)
        self.session.execute(LOG.insert(), row | {"time": now, "undo": undo and json.dumps(undo)})

    def history(self, limit: int, **chosen: str) -> list[Any]:
        query = sql.select(LOG).filter_by(**chosen).order_by(LOG.c.id.desc()).limit(limit)
        return list(self.session.execute(query))

    def _restore(self, question: Question, step: dict[str, Any]) -> bool:
        entry = self.entry(question, step["answer"])
        now = self.state(question, entry), self._digest(question, entry.student)
        if now != (step["after"], step["digest"]):
            return False
        stored, share, waiting, comment = step["before"]
        score = None if share is None else round(share * question.points, 6)
        if decision := Decision.loads(stored):
            score = self.rubric(question).score(decision, question.points)
        restored = entry._replace(stored=stored, score=score, waiting=waiting, comment=comment)
        self._write(question, restored)
        return True

    def _digest(self, question: Question, student: str) -> str:
        return question.digest(read_outcome(self.course, question.assignment, student))

    def _write(self, question: Question, entry: Entry) -> None:
        self._update(entry, manual_score=entry.score, needs_manual_grade=entry.waiting)
        self._store(DECISIONS, entry.id, entry.stored)
        place = _COMMENTS.update().filter_by(
            notebook_id=entry.notebook, cell_id=question.comment_cell
        )
        self.session.execute(place.values(manual_comment=entry.comment or None))

    def _update(self, entry: Entry, **values: Any) -> None:
        self.session.execute(_GRADES.update().filter_by(id=entry.id).values(**values))

    def _store(self, table: sql.Table, key: str, value: str | None) -> None:
        self.session.execute(table.delete().filter_by(id=key))
        if value:
            self.session.execute(table.insert(), {"id": key, "value": value})
