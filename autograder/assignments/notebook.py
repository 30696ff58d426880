"""The notebook of a personal assignment. It holds no solution, so no step can leak one from it."""

import hashlib
import json
from typing import Any

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from autograder.authoring.exercise import Exercise
from autograder.authoring.notebook import KERNEL, controls, present
from autograder.authoring.source import Code, Prose, Source
from regkit.assignment.protocol import (
    ANSWER_SUFFIX,
    DATA_CELL,
    ID_CELL,
    PROMPT_SUFFIX,
    QUESTION_SUFFIX,
    SHARED_DATA,
    UNWRITTEN,
)
from regkit.checks.question import Question

FORMAT = 1
_ID_CODE = """\
# Type your id between the quotes. On the class's own server, leave it empty.
student_id = \"\""""
_HANDING_IN = """\
## Hand it in

Press **Hand in**. It saves this notebook, runs it afresh as the grader will, and lists what would
fail. It does not say whether an answer is right. Then it hands the notebook in and gives a receipt.
If your class uses a web site for this, it makes the file that you must upload there.

If you see no such button, save the notebook and run `regkit submit` in a terminal in this folder.
The cell below only checks the saved notebook, and hands nothing in."""


def layout(source: Source) -> str:
    """A digest of what the grader takes from the notebook: code cells, questions and points."""
    parts: list[object] = [
        cell.text if isinstance(cell, Code) else (cell.name, cell.kind, cell.points, cell.probes)
        for cell in source.cells
        if isinstance(cell, Exercise) or (isinstance(cell, Code) and not cell.hidden)
    ]
    parts += [exercise.name + QUESTION_SUFFIX for exercise in source.exercises if exercise.own]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def placeholder(name: str) -> NotebookNode:
    """Stands in source/ until the first release, so that formgrader lists the assignment."""
    words = f"Edit `assignments/{name}.md`. This notebook is made from it at each release."
    return new_notebook(cells=[new_markdown_cell(words, id="about")], metadata=_metadata())


def build_master(source: Source, questions: dict[str, Question], tables: list[str]) -> NotebookNode:
    cells: list[NotebookNode] = []
    for cell in source.cells:
        if isinstance(cell, Exercise):
            cells += _exercise(cell, source.exercises.index(cell) + 1, questions.get(cell.name))
        elif isinstance(cell, Prose):
            cells.append(_cell("markdown", f"text-{len(cells)}", cell.text))
        elif not cell.hidden:
            cells.append(_cell("code", f"code-{len(cells)}", cell.text))
            cells[-1].metadata.update({"alt": cell.alt} if cell.alt else {})

    call = "rk.my_data(student_id)" if tables else SHARED_DATA
    loading = ["import regkit as rk", "", f"my_tables = {call}"]
    loading += [f'{table} = my_tables["{table}"]' for table in tables]
    cells[1:1] = [
        # Not an nbgrader cell, so that the deadline can move without touching the gradebook.
        new_markdown_cell(id="the-terms", metadata={"editable": False}),
        *([_cell("code", ID_CELL, _ID_CODE, solution=True)] if tables else []),
        _cell("code", DATA_CELL, "\n".join(loading)),
    ]
    cells += [_cell("markdown", "handing-in", _HANDING_IN)]
    cells += [_cell("code", "the-rehearsal", "rk.rehearse()")]
    kinds = {name: question.kind for name, question in questions.items()}
    metadata = _metadata(assignment=source.path.stem, layout=layout(source), kinds=kinds)
    return new_notebook(cells=cells, metadata=metadata)


def state_terms(notebook: NotebookNode, deadline: str) -> None:
    total = sum(cell.metadata.get("nbgrader", {}).get("points", 0) for cell in notebook.cells)
    due = f" **Due {deadline}.**" if deadline else ""
    (terms,) = (cell for cell in notebook.cells if cell.id == "the-terms")
    terms.source = f"**{total:g} points.**{due} Replace each `...` with your work."


def _metadata(**facts: Any) -> dict[str, Any]:
    return {"kernelspec": KERNEL, "regkit": {"format": FORMAT, "personal": True, **facts}}


def _exercise(exercise: Exercise, number: int, question: Question | None) -> list[NotebookNode]:
    name, points = exercise.name, exercise.points
    heading, _, prompt = present(exercise, f"Question {number}", exercise.shared).partition("\n")
    worth = f"{points:g} point{'' if points == 1 else 's'}"
    asked = [_cell("markdown", name + PROMPT_SUFFIX, f"{heading} ({worth})\n{prompt}")]
    if exercise.own:
        code = f'rk.my_question("{name}")  # Run this to see the question for your own data.'
        asked.append(_cell("code", name + QUESTION_SUFFIX, code))
    if question is None:
        answer = _cell("markdown", name, UNWRITTEN, solution=True, points=points)
    else:
        answer = _cell("code", name + ANSWER_SUFFIX, exercise.starter, solution=True)
    answer.metadata.update(controls(question))
    if question is None:
        return [*asked, answer]
    arguments = [json.dumps(name, ensure_ascii=False), json.dumps(question.kind)]
    arguments += [f"probes={list(question.probes)!r}"] if question.probes else []
    arguments += [f'options="{"".join(question.options)}"'] if question.options else []
    return [
        *asked,
        answer,
        _cell("code", name, f"rk.record({', '.join(arguments)})", points=points),
    ]


def _cell(
    kind: str, grade_id: str, text: str, solution: bool = False, points: float | None = None
) -> NotebookNode:
    nbgrader = {
        "schema_version": 3,
        "grade_id": grade_id,
        "grade": points is not None,
        "solution": solution,
        "locked": not solution,
        "task": False,
        **({} if points is None else {"points": points}),
    }
    make = new_code_cell if kind == "code" else new_markdown_cell
    return make(str(text), id=grade_id[:64], metadata={"nbgrader": nbgrader})
