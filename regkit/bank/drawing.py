"""One draw of a question: fresh data, one right option, and named mistakes well apart from it."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from string import ascii_lowercase

import numpy as np

from regkit.bank.reading import BankQuestion, Option
from regkit.sources.blocks import SourceError, Text
from regkit.sources.evaluating import Namespace, blamed_on, fill, run
from regkit.sources.quoting import quote

OPTIONS = 4
_MOST_TRIES = 300
_NUMBER = re.compile(r"[−-]?\d+(?:,\d{3})*(?:\.\d+)?(?:e[+−-]\d+)?")


class _Rejected(BaseException):
    """This draw would make an unclear question. No Exception, since it is no fault of the code."""


@dataclass(frozen=True)
class Choice:
    text: str
    # Empty for the right one.
    mistake: str = ""
    message: str = ""


@dataclass(frozen=True)
class Drawn:
    question: BankQuestion
    # By letter.
    choices: dict[str, Choice]
    solution: str
    # Which of the author's options is the right one.
    situation: Option
    # Why each earlier try was rejected.
    rejections: tuple[str, ...]
    namespace: Namespace

    @property
    def key(self) -> str:
        return next(letter for letter, choice in self.choices.items() if not choice.mistake)

    @property
    def mistakes(self) -> set[str]:
        return {choice.mistake for choice in self.choices.values() if choice.mistake}

    def prompt(self, plots: bool = True) -> str:
        return quote(self.question.prompt, self.namespace, self.question.path, plots)


def draw(question: BankQuestion, rng: np.random.Generator, wanted: Collection[str] = ()) -> Drawn:
    """Where more mistakes apply than there is room for, the `wanted` ones come first."""
    path, rejections = question.path, list[str]()
    for _ in range(_MOST_TRIES):
        namespace = _shared(question.setup, path) | {"rng": rng}
        try:
            run(question.draw, namespace, path)
            # All else must show the same draw, each time that it is shown.
            del namespace["rng"]
            right, choices = _choices(question, namespace, rng, wanted)
        except _Rejected as rejection:
            rejections.append(str(rejection))
            continue
        lettered = dict(zip(ascii_lowercase, choices, strict=False))
        solution = fill(question.solution, namespace, path)
        return Drawn(question, lettered, solution, right, tuple(rejections), namespace)
    problem = f"{_MOST_TRIES} draws in a row were rejected, the last because {rejections[-1]}"
    raise SourceError(path, question.line, problem)


def _require(condition: object) -> None:
    if not condition:
        raise _Rejected("a require(...) failed")


@lru_cache(maxsize=64)
def _shared(setup: tuple[Text, ...], path: Path) -> Namespace:
    namespace: Namespace = {"require": _require}
    for code in setup:
        run(code, namespace, path)
    return namespace


def _choices(
    question: BankQuestion, namespace: Namespace, rng: np.random.Generator, wanted: Collection[str]
) -> tuple[Option, list[Choice]]:
    path = question.path

    def holds(condition: Text) -> bool:
        with blamed_on(path, condition.line):
            return bool(eval(condition, namespace))

    def printed(option: Option) -> str:
        return " ".join(fill(option.text, namespace, path).split())

    offered = [option for option in question.options if holds(option.when)]
    right = [option for option in offered if holds(option.right)]
    wrong = [option for option in offered if not holds(option.right)]
    if len(right) != 1 or len(wrong) < OPTIONS - 1:
        problem = (
            f"a draw has {len(right)} right options and {len(wrong)} wrong ones; "
            f"each needs exactly 1 and at least {OPTIONS - 1}"
        )
        raise SourceError(path, question.line, problem)
    choices, clash = [Choice(printed(right[0]))], ""
    shuffled = [wrong[i] for i in rng.permutation(len(wrong))]
    for option in sorted(shuffled, key=lambda option: option.name not in wanted):
        text = printed(option)
        if any(text == choice.text for choice in choices) or _near(text, choices[0].text, question):
            clash = f"{option.name} ({text}) is too like another option; see :apart:"
        elif len(choices) < OPTIONS:
            choices.append(Choice(text, option.name, fill(option.message, namespace, path)))
    if len(choices) < OPTIONS:
        raise _Rejected(clash)
    if question.sorted:
        return right[0], sorted(choices, key=lambda choice: _words_and_numbers(choice.text))
    return right[0], [choices[i] for i in rng.permutation(OPTIONS)]


def _words_and_numbers(text: str) -> tuple[list[str], list[float]]:
    numbers = [float(n.replace("−", "-").replace(",", "")) for n in _NUMBER.findall(text)]
    return _NUMBER.split(text), numbers


def _near(one: str, other: str, question: BankQuestion) -> bool:
    """Whether two options have the same words, and numbers that rounding could confuse."""
    (words, numbers), (other_words, others) = map(_words_and_numbers, (one, other))
    if words != other_words:
        return False
    for a, b, digits in zip(numbers, others, _NUMBER.findall(other), strict=True):
        gap = question.apart * (max(abs(a), abs(b)) if question.relative else 1)
        if last := re.fullmatch(r".*\.(\d+)", digits):
            # 0.02 and 0.03 can be roundings of one number.
            gap = max(gap, 2 * 10.0 ** -len(last[1]))
        if a != b and abs(a - b) >= gap * (1 - 1e-9):
            return False
    return True
