"""A chapter, case or assignment: one MyST file, read into cells and exercises."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from autograder.authoring.exercise import Exercise, read_exercise
from regkit.sources.blocks import Directive, SourceError, Text, read_text, split_blocks

_TAGS = ("remove-cell", "draw", "predict", "hide-input")


@dataclass(frozen=True)
class Prose:
    text: Text
    line: int


@dataclass(frozen=True)
class Code:
    text: Text
    line: int
    # Run by the build alone, to compute what the prose quotes and assert what it claims.
    hidden: bool = False
    alt: str = ""
    # The text above asks the learner what this cell will show.
    predicted: bool = False
    # The learner runs it, but sees its code only on a click, because it answers an exercise.
    folded: bool = False


@dataclass(frozen=True)
class Source:
    path: Path
    title: str
    cells: tuple[Prose | Code | Exercise, ...]
    draw: Code | None
    # What the student has beside the notebook, by relative path. The code sees these and no others.
    files: Mapping[str, bytes] = field(default_factory=dict, hash=False)

    @property
    def slug(self) -> str:
        return self.path.stem

    @property
    def exercises(self) -> list[Exercise]:
        return [cell for cell in self.cells if isinstance(cell, Exercise)]


def read_source(path: Path) -> Source:
    cells: list[Prose | Code | Exercise] = []
    draw = None
    for block in split_blocks(read_text(path), 1, path):
        if isinstance(block, Text):
            cells.append(Prose(block, block.line))
        elif block.name == "exercise":
            cells.append(read_exercise(block, path))
        elif block.name != "code-cell":
            problem = f"JupyterLab cannot show {{{block.name}}} here; use Markdown or <details>"
            raise SourceError(path, block.line, problem)
        elif "draw" in _tags(block, path):
            if draw:
                problem = f"a second draw cell. Join it to the one at line {draw.line}"
                raise SourceError(path, block.line, problem)
            draw = Code(block.body, block.line, hidden=True)
        else:
            tags, alt = _tags(block, path), str(block.options.get("alt", ""))
            hidden, folded = "remove-cell" in tags, "hide-input" in tags
            cells.append(Code(block.body, block.line, hidden, alt, "predict" in tags, folded))

    opening = cells[0].text if cells and isinstance(cells[0], Prose) else ""
    if not (title := re.match(r"# (.+)", opening)):
        raise SourceError(path, 1, "begin with a title, such as '# Leverage'")
    source = Source(path, title[1], tuple(cells), draw)
    first_use: dict[str, int] = {}
    for exercise in source.exercises:
        if (line := first_use.setdefault(exercise.name, exercise.line)) != exercise.line:
            problem = f"{exercise.name} is also the exercise at line {line}; rename one"
            raise SourceError(path, exercise.line, problem)
    return source


def own_files(path: Path) -> Path:
    """Where a course keeps the other files of the assignment at assignments/NAME.md."""
    return path.resolve().parent.parent / "source" / path.stem


def _tags(block: Directive, path: Path) -> list[str]:
    tags = block.options.get("tags", [])
    if {*block.options} - {"tags", "alt"} or not isinstance(tags, list) or {*tags} - {*_TAGS}:
        problem = f"a code cell takes :alt:, and :tags: [...] of {', '.join(_TAGS)}"
        raise SourceError(path, block.line, problem)
    return tags
