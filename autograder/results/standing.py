"""Where each student stands on an assignment. Export, status, report and feedback all read this."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from autograder.assignments.assignment import open_assignment
from autograder.assignments.revision import has_present_tests
from autograder.collection.lateness import Lateness, Timekeeper, Unsure
from autograder.course.folder import Course
from autograder.course.marks import GradedCell, Marked, read_marks
from autograder.course.people import Directory, Person
from autograder.course.records import read_records
from autograder.course.submitted import stamp_of
from autograder.grading import outcome as grading
from autograder.grading.reading import digest


class State(StrEnum):
    FINAL = "final"
    MISSING = "missing"
    UNGRADED = "not yet graded"
    UNREADABLE = "unreadable"
    NEEDS_A_LOOK = "needs a look"
    UNMARKED = "not yet marked"
    EXCUSED = "excused"


@dataclass
class Standing:
    person: Person
    state: State = State.MISSING
    note: str = ""
    marks: dict[str, float | None] = field(default_factory=dict)
    # The sum of the marks so far, before any penalty.
    points: float = 0
    penalty: float = 0
    days_late: int = 0
    # None unless the state is final.
    score: float | None = None
    late: Lateness = Lateness(None, None)
    outcome: grading.Outcome | None = None
    # Tells one submission from the next; empty if there is none.
    stamp: str = ""
    # Set if the score waits only because its lateness is in doubt.
    unsure: Unsure | None = None


@dataclass(frozen=True)
class Standings:
    name: str
    due: datetime | None
    questions: list[GradedCell]
    students: dict[str, Standing] = field(default_factory=dict)

    @property
    def out_of(self) -> float:
        return sum(question.points for question in self.questions)

    def having(self, state: State) -> list[Standing]:
        return [standing for standing in self.students.values() if standing.state is state]


def standings(course: Course, name: str) -> Standings:
    people, records = Directory.of(course).people, read_records(course)
    timekeeper = Timekeeper(course, name, records)
    with course.gradebook() as gradebook:
        questions, marked = read_marks(gradebook.db, name)
    if name in records.papers:
        questions = [GradedCell("paper", records.papers[name], manual=True)]
    submitted, graded = course.folders("submitted", name), course.folders("autograded", name)
    outcomes = {student: grading.Outcome.load(folder) for student, folder in graded.items()}
    table = Standings(name, timekeeper.due, questions)
    # Once the source is put away, the scores stand as they are.
    current = (
        open_assignment(course, name).revision()
        if graded and course.folder("source", name).is_dir()
        else ""
    )
    for student in sorted({*people, *submitted, *marked}):
        standing = table.students[student] = Standing(people.get(student) or Person(student))
        work = marked.get(student)
        graded_stamp = (work.timestamp.isoformat() if work.timestamp else "undated") if work else ""
        standing.stamp = stamp_of(course, name, student) or graded_stamp
        standing.outcome = outcomes.get(student)
        standing.late = timekeeper.lateness(student, standing.stamp, work)
        standing.days_late = standing.late.days
        if student in submitted and student not in graded:
            # Grading that was stopped can leave marks in the gradebook, and no folder.
            work = None
        replaced = work and graded_stamp != standing.stamp
        if student in submitted and standing.outcome and standing.outcome.submission:
            replaced = replaced or standing.outcome.submission != digest(course, name, student)
        if standing.outcome and standing.outcome.edition:
            outdated = current not in ("", standing.outcome.edition)
        else:
            outdated = student in graded and not has_present_tests(course, name, graded[student])
        if standing.stamp:
            _judge(standing, work, bool(replaced), outdated, questions)
        _settle(standing, table, work, timekeeper)
    return table


def _judge(
    standing: Standing,
    work: Marked | None,
    replaced: bool,
    outdated: bool,
    questions: list[GradedCell],
) -> None:
    outcome = standing.outcome
    if replaced:
        standing.state, standing.note = State.UNGRADED, "handed in again since it was graded"
    elif outcome and outcome.state is grading.Condition.UNREADABLE:
        standing.state, standing.note = State.UNREADABLE, outcome.cause
    elif outdated:
        standing.state, standing.note = State.UNGRADED, "the assignment has changed since grading"
    elif not work or len(work.marks) < len(questions):
        standing.state = State.UNGRADED
    else:
        standing.marks = {question.name: work.marks[question.name] for question in questions}
        standing.points = round(sum(mark or 0 for mark in work.marks.values()), 4)
        waiting = [name for name, mark in standing.marks.items() if mark is None]
        standing.state = State.UNMARKED if waiting else State.FINAL
        standing.note = f"to mark: {', '.join(waiting)}" if waiting else ""


def _settle(
    standing: Standing, table: Standings, work: Marked | None, timekeeper: Timekeeper
) -> None:
    """Apply the late policy and the instructor's ruling, and hold back a score in doubt."""
    records, outcome, late = timekeeper.records, standing.outcome, standing.late
    ruling = records.ruling(table.name, standing.person.id, standing.stamp)
    if standing.person.id in records.excused.get(table.name, ()):
        standing.state, standing.note, standing.days_late = State.EXCUSED, "", 0
        return
    if ruling.get("score") and ruling.get("out_of", table.out_of) != table.out_of:
        standing.state, standing.marks = State.NEEDS_A_LOOK, {}
        standing.note = (
            f"its score was set as {ruling['score']:g} of {ruling['out_of']:g}, and the points "
            "have changed: accept it with --score"
        )
        return
    if ruling.get("score") is not None:
        standing.state, standing.note = State.FINAL, "score set by the instructor"
        standing.score = standing.points = ruling["score"]
        standing.marks = {}
        return
    if not work or standing.state not in (State.FINAL, State.UNMARKED):
        return
    doubted = outcome and outcome.state is grading.Condition.NEEDS_A_LOOK
    if outcome and doubted and ruling.get("cause") != outcome.cause:
        standing.state, standing.note = State.NEEDS_A_LOOK, outcome.cause
    elif late.doubt:
        standing.state, standing.note, standing.unsure = State.NEEDS_A_LOOK, late.doubt, late.unsure
    standing.penalty = timekeeper.penalty(work, standing.points, table.out_of, late.days)
    if standing.state is State.FINAL:
        standing.score = round(standing.points - standing.penalty, 4)
