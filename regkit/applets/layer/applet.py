"""The widget: it keeps the state, draws when that changes, and obeys the browser's events."""

import inspect
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from anywidget import AnyWidget
from IPython.display import publish_display_data
from traitlets import Dict

from regkit.errors import InputError, RegkitError

from .controls import Control, Count, Slider, State, button
from .jupyter import leave_advice, stay_idle_during_drags
from .panel import Move, Panel
from .picture import FULL_WIDTH, Picture
from .still import still_picture
from .theme import widget_style

NARROWEST = 260


class Applet(AnyWidget):
    """Subclasses declare their state, and say what to show in `draw`."""

    heading = ""
    instruction = ""

    _esm = Path(__file__).with_name("applet.js").read_text(encoding="utf-8")
    _css = widget_style()
    # The only trait that the browser sees. Input comes back as messages, which are not echoed.
    _view = Dict().tag(sync=True)

    def __init_subclass__(cls) -> None:
        """Add the settings to a docstring that has examples and no parameters of its own."""
        summary, heading, examples = inspect.cleandoc(cls.__doc__ or "").partition("Examples\n")
        if examples and "Parameters\n" not in summary:
            settings = "".join(
                f"{name} : {state.wanted}\n    {state.label}. Default: {state.default_value!r}.\n"
                for name, state in _members(cls).items()
                if isinstance(state, State)
            )
            cls.__doc__ = f"{summary}Parameters\n----------\n{settings}\n{heading}{examples}"

    def __init__(self, **state: Any) -> None:
        # JupyterLab can be set to deliver input on a thread of its own, while a cell runs.
        self._lock = threading.RLock()
        self._depth, self._room, self._answered = 0, FULL_WIDTH, ""
        self.prepare()
        members = _members(type(self))
        self._state = {k: v for k, v in members.items() if isinstance(v, State)}
        buttons = [k for k, v in members.items() if hasattr(v, "button_label")]
        buttons.sort(key=lambda name: (name == "reset", name == "new_sample"))
        self._buttons = {name: members[name].button_label for name in buttons}
        self._assign(state)
        self._opening = self.state
        self._picture = self._compose(self._room)
        super().__init__(_view=self._describe())
        self.observe(self._state_changed, names=list(self._state))
        self.on_msg(self._receive)

    def prepare(self) -> None:
        """Work out, once, what does not depend on the state."""

    def draw(self, picture: Picture) -> None:
        raise NotImplementedError

    @property
    def state(self) -> dict[str, Any]:
        """Everything that can be set, by name."""
        return {name: getattr(self, name) for name in self._state}

    @property
    def numbers(self) -> dict[str, Any]:
        """The live numbers, unrounded."""
        return dict(self._picture.numbers)

    @property
    def sentence(self) -> str:
        """What the applet says about the present picture."""
        return self._picture.sentence

    def set(self, **state: Any) -> None:
        """Change several things and draw once. If one is refused, nothing changes."""
        with self._one_picture():
            before = self.state
            try:
                self._assign(state)
            except RegkitError:
                self._assign(before)
                raise

    def slide(self, name: str, value: float) -> None:
        """Move a slider as near to a value as it goes."""
        slider = self._state[name]
        assert isinstance(slider, Slider)
        setattr(self, name, slider.nearest(value))

    def mover(self, *names: str) -> Move:
        """What a drag does if its x is the value of the first slider, and its y of any second."""

        def move(x: float, y: float) -> None:
            for name, value in zip(names, (x, y), strict=False):
                self.slide(name, value)

        return move

    def grip(self, panel: Panel, name: str, y: float, label: str, **options: Any) -> None:
        """A `Panel.handle` at height `y` that drags this slider along the panel's x axis."""
        panel.handle(
            name, getattr(self, name), y, self.mover(name), label=label, along="x", **options
        )

    @button("Reset")
    def reset(self) -> None:
        """Go back to the opening state."""
        self.set(**self._opening)

    def to_svg(self) -> str:
        """The present picture as a self-contained SVG document."""
        with self._lock:
            picture = self._picture if self._room == FULL_WIDTH else self._compose(FULL_WIDTH)
            return still_picture(self.heading, picture, self._controls())

    def _repr_mimebundle_(self, **options: Any) -> tuple[dict, dict]:
        data, metadata = super()._repr_mimebundle_(**options) or ({}, {})
        return {**data, "image/svg+xml": self.to_svg()}, metadata

    def _ipython_display_(self) -> None:
        publish_display_data(*self._repr_mimebundle_())
        leave_advice()

    def __repr__(self) -> str:
        return f"Applet: {self.heading}. Run this cell to use it."

    def _assign(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            if name not in self._state:
                known = ", ".join(self._state)
                raise InputError(f"This applet has no setting {name!r}. It has: {known}.")
            setattr(self, name, value)

    def _compose(self, room: int) -> Picture:
        picture = Picture(room)
        with np.errstate(all="ignore"):
            try:
                self.draw(picture)
            except RegkitError as problem:
                picture.say(str(problem), warning=True)
            except (ArithmeticError, np.linalg.LinAlgError):
                picture.say("The numbers break down here. Move back, or reset.", warning=True)
        return picture

    def _controls(self) -> dict[str, dict[str, Any]]:
        return {
            name: {"label": control.label, **control.view(getattr(self, name))}
            for name, control in self._state.items()
            if isinstance(control, Control)
        }

    def _describe(self) -> dict[str, Any]:
        return {
            "heading": self.heading,
            "instruction": self.instruction,
            "controls": self._controls(),
            "buttons": self._buttons,
            "room": self._room,
            "answered": self._answered,
            **self._picture.view(),
        }

    @contextmanager
    def _one_picture(self) -> Iterator[None]:
        with self._lock:
            self._depth += 1
            try:
                yield
            finally:
                self._depth -= 1
                if not self._depth:
                    self._picture = self._compose(self._room)
                    self._view = self._describe()

    def _state_changed(self, change: object) -> None:
        with self._one_picture():
            pass

    def _receive(self, widget: object, message: dict[str, Any], buffers: object) -> None:
        stay_idle_during_drags()
        with self._one_picture():
            self._answered = message["id"]
            for count, event in enumerate(message["events"]):
                if count:  # what an event does may depend on the picture that the last one left
                    self._picture = self._compose(self._room)
                self._obey(event)

    def _obey(self, event: dict[str, Any]) -> None:
        kind, name = event["kind"], event["name"]
        if kind == "room":
            self._room = min(max(int(event["value"]), NARROWEST), FULL_WIDTH)
        elif kind == "set" and isinstance(control := self._state.get(name), Control):
            setattr(self, name, control.from_browser(event["value"]))
        elif kind == "button" and name in self._buttons:
            getattr(self, name)()
        elif spot := self._picture.spots.get(name):
            spot.act(event)


def _members(kind: type) -> dict[str, Any]:
    return {name: member for base in kind.__mro__[::-1] for name, member in vars(base).items()}


class Simulation(Applet):
    """An applet on simulated data. The same seed always gives the same picture."""

    seed = Count("Which random sample to draw")

    def rng(self) -> np.random.Generator:
        """A fresh generator, so that moving a slider keeps the same random draws."""
        return np.random.default_rng(self.seed)

    @button("New sample")
    def new_sample(self) -> None:
        """Simulate again."""
        self.seed += 1
