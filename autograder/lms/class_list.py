"""Read who each row is in a class list or gradebook, as an LMS or Excel saves it."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from autograder.course.people import CANVAS, MOODLE, Directory, letters
from autograder.lms.worksheet import PARTICIPANT, Worksheet
from regkit.data.grid import Grid
from regkit.errors import RegkitError

# Headers without case or punctuation, the best first. A login comes first because the exchange
# knows students by it.
_LOGINS = ["sisloginid", "username", "login", "loginid", "netid", "userid", "user"]
_NUMBERS = ["studentid", "id", "sisuserid", "idnumber", "orgdefinedid", "studentnumber"]
_EMAILS = ["email", "emailaddress", "mail", "emailadresse", "studentemail"]
_FIRST = ["firstname", "first", "givenname", "givennames", "forename", "vorname", "prenom"]
_LAST = ["lastname", "last", "surname", "familyname", "nachname", "nomdefamille", "nom"]
_FULL = ["student", "name", "fullname", "studentname", "vollstandigername", "nomcomplet"]
EXCUSED = {"ex", "excused", "exempt"}
_ADDRESS = re.compile(r"[^@\s]+@[^@\s]+\.\w+")
# Canvas gives its test student, in any language, a hash for a login.
_TEST_LOGIN = re.compile(r"[0-9a-f]{40}")


@dataclass(frozen=True)
class Entry:
    position: int
    first_name: str
    last_name: str
    email: str
    # Every id that the row gives.
    keys: tuple[str, ...]


class ClassList:
    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        self._plain = [letters(name) for name in grid.header]
        from_sis = self.column("sisloginid", "sisuserid") is not None
        with_points = any("pointspossible" in map(letters, row[:2]) for row in grid.rows[:3])
        self.is_canvas = "id" in self._plain and (
            from_sis or with_points or {"student", "section"} <= set(self._plain)
        )
        self.worksheet = None if self.is_canvas else Worksheet.of(grid)
        self.canvas_id = self.column("id") if self.is_canvas else None
        self.moodle_id = self.column("identifier", "id" if "teilnehmer" in self._sample(0) else "")
        if self.worksheet:
            self.moodle_id = 0
        self.email = self.column(*_EMAILS)
        if self.email is None:
            # Moodle translates its headers, but an address looks the same in any language.
            columns = range(len(grid.header))
            self.email = next((i for i in columns if _ADDRESS.fullmatch(self._sample(i))), None)
        found = [self.column(name) for name in (*_LOGINS, *_NUMBERS)]
        self.ids = [i for i in found if i is not None and i not in (self.canvas_id, self.moodle_id)]
        full = self.worksheet.name if self.worksheet else self.column(*_FULL)
        self._names = self.column(*_FIRST), self.column(*_LAST), full

    def column(self, *names: str) -> int | None:
        return next((self._plain.index(n) for n in names if n and n in self._plain), None)

    def _sample(self, column: int) -> str:
        return next((row[column].lower() for row in self.grid.rows if row[column]), "")

    def cell(self, position: int, column: int | None) -> str:
        value = "" if column is None else self.grid.rows[position][column]
        # Brightspace writes #123, and people write '0123 or ="0123" to keep Excel's hands off.
        value = re.sub(r"""^[#']|^="(.*)"$""", r"\1", value)
        return re.sub(r"^(\d+)\.0$", r"\1", value)

    def entries(self) -> list[Entry]:
        """The rows that are people: not Canvas's rows about columns, nor its test student."""
        entries = []
        for position, row in enumerate(self.grid.rows):
            first, last, full = ("" if i is None else row[i] for i in self._names)
            canvas_id = self.cell(position, self.canvas_id)
            if not (first and last) and full:
                first, last = _split_name(full)
            email = self.cell(position, self.email)
            keys = [*(self.cell(position, i) for i in self.ids), email]
            is_test = (first, last) == ("Test", "Student") or any(map(_TEST_LOGIN.fullmatch, keys))
            if self.is_canvas and (not canvas_id or is_test):
                continue
            if canvas_id:
                keys.append(CANVAS + canvas_id)
            if number := PARTICIPANT.fullmatch(self.cell(position, self.moodle_id)):
                keys.append(MOODLE + number[2])
            entries.append(Entry(position, first, last, email, tuple(filter(None, keys))))
        return entries

    def rows_about_columns(self) -> list[int]:
        """The rows above the students in which Canvas says what each column is out of."""
        return [
            position
            for position, row in enumerate(self.grid.rows[:3])
            if "pointspossible" in map(letters, row)
            or (self.is_canvas and not self.cell(position, self.canvas_id))
        ]

    def owners(
        self, directory: Directory, participants: Mapping[str, str], required: bool = False
    ) -> tuple[dict[int, str], list[str]]:
        """The student in each row, and the rows that are not one student's alone."""
        entries, found = self.entries(), {}
        for entry in entries:
            numbers = [key.removeprefix(MOODLE) for key in entry.keys if key.startswith(MOODLE)]
            students = {*map(directory.find, entry.keys), *map(participants.get, numbers)}
            found[entry.position] = {student for student in students if student}
            if not found[entry.position] and numbers and len(entry.keys) == 1:
                # Moodle can be set to show a teacher names alone.
                found[entry.position] = directory.named(entry.first_name + entry.last_name)
        rows_of = Counter(student for students in found.values() for student in students)
        owners, strangers = {}, []
        for entry in entries:
            if [rows_of[student] for student in found[entry.position]] == [1]:
                (owners[entry.position],) = found[entry.position]
            else:
                strangers.append((*entry.keys, f"line {self.grid.lines[entry.position]}")[0])
        if required and not owners:
            raise RegkitError(
                f"No row of {self.grid.path} has the id, username or email of anyone on the roster."
            )
        return owners, strangers


def number_in(text: str) -> float | None:
    """A cell's number. Its last point or comma is the decimal mark."""
    if not re.fullmatch(r"\d+([., ]\d{3})*([.,]\d+)?", text):
        return None
    return float(re.sub(r"[.,](?=.*[.,])| ", "", text).replace(",", "."))


def _split_name(full: str) -> tuple[str, str]:
    if "," in full:
        last, _, first = full.rpartition(",")
    else:
        first, _, last = full.rpartition(" ")
    return first.strip(), last.strip()
