"""The direct plug-in bandwidth for a local line (Ruppert, Sheather and Wand 1995).

The trimming, grid and constants are those of KernSmooth's dpill, so that the answers agree.
"""

from itertools import pairwise

import numpy as np
from numpy.polynomial import polynomial
from numpy.typing import ArrayLike
from scipy.linalg import pascal

from regkit.errors import InputError
from regkit.models.blocks import row_blocks
from regkit.models.least_squares import triangle_of
from regkit.smoothing.aicc_bandwidth import aicc_bandwidth
from regkit.smoothing.local_fit import checked_pairs, gaussian, moment_matrices

GRID = 401
EDGE = 20  # grid points left out at each end, where a second derivative is unreliable
SINGULAR = 1e10  # the condition number beyond which a pilot fit is mostly rounding error
ROOT_PI = np.sqrt(np.pi)


def linear_bins(
    x: np.ndarray, low: float, step: float, size: int, y: np.ndarray | None = None
) -> np.ndarray:
    """Share each case between the grid points either side of it: counts, or else sums of y."""
    whole, moved = np.zeros((2, size))
    for rows in row_blocks(len(x)):
        cell = (position := (x[rows] - low) / step).astype(int)
        amount = 1.0 if y is None else y[rows]
        np.add.at(whole, cell, amount)
        np.add.at(moved, cell, (position - cell) * amount)
    return whole - np.diff(moved[:-1], prepend=0, append=0)


def plug_in_bandwidth(x: ArrayLike, y: ArrayLike) -> float:
    x, y = checked_pairs(x, y)
    x = x[order := np.argsort(x)]
    if not (rises := x[1:] > x[:-1]).all():
        # Ties keep their order, to fall in the same blocks as R's. A stable sort is 3 times slower.
        tied = np.flatnonzero(np.append(~rises, False) | np.append(False, ~rises))
        run = np.cumsum(np.append(True, rises)[tied]) * len(x)
        order[tied] = np.sort(order[tied] + run) - run
    y = y[order]
    y -= y.mean()
    if np.count_nonzero(rises) < 5 or not np.ptp(y):
        raise InputError(
            "No bandwidth can be chosen: x has fewer than 6 values, or y is constant. "
            "Give bandwidth= yourself, in the units of x, or use rk.loess."
        )
    y /= max(y.max(), -y.min())
    trim = int(0.01 * len(x))
    kept = slice(trim, len(x) - trim)
    width = np.ptp(x[kept])
    try:
        with np.errstate(divide="raise", invalid="raise", over="raise", under="ignore"):
            u, v = (x[kept] - x[trim]) / width, y[kept]
            variance, curvature = _local_pilots(u, v, *_blocked_quartics(u, v))
            return float(width * (variance / (2 * ROOT_PI * curvature * len(u))) ** (1 / 5))
    except (ArithmeticError, np.linalg.LinAlgError):
        # Gaps in x, or too few values, defeat the pilot fits. There dpill has no answer.
        return float(np.ptp(x) * aicc_bandwidth((x - x[0]) / np.ptp(x), y))


def _inverses(grams: np.ndarray) -> np.ndarray:
    if not (np.linalg.cond(grams) < SINGULAR).all():
        raise ArithmeticError("a pilot window holds too few values of x")
    return np.linalg.inv(grams)


