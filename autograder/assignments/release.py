"""Give an assignment out: through the exchange, and as a zip for an LMS.

Each function here changes all that it should or nothing: see `Course.changing`.
"""

import contextlib
import fnmatch
import stat
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from nbgrader.converters import GenerateAssignment
from nbgrader.coursedir import CourseDirectory
from nbgrader.exchange import ExchangeError
from nbgrader.exchange.default import ExchangeReleaseAssignment
from nbgrader.utils import self_owned

from autograder.assignments.assignment import open_assignment
from autograder.assignments.generating import draft_release, generating
from autograder.assignments.ordinary import Assignment, Files, Handout
from autograder.authoring.withheld import contents, listing
from autograder.course.deadlines import due_date, due_dates, read_due
from autograder.course.exchange import exchange_root
from autograder.course.folder import Course
from autograder.course.zips import zipped
from regkit.assignment.exchange import SILENT
from regkit.common.saving import Batch
from regkit.errors import RegkitError


def release(course: Course, name: str) -> Handout:
    """Release an assignment, or release it again: students keep the data that they have."""
    due_date(course, name)
    assignment = open_assignment(course, name)
    coursedir = CourseDirectory(config=course.config, assignment_id=name)
    converter = GenerateAssignment(coursedir=coursedir, config=course.config, log=SILENT)
    with course.changing() as batch, generating(assignment, batch, converter) as (files, withheld):
        released = _give_out(assignment, files, batch)
    converter.run_post_convert_hook()
    return replace(released, files=files, withheld=withheld)


def publish(course: Course, name: str) -> Path:
    """Give out what release/NAME holds. Returns the zip for an LMS."""
    if not course.folder("release", name).is_dir():
        raise RegkitError(f"{name} has not been generated. Run `autograder release {name}`.")
    with course.changing() as batch:
        assignment = open_assignment(course, name)
        _renew(assignment, due_date(course, name), batch, relist=True)
    return assignment.handout_path


def refresh(course: Course) -> list[str]:
    """After the roster changes, bring up to date whatever is out."""
    dates = due_dates(course)
    out = [a for name in dates if (a := open_assignment(course, name)).needs_renewing()]
    for assignment in out:
        with course.changing() as batch:
            _renew(assignment, dates[assignment.name], batch)
    return [assignment.name for assignment in out]


def set_due(course: Course, name: str, text: str) -> datetime | None:
    due_date(course, name)
    due = read_due(course, text)
    with moving_deadline(course, name, due), course.gradebook() as gradebook:
        gradebook.update_or_create_assignment(name).duedate = due and due.replace(tzinfo=None)
        gradebook.db.commit()
    return due


@contextlib.contextmanager
def moving_deadline(course: Course, name: str, due: datetime | None) -> Iterator[None]:
    """Store the deadline in this block. If that succeeds, students have it too."""
    with course.changing() as batch:
        if (assignment := open_assignment(course, name)).needs_renewing():
            _renew(assignment, due, batch)
        batch.seal()
        yield


def _renew(
    assignment: Assignment, due: datetime | None, batch: Batch, relist: bool = False
) -> None:
    course, folder = assignment.course, assignment.release_folder
    files = assignment.restate(contents(folder, listing(folder)), due, batch)
    draft_release(assignment, files, batch)
    # What was withdrawn from the exchange stays withdrawn.
    root = exchange_root(course)
    listed = root and (root / course.coursedir.course_id / "outbound" / assignment.name).is_dir()
    _give_out(assignment, files, batch, relist or bool(listed))


def _give_out(assignment: Assignment, files: Files, batch: Batch, listed: bool = True) -> Handout:
    root, name = exchange_root(assignment.course), assignment.name
    if root and listed:
        _to_exchange(assignment.course, name, files, root, batch)
    handout = assignment.hand_out(files, listed, batch)
    inside = {f"{name}/{file}": content for file, content in sorted(handout.files.items())}
    batch.write(assignment.handout_path, zipped(inside))
    return handout


def _to_exchange(course: Course, name: str, files: Files, root: Path, batch: Batch) -> None:
    coursedir = CourseDirectory(config=course.config, assignment_id=name)
    shared, most = coursedir.groupshared, 1000 * coursedir.max_dir_size
    if sum(map(len, files.values())) > most:
        raise RegkitError(
            f"{name} is larger than the {most / 1e6:g} MB that students can fetch. Remove files "
            "from it, or raise CourseDirectory.max_dir_size in nbgrader_config.py."
        )
    step = ExchangeReleaseAssignment(
        coursedir=coursedir, config=course.config, root=str(root), log=SILENT
    )
    try:
        if not shared:
            step.ensure_root()
        step.init_dest()
    except ExchangeError as error:
        raise RegkitError(f"Cannot release to the exchange {root}: {error}") from error
    if self_owned(str(root)):
        # Everyone may write here, and could otherwise rename the course's folder.
        root.chmod(root.stat().st_mode | stat.S_ISVTX)
    wanted = [f for f in files if any(fnmatch.fnmatch(Path(f).name, p) for p in coursedir.include)]
    modes = (0o664, 0o2775) if shared else (0o644, 0o755)
    batch.write_folder(Path(step.dest_path), {file: files[file] for file in wanted}, *modes)
