"""Give an assignment out: through the exchange, and as a zip for an LMS.

Each function here changes all that it should or nothing: see `Course.changing`.
"""

import contextlib
import fnmatch
import stat
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from nbgrader.converters import GenerateAssignment
from nbgrader.coursedir import CourseDirectory
from nbgrader.exchange import ExchangeError
from nbgrader.exchange.default import ExchangeReleaseAssignment
from nbgrader.utils import self_owned

from autograder.assignments.assignment import is_personal
from autograder.assignments.data import draw_for, frozen_path, frozen_students
from autograder.assignments.generating import draft_release, generating
from autograder.assignments.preparing import with_terms
from autograder.authoring.withheld import contents, listing
from autograder.course.deadlines import due_date, read_due
from autograder.course.exchange import exchange_root
from autograder.course.folder import SOURCES, Course
from autograder.course.zips import zipped
from regkit.assignment.delivery import SILENT
from regkit.assignment.manifest import CLASS_DATA_FILE, MANIFEST_FILE, Manifest, data_label
from regkit.common.saving import Batch
from regkit.errors import RegkitError

HANDOUTS = "handouts"


@dataclass(frozen=True)
class Released:
    handout: Path
    exchange: Path | None
    # Who has data, and who got them just now. Both are empty for an ordinary assignment.
    students: list[str]
    new: list[str]
    files: list[str]
    # Each with the reason.
    withheld: dict[str, str] = field(default_factory=dict)


def release(course: Course, name: str) -> Released:
    """Release an assignment, or release it again: students keep the data that they have."""
    due_date(course, name)
    coursedir = CourseDirectory(config=course.config, assignment_id=name)
    converter = GenerateAssignment(coursedir=coursedir, config=course.config, log=SILENT)
    with course.changing() as batch, generating(course, name, batch, converter) as made:
        released = _give_out(course, name, made.files, exchange_root(course), batch)
    converter.run_post_convert_hook()
    return replace(released, withheld=made.withheld)


def publish(course: Course, name: str) -> Released:
    """Give out what release/NAME holds."""
    if not course.folder("release", name).is_dir():
        raise RegkitError(f"{name} has not been generated. Run `autograder release {name}`.")
    with course.changing() as batch:
        files = _up_to_date(course, name, due_date(course, name), batch)
        return _give_out(course, name, files, exchange_root(course), batch)


def refresh(course: Course, only: str | None = None) -> list[str]:
    """After the roster or a due date changes, bring up to date whatever is out."""
    names = [path.stem for path in sorted((course.root / SOURCES).glob("*.md"))]
    out = [name for name in names if only in (None, name) and _is_out(course, name)]
    for name in out:
        with course.changing() as batch:
            _renew(course, name, due_date(course, name), batch)
    return out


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
        if _is_out(course, name):
            _renew(course, name, due, batch)
        batch.seal()
        yield


def _is_out(course: Course, name: str) -> bool:
    if not is_personal(course, name):
        return False
    has_data = course.folder("release", name).is_dir() and bool(frozen_students(course, name))
    return has_data or _handout_path(course, name).is_file()


def _renew(course: Course, name: str, due: datetime | None, batch: Batch) -> None:
    root = exchange_root(course)
    # What was withdrawn from the exchange stays withdrawn.
    listed = root and (root / course.coursedir.course_id / "outbound" / name).is_dir()
    _give_out(course, name, _up_to_date(course, name, due, batch), root, batch, bool(listed))


def _up_to_date(course: Course, name: str, due: datetime | None, batch: Batch) -> dict[str, bytes]:
    """The release, stating the present deadline. Nothing else in it changes."""
    source, folder = course.folder("source", name), course.folder("release", name)
    files = contents(folder, listing(folder))
    if not is_personal(course, name):
        return files
    notebook = f"{name}.ipynb"
    try:
        files = files or _handed_out(course, name)
        manifest = Manifest.read(source)
        prepared = with_terms(course, (source / notebook).read_bytes(), manifest, due)
        files |= with_terms(course, files[notebook], manifest, due)
    except (ValueError, KeyError, FileNotFoundError, zipfile.BadZipFile) as error:
        raise RegkitError(
            f"The release of {name} is damaged. Run `autograder release {name}`, then this again."
        ) from error
    for file, content in prepared.items():
        batch.renew(source / file, content)
    draft_release(course, name, files, batch)
    return files


def _handed_out(course: Course, name: str) -> dict[str, bytes]:
    """What release/NAME held before it was deleted."""
    with zipfile.ZipFile(_handout_path(course, name)) as archive:
        files = {inner.partition("/")[2]: archive.read(inner) for inner in archive.namelist()}
    return {file: content for file, content in files.items() if file != CLASS_DATA_FILE}


def _give_out(
    course: Course,
    name: str,
    files: dict[str, bytes],
    root: Path | None,
    batch: Batch,
    listed: bool = True,
) -> Released:
    handout, data, new = dict(files), {}, {}
    if root and listed:
        _to_exchange(course, name, files, root, batch)
    if is_personal(course, name):
        data = {s: frozen_path(course, name, s).read_bytes() for s in frozen_students(course, name)}
        with course.gradebook() as gradebook:
            roster = [student.id for student in gradebook.students]
        new = draw_for(course, name, [student for student in roster if student not in data])
        for student, packed in new.items():
            batch.write(frozen_path(course, name, student), packed)
        data |= new
        manifest = Manifest.loads(files[MANIFEST_FILE])
        # In the order of the labels, which says nothing of the roster's.
        labelled = dict(sorted((data_label(manifest.salt, s), data[s]) for s in data))
        if root and (listed or manifest.shelf.is_dir()):
            _stock_shelf(manifest, labelled, batch)
        handout[MANIFEST_FILE] = replace(manifest, exchange="").dumps()
        handout[CLASS_DATA_FILE] = zipped(labelled)
    target = _handout_path(course, name)
    batch.write(target, zipped({f"{name}/{file}": handout[file] for file in sorted(handout)}))
    return Released(target, root, sorted(data), list(new), sorted(files))


def _to_exchange(
    course: Course, name: str, files: dict[str, bytes], root: Path, batch: Batch
) -> None:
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


def _stock_shelf(manifest: Manifest, labelled: dict[str, bytes], batch: Batch) -> None:
    shelf = manifest.shelf
    shelf.mkdir(parents=True, exist_ok=True)
    for folder in shelf.parent, shelf:
        # A student can open a file by its label, and cannot list them.
        folder.chmod(0o711)
    for label, content in (labelled | {MANIFEST_FILE: manifest.dumps()}).items():
        batch.renew(shelf / label, content, 0o644)


def _handout_path(course: Course, name: str) -> Path:
    return course.root / HANDOUTS / f"{name}.zip"
