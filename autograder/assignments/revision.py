"""A digest of an assignment's tests and keys, which tells scores that are out of date."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path

from nbgrader.utils import find_all_files

from autograder.course.folder import Course
from regkit.assignment.protocol import saved_cells


def revision(
    folder: Path, ignore: list[str], made: Sequence[str] = (), more: Sequence[str] = ()
) -> str:
    """Of a folder's files but those `made` from others. Running a master does not change it."""
    paths = set(map(Path, find_all_files(str(folder), ignore))) - {folder / file for file in made}
    parts = [f"{path.relative_to(folder).as_posix()} {file_digest(path)}" for path in sorted(paths)]
    return hashlib.sha256(json.dumps([*more, *parts]).encode()).hexdigest()


def file_digest(path: Path) -> str:
    content = path.read_bytes()
    if path.suffix == ".ipynb":
        try:
            cells = json.loads(content)["cells"]
            kept = [("".join(c["source"]), c["metadata"].get("nbgrader")) for c in cells]
            content = json.dumps(kept, sort_keys=True).encode()
        except (ValueError, LookupError, TypeError):
            pass  # Grading names the fault in a damaged master.
    return hashlib.sha256(content).hexdigest()


def has_present_tests(course: Course, name: str, graded: Path) -> bool:
    """For work that stock nbgrader graded, which records no revision but keeps the tests it ran."""
    for master in course.masters(name):
        copy = graded / master.name
        if copy.is_file() and copy.stat().st_mtime < master.stat().st_mtime:
            then = _tests(copy)
            for grade_id, (points, code) in _tests(master).items():
                # nbgrader writes an autotest's code itself, so only its points can be compared.
                was = then.get(grade_id, (None, ""))
                if was[0] != points or (was[1] != code and "AUTOTEST" not in code):
                    return False
    return True


def _tests(path: Path) -> dict[str, tuple[float, str]]:
    """The points of each graded cell, and its code if it is a test."""
    try:
        cells = [(c["metadata"].get("nbgrader", {}), c) for c in saved_cells(path.read_bytes())]
        return {
            role["grade_id"]: (role["points"], "" if role["solution"] else "".join(cell["source"]))
            for role, cell in cells
            if role.get("grade")
        }
    except (LookupError, TypeError):
        return {}
