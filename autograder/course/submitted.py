"""Put a student's work in submitted/. What it replaces moves to earlier/."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from autograder.course.folder import STAMP_FILE, Course

EARLIER = "earlier"


@dataclass
class Collected:
    new: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def earlier_work(course: Course, name: str, student: str) -> Path:
    return course.root / EARLIER / student / name


def stamp_of(course: Course, name: str, student: str, step: str = "submitted") -> str:
    """What tells a student's present submission from their others. Empty if there is none."""
    if not (folder := course.folder(step, name, student)).is_dir():
        return ""
    try:
        time = course.coursedir.get_existing_timestamp(str(folder))
    except (ValueError, AttributeError, OverflowError):
        # nbgrader's own report of a bad stamp fails with AttributeError.
        time = None
    return time.isoformat() if time else "undated"


@contextmanager
def receiving(
    course: Course, name: str, student: str, time: datetime, result: Collected
) -> Iterator[Path]:
    """Yield a folder to make and fill. If that succeeds, it becomes the student's work."""
    target = course.folder("submitted", name, student)
    draft = target.with_name(f".{target.name}.new")
    shutil.rmtree(draft, ignore_errors=True)
    try:
        yield draft
        draft.mkdir(parents=True, exist_ok=True)
        (draft / STAMP_FILE).write_text(f"{time:%Y-%m-%d %H:%M:%S.%f} UTC", encoding="utf-8")
        if replacing := target.exists():
            shelf = earlier_work(course, name, student)
            shelf.mkdir(parents=True, exist_ok=True)
            shutil.move(target, shelf / f"replaced-{datetime.now(UTC):%Y-%m-%d-%H%M%S-%f}")
        draft.rename(target)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    (result.updated if replacing else result.new).append(student)
