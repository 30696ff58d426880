"""Run just those statements of a chapter that a slide needs."""

import ast
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from autograder.authoring.exercise import Exercise
from autograder.authoring.solving import walk
from autograder.authoring.source import Code, Source
from regkit.common.messages import suggestion
from regkit.errors import InputError
from regkit.sources.blocks import Text
from regkit.sources.evaluating import QUOTED, Namespace, parse_code
from regkit.workspace.needs import makers, read_cells

Step = Code | Exercise
# Every deck has these, whatever its chapter imports.
IMPORTS = Text(
    "import matplotlib.pyplot as plt\nimport numpy as np\nimport pandas as pd\nimport regkit as rk",
    1,
)


def statements(code: Text, path: Path) -> Iterator[Code]:
    for node in parse_code(code, path).body:
        yield Code(Text(ast.unparse(node), node.lineno), node.lineno)


def exercise_named(source: Source, name: str) -> Exercise:
    known = {exercise.name: exercise for exercise in source.exercises}
    if name not in known:
        raise InputError(f"{source.slug} has no exercise {name}. {suggestion(name, known)}")
    return known[name]


def steps_of(source: Source, before: str = "") -> list[Step]:
    end = source.cells.index(exercise_named(source, before)) if before else None
    steps: list[Step] = list(statements(IMPORTS, source.path))
    for cell in source.cells[:end]:
        if isinstance(cell, Code):
            steps += statements(cell.text, source.path)
        elif isinstance(cell, Exercise) and cell.kind != "written":
            steps.append(cell)
    return steps


def quoted(*texts: str) -> list[str]:
    """The expressions that some texts quote, without their formats."""
    found = QUOTED.findall("\n".join(texts))
    return [f"({re.sub(r':[+,.0-9dfeg%]*$', '', expression)})" for expression in found]


def codes_of(exercise: Exercise) -> list[str]:
    texts = exercise.prompt, exercise.explanation, exercise.success, *exercise.hints
    solution = "\n".join([exercise.solution, *exercise.probes, *quoted(*texts)])
    return [solution, *("\n".join([r.code, *quoted(r.message)]) for r in exercise.mistakes)]


def needed(steps: Sequence[Step], codes: Iterable[str]) -> list[Step]:
    """The steps that some pieces of code rest on, in order."""
    texts = [step.text if isinstance(step, Code) else codes_of(step)[0] for step in steps]
    cells = read_cells((str(place), text) for place, text in enumerate([*texts, *codes]))
    for step, cell in zip(steps, cells, strict=False):
        if isinstance(step, Exercise):
            # A solution runs on copies, and leaves only its answer.
            cell.use.binds, cell.use.changes = {step.name}, set()
    waiting, chosen = list(range(len(steps), len(cells))), set[int]()
    while waiting:
        place = waiting.pop()
        above = cells[: min(place, len(steps))]
        found = {int(cell.id) for name in cells[place].use.reads for cell in makers(name, above)}
        waiting += found - chosen
        chosen |= found
    return [steps[place] for place in sorted(chosen)]


def variables(source: Source, steps: Sequence[Step]) -> Namespace:
    """What these steps of a chapter leave, with the right answers to its exercises."""
    namespace: Namespace = {}
    answers: Namespace = {}
    cells = [replace(x, mistakes=()) if isinstance(x, Exercise) else x for x in steps]
    for _ in walk(replace(source, cells=tuple(cells)), namespace, answers=answers):
        pass
    namespace.update(answers)
    return namespace
