"""assignment.json: what a student's copy of an assignment knows about itself."""

import hashlib
import json
import os
import unicodedata
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from regkit.assignment.cell import MasterCell
from regkit.assignment.protocol import ANSWER_SUFFIX, ID_CELL
from regkit.common.formats import stored_fields
from regkit.errors import RegkitError
from regkit.kernel.limits import Limits

FORMAT = 2
MANIFEST_FILE = "assignment.json"
# One student's data: all that the grader's sandbox, or someone studying alone, is given.
OWN_DATA_FILE = "my-data.json.gz"
# Everybody's data, in the download for an LMS. It is never handed in.
CLASS_DATA_FILE = "class-data.zip"


@dataclass(frozen=True)
class Manifest:
    name: str
    course: str
    salt: str
    # Empty where files pass through an LMS.
    exchange: str = ""
    due: str = ""
    timezone: str = "UTC"
    # The notebook's cells as they were released. The grader rebuilds a student's copy from them.
    cells: list[dict[str, Any]] = field(default_factory=list)
    # What the grader has: the instructor's other files, packages, and the fields of its `Limits`.
    files: list[str] = field(default_factory=list)
    modules: list[str] = field(default_factory=list)
    limits: dict[str, float] = field(default_factory=dict)
    # True in the grader and in a rehearsal.
    unattended: bool = False

    def dumps(self) -> bytes:
        return json.dumps({"format": FORMAT, **vars(self)}).encode()

    @classmethod
    def loads(cls, content: bytes, name: str = MANIFEST_FILE) -> "Manifest":
        with stored_fields(content, FORMAT, "Fetch or download it again.", name=name) as stored:
            return cls(**(_from_format_1(**stored) if stored.pop("format") == 1 else stored))

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        path = folder / MANIFEST_FILE
        try:
            return cls.loads(path.read_bytes(), str(path))
        except FileNotFoundError:
            raise RegkitError(
                f"There is no {MANIFEST_FILE} in {folder.resolve()}. Keep the notebook in the "
                "folder that it came in, and unpack the whole of a zip before you open it."
            ) from None

    @property
    def master(self) -> list[MasterCell]:
        return [MasterCell.of(cell, cell["source"]) for cell in self.cells]

    @property
    def shelf(self) -> Path:
        """The exchange's folder of data, a file to a student. Fetching does not copy it."""
        return Path(self.exchange, self.course, "personal", self.name)

    def latest(self) -> "Manifest":
        """The exchange's edition, whose deadline may have moved since this one was fetched."""
        reachable = self.exchange and os.path.isfile(self.shelf / MANIFEST_FILE)
        return Manifest.read(self.shelf) if reachable else self

    def local_time(self, moment: datetime) -> str:
        local = moment.astimezone(ZoneInfo(self.timezone))
        zone = "UTC" if self.timezone == "UTC" else f"({self.timezone} time)"
        return f"{local:%A} {local.day} {local:%B %Y, %H:%M} {zone}"

    def saved_time(self, file: Path) -> str:
        return self.local_time(datetime.fromtimestamp(file.stat().st_mtime, UTC))

    def deadline(self) -> str:
        return self.local_time(datetime.fromisoformat(self.due)) if self.due else ""

    def is_past_due(self) -> bool:
        return bool(self.due) and datetime.now(UTC) > datetime.fromisoformat(self.due)


def _from_format_1(
    given: dict[str, str], written: dict[str, str], cell_seconds: float, **rest: Any
) -> dict[str, Any]:
    """It lists only the locked code and the written answers. The other answers follow from them."""

    def cell(kind: str, name: str, source: str, *roles: str) -> dict[str, Any]:
        nbgrader = {"grade_id": name, **dict.fromkeys(roles, True)}
        return {"cell_type": kind, "source": source, "id": name, "metadata": {"nbgrader": nbgrader}}

    cells = [cell("code", ID_CELL, 'student_id = ""', "solution")]
    for name, code in given.items():
        if code.startswith("rk.record("):
            cells.append(cell("code", name + ANSWER_SUFFIX, f"{name} = ...", "solution"))
            cells.append(cell("code", name, code, "locked", "grade"))
        else:
            cells.append(cell("code", name, code, "locked"))
    cells += [cell("markdown", name, text, "solution", "grade") for name, text in written.items()]
    return rest | {"cells": cells, "limits": vars(Limits.for_cells_of(cell_seconds))}


def plain_id(student: object) -> str:
    return unicodedata.normalize("NFKC", str(student)).strip().casefold()


def data_label(salt: str, student: object) -> str:
    """What a student's data are filed under, so that no release lists the roster."""
    return hashlib.sha256(f"{salt}/{plain_id(student)}".encode()).hexdigest()[:16]
