"""The grading scheme: how scores make the term's grade. It is the [grades] table of course.toml.

The arithmetic is in fractions, so that no letter depends on rounding.
"""

import math
from collections import Counter
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from autograder.course.folder import SETTINGS_FILE, Course
from regkit.common.messages import suggestion
from regkit.errors import RegkitError

EXAMPLE = """\
[grades]
letters = { A = 90, B = 80, C = 70, D = 60, F = 0 }

[grades.groups]
homework = { weight = 60, items = ["hw1", "hw2", "hw3"], drop_lowest = 1 }
exams = { weight = 40, items = ["midterm", "final"] }
"""
# An item's score and its points.
Score = tuple[Fraction, Fraction]


@dataclass(frozen=True)
class Group:
    name: str
    weight: Fraction
    items: list[str]
    drop_lowest: int = 0
    # Whether an item counts in proportion to its points. Otherwise all count equally.
    by_points: bool = False

    def share(self, scores: dict[str, Score]) -> tuple[Fraction, list[str]]:
        """The share of the group that was earned, and the items that were dropped.

        Those are dropped that leave the highest share. By points, they need not be the lowest.
        """
        if not self.by_points:
            scores = {item: (a / b, Fraction(1)) for item, (a, b) in scores.items()}
        count, share = max(len(scores) - self.drop_lowest, 1), None
        while True:
            # Keep what adds most above the share so far. The share rises until it is the best.
            gain = {item: a - (share or 0) * b for item, (a, b) in scores.items()}
            kept = sorted(scores, key=gain.__getitem__, reverse=True)[:count]
            earned, points = map(sum, zip(*map(scores.__getitem__, kept), strict=True))
            if (better := Fraction(earned) / points) == share:
                return better, [item for item in scores if item not in kept]
            share = better


@dataclass(frozen=True)
class Scheme:
    groups: list[Group]
    # The least per cent for each letter.
    letters: dict[str, Fraction]

    @classmethod
    def of(cls, course: Course) -> "Scheme":
        table = _table("grades", course.settings.get("grades"), ["groups", "letters"])
        groups = [_group(*entry) for entry in _table("grades.groups", table.get("groups")).items()]
        if (total := sum(group.weight for group in groups)) != 100:
            raise _fault(f"the weights add up to {float(total):g}, and must add up to 100")
        counts = Counter(item for group in groups for item in group.items)
        if twice := [item for item, count in counts.items() if count > 1]:
            raise _fault(f"{twice[0]} is listed twice")
        stated = _table("letters", table["letters"]) if "letters" in table else {}
        letters = {letter: _per_cent(letter, least) for letter, least in stated.items()}
        if letters and (min(letters.values()) > 0 or len(set(letters.values())) < len(letters)):
            raise _fault("each letter needs its own least per cent, and the lowest must be 0")
        return cls(groups, letters)

    def letter(self, per_cent: Fraction) -> str:
        reached = [(least, letter) for letter, least in self.letters.items() if per_cent >= least]
        return max(reached)[1] if reached else ""


def exact(number: float) -> Fraction:
    """The decimal that a float is shown as."""
    return Fraction(str(round(number, 6)))


def as_per_cent(share: Fraction) -> Fraction:
    """To two decimals, with a half rounded up. A letter follows from the figure that is shown."""
    return Fraction(math.floor(share * 10_000 + Fraction(1, 2)), 100)


def _group(name: str, stated: Any) -> Group:
    table = _table(name, stated, ["weight", "items", "drop_lowest", "by_points"])
    items, dropped = table.get("items"), table.get("drop_lowest", 0)
    if not (isinstance(items, list) and items and all(isinstance(item, str) for item in items)):
        raise _fault(f"{name} needs items, a list of names in quotes")
    if type(dropped) is not int or not 0 <= dropped < len(items):
        raise _fault(f"drop_lowest of {name} must be a whole number from 0 to {len(items) - 1}")
    if not isinstance(by_points := table.get("by_points", False), bool):
        raise _fault(f"by_points of {name} must be true or false")
    weight = _per_cent(f"the weight of {name}", table.get("weight"))
    return Group(name, weight, items, dropped, by_points)


def _table(name: str, stated: Any, known: list[str] | None = None) -> dict[str, Any]:
    if not (isinstance(stated, dict) and stated):
        raise _fault(f"{name} is missing, or is not a table")
    for key in stated.keys() - set(known or stated):
        raise _fault(f"{name} has no setting {key}. {suggestion(key, known or ())[:-1]}")
    return stated


def _per_cent(name: str, stated: Any) -> Fraction:
    if type(stated) not in (int, float) or not 0 <= stated <= 100:
        raise _fault(f"{name} must be a number from 0 to 100")
    return exact(stated)


def _fault(what: str) -> RegkitError:
    return RegkitError(f"In {SETTINGS_FILE}, {what}. Write the scheme like this:\n\n{EXAMPLE}")
