"""The drawing layer that every applet shares. See docs/applets-authoring.md."""
# ruff: noqa: F401

from .applet import Applet, Simulation
from .axis import Axis
from .controls import Choice, Count, Slider, Toggle, Values, button
from .data import DataApplet, Pair, chosen_design, pair_of
from .panel import Panel
from .picture import Picture
from .svg import figures
from .table import table
