"""An applet's state. Each is a trait; sliders, toggles and choices also appear as controls."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterable
from functools import cached_property
from numbers import Integral, Real
from typing import Any, NoReturn, TypeVar

import numpy as np
from traitlets import TraitType

from regkit.errors import InputError

from .svg import figures, fixed

T = TypeVar("T")
Method = TypeVar("Method", bound=Callable[..., None])


class State(TraitType[T, Any]):
    """State with no control of its own. Replace its value; never change it in place."""

    label = wanted = ""  # What it is and what it takes, for help and for errors.

    def refuse(self, value: Any, wanted: str = "") -> NoReturn:
        raise InputError(f"{self.name} must be {wanted or self.wanted}, not {value!r:.60}.")


class Count(State[int]):
    """A whole number from 0 to `most`."""

    def __init__(self, label: str, most: float = math.inf) -> None:
        super().__init__(0)
        self.label, self.most = label, most
        self.wanted = "a whole number from 0 " + ("up" if most == math.inf else f"to {most}")

    def validate(self, applet: Any, value: Any) -> int:
        if not isinstance(value, Integral) or not 0 <= int(value) <= self.most:
            self.refuse(value)
        return int(value)


class Values(State[np.ndarray]):
    """Finite numbers, as many as at first: the coordinates of points to drag, say."""

    def __init__(self) -> None:
        super().__init__(np.empty(0))

    def validate(self, applet: Any, value: Any) -> np.ndarray:
        size = len(applet._trait_values.get(self.name, ()))
        wanted = f"a sequence of {size or 'some'} finite numbers"
        try:
            values = np.array(value, dtype=float)
        except (TypeError, ValueError):
            self.refuse(value, wanted)
        if values.ndim != 1 or size not in (0, len(values)) or not np.isfinite(values).all():
            self.refuse(value, wanted)
        values.flags.writeable = False
        return values


class Control(State[T]):
    def view(self, value: T) -> dict[str, Any]:
        raise NotImplementedError

    def from_browser(self, position: Any) -> T:
        raise NotImplementedError


class Slider(Control[Any]):
    """A number in a range; an int if `step` is one. Without a step there are 100."""

    def __init__(
        self,
        label: str,
        default: float,
        low: float,
        high: float,
        step: float | None = None,
        *,
        log: bool = False,
        text: Callable[[Any], str] | None = None,
    ) -> None:
        super().__init__(default)
        self.label, self.low, self.high, self.step, self.log = label, low, high, step, log
        self.steps = max(round((high - low) / step), 1) if step and not log else 100
        decimals = len(f"{step:f}".rstrip("0").partition(".")[2]) if step else None
        self.text = text or (figures if decimals is None else lambda v: fixed(v, decimals))
        self.wanted = f"a {'whole ' * isinstance(step, int)}number from {low:g} to {high:g}"

    def validate(self, applet: Any, value: Any) -> float:
        whole = isinstance(self.step, int)
        fits = isinstance(value, Real) and self.low <= float(value) <= self.high
        if not fits or (whole and value % 1):
            self.refuse(value)
        return int(value) if whole else float(value)

    def nearest(self, value: float) -> Any:
        """The closest value that the slider can take."""
        if self.step:
            value = round(self.low + round((value - self.low) / self.step) * self.step, 10)
        return min(max(value, self.low), self.high)

    @cached_property
    def stops(self) -> list[Any]:
        """The values along the track. No two are equal, or an arrow key would stick there."""
        spaced = (np.geomspace if self.log else np.linspace)(self.low, self.high, self.steps + 1)
        return sorted({self.nearest(value) for value in spaced.tolist()})

    @cached_property
    def letters(self) -> int:
        """Room for the longest text, so that the controls hold still."""
        return max(len(self.text(value)) for value in self.stops)

    def from_browser(self, position: Any) -> Any:
        return self.stops[min(position, len(self.stops) - 1)]

    def view(self, value: Any) -> dict[str, Any]:
        stops = self.stops
        after = min(bisect_left(stops, value), len(stops) - 1)
        position = min(max(after - 1, 0), after, key=lambda i: abs(stops[i] - value))
        track = {"kind": "slider", "steps": len(stops) - 1, "letters": self.letters}
        return {**track, "value": position, "text": self.text(value)}


class Toggle(Control[bool]):
    wanted = "True or False"

    def __init__(self, label: str, default: bool = False) -> None:
        super().__init__(default)
        self.label = label

    def validate(self, applet: Any, value: Any) -> bool:
        if not isinstance(value, bool | np.bool_):
            self.refuse(value)
        return bool(value)

    def from_browser(self, position: Any) -> bool:
        return bool(position)

    def view(self, value: bool) -> dict[str, Any]:
        return {"kind": "toggle", "value": value}


class Choice(Control[Any]):
    """One of a few values: a list of them, or a dict from each value to its words."""

    def __init__(self, label: str, options: Iterable[Any], default: Any = None) -> None:
        self.label = label
        self.options = options if isinstance(options, dict) else {o: str(o) for o in options}
        self.wanted = "one of " + ", ".join(map(repr, self.options))
        super().__init__(next(iter(self.options)) if default is None else default)

    def validate(self, applet: Any, value: Any) -> Any:
        if not np.isscalar(value) or value not in self.options:
            self.refuse(value)
        return value

    def from_browser(self, position: Any) -> Any:
        return list(self.options)[position]

    def view(self, value: Any) -> dict[str, Any]:
        words = list(self.options.values())
        kind = "choice" if len(words) <= 6 and len("".join(words)) <= 60 else "menu"
        position = list(self.options).index(value)
        return {"kind": kind, "options": words, "value": position}


def button(label: str) -> Callable[[Method], Method]:
    """Show a method of an applet as a button."""

    def mark(method: Method) -> Method:
        method.__dict__["button_label"] = label
        return method

    return mark
