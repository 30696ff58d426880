"""Read a submitted folder, trusting nothing in it."""

import hashlib
import os
import re
import stat
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from nbgrader.utils import parse_utc

from autograder.course.folder import RECEIPTS, STAMP_FILE, Course
from regkit.common.folders import walk

MOST_FILES = 5000
# Browsers and mail programs add the second suffix.
_NOTEBOOK = re.compile(r"\.ipynb(\.txt|\.json)?$", re.IGNORECASE)
_LITTER = ("__MACOSX", "._*", ".DS_Store", ".git")


@dataclass
class Folder:
    notebooks: dict[str, Path] = field(default_factory=dict)
    files: dict[str, bytes] = field(default_factory=dict)
    receipts: dict[str, bytes] = field(default_factory=dict)
    timestamp: datetime | None = None
    concerns: list[str] = field(default_factory=list)


def digest(course: Course, name: str, student: str) -> str:
    """Of a student's submitted files. Empty if they cannot be read, which grading then reports."""
    folder, total = course.folder("submitted", name, student), hashlib.sha256()
    try:
        for path, size in _listing(folder, course.coursedir.ignore).items():
            total.update(os.fsencode(f"{path}\0{size}\0"))
            if size is not None and os.access(folder / path, os.R_OK):
                with open(folder / path, "rb") as file:
                    total.update(hashlib.file_digest(file, "sha256").digest())
    except (OSError, RecursionError):
        return ""
    return total.hexdigest()


def read_folder(folder: Path, ignore: list[str], room: float) -> Folder:
    found, left_out = Folder(), []
    for name, size in sorted(_listing(folder, ignore).items(), key=lambda item: item[1] or 0):
        if size is None:
            found.concerns.append(f"{name} is a link or a device, and was not followed.")
        elif _NOTEBOOK.search(name):
            found.notebooks[name] = folder / name
        elif size > room or (len(found.files) >= MOST_FILES and name not in RECEIPTS):
            left_out.append(name)
        else:
            room -= size
            kept = found.receipts if name in RECEIPTS else found.files
            kept[name] = (folder / name).read_bytes()
    if left_out:
        found.concerns.append(f"Files past the cap on disk were left out, such as {left_out[-1]}.")
    try:
        found.timestamp = parse_utc(found.receipts.get(STAMP_FILE, b"").decode().strip() or None)
    except (ValueError, OverflowError):
        found.concerns.append("timestamp.txt holds no date, so lateness is unknown.")
    return found


def _listing(folder: Path, ignore: list[str]) -> dict[str, int | None]:
    """Each file's size, or None for what is no plain file."""
    return {
        name: status.st_size if stat.S_ISREG(status.st_mode) else None
        for name, status in sorted(walk(folder, [*ignore, *_LITTER]))
        if not stat.S_ISDIR(status.st_mode)
    }
