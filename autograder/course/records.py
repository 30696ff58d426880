"""records.json: what nbgrader's gradebook has no place for."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from typing import Any

from filelock import FileLock

from autograder.course.folder import Course
from regkit.common.formats import stored_fields
from regkit.common.saving import write_whole

FORMAT = 2
RECORDS_FILE = "records.json"


@dataclass
class Records:
    format: int = FORMAT
    # By student: the other ids that an LMS knows them by.
    aliases: dict[str, list[str]] = field(default_factory=dict)
    # By assignment, then student. The gradebook can hold an extension only once work is in.
    extensions: dict[str, dict[str, str]] = field(default_factory=dict)
    # By assignment, then student: what the instructor ruled, and on which submission.
    rulings: dict[str, dict[str, dict[str, Any]]] = field(default_factory=dict)
    # By assignment: the stamps that say when a download was collected, not when work was handed
    # in, each with the students whom the LMS called late.
    downloads: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    # By assignment, then student: how their file's name began in the LMS's latest download.
    prefixes: dict[str, dict[str, str]] = field(default_factory=dict)
    # By assignment, then student: a stamp from the exchange, and the later time when that work's
    # files last changed.
    changed: dict[str, dict[str, dict[str, str]]] = field(default_factory=dict)
    # By assignment, then student: the rest of that name, from Canvas.
    attachments: dict[str, dict[str, str]] = field(default_factory=dict)
    # By assignment, then student: the stamp of work that Canvas did not call late.
    punctual: dict[str, dict[str, str]] = field(default_factory=dict)
    # By assignment: the downloads collected in format 1. The first after the deadline is on time.
    assumed: dict[str, list[str]] = field(default_factory=dict)
    # By assignment, student, then stamp: that submission's row of Moodle's worksheet.
    reports: dict[str, dict[str, dict[str, dict[str, Any]]]] = field(default_factory=dict)
    # By participant's number: rows of a worksheet whose work is yet to be collected.
    waiting: dict[str, dict[str, Any]] = field(default_factory=dict)
    # By assignment, then student: the stamp of work that has since changed in Moodle.
    overtaken: dict[str, dict[str, str]] = field(default_factory=dict)
    # By assignment: its maximum grade in Moodle's latest worksheet.
    maxima: dict[str, float] = field(default_factory=dict)
    # The points of each paper exam. Its scores are rulings.
    papers: dict[str, float] = field(default_factory=dict)
    # By assignment or paper exam: the students whose grade leaves it out.
    excused: dict[str, list[str]] = field(default_factory=dict)
    # By assignment, then student: a digest of the work that was in when it closed.
    closed: dict[str, dict[str, str]] = field(default_factory=dict)

    def ruling(self, name: str, student: str, stamp: str) -> dict[str, Any]:
        ruling = self.rulings.get(name, {}).get(student, {})
        return ruling if ruling.get("stamp") == stamp else {}


def read_records(course: Course) -> Records:
    path = course.root / RECORDS_FILE
    if not path.exists():
        return Records()
    with stored_fields(path, FORMAT) as stored:
        if stored["format"] == 1:
            stored["assumed"] = {name: [*at] for name, at in stored.get("downloads", {}).items()}
        stored["format"] = FORMAT
        return Records(**stored)


@contextmanager
def editing_records(course: Course) -> Iterator[Records]:
    with FileLock(course.root / f".{RECORDS_FILE}.lock"):
        records = read_records(course)
        yield records
        write_whole(course.root / RECORDS_FILE, json.dumps(asdict(records), indent=1).encode())
