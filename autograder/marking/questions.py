"""An assignment's questions as a marker needs them: title, prompt, rubric and model answer."""

import difflib
import json
import re
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import sqlalchemy as sql
from nbgrader.preprocessors import ClearMarkScheme
from sqlalchemy.orm import Session

from autograder.assignments.assignment import open_assignment
from autograder.assignments.source import source_path
from autograder.course.folder import Course
from autograder.course.marks import graded_cells, question_name
from autograder.course.rubric_text import lines_in, notes_in
from autograder.course.rubrics import Line, Rubric
from autograder.feedback.answers import Cell
from autograder.grading.outcome import Outcome

# The one line of a question that has no rubric.
WHOLE = "is right and complete."
_CELLS_BESIDE = sql.text("""
    select assignment.name, cell.id, coalesce(graded.max_score, task.max_score)
    from base_cell given
    join notebook own on own.id = given.notebook_id
    join assignment on assignment.id = own.assignment_id
    join notebook on notebook.assignment_id = assignment.id
    join base_cell cell on cell.notebook_id = notebook.id
    left join grade_cells graded on graded.id = cell.id
    left join task_cells task on task.id = cell.id
    where given.id = :cell order by cell.id
""")


@dataclass(frozen=True)
class Question:
    # The gradebook's ids of the graded cell, and of the cell that holds its comments.
    id: str
    comment_cell: str | None
    assignment: str
    notebook: str
    cell: str
    # As `export` names it.
    name: str
    points: float
    title: str
    place: int = 0
    prompt: str = ""
    # The rubric or mark scheme as its author wrote it, and the points that it was written for.
    scheme: str = ""
    scheme_points: float = 0
    # The master's cell, where all students have the same model answer.
    model: Cell | None = None
    personal: bool = False
    # The text of the instructor's own cells, which are no part of an answer.
    given: frozenset[str] = frozenset()

    @property
    def written(self) -> bool:
        return self.comment_cell is not None

    @property
    def notes(self) -> str:
        """What the scheme says beside its lines."""
        return notes_in(self.scheme)

    def digest(self, outcome: Outcome | None) -> str:
        """The grader's digest of a student's answer. nbgrader's own grader leaves none."""
        return outcome.answers.get(self.notebook, {}).get(self.cell, "") if outcome else ""

    def share(self, value: float) -> float:
        return value / self.points if self.points else 0

    def differs_from(self, rubric: Rubric) -> bool:
        """Whether the scheme was edited since the rubric was made from it."""
        return self.scheme not in ("", rubric.source)

    def merged(self, rubric: Rubric) -> Rubric:
        """The scheme's lines, then those added at the desk. A line keeps its id if it is alike."""
        stated = lines_in(self.scheme)
        points = self.scheme_points or self.points
        stated = stated or [(WHOLE, points)]
        old = {line.origin: line.id for line in rubric.lines if line.origin}
        gone = [origin for origin in old if origin not in dict(stated)]
        lines = []
        for text, value in stated:
            near = [text] if text in old else difflib.get_close_matches(text, gone, n=1)
            kept = old.pop(near[0], None) if near else None
            gone = [origin for origin in gone if origin in old]
            lines.append(Line(kept or new_id(), text, value / points if points else 0, text))
        return Rubric((*lines, *(line for line in rubric.lines if not line.origin)), self.scheme)


def new_id() -> str:
    return uuid.uuid4().hex[:12]


def read_questions(course: Course, session: Session, name: str) -> list[Question]:
    """Every graded cell, in the order in which students meet them."""
    cells, assignment = graded_cells(session, name), open_assignment(course, name)
    if not cells:
        return []
    source = assignment.source
    exercises = {x.name: (n, x) for n, x in enumerate(source.exercises if source else (), 1)}
    masters = {path.stem: dict(_descriptions(course, path)) for path in course.masters(name)}
    questions = []
    for cell in cells:
        notebook = cell.notebook
        holders = {each.name: each.id for each in (*notebook.solution_cells, *notebook.task_cells)}
        label = question_name(cell)
        ids = cell.id, holders.get(cell.name), name, notebook.name, cell.name
        question = Question(*ids, label, cell.max_score, title=label)
        question = replace(question, **masters.get(notebook.name, {}).get(cell.name, {}))
        if cell.name in exercises and notebook.name == name:
            number, exercise = exercises[cell.name]
            question = replace(
                question,
                title=f"{number}. {exercise.title or cell.name}",
                place=number,
                prompt=exercise.shared,
                scheme=str(exercise.rubric),
                scheme_points=exercise.points,
                personal=True,
            )
        questions.append(question)
    return sorted(questions, key=lambda question: (question.notebook, question.place))


def edition_of(course: Course, session: Session, cell: str) -> tuple[str, object]:
    """The assignment that has this cell, and a value that changes whenever its questions do."""
    cells = session.execute(_CELLS_BESIDE, {"cell": cell}).all()
    if not cells:
        return "", None
    name = cells[0][0]
    files = [source_path(course, name), *course.folder("source", name).glob("*.ipynb")]
    return name, (cells, [file.stat().st_mtime_ns for file in files if file.is_file()])


def _descriptions(course: Course, master: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    cells = json.loads(master.read_bytes())["cells"]
    given = frozenset("".join(cell["source"]) for cell in cells)
    marks = ClearMarkScheme(config=course.config)
    begin, end = map(
        re.escape, (marks.begin_mark_scheme_delimeter, marks.end_mark_scheme_delimeter)
    )
    region = re.compile(rf"^[^\n]*{begin}[^\n]*\n(.*?)^[^\n]*{end}[^\n]*$", re.M | re.S)
    prompt = ""
    for place, cell in enumerate(cells):
        role, text = cell["metadata"].get("nbgrader", {}), "".join(cell["source"])
        scheme, text = "\n".join(region.findall(text)), region.sub("", text)
        fields = {"place": place, "scheme": scheme, "given": given}
        if role.get("task"):
            yield role["grade_id"], fields | {"prompt": text}
        elif role.get("grade"):
            model = cell | {"source": re.sub(r"(?m)^.*(BEGIN|END) SOLUTION.*\n?", "", text)}
            yield role["grade_id"], fields | {"prompt": prompt, "model": model}
        elif cell["cell_type"] == "markdown" and not role.get("solution"):
            prompt = text
