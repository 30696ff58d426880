"""The learner's notebook for one practice source, and its keys."""

import ast
import re
import warnings
from dataclasses import dataclass
from typing import Any

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from autograder.authoring.digits import rule, with_digits, with_nearby
from autograder.authoring.exercise import Exercise, heading
from autograder.authoring.nearby import find_nearby
from autograder.authoring.running import among
from autograder.authoring.solving import copies, walk
from autograder.authoring.source import Code, Prose, Source
from regkit.assignment.protocol import ANSWER_SUFFIX, PROMPT_SUFFIX, UNWRITTEN
from regkit.checks.keys import Key
from regkit.checks.question import Question
from regkit.sources.blocks import SourceError
from regkit.sources.evaluating import Namespace, close_figures, fill, parse_code

FORMAT = 1
KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
_UNPREDICTED = "*Click here, press Enter, and type your prediction.*"
# JupyterLab reads the first entry, and the website the second.
_FOLD: dict[str, Any] = {"jupyter": {"source_hidden": True}, "tags": ["hide-input"]}


@dataclass(frozen=True)
class Built:
    notebook: str
    keys: dict[str, Key]


def build_notebook(source: Source, navigation: str = "", nearby: bool = True) -> Built:
    """Without `nearby` it is quicker, and only the keys differ."""
    _refuse_shared_names(source)
    namespace: Namespace = {}
    cells: list[NotebookNode] = []
    keys: dict[str, Key] = {}
    answers: Namespace = {}
    # The variables that the learner has, and those before the present cell.
    shown, before = dict[str, Any](), dict[str, Any]()
    asked: list[tuple[Exercise, Namespace]] = []
    # Ids count within a section, so an edit changes few of them.
    section, count = "top", 0
    with among(source.files), warnings.catch_warnings():
        warnings.simplefilter("error")
        for cell, key in walk(source, namespace, strict=True, answers=answers):
            if isinstance(cell, Exercise):
                if key:
                    keys[cell.name] = with_digits(key, cell, source.path)
                    earlier = {name: x for name, x in answers.items() if name != cell.name}
                    asked += [(cell, copies(shown | earlier))] if nearby else []
                cells += _exercise_cells(cell, keys.get(cell.name), source, namespace)
                continue
            made = {k: x for k, x in namespace.items() if k not in before or before[k] is not x}
            before |= made
            if isinstance(cell, Code) and cell.hidden:
                continue
            shown |= made
            if isinstance(cell, Prose) and (heading := re.match(r"## (.+)", cell.text)):
                section, count = re.sub(r"[^a-z0-9]+", "-", heading[1].lower())[:50].strip("-"), 0
            count += 1
            while any(made.id == f"{section}-{count}" for made in cells):
                count += 1
            if isinstance(cell, Prose):
                text = relink(fill(cell.text, namespace, source.path))
                cells.append(new_markdown_cell(text, id=f"{section}-{count}"))
            elif close_figures() and not cell.alt:
                raise SourceError(source.path, cell.line, "describe this cell's figure with :alt:")
            else:
                if cell.predicted:
                    cells.append(_prediction_cell(cells, f"{section}-{count}"))
                metadata = ({"alt": cell.alt} if cell.alt else {}) | (_FOLD if cell.folded else {})
                cells.append(
                    new_code_cell(str(cell.text), id=f"{section}-{count}", metadata=metadata)
                )
        # Last, since changed solutions may disturb what they share with the text.
        for cell, known in asked:
            key = keys[cell.name]
            keys[cell.name] = with_nearby(key, find_nearby(cell, key, known))
    if navigation:
        cells.append(new_markdown_cell(f"---\n\n{relink(navigation)}", id="navigation"))
    notebook = new_notebook(
        cells=cells, metadata={"kernelspec": KERNEL, "regkit": {"format": FORMAT}}
    )
    return Built(nbformat.writes(notebook) + "\n", keys)


def exercise_label(source: Source, exercise: Exercise) -> str:
    chapter = re.match(r"\d+", source.slug)
    number = source.exercises.index(exercise) + 1
    return f"Exercise {int(chapter[0])}.{number}" if chapter else f"Exercise {number}"


def present(exercise: Exercise, label: str, prompt: str) -> str:
    """An exercise's prompt under its heading."""
    return f"### {heading(exercise, label)}\n\n{prompt}"


def controls(question: Question | None) -> dict[str, Any]:
    """The metadata of an answer's cell by which the lab offers a text box, or letters to click."""
    if question is None:
        return {"regkit": {"blank": UNWRITTEN}}
    choice = {"options": "".join(question.options), "several": question.kind == "set"}
    return {"regkit": choice} if question.options else {}


def _prediction_cell(before: list[NotebookNode], about: str) -> NotebookNode:
    number = 1 + sum(cell.id.startswith("prediction-") for cell in before)
    metadata = {"regkit": {"blank": _UNPREDICTED, "predicts": about}}
    return new_markdown_cell(
        _UNPREDICTED, id=f"prediction-{number}{ANSWER_SUFFIX}", metadata=metadata
    )


def _exercise_cells(
    exercise: Exercise, key: Key | None, source: Source, namespace: Namespace
) -> list[NotebookNode]:
    name, label = exercise.name, exercise_label(source, exercise)
    prompt = present(exercise, label, relink(fill(exercise.prompt, namespace, source.path)))
    cells = [new_markdown_cell(prompt + rule(key), id=name + PROMPT_SUFFIX)]
    answer = {"id": name + ANSWER_SUFFIX, "metadata": controls(key.question if key else None)}
    if exercise.kind == "written":
        model = relink(fill(exercise.solution, namespace, source.path))
        folded = f"<details><summary>Compare with a model answer</summary>\n\n{model}\n\n</details>"
        return [
            *cells,
            new_markdown_cell(UNWRITTEN, **answer),
            new_markdown_cell(folded, id=f"{name}-model"),
        ]
    if len(exercise.hints) != 2:
        raise SourceError(source.path, exercise.line, "a practice exercise needs two {hint} blocks")
    check = f'rk.check("{source.slug}/{name}", {name})'
    return [*cells, new_code_cell(f"{exercise.starter}\n\n{check}", **answer)]


def relink(text: str) -> str:
    return re.sub(r"(\]\((?![a-z]+:)[^)\s]+)\.md(?=[)#])", r"\1.ipynb", text)


def _refuse_shared_names(source: Source) -> None:
    """A blank answer would overwrite a variable of the text, or the text a learner's answer."""
    answers = {exercise.name for exercise in source.exercises}
    for cell in source.cells:
        for node in ast.walk(parse_code(cell.text, source.path)) if isinstance(cell, Code) else ():
            if isinstance(node, ast.Name) and node.id in answers:
                raise SourceError(source.path, node.lineno, f"{node.id} is the name of an exercise")
