"""A panel: marks, and the places in it that answer to the pointer and the keyboard."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from . import svg
from .axis import Axis
from .frame import Frame
from .marks import Marks

Move = Callable[[float, float], None]
KEY_STEP = 5  # pixels


@dataclass(frozen=True)
class Spot:
    """Something to drag or click: where the browser puts it, and what Python then does."""

    view: dict[str, Any]
    act: Callable[[dict[str, Any]], object]


class Panel(Marks):
    def __init__(
        self, x: Axis, y: Axis, frame: Frame, legend: dict[str, str], description: str
    ) -> None:
        super().__init__(x, y, frame, legend)
        self.description = description
        self.spots: dict[str, Spot] = {}

    def handle(
        self,
        name: str,
        x: float,
        y: float,
        on_drag: Move,
        *,
        label: str,
        along: str = "xy",
        tone: str | None = "orange",
        step: float | None = None,
    ) -> None:
        """A point to drag or move with the arrow keys; `on_drag(x, y)` gets data units.

        `tone=None` draws no knob. `step` is an arrow key's move in data units.
        """
        f = self.frame
        u = min(max(float(self.across(x)), f.left), f.right)
        v = min(max(float(self.down(y)), f.top), f.bottom)
        if u != u or v != v:
            return

        def act(event: dict[str, Any]) -> None:
            if event["kind"] == "drag":
                to = self._data_at(event["x"], event["y"])
            elif step is None:
                to = self._data_at(u + event["x"] * KEY_STEP, v + event["y"] * KEY_STEP)
            else:
                to = self._data_at(
                    float(self.across(x + event["x"] * step)),
                    float(self.down(y - event["y"] * step)),
                )
            on_drag(to[0] if "x" in along else x, to[1] if "y" in along else y)

        if tone:
            at = f"M{u:.1f} {v:.1f}"
            halo = svg.filled(at + svg.symbol("circle", 12), tone, 0.2)
            knob = svg.filled(at + svg.symbol("circle", 6), f"{tone} rk-knob", 1)
            self.add(halo + knob, clip=False)
            self.beyond(x, y, "ink")
        where = ", ".join(svg.figures(value) for key, value in (("x", x), ("y", y)) if key in along)
        box = [round(u, 1), round(v, 1), 0, 0]
        view = {"kind": "handle", "box": box, "along": along, "label": f"{label}, at {where}"}
        self.spots[name] = Spot(view, act)

    def surface(self, name: str, on_drag: Move, on_press: Move | None = None) -> None:
        """Let a drag start anywhere. Offer the same move by a handle or slider, for keyboards."""

        def act(event: dict[str, Any]) -> None:
            move = on_press if on_press and event["kind"] == "press" else on_drag
            move(*self._data_at(event["x"], event["y"]))

        f = self.frame
        box = [f.left, f.top, f.right - f.left, f.bottom - f.top]
        self.spots[name] = Spot({"kind": "surface", "box": box}, act)

    def target(
        self,
        name: str,
        x0: float,
        y0: float,
        x1: float,
        y1: float,
        on_click: Callable[[], object],
        *,
        label: str,
        pressed: bool,
    ) -> None:
        """An unpainted rectangle that is a button. `pressed` tells screen readers its state."""
        left, right = sorted(round(float(self.across(x)), 1) for x in (x0, x1))
        top, bottom = sorted(round(float(self.down(y)), 1) for y in (y0, y1))
        box = [left, top, right - left, bottom - top]
        view = {"kind": "target", "box": box, "label": label, "pressed": bool(pressed)}
        self.spots[name] = Spot(view, lambda event: on_click())

    def _data_at(self, u: float, v: float) -> tuple[float, float]:
        f = self.frame
        return (
            self.x.value_at((u - f.left) / (f.right - f.left)),
            self.y.value_at((f.bottom - v) / (f.bottom - f.top)),
        )

    def view(self) -> dict[str, Any]:
        return {
            "size": [self.frame.width, self.frame.height],
            "label": self.description,
            "frame": self.frame.drawing,
            "marks": self.drawing(),
            "spots": {name: spot.view for name, spot in self.spots.items()},
        }
