"""Take each student's latest submission from the exchange."""

import os
import re
import stat
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from autograder.course.deadlines import course_zone, due_date
from autograder.course.exchange import exchange_root
from autograder.course.folder import STAMP_FILE, Course
from autograder.course.records import editing_records
from autograder.course.submitted import Collected, receiving
from regkit.assignment.manifest import plain_id
from regkit.common.folders import is_ignored
from regkit.errors import RegkitError

# Longer than a submission takes to copy.
_COPYING_TIME = timedelta(minutes=10)
_STAMP = re.compile(r"(\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(?:\.\d+)?) ?([A-Za-z]+|[+-]\d\d:?\d*)?")
_QUARTER_HOUR = timedelta(minutes=15)


@dataclass(frozen=True, order=True)
class _Submission:
    time: datetime
    folder: Path
    owner: int


def collect_exchange(course: Course, name: str) -> Collected:
    with course.sole_grader():
        return _collect(course, name)


def _collect(course: Course, name: str) -> Collected:
    due, root = due_date(course, name), exchange_root(course)
    inbound = root / course.coursedir.course_id / "inbound" if root else None
    if not inbound or not inbound.is_dir():
        raise RegkitError(
            "Nothing has been released through an exchange. To collect the download from an LMS, "
            f"run `autograder collect {name} FILE.zip`."
        )
    with course.gradebook() as gradebook:
        roster = {student.id for student in gradebook.students}
    on_time_first = due and course.config.ExchangeCollect.get("before_duedate", False)

    result, enrolled = Collected(), {plain_id(student): student for student in roster}
    for login, found in sorted(_submissions(course, name, inbound, result.notes).items()):
        student = login if login in roster else enrolled.get(plain_id(login), login)
        on_time = [entry for entry in found if on_time_first and due and entry.time <= due]
        latest = max(on_time or found)
        target = course.folder("submitted", name, student)
        held = course.coursedir.get_existing_timestamp(str(target))
        if held and held.replace(tzinfo=UTC) >= latest.time:
            result.unchanged.append(student)
            continue
        try:
            with receiving(course, name, student, latest.time, result) as draft:
                touched = _copy_plain_files(latest, draft, course)
                if latest.time < touched - _COPYING_TIME:
                    _note_change(course, name, student, latest.time, touched)
        except OSError as error:
            result.notes.append(f"Could not collect {latest.folder}: {error}")
            continue
        if roster and student not in roster:
            result.notes.append(f"{student} handed in, and is not on the roster.")
        if due and latest.time <= due < touched - _COPYING_TIME:
            result.notes.append(
                f"The work of {student} is stamped on time, but its files last changed after the "
                f"deadline, at {touched:%Y-%m-%d %H:%M} UTC."
            )
    return result


def _submissions(
    course: Course, name: str, inbound: Path, notes: list[str]
) -> dict[str, list[_Submission]]:
    # The stamp may itself hold a plus sign, in its offset.
    pattern = re.compile(rf"(\w[^+]*)\+{re.escape(name)}\+(.+?)(\+[\w-]{{12}})?")
    zones = course.config.Exchange.get("timezone", "UTC"), course_zone(course).key
    found = defaultdict(list)
    for folder in inbound.iterdir():
        if not (named := pattern.fullmatch(folder.name)):
            continue
        student, status = named[1], folder.lstat()
        try:
            if not stat.S_ISDIR(status.st_mode):
                raise ValueError("it is not a folder")
            _check_owner(student, status.st_uid, course)
            if not (folder / STAMP_FILE).exists():
                raise ValueError("it is still being handed in, or was cut short")
            written = datetime.fromtimestamp((folder / STAMP_FILE).lstat().st_mtime, UTC)
            time = read_stamp(named[2], zones, written)
        except (ValueError, OSError, OverflowError) as error:
            notes.append(f"Left {folder.name!r} in the exchange: {error}.")
        else:
            found[student].append(_Submission(time, folder, status.st_uid))
    return found


def read_stamp(text: str, zones: Iterable[str], written: datetime) -> datetime:
    """The moment that a stamp names, in UTC. nbgrader's reader is hours out for most zones.

    An abbreviation such as CST means several zones. It is looked for in `zones`; failing that, its
    offset is taken from when the stamp was `written`.
    """
    if not (match := _STAMP.fullmatch(text)):
        raise ValueError(f"{text!r} is not a time")
    clock, zone = datetime.fromisoformat(match[1]), match[2] or "UTC"
    if zone in ("UTC", "GMT", "Z"):
        return clock.replace(tzinfo=UTC)
    if zone[0] in "+-":
        return datetime.fromisoformat(match[1] + zone).astimezone(UTC)
    for name in zones:
        try:
            readings = [clock.replace(tzinfo=ZoneInfo(name), fold=fold) for fold in (0, 1)]
        except (ZoneInfoNotFoundError, ValueError):
            continue
        for reading in readings:
            if reading.tzname() == zone:
                return reading.astimezone(UTC)
    as_utc = clock.replace(tzinfo=UTC)
    return as_utc - round((as_utc - written) / _QUARTER_HOUR) * _QUARTER_HOUR


def _check_owner(student: str, uid: int, course: Course) -> None:
    """Anyone can put any name on a folder; only its owner is certain."""
    import pwd

    if uid == os.getuid() or not course.config.ExchangeCollect.get("check_owner", True):
        return
    try:
        owner = pwd.getpwuid(uid).pw_name
    except KeyError:
        owner = f"user {uid}"
    if owner != student:
        raise ValueError(f"it claims to be from {student}, and was put there by {owner}")


def _note_change(
    course: Course, name: str, student: str, stamped: datetime, touched: datetime
) -> None:
    """A student can write any stamp, but cannot set the time at which the system saw a change.

    A restored backup moves that time too, so it holds a score for a person and sets no penalty.
    """
    stamp, changed = (time.replace(tzinfo=None).isoformat() for time in (stamped, touched))
    with editing_records(course) as records:
        records.changed.setdefault(name, {})[student] = {stamp: changed}


def _copy_plain_files(submission: _Submission, draft: Path, course: Course) -> datetime:
    """Copy the student's own files, and say when they last changed.

    A link could lead to anything that the instructor can read. The student can still put one in
    while we copy, so this goes by open descriptors and not by the paths that `walk` gives.
    """
    coursedir = course.coursedir
    room, touched = coursedir.max_dir_size * 1000, 0.0

    def wanted(names: list[str]) -> list[str]:
        return [n for n in names if not is_ignored(n, coursedir.ignore)]

    for parent, folders, files, descriptor in os.fwalk(submission.folder):
        folders[:] = wanted(folders)
        copy = draft / Path(parent).relative_to(submission.folder)
        copy.mkdir(parents=True)
        for file in wanted(files):
            if not stat.S_ISREG(os.lstat(file, dir_fd=descriptor).st_mode):
                continue
            flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
            with open(os.open(file, flags, dir_fd=descriptor), "rb") as original:
                status = os.fstat(original.fileno())
                if status.st_uid != submission.owner:
                    continue
                if (room := room - status.st_size) < 0:
                    raise OSError(f"it is over {coursedir.max_dir_size // 1000} MB")
                (copy / file).write_bytes(original.read(status.st_size))
            touched = max(touched, status.st_ctime)
    return datetime.fromtimestamp(touched, UTC)
