"""`nbgrader export`, in nbgrader's own columns, with the scores of `autograder export`."""

from datetime import datetime
from pathlib import Path

from nbgrader.api import Gradebook
from nbgrader.plugins import ExportPlugin

from autograder.course.folder import Course
from autograder.results.export import left_empty
from autograder.results.sheets import Cell, csv_bytes, save
from autograder.results.standing import State, standings
from regkit.errors import RegkitError

_COLUMNS = [
    *("assignment", "duedate", "timestamp", "student_id", "last_name", "first_name", "email"),
    *("raw_score", "late_submission_penalty", "score", "max_score", "state"),
]


class FinalScores(ExportPlugin):
    def export(self, gradebook: Gradebook) -> None:
        course = Course(self.parent.coursedir.root)
        course.coursedir = self.parent.coursedir
        rows: list[list[Cell]] = [[*_COLUMNS]]
        try:
            for assignment in gradebook.assignments:
                if not self.assignment or assignment.name in map(str, self.assignment):
                    rows += self._rows(course, assignment.name)
            save(Path(self.to or "grades.csv"), csv_bytes(rows, encoding="utf-8"))
        except RegkitError as error:
            self.parent.fail("%s", error)

    def _rows(self, course: Course, name: str) -> list[list[Cell]]:
        table, rows = standings(course, name), []
        for line in left_empty(table):
            self.log.warning("%s", line)
        for student, standing in table.students.items():
            if self.student and student not in map(str, self.student):
                continue
            person, final = standing.person, standing.state is State.FINAL
            row: list[Cell] = [name, _utc(table.due), _utc(standing.late.handed_in), student]
            row += [person.last_name, person.first_name, person.email]
            row += [standing.points, standing.penalty, standing.score] if final else [None] * 3
            rows.append([*row, table.out_of, str(standing.state)])
        return rows


def _utc(moment: datetime | None) -> str:
    return str(moment.replace(tzinfo=None)) if moment else ""
