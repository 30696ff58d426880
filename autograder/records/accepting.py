"""The instructor's ruling on one submission. A resubmission undoes it."""

import math

from autograder.course import Course
from autograder.records.ledger import editing
from autograder.records.people import Directory
from autograder.records.standing import Standing, State, standings
from regkit.errors import RegkitError


def accept(
    course: Course, name: str, student: str, score: float | None, days_late: int | None
) -> Standing:
    """Rule on the score or the lateness; with neither, let marks that need a look stand."""
    table = standings(course, name)
    student = student if student in table.students else Directory.of(course).require(student)
    standing = table.students[student]
    if score is not None and not (math.isfinite(score) and 0 <= score <= table.out_of):
        raise RegkitError(f"The score must be from 0 to {table.out_of:g}, the points of {name}.")
    if score is None and standing.state in (State.MISSING, State.UNREADABLE, State.UNGRADED):
        raise RegkitError(
            f"The work of {student} is {standing.state}, so there are no marks to accept. To give "
            "a score all the same, add --score POINTS."
        )
    with editing(course) as ledger:
        ruling = ledger.ruling(name, student, standing.stamp) | {"stamp": standing.stamp}
        if days_late is not None:
            ruling["days_late"] = days_late
        if score is not None or days_late is None:
            cause = standing.outcome.cause if standing.outcome else ""
            ruling |= {"score": score, "out_of": table.out_of, "cause": cause}
        ledger.rulings.setdefault(name, {})[student] = ruling
    return standings(course, name).students[student]
