"""One student's graded notebook, as a marker sees it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, zip_longest
from typing import Any

from markupsafe import Markup

from autograder.course.folder import Course
from autograder.course.people import Person
from autograder.feedback.answers import EMBEDDED, Cell, GradedNotebook, figures
from autograder.grading.outcome import Condition, Outcome, read_outcome
from autograder.marking.questions import Question
from regkit.assignment.manifest import ID_CELL
from regkit.assignment.protocol import ANSWER_TYPE, IDENTITY_TYPE, failure, grade_id, shown
from regkit.common.messages import listing

_MOST_ROWS, _MOST_COLUMNS, _LONGEST_OUTPUT = 8, 8, 5000
# What a cell prints beside its figure.
_OBJECT = re.compile(r"\[?<(matplotlib|Axes).*|Text\(.*")


@dataclass(frozen=True)
class Shown:
    """A cell: its text, what it printed and what it drew."""

    source: Markup
    printed: str
    figures: list[str]
    is_answer: bool = False


@dataclass(frozen=True)
class Result:
    """What the student got in an automatic question, which their written answer may rest on."""

    question: Question
    score: float | None
    mistake: str
    rows: list[list[str]]
    printed: str
    figures: list[str]


def is_readable(outcome: Outcome | None) -> bool:
    return not (outcome and outcome.state is Condition.UNREADABLE)


class Paper(GradedNotebook):
    def __init__(
        self, course: Course, question: Question, student: str, hide: Person | None = None
    ):
        """With `hide`, that person's full name, email and id are masked."""
        super().__init__(course, question.assignment, student, question.notebook, question.given)
        self.question, self._hide = question, hide
        self.outcome = read_outcome(course, question.assignment, student)
        self.digest = question.digest(self.outcome)
        if not is_readable(self.outcome):
            self.cells, self.places = [], {}

    @property
    def exists(self) -> bool:
        return self.question.cell in self.places

    @cached_property
    def written(self) -> list[Cell]:
        cells = self.answer(self.question.cell)
        return cells[1:] if cells and cells[0]["metadata"]["nbgrader"].get("task") else cells

    @property
    def text(self) -> str:
        return EMBEDDED.sub("", "\n".join("".join(cell["source"]) for cell in self.written))

    def shown_answer(self) -> list[Shown]:
        return [self._shown(cell) for cell in self.written]

    def shown_notebook(self) -> Iterator[Shown]:
        place = self.places.get(self.question.cell)
        for index, cell in enumerate(self.cells):
            says_who = grade_id(cell) == ID_CELL or shown(cell, IDENTITY_TYPE) is not None
            if not (self._hide and says_who):
                yield self._shown(cell, index == place)

    def results(self, questions: list[Question]) -> list[Result]:
        """An answer rests most on the work just before it, so that comes first."""
        here = self.question.place
        return sorted(
            self._results(questions),
            key=lambda result: (result.question.place > here, abs(result.question.place - here)),
        )

    def _results(self, questions: list[Question]) -> Iterator[Result]:
        """For each automatic question, the work since the question before it."""
        start, outcome, notebook = 0, self.outcome, self.question.notebook
        for question in questions:
            if question.notebook != notebook or question.cell not in self.places:
                continue
            place = self.places[question.cell]
            cells, start = self.cells[start:place], place + 1
            if question.written:
                cells = cells if question.id == self.question.id else []
            own = [cell for cell in cells if "".join(cell["source"]) not in question.given]
            rows = _rows(shown(self.cells[place], ANSWER_TYPE))
            printed = "" if rows else self._masked(_printed(own))
            drawn = figures(cells)
            if not question.written or printed or drawn:
                mark = outcome.marks.get(question.cell) if outcome else None
                score = outcome.scores.get(notebook, {}).get(question.cell) if outcome else None
                mistake = (mark.mistake or "").replace("-", " ") if mark else ""
                yield Result(question, score, mistake, rows, printed, drawn)

    def _shown(self, cell: Cell, is_answer: bool = False) -> Shown:
        masked = cell | {"source": self._masked("".join(cell["source"]))}
        printed = self._masked(_printed([cell]))
        return Shown(self.shown(masked), printed, figures([cell]), is_answer)

    def _masked(self, text: str) -> str:
        if not (person := self._hide):
            return text
        names = [person.email]
        if person.first_name and person.last_name:
            first, last = person.first_name, person.last_name
            names += [f"{first} {last}", f"{last} {first}", f"{last}, {first}"]
        # An id such as "long" or "101" may be a word or a number of the answer.
        if len(person.id) >= (6 if person.id.isdigit() else 4) and not person.id.isalpha():
            names.append(person.id)
        pattern = "|".join(re.escape(name) for name in names if name)
        whole = rf"(?i)(?<![\w.+/-])(?:{pattern})(?![\w+/])"
        return re.sub(whole, "[student]", text) if pattern else text


def _printed(cells: list[Cell]) -> str:
    parts = []
    for cell in cells:
        for output in cell.get("outputs", []):
            data = output.get("data", {})
            if not any(kind.startswith("image/") for kind in data):
                parts.append("".join(output.get("text") or data.get("text/plain", "")).rstrip())
        parts.append(failure(cell) or "")
    text = "\n".join(part for part in parts if part and not _OBJECT.fullmatch(part))
    return text if len(text) <= _LONGEST_OUTPUT else f"{text[:_LONGEST_OUTPUT]}\n[…]"


def _rows(reported: Any) -> list[list[str]]:
    """A reported value as a small table. The student's process wrote it, in any shape."""

    def written(values: Any) -> list[str]:
        return [f"{v:.5g}" if isinstance(v, float) else str(v)[:40] for v in islice(values, 500)]

    try:
        if reported["form"] == "table":
            columns = {"": reported["labels"]} if reported["labels"] else {}
            columns |= reported["text"] | reported["numbers"]
            headed = [written([name, *values]) for name, values in columns.items()]
            rows = list(map(list, zip_longest(*headed[:_MOST_COLUMNS], fillvalue="")))
            return rows if len(rows) <= _MOST_ROWS else [*rows[:_MOST_ROWS], ["…"]]
        values = reported.get("values") or reported.get("members") or [reported["value"]]
        if reported.get("labels") and len(values) <= _MOST_COLUMNS:
            return [written(reported["labels"]), written(values)]
        return [[listing(written(values), 12)]]
    except (LookupError, TypeError, AttributeError):
        return []
