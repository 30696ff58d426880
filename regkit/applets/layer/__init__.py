"""The drawing layer that every applet shares. See docs/applets-authoring.md."""
# ruff: noqa: F401

from .applet import Applet, Simulation
from .axis import Axis, aligned, whole_ticks
from .controls import Choice, Count, Slider, Toggle, Values, button
from .data import DataApplet, predictor_of
from .panel import Panel
from .picture import Picture
from .sampling import Cases
from .svg import figures, fixed, shorten
from .table import table
