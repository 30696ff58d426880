"""Grade one submission into a folder. This runs in a trusted worker, and touches no database."""

import errno
import json
import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import Any

from autograder.assignments.master import Master, MasterNotebook
from autograder.assignments.ordinary import Assignment, Marker
from autograder.grading import scoring
from autograder.grading.answers import answer_digests
from autograder.grading.cleaning import inert_name, inert_outputs
from autograder.grading.document import notebook_document
from autograder.grading.outcome import OUTCOME_FILE, Condition, Outcome
from autograder.grading.reading import Folder, digest, read_folder
from autograder.grading.selection import Choice, choose
from autograder.wording import printable
from regkit.assignment.cell import Cell, unanswered
from regkit.assignment.rebuilding import untouched
from regkit.common.folders import write_files
from regkit.errors import RegkitError
from regkit.kernel.job import Job, Run, Step, StepResult
from regkit.kernel.limits import MB, Limits
from regkit.kernel.scratch import remove

_MOST_REMARKS = 8


class RunnerFailed(RegkitError):
    """Nothing can be graded, whoever's work it is."""


@dataclass(frozen=True)
class Brief:
    """All that is the same for every student."""

    assignment: Assignment
    master: Master
    limits: Limits
    run: Callable[[Job], Run]
    mark: Marker | None


@dataclass
class Graded:
    student: str
    outcome: Outcome
    timestamp: datetime | None = None
    # By notebook, the answers that were left blank.
    blank: dict[str, set[str]] = field(default_factory=dict)
    # Whether the grader itself failed, so that the outcome says nothing of the work.
    failed: bool = False


def grade_submission(brief: Brief, student: str, fingerprint: str, into: Path) -> Graded:
    """Fill `into` with all that belongs in autograded/, but for the outcome."""
    grading = _Grading(brief, student, fingerprint)
    try:
        grading.read()
        write_files(into, grading.grade())
    except RunnerFailed:
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise
        # Without its fingerprint, it is tried again next time.
        failed = _Grading(brief, student, "", grading.folder)
        failed.graded.failed = True
        remove(into)
        write_files(into, failed.give_up(f"Grading failed: {type(error).__name__}: {error}"))
        return failed.graded
    return grading.graded


