"""Export scores as CSV or xlsx. A score that is not final is left empty, with the reason."""

from pathlib import Path

from autograder.course.deadlines import due_dates
from autograder.course.folder import Course
from autograder.course.people import Person
from autograder.course.records import read_records
from autograder.results.sheets import Cell, Rows, csv_bytes, save, xlsx_bytes
from autograder.results.standing import Standing, Standings, State, standings
from autograder.wording import listed
from regkit.errors import RegkitError

EXPORTS = "exports"
PERSON = ["student", "last name", "first name", "email"]


def chosen(course: Course, name: str | None) -> list[Standings]:
    """One assignment, or all that have been given out."""
    names = [name] if name else [*due_dates(course), *read_records(course).papers]
    tables = [standings(course, each) for each in names]
    if not (tables := [table for table in tables if table.questions]):
        raise RegkitError(f"{name or 'The course'} has no scores yet. See `autograder status`.")
    return tables


def export_scores(course: Course, name: str | None, path: Path) -> list[Standings]:
    tables = chosen(course, name)
    summary = {} if name else {"All assignments": _by_assignment(tables)}
    save_sheets(path, summary | {table.name: _by_question(table) for table in tables})
    return tables


def save_sheets(path: Path, sheets: dict[str, Rows]) -> None:
    """A CSV file holds the first sheet alone."""
    if (suffix := path.suffix.lower()) not in (".csv", ".xlsx"):
        raise RegkitError(f"{path.name} must end in .csv or .xlsx.")
    save(path, csv_bytes(next(iter(sheets.values()))) if suffix == ".csv" else xlsx_bytes(sheets))


def left_empty(table: Standings) -> list[str]:
    held = {state: [s.person.id for s in table.having(state)] for state in State}
    del held[State.FINAL]
    counts = {f"no score for {len(who)} ({state})": who for state, who in held.items()}
    return listed(counts, f"{table.name}: ")


def who(person: Person) -> list[Cell]:
    return [person.id, person.last_name, person.first_name, person.email]


def _by_question(table: Standings) -> Rows:
    totals = ["points", "days late", "penalty", "score", "out of", "state", "note"]
    names = [question.name for question in table.questions]
    header = [f"{name} (question)" if name in totals + PERSON else name for name in names]
    rows: list[list[Cell]] = [[*PERSON, *header, *totals]]
    for standing in table.students.values():
        final = standing.state is State.FINAL
        marks = {} if standing.state in (State.NEEDS_A_LOOK, State.EXCUSED) else standing.marks
        sums = [standing.points, standing.days_late, standing.penalty] if final else [None] * 3
        rows.append(
            [*who(standing.person), *map(marks.get, names), *sums, standing.score]
            + [table.out_of, str(standing.state), standing.note]
        )
    return rows


def _by_assignment(tables: list[Standings]) -> Rows:
    people = {student: s.person for table in tables for student, s in table.students.items()}
    header = [f"{t.name}{part}" for t in tables for part in ("", " out of", " state")]
    rows: list[list[Cell]] = [[*PERSON, *header]]
    for student, person in sorted(people.items()):
        rows.append(who(person))
        for table in tables:
            standing = table.students.get(student) or Standing(person)
            rows[-1] += [standing.score, table.out_of, str(standing.state)]
    return rows