def _local_pilots(
    x: np.ndarray, y: np.ndarray, variance: float, roughness: float
) -> tuple[float, float]:
    """Better estimates of the error variance and of the mean square of the second derivative."""
    n = len(x)
    counts, sums = (linear_bins(x, 0, 1 / (GRID - 1), GRID, each) for each in (None, y))
    constant = 3 / 8 if roughness < 0 else 15 / 16
    pilot = (constant * variance / (ROOT_PI * abs(roughness) * n)) ** (1 / 7)
    inner = slice(EDGE, -EDGE)
    gram, products = moment_matrices(_sums(counts, pilot, 6)), _sums(sums, pilot, 3)
    used = counts[inner] > 0
    cubic = _inverses(gram[inner][used]) @ products[inner][used][..., None]
    curvature = (2 * cubic[:, 2, 0] / pilot**2) ** 2 @ counts[inner][used] / n

    constant = 4 * (0.5 + 2 * np.sqrt(2) - 4 / 3 * np.sqrt(3)) / np.sqrt(2 * np.pi)
    pilot = (constant * (variance / (curvature * n)) ** 2) ** (1 / 9)
    used = counts > 0
    row = _inverses(moment_matrices(_sums(counts, pilot, 2))[used])[:, 0]
    fitted = (row * _sums(sums, pilot, 1)[used]).sum(axis=1)
    squared = moment_matrices(_sums(counts, pilot, 2, kernel_power=2))[used]
    df = n + (np.einsum("gi,gij,gj->g", row, squared, row) - 2 * row[:, 0]) @ counts[used]
    rss = y @ y - 2 * fitted @ sums[used] + fitted**2 @ counts[used]
    if not (rss > 0 and df > 0):
        raise ArithmeticError("the pilot fit leaves no residuals")
    return rss / df, curvature


def _sums(binned: np.ndarray, bandwidth: float, top: int, kernel_power: int = 1) -> np.ndarray:
    """Kernel-weighted sums of 1, u, ..., u^top around each grid point."""
    half = min(int(4 * bandwidth * (GRID - 1)), GRID)
    if half == 0:
        raise ArithmeticError("the pilot bandwidth is finer than the grid")
    u = np.arange(-half, half + 1) / ((GRID - 1) * bandwidth)
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(binned, half), len(u))
    return windows @ (polynomial.polyvander(u, top) * gaussian(u)[:, None] ** kernel_power)


def _blocked_quartics(x: np.ndarray, y: np.ndarray) -> tuple[float, float]:
    """The error variance and the mean of m'' m'''', from the quartics that Cp picks."""
    n = len(x)
    most = max(min(n // 20, 5), 1)
    if np.count_nonzero(x[1:] > x[:-1]) < 5:
        raise ArithmeticError("a quartic leaves no residuals")
    splits = [[*range(0, n // count * count, n // count), n] for count in range(1, most + 1)]
    # Every block is made of the same few runs of cases, and a triangle stands in for each run.
    runs = {}
    for start, end in pairwise(sorted(set().union(*splits))):
        middle, half = _middle_and_half(x[start:end])
        table = polynomial.polyvander((x[start:end] - middle) / half, 5)
        table[:, 5] = y[start:end]
        runs[start] = middle, half, triangle_of(table)
    rss, roughness = np.zeros((2, most))
    power, binomials = np.arange(5), pascal(5, "upper").astype(float)
    for index, cuts in enumerate(splits):
        for start, end in pairwise(cuts):
            (middle, half), rows = _middle_and_half(x[start:end]), []
            for own_middle, own_half, triangle in (runs[at] for at in runs if start <= at < end):
                # The binomial theorem turns powers on the run's scale into those on the block's.
                shift = ((own_middle - middle) / half) ** np.abs(power - power[:, None])
                change = binomials * shift * (own_half / half) ** power[:, None]
                rows.append(np.column_stack([triangle[:, :5] @ change, triangle[:, 5]]))
            powers, ys = (table := np.vstack(rows).T)[:5], table[5]
            coef = np.linalg.lstsq(gram := powers @ powers.T, powers @ ys)[0]
            rss[index] += np.sum((ys - coef @ powers) ** 2)
            second = coef[2:] * [2, 6, 12]
            roughness[index] += second @ gram[0, :3] * 24 * coef[4] / half**6 / n
    if rss[-1] < 1e-20 * (y @ y):
        raise ArithmeticError("the quartics leave only rounding error")
    best = np.argmin((n - 5 * most) * rss / rss[-1] + 10 * np.arange(most))
    return rss[best] / (n - 5 * (best + 1)), roughness[best]


def _middle_and_half(x: np.ndarray) -> tuple[float, float]:
    half = (x[-1] - x[0]) / 2
    return x[0] + half, half or 1.0
