"""When an assignment is closed: nobody can hand in any more, so feedback may show right answers."""

import hashlib
from datetime import UTC, datetime
from pathlib import Path

from autograder.course.deadlines import due_date, extended, local_text
from autograder.course.folder import RECEIPTS, Course
from autograder.course.late_policy import LatePolicy
from autograder.course.records import editing_records, read_records
from regkit.common.folders import read_files
from regkit.errors import RegkitError


def settle_closing(course: Course, name: str, asked: bool = False) -> bool:
    """Whether it is closed, noting the work that is in if that is news.

    Every student's deadline must have passed. Then it closes when late work can earn nothing, or
    when the instructor has `asked`.
    """
    records, policy, now = read_records(course), LatePolicy.of(course), datetime.now(UTC)
    due = due_date(course, name)
    deadlines = [extended(due, until) for until in records.extensions.get(name, {}).values()]
    last = max(filter(None, [due, *deadlines]), default=None)
    days_late = policy.days_late(now, last)
    if last and not days_late:
        if asked:
            raise RegkitError(
                f"{name} cannot be closed yet: work is on time until {local_text(course, last)}. "
                f"`autograder due {name}` lists the deadline and the extensions."
            )
        return False
    if name not in records.closed:
        if not (asked or days_late > policy.max_days):
            return False
        work = course.folders("submitted", name)
        with editing_records(course) as records:
            records.closed[name] = {student: _digest(folder) for student, folder in work.items()}
    return True


def came_after_closing(course: Course, name: str, student: str) -> bool:
    """By its content, since a student can write any stamp."""
    then = read_records(course).closed.get(name)
    return then is not None and then.get(student) != _digest(
        course.folder("submitted", name, student)
    )


def _digest(folder: Path) -> str:
    digests = sorted(
        hashlib.sha256(file).digest() for file in read_files(folder, RECEIPTS).values()
    )
    return hashlib.sha256(b"".join(digests)).hexdigest()
