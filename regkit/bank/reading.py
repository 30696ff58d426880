"""A chapter's questions, as their author wrote them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from regkit.common.messages import suggestion
from regkit.common.resources import bundled
from regkit.errors import InputError
from regkit.sources.blocks import (
    EXHIBITS,
    Directive,
    Prompt,
    SourceError,
    Text,
    halves,
    prompt_in,
    read_text,
    split_blocks,
)
from regkit.sources.names import named, sources_in

FORMAT = 1
FOLDER = "bank"
KINDS = ("read", "flaw", "compute", "remedy")
_SETTINGS = ("title", "kind", "apart", "sorted")
# The blocks that give an option, each with the conditions that it may state.
_OPTIONS = {"right": {"when"}, "mistake": {"when"}, "option": {"when", "right"}}
_PARTS = ("draw", *EXHIBITS, *_OPTIONS, "solution")
_NAME = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")


@dataclass(frozen=True)
class Option:
    # The mistake that a learner makes in choosing it, when it is wrong.
    name: str
    text: Text
    message: Text
    # Python expressions: whether it may be offered in a draw, and whether it is right there.
    when: Text
    right: Text


@dataclass(frozen=True)
class BankQuestion:
    path: Path
    line: int
    name: str
    title: str
    kind: str
    # The code cells of the file, which all its questions share.
    setup: tuple[Text, ...]
    draw: Text
    prompt: Prompt
    options: tuple[Option, ...]
    solution: Text
    # How far a wrong number must be from the right one: an amount, or a share of the larger.
    apart: float
    relative: bool
    sorted: bool

    @property
    def chapter(self) -> str:
        return self.path.stem

    @property
    def label(self) -> str:
        return f"{self.chapter}/{self.name}"


def bank_files(*own: Path) -> dict[str, Path]:
    """Each chapter's file. One in a folder of the user's `own` replaces ours of that name."""
    return sources_in(bundled("course") / FOLDER, *own)


def select(files: dict[str, Path], names: Sequence[str]) -> list[BankQuestion]:
    """The questions of some chapters, or single ones such as 4/cooks. With no names, all."""
    if not files:
        raise InputError("This copy of the course has no bank of questions.")
    chosen: dict[str, BankQuestion] = {}
    for name in names or files:
        chapters, _, wanted = name.partition("/")
        covered = named(chapters, files, "The bank has no chapter {}")
        found = [question for chapter in covered for question in read_bank(files[chapter])]
        known = [question.name for question in found]
        if (wanted := wanted.strip()) and wanted not in known:
            raise InputError(f"The bank has no question {name!r}. {suggestion(wanted, known)}")
        chosen |= {q.label: q for q in found if wanted in ("", q.name)}
    return list(chosen.values())


def read_bank(path: Path) -> tuple[BankQuestion, ...]:
    return _parsed(read_text(path, FORMAT), path)


@lru_cache(maxsize=64)
def _parsed(text: str, path: Path) -> tuple[BankQuestion, ...]:
    blocks = [block for block in split_blocks(text, 1, path) if isinstance(block, Directive)]
    setup = tuple(block.body for block in blocks if block.name == "code-cell")
    questions: dict[str, BankQuestion] = {}
    for block in blocks:
        if block.name not in ("code-cell", "question"):
            problem = f"{{{block.name}}} must be inside a :::{{question}} block"
            raise SourceError(path, block.line, problem)
        if block.argument in questions:
            raise SourceError(path, block.line, f"a second question is named {block.argument}")
        if block.name == "question":
            questions[block.argument] = _question(block, setup, path)
    if not questions:
        raise SourceError(path, 1, "this file has no :::{question} block")
    return tuple(questions.values())


def _question(block: Directive, setup: tuple[Text, ...], path: Path) -> BankQuestion:
    def fail(problem: str, line: int = block.line) -> SourceError:
        return SourceError(path, line, problem)

    settings = block.options
    if not _NAME.fullmatch(block.argument):
        raise fail("name the question in small letters and hyphens, such as read-a-fan")
    if unknown := settings.keys() - set(_SETTINGS):
        raise fail(f"unknown option :{min(unknown)}:; the options are {', '.join(_SETTINGS)}")
    if not settings.get("title") or settings.get("kind") not in KINDS:
        raise fail(f"a question needs a :title:, and a :kind: out of {', '.join(KINDS)}")
    if not (apart := re.fullmatch(r"(\d*\.?\d+)(%?)", str(settings.get("apart", "10%")))):
        raise fail(":apart: is a number, or one with %")

    items = list(split_blocks(block.body, block.body.line, path))
    parts = [item for item in items if isinstance(item, Directive)]
    for part in parts:
        if part.name not in _PARTS:
            raise fail(
                f"{{{part.name}}} is no part of a question; use {', '.join(_PARTS)}", part.line
            )

    def only(name: str) -> Text:
        bodies = [part.body for part in parts if part.name == name and part.body]
        if len(bodies) != 1:
            raise fail(f"the question {block.argument} needs exactly one {{{name}}}")
        return bodies[0]

    if not (prompt := prompt_in(items, path)):
        raise fail(f"the question {block.argument} has no prompt")
    return BankQuestion(
        path=path,
        line=block.line,
        name=block.argument,
        title=str(settings["title"]),
        kind=settings["kind"],
        setup=setup,
        draw=only("draw"),
        prompt=prompt,
        options=tuple(_option(part, path) for part in parts if part.name in _OPTIONS),
        solution=only("solution"),
        apart=float(apart[1]) / (100 if apart[2] else 1),
        relative=bool(apart[2]),
        sorted=settings.get("sorted") is True,
    )


def _option(part: Directive, path: Path) -> Option:
    def condition(name: str, otherwise: bool) -> Text:
        return Text(str(part.options.get(name, otherwise)), part.line + 1)

    text, message = halves(part.body)
    always_right, problem = part.name == "right", ""
    if unknown := part.options.keys() - _OPTIONS[part.name]:
        problem = f"{{{part.name}}} takes no :{min(unknown)}:"
    elif always_right and (message or not text):
        problem = "{right} holds the option's text alone; explain it in the {solution}"
    elif not (always_right or (_NAME.fullmatch(part.argument) and text and message)):
        problem = "give the mistake a hyphenated name, then its text, a line of ---, and a message"
    elif part.name == "option" and "right" not in part.options:
        problem = "say when this option is right, as in :right: fault == 'curve'"
    if problem:
        raise SourceError(path, part.line, problem)
    return Option(
        part.argument, text, message, condition("when", True), condition("right", always_right)
    )
