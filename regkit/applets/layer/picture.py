"""One moment of an applet: its panels, legend, numbers and sentence."""

from numbers import Integral
from typing import Any

from . import svg
from .axis import Axis
from .frame import frame_for
from .panel import Panel, Spot

FULL_WIDTH = 780
BLANK = Axis(0, 1, ticks=())


class Picture:
    def __init__(self, room: int = FULL_WIDTH) -> None:
        self.columns: list[list[Panel]] = []
        self.legend: dict[str, str] = {}
        self.numbers: dict[str, Any] = {}
        self.readouts: list[list[str]] = []
        self.sentence = ""
        self.warning = False
        self._room = room

    def panel(
        self,
        x: Axis = BLANK,
        y: Axis = BLANK,
        title: str = "",
        *,
        width: int = 390,
        height: int = 320,
        below: bool = False,
        description: str = "",
    ) -> Panel:
        """Add a panel beside the last one, or `below` it and as wide. Rows wrap at 780 pixels."""
        width = self.columns[-1][0].frame.width if below else width
        frame = frame_for(x, y, title, min(width, self._room), height)
        axes = f"{y.label} against {x.label}" if x.label and y.label else x.label or y.label
        spoken = description or ": ".join(filter(None, [title, axes]))
        panel = Panel(x, y, frame, self.legend, spoken)
        if not below:
            self.columns.append([])
        self.columns[-1].append(panel)
        return panel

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
