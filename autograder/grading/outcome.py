"""How the grading of one submission ended. It is kept in autograded/STUDENT/NAME/."""

import json
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from pathlib import Path

from autograder.assignments.mark import Mark
from autograder.course.folder import Course
from regkit.common.formats import DamagedFileError, stored_fields

FORMAT = 2
OUTCOME_FILE = "regkit-outcome.json"


class Condition(StrEnum):
    GRADED = "graded"
    REPAIRED = "repaired"
    NEEDS_A_LOOK = "needs_a_look"
    UNREADABLE = "unreadable"

    @property
    def label(self) -> str:
        return "graded with repairs" if self is Condition.REPAIRED else self.replace("_", " ")


@dataclass
class Outcome:
    state: Condition
    # Why it needs a look or is unreadable.
    cause: str = ""
    repairs: list[str] = field(default_factory=list)
    # What the student should know about the run: a cap reached, a crash, an absolute path.
    notes: list[str] = field(default_factory=list)
    # By grade_id. Only our assignments have them.
    marks: dict[str, Mark] = field(default_factory=dict)
    # Whether regrading changed work that a person had marked. The gradebook says whether that is
    # still open: a grade with both a manual score and needs_manual_grade.
    needs_review: bool = False
    # By notebook, then grade_id. None is a score that only a person can give.
    scores: dict[str, dict[str, float | None]] = field(default_factory=dict)
    # Digests: of each answer, by notebook and grade_id, and of all that the scores depend on.
    answers: dict[str, dict[str, str]] = field(default_factory=dict)
    fingerprint: str = ""
    # The tests and keys that it was graded by: see autograder.assignments.revision.
    edition: str = ""
    # New in format 2, with defaults that suit format 1: regkit's version; a digest of the submitted
    # files; the points of each question, by notebook and grade_id; and whether a cell failed for
    # want of a path or a package that the instructor could supply.
    version: str = ""
    submission: str = ""
    points: dict[str, dict[str, float]] = field(default_factory=dict)
    lacking: bool = True
    format: int = FORMAT

    def save(self, folder: Path) -> None:
        (folder / OUTCOME_FILE).write_text(json.dumps(asdict(self), indent=1), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> "Outcome | None":
        """The outcome in a folder. One that is missing or damaged counts as not graded."""
        try:
            with stored_fields(folder / OUTCOME_FILE, FORMAT) as stored:
                stored["state"] = Condition(stored["state"])
                stored["marks"] = {name: Mark(**mark) for name, mark in stored["marks"].items()}
                return cls(**stored)
        except (OSError, DamagedFileError):
            return None


def read_outcome(course: Course, name: str, student: str) -> Outcome | None:
    """How a student's assignment was graded, or None if it has not been."""
    return Outcome.load(course.folder("autograded", name, student))
