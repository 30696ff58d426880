"""How late a submission is, what that costs, and whether we can be sure of it."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from enum import Enum, auto

from autograder.course.deadlines import due_date, extended, local_moment, local_text
from autograder.course.folder import Course
from autograder.course.late_policy import LatePolicy
from autograder.course.marks import Marked
from autograder.course.records import Records
from autograder.lms.senders import is_from_canvas
from autograder.lms.worksheet import Row
from autograder.wording import counted

_MINUTE, _HOUR, _DAY = timedelta(minutes=1), timedelta(hours=1), timedelta(days=1)


class Unsure(Enum):
    UNKNOWN = auto()
    # Late, by an unknown amount.
    LATE = auto()
    # We have a time, and something speaks against it.
    DISPUTED = auto()


@dataclass(frozen=True)
class Lateness:
    due: datetime | None
    # None if nothing says when.
    handed_in: datetime | None
    days: int = 0
    # Why the score must wait for the instructor, with the way out. Empty if it need not.
    doubt: str = ""
    unsure: Unsure | None = None
    # Why this may not be the work that the student means to be graded, if it may not.
    objection: str = ""


class Timekeeper:
    """Judges the lateness of the submissions to one assignment."""

    def __init__(self, course: Course, name: str, records: Records) -> None:
        self.course, self.name, self.records = course, name, records
        self.due = None if name in records.papers else due_date(course, name)
        self.policy = LatePolicy.of(course)
        self._downloads = records.downloads.get(name, {})

    def lateness(self, student: str, stamp: str, work: Marked | None) -> Lateness:
        """The stamp is a standing's: a time in ISO form, "undated", or empty for no work."""
        row, due = self._row(student, stamp), self.due
        if due and row and row.extension:
            due = max(due, local_moment(self.course, row.extension))
        due = extended(due, self.records.extensions.get(self.name, {}).get(student))
        if self.due and due and work and work.extension:
            due = max(due, self.due + work.extension)
        if stamp not in self._downloads:
            found = self._by_stamp(student, stamp, due)
            if row and row.late and not found.unsure:
                found = self._by_moodle(row, found.handed_in, due)
        elif row and (row.late or row.time) and not self._is_early(row, stamp, due):
            found = self._by_moodle(
                row, local_moment(self.course, row.time) if row.time else None, due
            )
        else:
            found = self._by_download(student, stamp, due)
        ruling = self.records.ruling(self.name, student, stamp)
        stated = ruling.get("days_late")
        if stated and due and due > datetime.fromisoformat(ruling.get("due") or due.isoformat()):
            # Those days were counted from an earlier deadline.
            stated = None if found.unsure else min(stated, found.days)
        if stated is None and found.unsure is Unsure.DISPUTED:
            stated = found.days if ruling.get("by_time") else None
        elif stated is None and found.unsure:
            # Ruled for the whole class, so it yields to whatever is learnt of this student.
            stated = ruling.get("days_if_unknown")
            stated = None if found.unsure is Unsure.LATE and not stated else stated
        days = found.days if stated is None else stated
        unsure = found.unsure if self.policy.active and stated is None else None
        doubt = f"{found.doubt}: accept it with --days-late" if unsure else ""
        objection = "Moodle has it as a draft that was never submitted" if row and row.draft else ""
        if self.records.overtaken.get(self.name, {}).get(student) == stamp:
            objection = "it changed in Moodle after you collected it: collect a new download"
        if objection not in ("", ruling.get("objection")):
            doubt = objection
        return Lateness(due, found.handed_in, days, doubt, unsure, objection)

    def penalty(self, work: Marked, points: float, out_of: float, days: int) -> float:
        if self.policy.active:
            return round(self.policy.penalty(points, out_of, days), 4)
        # Without a policy of ours, what nbgrader's own late plugin took off stands.
        return round(min(sum(work.penalties.values()), points), 4) if days else 0

    def _row(self, student: str, stamp: str) -> Row | None:
        stored = self.records.reports.get(self.name, {}).get(student, {}).get(stamp)
        return Row(**stored) if stored else None

    def _is_early(self, row: Row, stamp: str, due: datetime | None) -> bool:
        """A worksheet from before the deadline cannot vouch for a download from after it."""
        return bool(due and _utc(row.read) < due < _utc(stamp)) and not row.late

    def _by_stamp(self, student: str, stamp: str, due: datetime | None) -> Lateness:
        if stamp in ("", "undated"):
            return Lateness(due, None)
        days = self.policy.days_late(_utc(stamp), due)
        changed = self.records.changed.get(self.name, {}).get(student, {}).get(stamp)
        if changed and (later := self.policy.days_late(_utc(changed), due)) > days:
            doubt = f"its files changed after its stamp, {counted(later, 'day')} late"
            return Lateness(due, _utc(stamp), days, doubt, Unsure.LATE)
        return Lateness(due, _utc(stamp), days)

    def _by_download(self, student: str, stamp: str, due: datetime | None) -> Lateness:
        def is_late(time: str) -> bool:
            return bool(self.policy.days_late(_utc(time), due))

        if due and not is_late(stamp):
            return Lateness(due, None)
        if student in self._downloads[stamp]:
            return Lateness(due, None, 0, "Canvas calls it late, but not by how much", Unsure.LATE)
        if stamp in self.records.assumed.get(self.name, []):
            prefix = self.records.prefixes.get(self.name, {}).get(student, "")
            earlier = [time for time in self._downloads if time < stamp]
            on_time = is_from_canvas(prefix) or not any(map(is_late, earlier))
        else:
            on_time = not due or self.records.punctual.get(self.name, {}).get(student) == stamp
        if on_time:
            return Lateness(due, None)
        doubt = (
            "nothing says when it was handed in. For the class, give Moodle's worksheet to "
            f"`autograder collect {self.name} --worksheet FILE`, or run `autograder accept "
            f"{self.name} --all --days-late 0`. For one student"
        )
        return Lateness(due, None, 0, doubt, Unsure.UNKNOWN)

    def _by_moodle(self, row: Row, time: datetime | None, due: datetime | None) -> Lateness:
        """Moodle's clock has no zone and its deadline may not be ours, so each checks the other."""
        start = local_moment(self.course, row.extension) if row.extension else self.due
        if not (start and due):
            # With no deadline of our own, Moodle's is the only one.
            start = due_here = datetime.now(UTC)
        else:
            due_here = due
        theirs = {0}
        if row.late and row.seconds_late is not None:
            span = timedelta(seconds=row.seconds_late)
            # Moodle drops what is left after two units, and the seconds of the clock.
            dropped = _HOUR if span >= _DAY else _MINUTE if span >= _HOUR else timedelta()
            least, most = start + span, start + span + dropped * 0.999
            theirs = {self.policy.days_late(each, due_here) for each in (least, most)}
            if time and time <= most and least < time + _MINUTE:
                time = max(time + timedelta(seconds=1), least)
        elif row.late:
            if not (time and due and time > start):
                return Lateness(due, time, 0, f"Moodle says {row.status!r}", Unsure.LATE)
            theirs = {self.policy.days_late(time, due)}
        if not (time and due):
            return Lateness(due, time, min(theirs))
        if (days := self.policy.days_late(time, due)) in theirs:
            return Lateness(due, time, days)
        doubt = (
            f"Moodle says {row.status!r}, but {local_text(self.course, time)} is "
            f"{counted(days, 'day')} late here. Give both one deadline and time zone, or else"
        )
        return Lateness(due, time, days, doubt, Unsure.DISPUTED)


def _utc(stamp: str) -> datetime:
    return datetime.fromisoformat(stamp).replace(tzinfo=UTC)
