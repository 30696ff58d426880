"""The instructor's ruling on one submission. A resubmission undoes it."""

import math

from autograder.collection.lateness import Unsure
from autograder.course.folder import Course
from autograder.course.people import Directory
from autograder.course.records import editing_records
from autograder.results.standing import Standing, State, standings
from regkit.errors import RegkitError


def accept(
    course: Course, name: str, student: str, score: float | None, days_late: int | None
) -> Standing:
    """Rule on the score or the lateness; with neither, let marks that need a look stand."""
    table = standings(course, name)
    student = student if student in table.students else Directory.of(course).require(student)
    standing = table.students[student]
    if standing.state is State.EXCUSED:
        raise RegkitError(f"{student} is excused. Run `autograder excuse {name} {student} --undo`.")
    if score is not None and not (math.isfinite(score) and 0 <= score <= table.out_of):
        raise RegkitError(f"The score must be from 0 to {table.out_of:g}, the points of {name}.")
    if score is None and standing.state in (State.MISSING, State.UNREADABLE, State.UNGRADED):
        raise RegkitError(
            f"The work of {student} is {standing.state}, so there are no marks to accept. To give "
            "a score all the same, add --score POINTS."
        )
    with editing_records(course) as records:
        ruling = records.ruling(name, student, standing.stamp) | {"stamp": standing.stamp}
        if score is None and days_late is None and ruling.get("score") is not None:
            raise RegkitError(
                f"The score of {student} was set by hand. Change it with --score, or add --undo."
            )
        if days_late is not None:
            ruling |= {
                "days_late": days_late,
                "due": standing.late.due and standing.late.due.isoformat(),
            }
        if score is not None or days_late is None:
            cause = standing.outcome.cause if standing.outcome else ""
            ruling |= {"score": score, "out_of": table.out_of, "cause": cause}
            ruling["objection"] = standing.late.objection
        records.rulings.setdefault(name, {})[student] = ruling
    return standings(course, name).students[student]


def withdraw_ruling(course: Course, name: str, student: str) -> Standing:
    table = standings(course, name)
    student = student if student in table.students else Directory.of(course).require(student)
    with editing_records(course) as records:
        records.rulings.get(name, {}).pop(student, None)
    return standings(course, name).students[student]


def accept_times(course: Course, name: str, days_late: int | None) -> tuple[list[str], list[str]]:
    """Rule on everyone whose lateness is in doubt. Returns who is settled, and who is not.

    A number of days is for work without a time, and 0 is never for work known to be late. With no
    number, a time that Moodle gives counts against this course's deadline.
    """
    table, settled, left = standings(course, name), list[str](), list[str]()
    kinds = [Unsure.UNKNOWN, Unsure.LATE] if days_late else [Unsure.UNKNOWN]
    with editing_records(course) as records:
        for student, standing in table.students.items():
            if not standing.late.unsure or standing.state is State.FINAL:
                continue
            if standing.late.unsure not in ([Unsure.DISPUTED] if days_late is None else kinds):
                left.append(student)
                continue
            ruling = records.ruling(name, student, standing.stamp) | {"stamp": standing.stamp}
            # Not a number of days, so that a worksheet or an extension can still correct it.
            ruling |= {"by_time": True} if days_late is None else {"days_if_unknown": days_late}
            records.rulings.setdefault(name, {})[student] = ruling
            settled.append(student)
    return settled, left
