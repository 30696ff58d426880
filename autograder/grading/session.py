"""One assignment while it is being graded: whose work is due, and the one writer of results."""

import hashlib
from collections.abc import Sequence

from nbgrader.api import Gradebook

from autograder.assignments.master import load_master
from autograder.assignments.ordinary import Assignment
from autograder.course.records import read_records
from autograder.grading import reading
from autograder.grading.outcome import OUTCOME_FILE, Condition, Outcome, read_outcome
from autograder.grading.publishing import Publisher
from autograder.grading.recording import Recorder
from autograder.grading.submission import Graded
from autograder.grading.summary import Summary
from regkit import __version__
from regkit.errors import RegkitError
from regkit.kernel.limits import Limits


class Session:
    """Make one only while holding the course's lock."""

    def __init__(self, assignment: Assignment, gradebook: Gradebook, limits: Limits) -> None:
        assignment.require_released()
        course, name = assignment.course, assignment.name
        self.assignment, self.course, self.name, self.limits = assignment, course, name, limits
        self._revision = assignment.revision()
        self.master = load_master(assignment, gradebook)
        self.recorder = Recorder(course, name, gradebook, self.master)
        self.publisher = Publisher(course, name)
        self._late_terms = self.recorder.late_terms()
        caps = [float(cap) for cap in vars(limits).values()]
        self._terms = f"{self._revision} {self.master.digest()} {caps}"

    def due(
        self, chosen: Sequence[str], force: bool, new_paths: bool, summary: Summary
    ) -> dict[str, str]:
        """The students to grade, with their fingerprints. The rest go straight into the summary."""
        students = self._students(chosen)
        if not self.course.config.Autograde.get("create_student", True):
            summary.unknown = sorted(set(students) - self.recorder.students())
        fingerprints = {s: self._fingerprint(s) for s in students if s not in summary.unknown}
        if not force:
            summary.outcomes = self._up_to_date(fingerprints, new_paths)
            summary.unchanged = set(summary.outcomes)
        return {s: fingerprints[s] for s in fingerprints if s not in summary.unchanged}

    def _students(self, chosen: Sequence[str]) -> list[str]:
        found = self.course.folders("submitted", self.name).keys()
        if missing := [student for student in chosen if student not in found]:
            raise RegkitError(f"No {self.name} has been collected from {', '.join(missing)}.")
        if not found:
            raise RegkitError(f"Nothing has been collected. Run `autograder collect {self.name}`.")
        excluded = self.course.coursedir.student_id_exclude.split(",")
        return sorted(set(chosen) or found - set(excluded))

    def _fingerprint(self, student: str) -> str:
        """A digest of all that a student's scores depend on."""
        if not (work := reading.digest(self.course, self.name, student)):
            return ""
        late = self._late_terms.get(student, self._late_terms[""])
        parts = [self._terms, late, work, *self.assignment.student_terms(student)]
        return hashlib.sha256(" ".join(parts).encode()).hexdigest()

    def _up_to_date(self, fingerprints: dict[str, str], new_paths: bool) -> dict[str, Outcome]:
        """The outcomes that still hold, and that the gradebook agrees with.

        Work that lacked a path or a package is tried again until the instructor accepts it, and
        after that only with `new_paths`: an upgrade alone must not move a final score.
        """
        recorded, standing = self.recorder.recorded_scores(), {}
        rulings = {} if new_paths else read_records(self.course).rulings.get(self.name, {})
        for student, fingerprint in fingerprints.items():
            outcome = read_outcome(self.course, self.name, student)
            if not (outcome and fingerprint and student in recorded):
                continue
            held = outcome.state in (Condition.NEEDS_A_LOOK, Condition.UNREADABLE)
            held = held and rulings.get(student, {}).get("cause") != outcome.cause
            if outcome.fingerprint == fingerprint:
                stands = not (held and outcome.lacking)
            else:
                stands = not held and self._only_upgraded(student, outcome)
            if stands:
                book = recorded[student]
                if all(s.items() <= book[name].items() for name, s in outcome.scores.items()):
                    standing[student] = outcome
        return standing

    def _only_upgraded(self, student: str, outcome: Outcome) -> bool:
        """Whether another version of regkit graded this same work by these same tests and keys.

        Its fingerprint can differ all the same, since it covers files that regkit itself writes.
        """
        if outcome.version == __version__ or outcome.edition != self._revision:
            return False
        graded = self.course.folder("autograded", self.name, student) / OUTCOME_FILE
        work = self.course.folder("submitted", self.name, student).rglob("*")
        unchanged = all(path.lstat().st_mtime <= graded.stat().st_mtime for path in work)
        return unchanged and not any(self._late_terms.values())

    def record(self, graded: Graded, summary: Summary) -> None:
        """Write a result, unless it is the grader's own failure and would replace a real one."""
        student, outcome = graded.student, graded.outcome
        if graded.failed and self.publisher.has_outcome(student):
            summary.failures[student] = outcome.cause
            return
        outcome.edition, outcome.version = self._revision, __version__
        outcome.needs_review = self.recorder.write(graded, self.publisher.withdraw(student))
        self.publisher.publish(student, outcome)
        summary.outcomes[student] = outcome