class _Grading:
    def __init__(
        self, brief: Brief, student: str, fingerprint: str, folder: Folder | None = None
    ) -> None:
        self.brief, self.student, self.folder = brief, student, folder or Folder()
        self.assignment = brief.assignment
        self.outcome = Outcome(Condition.GRADED, fingerprint=fingerprint)
        self.graded = Graded(student, self.outcome, self.folder.timestamp)
        self.remarks = scoring.Remarks()
        self.damage: list[str] = []
        self.documents: dict[str, bytes] = {}
        self.files: dict[str, bytes] = {}

    def read(self) -> None:
        course, room = self.assignment.course, self.brief.limits.disk_mb * MB
        submitted = course.folder("submitted", self.assignment.name, self.student)
        self.folder = read_folder(submitted, course.coursedir.ignore, room)
        self.outcome.submission = digest(course, self.assignment.name, self.student)
        self.graded.timestamp = self.folder.timestamp
        self.remarks.concerns += self.folder.concerns

    def grade(self) -> dict[str, bytes]:
        master = self.brief.master
        choices = choose(master.notebooks, self.folder.notebooks)
        if not any(choice.rebuilt or choice.damage for choice in choices.values()):
            held = ", ".join([*self.folder.notebooks, *self.folder.files][:5]) or "nothing"
            return self.give_up(f"No notebook of this assignment was handed in. There is {held}.")
        own = {name: data for name, data in self.folder.files.items() if name in master.editable}
        self.files = _over(
            self.folder.files, master.files | own | self.assignment.student_files(self.student)
        )
        for notebook in master.notebooks:
            self._grade_notebook(notebook, choices[notebook.name])
        shown = {inert_name(n): d for n, d in self.files.items() if d is not master.files.get(n)}
        shown = {name: data for name, data in shown.items() if len(os.fsencode(name)) < 256}
        supplied = {name: data for name, data in master.files.items() if name not in own}
        return _over(shown, supplied | self._conclude())

    def give_up(self, cause: str) -> dict[str, bytes]:
        self.damage.append(cause)
        for notebook in self.brief.master.notebooks:
            self._leave_ungraded(notebook, cause, None)
        return self._conclude()

    def _grade_notebook(self, notebook: MasterNotebook, choice: Choice) -> None:
        if choice.rebuilt is None:
            cause = choice.damage or f"{notebook.name}.ipynb was not handed in."
            (self.damage if choice.damage else self.remarks.concerns).append(cause)
            return self._leave_ungraded(notebook, cause, None if choice.damage else 0.0)
        several = len(self.brief.master.notebooks) > 1
        self.outcome.repairs += [f"{notebook.name}: " * several + r for r in choice.repairs]
        self.remarks.concerns += choice.concerns
        cells = choice.rebuilt.cells
        results = self._run(notebook, cells)
        document = notebook_document(cells, results, notebook.metadata)
        blank = self.graded.blank[notebook.name] = unanswered(cells)
        marks = self._marks(document)
        ignore = self.assignment.course.config.get("IgnorePattern", {})
        ignored = ignore.get("pattern", "") if ignore.get("enabled") else ""
        scores = self.outcome.scores[notebook.name] = {}
        for cell in cells:
            if cell.master and cell.master.is_graded and (name := cell.grade_id):
                if not cell.master.is_test:
                    scores[name] = 0.0 if name in blank else None
                elif name in marks:
                    scores[name] = marks[name]
                else:
                    scores[name] = scoring.score_test(cell, results[cell], ignored, self.remarks)
        self.outcome.answers[notebook.name] = answer_digests(cells)
        self._keep(notebook, document)

    def _run(self, notebook: MasterNotebook, cells: list[Cell]) -> dict[Cell, StepResult]:
        running = [cell for cell in cells if cell.runs]
        steps = [self._step(notebook, cell) for cell in running]
        limits, guards = self.brief.limits, notebook.protection.guards
        try:
            run = self.brief.run(Job(steps, self.files, limits, guards))
        except RegkitError as error:
            raise RunnerFailed(str(error)) from error
        # Later notebooks see what earlier ones wrote.
        self.files = _over(self.files, run.files)
        self.files |= {name: self.brief.master.files[name] for name in guards.files}
        if run.out_of_time:
            seconds = limits.notebook_seconds
            self.remarks.both(
                f"{notebook.name}.ipynb ran for more than {seconds:g} seconds in all."
            )
        results = {}
        for count, (cell, result) in enumerate(zip(running, run.results, strict=True), 1):
            results[cell] = replace(result, outputs=inert_outputs(result.outputs, count))
            scoring.remark_on(cell, results[cell], limits, self.remarks)
        return results

    def _step(self, notebook: MasterNotebook, cell: Cell) -> Step:
        if not (self.assignment.has_tests and cell.is_instructors):
            return Step(cell.source)
        role = "test" if cell.master and cell.master.is_test else "given"
        return Step(cell.source, role, notebook.protection.set_by(cell.source))

    def _marks(self, document: dict[str, Any]) -> dict[str, float | None]:
        if self.brief.mark is None:
            return {}
        marking = self.brief.mark(self.student, document)
        self.remarks.concerns += marking.concerns
        self.outcome.marks |= marking.marks
        # A fault of ours is for a person to mark, and is no zero.
        return {
            name: None if m.status == "fault" else m.points for name, m in marking.marks.items()
        }

    def _leave_ungraded(self, notebook: MasterNotebook, cause: str, score: float | None) -> None:
        graded = [str(cell.grade_id) for cell in notebook.cells if cell.is_graded or cell.is_task]
        self.outcome.scores[notebook.name] = dict.fromkeys(graded, score)
        banner = Cell("markdown", f"**This is the blank notebook.** {cause}")
        cells = [banner, *untouched(notebook.cells)]
        self._keep(notebook, notebook_document(cells, {}, notebook.metadata))

    def _keep(self, notebook: MasterNotebook, document: dict[str, Any]) -> None:
        worth = {str(cell.grade_id): cell.points for cell in notebook.cells if cell.points}
        self.outcome.points[notebook.name] = worth
        self.documents[f"{notebook.name}.ipynb"] = json.dumps(document).encode()

    def _conclude(self) -> dict[str, bytes]:
        outcome, concerns = self.outcome, self.remarks.concerns
        outcome.cause = " ".join(_brief_list(self.damage + concerns))
        outcome.lacking = self.remarks.lacking
        outcome.notes = _brief_list(self.remarks.notes)
        if self.damage:
            outcome.state = Condition.UNREADABLE
        elif concerns:
            outcome.state = Condition.NEEDS_A_LOOK
        elif outcome.repairs:
            outcome.state = Condition.REPAIRED
        # The writer fills in the outcome. Its name is taken here so that no student's file has it.
        return self.folder.receipts | self.documents | {OUTCOME_FILE: b""}


def _over(below: dict[str, bytes], above: dict[str, bytes]) -> dict[str, bytes]:
    """Lay one set of files over another. A file and a folder cannot share a name."""
    parents = {str(parent) for name in above for parent in PurePosixPath(name).parents}
    kept = {
        name: data
        for name, data in below.items()
        if name not in parents and not any(str(p) in above for p in PurePosixPath(name).parents)
    }
    return kept | above


def _brief_list(remarks: list[str]) -> list[str]:
    return list(dict.fromkeys(map(printable, remarks)))[:_MOST_REMARKS]
