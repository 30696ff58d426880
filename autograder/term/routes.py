"""Make nbgrader's own ways to set a deadline, add a student or find a file obey our rules.

nbgrader has no plugin for these, so its functions are wrapped, for the courses that ask.
"""

import functools
import sys
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from autograder.course.database import GRADEBOOK_FILE, database_path
from autograder.course.folder import Course
from regkit.assignment.literal_paths import mend_globbing

# Each course's folder, by the file of its gradebook.
_COURSES: dict[Path | None, Path] = {}


def mend_routes(course: Course) -> None:
    """Mend the parts of nbgrader that are loaded. It loads its programs before their settings."""
    _COURSES[course.root / GRADEBOOK_FILE] = course.root
    mend_globbing()
    formgrader = "server_extensions.formgrader"
    _wrap("api", "Gradebook.update_or_create_assignment", _set_deadline)
    _wrap("apps.api", "as_timezone", _in_zone)
    for module in "apps.api", f"{formgrader}.handlers":
        _wrap(module, "to_numeric_tz", _zone_name)
    _wrap("apps.dbapp", "DbStudentAddApp.start", _add_students)
    _wrap("apps.dbapp", "DbStudentImportApp.start", _add_students)
    _wrap(f"{formgrader}.apihandlers", "StudentHandler.put", _add_students)
    # `nbgrader db upgrade` takes the gradebook's URL for a path, and puts it in an INI file.
    _wrap("apps.dbapp", "DbUpgradeApp._backup_db_file", _back_up)
    _wrap("dbutil", "upgrade", lambda stock, url, *more: stock(url.replace("%", "%%"), *more))


def _wrap(module: str, name: str, ours: Callable[..., Any]) -> None:
    owner: Any = sys.modules.get(f"nbgrader.{module}")
    kind, _, name = name.rpartition(".")
    stock = getattr(owner := getattr(owner, kind, None) if kind else owner, name, None)
    if stock is None or hasattr(stock, "mended"):
        return

    @functools.wraps(stock)
    def wrapper(*arguments: Any, **options: Any) -> Any:
        return ours(stock, *arguments, **options)

    vars(wrapper)["mended"] = True
    setattr(owner, name, wrapper)


def _course_at(url: object) -> Course | None:
    root = _COURSES.get(database_path(str(url)))
    return Course(root) if root else None


def _set_deadline(stock: Callable[..., Any], gradebook: Any, name: str, **values: Any) -> Any:
    if "duedate" not in values or not (course := _course_at(gradebook.engine.url)):
        return stock(gradebook, name, **values)
    from autograder.assignments.release import moving_deadline
    from autograder.course.deadlines import read_due

    due = values["duedate"]
    if isinstance(due, datetime):
        due = due.astimezone(UTC) if due.tzinfo else due.replace(tzinfo=UTC)
    else:
        due = read_due(course, due or "none")
    with moving_deadline(course, name, due):
        return stock(gradebook, name, **values | {"duedate": due})


def _add_students(stock: Callable[..., Any], step: Any, *arguments: Any, **options: Any) -> Any:
    from autograder.assignments.release import refresh

    result = stock(step, *arguments, **options)
    if course := _course_at(step.coursedir.db_url):
        refresh(course)
    return result


def _back_up(stock: Callable[..., Any], app: Any, _: str) -> None:
    stock(app, str(database_path(app.coursedir.db_url)))


def _zone_name(stock: Callable[..., Any], zone: str) -> str:
    """For formgrader's box. Today's offset would be an hour out for a date in another season."""
    return zone if "/" in zone else stock(zone)


def _in_zone(stock: Callable[..., Any], moment: datetime, zone: str) -> datetime:
    """nbgrader's own is an hour out around the time when the clocks change."""
    if "/" not in zone:
        return stock(moment, zone)
    from autograder.course.dates import named_zone

    return moment.replace(tzinfo=UTC).astimezone(named_zone(zone))
