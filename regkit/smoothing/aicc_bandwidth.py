"""The bandwidth of a local line by corrected AIC (Hurvich, Simonoff and Tsai 1998).

It needs no estimate of curvature, so gaps and long tails in x do not trouble it.
"""

import numpy as np

from regkit.smoothing.local_fit import gaussian

CELLS = 150  # of equal width, cut again into as many of equal count


def aicc_bandwidth(x: np.ndarray, y: np.ndarray) -> float:
    """For sorted x. Close cases are merged, so the search takes no longer for more rows."""
    n, edges = len(x), np.unique(x)
    if len(edges) > 2 * CELLS:
        edges = np.union1d(np.linspace(x[0], x[-1], CELLS), x[:: n // CELLS])
    _, cell, counts = np.unique(
        np.searchsorted(edges, x, "right"), return_inverse=True, return_counts=True
    )
    at, means = np.bincount(cell, x) / counts, np.bincount(cell, y) / counts
    within, apart = ((y - means[cell]) ** 2).sum(), at - at[:, None]

    def aicc(bandwidth: float) -> float:
        weights = gaussian(np.clip(apart / bandwidth, -30, 30)) * counts
        total = weights.sum(axis=1)
        shift = (weights * apart).sum(axis=1) / total
        centered = apart - shift[:, None]
        tilted = weights * centered
        lever = shift / (tilted * centered).sum(axis=1)
        fitted = weights @ means / total - lever * (tilted @ means)
        df = counts @ (1 / total + lever * shift)
        # Without noise, the floor makes the smoothest exact fit win, and not the luckiest rounding.
        rss = max(within + counts @ (means - fitted) ** 2, 1e-16 * (y @ y))
        return np.log(rss) + 2 * (df + 1) / (n - df - 2) if df < n - 2 else np.inf

    grid = np.geomspace(np.median(np.diff(at)) / 5, x[-1] - x[0], 40)[::-1]
    return float(min(grid, key=aicc))
