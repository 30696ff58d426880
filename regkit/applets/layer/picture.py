"""One moment of an applet: its panels, legend, numbers and sentence."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from . import svg
from .axis import Axis
from .frame import frame_for
from .panel import Panel, Spot

FULL_WIDTH = 780
STACKED = 500  # In less room than this, as on a phone, panels go one under another.
TIGHTEST = 0.6  # the share of its height that a panel always keeps
BLANK = Axis(0, 1, ticks=())
Block = tuple[float, float, str]  # width, height, drawing


@dataclass(frozen=True)
class Room:
    """The pixels that the browser has for the panels."""

    width: int = FULL_WIDTH
    height: int | None = None


class Picture:
    """Panels are declared for `FULL_WIDTH`, and drawn to fit the room. Text keeps its size."""

    def __init__(self, room: Room | None = None, squeeze: float = 1) -> None:
        self.columns: list[list[Panel]] = []
        self.legend: dict[str, str] = {}
        self.numbers: dict[str, Any] = {}
        self.readouts: list[list[str]] = []
        self.sentence = ""
        self.warning = False
        self.squeeze = squeeze
        self._width = room.width if room else FULL_WIDTH
        self._declared: list[tuple[int, int]] = []  # each column's width and height
        self._tightest = TIGHTEST

    def panel(
        self,
        x: Axis = BLANK,
        y: Axis = BLANK,
        title: str = "",
        *,
        width: int = 390,
        height: int = 320,
        least: int = 0,
        below: bool = False,
        description: str = "",
    ) -> Panel:
        """Add a panel beside the last one, or `below` it and as wide. Rows wrap at 780 pixels.

        In a small window it gets smaller, but never less than `least` pixels high.
        """
        width, above = self._declared.pop() if below else (width, 0)
        self._declared.append((width, above + height))
        self._tightest = min(max(self._tightest, least / height), 1)
        if self._width >= STACKED:
            width = width * self._width // FULL_WIDTH
        else:
            width = self._width if width > FULL_WIDTH / 4 else self._width // 2
        frame = frame_for(x, y, title, width, int(height * self.squeeze))
        axes = f"{y.label} against {x.label}" if x.label and y.label else x.label or y.label
        spoken = description or ": ".join(filter(None, [title, axes]))
        panel = Panel(x, y, frame, self.legend, spoken)
        if not below:
            self.columns.append([])
        self.columns[-1].append(panel)
        return panel

    def squeeze_for(self, room: Room) -> float:
        """The share of their declared heights at which these panels fit the room."""
        if room.height is None or room.width < STACKED or not self._declared:
            return 1
        tall, _ = flow((width, height, "") for width, height in self._declared)
        return min(max(room.height / tall, self._tightest), 1)

    def number(
        self,
        name: str,
        value: Any,
        label: str,
        *,
        decimals: int | None = None,
        text: str | None = None,
        tone: str = "ink",
    ) -> None:
        """Show a live number (or word), which is also `applet.numbers[name]`."""
        if isinstance(value, str):
            shown = value
        elif isinstance(value, Integral):
            value = int(value)
            shown = svg.fixed(value, 0)
        else:
            value = float(value)
            shown = svg.figures(value) if decimals is None else svg.fixed(value, decimals)
        self.numbers[name] = value
        self.readouts.append([label, shown if text is None else text, tone])

    def count(self, name: str, value: int, total: int, label: str, tone: str = "ink") -> None:
        self.number(name, value, label, text=f"{value} of {total}", tone=tone)

    def p_value(self, name: str, value: float, label: str = "p-value") -> None:
        self.number(name, value, label, decimals=3, text="< 0.001" if value < 0.001 else None)

    def say(self, sentence: str, warning: bool = False) -> None:
        """The sentence under the picture: what to see now, or why there is nothing to see."""
        self.sentence, self.warning = sentence, bool(warning)

    @property
    def panels(self) -> list[Panel]:
        return [panel for column in self.columns for panel in column]

    @property
    def spots(self) -> dict[str, Spot]:
        return {name: spot for panel in self.panels for name, spot in panel.spots.items()}

    def view(self) -> dict[str, Any]:
        return {
            "columns": [[panel.view() for panel in column] for column in self.columns],
            "legend": [[label, swatch] for label, swatch in self.legend.items()],
            "readouts": self.readouts,
            "sentence": self.sentence,
            "warning": self.warning,
        }


def flow(blocks: Iterable[Block], room: float = FULL_WIDTH) -> tuple[float, str]:
    """Set blocks side by side, wrapping as words do. Gives the height and the drawing."""
    x = y = bottom = 0.0
    placed = []
    for width, height, drawing in blocks:
        if x and x + width > room:
            x, y = 0, bottom
        placed.append(f'<g transform="translate({x:g} {y:g})">{drawing}</g>')
        x, bottom = x + width, max(bottom, y + height)
    return bottom, "".join(placed)
