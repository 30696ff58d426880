"""Due dates, kept in the gradebook in UTC as nbgrader wants, and extensions."""

import re
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from nbgrader.api import Assignment

from autograder.course.dates import named_zone, read_moment
from autograder.course.folder import SOURCES, Course
from autograder.course.people import Directory
from autograder.course.records import editing_records, read_records
from regkit.common.messages import suggestion
from regkit.errors import RegkitError


def course_zone(course: Course) -> ZoneInfo:
    return named_zone(str(course.table("course").get("timezone", "UTC")))


def local_text(course: Course, moment: datetime) -> str:
    local = moment.astimezone(course_zone(course))
    return f"{local:%a} {local.day} {local:%b %Y, %H:%M %Z}"


def in_utc(stored: datetime | None) -> datetime | None:
    return stored.replace(tzinfo=UTC) if stored else None


def local_moment(course: Course, clock: str) -> datetime:
    """The moment, in UTC, at which the course's clocks showed a time given in ISO form."""
    return datetime.fromisoformat(clock).replace(tzinfo=course_zone(course)).astimezone(UTC)


def due_dates(course: Course) -> dict[str, datetime | None]:
    """Every assignment of the course, in order, with its due date if it has one."""
    with course.gradebook() as gradebook:
        stored = gradebook.db.query(Assignment.name, Assignment.duedate).all()
    source = course.root / course.coursedir.source_directory
    names = [path.parent.name for path in source.glob("*/*.ipynb")]
    names += [path.stem for path in (course.root / SOURCES).glob("*.md") if course.settings]
    dates = dict.fromkeys(n for n in names if not n.startswith(".")) | dict(map(tuple, stored))
    in_order = sorted(dates, key=lambda name: re.sub(r"\d+", lambda n: n[0].zfill(9), name))
    return {name: in_utc(dates[name]) for name in in_order}


def due_date(course: Course, name: str) -> datetime | None:
    """An assignment's due date, or an error if there is no such assignment."""
    dates = due_dates(course)
    if name not in dates:
        known = f"This course has: {', '.join(dates) or 'none'}."
        raise RegkitError(f"There is no assignment {name}. {suggestion(name, dates, known)}")
    return dates[name]


def read_due(course: Course, text: str) -> datetime | None:
    return None if text.lower() == "none" else read_moment(text, course_zone(course))


def extend(course: Course, name: str, student: str, text: str) -> datetime:
    """Give a student until a date, or "2 days" past the class's deadline; "none" withdraws it."""
    due, zone = due_date(course, name), course_zone(course)
    if not due:
        raise RegkitError(f"{name} has no deadline. Set one with `autograder due {name} DATE`.")
    student = Directory.of(course).require(student)
    if text.lower() == "none":
        until = due
    elif span := re.fullmatch(r"\+?(\d{1,3}) ?(d|days?|h|hours?|w|weeks?)", text.strip().lower()):
        unit = {"d": "days", "h": "hours", "w": "weeks"}[span[2][0]]
        # Days keep the time on the clock across a change to or from summer time.
        start = due if unit == "hours" else due.astimezone(zone)
        until = (start + timedelta(**{unit: int(span[1])})).astimezone(UTC)
    else:
        until = read_moment(text, zone)
    if until < due:
        raise RegkitError(f"That is before the class's deadline, {local_text(course, due)}.")
    with editing_records(course) as records:
        given = records.extensions.setdefault(name, {})
        given[student] = until.isoformat()
        if until == due:
            del given[student]
    return until


def extended(due: datetime | None, extension: str | None) -> datetime | None:
    """An extension never brings a deadline forward, even after the class's has moved past it."""
    return max(due, datetime.fromisoformat(extension)) if due and extension else due


def deadline_text(course: Course, name: str, student: str = "") -> str:
    extension = read_records(course).extensions.get(name, {}).get(student)
    due = extended(due_date(course, name), extension)
    return local_text(course, due) if due else "no deadline"
