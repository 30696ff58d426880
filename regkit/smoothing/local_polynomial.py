"""Local polynomial regression with a Gaussian kernel."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from regkit.common.arguments import check_count, check_positive
from regkit.models.blocks import row_blocks
from regkit.smoothing.local_fit import (
    checked_pairs,
    gaussian,
    inverses,
    local_coefficients,
    local_sums,
)
from regkit.smoothing.plug_in_bandwidth import plug_in_bandwidth

EXACT_ROWS = 1000
BINS_PER_BANDWIDTH = 20
FAINTEST = 6  # bandwidths, at which a weight is 1e-8: the least that a fit may rest on
REACH = 9  # bandwidths, beyond which a weight is lost in rounding


class KernelCurve:
    """A local polynomial. Call it at any x; outside the data's range it gives NaN.

    `bandwidth` is the kernel's standard deviation, by default the plug-in choice. `fitted` is in
    the order given.
    """

    def __init__(
        self, x: ArrayLike, y: ArrayLike, bandwidth: float | None = None, degree: int = 1
    ) -> None:
        check_count("degree", degree, 0, 3)
        self.x, self.y = checked_pairs(x, y)
        self.bandwidth = plug_in_bandwidth(self.x, self.y) if bandwidth is None else bandwidth
        check_positive("bandwidth", self.bandwidth)
        self.degree = degree
        self._low, self._high = self.x.min(), self.x.max()
        size = max(401, int(BINS_PER_BANDWIDTH * (self._high - self._low) / self.bandwidth))
        self._grid = None
        if len(self.x) > EXACT_ROWS and size < 20 * len(self.x):
            self._grid = np.linspace(self._low, self._high, size)
            position = self._position(self.x, size)
            # Each bin stands at its cases' own mean, so that a lone case stays a single point.
            cell = position.astype(int)
            counts, x_sums, y_sums = (np.bincount(cell, each) for each in (None, position, self.y))
            used = counts > 0
            centers = np.interp(x_sums[used] / counts[used], [0, size - 1], self._grid[[0, -1]])
            self._cases = centers, y_sums[used] / counts[used], counts[used].astype(float)
        else:
            order = np.argsort(self.x)
            self._cases = self.x[order], self.y[order], np.ones(len(order))
        self._values = np.unique(self._cases[0])

    @cached_property
    def fitted(self) -> np.ndarray:
        return self(self.x)

    def __call__(self, at: ArrayLike) -> np.ndarray:
        return self._evaluate(self._fit_at, at)

    def variance(self, at: ArrayLike) -> np.ndarray:
        """Of the curve, in units of the error variance."""
        return self._evaluate(lambda points: self._hat_sums(points)[1], at)

    @property
    def df(self) -> float:
        return float(self._cases[2] @ self._hat_sums(self._cases[0])[0])

    @cached_property
    def scatter(self) -> tuple[float, float]:
        """The errors' standard deviation, and its degrees of freedom."""
        own, squares = self._hat_sums(self._cases[0])
        df = max(len(self.x) - self._cases[2] @ (2 * own - squares), 0)
        return np.sqrt(np.sum((self.y - self.fitted) ** 2) / max(df, 1e-8)), df

    def _hat_sums(self, at: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The weight that the fit at a point gives to a case there, and all its squared weights."""
        grams, squared = (
            local_sums(*self._cases, at, *self._windows(at), kernel, self.degree)[0]
            for kernel in (gaussian, lambda u: gaussian(u) ** 2)
        )
        row = inverses(grams)[:, 0]
        return row[:, 0], np.einsum("ij,ijk,ik->i", row, squared, row)

    def _evaluate(self, function: Callable[[np.ndarray], np.ndarray], at: ArrayLike) -> np.ndarray:
        at = np.asarray(at, float)
        inside = (at >= self._low) & (at <= self._high)
        values = np.full(at.shape, np.nan)
        if self._grid is not None and at.size > len(self._grid):
            curve = function(self._grid)
            rise = np.diff(curve, append=curve[-1])
            for rows in row_blocks(len(at)):
                known = inside[rows]
                position = self._position(at[rows][known], len(curve))
                cell = position.astype(int)
                values[rows][known] = curve[cell] + (position - cell) * rise[cell]
        elif inside.any():
            points, back = np.unique(at[inside], return_inverse=True)
            values[inside] = function(points)[back]
        return values

    def _position(self, at: np.ndarray, size: int) -> np.ndarray:
        """On a grid of this size, counted from 0."""
        return (at - self._low) / (self._high - self._low) * (size - 1)

    def _fit_at(self, at: np.ndarray) -> np.ndarray:
        radius, reach = self._windows(at)
        sums = local_sums(*self._cases, at, radius, reach, gaussian, self.degree)
        return local_coefficients(*sums, radius)[:, 0]

    def _windows(self, at: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The kernel's width and reach at each point.

        In a gap the kernel widens until enough values of x have a weight that survives rounding.
        """
        needed = min(self.degree + 1, len(self._values))
        padded = np.pad(self._values, needed, constant_values=np.inf)
        near = padded[np.searchsorted(self._values, at)[:, None] + np.arange(2 * needed)]
        farthest = np.sort(np.abs(near - at[:, None]))[:, needed - 1]
        radius = np.maximum(self.bandwidth, farthest / FAINTEST)
        return radius, farthest + REACH * radius
