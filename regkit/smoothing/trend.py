"""The smooth curves that guide the eye in diagnostic plots, for any x and any number of cases."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from regkit.errors import InputError
from regkit.smoothing.loess import LoessCurve

SPAN = 2 / 3
_BINNED_FROM = 5000
_FEW_VALUES = 5


def merged(x: np.ndarray) -> np.ndarray:
    """`x`, with values that differ only by rounding made equal, as a group's fitted values are."""
    order = np.argsort(x)
    ordered = x[order]
    starts = np.diff(ordered, prepend=-np.inf) > 1e-10 * np.ptp(x) + 1e-14 * np.abs(x).max()
    result = np.empty_like(x)
    result[order] = ordered[starts][starts.cumsum() - 1]
    return result


def binned_means(
    x: np.ndarray, columns: Sequence[np.ndarray], bins: int
) -> tuple[list[np.ndarray], np.ndarray]:
    """Each column's means in bins of x of about equal count, and the counts. Ties stay whole."""
    x = merged(x)
    edges = np.sort(x)[np.arange(1, bins) * len(x) // bins]
    which = np.searchsorted(edges, x, side="right")
    count = np.bincount(which)
    used = count > 0
    return [np.bincount(which, column)[used] / count[used] for column in columns], count[used]


def trend(
    x: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray | None = None,
    *,
    span: float = SPAN,
    robust: bool = False,
) -> tuple[np.ndarray, np.ndarray]:
    """Points along a local linear loess curve, or the mean at each x if x takes few values."""
    weights = np.ones(len(x)) if weights is None else weights
    known = np.isfinite(x) & np.isfinite(y)
    x, y, weights = x[known], y[known], weights[known]
    if not len(x):
        return x, y
    x = merged(x)
    values, which = np.unique(x, return_inverse=True)
    if len(values) > _FEW_VALUES:
        u, v, w = x, y, weights
        if len(x) > _BINNED_FROM:
            (u, v, w), count = binned_means(x, [weights * x, weights * y, weights], 1000)
            u, v, w, robust = u / w, v / w, w * count, False
        grid = np.linspace(u.min(), u.max(), 100)
        for window in (span, 1.0):
            with suppress(InputError):  # Ties can leave a window empty.
                return grid, LoessCurve(u, v, window, 1, weights=w, robust=robust)(grid)
    total = np.bincount(which, weights)
    return np.bincount(which, weights * x) / total, np.bincount(which, weights * y) / total


def marginal_curves(
    x: np.ndarray,
    y: np.ndarray,
    fitted: np.ndarray,
    weights: np.ndarray | None = None,
    span: float = SPAN,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A grid, and the response and the fitted values smoothed alike. A valid model's agree."""
    grid, data = trend(x, y, weights, span=span)
    return grid, data, trend(x, fitted, weights, span=span)[1]
