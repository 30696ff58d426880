"""Run a deck's code among its chapter's variables, and give the screens that the room sees."""

import ast
import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from autograder.authoring.exercise import Exercise
from autograder.authoring.notebook import exercise_label
from autograder.authoring.running import among, unattended
from autograder.authoring.skipping import without
from autograder.authoring.source import Source, read_source
from autograder.course.syllabus import Syllabus
from autograder.editions.notebooks import with_data
from autograder.slides.chapter import (
    Step,
    exercise_named,
    needed,
    quoted,
    statements,
    steps_of,
    variables,
)
from autograder.slides.layout import Applet, Screen, arrange, refuse_crowding, resize
from autograder.slides.source import Part, Slide, read_deck
from autograder.slides.votes import Vote, from_bank, from_exercise
from regkit.applets.layer.applet import Applet as Widget
from regkit.bank.reading import FOLDER as BANK
from regkit.bank.reading import bank_files
from regkit.common.messages import suggestion
from regkit.errors import InputError
from regkit.sources.blocks import EXHIBITS, Directive, Prompt, SourceError, Text
from regkit.sources.evaluating import Namespace, blamed_on, close_figures, fill, parse_code, run
from regkit.sources.quoting import quote


def compose(path: Path, syllabus: Syllabus, figures: bool = True) -> list[Screen]:
    """Without `figures`, their code is run, and they are not drawn."""
    screens: list[Screen] = []
    for part in read_deck(path):
        with _at(path, part.line or 1):
            source = _source(part, path, syllabus)
            steps = steps_of(source, part.before)
        with unattended(), among(source.files):
            namespace = variables(source, needed(steps, _codes(part)))
            composer = _Composer(path, syllabus, source, steps, namespace, figures)
            for slide in part.slides:
                with _at(path, slide.line):
                    screens += composer.screens(slide)
    return screens


@contextlib.contextmanager
def _at(path: Path, line: int) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise SourceError(path, line, str(error)) from None


def _source(part: Part, path: Path, syllabus: Syllabus) -> Source:
    known = syllabus.readings()
    if found := known.get(part.chapter):
        return with_data(f"{found.parent.name}/{found.stem}", read_source(found), syllabus.course)
    if part.line:
        raise InputError(f"there is no chapter {part.chapter}. {suggestion(part.chapter, known)}")
    return Source(path, "", (), None)


def _codes(part: Part) -> Iterator[str]:
    for slide in part.slides:
        yield from quoted(slide.notes, slide.stumble)
        for block in slide.blocks:
            if isinstance(block, Text):
                yield from quoted(block)
            elif block.name == "vote":
                yield from quoted(block.body)
            else:
                yield from [block.body, *quoted(str(block.options.get("alt", "")))]


