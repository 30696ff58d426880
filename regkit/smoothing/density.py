"""Kernel density estimates, with the Sheather-Jones bandwidth."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from regkit.common.arguments import check_positive
from regkit.common.series import numeric_series
from regkit.errors import InputError
from regkit.models.blocks import row_blocks
from regkit.smoothing.brent import brent_root
from regkit.smoothing.local_fit import BLOCK, gaussian
from regkit.smoothing.local_polynomial import BINS_PER_BANDWIDTH, EXACT_ROWS, REACH
from regkit.smoothing.plug_in_bandwidth import linear_bins

Rule = Literal["sj", "silverman"]
BINS = 1000
ROOT_TWO_PI = np.sqrt(2 * np.pi)


@dataclass(frozen=True, repr=False)
class Density:
    """A Gaussian kernel estimate. `x` and `y` trace the curve; call it for other points."""

    values: np.ndarray
    bandwidth: float

    @cached_property
    def x(self) -> np.ndarray:
        margin = 3 * self.bandwidth
        return np.linspace(self.values.min() - margin, self.values.max() + margin, 512)

    @cached_property
    def y(self) -> np.ndarray:
        return self(self.x)

    def __call__(self, at: ArrayLike) -> np.ndarray:
        at = np.asarray(at, float)
        if self._binned is not None:
            sums = np.interp(at, *self._binned, left=0, right=0)
        else:
            count = np.clip(at.size * len(self.values) // BLOCK, 1, max(at.size, 1))
            blocks = np.array_split(at.reshape(-1, 1), count)
            parts = [gaussian((block - self.values) / self.bandwidth).sum(1) for block in blocks]
            sums = np.concatenate(parts).reshape(at.shape)
        return sums / (len(self.values) * self.bandwidth * ROOT_TWO_PI)

    predict = __call__

    @cached_property
    def _binned(self) -> tuple[np.ndarray, np.ndarray] | None:
        """For many values, a fine grid and the sums of the kernels on it."""
        values, step = self.values, self.bandwidth / BINS_PER_BANDWIDTH
        size, half = int(np.ptp(values) / step) + 2, REACH * BINS_PER_BANDWIDTH
        if len(values) <= EXACT_ROWS or size > 20 * len(values):
            return None
        counts = linear_bins(values, values.min(), step, size)
        sums = np.convolve(counts, gaussian(np.arange(-half, half + 1) / BINS_PER_BANDWIDTH))
        return values.min() + step * np.arange(-half, size + half), sums

    def __repr__(self) -> str:
        return f"Kernel density of {len(self.values)} values, bandwidth {self.bandwidth:.4g}"


def density(values: ArrayLike | pd.Series, bandwidth: float | Rule | None = None) -> Density:
    """Estimate a density with a Gaussian kernel.

    At x it is the mean of φ((x - value) / h) / h, for the normal density φ and bandwidth h.

    Parameters
    ----------
    values
        A column of numbers. Missing values are left out.
    bandwidth
        The kernel's standard deviation, or a rule: "sj" (Sheather-Jones, R's ``bw.SJ``, the
        default) or "silverman" (R's ``bw.nrd0``).

    Returns
    -------
    Density
        With ``bandwidth``, and the curve as ``x`` and ``y``. Call it for other points.

    See Also
    --------
    local_polynomial

    References
    ----------
    Sheather and Jones (1991), JRSS B 53, 683-690.

    Examples
    --------
    >>> rk.density(rk.load("faithful")["eruptions"])
    Kernel density of 272 values, bandwidth 0.14
    """
    x = numeric_series(values).to_numpy()
    x = x[~missing] if (missing := np.isnan(x)).any() else x.copy()
    if bandwidth is None or isinstance(bandwidth, str):
        rule = {"sj": sheather_jones, "silverman": silverman}.get((bandwidth or "sj").lower())
        if rule is None:
            raise InputError(f'bandwidth must be "sj", "silverman" or a number; got {bandwidth!r}.')
        if x.min() == x.max():
            raise InputError("All the values are equal, so no rule can choose a bandwidth.")
        bandwidth = rule(x)
    check_positive("bandwidth", bandwidth)
    return Density(x, float(bandwidth))


def silverman(x: np.ndarray) -> float:
    sd = x.std(ddof=1)
    return float(0.9 * (min(sd, _quartile_range(x) / 1.34) or sd) * len(x) ** -0.2)


def sheather_jones(x: np.ndarray) -> float:
    """The solve-the-equation bandwidth, with the bins and the tolerance of R's bw.SJ."""
    n = len(x)
    scale = min(x.std(ddof=1), _quartile_range(x) / 1.349)
    if not scale > 0:
        raise InputError(
            "The middle half of the values are equal, so the Sheather-Jones rule has no answer. "
            'Give a number as bandwidth=, or use bandwidth="silverman".'
        )
    width = np.ptp(x) * 1.01 / BINS
    first, counts = int(x.min() / width), np.zeros(BINS)
    for rows in row_blocks(len(x)):
        np.add.at(counts, (x[rows] / width).astype(np.int64) - first, 1.0)
    pairs = np.correlate(counts, counts, "full")[len(counts) - 1 :]
    pairs[1:] *= 2
    distance = np.arange(len(pairs)) * (width / scale)

    def roughness(h: float, hermite: list[int]) -> float:
        u = distance / h
        total = pairs @ (gaussian(u) * np.polyval(hermite, u * u))
        return total / (n * (n - 1) * h ** (2 * len(hermite) - 1) * ROOT_TWO_PI)

    second, third = [1, -6, 3], [-1, 15, -45, 15]
    ratio = roughness(1.24 * n ** (-1 / 7), second) / roughness(1.23 * n ** (-1 / 9), third)

    def excess(h: float) -> float:
        pilot = 1.357 * ratio ** (1 / 7) * h ** (5 / 7)
        return (2 * np.sqrt(np.pi) * n * roughness(pilot, second)) ** -0.2 - h

    high = 1.144 * n**-0.2
    low = high / 10
    for attempt in range(100):
        if excess(low) * excess(high) <= 0:
            return float(scale * brent_root(excess, low, high, low / 10))
        low, high = (low / 1.2, high) if attempt % 2 else (low, high * 1.2)
    raise InputError("The Sheather-Jones equation has no solution. Give a number as bandwidth=.")


def _quartile_range(x: np.ndarray) -> float:
    # np.quantile partitions at several places at once, which is much slower than one at a time.
    quartiles, x = [], x.copy()
    for share in (0.25, 0.75):
        below, part = divmod(share * (len(x) - 1), 1)
        x.partition(int(below))
        rest = x[int(below) :]
        quartiles.append(rest[0] + part * (rest[1:].min() - rest[0]))
    return float(quartiles[1] - quartiles[0])
