"""Find and read the private source of a personal assignment."""

from functools import lru_cache
from pathlib import Path

from autograder.authoring.source import Source, read_source
from autograder.authoring.withheld import Sorted, listing, sort_files, with_files
from autograder.course.folder import SOURCES, Course


def source_path(course: Course, name: str) -> Path:
    return course.root / SOURCES / f"{name}.md"


def is_personal(course: Course, name: str) -> bool:
    return bool(course.settings) and source_path(course, name).is_file()


def borrowed(course: Course, name: str) -> dict[str, str]:
    """The students whom the instructor has marked on somebody else's data, and whose."""
    lent = course.settings.get("borrowed", {}).get(name, {})
    return {student: str(owner) for student, owner in lent.items()}


def source_of(course: Course, name: str) -> Source:
    """The source, with the files that students get beside the notebook."""
    path, folder = source_path(course, name), course.folder("source", name)
    ignore = tuple(course.coursedir.ignore)
    states = [(file, (folder / file).stat()) for file in listing(folder, ignore)]
    stamps = tuple((file, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for file, s in states)
    return _parsed(path, folder, ignore, (path.read_bytes(), stamps))


def sorted_files(course: Course, name: str) -> Sorted:
    source = source_of(course, name) if is_personal(course, name) else None
    return sort_files(course.folder("source", name), course.coursedir.ignore, source)


@lru_cache(maxsize=16)
def _parsed(path: Path, folder: Path, ignore: tuple[str, ...], edition: object) -> Source:
    return with_files(read_source(path), folder, ignore)
