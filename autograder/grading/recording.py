"""Write one submission to nbgrader's gradebook in one transaction.

nbgrader's own calls commit after every cell, so this uses its tables directly. An error ends the
grading, and closing the gradebook then rolls the transaction back.
"""

import math
from collections import defaultdict
from typing import Any

from nbgrader import api
from nbgrader.preprocessors import AssignLatePenalties
from sqlalchemy import bindparam, select

from autograder.assignments.master import Master
from autograder.course.folder import Course
from autograder.course.marks import by_student
from autograder.grading.answers import questions_of
from autograder.grading.outcome import Outcome
from autograder.grading.submission import Graded

_STUDENTS, _GRADES, _COMMENTS = api.Student.__table__, api.Grade.__table__, api.Comment.__table__
_SUBMISSIONS, _NOTEBOOKS = api.SubmittedAssignment.__table__, api.SubmittedNotebook.__table__
NO_RESPONSE = "No response."
EARLIER_COMMENT = "On your earlier answer: "

Scores = dict[str, dict[str, float | None]]


class Recorder:
    def __init__(self, course: Course, name: str, gradebook: api.Gradebook, master: Master) -> None:
        self._session = gradebook.db
        self._questions = {nb.name: questions_of(nb.cells) for nb in master.notebooks}
        # There, nbgrader's own commands can change a question's points and leave its marks alone.
        self._ordinary = not course.settings
        assignment = gradebook.find_assignment(name)
        self._assignment, self._due = assignment.id, assignment.duedate
        self._notebooks, self._graded, self._commented = {}, {}, {}
        for notebook in assignment.notebooks:
            self._notebooks[notebook.name] = notebook.id
            tasks = notebook.task_cells
            self._graded[notebook.name] = {c.id: c.name for c in notebook.grade_cells + tasks}
            self._commented[notebook.name] = {c.id: c.name for c in notebook.solution_cells + tasks}
        # Our courses apply their late policy when grades are exported.
        self._late = None
        if self._ordinary:
            self._late = AssignLatePenalties(config=course.config)
            self._late.init_plugin()

    def students(self) -> set[str]:
        return set(self._session.scalars(select(_STUDENTS.c.id)))

    def recorded_scores(self) -> dict[str, Scores]:
        names = {
            id_: (nb, cell) for nb, cells in self._graded.items() for id_, cell in cells.items()
        }
        grades = by_student(self._session, api.Grade, api.Grade.cell_id, api.Grade.auto_score)
        scores: dict[str, Scores] = defaultdict(lambda: defaultdict(dict))
        for student, cell_id, score in grades.filter(api.Grade.cell_id.in_(names)):
            scores[student][names[cell_id][0]][names[cell_id][1]] = score
        return scores

    def late_terms(self) -> dict[str, str]:
        """What each student's penalty depends on; the key "" holds that of all the others."""
        if self._late is None:
            return {"": ""}
        plugin = self._late.plugin_inst
        terms = f"{self._due} {type(plugin).__name__} {getattr(plugin, 'penalty_method', '')}"
        rows = self._rows(_SUBMISSIONS, assignment_id=self._assignment)
        return {"": terms} | {r.student_id: f"{terms} {r.extension}" for r in rows if r.extension}

    def write(self, graded: Graded, previous: Outcome | None) -> bool:
        """Return whether a mark that a person entered now needs review."""
        student = self._row(_STUDENTS, id=graded.student).id
        submission = self._row(_SUBMISSIONS, assignment_id=self._assignment, student_id=student)
        if graded.timestamp:
            self._update(_SUBMISSIONS, [{"row": submission.id, "timestamp": graded.timestamp}])
        review = False
        for name, notebook_id in self._notebooks.items():
            row = self._row(_NOTEBOOKS, assignment_id=submission.id, notebook_id=notebook_id).id
            review |= self._write_grades(row, name, graded.outcome, previous)
            self._write_comments(row, name, graded, previous)
            if self._late:
                self._write_penalty(self._late, row)
        self._session.commit()
        return review

    def _write_grades(
        self, row: str, name: str, outcome: Outcome, previous: Outcome | None
    ) -> bool:
        changes, review = [], False
        for grade in self._cell_rows(_GRADES, row, self._graded[name]):
            cell = self._graded[name][grade.cell_id]
            score = outcome.scores[name].get(cell)
            if grade.manual_score is None and not grade.extra_credit:
                wanted = score is None
            else:
                stands = previous and self._mark_stands(name, cell, outcome, previous)
                wanted = grade.needs_manual_grade or not stands
                review |= wanted
            changes.append({"row": grade.id, "auto_score": score, "needs_manual_grade": wanted})
        self._update(_GRADES, changes)
        return review

    def _mark_stands(self, name: str, cell: str, outcome: Outcome, previous: Outcome) -> bool:
        """Whether a hand mark is for the same answer, with the same share of automatic points."""
        points = outcome.points[name].get(cell, 0)
        was = previous.points.get(name, {}).get(cell, points)
        if _answer_changed(name, cell, outcome, previous) or (self._ordinary and was != points):
            return False
        score, before = outcome.scores[name].get(cell), previous.scores.get(name, {}).get(cell)
        if score is None or before is None:
            return score == before
        return math.isclose(score * was, before * points, rel_tol=1e-3)

    def _write_comments(
        self, row: str, name: str, graded: Graded, previous: Outcome | None
    ) -> None:
        names, changes = self._commented[name], []
        for comment in self._cell_rows(_COMMENTS, row, names):
            cell, words = names[comment.cell_id], comment.manual_comment
            question = self._questions[name][cell]
            if words and previous and _answer_changed(name, question, graded.outcome, previous):
                words = EARLIER_COMMENT + words.removeprefix(EARLIER_COMMENT)
            text = NO_RESPONSE if cell in graded.blank.get(name, ()) else None
            if (text, words) != (comment.auto_comment, comment.manual_comment):
                changes.append({"row": comment.id, "auto_comment": text, "manual_comment": words})
        self._update(_COMMENTS, changes)

    def _write_penalty(self, late: AssignLatePenalties, row: str) -> None:
        penalty = None
        if self._due is not None:
            notebook = self._session.get(api.SubmittedNotebook, row)
            if seconds := notebook.assignment.total_seconds_late:
                student, score = notebook.student.id, notebook.score
                penalty = late.plugin_inst.late_submission_penalty(student, score, seconds)
                penalty = penalty and min(max(penalty, 0), score)
        self._update(_NOTEBOOKS, [{"row": row, "late_submission_penalty": penalty}])

    def _rows(self, table: Any, **values: Any) -> list[Any]:
        return list(self._session.execute(select(table).filter_by(**values)))

    def _row(self, table: Any, **values: Any) -> Any:
        """Made if it is not there."""
        if rows := self._rows(table, **values):
            return rows[0]
        self._session.execute(table.insert(), values)
        return self._rows(table, **values)[0]

    def _cell_rows(self, table: Any, notebook: str, cells: dict[str, str]) -> list[Any]:
        # Naming the cells lets the database use its index, which starts with them.
        query = select(table).where(
            table.c.notebook_id == notebook, table.c.cell_id.in_(list(cells))
        )
        rows = list(self._session.execute(query))
        if missing := [cell for cell in cells if cell not in {row.cell_id for row in rows}]:
            new = [{"cell_id": cell, "notebook_id": notebook} for cell in missing]
            self._session.execute(table.insert(), new)
            rows = list(self._session.execute(query))
        return rows

    def _update(self, table: Any, changes: list[dict[str, Any]]) -> None:
        if changes:
            self._session.execute(table.update().where(table.c.id == bindparam("row")), changes)


def _answer_changed(name: str, cell: str, outcome: Outcome, previous: Outcome) -> bool:
    return outcome.answers.get(name, {}).get(cell) != previous.answers.get(name, {}).get(cell)
