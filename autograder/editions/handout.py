"""handouts/edition.zip: regkit as pip installs it, with a class's notebooks and no assignment."""

import stat
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path

from nbgrader.utils import self_owned

import autograder
import regkit
from autograder.authoring.withheld import contents, listing
from autograder.course.exchange import exchange_root
from autograder.course.folder import Course
from autograder.course.zips import zipped
from autograder.editions.notebooks import Notebooks, class_notebooks
from regkit.common.class_edition import DESCRIPTION_FILE, IN_HANDOUT, MAX_BYTES, ClassEdition
from regkit.common.resources import bundled
from regkit.errors import RegkitError

HANDOUT_FILE = "edition.zip"
# Of course/, only these and the pages. So a new folder there stays private until it is named here.
_FOR_STUDENTS = ("chapters", "cases", "bank")
_PROJECT_FILES = ("pyproject.toml", "build_backend.py", "README.md", "LICENSE")


def handout_path(course: Course) -> Path:
    return course.root / "handouts" / HANDOUT_FILE


def posted_path(course: Course) -> Path | None:
    """Where students on this machine find each new edition."""
    root = exchange_root(course)
    if not root or root.is_relative_to(course.root):
        return None
    return root / course.coursedir.course_id / HANDOUT_FILE


def make_edition(course: Course, report: Callable[[str], object]) -> Notebooks:
    notebooks, posted = class_notebooks(course, report), posted_path(course)
    if sum(map(len, notebooks.files.values())) > MAX_BYTES // 2:
        raise RegkitError(f"The data files pass {MAX_BYTES // 2_000_000} MB. Use smaller ones.")
    edition = ClassEdition(
        course=course.coursedir.course_id,
        made=datetime.now(UTC).isoformat(timespec="microseconds"),
        regkit=regkit.__version__,
        chapters=notebooks.chapters,
        posted=str(posted or ""),
    )
    inner = zipped({DESCRIPTION_FILE: edition.description(), **notebooks.files})
    files = {f"edition/{name}": content for name, content in _project().items()}
    handout = zipped(files | {IN_HANDOUT: inner})
    with course.changing() as batch:
        batch.write(handout_path(course), handout)
        if posted:
            _prepare_shelf(posted.parent, course)
            batch.write(posted, handout, 0o644)
    return notebooks


def _project() -> dict[str, bytes]:
    """This regkit, laid out as in its repository."""
    top = bundled("course").parent
    folders = {m.__name__: Path(str(m.__file__)).parent for m in (regkit, autograder)}
    folders |= {name: top / name for name in ("datasets", "notebooks")}
    folders |= {f"course/{name}": top / "course" / name for name in _FOR_STUDENTS}
    pages = [f"course/{path.name}" for path in bundled("course").glob("*.md")]
    files = contents(top, [*_PROJECT_FILES, *pages])
    for name, folder in folders.items():
        inside = contents(folder, listing(folder, ["bundled", "progress.jsonl", "places.json"]))
        files |= {f"{name}/{file}": content for file, content in inside.items()}
    return files


def _prepare_shelf(folder: Path, course: Course) -> None:
    """Every student's folder follows what is here, so only the instructor may write to it."""
    if not folder.is_dir():
        folder.mkdir(parents=True)
        folder.chmod(0o755)
    if not course.coursedir.groupshared and not (
        self_owned(str(folder)) or folder.stat().st_uid == course.root.stat().st_uid
    ):
        raise RegkitError(f"{folder} belongs to {folder.owner()}. Have it removed, and try again.")
    if self_owned(str(folder.parent)):
        folder.parent.chmod(folder.parent.stat().st_mode | stat.S_ISVTX)
