"""How many digits a practice answer must keep, so that rounding lets no known wrong answer pass."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from autograder.authoring.exercise import Exercise
from autograder.authoring.variants import CONSTANT
from regkit.checks.closeness import close, first_digit
from regkit.checks.keys import Key
from regkit.checks.nearby import Nearby, numbers
from regkit.sources.blocks import SourceError

_ROUNDED = ("number", "array", "table")
_WORDS = {3: "three", 4: "four", 5: "five"}


def with_digits(key: Key, exercise: Exercise, path: Path) -> Key:
    """The key that asks for three significant digits, or more if a named mistake needs them."""
    if key.question.kind not in _ROUNDED or key.expected.get("whole"):
        return key
    for digits in _WORDS:
        relative = key.tolerance.relative
        # An author's own tolerance stays.
        relative = relative if relative > 5e-4 else 5 * 10.0 ** -max(digits + 1, 4)
        tight = replace(key, tolerance=replace(key.tolerance, relative=relative, digits=digits))
        passing = [x.name for x in key.mistakes if could_pass(numbers(x.expected), tight)]
        if not passing:
            return tight
    problem = (
        f"{passing[0]} would pass if it were rounded. Use other data, or a smaller :tolerance:"
    )
    raise SourceError(path, exercise.line, problem)


def with_nearby(key: Key, nearby: Nearby) -> Key:
    """Two digits pass too, where they tell the answer from every wrong route that we know."""
    key = replace(key, nearby=nearby)
    loose = replace(key, tolerance=replace(key.tolerance, digits=2))
    wrong = [numbers(mistake.expected) for mistake in key.mistakes]
    # A constant that is 1 more gives nearly the same result, but few learners make that slip.
    likely = [
        x for words, x in nearby.variants.items() if not re.search(f"{CONSTANT}|extra", words)
    ]
    wrong += [np.array(values) for results in likely for values in results]
    return (
        loose if key.tolerance.digits == 3 and not any(could_pass(x, loose) for x in wrong) else key
    )


def rule(key: Key | None) -> str:
    """What the prompt says of rounding, if the answer has digits to lose."""
    if not (key and (digits := key.tolerance.digits)):
        return ""
    wanted = numbers(key.expected)
    if np.allclose(wanted, _to_digits(wanted, 2), 1e-9, 0):
        return ""
    return f"\n\n*If you round your answer, keep at least {_WORDS[digits]} significant digits.*"


def could_pass(values: np.ndarray, key: Key) -> bool:
    wanted = numbers(key.expected)
    return any(
        close(x, wanted, key.tolerance) for x in _roundings(values, key.tolerance.digits or 3)
    )


def _roundings(values: np.ndarray, fewest: int) -> Iterator[np.ndarray]:
    yield from (_to_digits(values, digits) for digits in range(fewest, 7))
    # All to the same decimal place, if the largest keeps enough digits.
    first = int(first_digit(np.abs(values).max(initial=0) or 1)) + fewest - 1
    yield from (values.round(places) for places in range(first, first + 3))


def _to_digits(values: np.ndarray, digits: int) -> np.ndarray:
    return np.array([float(f"{x:.{digits}g}") for x in values])
