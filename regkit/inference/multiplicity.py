"""P-values and critical values that hold for a whole family of comparisons.

Tukey's and Dunnett's methods both need the tail of the largest |t| in the family. It is the tail
of one |t| times an effective number of tests, which is smooth and lies between 1 and the real
number. That number is tabulated once for a known variance, and then averaged over the variance's
estimate. scipy integrates afresh for each p-value, which takes seconds for a table.
"""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.optimize.elementwise import find_root
from scipy.special import erfcx, ndtr, ndtri
from scipy.stats import chi2, f, qmc

from regkit.models.covariance import f_tail, quantile

Adjustment = Literal["tukey", "dunnett", "bonferroni", "scheffe", "none"]
Z = np.linspace(0, 12, 241)  # Beyond this, p is under 1e-32.
POINTS = 2**16  # Of Dunnett's integral. They are the same in every call.


def adjusted(
    adjust: Adjustment, t: np.ndarray, df: np.ndarray, level: float, C: np.ndarray, cov: Callable
) -> tuple[np.ndarray, np.ndarray]:
    """Each p-value, and each interval's multiple of the standard error.

    The rows of `C` are the comparisons' weights on the means, and `cov` gives their covariance.
    """
    if adjust == "none" or len(t) == 1:
        return f_tail(t**2, 1, df), quantile(level, df)
    widest = quantile(1 - (1 - level) / len(t), df)
    if adjust == "bonferroni":
        return np.minimum(len(t) * f_tail(t**2, 1, df), 1), widest
    if adjust == "scheffe":
        rank = np.linalg.matrix_rank(C) if C.sum(axis=1).round(10).any() else C.shape[1] - 1
        square = np.where(np.isinf(df), chi2.ppf(level, rank), rank * f.ppf(level, rank, df))
        return f_tail(t**2 / rank, rank, df), np.sqrt(square)
    tests = _of_range(C.any(axis=0).sum()) if adjust == "tukey" else _of_correlated(cov())
    curve = CubicSpline(Z, np.log(tests))
    distinct, first, which = np.unique(df, return_index=True, return_inverse=True)
    bracket = 0.9 * quantile(level, distinct), 2 * widest[first]
    critical = find_root(lambda t, df: _tail(curve, t, df) + level - 1, bracket, args=(distinct,)).x
    return _tail(curve, np.abs(t), df), critical[which]


def _tail(log_tests: CubicSpline, t: Any, df: Any) -> np.ndarray:
    """The chance that the largest |t| exceeds this one.

    The nodes follow the log of the variance's estimate, given that one test is this extreme.
    """
    x, n = np.linspace(-4.5, 3, 128), np.minimum(df, 1e12)[..., None]
    v = np.sqrt(2 / n) * np.sinh(x)
    z = t[..., None] * np.sqrt(np.exp(v) / (1 + t[..., None] ** 2 / n))
    weights = np.cosh(x) * np.exp(n / 2 * (v - np.expm1(v))) * erfcx(z / np.sqrt(2))
    tests = np.average(np.exp(log_tests(np.minimum(z, Z[-1]))), axis=-1, weights=weights)
    return np.minimum(tests * f_tail(t**2, 1, df), 1)


def _of_range(count: int) -> np.ndarray:
    """The effective number of tests among all pairs of independent means. x is the largest."""
    x = np.arange(-8, 17, 0.1)
    below = np.minimum(ndtr(x - np.sqrt(2) * Z[:, None]) / ndtr(x), 1 - 1e-16)
    density = count * np.exp(-(x**2) / 2) / np.sqrt(2 * np.pi) * ndtr(x) ** (count - 1)
    return -np.expm1((count - 1) * np.log1p(-below)) @ density * 0.1 / (2 * ndtr(-Z))


def _of_correlated(cov: np.ndarray) -> np.ndarray:
    """The effective number of tests with any covariance, by quasi-Monte Carlo.

    Given what the others do not share with it, a statistic is the largest in size as soon as it
    passes some c. So it is the largest and beyond z with the chance 2 Φ(-max(z, c)).
    """
    rho = cov / np.sqrt(np.outer(cov.diagonal(), cov.diagonal()))
    new = ~np.tril(np.abs(rho) > 1 - 1e-10, -1).any(axis=1)  # A repeated comparison counts once.
    rho = rho[np.ix_(new, new)]
    sizes, axes = np.linalg.eigh(rho)
    root = (axes * np.sqrt(sizes.clip(0))) @ axes.T
    points, count = qmc.Sobol(len(rho), rng=0), POINTS >> int(np.log2(len(rho)))
    tests, tails = np.zeros(len(Z)), ndtr(-Z)
    for j, shared in enumerate(rho):
        draws = ndtri(points.random(count).clip(1e-12)) @ root
        rest = np.delete(draws - np.outer(draws[:, j], shared), j, axis=1)
        c = (np.abs(rest) / (1 - np.sign(rest) * np.delete(shared, j))).max(axis=1, initial=0)
        chances = np.sort(ndtr(-c))
        smaller = np.searchsorted(chances, tails)
        tests += (np.append(0, chances.cumsum())[smaller] / tails + count - smaller) / count
    return tests / tests[0] ** (tails / tails[0])  # At z = 0 the answer is known to be 1.
