"""Read a student's notebook, trusting nothing in it."""

import json
from pathlib import Path
from typing import Any

from nbformat import from_dict
from nbgrader.utils import compute_checksum

from regkit.assignment.cell import SubmittedCell
from regkit.kernel.limits import MB

NOTEBOOK_BYTES = 100 * MB
MOST_CELLS = 2000
_SOURCE_LENGTH = 5 * MB


class Unreadable(Exception):
    pass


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
        role = metadata["nbgrader"]
        cell = {"source": source, "cell_type": kind, "metadata": {"nbgrader": role}}
        return not role["solution"] and compute_checksum(from_dict(cell)) == role["checksum"]
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError, OverflowError):
        return False


def _field(holder: Any, name: str, kind: type) -> Any:
    value = holder.get(name) if isinstance(holder, dict) else None
    return value if isinstance(value, kind) else kind()
