"""Bring a class list into the gradebook. Nobody is ever removed, so no mark is lost."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from nbgrader.api import Student

from autograder.course.folder import Course
from autograder.course.people import Directory, letters
from autograder.course.records import editing_records
from autograder.lms.class_list import ClassList, Entry
from autograder.lms.hand_ins import keep_worksheet
from autograder.wording import counted
from regkit.assignment.manifest import plain_id
from regkit.common.messages import listing
from regkit.data.grid import read_grid
from regkit.errors import RegkitError

_SAFE_ID = re.compile(r"\w[\w.@'-]{0,99}(?<!\.)")
_WINDOWS_DEVICE = re.compile(r"(CON|PRN|AUX|NUL|(COM|LPT)[1-9¹²³])(\..*)?", re.IGNORECASE)
_ROUNDED_BY_EXCEL = re.compile(r"\d([.,]\d+)?E\+?\d\d?")


@dataclass
class Imported:
    id_column: str
    added: list[str] = field(default_factory=list)
    known: list[str] = field(default_factory=list)
    absent: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def summary(self) -> list[str]:
        lines = [f"Added {counted(len(self.added), 'student')}; {len(self.known)} already known."]
        if self.added:
            lines.append(f"Their ids, from the column {self.id_column!r}: {listing(self.added)}.")
        if self.absent:
            lines.append(f"Not in this file, and kept with their marks: {listing(self.absent)}.")
        return lines + self.notes


def import_roster(
    course: Course, path: Path, id_column: str | None = None, encoding: str | None = None
) -> Imported:
    table = ClassList(read_grid(path, encoding=encoding))
    nameless = not (id_column or table.ids or table.email is not None)
    if table.worksheet and nameless and Directory.of(course).people:
        # As under anonymous grading: it adds nobody, but its times still count.
        return Imported("", notes=keep_worksheet(course, table))
    column, directory = _id_column(table, id_column), Directory.of(course)
    students = _students(table, column, directory)
    result = Imported(table.grid.header[column])
    result.absent = [student for student in directory.people if student not in students]
    lms_column = table.canvas_id if table.is_canvas else table.column("lmsuserid")
    with editing_records(course) as records, course.gradebook() as gradebook:
        held = {student.id: student for student in gradebook.db.query(Student)}
        for student, entry in students.items():
            (result.known if student in held else result.added).append(student)
            record = held.get(student) or Student(id=student)
            record.first_name = entry.first_name or record.first_name
            record.last_name = entry.last_name or record.last_name
            record.email = entry.email or record.email
            record.lms_user_id = table.cell(entry.position, lms_column) or record.lms_user_id
            gradebook.db.add(record)
            earlier = directory.people[student].aliases if student in held else ()
            if aliases := {*earlier, *entry.keys} - {student, record.email}:
                records.aliases[student] = sorted(aliases)
        gradebook.db.commit()
    result.notes = keep_worksheet(course, table)
    return result


def _id_column(table: ClassList, stated: str | None) -> int:
    grid = table.grid
    if not table.entries():
        raise RegkitError(f"{grid.path} lists no students.")
    choices = [table.column(letters(stated))] if stated else [*table.ids, table.email]
    for column in [*choices, None if stated else table.canvas_id]:
        if column is not None and any(table.cell(e.position, column) for e in table.entries()):
            return column
    wanted = f"filled column {stated!r}" if stated else "column of ids, usernames or emails"
    raise RegkitError(
        f"{grid.path} has no {wanted}. Name one of these with --id-column: "
        f"{', '.join(grid.header)}."
    )


def _students(table: ClassList, column: int, directory: Directory) -> dict[str, Entry]:
    students: dict[str, Entry] = {}
    seen: dict[str, Entry] = {}
    entries = table.entries()
    listed = {plain_id(table.cell(entry.position, column)) for entry in entries}
    for entry in entries:
        where = f"{table.grid.path}, line {table.grid.lines[entry.position]}"
        given = table.cell(entry.position, column)
        known = _already_known(given, entry, directory, listed)
        student = known or _checked_id(given, where, table.grid.header[column])
        earlier = seen.setdefault(plain_id(student), entry)
        if (earlier.keys, earlier.last_name) != (entry.keys, entry.last_name):
            raise RegkitError(
                f"{where}: {student} is also on line {table.grid.lines[earlier.position]}, with "
                "other details. Ids must differ by more than letter case. Nothing was changed."
            )
        if earlier is entry:
            students[student] = entry
    return students


def _already_known(given: str, entry: Entry, directory: Directory, listed: set[str]) -> str | None:
    """The student whom this row is, although another export may call them by another id."""
    direct = directory.find(given)
    if direct and plain_id(direct) == plain_id(given):
        return direct
    # A bare number in one column could be anybody's in another.
    certain = [key for key in entry.keys if "@" in key or ":" in key]
    found = {directory.find(key) for key in certain} - {None} or {direct}
    student = found.pop() if len(found) == 1 else None
    return student if student and plain_id(student) not in listed else None


def _checked_id(given: str, where: str, header: str) -> str:
    if not given:
        fault = f"the column {header!r} is empty. Fill it in"
    elif _ROUNDED_BY_EXCEL.fullmatch(given):
        fault = f"{given} is an id that Excel has rounded. Download the list again"
    elif not _SAFE_ID.fullmatch(given) or _WINDOWS_DEVICE.fullmatch(given):
        fault = (
            f"the id {given!r} cannot be a folder's name. Use letters, digits and . _ - @, "
            "starting with a letter or digit"
        )
    else:
        return given
    raise RegkitError(f"{where}: {fault}, or choose another --id-column. Nothing was changed.")
