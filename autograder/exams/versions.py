"""Versions of one exam: the same questions and the same traps, with other numbers."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import cycle

import numpy as np

from autograder.assignments.source import derived
from autograder.authoring.running import unattended
from autograder.course.folder import Course
from autograder.exams.printing import Item, Paper
from regkit.bank.drawing import Drawn, draw
from regkit.bank.reading import BankQuestion

_TRIES = 60


def generator(course: Course, *parts: str) -> np.random.Generator:
    """Random numbers that nobody can repeat without the course's secret."""
    return np.random.default_rng(int.from_bytes(derived(course, "exam", *parts)))


def choose(bank: Sequence[BankQuestion], count: int, rng: np.random.Generator) -> list[str]:
    """The labels of questions, spread evenly over the chapters and then over the kinds."""
    left = [bank[i] for i in rng.permutation(len(bank))]
    chosen, kinds = set[str](), Counter[str]()
    for chapter in cycle(dict.fromkeys(question.chapter for question in left)):
        if len(chosen) == min(count, len(bank)):
            break
        if offered := [q for q in left if q.chapter == chapter and q.label not in chosen]:
            question = min(offered, key=lambda question: kinds[question.kind])
            chosen.add(question.label)
            kinds[question.kind] += 1
    return [question.label for question in bank if question.label in chosen]


def digest(questions: Sequence[BankQuestion]) -> str:
    texts = [
        path.read_text(encoding="utf-8-sig") for path in dict.fromkeys(q.path for q in questions)
    ]
    return hashlib.sha256("".join(texts).encode()).hexdigest()


def versions(
    course: Course, name: str, questions: Sequence[BankQuestion], letters: Sequence[str]
) -> Iterator[Paper]:
    with unattended():
        models = [draw(q, generator(course, name, q.label)) for q in questions]
        for letter in letters:
            rngs = (generator(course, name, question.label, letter) for question in questions)
            items = [Item.of(drawn) for drawn in map(_like, models, rngs)]
            yield Paper(name, f"Version {letter}", items)


def _like(model: Drawn, rng: np.random.Generator) -> Drawn:
    """A new draw with the model's situation and mistakes, or else the nearest that was found."""

    def likeness(drawn: Drawn) -> tuple[bool, int]:
        return drawn.situation == model.situation, len(drawn.mistakes & model.mistakes)

    tried = [draw(model.question, rng, model.mistakes)]
    while likeness(tried[-1]) < likeness(model) and len(tried) < _TRIES:
        tried.append(draw(model.question, rng, model.mistakes))
    return max(tried, key=likeness)
