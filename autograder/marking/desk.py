"""What all requests share, and what each one is given."""

import hashlib
import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode

from sqlalchemy.orm import Session

from autograder.course.folder import SETTINGS_FILE, Course
from autograder.course.rubrics import Rubric, make_tables
from autograder.marking.book import Book, Entry
from autograder.marking.guides import Guides
from autograder.marking.likeness import like_order, near_copies
from autograder.marking.paper import Paper
from autograder.marking.questions import Question, edition_of, read_questions
from autograder.marking.signin import Links, User
from regkit.errors import RegkitError


class ChangedError(RegkitError):
    """What the page showed is no longer so. It is shown afresh, with the marker's unsaved work."""


@dataclass(frozen=True)
class Pile:
    """The readable answers to one question, with like answers together."""

    order: list[str]
    # For a near copy: the answer that is closest to it, and how close.
    copies: dict[str, tuple[str, float]]

    def number(self, answer: str) -> int:
        return self.order.index(answer) + 1


class Desk:
    def __init__(self, course: Course, links: Links | None = None) -> None:
        self.links, self.guides = links, Guides()
        self._course, self._settings = course, self._settings_in(course)
        self._gradebook = course.gradebook()
        self._gradebook.db.close()
        self._questions: dict[str, tuple[object, list[Question]]] = {}
        self._piles: dict[str, tuple[object, Pile]] = {}
        self._sorting: dict[str, threading.Lock] = {}
        with Session(self._gradebook.engine) as session:
            make_tables(session)

    @property
    def course(self) -> Course:
        """A desk can run for weeks, while the late policy is edited."""
        if (settings := self._settings_in(self._course)) != self._settings:
            self._course, self._settings = Course(self._course.root), settings
        return self._course

    @contextmanager
    def visit(self, user: User, fields: dict[str, str]) -> Iterator["Visit"]:
        """One transaction, which an error takes back whole."""
        request = fingerprint(user.name, sorted(fields.items()))
        with Session(self._gradebook.engine) as session:
            yield Visit(self, user, fields, Book(self.course, session, user.name, request))
            session.commit()

    def questions(self, session: Session, cell: str) -> list[Question]:
        """Those of the assignment that has this cell."""
        name, edition = edition_of(course := self.course, session, cell)
        if name and self._questions.get(name, (None,))[0] != edition:
            self._questions[name] = edition, read_questions(course, session, name)
        return self._questions[name][1] if name else []

    def pile(self, question: Question, entries: dict[str, Entry]) -> Pile:
        course = self.course
        graded = course.root / course.coursedir.root / course.coursedir.autograded_directory
        # Each run of the grader makes and removes a folder in there.
        state = graded.is_dir() and graded.stat().st_mtime_ns, {e[:4] for e in entries.values()}
        with self._sorting.setdefault(question.id, threading.Lock()):
            if self._piles.get(question.id, (None,))[0] != state:
                papers = ((key, Paper(course, question, entries[key].student)) for key in entries)
                texts = dict(sorted((key, paper.text) for key, paper in papers if paper.exists))
                keys, words = list(texts), list(texts.values())
                found = near_copies(words, question.prompt).items()
                copies = {keys[i]: (keys[other], share) for i, (other, share) in found}
                self._piles[question.id] = state, Pile([keys[i] for i in like_order(words)], copies)
            return self._piles[question.id][1]

    def prepare(self, question: Question, entries: dict[str, Entry]) -> None:
        """Sort the answers and begin on the model answers, while the front page is being read."""

        def work() -> None:
            pile = self.pile(question, entries)
            waiting = [entries[answer].student for answer in pile.order if entries[answer].waiting]
            if question.personal and waiting:
                self.guides.ask(self.course, question.assignment, waiting[:2])

        threading.Thread(target=work, daemon=True).start()

    def close(self) -> None:
        self.guides.close()
        self._gradebook.close()

    @staticmethod
    def _settings_in(course: Course) -> bytes:
        path = course.root / SETTINGS_FILE
        return path.read_bytes() if path.is_file() else b""


@dataclass
class Visit:
    desk: Desk
    user: User
    # The query and the form.
    fields: dict[str, str]
    book: Book
    # Those of the assignment that `question` found.
    questions: list[Question] = field(default_factory=list)

    def __getitem__(self, name: str) -> str:
        return self.fields.get(name, "")

    def number(self, name: str, what: str) -> float | None:
        if not self[name]:
            return None
        try:
            value = float(self[name].replace(",", ".").replace("−", "-"))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise RegkitError(f"{what} must be a number, and {self[name][:20]!r} is not.")
        return value

    def question(self) -> Question:
        """The one that the request names, itself or by one of its answers."""
        book = self.book
        cell = book.cell_of(self["answer"]) if self["answer"] else self["question"]
        self.questions = self.desk.questions(book.session, cell or "")
        for question in self.questions:
            if question.id == cell and (question.written or self.user.instructor):
                return question
        raise RegkitError("That question or answer is not in the gradebook.")

    def rubric(self, question: Question) -> Rubric:
        """The lines follow the source until somebody has marked by them."""
        book = self.book

        def is_behind(rubric: Rubric) -> bool:
            changed = question.differs_from(rubric)
            return not rubric.lines or (changed and not book.decided(question))

        if is_behind(rubric := book.rubric(question)):
            book.lock()
            if is_behind(rubric := book.rubric(question)):
                book.set_rubric(question, rubric := question.merged(rubric))
            book.session.commit()
        return rubric


@dataclass(frozen=True)
class Page:
    template: str
    values: dict[str, Any]


def link(page: str, **query: object) -> str:
    """Every page is at the same depth, so links are relative, and work under any prefix."""
    given = urlencode({name: value for name, value in query.items() if value})
    return f"./{page}?{given}" if given else f"./{page}"


def fingerprint(*values: object) -> str:
    return hashlib.sha256(repr(values).encode(errors="replace")).hexdigest()[:32]
