"""Which question a learner gets next: every other one returns to a mistake that they made."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from regkit.bank.drawing import Drawn, draw
from regkit.bank.reading import BankQuestion

# In the learner's log, this sets a drill's question apart from a chapter's exercise.
PREFIX = "drill/"
# One right answer can be a guess.
_TIMES_TO_AVOID = 2
_TRIES = 20


class Schedule:
    def __init__(self, questions: Sequence[BankQuestion], attempts: Iterable[dict[str, Any]]):
        self._questions, self._rng = questions, np.random.default_rng()
        # By mistake, how often the learner must still avoid it.
        self._open: dict[str, int] = {}
        # By label, the turn at which each question was last asked.
        self._asked: dict[str, int] = {}
        self._turn, self._returned = 0, False
        for attempt in attempts:
            self._note_asked(attempt["exercise"].removeprefix(PREFIX))
            self.note(str(attempt.get("mistake", "")), str(attempt.get("avoided", "")).split())

    def note(self, mistake: str, avoided: Iterable[str]) -> None:
        for name in self._open.keys() & avoided:
            self._open[name] -= 1
        if mistake:
            self._open[mistake] = _TIMES_TO_AVOID

    def next(self) -> tuple[Drawn, bool]:
        """A fresh draw, and whether it returns to an earlier mistake."""
        wanted = {name for name, left in self._open.items() if left > 0}
        shuffled = [self._questions[i] for i in self._rng.permutation(len(self._questions))]
        waiting = sorted(shuffled, key=lambda question: self._asked.get(question.label, -1))
        due = [
            question
            for question in waiting
            if any(option.name in wanted for option in question.options)
            # Not straight after its explanation.
            if self._asked.get(question.label) != self._turn and not self._returned
        ]
        question = (due or waiting)[0]
        for _ in range(_TRIES if due else 1):
            # In some draws the option that they chose is right, or is left out.
            if (drawn := draw(question, self._rng, wanted)).mistakes & wanted:
                break
        self._note_asked(question.label)
        self._returned = bool(drawn.mistakes & wanted)
        return drawn, self._returned

    def _note_asked(self, label: str) -> None:
        self._turn += 1
        self._asked[label] = self._turn
