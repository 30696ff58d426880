"""How late a submission is, what that costs, and whether we can be sure of it."""

from dataclasses import dataclass
from datetime import datetime

from autograder.course import Course
from autograder.records.deadlines import due_date, extended, in_utc
from autograder.records.late import LatePolicy
from autograder.records.ledger import Ledger
from autograder.records.marks import Marked
from autograder.records.senders import is_from_canvas
from autograder.wording import counted

SAY_HOW_LATE = "accept it with --days-late"


@dataclass(frozen=True)
class Lateness:
    due: datetime | None
    # None if nothing says when.
    handed_in: datetime | None
    days: int
    # Why the score must wait for the instructor, with the way out. Empty if it need not.
    doubt: str


class Timekeeper:
    """Judges the lateness of the submissions to one assignment."""

    def __init__(self, course: Course, name: str, ledger: Ledger) -> None:
        self.name, self.ledger = name, ledger
        self.due, self.policy = due_date(course, name), LatePolicy.of(course)

    def lateness(self, student: str, stamp: str, work: Marked | None) -> Lateness:
        """The stamp is a standing's: a time in ISO form, "undated", or empty for no work."""
        due = extended(self.due, self.ledger.extensions.get(self.name, {}).get(student))
        if self.due and due and work and work.extension:
            due = max(due, self.due + work.extension)
        downloaded = stamp in self.ledger.downloads.get(self.name, {})
        handed_in = None if downloaded or stamp in ("", "undated") else _time(stamp)
        stated = self.ledger.ruling(self.name, student, stamp).get("days_late")
        if stated is not None:
            return Lateness(due, handed_in, stated, "")
        days = self.policy.days_late(handed_in, due)
        doubt = self._doubt(student, stamp, due, days) if self.policy.active else ""
        return Lateness(due, handed_in, days, doubt and f"{doubt}: {SAY_HOW_LATE}")

    def penalty(self, work: Marked, points: float, out_of: float, days: int) -> float:
        if self.policy.active:
            return round(self.policy.penalty(points, out_of, days), 4)
        # Without a policy of ours, what nbgrader's own late plugin took off stands.
        return round(min(sum(work.penalties.values()), points), 4) if days else 0

    def _doubt(self, student: str, stamp: str, due: datetime | None, days: int) -> str:
        """Why the work may be later than its stamp says, if it may."""
        downloads = self.ledger.downloads.get(self.name, {})

        def days_late(time: str) -> int:
            return self.policy.days_late(_time(time), due)

        changed = self.ledger.changed.get(self.name, {}).get(student, {}).get(stamp)
        if changed and days_late(changed) > days:
            return f"its files changed after its stamp, {counted(days_late(changed), 'day')} late"
        if stamp not in downloads or (due and not days_late(stamp)):
            return ""
        if student in downloads[stamp]:
            return "Canvas calls it late, but not by how much"
        prefix = self.ledger.prefixes.get(self.name, {}).get(student, "")
        if not is_from_canvas(prefix) and any(days_late(t) for t in downloads if t < stamp):
            return "it was not in the first download after the deadline"
        return ""


def _time(stamp: str) -> datetime | None:
    return in_utc(datetime.fromisoformat(stamp))
