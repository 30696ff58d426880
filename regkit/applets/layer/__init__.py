"""The drawing layer that every applet shares. See docs/applets-authoring.md."""

from .applet import Applet, Simulation
from .axis import Axis
from .controls import Choice, Count, Slider, Toggle, Values, button
from .data import DataApplet, Pair, chosen_design, pair_of
from .panel import Panel
from .picture import Picture
from .svg import figures
from .table import table

__all__ = [
    "Applet",
    "Axis",
    "Choice",
    "Count",
    "DataApplet",
    "Pair",
    "Panel",
    "Picture",
    "Simulation",
    "Slider",
    "Toggle",
    "Values",
    "button",
    "chosen_design",
    "figures",
    "pair_of",
    "table",
]
