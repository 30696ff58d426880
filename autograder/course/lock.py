"""One grader at a time in a course."""

import contextlib
import sys
from collections.abc import Iterator

from filelock import FileLock, Timeout

from autograder.course.folder import Course

LOCK_FILE = ".grading.lock"


@contextlib.contextmanager
def course_lock(course: Course) -> Iterator[None]:
    """The system frees the lock when its holder dies, so none is ever left stale."""
    lock = FileLock(course.root / LOCK_FILE)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        busy = "Another grader is at work in this course."
        print(f"{busy} Waiting for it; Ctrl-C gives up.", file=sys.stderr, flush=True)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
