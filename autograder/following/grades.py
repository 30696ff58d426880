"""Give each answer the better of its two grades: by the key, and on the student's own footing."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from autograder.authoring.solving import stranger
from autograder.authoring.source import Source
from autograder.following.capping import capped
from autograder.following.dependencies import behind
from autograder.following.footing import RECOGNISED, Reworked, departs, rework
from autograder.following.substance import is_measured
from autograder.wording import basis
from regkit.checks.grade import Grade, Status, form_problem, grade
from regkit.checks.keys import Key
from regkit.checks.labels import quoted
from regkit.checks.nearby import numbers
from regkit.checks.showing import as_text
from regkit.checks.slips import general_slip
from regkit.kernel.limits import Limits


@dataclass
class Grades:
    grades: dict[str, Grade]
    # For those that were marked on the student's footing, such as "your power of 0.5".
    given: dict[str, str] = field(default_factory=dict)
    # Why not all could be, as a phrase.
    stopped: str = ""


@dataclass(frozen=True)
class Answers:
    """One student's data, the reports of their answers, and the true keys."""

    source: Source
    packed: bytes
    reports: dict[str, Any]
    keys: dict[str, Key]
    limits: Limits = field(default_factory=Limits)

    def graded(self) -> Grades:
        true = {name: grade(self.reports[name], key) for name, key in self.keys.items()}
        wrong = [
            name
            for name, key in self.keys.items()
            if true[name].credit < 1 and true[name].status is not Status.FAULT
            if not form_problem(self.reports[name], key.question)
        ]
        result = Grades(dict(true))
        if not (wanted := self._affected(wrong)):
            return result
        personal = self._is_shared() or any(self._is_personal(x, true[x]) for x in true)
        reworked, result.stopped = self._rework(wanted, prove=not personal)
        personal = personal or any(item.personal for item in reworked)
        for item in reworked:
            name, given = item.name, self._phrase(item.given)
            key = replace(item.result, unearned=(*item.result.unearned, *self.keys[name].unearned))
            if not _is_better(followed := grade(self.reports[name], key), true[name]):
                continue
            if personal:
                result.grades[name], result.given[name] = _said(followed, given), given
            elif followed.status is Status.RIGHT:
                why = (
                    f" It follows from {given}. That earns marks only if some answer is shown "
                    "to come from your own data, and none is."
                )
                was = true[name]
                result.grades[name] = replace(
                    was, message=was.message + why, disclosure=was.disclosure + why
                )
        return result

    def guides(self, true: dict[str, str]) -> dict[str, str]:
        """The guides to the written answers, on the student's footing where they can be."""
        wanted = self._affected(true)
        reworked = {x.name: x for x in self._rework(wanted, prove=False)[0]} if wanted else {}
        guides = dict(true)
        for name, item in reworked.items():
            if item.result != true[name]:
                guides[name] = (
                    f"{item.result}\n\n*The numbers and names here are worked from "
                    f"{self._phrase(item.given, 'the student’s')}, not from the right answers. "
                    "The words around them may no longer hold.*"
                )
        return guides

    def _affected(self, names: Iterable[str]) -> list[str]:
        other = {name for name, key in self.keys.items() if departs(self.reports[name], key)}
        return [name for name in names if other & behind(self.source, [name])]

    def _rework(self, wanted: list[str], prove: bool) -> tuple[list[Reworked], str]:
        work = partial(rework, self.source, self.packed, self.reports, wanted, prove)
        return capped(work, self.limits)

    def _is_shared(self) -> bool:
        """Whether all students have the same keys, so that no answer can be told from a copy."""
        others = stranger(self.source)[0] if self.source.draw else self.keys
        return all(key.expected == others[name].expected for name, key in self.keys.items())

    def _is_personal(self, name: str, result: Grade) -> bool:
        """Whether the answer shows work on this student's data, which a classmate's cannot."""
        reported, key = self.reports[name], self.keys[name]
        if result.status not in (*RECOGNISED, Status.WRONG) or not is_measured(key.expected):
            return False
        if result.status is Status.WRONG:
            if key.question.kind not in ("number", "array"):
                return False
            given, wanted = numbers(reported), numbers(key.expected)
            with np.errstate(all="ignore"):
                return given.shape == wanted.shape and bool(
                    general_slip(given, wanted, key.tolerance)
                )
        other = stranger(self.source)[0][name]
        return is_measured(reported) and grade(key.expected, other).status is not Status.RIGHT

    def _phrase(self, names: list[str], whose: str = "your") -> str:
        parts = []
        for name in names:
            kind, text = self.keys[name].question.kind, as_text(self.reports[name])
            value = {"number": f" of {text}", "choice": f" of {quoted(text)}"}.get(kind, "")
            parts.append(f"{whose} {name}{value}")
        return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def _is_better(followed: Grade, true: Grade) -> bool:
    """Between equal marks, a named mistake says more."""
    return (followed.credit, bool(followed.mistake)) > (true.credit, bool(true.mistake))


def _said(followed: Grade, given: str) -> Grade:
    if followed.status is Status.RIGHT:
        words = f"Right, given {given}. No marks are lost twice."
        return Grade(Status.RIGHT, words, 1.0)
    lead = basis(given)
    return replace(followed, message=lead + followed.message, disclosure=lead + followed.disclosure)
