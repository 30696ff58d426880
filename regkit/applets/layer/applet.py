"""The widget: it keeps the state, draws when that changes, and obeys the browser's events."""

import inspect
import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from anywidget import AnyWidget
from IPython.display import publish_display_data
from ipywidgets import Widget
from traitlets import Unicode

from regkit.errors import InputError, RegkitError

from .controls import Control, Count, Slider, State, button
from .jupyter import has_kernel, present_place, show_still, stay_idle_during_drags
from .memory import Memory
from .panel import Move, Panel
from .picture import Picture, Room
from .still import still_picture
from .theme import widget_style

NARROWEST = 240
SCRIPT = Path(__file__).with_name("script")


class Line(Widget):
    """Carries views to the browser, and input back as messages.

    It is a plain widget because anywidget drops every message to a widget whose script took
    over two seconds to load, as it does when the page is busy.
    """

    view = Unicode().tag(sync=True)


class Applet(AnyWidget):
    """Subclasses declare their state, and say what to show in `draw`."""

    heading = ""
    instruction = ""

    _esm = "\n".join(path.read_text(encoding="utf-8") for path in sorted(SCRIPT.glob("*.js")))
    _css = widget_style()
    _line_id = Unicode().tag(sync=True)
    # Those with input that is not stored yet.
    _unsaved: ClassVar[list["Applet"]] = []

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
        self._depth, self._room, self._answered = 0, Room(), ""
        self._memory: Memory | None = None
        self._shown, self._note = False, ""
        self.prepare()
        members = _members(type(self))
        self._state = {k: v for k, v in members.items() if isinstance(v, State)}
        buttons = [k for k, v in members.items() if hasattr(v, "button_label")]
        buttons.sort(key=lambda name: (name == "reset", name == "new_sample"))
        self._buttons = {name: members[name].button_label for name in buttons}
        self._assign(state)
        self._opening = self.state
        self._picture = self._compose(self._room)
        self._line = Line(view=json.dumps(self._view))
        super().__init__(_line_id=self._line.model_id)
        self.observe(self._state_changed, names=list(self._state))
        self._line.on_msg(self._receive)

    def prepare(self) -> None:
        """Work out, once, what does not depend on the state."""

    def draw(self, picture: Picture) -> None:
        raise NotImplementedError

    def identity(self) -> list[Any]:
        """The learner's data, as arrays. A stored state is used only with the same data."""
        return []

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
        self._note = ""
        self.set(**self._opening)
        if not self._depth:  # called by code; the button's work is stored when the browser rests
            self._store()

    def close(self) -> None:
        if hasattr(self, "_line"):
            self._line.close()
        super().close()

    def to_svg(self) -> str:
        """The present picture as a self-contained SVG document."""
        with self._lock:
            picture = self._picture if self._room == Room() else self._compose(Room())
            return still_picture(self.heading, picture, self._controls())

    def _repr_mimebundle_(self, **options: Any) -> tuple[dict, dict]:
        data, metadata = super()._repr_mimebundle_(**options) or ({}, {})
        return {**data, "image/svg+xml": self.to_svg()}, metadata

    def _ipython_display_(self) -> None:
        if not has_kernel():
            return publish_display_data(*self._repr_mimebundle_())
        if not self._shown:
            self._shown = True
            self._recall()
        publish_display_data(*super()._repr_mimebundle_() or ({},))
        show_still(self._line_id, self.to_svg(), self.heading)

    def _recall(self) -> None:
        """Only an applet that is shown has a memory, so one that code alone uses never varies."""
        while self._unsaved:
            self._unsaved[0]._store()
        if not (place := present_place()):
            return
        self._memory = Memory(place, type(self).__name__, self.identity(), self.state)
        with self._one_picture():
            try:
                if state := self._memory.recall():
                    self.set(**state)
                    self._note = "This is as you left it. Reset starts again."
            except (RegkitError, OSError):
                self._note = "What you did here before could not be read."

    def _store(self) -> None:
        if self in self._unsaved:
            self._unsaved.remove(self)
        if self._memory:
            self._memory.keep(self.state)
        if self._shown:
            show_still(self._line_id, self.to_svg(), self.heading, update=True)

    def __repr__(self) -> str:
        return f"Applet: {self.heading}. Run this cell to use it."

    def _assign(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            if name not in self._state:
                known = ", ".join(self._state)
                raise InputError(f"This applet has no setting {name!r}. It has: {known}.")
            setattr(self, name, value)

    def _compose(self, room: Room) -> Picture:
        # How far to squeeze is known only after drawing, but seldom differs from the last time.
        last = getattr(self, "_picture", None)
        picture = self._drawn(Picture(room, last.squeeze_for(room) if last else 1))
        squeeze = picture.squeeze_for(room)
        return picture if squeeze == picture.squeeze else self._drawn(Picture(room, squeeze))

    def _drawn(self, picture: Picture) -> Picture:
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

    @property
    def _view(self) -> dict[str, Any]:
        return {
            "heading": self.heading,
            "instruction": self.instruction,
            "note": self._note,
            "controls": self._controls(),
            "buttons": self._buttons,
            "room": [self._room.width, self._room.height],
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
                    self._line.view = json.dumps(self._view, ensure_ascii=False)

    def _state_changed(self, change: object) -> None:
        with self._one_picture():
            pass

    def _receive(self, widget: object, message: dict[str, Any], buffers: object) -> None:
        stay_idle_during_drags()
        if message.get("resting"):
            if self in self._unsaved:
                self._store()
            return
        with self._one_picture():
            self._answered = message["id"]
            for count, event in enumerate(message["events"]):
                if count:  # what an event does may depend on the picture that the last one left
                    self._picture = self._compose(self._room)
                self._obey(event)

    def _obey(self, event: dict[str, Any]) -> None:
        kind, name = event["kind"], event["name"]
        if kind == "room":
            self._room = Room(max(int(event["value"]), NARROWEST), event.get("height"))
            return
        if self not in self._unsaved:
            self._unsaved.append(self)
        if kind == "set" and isinstance(control := self._state.get(name), Control):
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
