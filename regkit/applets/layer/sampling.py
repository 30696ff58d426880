"""Simulated data, and the intervals that repeated samples give."""

import numpy as np
import pandas as pd

from .axis import Axis
from .picture import Picture

FAULTS = {"none": "No fault", "curve": "Curve", "fan": "Fan", "outlier": "Outlier"}


class Cases:
    """Gives an applet its `data`. `sample` returns the `columns`, as arrays that broadcast."""

    columns: tuple[str, ...] = ("x", "y")

    def sample(self) -> tuple[np.ndarray, ...]:
        raise NotImplementedError

    @property
    def data(self) -> pd.DataFrame:
        """The cases as they are now, with a column for each variable in the picture."""
        values = map(np.ravel, np.broadcast_arrays(*self.sample()))
        return pd.DataFrame(dict(zip(self.columns, values, strict=True)))


def evenly_spread(n: int) -> np.ndarray:
    """Values from 0 to 1, in steps of the golden ratio: they stay even as more are added."""
    return np.arange(n) * 0.618034 % 1


def departures(fault: str, x: np.ndarray, noise: np.ndarray, strength: float = 1) -> np.ndarray:
    """Errors about a straight line. At strength 1 the fault is plain; at 0 there is none."""
    z = (x - x.mean()) / x.std()
    if fault == "curve":
        return noise + 1.6 * strength * (z**2 - 1)
    if fault == "fan":
        return noise * np.exp(0.9 * strength * z)
    if fault == "outlier":
        stray = np.arange(len(x)) == np.abs(noise).argmax()
        return noise + 4 * strength * stray * np.sign(noise)
    return noise


def correlated_pair(
    rng: np.random.Generator, n: int, correlation: float
) -> tuple[np.ndarray, np.ndarray]:
    """Two columns with mean 0, SD 1 and exactly this sample correlation."""
    draws = rng.normal(size=(n, 2))
    first, other = np.linalg.qr(draws - draws.mean(axis=0))[0].T * np.sqrt(n - 1)
    return first, correlation * first + np.sqrt(1 - correlation**2) * other


def interval_stack(
    picture: Picture,
    across: Axis,
    slopes: np.ndarray,
    margins: np.ndarray,
    truth: float,
    width: int = 390,
) -> int:
    """Draw an interval to a row, and count those that cover the truth."""
    count = len(slopes)
    rows, missed = np.arange(1, count + 1), np.abs(slopes - truth) > margins
    down = Axis(count + 2, -1, "Sample", tuple((row, str(row)) for row in (1, count // 2, count)))
    stack = picture.panel(across, down, f"{count} intervals for the slope", width=width, height=400)
    lower, upper = slopes - margins, slopes + margins
    for kept, tone, stroke in ((~missed, "blue", 1.2), (missed, "red", 2.2)):
        stack.segments(
            lower[kept], rows[kept], upper[kept], rows[kept], tone, width=stroke, opacity=0.8
        )
        stack.beyond([lower[kept], upper[kept]], [rows[kept], rows[kept]], tone)
    stack.points(slopes[missed], rows[missed], "red", shape="cross", label="Misses the true slope")
    stack.rule(x=truth, tone="ink", width=2)
    return count - int(missed.sum())
