"""Recognise a wrong answer as another quantity of the problem, and say which.

The build lists these values for each practice exercise. Every sentence states an equality, so it
is true however the learner reached the value.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import permutations
from typing import Any

import numpy as np

from regkit.checks.closeness import Tolerance, first_digit, is_rounded, matches

DIGITS = 7
# Two values that agree so closely are one quantity, though libraries' fits differ a little.
EQUAL = 2e-6
# Where a quantity's words take its row label.
ROW = "§"
# The greatest chance that a number with so few digits would match by accident.
_CHANCE = 0.003
_ELSE = ". The question asks for something else."
_CHANGED = (
    "the result of the right calculation with one change: {}. Look there first, though another "
    "slip can give the same result."
)
_OF: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "minus": np.negative,
    "the square of": np.square,
    "the square root of": np.sqrt,
    "the exponential of": np.exp,
    "the log of": np.log,
    "1 minus": lambda x: 1 - x,
    "1 divided by": lambda x: 1 / x,
    "100 times": lambda x: 100 * x,
    "twice": lambda x: 2 * x,
    "half of": lambda x: x / 2,
}

# Values, after the words for them.
Known = list[tuple[str, Any]]


@dataclass(frozen=True)
class Nearby:
    # The results of the solution with one thing changed, by the words for that change.
    variants: dict[str, list[list[float]]] = field(default_factory=dict)
    # Single values, by their words and then their row label.
    quantities: dict[str, dict[str, float]] = field(default_factory=dict)

    def whole(self, given: np.ndarray) -> str:
        """What the answer as a whole is equal to."""
        known = (self._cells() if given.size == 1 else []) + [
            (_CHANGED.format(change), values)
            for change, results in self.variants.items()
            for values in results
            if len(values) == given.size
        ]
        return _equals("Your answer", given, known, plain=True)

    def derived(self, given: np.ndarray, mistakes: Known) -> str:
        """The same for values that are one more step away, such as the square of a nearby one."""
        if uncertainty(given).prod() > 1e-4:
            return ""
        known = (self._cells() if given.size == 1 else []) + [
            (f"a value that comes from a known mistake. About that value: {message}", values)
            for message, values in mistakes
            if values.size == given.size
        ]
        with np.errstate(all="ignore"):
            known = [(f"{of} {x}", f(np.array(v))) for x, v in known for of, f in _OF.items()]
        return _equals("Your answer", given, known + (self._pairs() if given.size == 1 else []))

    def parts(self, given: np.ndarray, wanted: np.ndarray, tolerance: Tolerance) -> str:
        """What the first wrong values among several are equal to."""
        if given.size != wanted.size or given.size == 1:
            return ""
        wrong, found = given[~matches(given, wanted, tolerance)], []
        for x in wrong[:3, None]:
            subject = f"Your value {x[0]:.5g}"
            found += [_equals(subject, x, self._cells()) or _equals(subject, x, self._pairs())]
        words = ". ".join(x.removesuffix(_ELSE) for x in found if x)
        return words and f"{words}{_ELSE} Wrong values: {wrong.size} of {given.size}."

    def _cells(self) -> Known:
        rows = self.quantities.items()
        return [(_named(what, row) + _ELSE, [x]) for what, xs in rows for row, x in xs.items()]

    def _pairs(self) -> Known:
        return [
            (f"{_named(what, a)}, {sign} {_named(what, b)}{_ELSE}", [value])
            for what, cells in self.quantities.items()
            for (a, x), (b, y) in permutations(cells.items(), 2)
            for sign, value in [("minus", x - y), ("plus", x + y)][: 1 + (a < b)]
            # A small part could not be told from nothing.
            if 1e-3 < abs(x / y) < 1e3
        ]


def _named(words: str, row: str) -> str:
    return words.replace(ROW, row).strip()


def numbers(reported: dict[str, Any]) -> np.ndarray:
    """The finite numbers in a number, array or table, or in what a function gave."""
    match reported["form"]:
        case "number":
            found = [reported["value"]]
        case "array":
            found = reported["values"]
        case "table":
            found = [cell for column in reported["numbers"].values() for cell in column]
        case _:
            found = [x for result in reported.get("results", ()) for x in numbers(result)]
    values = np.array(found, float)
    return values[np.isfinite(values)]


def uncertainty(given: np.ndarray) -> np.ndarray:
    """Half a unit in the last digit that the values have, as a share of the value."""
    size, share = np.maximum(np.abs(given), 1e-200), np.full(given.shape, EQUAL)
    for digits in range(DIGITS, 0, -1):
        places = first_digit(size) + digits - 1
        # Among longer values, 0.5 stands for 0.500.
        if is_rounded(size, size, places).all():
            share = 0.5001 / 10**places / size
    return np.maximum(share, EQUAL)


def _equals(subject: str, given: np.ndarray, known: Known, plain: bool = False) -> str:
    """`plain` is for a list so short that a round number in it is no accident."""
    if not (known and given.any()):
        return ""
    values, share = np.array([values for _, values in known]), uncertainty(given)
    with np.errstate(all="ignore"):
        gaps = np.abs(values - given) / np.maximum(np.abs(given), 1e-200)
    # A guess lies anywhere within a factor of about two, so it hits each value there this often.
    if (gaps < 0.7).all(axis=1).sum() * np.prod(share / 0.7) > _CHANCE:
        # A short number, such as 2.4, counts only if the quantity is exactly that too.
        share = np.where(np.prod(share) < 0.05 and plain, 1e-9, -1)
    hits = np.flatnonzero((gaps <= share).all(axis=1))
    # Two ways to one value are both true. Two values that both fit establish neither.
    alike = hits.size and np.allclose(values[hits], values[hits[0]], EQUAL, 0)
    return f"{subject} equals {known[hits[0]][0]}" if alike else ""
