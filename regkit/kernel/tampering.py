"""Undo, for the length of a test, the common ways of making an `assert` pass.

This runs in the student's process, so it raises the effort and guarantees nothing.
"""

import builtins
import contextlib
import copy
import sys
from collections.abc import Iterable, Iterator
from types import ModuleType
from typing import Any

from regkit.kernel.job import Guards

_ABSENT = object()
_PLAIN = {"builtins", "numpy", "pandas"}


class Originals:
    """What the tests rely on, as it was before the student's code could reach it."""

    def __init__(self, guards: Guards, namespace: dict[str, Any]) -> None:
        self._namespace = namespace
        self._imported: dict[str, Any] = dict.fromkeys(guards.builtins, _ABSENT)
        for statement in guards.imports:
            with contextlib.suppress(Exception):
                exec(statement, {}, self._imported)
        self._holders: list[Any] = [builtins]
        for chain in *guards.attributes, *self._imported:
            self._watch(*chain.split("."))
        self._given: dict[str, Any] = {}
        self._remember_holders()

    def remember(self, names: Iterable[str]) -> None:
        """Accept what a cell of the instructor's has just done."""
        self._remember_holders()
        for name in names:
            if name in self._namespace:
                self._given[name] = _keepsake(self._namespace[name])

    def mend_libraries(self) -> list[str]:
        mended = []
        for holder, attributes in self._attributes:
            now = holder.__dict__
            for name, original in attributes.items():
                if now.get(name) is not original:
                    _setattr(holder, name, original)
                    mended.append(f"{holder.__name__}.{name}")
        return mended

    @contextlib.contextmanager
    def in_force(self, used: set[str]) -> Iterator[list[str]]:
        """Give the names that a test uses their original values, and yield those changed."""
        space = self._namespace
        swapped = {}
        for name in used:
            if name in self._given and not _same(space.get(name, _ABSENT), self._given[name]):
                swapped[name] = _keepsake(self._given[name])
            elif name in self._imported and name in space:
                swapped[name] = self._imported[name]
        swapped = {n: value for n, value in swapped.items() if space.get(n, _ABSENT) is not value}
        theirs = {name: space.get(name, _ABSENT) for name in swapped}
        _assign(space, swapped)
        try:
            yield sorted(swapped)
        finally:
            _assign(space, {n: theirs[n] for n in swapped if space.get(n, _ABSENT) is swapped[n]})
            self.remember((used & self._given.keys()) - swapped.keys())

    def _watch(self, root: str, *attributes: str) -> None:
        holder = self._imported.get(root)
        while isinstance(holder, ModuleType | type):
            self._hold(holder)
            holder = getattr(holder, attributes[0], None) if attributes else None
            attributes = attributes[1:]
        # The module where a function finds its helpers: np.allclose calls its own module's isclose.
        home = getattr(getattr(holder, "__wrapped__", holder), "__globals__", {}).get("__name__")
        if home in sys.modules:
            self._hold(sys.modules[home])

    def _hold(self, holder: Any) -> None:
        # These two replace their own attributes.
        changing = holder is sys or holder.__name__.startswith("matplotlib")
        if not changing and holder not in self._holders:
            self._holders.append(holder)

    def _remember_holders(self) -> None:
        self._attributes = [
            (
                holder,
                {
                    name: value
                    for name, value in holder.__dict__.items()
                    if name[0] != "_" and (callable(value) or type(value) in (float, ModuleType))
                },
            )
            for holder in self._holders
        ]


_setattr = setattr


def _assign(space: dict[str, Any], values: dict[str, Any]) -> None:
    for name, value in values.items():
        if value is _ABSENT:
            space.pop(name, None)
        else:
            space[name] = value


def _keepsake(value: Any) -> Any:
    """A copy of plain data. Anything else is known by its identity."""
    if type(value).__module__.partition(".")[0] in _PLAIN:
        with contextlib.suppress(Exception):
            if _same(value, copied := copy.deepcopy(value)):
                return copied
    return value


def _same(now: Any, original: Any) -> bool:
    if now is original:
        return True
    if type(now) is not type(original):
        return False
    try:
        match type(original).__name__:
            case "DataFrame":
                # Adding a column is ordinary work.
                return bool(original.equals(now[original.columns]))
            case "Series":
                return bool(original.equals(now))
            case "ndarray":
                return original.shape == now.shape and original.tobytes() == now.tobytes()
        return bool(original == now)
    except Exception:
        return False
