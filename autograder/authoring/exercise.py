"""One exercise as its author wrote it."""

import ast
import keyword
import re
from dataclasses import dataclass, field
from pathlib import Path

from regkit.checks.closeness import Tolerance
from regkit.sources import blocks
from regkit.sources.blocks import Directive, Prompt, SourceError, Text, halves
from regkit.sources.evaluating import QUOTED, parse_code

_OPTIONS = ("title", "kind", "points", "section", "tolerance")
_PARTS = ("starter", "solution", "probe", "hint", "mistake", "success", "rubric")
_WANTED = {
    "solution": "(code that sets {}; for :kind: written, the model answer)",
    "success": "(a sentence on what the right answer means, shown to a student who gives it)",
}


@dataclass(frozen=True)
class WrongRoute:
    name: str
    code: Text
    message: Text
    credit: float


@dataclass(frozen=True)
class Exercise:
    name: str
    line: int
    title: str
    # All of its words.
    prompt: Text
    # In an assignment: what all students read, then the rest from the first thing that it quotes.
    shared: str
    own: Prompt = field(hash=False)
    # "written", or None when the solution's value decides.
    kind: str | None
    points: float
    section: str
    tolerance: Tolerance
    starter: str
    solution: Text
    explanation: Text
    rubric: Text
    hints: tuple[Text, ...]
    mistakes: tuple[WrongRoute, ...]
    probes: tuple[str, ...]
    success: Text

    @property
    def options(self) -> tuple[str, ...]:
        return tuple(re.findall(r"^- \(([a-z])\) ", self.prompt, flags=re.MULTILINE))


def read_exercise(block: Directive, path: Path) -> Exercise:
    def fail(problem: str, line: int = block.line) -> SourceError:
        return SourceError(path, line, problem)

    name, options = block.argument, block.options
    if not name.isidentifier() or keyword.iskeyword(name):
        raise fail("name the exercise after the variable that holds its answer")
    if unknown := options.keys() - set(_OPTIONS):
        raise fail(f"unknown option :{min(unknown)}:; the options are {', '.join(_OPTIONS)}")
    if options.get("kind") not in (None, "written"):
        raise fail("the only :kind: to state is written; the solution's value decides the others")
    points = options.get("points", 1)
    if not isinstance(points, int | float) or points <= 0:
        raise fail(":points: must be a positive number")

    prose, parts = [], {part: list[Directive]() for part in _PARTS}
    items = list(blocks.split_blocks(block.body, block.body.line, path))
    for item in items:
        if isinstance(item, Text):
            prose.append(item)
        elif item.name in parts:
            parts[item.name].append(item)
        elif item.name not in blocks.EXHIBITS:
            problem = f"{{{item.name}}} is no part of an exercise; use {', '.join(_PARTS)}"
            raise fail(problem, item.line)

    def only(part: str, required: bool = False) -> Text:
        if len(parts[part]) > 1:
            raise fail(f"a second {{{part}}} in one exercise; join them", parts[part][1].line)
        if required and not (parts[part] and parts[part][0].body):
            raise fail(
                f"the exercise {name} needs a {{{part}}}. Before its closing :::, add\n"
                f"```{{{part}}}\n{_WANTED[part].format(name)}\n```"
            )
        return parts[part][0].body if parts[part] else Text()

    if not prose:
        raise fail(f"the exercise {name} has no prompt. Write the question above its blocks")
    written = options.get("kind") == "written"
    worked = only("solution", required=True)
    solution, explanation = (worked, Text()) if written else halves(worked)
    mistakes = tuple(_wrong_route(part, path) for part in parts["mistake"])
    if len({mistake.name for mistake in mistakes}) < len(mistakes):
        raise fail("two mistakes have the same name; rename one")
    shared, own = _split(blocks.prompt_in(items, path))
    return Exercise(
        name=name,
        line=block.line,
        title=str(options.get("title", "")),
        prompt=Text("\n\n".join(prose), prose[0].line),
        shared=shared,
        own=own,
        kind=options.get("kind"),
        points=float(points),
        section=str(options.get("section", "")),
        tolerance=_tolerance(options.get("tolerance"), block, path),
        starter="" if written else str(only("starter")) or _starter(name, solution, path),
        solution=solution,
        explanation=explanation,
        rubric=only("rubric"),
        hints=tuple(part.body for part in parts["hint"]),
        mistakes=mistakes,
        probes=tuple(filter(str.strip, only("probe").splitlines())),
        success=only("success", required=not written),
    )


def heading(exercise: Exercise, label: str) -> str:
    return f"{label}: {exercise.title}" if exercise.title else label


def _split(prompt: Prompt) -> tuple[str, Prompt]:
    shared: list[str] = []
    for place, part in enumerate(prompt):
        if isinstance(part, Directive):
            return "\n\n".join(shared), prompt[place:]
        if quoted := QUOTED.search(part):
            before = part[: quoted.start()].rpartition("\n\n")[0]
            rest = Text(part[len(before) :], part.line + before.count("\n"))
            return "\n\n".join([*shared, before]).strip(), (rest, *prompt[place + 1 :])
        shared.append(part)
    return "\n\n".join(shared), ()


def _wrong_route(part: Directive, path: Path) -> WrongRoute:
    named = re.fullmatch(r"([\w-]+)(?:\s+(\d\d?)%)?", part.argument)
    code, message = halves(part.body)
    if not named or not message:
        problem = "a mistake needs a hyphenated name, then its code, a line of ---, and its message"
        raise SourceError(path, part.line, problem)
    return WrongRoute(named[1], code, message, int(named[2] or 0) / 100)


def _tolerance(stated: object, block: Directive, path: Path) -> Tolerance:
    if stated is None:
        return Tolerance()
    try:
        amount = float(str(stated).removesuffix("%"))
    except ValueError:
        raise SourceError(path, block.line, ":tolerance: is a number, or one with %") from None
    return Tolerance(amount / 100) if str(stated).endswith("%") else Tolerance(absolute=amount)


def _starter(name: str, solution: Text, path: Path) -> str:
    for node in parse_code(solution, path).body:
        if isinstance(node, ast.FunctionDef) and node.name == name:
            return f"def {name}({ast.unparse(node.args)}):\n    ..."
    return f"{name} = ..."
