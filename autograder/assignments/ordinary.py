"""`Assignment`: all that the other steps ask of one, answered for an ordinary nbgrader one."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from autograder.assignments.mark import Marking
from autograder.assignments.revision import revision
from autograder.authoring.source import Source
from autograder.authoring.withheld import Sorted, contents, has_marked_solutions, sort_files
from autograder.course.folder import Course
from regkit.common.saving import Batch

Files = dict[str, bytes]
# Given a student and their executed notebook.
Marker = Callable[[str, Any], Marking]


@dataclass
class Handout:
    # What students get.
    files: Files
    # Who has data, and who got them just now. None if students have no data of their own.
    students: list[str] | None = None
    new: list[str] = field(default_factory=list)
    # The files that students do not get, each with the reason.
    withheld: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Assignment:
    course: Course
    name: str

    # Whether the notebook holds tests, which must be guarded against the student's code.
    has_tests = True

    @property
    def source(self) -> Source | None:
        """The text that the notebook is made from, if the notebook is not itself the source."""
        return None

    @property
    def folder(self) -> Path:
        return self.course.folder("source", self.name)

    @property
    def release_folder(self) -> Path:
        return self.course.folder("release", self.name)

    @property
    def handout_path(self) -> Path:
        return self.course.root / "handouts" / f"{self.name}.zip"

    def revision(self) -> str:
        """A digest of the tests and keys, which tells scores that are out of date."""
        return revision(self.folder, self.course.coursedir.ignore)

    def sorted_files(self) -> Sorted:
        return sort_files(self.folder, self.course.coursedir.ignore, self.source)

    def prepare(self) -> Files:
        """The files of source/NAME/ that are made afresh at each release."""
        return {}

    def needs_renewing(self) -> bool:
        """Whether it is out, in a form that depends on the deadline or the roster."""
        return False

    def restate(self, files: Files, due: datetime | None, batch: Batch) -> Files:
        """The released files, stating this deadline. Nothing else in them changes."""
        return files

    def hand_out(self, files: Files, listed: bool, batch: Batch) -> Handout:
        """Give out what goes with the released files. `listed` ones are in the exchange."""
        return Handout(files)

    def require_released(self) -> None:
        """Refuse a fault of the course's before grading can take it for a student's."""

    def grader_files(self) -> Files:
        """What students got, and what hidden tests need. Students' code can read all of it."""
        sorting = self.sorted_files()
        # Work may rely on a file that did go out, and tests on a module whatever its comments say.
        went_out = [
            file
            for file in sorting.withheld
            if (self.release_folder / file).is_file()
            and not file.endswith(".ipynb")
            and (file.endswith(".py") or not has_marked_solutions(self.folder / file))
        ]
        return contents(self.folder, sorted({*sorting.given, *sorting.for_grader, *went_out}))

    def student_files(self, student: str) -> Files:
        """What the sandbox gets for this student alone."""
        return {}

    def student_terms(self, student: str) -> list[str]:
        """What else this student's scores depend on."""
        return []

    def marker(self, forked: bool) -> Marker | None:
        """What marks answers outside the student's process, in forked workers or in threads."""
        return None

    def prompts(self, student: str) -> dict[str, str]:
        """The parts of prompts that quote this student's data, with alt text for each figure."""
        return {}

    def guides(self, student: str) -> dict[str, str]:
        """For each written answer, the rubric and this student's model answer, as Markdown."""
        return {}
