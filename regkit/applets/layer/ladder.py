"""A variable on a rung of the ladder of powers, stretched to fill a steady axis."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from regkit.errors import InputError
from regkit.transform.power_profile import PowerEstimate, require_positive

from .axis import Axis, round_ticks, tick_text
from .controls import Slider
from .svg import LETTER_WIDTH

RUNGS = {-2: "1/{}²", -1: "1/{}", -0.5: "1/√{}", 0: "log {}", 0.5: "√{}", 1: "{}", 2: "{}²"}
MARGIN = 0.06


def power_text(power: float) -> str:
    return f"{power:z.3g}".replace("-", "−") + {0: " (log)", 0.5: " (√)"}.get(power, "")


def power_slider(label: str, estimate: PowerEstimate) -> Slider:
    """From −2 to 2, or further if the best power lies further out."""
    low, high = min(math.floor(estimate.power), -2), max(math.ceil(estimate.power), 2)
    return Slider(label, 1.0, low, high, 0.01, text=power_text)


class Ladder:
    """At every power the least value goes to 0 and the greatest to 1, so only the shape changes."""

    def __init__(self, values: np.ndarray, name: str) -> None:
        self.values, self.name = values, name
        self.low, self.high = float(values.min()), float(values.max())
        if self.low == self.high:
            raise InputError(f"Every value of {name} is the same, so no power can change it.")
        self.middle = math.sqrt(self.low) * math.sqrt(self.high) if self.low > 0 else 1.0
        # Round values that may label the axis, the roundest first.
        ticks = [v for v, _ in round_ticks(self.low, self.high, False, 5)]
        if self.low > 0:
            decades = 10.0 ** np.arange(math.floor(math.log10(self.low)), math.log10(self.high))
            ticks = [*decades[::-1], *ticks, *5 * decades, *2 * decades]
        ticks += [v for v, _ in round_ticks(self.low, self.high, False, 12)]
        self.ticks = np.array(ticks)

    def _raised(self, values: ArrayLike, power: float) -> np.ndarray:
        if power == 1:
            return np.asarray(values, dtype=float)
        return special.boxcox(np.divide(values, self.middle), power)

    def at(self, power: float, values: ArrayLike | None = None) -> np.ndarray:
        """Where the variable, or other values in its units, lie on the axis."""
        if power != 1 and self.low <= 0:
            require_positive(self.values, self.name)
        low, high = self._raised([self.low, self.high], power)
        return (self._raised(self.values if values is None else values, power) - low) / (high - low)

    def back(self, power: float, places: np.ndarray) -> np.ndarray:
        """From places on the axis back to the variable's own units."""
        low, high = self._raised([self.low, self.high], power)
        raised = low + places * (high - low)
        return raised if power == 1 else self.middle * special.inv_boxcox(raised, power)

    def axis(self, power: float, pixels: int, upright: bool = False) -> Axis:
        """Its ticks keep the variable's own units, and slide as the power changes."""
        if self.low <= 0:
            power = 1
        kept: list[tuple[float, str]] = []
        for place, value in zip(self.at(power, self.ticks).tolist(), self.ticks, strict=True):
            words = tick_text(value)
            gap = (26 if upright else 24 + len(words) * LETTER_WIDTH) / pixels
            if -MARGIN < place < 1 + MARGIN and all(abs(place - at) > gap for at, _ in kept):
                kept.append((place, words))
        scale = "" if power == 1 else f", power {power_text(power)}" if power else ", log scale"
        return Axis(-MARGIN, 1 + MARGIN, self.name + scale, tuple(kept))
