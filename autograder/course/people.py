"""Who is in the class, and which of them an id, address or name from an LMS means."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from nbgrader.api import Student

from autograder.course.folder import Course
from autograder.course.records import read_records
from regkit.assignment.manifest import plain_id
from regkit.common.messages import suggestion
from regkit.errors import RegkitError

# Canvas's and Moodle's own numbers could equal somebody else's student number.
CANVAS, MOODLE = "canvas:", "moodle:"


@dataclass(frozen=True)
class Person:
    id: str
    first_name: str = ""
    last_name: str = ""
    email: str = ""
    aliases: tuple[str, ...] = ()

    @property
    def keys(self) -> set[str]:
        return {plain_id(key) for key in (self.id, self.email, *self.aliases) if key}


def letters(text: str) -> str:
    """Text without its case, accents, spaces and punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", text).casefold())


class Directory:
    def __init__(self, people: Iterable[Person]) -> None:
        self.people = {person.id: person for person in people}
        self._by_key: dict[str, set[str]] = defaultdict(set)
        self._by_number: dict[str, set[str]] = defaultdict(set)
        self._by_name: dict[str, set[str]] = defaultdict(set)
        for person in self.people.values():
            for key in person.keys:
                self._by_key[key].add(person.id)
                if key.isdigit():
                    self._by_number[key.lstrip("0")].add(person.id)
            first, last = letters(person.first_name), letters(person.last_name)
            for name in {first + last, last + first} - {""}:
                self._by_name[name].add(person.id)

    @classmethod
    def of(cls, course: Course) -> "Directory":
        columns = Student.id, Student.first_name, Student.last_name, Student.email
        with course.gradebook() as gradebook:
            rows = gradebook.db.query(*columns, Student.lms_user_id).order_by(Student.id).all()
        known = read_records(course).aliases
        people = []
        for student, first, last, email, lms_id in rows:
            aliases = known.get(student, [])
            if lms_id and CANVAS + lms_id not in aliases:
                # Set with nbgrader's own tools, which do not say whose id it is.
                aliases = [*aliases, lms_id, CANVAS + lms_id]
            people.append(Person(student, first or "", last or "", email or "", tuple(aliases)))
        return cls(people)

    def find(self, key: str) -> str | None:
        """The one student with this id or address, or with the number Excel makes of their id."""
        key = plain_id(key)
        found = self._by_key.get(key) or self._by_number.get(key) or set()
        own = {student for student in found if plain_id(student) == key} or found
        return next(iter(own)) if len(own) == 1 else None

    def named(self, name: str) -> set[str]:
        return self._by_name.get(letters(name), set())

    def require(self, key: str) -> str:
        if student := self.find(key):
            return student
        advice = suggestion(key, self.people, "`autograder roster` lists it.")
        raise RegkitError(f"{key} is not on the roster. {advice}")