@dataclass
class _Composer:
    path: Path
    syllabus: Syllabus
    source: Source
    # The chapter's, and then those of the deck so far.
    steps: list[Step]
    namespace: Namespace
    figures: bool

    def screens(self, slide: Slide) -> list[Screen]:
        for cell in slide.named("code-cell"):
            run(cell.body, self.namespace, self.path)
            close_figures()
            self.steps += statements(cell.body, self.path)
        own = tuple(x for x in slide.blocks if isinstance(x, Text) or x.name in EXHIBITS)
        pieces = [self._linked(x) for x in self._pieces(slide, own, self.namespace, self.path)]
        notes = self._linked(fill(slide.notes, self.namespace, self.path))
        if slide.stumble:
            stumble = self._linked(fill(slide.stumble, self.namespace, self.path))
            notes += f"\n\n**Where students stumble.** {stumble}"
        screen = Screen(slide.title, *arrange(pieces), minutes=slide.minutes, notes=notes)
        for block in slide.named("vote"):
            if block.argument in self.syllabus.skipped_in(self.source.slug):
                return []
            vote = self._vote(block)
            if block.body:
                vote = replace(vote, explanation=fill(block.body, self.namespace, self.path))
            if "/" in block.argument or not any(isinstance(x, Text) for x in own):
                pieces += self._pieces(slide, vote.prompt, vote.namespace, vote.path)
            return _voting(screen, vote, *arrange(pieces))
        for block in slide.named("applet"):
            screen = replace(screen, kind="applet", applet=self._applet(block))
        if slide.opening and screen.kind == "text":
            screen = replace(screen, kind="opening")
        refuse_crowding(screen.words, screen.kind)
        return [screen]

    def _linked(self, text: str) -> str:
        """With each exercise that it names called as the students' notebook calls it."""

        def label(found: re.Match[str]) -> str:
            chapter, _, name = found[1].rpartition("/")
            source = _source(Part(chapter, 1), self.path, self.syllabus) if chapter else self.source
            exercise, skipped = exercise_named(source, name), self.syllabus.skipped_in(source.slug)
            if name in skipped:
                return "An exercise that this class skips"
            return exercise_label(without(source, skipped), exercise)

        return re.sub(r"\{exercise\}`([^`]+)`", label, text)

    def _pieces(self, slide: Slide, prompt: Prompt, namespace: Namespace, path: Path) -> list[str]:
        pieces, adjust = [], partial(resize, vote=bool(slide.named("vote")))
        for part in prompt:
            if isinstance(part, Directive) and part.name == "plot" and not self.figures:
                run(part.body, dict(namespace), path)
                close_figures()
            else:
                pieces.append(quote((part,), namespace, path, adjust=adjust))
        return pieces

    def _vote(self, block: Directive) -> Vote:
        with _at(self.path, block.line):
            if "/" in block.argument:
                bank = bank_files(self.syllabus.course.root / BANK)
                return from_bank(bank, block.argument, block.options.get("seed", 0))
            return from_exercise(self.source, block.argument, block.options.get("format"))

    def _applet(self, block: Directive) -> Applet:
        setup = []
        for step in needed(self.steps, [block.body]):
            if isinstance(step, Exercise):
                raise InputError(f"an applet cannot use the answer {step.name}; compute it here")
            setup.append(step.text)
        # Alone, as it will run in the room.
        namespace: Namespace = {}
        for text in setup:
            run(text, namespace, self.path)
        tree = parse_code(block.body, self.path)
        last = ast.unparse(tree.body.pop()) if tree.body else ""
        with blamed_on(self.path, block.body.line):
            exec(compile(tree, str(self.path), "exec"), namespace)
            shown = eval(last or "None", namespace)
        if not isinstance(shown, Widget):
            raise InputError("end an {applet} with an applet, such as rk.applets.leverage()")
        # The notebook is in slides/, and a chapter names its files from its own folder.
        move = f'import os\nos.chdir("../{self.source.path.parent.name}")'
        lines = [move if self.source.files else "", *setup, ast.unparse(tree), f"applet = {last}"]
        # Else it would come back as the last class saw it, with the answer showing.
        lines.append("display(applet)\napplet.reset()")
        return Applet("\n".join(filter(None, lines)), shown.to_svg(), shown.heading)


def _voting(screen: Screen, vote: Vote, kind: str, question: str, picture: str) -> list[Screen]:
    """The question, then its answer, then the mistake behind each other option."""
    lines = {x: f"**{x.upper()}** {' '.join(c.text.split())}" for x, c in vote.choices.items()}
    short = " rk-short" * (max(map(len, lines.values())) < 22)

    def listed(items: list[str], style: str) -> str:
        return f'<div class="rk-choices{style}">\n\n- ' + "\n- ".join(items) + "\n\n</div>"

    refuse_crowding("\n\n".join([question, *lines.values()]), "vote")
    wrong = {x: choice for x, choice in vote.choices.items() if choice.mistake}
    reasons = [f"{lines[x]} <small>{' '.join(c.message.split())}</small>" for x, c in wrong.items()]
    names = ", ".join(f"{x.upper()} is `{choice.mistake}`" for x, choice in wrong.items())
    kind += " rk-slide-vote"
    asked = f"{question}\n\n{listed(list(lines.values()), short)}"
    answer = f"{listed([lines[vote.key]], ' rk-right')}\n\n{vote.explanation}"
    notes = f"{screen.notes}\n\nThe answer is **{vote.key.upper()}**. The mistakes: {names}."
    return [
        replace(
            screen,
            title=f"Vote: {screen.title}",
            kind=kind,
            words=asked,
            picture=picture,
            notes=notes,
        ),
        Screen(f"The answer is {vote.key.upper()}", kind, answer, picture),
        Screen(
            "Why the other options are wrong", "text rk-slide-vote", listed(reasons, " rk-wrong")
        ),
    ]
