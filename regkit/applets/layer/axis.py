"""One axis of a panel: its range, its ticks, and the map from data to pixels."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from .svg import fixed

Ticks = tuple[tuple[float, str], ...]


@dataclass(frozen=True)
class Axis:
    """A fixed range. `ticks` are (value, text) pairs: None chooses them, () shows none."""

    low: float
    high: float
    label: str = ""
    ticks: Ticks | None = None
    log: bool = False
    letters: int = 4  # the least room for a tick, so that the frame holds still when ticks change

    @classmethod
    def around(cls, values: ArrayLike, label: str = "", pad: float = 0.06) -> "Axis":
        """An axis that holds these values, with a margin."""
        data = np.asarray(values, dtype=float)
        data = data[np.isfinite(data)]
        low, high = (float(data.min()), float(data.max())) if data.size else (0.0, 1.0)
        margin = pad * (high - low) if high > low else 0.1 * abs(high) or 1.0
        return cls(low - margin, high + margin, label)

    def labelled(self, label: str = "", ticks: Ticks | None = None) -> "Axis":
        """The same range, for another panel."""
        return Axis(self.low, self.high, label, ticks, self.log)

    def grid(self, count: int = 80) -> np.ndarray:
        """Evenly spaced values from end to end, for drawing a curve."""
        return (np.geomspace if self.log else np.linspace)(self.low, self.high, count)

    def share(self, values: ArrayLike) -> np.ndarray:
        """How far along the axis the values lie, from 0 to 1."""
        # Arithmetic on one number is many times quicker than on an array that holds it.
        data: Any = np.asarray(values, dtype=float)[()]
        if self.log:
            return np.log(data / self.low) / math.log(self.high / self.low)
        return (data - self.low) / (self.high - self.low)

    def value_at(self, share: float) -> float:
        share = min(max(share, 0.0), 1.0)
        if self.log:
            return self.low * (self.high / self.low) ** share
        return self.low + share * (self.high - self.low)

    def marks(self, most: int) -> Ticks:
        if self.ticks is not None:
            return self.ticks
        return round_ticks(*sorted((self.low, self.high)), self.log, max(most, 2))


def aligned(*axes: Axis) -> list[Axis]:
    """Upright axes with equal room for their ticks, so that stacked panels line up."""
    letters = max(len(words) for axis in axes for most in (2, 10) for _, words in axis.marks(most))
    return [replace(axis, letters=max(letters, axis.letters)) for axis in axes]


@lru_cache(maxsize=512)
def round_ticks(low: float, high: float, log: bool, most: int) -> Ticks:
    if log and high / low > 8:
        decades = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
        steps = (1, 2, 5) if 3 * math.log10(high / low) <= most else (1,)
        values = [s * 10.0**d for d in decades for s in steps if low <= s * 10.0**d <= high]
        return tuple((v, tick_text(v)) for v in values[:: -(-len(values) // (most + 1)) or 1])
    located = MaxNLocator(most, steps=[1, 2, 5, 10]).tick_values(low, high)
    step = float(located[1] - located[0])
    values = [float(v) for v in located if low - step * 1e-9 <= v <= high + step * 1e-9]
    if not 1e-4 <= step < 1e5:
        return tuple((v, tick_text(v if abs(v) > step / 2 else 0)) for v in values)
    decimals = max(0, -math.floor(math.log10(step) + 1e-9))
    return tuple((v, fixed(v, decimals)) for v in values)


def whole_ticks(first: int, last: int) -> Ticks:
    return tuple((count, str(count)) for count in range(first, last + 1, 1 + last // 11))


@lru_cache(maxsize=512)
def tick_text(value: float) -> str:
    for size, suffix in ((1e6, "M"), (1e3, "k")):
        if max(size, 1e4) <= abs(value) < 1e10:
            return tick_text(value / size) + suffix
    return f"{value:z.7g}".replace("-", "−")
