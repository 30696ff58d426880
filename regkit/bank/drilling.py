"""Endless practice from the bank, by clicking or by plain calls."""

import re
from functools import cached_property
from typing import Any

import ipywidgets as widgets
from IPython.display import display

from regkit.bank.reading import FOLDER, bank_files, select
from regkit.bank.schedule import PREFIX, Schedule
from regkit.checks import progress
from regkit.checks.grade import Status
from regkit.checks.practice import LOOK, Note
from regkit.common.class_edition import ClassEdition
from regkit.common.resources import STATE_FOLDER, enclosing_workspace
from regkit.errors import InputError


def drill(*chapters: str | int) -> "Drill":
    """Practise on questions that have new numbers each time.

    Click an option, or call ``answer("b")`` and then ``next()``. The drill returns to the mistakes
    that you made, here or in a chapter, until you have avoided each one twice.

    Parameters
    ----------
    *chapters
        Names such as ``"04-leverage"``, numbers, or ranges such as ``"1-8"``. With none, all
        those of your course.

    Examples
    --------
    >>> import regkit as rk
    >>> practice = rk.drill("04-leverage")
    >>> practice  # doctest: +ELLIPSIS
    Question 1...(a) ...(d) ...
    >>> practice.answer("b")  # doctest: +SKIP
    >>> practice.next()  # doctest: +ELLIPSIS
    Question 2...
    """
    workspace = enclosing_workspace()
    files = bank_files(workspace / STATE_FOLDER / FOLDER) if workspace else bank_files()
    if workspace and (edition := ClassEdition.of_folder(workspace)):
        files = {name: path for name, path in files.items() if name in edition.chapters}
    questions = select(files, [str(chapter) for chapter in chapters])
    return Drill(Schedule(questions, progress.attempts(workspace) if workspace else ()))


class Drill:
    """One question at a time. Only the first answer to each is counted."""

    def __init__(self, schedule: Schedule) -> None:
        self._schedule = schedule
        self.asked = self.answered = self.right = 0
        self._ask()

    def answer(self, letter: str) -> None:
        """Choose an option, and see why it is right or wrong."""
        chosen = str(letter).strip("(). ").lower()
        if chosen not in self._drawn.choices:
            raise InputError(f'Answer with one letter from "a" to "d", not {letter!r}.')
        if not self._seen:
            # As after a restart, when the question on screen is that of an earlier drill.
            print("This question is new, so your answer was not counted. Read it, then answer.")
            display(self)
            return
        display(self._judge(chosen))
        self._refresh()

    def next(self) -> "Drill":
        """Go on to a new question."""
        self._ask()
        self._refresh()
        return self

    def _ask(self) -> None:
        self._drawn, again = self._schedule.next()
        self.asked += 1
        self._heading = f"Question {self.asked}"
        self._heading += ". This one returns to a mistake that you made." if again else ""
        self._verdict: Note | None = None
        self._chosen, self._seen = "", "_view" in vars(self)

    def _judge(self, letter: str) -> Note:
        drawn = self._drawn
        choice, key = drawn.choices[letter], drawn.key
        if self._verdict is None:
            avoided = [] if choice.mistake else sorted(drawn.mistakes)
            self._schedule.note(choice.mistake, avoided)
            label = PREFIX + drawn.question.label
            progress.note_attempt(label, letter == key, choice.mistake, avoided)
            self.answered += 1
            self.right += letter == key
        heading, color = LOOK[Status.MISTAKE if choice.mistake else Status.RIGHT]
        text = drawn.solution
        if choice.mistake:
            text = f"{choice.message}\n\n**The right answer is ({key}).** {text}"
        self._verdict, self._chosen = Note(heading, text, color), letter
        return self._verdict

    def __repr__(self) -> str:
        self._seen = True
        options = [f"({letter}) {choice.text}" for letter, choice in self._drawn.choices.items()]
        prompt = re.sub(r"&#(\d+);", lambda m: chr(int(m[1])), self._drawn.prompt(plots=False))
        return "\n".join([self._heading, "", prompt, "", *options])

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        return {**self._view.box._repr_mimebundle_(**options), "text/plain": repr(self)}

    @cached_property
    def _view(self) -> "_View":
        return _View(self)

    def _refresh(self) -> None:
        if "_view" in vars(self):
            self._view.show()


class _View:
    """Text goes through Output widgets, because only those show Markdown and mathematics."""

    def __init__(self, owner: Drill) -> None:
        self._drill, self._shown = owner, 0
        self._prompt, self._verdict, self._tally = _area(), _area(), widgets.Label()
        self._buttons, self._texts, rows = {}, {}, []
        for letter in owner._drawn.choices:
            layout = {"width": "4.5em", "flex": "none"}
            button = self._buttons[letter] = widgets.Button(description=letter, layout=layout)
            button.on_click(lambda _, letter=letter: self._choose(letter))
            self._texts[letter] = _area()
            rows.append(widgets.HBox([button, self._texts[letter]]))
        onward = widgets.Button(description="Next question", layout={"flex": "none"})
        onward.on_click(lambda _: owner.next())
        footer = widgets.HBox([onward, self._tally], layout={"margin": "8px 0 0"})
        self.box = widgets.VBox([self._prompt, *rows, self._verdict, footer])
        self.show()

    def show(self) -> None:
        owner = self._drill
        if self._shown != owner.asked:
            _write(self._prompt, f"**{owner._heading}**\n\n{owner._drawn.prompt()}")
            for letter, choice in owner._drawn.choices.items():
                _write(self._texts[letter], choice.text)
            self._shown = owner.asked
        for letter, button in self._buttons.items():
            sign = " ✓" if letter == owner._drawn.key else " ✗"
            button.description = f"({letter}){sign if letter == owner._chosen else ''}"
        _write(self._verdict, owner._verdict._repr_markdown_() if owner._verdict else "")
        self._tally.value = f"{owner.right} right out of {owner.answered}" * bool(owner.answered)

    def _choose(self, letter: str) -> None:
        self._drill._judge(letter)
        self.show()


def _area() -> widgets.Output:
    return widgets.Output(layout={"min_width": "0", "width": "100%"})


def _write(area: widgets.Output, markdown: str) -> None:
    output = {"output_type": "display_data", "data": {"text/markdown": markdown}, "metadata": {}}
    area.outputs = (output,) if markdown else ()
