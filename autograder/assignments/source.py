"""What a personal assignment is made from: its private source, the secret and the frozen data."""

import hmac
from functools import lru_cache
from pathlib import Path

from autograder.authoring.skipping import without
from autograder.authoring.source import Source, read_source
from autograder.authoring.withheld import listing, with_files
from autograder.course.folder import SETTINGS_FILE, SOURCES, Course
from autograder.course.syllabus import Syllabus
from regkit.errors import RegkitError


def source_path(course: Course, name: str) -> Path:
    return course.root / SOURCES / f"{name}.md"


def borrowed(course: Course, name: str) -> dict[str, str]:
    """The students whom the instructor has marked on somebody else's data, and whose."""
    lent = course.table("borrowed").get(name, {})
    return {student: str(owner) for student, owner in lent.items()}


def source_of(course: Course, name: str) -> Source:
    """The source, with the files that students get beside the notebook."""
    path, folder = source_path(course, name), course.folder("source", name)
    ignore = tuple(course.coursedir.ignore)
    states = [(file, (folder / file).stat()) for file in listing(folder, ignore)]
    stamps = tuple((file, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for file, s in states)
    skipped = Syllabus(course).skipped_in(name)
    return _parsed(path, folder, ignore, skipped, (path.read_bytes(), stamps))


def salt(course: Course, name: str) -> str:
    return derived(course, "salt", name)[:16].hex()


def frozen_path(course: Course, name: str, student: str) -> Path:
    if Path(student).name != student:
        raise RegkitError(f"{student!r} cannot be a student's id, because it names a folder.")
    return course.root / "personal" / name / f"{student}.json.gz"


def frozen_students(course: Course, name: str) -> list[str]:
    files = (course.root / "personal" / name).glob("*.json.gz")
    return sorted(file.name.removesuffix(".json.gz") for file in files)


def data_owner(course: Course, name: str, student: str) -> str:
    """Whose data a student is marked on: their own, unless the instructor says otherwise."""
    owner = borrowed(course, name).get(student, student)
    if owner != student and not frozen_path(course, name, owner).is_file():
        raise RegkitError(f"{SETTINGS_FILE} lends {student} the data of {owner}, who has none.")
    return owner


def derived(course: Course, *parts: str) -> bytes:
    return hmac.digest(course.secret, "\0".join(parts).encode(), "sha256")


@lru_cache(maxsize=16)
def _parsed(
    path: Path, folder: Path, ignore: tuple[str, ...], skipped: frozenset[str], revision: object
) -> Source:
    # Files are sorted first: one that only a skipped question's answer uses must stay private.
    return without(with_files(read_source(path), folder, ignore), skipped)
