"""A notebook's cell, as the grader sees it."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile
from typing import Any

from regkit.assignment.protocol import ONCE_UNWRITTEN, UNWRITTEN


@dataclass(frozen=True)
class MasterCell:
    kind: str
    # With the solution cleared and the hidden tests in.
    source: str
    # As the student received it.
    released: str
    id: str
    metadata: dict[str, Any]
    attachments: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, cell: Any, released: str) -> "MasterCell":
        kind, name, attached = cell["cell_type"], cell.get("id", ""), cell.get("attachments", {})
        return cls(kind, cell["source"], released, name, cell["metadata"], attached)

    @property
    def _nbgrader(self) -> dict[str, Any]:
        return self.metadata.get("nbgrader", {})

    @cached_property
    def grade_id(self) -> str | None:
        marked = any(map(self._nbgrader.get, ("grade", "solution", "locked", "task")))
        return self._nbgrader.get("grade_id") if marked else None

    @property
    def points(self) -> float:
        return float(self._nbgrader.get("points", 0))

    @property
    def is_graded(self) -> bool:
        return bool(self._nbgrader.get("grade"))

    @property
    def is_task(self) -> bool:
        return bool(self._nbgrader.get("task"))

    @cached_property
    def is_answer(self) -> bool:
        return bool(self._nbgrader.get("solution"))

    @property
    def is_test(self) -> bool:
        return self.is_graded and not self.is_answer and self.kind == "code"

    @cached_property
    def is_locked(self) -> bool:
        return self.grade_id is not None and not self.is_answer

    def is_blank(self, source: str) -> bool:
        return source.strip() in ("", self.released.strip(), UNWRITTEN, ONCE_UNWRITTEN)


@dataclass(frozen=True)
class SubmittedCell:
    kind: str
    source: str
    id: str | None = None
    grade_id: str | None = None
    attachments: dict[str, Any] = field(default_factory=dict)
    skipped: bool = False
    # Whether it is the instructor's, as some release gave it out, which need not be the latest.
    as_released: bool = False


@dataclass(frozen=True, eq=False)
class Cell:
    """A cell of the rebuilt notebook. One that the student added has no master."""

    kind: str
    source: str
    master: MasterCell | None = None
    attachments: dict[str, Any] = field(default_factory=dict)
    skipped: bool = False

    @property
    def grade_id(self) -> str:
        return (self.master and self.master.grade_id) or ""

    @property
    def runs(self) -> bool:
        is_test = self.master is not None and self.master.is_test
        return self.kind == "code" and (is_test or (bool(self.source.strip()) and not self.skipped))

    @property
    def is_instructors(self) -> bool:
        master = self.master
        return master is not None and not master.is_answer and self.source == master.source

    @property
    def content(self) -> str:
        # Jupyter gives all pasted pictures one name, so the text alone may not change with them.
        pictures = json.dumps(self.attachments, sort_keys=True) if self.attachments else ""
        return self.source + pictures


def unanswered(cells: list[Cell]) -> set[str]:
    """The blank answers. One that a person marks is not blank if something is written below it."""
    return {
        cell.grade_id
        for position, cell in enumerate(cells)
        if cell.master and cell.master.is_answer and cell.master.is_blank(cell.source)
        if not (cell.master.is_graded and added_below(cells, position).strip())
    }


def added_below(cells: list[Cell], position: int) -> str:
    added = takewhile(lambda cell: cell.master is None, cells[position + 1 :])
    return "".join(cell.content for cell in added)
