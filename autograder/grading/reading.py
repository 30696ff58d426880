"""Read a submitted folder, trusting nothing in it."""

import hashlib
import json
import os
import re
import stat
from dataclasses import dataclass, field
from datetime import datetime
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from nbformat import from_dict
from nbgrader.utils import compute_checksum, parse_utc

from autograder.course.folder import RECEIPTS, STAMP_FILE
from regkit.assignment.cell import SubmittedCell
from regkit.kernel.limits import MB

NOTEBOOK_BYTES = 100 * MB
MOST_CELLS = 2000
MOST_FILES = 5000
_SOURCE_LENGTH = 5 * MB
# Browsers and mail programs add the second suffix.
_NOTEBOOK = re.compile(r"\.ipynb(\.txt|\.json)?$", re.IGNORECASE)
_LITTER = ("__MACOSX", "._*", ".DS_Store", ".git")


class Unreadable(Exception):
    pass


@dataclass
class Folder:
    notebooks: dict[str, Path] = field(default_factory=dict)
    files: dict[str, bytes] = field(default_factory=dict)
    receipts: dict[str, bytes] = field(default_factory=dict)
    timestamp: datetime | None = None
    concerns: list[str] = field(default_factory=list)


def digest(folder: Path, ignore: list[str]) -> str:
    total = hashlib.sha256()
    for name, size in _listing(folder, ignore).items():
        total.update(os.fsencode(f"{name}\0{size}\0"))
        if size is not None and os.access(folder / name, os.R_OK):
            with open(folder / name, "rb") as file:
                total.update(hashlib.file_digest(file, "sha256").digest())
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
            (found.receipts if name in RECEIPTS else found.files)[name] = (
                folder / name
            ).read_bytes()
    if left_out:
        found.concerns.append(f"Files past the cap on disk were left out, such as {left_out[-1]}.")
    try:
        found.timestamp = parse_utc(found.receipts.get(STAMP_FILE, b"").decode().strip() or None)
    except (ValueError, OverflowError):
        found.concerns.append("timestamp.txt holds no date, so lateness is unknown.")
    return found


def read_cells(path: Path) -> list[SubmittedCell]:
    if (size := path.stat().st_size) > NOTEBOOK_BYTES:
        raise Unreadable(f"it is larger than {NOTEBOOK_BYTES // MB} MB")
    if size == 0:
        raise Unreadable("it is empty")
    try:
        notebook = json.loads(path.read_bytes(), strict=False)
    except OSError as error:
        raise Unreadable(error.strerror) from None
    except json.JSONDecodeError as error:
        if not error.doc.lstrip().startswith("{"):
            raise Unreadable("it is some other kind of file under a notebook's name") from None
        raise Unreadable(f"it is cut short or damaged at line {error.lineno}") from None
    except (ValueError, RecursionError):
        raise Unreadable("it is not a notebook's text") from None
    cells = _field(notebook, "cells", list)
    if not cells:
        raise Unreadable("it has no cells")
    if len(cells) > MOST_CELLS:
        raise Unreadable(f"it has more than {MOST_CELLS} cells")
    read = [_cell(cell) for cell in cells if isinstance(cell, dict)]
    if sum(len(cell.source) for cell in read) > _SOURCE_LENGTH:
        raise Unreadable(f"its cells hold more than {_SOURCE_LENGTH // MB} MB of text")
    return read


def _cell(cell: dict[str, Any]) -> SubmittedCell:
    source = _field(cell, "source", str) or "".join(map(str, _field(cell, "source", list)))
    metadata = _field(cell, "metadata", dict)
    kind = cell.get("cell_type")
    return SubmittedCell(
        kind=kind if kind in ("code", "markdown") else "raw",
        source=source.encode(errors="replace").decode().replace("\r\n", "\n"),
        id=_field(cell, "id", str) or None,
        grade_id=_field(_field(metadata, "nbgrader", dict), "grade_id", str) or None,
        attachments=_field(cell, "attachments", dict),
        skipped="skip-execution" in _field(metadata, "tags", list),
        as_released=_matches_checksum(source, kind, metadata),
    )


def _matches_checksum(source: str, kind: Any, metadata: dict[str, Any]) -> bool:
    try:
        cell = from_dict({"source": source, "cell_type": kind, "metadata": metadata})
        return compute_checksum(cell) == metadata["nbgrader"]["checksum"]
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError, OverflowError):
        return False


def _field(holder: Any, name: str, kind: type) -> Any:
    value = holder.get(name) if isinstance(holder, dict) else None
    return value if isinstance(value, kind) else kind()


def _listing(folder: Path, ignore: list[str]) -> dict[str, int | None]:
    """Each file's size, or None for what is no plain file."""
    found = {}
    for parent, folders, files in os.walk(folder):
        for names in folders, files:
            names[:] = [n for n in names if not any(fnmatch(n, p) for p in (*ignore, *_LITTER))]
        for path in (Path(parent, name) for name in folders + files):
            status = path.lstat()
            if not stat.S_ISDIR(status.st_mode):
                size = status.st_size if stat.S_ISREG(status.st_mode) else None
                found[path.relative_to(folder).as_posix()] = size
    return dict(sorted(found.items()))
