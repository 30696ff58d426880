"""Hold that a question of the bank has one clear right answer, draw after draw."""

import re
import warnings
from collections import Counter
from collections.abc import Iterator

import numpy as np

from autograder.authoring.running import unattended
from regkit.bank.drawing import Drawn, draw
from regkit.bank.reading import BankQuestion
from regkit.sources.blocks import SourceError

# Fewer draws say little about what is rare or usual.
ENOUGH = 100
_MOST_TRIES_A_DRAW = 10
_GIVEAWAY = 0.8
_NOT_A_NUMBER = re.compile(r"\b(nan|inf)\b|np\.(float|int|str_)|\{eval\}")


def check_question(question: BankQuestion, draws: int) -> list[str]:
    """Raise on a fault, and return advice. Figures are drawn for the first draw only."""
    rng, sample, prompts = np.random.default_rng(0), [], []
    with unattended(), warnings.catch_warnings(action="error"):
        for number in range(draws):
            sample.append(drawn := draw(question, rng))
            prompts.append(drawn.prompt(plots=False))
            if number == 0:
                drawn.prompt()
    for problem in _faults(question, sample, prompts):
        raise SourceError(question.path, question.line, f"{question.name}: {problem}")
    return list(_advice(sample)) if draws >= ENOUGH else []


def _faults(question: BankQuestion, sample: list[Drawn], prompts: list[str]) -> Iterator[str]:
    for drawn, prompt in zip(sample, prompts, strict=True):
        texts = [f"{choice.text} {choice.message}" for choice in drawn.choices.values()]
        if found := _NOT_A_NUMBER.search(" ".join([prompt, drawn.solution, *texts])):
            yield f"a draw prints {found[0]}"
    if len(sample) < ENOUGH:
        return
    rejections = Counter(reason for drawn in sample for reason in drawn.rejections)
    if rejections.total() > (_MOST_TRIES_A_DRAW - 1) * len(sample):
        yield f"over 90% of draws are rejected, often because {rejections.most_common(1)[0][0]}"
    answers = Counter(drawn.choices[drawn.key].text for drawn in sample)
    if answers.most_common(1)[0][1] > _GIVEAWAY * len(sample):
        yield "the right answer is nearly always the same, so it can be learnt by heart"
    offered = {mistake for drawn in sample for mistake in drawn.mistakes}
    if never := {option.name for option in question.options if option.message} - offered:
        yield f"{min(never)} is never offered: it is never wrong, or is too like another option"


def _advice(sample: list[Drawn]) -> Iterator[str]:
    """Ways to find the right option without reading the prompt."""
    tells = Counter[str]()
    for drawn in sample:
        right = drawn.choices[drawn.key].text
        wrong = [choice.text for choice in drawn.choices.values() if choice.mistake]
        tells["the longest"] += len(right) > max(map(len, wrong)) + 5
        numbers = [re.fullmatch(r"([−\d.]*\d)[^\d]*", text) for text in (right, *wrong)]
        if len(values := [float(n[1].replace("−", "-")) for n in numbers if n]) == len(numbers):
            tells[f"number {sorted(values).index(values[0]) + 1} in order of size"] += 1
    for tell, count in tells.items():
        if count > _GIVEAWAY * len(sample):
            yield f"the right option is {tell} in {count / len(sample):.0%} of draws"
