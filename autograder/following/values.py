"""Make a value that a solution can use out of a student's report, which is untrusted.

Nothing comes through but finite numbers. Each label is swapped for the author's own.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from autograder.authoring.exercise import Exercise
from autograder.following.substance import is_degenerate, is_measured
from regkit.checks.labels import canonical
from regkit.checks.report import Report
from regkit.sources.evaluating import Namespace

# A count or a power may be this many times the right one.
_MOST_TIMES = 10
_QUOTED = re.compile(r"""["'`]([\w .:()^*-]{1,40})["'`]""")


class Unusable(ValueError):
    """No later answer can be marked on this one."""


def require(condition: object) -> None:
    if not condition:
        raise Unusable


def number(reported: Report, key: Report) -> float:
    (value,) = _checked([reported["value"]], reported, key)
    return int(value) if key["whole"] and value.is_integer() else value


def array(reported: Report, key: Report, like: Any) -> Any:
    require(reported["shape"] == key["shape"] and len(reported["values"]) == len(key["values"]))
    values = np.array(_checked(reported["values"], reported, key))
    values = values[order(reported["labels"], key["labels"], len(values))]
    if isinstance(like, dict):
        return dict(zip(like, values.tolist(), strict=True))
    if isinstance(like, pd.Series):
        return pd.Series(values, like.index, name=like.name)
    values = values.reshape(np.shape(like))
    return values if isinstance(like, np.ndarray) else type(like)(values.tolist())


def order(labels: Any, wanted: Any, count: int) -> list[int]:
    """Where each of the key's rows is: by label if the labels are the same, else by position."""
    given, names = ([canonical(label) for label in side or ()] for side in (labels, wanted))
    by_label = names and sorted(given) == sorted(set(names))
    return [given.index(name) for name in names] if by_label else list(range(count))


def _checked(given: list[Any], reported: Report, key: Report) -> list[float]:
    values = [float(value) for value in given]
    require(np.isfinite(values).all() and not is_degenerate(reported, key))
    if not is_measured(key):
        largest = np.abs(np.array(key.get("values", key.get("value")), float)).max()
        require(np.abs(values).max() <= _MOST_TIMES * max(largest, 1))
    return values


def choice(reported: Report, exercise: Exercise, scope: Namespace) -> Any:
    return _labels(exercise, scope, [scope[exercise.name]])[canonical(reported["value"])]


def members(reported: Report, exercise: Exercise, scope: Namespace) -> set[Any]:
    like = scope[exercise.name]
    known = _labels(exercise, scope, like)
    by_name = all(isinstance(member, str) for member in like) and "names" in reported
    names = set(map(canonical, reported["names" if by_name else "members"]))
    chosen = {known[name] for name in names - ({"intercept"} - known.keys())}
    # A set of one guess, or of nearly all the cases, would settle the next question.
    require(2 * len(chosen & like) >= len(like) and len(chosen) <= 3 * len(like) + 3)
    return chosen


def _labels(exercise: Exercise, scope: Namespace, right: Iterable[Any]) -> dict[str, Any]:
    """The labels that are of a kind with the right ones, by their canonical spelling."""
    wanted, known = {canonical(str(label)) for label in right}, dict[str, Any]()
    # The author's own words may offer labels that no table holds.
    offered = _QUOTED.findall("\n".join([exercise.prompt, exercise.solution]))
    for pool in [exercise.options] if exercise.options else [offered, (True, False), *pools(scope)]:
        spelt = {canonical(str(label)): label for label in pool}
        if wanted <= spelt.keys():
            known |= spelt
    return known


def pools(scope: Namespace) -> Iterator[list[Any]]:
    """The collections of labels among some variables: names of rows and columns, and text."""
    for name, value in scope.items():
        if name.startswith("__"):
            continue
        if isinstance(value, pd.DataFrame):
            yield value.columns.tolist()
            yield from (c.unique().tolist() for _, c in value.items() if c.dtype.kind != "f")
        if isinstance(value, pd.DataFrame | pd.Series):
            yield value.index.tolist()
        if isinstance(value, list | tuple | set | dict | pd.Index | pd.Series):
            yield [item for item in value if isinstance(item, str)]
