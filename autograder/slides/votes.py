"""A question for the room, whose wrong options are an exercise's or the bank's named mistakes."""

import re
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from string import ascii_lowercase

import numpy as np

from autograder.authoring.solving import solved, with_mistake
from autograder.authoring.source import Source
from autograder.slides.chapter import codes_of, exercise_named, needed, steps_of, variables
from regkit.bank.drawing import Choice, draw
from regkit.bank.reading import select
from regkit.errors import InputError
from regkit.sources.blocks import Prompt, Text
from regkit.sources.evaluating import Namespace, fill

_OPTION = re.compile(r"^- \(([a-z])\) (.+(?:\n +\S.*)*)", re.MULTILINE)
_HOW_TO_ANSWER = re.compile(r"\bStore\s[^`]*`\w+`[^.]*\.")


@dataclass(frozen=True)
class Vote:
    prompt: Prompt
    # The variables that the prompt quotes, and the file that it is in.
    namespace: Namespace
    path: Path
    # By letter.
    choices: dict[str, Choice]
    key: str
    explanation: str


def from_bank(bank: dict[str, Path], name: str, seed: object) -> Vote:
    if not isinstance(seed, int) or seed < 0:
        raise InputError(":seed: is a whole number, such as 2")
    drawn = draw(question := select(bank, [name])[0], np.random.default_rng(seed))
    return Vote(
        question.prompt, drawn.namespace, question.path, drawn.choices, drawn.key, drawn.solution
    )


def from_exercise(source: Source, name: str, spec: object) -> Vote:
    """`spec` is the format of the options, if they are numbers."""
    exercise, path = exercise_named(source, name), source.path
    unfit = InputError(f"a vote needs one letter or one number as its answer, and {name} has none")
    if exercise.kind == "written":
        raise unfit
    namespace = variables(source, needed(steps_of(source, name), codes_of(exercise)))
    key, scope = solved(exercise, namespace, path)
    right, wrong = scope[name], []
    for route in exercise.mistakes:
        key, value = with_mistake(key, route, namespace, path, strict=True)
        wrong.append((value, key.mistakes[-1]))
    if exercise.options and key.question.kind == "choice":
        texts = dict(_OPTION.findall(fill(exercise.prompt, namespace, path)))
        choices = {letter: Choice(text) for letter, text in texts.items()}
        for letters, mistake in wrong:
            choices |= {x: Choice(texts[x], mistake.name, mistake.message) for x in letters}
    elif isinstance(right, Real):
        choices = _numbers([(right, "", ""), *((v, m.name, m.message) for v, m in wrong)], spec)
        right = next(letter for letter, choice in choices.items() if not choice.mistake)
    else:
        raise unfit
    prompt = Text(_HOW_TO_ANSWER.sub("", _OPTION.sub("", exercise.prompt)), exercise.prompt.line)
    explanation = fill(exercise.explanation, scope, path) or key.success
    return Vote((prompt,), namespace, path, choices, right, explanation)


def _numbers(options: list[tuple[Real, str, str]], spec: object) -> dict[str, Choice]:
    if not re.fullmatch(r",?\.\d[f%]", str(spec)):
        raise InputError("say how to show the numbers of this vote, as in :format: .2f")
    choices = [
        Choice(format(value, str(spec)).replace("-", "−"), name, message)
        for value, name, message in sorted(x for x in options if isinstance(x[0], Real))
    ]
    if len({choice.text for choice in choices}) < len(choices):
        raise InputError("two options look the same. Give :format: more decimals")
    return dict(zip(ascii_lowercase, choices, strict=False))
