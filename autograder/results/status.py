"""What is left to do in a course, and the command that does it."""

from dataclasses import dataclass
from datetime import UTC, datetime

from autograder.collection.lateness import Unsure
from autograder.course.deadlines import due_date, due_dates, local_text
from autograder.course.folder import Course
from autograder.course.people import Directory
from autograder.course.records import read_records
from autograder.course.submitted import stamp_of
from autograder.results.standing import Standing, Standings, State, standings
from autograder.results.statements import STATED_FILE, Statements
from autograder.wording import counted, printable
from regkit.common.messages import listing


@dataclass(frozen=True)
class Progress:
    table: Standings
    # Final, but without feedback on that score.
    unsent: list[Standing]
    # The command to run next, if anything is left to do.
    step: str | None


def progress_of(course: Course, name: str) -> Progress | None:
    """None if the assignment is not released."""
    if not (course.folder("release", name).is_dir() or course.folders("submitted", name)):
        return None
    table = standings(course, name)
    statements = Statements(course, table)
    unsent = [s for s in table.having(State.FINAL) if not _has_feedback(course, statements, s)]
    return Progress(table, unsent, _next_step(table, unsent))


def status_lines(course: Course, name: str | None = None) -> list[str]:
    if name in read_records(course).papers:
        return [
            f"{name}: a paper exam.",
            *_details(standings(course, str(name)), [], everyone=True),
        ]
    people = Directory.of(course).people
    lines = [f"{counted(len(people), 'student')} on the roster."]
    steps = [] if people else ["autograder roster FILE"]
    upcoming = []
    for each, due in ({name: due_date(course, name)} if name else due_dates(course)).items():
        when = f"due {local_text(course, due)}" if due else "no deadline"
        if not (progress := progress_of(course, each)):
            lines.append(f"{each}: not released; {when}.")
            upcoming.append(f"autograder release {each}" if due else f"autograder due {each} DATE")
            continue
        table, unsent = progress.table, progress.unsent
        lines += ["", f"{each}: {when}.", *_details(table, unsent, everyone=bool(name))]
        if step := progress.step:
            lines.append(f"  to do: {step}")
            steps.append(step)
        else:
            lines.append(f"  done: `autograder export {each}`, `autograder report {each}`")
            if table.having(State.MISSING):
                lines.append(f"  `autograder collect {each}` takes in any late work")
        lines.append("")
    steps += [*upcoming, f"autograder export {name or ''}".strip()]
    return [
        *"\n".join(lines).replace("\n\n\n", "\n\n").strip().split("\n"),
        "",
        f"Next: {steps[0]}",
    ]


def _has_feedback(course: Course, statements: Statements, standing: Standing) -> bool:
    """Whether the feedback is on the latest grading, score and comments."""
    if not standing.marks:
        # A score set by hand has none to give.
        return True
    name, student = statements.table.name, standing.person.id
    folder = course.folder("feedback", name, student)
    if stamp_of(course, name, student, "feedback") != standing.stamp:
        return False
    stated = folder / STATED_FILE
    if stated.is_file() and stated.read_bytes() != statements.stored(student):
        return False
    graded = course.folder("autograded", name, student)
    return not graded.is_dir() or graded.stat().st_mtime <= folder.stat().st_mtime


def _details(table: Standings, unsent: list[Standing], everyone: bool) -> list[str]:
    lines = []
    shown = len(table.students) if everyone else 5
    for state in State:
        if not (group := table.having(state)):
            continue
        explained = state in (State.UNREADABLE, State.NEEDS_A_LOOK)
        listed = state is not State.FINAL and not explained
        who = f": {listing([s.person.id for s in group], shown)}" if listed else ""
        lines.append(f"  {len(group)} {state}{who}")
        if explained:
            lines += [f"    {s.person.id}: {printable(s.note)}" for s in group[:shown]]
    if late := [s.person.id for s in table.students.values() if s.days_late]:
        lines.append(f"  {len(late)} late: {listing(late, shown)}")
    if unsent:
        lines.append(f"  {len(unsent)} without up-to-date feedback")
    return lines


def _next_step(table: Standings, unsent: list[Standing]) -> str | None:
    name, missing = table.name, table.having(State.MISSING)
    if table.having(State.UNGRADED):
        return f"autograder grade {name}"
    if len(missing) == len(table.students):
        return f"autograder collect {name}"
    if table.having(State.UNMARKED):
        return f"autograder mark {name}"
    if doubted := table.having(State.NEEDS_A_LOOK):
        if doubted[0].unsure is Unsure.UNKNOWN:
            return f"autograder accept {name} --all --days-late N  (or collect with --worksheet)"
        option = " --days-late N" if doubted[0].unsure else ""
        return f"autograder accept {name} {doubted[0].person.id}{option}  (once you have looked)"
    if unsent:
        return f"autograder feedback {name}"
    if unreadable := table.having(State.UNREADABLE):
        student = unreadable[0].person.id
        return f"autograder accept {name} {student} --score POINTS  (or collect a new copy)"
    now = datetime.now(UTC)
    if any(standing.late.due and standing.late.due > now for standing in missing):
        return f"autograder collect {name}  (some still have time)"
    return None
