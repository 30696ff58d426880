"""A source without the exercises that an instructor skips, if nothing else rests on them."""

import ast
import re
from collections.abc import Collection, Iterator
from dataclasses import replace

from autograder.authoring.exercise import Exercise
from autograder.authoring.source import Prose, Source
from regkit.common.messages import suggestion
from regkit.errors import RegkitError
from regkit.sources.blocks import SourceError, Text
from regkit.sources.evaluating import QUOTED, parse_code

NUMBERED = re.compile(r"\b(?:[Ee]xercise|[Qq]uestion)\s(?:(\d+)\.)?(\d+)\b")


def without(source: Source, skipped: Collection[str]) -> Source:
    if not skipped:
        return source
    names = [exercise.name for exercise in source.exercises]
    if unknown := set(skipped) - set(names):
        raise RegkitError(
            f"course.toml skips {source.slug}/{min(unknown)}, but {source.slug} has no such "
            f"exercise. {suggestion(min(unknown), names)}"
        )
    _refuse_dependents(source, set(skipped))
    cells = tuple(c for c in source.cells if not (isinstance(c, Exercise) and c.name in skipped))
    rest, first = replace(source, cells=cells), min(map(names.index, skipped)) + 1
    for text in words(rest):
        for found in NUMBERED.finditer(text):
            if int(found[2]) >= first and source.slug.lstrip("0").startswith(found[1] or ""):
                raise SourceError(
                    source.path,
                    line_of(text, found.start()),
                    f"skipping {names[first - 1]} changes which one is {found[0]}. "
                    "Refer to it by its title instead",
                )
    return rest


def words(source: Source) -> Iterator[Text]:
    """All the prose that a reader can come to see."""
    for cell in source.cells:
        if isinstance(cell, Prose):
            yield cell.text
        elif isinstance(cell, Exercise):
            yield from _words(cell)


def line_of(text: Text, place: int) -> int:
    return text.line + text.count("\n", 0, place)


def _words(exercise: Exercise) -> list[Text]:
    model = [exercise.solution] if exercise.kind == "written" else []
    messages = [route.message for route in exercise.mistakes]
    notes = exercise.explanation, exercise.rubric, exercise.success
    return [exercise.prompt, *model, *notes, *exercise.hints, *messages]


def _refuse_dependents(source: Source, skipped: set[str]) -> None:
    gone, dependents = set[str](), list[tuple[Exercise, str]]()
    for exercise in source.exercises:
        if exercise.name not in skipped:
            if not (needed := gone & _uses(exercise, source)):
                continue
            dependents.append((exercise, min(needed)))
        if exercise.kind != "written":
            gone.add(exercise.name)
    if dependents:
        (first, answer), more = dependents[0], [f'"{source.slug}/{x.name}"' for x, _ in dependents]
        raise SourceError(
            source.path,
            first.line,
            f"{first.name} uses the answer to {answer}, which course.toml skips. "
            f"Keep {answer}, or also skip {', '.join(more)}",
        )


def _uses(exercise: Exercise, source: Source) -> set[str]:
    """The variables that it takes from before it, in its code or by name in its prompt."""
    used, own = set[str](), set[str]()
    codes = [exercise.solution, *(route.code for route in exercise.mistakes)]
    for code in codes if exercise.kind != "written" else ():
        for statement in parse_code(code, source.path).body:
            found = [node for node in ast.walk(statement) if isinstance(node, ast.Name)]
            used |= {node.id for node in found if isinstance(node.ctx, ast.Load)} - own
            own |= {node.id for node in found if isinstance(node.ctx, ast.Store)}
    quoted = " ".join(QUOTED.findall("\n".join(_words(exercise))))
    used |= set(re.findall(r"(?<![\w.\"'])\w+", quoted)) - own
    return used | set(re.findall(r"`(\w+)`", exercise.prompt))
