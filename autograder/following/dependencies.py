"""Which earlier answers each exercise reads."""

import ast
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from autograder.authoring.source import Source
from regkit.sources.evaluating import QUOTED


@lru_cache(maxsize=16)
def reads(source: Source) -> dict[str, list[str]]:
    """By exercise, the answers that its solution names. For a written one, its {eval}s count."""
    found: dict[str, list[str]] = {}
    earlier: list[str] = []
    for exercise in source.exercises:
        if exercise.kind == "written":
            quoted = QUOTED.findall(exercise.solution + exercise.rubric)
            names = set(re.findall(r"\w+", " ".join(quoted)))
        else:
            names = set(_names(exercise.solution))
        found[exercise.name] = [name for name in earlier if name in names]
        earlier += [exercise.name] * (exercise.kind != "written")
    return found


def behind(source: Source, names: Iterable[str]) -> set[str]:
    """The answers that these exercises rest on, directly or through others."""
    wanted, found = set(names), set[str]()
    for name, earlier in reversed(reads(source).items()):
        if name in wanted or name in found:
            found.update(earlier)
    return found


def _names(code: str) -> Iterator[str]:
    for node in ast.walk(ast.parse(code)):
        match node:
            case ast.Name(id=name, ctx=ast.Load()):
                yield name
            # A formula and a query can name a variable too.
            case ast.Constant(value=str() as text) if "~" in text or "@" in text:
                yield from re.findall(r"\w+", text)
